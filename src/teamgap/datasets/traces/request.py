"""Finds what the user asked among the spans of one trace."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from teamgap.datasets.chats import turns_as_task
from teamgap.datasets.traces.span import Span


class NoRequestError(ValueError):
    """A trace does not hold the user's words. The message says what it lacks."""


class _Entry(NamedTuple):
    """A span at which words come into the program: the outermost that has any, a model call, or a tool."""

    span: Span
    agent_run: str
    """The id of the nearest agent's span around it."""
    arguments: dict[str, str]
    """Those of the outermost span around it that has any."""


class _Tree:
    def __init__(self, spans: Collection[Span]) -> None:
        ids = {span.id for span in spans}
        self._children: dict[str | None, list[Span]] = defaultdict(list)
        for span in sorted(spans, key=lambda span: span.start):
            self._children[span.parent if span.parent in ids else None].append(span)

    def entries(self, below: Span | None = None) -> Iterator[_Entry]:
        """Yield the entries in the order of their work. What a tool does, such as asking a sub-agent, is none."""
        pending = self._below(below, "", {})
        while pending:
            entry = pending.pop()
            span = entry.span
            if span.kind == "model" and not span.input.turns:
                yield entry._replace(span=self.first_call(span) or span)
            elif span.input.turns or span.kind == "tool":
                yield entry
            elif span.kind != "aside":
                agent_run = span.id if span.kind == "agent" else entry.agent_run
                pending += self._below(span, agent_run, entry.arguments or span.input.arguments)

    def first_call(self, below: Span) -> Span | None:
        """Return the first model call with a user's words. One call may have several spans, one inside another."""
        pending = self._children[below.id][::-1]
        while pending:
            span = pending.pop()
            if span.kind == "model" and span.input.turns:
                return span
            if span.kind not in ("tool", "aside"):
                pending += self._children[span.id][::-1]
        return None

    def _below(self, span: Span | None, agent_run: str, arguments: dict[str, str]) -> list[_Entry]:
        return [_Entry(child, agent_run, arguments) for child in reversed(self._children[span.id if span else None])]


def request_in(spans: Collection[Span]) -> dict[str, Any]:
    """Return a task's `input`, and its `turns` if the user spoke more than once."""
    tree = _Tree(spans)
    entries = list(tree.entries())
    start = next((place for place, entry in enumerate(entries) if entry.span.kind != "tool"), None)
    # If the first call has no words of the user's, those of a later one may be an agent's.
    if start is None or not entries[start].span.input.turns:
        return _without_turns(spans)
    first, *later = entries[start:]
    turns = first.span.input.turns
    call = tree.first_call(first.span) if any(span.in_session for span in spans) else None
    # Outside a session, the messages before the user's may be a prompt's examples.
    if call and call.input.turns[-len(turns) :] == turns:
        turns = call.input.turns
    turns = [*turns, *_later_turns(first, later)]
    if len(turns) == 1 and (quoted := _quoted(first.arguments, turns[0])):
        return {"input": quoted if len(quoted) > 1 else next(iter(quoted.values()))}
    return turns_as_task(turns)


def _later_turns(first: _Entry, later: Sequence[_Entry]) -> Iterator[str]:
    """Yield the messages that were added to the chat between two runs, with no tool or other agent to write them."""
    last, is_interrupted = first, False
    for entry in later:
        history, turns = last.span.input.turns, entry.span.input.turns
        if turns[: len(history)] == history:
            added = turns[len(history) :]
        elif entry.span.kind == "agent" and entry.span.agent and entry.span.agent == first.span.agent:
            added = turns  # The agent keeps the history itself.
        else:
            is_interrupted = True
            continue
        is_same_run = entry.span.kind == "model" and entry.agent_run and entry.agent_run == last.agent_run
        if not (is_interrupted or is_same_run):
            yield from added
        last, is_interrupted = entry, False


def _quoted(arguments: dict[str, str], prompt: str) -> dict[str, str]:
    """Return the program's arguments that its prompt was built around. One word among several may be a setting."""
    if prompt in arguments.values():
        return {}
    return {name: text for name, text in arguments.items() if text in prompt and (" " in text or len(arguments) == 1)}


def _without_turns(spans: Collection[Span]) -> dict[str, Any]:
    ids = {span.id for span in spans}
    arguments = {name: text for span in spans if span.parent not in ids for name, text in span.input.arguments.items()}
    if len(arguments) == 1:
        return {"input": next(iter(arguments.values()))}
    if arguments:
        raise NoRequestError(
            f"nothing tells which of the inputs {', '.join(list(arguments)[:12])} the user wrote; "
            "record that one as `input`"
        )
    if any(span.input.is_cut for span in spans):
        raise NoRequestError(
            "the input is damaged or cut short; raise OTEL_ATTRIBUTE_VALUE_LENGTH_LIMIT, and trace again"
        )
    if all(span.kind == "unknown" for span in spans):
        raise NoRequestError("no span has OpenTelemetry GenAI or OpenInference attributes; instrument the model calls")
    raise NoRequestError(
        "no message of the user's is recorded, up to the first model call. OpenTelemetry records no content by "
        "default: set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=SPAN_ONLY with "
        "OTEL_SEMCONV_STABILITY_OPT_IN=gen_ai_latest_experimental (older instrumentations take `true`), and trace again"
    )
