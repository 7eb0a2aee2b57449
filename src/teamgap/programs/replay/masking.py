"""Splits a request into its shape, and the values in it that a play may have made afresh.

Whether one of them really is fresh, or is data, is for `renaming` to say.
"""

import hashlib
import json
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from teamgap.core.errors import InputError
from teamgap.programs.replay.clocks import dates_and_times, has_time_of_day, lies_within
from teamgap.wire.fields import without
from teamgap.wire.format import Format, Volatile
from teamgap.wire.request import Body

# In JSON that is nested in a text, a word may follow the n of an escaped line break.
_WORD_START = r"(?:(?<![A-Za-z0-9])|(?<=\\[nt]))"
_HEX = r"(?<!\d\.)(?!\d+(?:[eE]\d+)?(?![A-Za-z0-9]))(?:[0-9a-f]{8,32}|[0-9A-F]{8,32})"
_UUID = r"[0-9a-fA-F]{8}-(?:[0-9a-fA-F]{4}-){3}[0-9a-fA-F]{12}"
_ADDRESS = r"(?<=at )0x[0-9a-fA-F]{6,16}|0x7f[0-9a-f]{10}"
_TEMPORARY_NAME = r"tmp[a-z0-9_]{8}|tmp\.[A-Za-z0-9]{10}"
_IDS = (
    re.compile(rf"{_WORD_START}({_UUID}|{_HEX}|{_ADDRESS}|{_TEMPORARY_NAME})(?![A-Za-z0-9])"),
    # With a prefix of the program's own, a temporary name shows only by its place and its mix of digits and letters.
    re.compile(rf"(?:/tmp|{re.escape(tempfile.gettempdir())})/((?=[\w-]*\d[A-Za-z_])[\w-]{{8,}})"),
)
_PROVIDER_ID = re.compile(
    r"(?:call|toolu|msg|chatcmpl|chatcmpl-tool|resp|fc|rs|run|req|trace|span)[_-]([A-Za-z0-9]{16,200})(?![A-Za-z0-9])"
)

ValueKind = Literal["id", "today", "now", "ignored"]
"""An id, a date, a time of day with or without its date, or a match of a pattern in `ignore`."""


class VolatileValue(NamedTuple):
    kind: ValueKind
    text: str
    start: int

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def is_time(self) -> bool:
        return self.kind in ("today", "now")


@dataclass(frozen=True)
class Split:
    shape: Body
    """The request with a mark for each value, and without the fields that have no bearing on the reply."""
    values: list[VolatileValue]
    """In the order of their marks."""


class Masker:
    """Finds ids, temporary names, dates, times, and whatever matches a pattern in `ignore`."""

    def __init__(self, ignore: Sequence[str] = ()) -> None:
        self.started = time.time()
        """The program was loaded after this moment."""
        self._ignore = [_compiled(pattern) for pattern in ignore]
        # Each request of a conversation repeats all of its earlier texts.
        self.values: Callable[[str], tuple[VolatileValue, ...]] = lru_cache(maxsize=4096)(self._find)

    def text(self, text: str, now: float) -> str:
        """Return a prompt as it is in every play: with no ids, and no time from the program's start to `now`."""
        changing = [each for each in self.values(text) if not each.is_time or lies_within(each.text, self.started, now)]
        return replaced(text, [(each, f"<{each.kind}>") for each in changing])

    def marked(self, text: str) -> str:
        """Return a text with a mark for each value that may be fresh."""
        return _marked(text, self.values(text))

    def is_an_id(self, text: str) -> bool:
        return any(not each.is_time for each in self.values(text))

    def split(self, wire: Format, body: Body) -> Split:
        walk = _Walk(self.values, wire.volatile, keeps_call_ids=continues_history(wire, body))
        return Split({name: walk.field(name, value) for name, value in _fields(wire, body)}, walk.found)

    def _find(self, text: str) -> tuple[VolatileValue, ...]:
        ignored = _apart(
            [VolatileValue("ignored", at[0], at.start()) for each in self._ignore for at in each.finditer(text)]
        )
        rest = replaced(text, [(each, "\0" * len(each.text)) for each in ignored])
        return tuple(_apart([*ignored, *_times(rest), *_ids(rest)]))


@dataclass
class _Walk:
    """Makes the shape of one request."""

    values: Callable[[str], tuple[VolatileValue, ...]]
    volatile: Volatile
    keeps_call_ids: bool
    found: list[VolatileValue] = field(default_factory=list)
    _call_numbers: dict[str, int] = field(default_factory=dict)

    def field(self, name: str, value: Any) -> Any:
        if name == "model" or name in self.volatile.verbatim or name in self.volatile.held_history:
            return value
        if name in self.volatile.histories:
            return self._history(value)
        if isinstance(value, list):
            return [self._data(self._without_cache_mark(part)) for part in value]
        return self._data(value)

    def _without_cache_mark(self, part: Any) -> Any:
        return without(part, self.volatile.cache_mark) if isinstance(part, dict) else part

    def _history(self, value: Any) -> Any:
        """Walk messages, where the ids that tie a call to its result may have any form."""
        if isinstance(value, list):
            return [self._history(inner) for inner in value]
        if not isinstance(value, dict):
            return self._data(value)
        if value.get("type") in self.volatile.verbatim_types:
            return self._without_cache_mark(value)
        shape = {}
        for name, inner in sorted(self._without_cache_mark(value).items()):
            if name in self.volatile.verbatim:
                shape[name] = inner
            elif name in self.volatile.call_ids or (name == "id" and ("type" in value or "role" in value)):
                number = self._call_numbers.setdefault(str(inner), len(self._call_numbers))
                shape[name] = inner if self.keeps_call_ids and name in self.volatile.call_ids else number
            elif name in self.volatile.histories:
                shape[name] = self._history(inner)
            else:
                shape[name] = self._data(inner)
        return shape

    def _data(self, value: Any) -> Any:
        if isinstance(value, str):
            values = self.values(value)
            self.found += values
            return _marked(value, values)
        if isinstance(value, list):
            return [self._data(inner) for inner in value]
        if isinstance(value, dict):
            return {name: self._data(inner) for name, inner in sorted(value.items())}
        return value


def replaced(text: str, changes: Sequence[tuple[VolatileValue, str]]) -> str:
    """Return a text with some of its values, given in their order, replaced."""
    pieces, done = [], 0
    for value, new in changes:
        pieces += [text[done : value.start], new]
        done = value.end
    return "".join(pieces) + text[done:]


def _marked(text: str, values: Sequence[VolatileValue]) -> str:
    return replaced(text, [(each, f"⟨{each.kind}⟩") for each in values])


def digest(wire: Format, body: Body) -> str:
    """Return a hash of all that bears on the reply."""
    return hashlib.sha256(json.dumps(_fields(wire, body), sort_keys=True).encode()).hexdigest()[:32]


def continues_history(wire: Format, body: Body) -> bool:
    """Return whether the model also reads earlier turns, which the provider holds."""
    return any(body.get(name) for name in wire.volatile.held_history)


def _apart(values: list[VolatileValue]) -> list[VolatileValue]:
    """Return values in their order. Of those that overlap, the first and longest stays."""
    kept: list[VolatileValue] = []
    for value in sorted(values, key=lambda each: (each.start, -each.end)):
        if value.text and (not kept or value.start >= kept[-1].end):
            kept.append(value)
    return kept


def _times(text: str) -> Iterator[VolatileValue]:
    for start, end in dates_and_times(text):
        yield VolatileValue("now" if has_time_of_day(text[start:end]) else "today", text[start:end], start)


def _ids(text: str) -> Iterator[VolatileValue]:
    matches = [found for pattern in _IDS for found in pattern.finditer(text)]
    matches += [found for found in _PROVIDER_ID.finditer(text) if _looks_random(found[1])]
    return (VolatileValue("id", found[1], found.start(1)) for found in matches)


def _looks_random(word: str) -> bool:
    """Tell a generated id from a number, and from a name such as `transferToBillingAgent`."""
    if word.isalpha():
        return len(word) / 4 < sum(map(str.isupper, word)) < len(word)
    return not word.isdigit()


def _fields(wire: Format, body: Body) -> list[tuple[str, Any]]:
    bearing = without(body, *wire.volatile.no_bearing, wire.volatile.cache_mark)
    return [(name, bearing[name]) for name in sorted(bearing) if bearing[name] is not None]


def _compiled(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError(f"`ignore` holds {pattern!r}, which is not a regular expression: {error}") from None
