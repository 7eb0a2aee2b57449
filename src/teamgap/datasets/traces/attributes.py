"""Reads a span's attributes and events, by the conventions of OpenTelemetry GenAI and OpenInference."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from teamgap.datasets.traces.inputs import Input, model_input, step_input
from teamgap.datasets.traces.span import Kind, Span, kind_named, start_time

Event = tuple[str, dict[str, Any]]
"""An event's name and attributes."""

_KIND_KEYS = (
    *("openinference.span.kind", "langfuse.observation.type", "traceloop.span.kind", "langsmith.span.kind"),
    "gen_ai.operation.name",
)
_MODEL_KEYS = ("gen_ai.request.model", "llm.model_name", "llm.request.type", "gcp.vertex.agent.llm_request")
_INPUT_KEYS = (
    *("gen_ai.input.messages", "gcp.vertex.agent.llm_request", "input.value", "gen_ai.prompt"),
    *("traceloop.entity.input", "langfuse.observation.input", "langfuse.trace.input"),
)
_NUMBERED_MESSAGE = re.compile(
    r"(?:llm\.input_messages|gen_ai\.prompt)\.(?P<number>\d{1,6})\.(?:message\.)?"
    r"(?:(?P<key>role|name|content)|contents\.(?P<part>\d{1,6})\.message_content\.text)"
)
_MESSAGE_EVENT = re.compile(r"gen_ai\.(\w+)\.message")


def span_from(ids: Sequence[str], start: Any, attributes: dict[str, Any], events: Sequence[Event]) -> Span:
    """Return the span with these ids: its trace's, its own and its parent's."""
    trace, own, parent = ids
    # The conventions let content be recorded on the span, or on an event of it.
    recorded = {key: value for _, on_event in events for key, value in on_event.items()} | attributes
    recorded = dict(_dotted("", recorded))
    chat = _numbered_messages(recorded) or _event_messages(events)
    kind = _kind(recorded, bool(chat))
    return Span(
        trace=trace,
        id=own,
        parent=parent,
        start=start_time(start),
        kind=kind,
        input=input_of(kind, [chat, *(recorded.get(key) for key in _INPUT_KEYS)]),
        agent=str(recorded.get("gen_ai.agent.name") or recorded.get("agent.name") or ""),
        in_session=bool(recorded.get("gen_ai.conversation.id") or recorded.get("session.id")),
    )


def input_of(kind: Kind, records: Sequence[Any]) -> Input:
    """Return the best reading among the records that a span has of its input."""
    if kind in ("tool", "aside"):
        return Input()
    read = model_input if kind == "model" else step_input
    best = Input()
    for recorded in filter(None, records):
        if (found := read(recorded)).turns:
            return found
        if found.arguments or found.is_cut:
            best = found
    return best


def _dotted(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Undo the nesting that Phoenix gives to attributes."""
    if name in _INPUT_KEYS or not isinstance(value, dict | list):
        yield name, value
        return
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _dotted(f"{name}.{key}".lstrip(".").lower(), item)


def _kind(attributes: dict[str, Any], has_chat: bool) -> Kind:
    if name := next(filter(None, map(attributes.get, _KIND_KEYS)), None):
        return kind_named(name)
    if "gen_ai.tool.name" in attributes:
        return "tool"
    if attributes.get("llm.request.type") in ("embedding", "rerank"):
        return "aside"
    if has_chat or attributes.keys() & {*_MODEL_KEYS, "gen_ai.input.messages", "gen_ai.prompt"}:
        return "model"
    return "step" if any(key.startswith("gen_ai.") or key in _INPUT_KEYS for key in attributes) else "unknown"


def _numbered_messages(attributes: dict[str, Any]) -> list[dict[str, Any]]:
    messages: dict[int, dict[str, Any]] = defaultdict(dict)
    parts: dict[int, dict[int, Any]] = defaultdict(dict)
    for name, value in attributes.items():
        if (found := _NUMBERED_MESSAGE.fullmatch(name)) and found["key"]:
            messages[int(found["number"])][found["key"]] = value
        elif found:
            parts[int(found["number"])][int(found["part"])] = value
    return [
        {"content": [text for _, text in sorted(parts[number].items())]} | message
        for number, message in sorted(messages.items())
    ]


def _event_messages(events: Sequence[Event]) -> list[dict[str, Any]]:
    return [
        {"role": found[1], "content": attributes.get("content")}
        for name, attributes in events
        if (found := _MESSAGE_EVENT.fullmatch(name))
    ]
