"""Answers a write that must not be sent, from the recorded one that is most like it."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from multidict import CIMultiDict

from teamgap.programs.tools.exchanges import Fields, ToolExchange, ToolRequest, ToolResponse, leaves
from teamgap.programs.tools.logins import is_a_login
from teamgap.programs.tools.old_values import may_stand_in

_SHORTEST_TELLING_VALUE = 3
_ABOUT_THE_CALL = ("ok", "success", "error", "isError", "jsonrpc")


def nearest(
    request: ToolRequest, own: Sequence[ToolExchange], of_others: Iterable[ToolExchange]
) -> ToolExchange | None:
    """Return the task's own nearest exchange on the request's route, or else another task's that can stand in.

    A first play that lost by leaving a write out has recorded none. Without the other tasks, just the plays that do
    better would have no score.
    """
    alike = [each for each in own if each.request.route == request.route]
    alike = alike or [each for each in of_others if _can_stand_in(each, request)]
    return min(alike, key=lambda each: _distance(each.request, request), default=None)


def changes_between(old: ToolRequest, new: ToolRequest) -> dict[str, str]:
    """Return the new text for each old one that is long enough to be told anywhere, and has one successor."""
    successors: dict[str, set[str]] = {}
    for way, value in old.fields.items():
        successors.setdefault(str(value), set()).add(str(new.fields.get(way, value)))
    return {
        was: now
        for was, (now, *others) in successors.items()
        if not others and now != was and len(was) >= _SHORTEST_TELLING_VALUE
    }


def echoing(recorded: ToolExchange, request: ToolRequest) -> ToolResponse:
    """Return a response that repeats this request's values wherever it repeated those of its own.

    Otherwise a wrong booking would be confirmed as the right one, and a right one as the wrong.
    """
    return _echoing(recorded, _changed_fields(recorded.request, request), changes_between(recorded.request, request))


def stale_field(recorded: ToolExchange, request: ToolRequest) -> str | None:
    """Return the name of a changed field whose old value `echoing` may leave in the response, in some spelling."""
    old, new = recorded.request.fields, request.fields
    blanks = dict.fromkeys(changes_between(recorded.request, request), "")
    rest = _echoing(recorded, dict.fromkeys(_changed_fields(recorded.request, request), ""), blanks)
    unchanged = {(way[-1], str(value)) for way, value in old.items() if new.get(way) == value}
    texts, keys = [rest.body.decode(errors="replace")], set[str]()
    with suppress(ValueError, RecursionError):
        found = list(leaves(json.loads(texts[0]), ("",)))
        texts = [
            str(each)
            for (*_, name), each in found
            if name not in _ABOUT_THE_CALL and (name, str(each)) not in unchanged
        ]
        keys = {step for way, _ in found for step in way if isinstance(step, str)}
    left = "\n".join([*texts, rest.headers.get("location", "")])
    for way, value in old.items():
        is_a_calls_number = way == ("body", "id") and ("body", "jsonrpc") in old
        if value in (None, "", new.get(way)) or is_a_calls_number:
            continue
        if value in keys or may_stand_in(left, value, new.get(way, "")):
            return next(step for step in reversed(way) if isinstance(step, str))
    return None


def _changed_fields(old: ToolRequest, new: ToolRequest) -> Fields:
    return {way: new.fields[way] for way, value in old.fields.items() if new.fields.get(way, value) != value}


def _echoing(recorded: ToolExchange, changed: Fields, changes: Mapping[str, str]) -> ToolResponse:
    response = recorded.response
    by_name = {(way[-1], str(recorded.request.fields[way])): now for way, now in changed.items()}

    def echoed(data: Any, name: str) -> Any:
        if isinstance(data, dict):
            return {key: echoed(inner, key) for key, inner in data.items()}
        if isinstance(data, list):
            return [echoed(inner, name) for inner in data]
        if (name, str(data)) in by_name:
            return _typed_like(data, by_name[name, str(data)])
        if isinstance(data, int) and str(data) in changes and name.lower().endswith("id"):
            return _typed_like(data, changes[str(data)])
        return with_changes(data, changes) if isinstance(data, str) else data

    if response.text is None:
        return response
    try:
        data = json.loads(response.text)
        text = response.text if (new := echoed(data, "")) == data else json.dumps(new)
    except (ValueError, RecursionError):
        text = with_changes(response.text, changes)
    headers = CIMultiDict(response.headers)
    if "location" in headers:
        headers["location"] = with_changes(headers["location"], changes)
    return replace(response, headers=headers, body=text.encode(errors="replace"))


def with_changes(text: str, changes: Mapping[str, str]) -> str:
    """Return a text with each old value replaced where it stands as a whole."""
    if not changes:
        return text
    olds = "|".join(map(re.escape, sorted(changes, key=len, reverse=True)))
    return re.sub(rf"(?<![\w-])(?<!\d\.)(?:{olds})(?![\w-]|\.\d)", lambda found: changes[found[0]], text)


def _can_stand_in(other: ToolExchange, request: ToolRequest) -> bool:
    """A refusal is about the other task's data, and a login lets in another user."""
    if other.is_nearest or other.response.status >= 400:
        return False
    if other.request != request and is_a_login(request.address):
        return False
    return _names(other.request) == _names(request)


def _names(request: ToolRequest) -> set[tuple[str | int, ...]]:
    """A longer list has no other fields."""
    return {tuple(step for step in way if isinstance(step, str)) for way in request.fields}


def _distance(one: ToolRequest, other: ToolRequest) -> tuple[bool, int, int]:
    ways = one.fields.keys() | other.fields.keys()
    words = set(re.findall(r"\w+", one.body)) ^ set(re.findall(r"\w+", other.body))
    return one.address != other.address, sum(one.fields.get(way) != other.fields.get(way) for way in ways), len(words)


def _typed_like(old: Any, new: Any) -> Any:
    """A path or a form has a number as text, and a response may have it either way."""
    if isinstance(old, str):
        return str(new)
    return int(new) if isinstance(new, str) and new.isdecimal() else new
