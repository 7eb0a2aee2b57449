"""Fits a request that teamgap changed to its server, by what the server's refusal names.

Each provider and gateway spells and nests a setting in its own way, so settings are found by name at any depth.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from pydantic.alias_generators import to_snake

from teamgap.wire.apis.chat import CAPS, with_other_cap
from teamgap.wire.faults import Fault
from teamgap.wire.fields import without
from teamgap.wire.format import NOT_SENT, Format
from teamgap.wire.request import Body

Path = tuple[str, ...]

_STOPS = ("stop", "stop_sequences")
# Without one of these, a reply still has the form that the program expects.
_OPTIONAL = (
    *("temperature", "top_p", "top_k", "frequency_penalty", "presence_penalty", "logit_bias", "seed", *_STOPS),
    *("reasoning", "reasoning_effort", "effort", "verbosity", "prediction", "include"),
    *("think", "thinking", "thinking_budget", "thinking_level", "enable_thinking"),
)
_LIMITS = (*CAPS, "max_output_tokens")
_HOLD_SETTINGS = ("generation_config", "inference_config", "additional_model_request_fields", "options")
_INNER = (*_HOLD_SETTINGS, "thinking_config", "output_config", "text")
_SIGNED = re.compile(r"signature|encrypted.content|thinking.{0,40}block|reasoning.{0,3}item|\brs_\w", re.IGNORECASE)


@dataclass(frozen=True)
class Refit:
    """One change to a request."""

    setting: str
    change: str
    """What became of the setting, as in `Reply.altered`."""
    apply: Callable[[Body], Body]
    is_about_settings: bool = True
    """If so, every request with the same settings needs it."""
    stops: tuple[str, ...] = ()
    """The texts at which the reply must now be cut by us."""


def for_cap_name(sent: Body, fault: Fault) -> Refit | None:
    if (renamed := with_other_cap(sent, fault)) is None:
        return None
    old = next(name for name in CAPS if name not in renamed)
    return Refit(old, "was sent under its other name", lambda body: with_other_cap(body, fault) or body)


def for_setting(sent: Body, fault: Fault) -> Refit | None:
    """Return the change to the setting that a refusal names first."""
    named = [(found.start(), path, value) for path, value in _settings(sent) if (found := _mention(path[-1], fault))]
    for _, path, value in sorted(named, key=lambda each: each[0]):
        if refit := _for_value(path, value, fault):
            return refit
    return None


def for_reasoning(wire: Format, sent: Body, fault: Fault) -> Refit | None:
    """Return the change that leaves out signed reasoning, which holds only for its own model and history."""
    if not _SIGNED.search(fault.message) or wire.without_reasoning(sent) == sent:
        return None
    return Refit("earlier reasoning", NOT_SENT, wire.without_reasoning, is_about_settings=False)


def for_usage_request(sent: Body, own: Body) -> Refit | None:
    """Return the change that takes back our request for a stream's usage. `own` is the body without it."""
    name = "stream_options"
    if sent.get(name) == own.get(name):
        return None
    kept = {name: own[name]} if name in own else {}
    return Refit("", "", lambda body: without(body, name) | kept)


def _for_value(path: Path, value: Any, fault: Fault) -> Refit | None:
    name = to_snake(path[-1])
    if name in _LIMITS:
        lower = [limit for limit in map(int, re.findall(r"\b\d{4,6}\b", fault.message)) if limit < value]
        return _set_to(path, max(lower), f"was cut to {max(lower)}") if lower else None
    if name == "thinking" and "adaptive" in fault.message and isinstance(value, dict) and "budget_tokens" in value:
        return _set_to(path, without(value, "budget_tokens") | {"type": "adaptive"}, "was sent as adaptive")
    if name in _STOPS:
        stops = (value,) if isinstance(value, str) else tuple(value)
        return Refit(name, "was applied to the reply", lambda body: _with(body, path, None), stops=stops)
    return _set_to(path, None, NOT_SENT)


def _set_to(path: Path, value: Any, change: str) -> Refit:
    return Refit(to_snake(path[-1]), change, lambda body: _with(body, path, value))


def _settings(fields: Body, above: Path = ()) -> Iterator[tuple[Path, Any]]:
    for key, value in fields.items():
        name = to_snake(key)
        if name in _INNER and isinstance(value, dict):
            yield from _settings(value, (*above, key))
        elif (name in _OPTIONAL and value is not None) or (name in _LIMITS and isinstance(value, int)):
            yield (*above, key), value


def _mention(key: str, fault: Fault) -> re.Match[str] | None:
    words = "[_ ]?".join(to_snake(key).split("_"))
    return re.search(rf"\b{words}\b", fault.message, re.IGNORECASE)


def _with(fields: Body, path: Path, value: Any) -> Body:
    """Return the fields with a value at a path, or with nothing there for None."""
    if len(path) > 1:
        return fields | {path[0]: _with(fields[path[0]], path[1:], value)}
    return without(fields, path[0]) if value is None else fields | {path[0]: value}
