"""Keeps each note where it was first sent in its conversation.

Claude refuses a thinking block once anything before it has changed, and a prompt's cache is lost in the same way.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from teamgap.programs.attribution.calls import Call
from teamgap.wire.format import Format
from teamgap.wire.request import Body, Item, Request


@dataclass(frozen=True)
class _Note:
    lines: tuple[str, ...]
    place: int | None
    """The length of the history when it was sent. None if the provider holds it."""


class Notes:
    """Those of one episode."""

    def __init__(self, heading: str) -> None:
        self._heading = heading
        self._sent: list[tuple[Request, tuple[_Note, ...]]] = []

    def attach(
        self, wire: Format, body: Body, request: Request, seat: int, calls: Sequence[Call], lines: Sequence[str]
    ) -> Body:
        """Return a request with its conversation's earlier notes, and a new one for the lines that those lack."""
        notes = self._of(_continued(request, seat, calls)) if self._sent else ()
        if request.follows or request.conversation:
            notes = tuple(_Note(note.lines, None) for note in notes)
        told = {line for note in notes for line in note.lines}
        if new := tuple(line for line in lines if line not in told):
            notes += (_Note(new, len(wire.history(body))),)
        if notes:
            self._sent.append((request, notes))
        # The latest goes in first, so that the places of the others still hold.
        for note in reversed(notes):
            if note.place is not None:
                body = wire.with_note_at(body, "\n\n".join([self._heading, *note.lines]), note.place)
        return body

    def _of(self, call: Call | None) -> tuple[_Note, ...]:
        return next((notes for request, notes in self._sent if call and request is call.request), ())


def _continued(request: Request, seat: int, calls: Sequence[Call]) -> Call | None:
    """Return the call from which a request goes on. Another seat's counts if its reply is in the history."""
    found = []
    for call in calls:
        before = _without_a_begun_reply(call.request.items)
        after = request.items[len(before) :]
        if after and after[0].role == "assistant" and request.items[: len(before)] == before:
            has_reply = _is_reply(after[0], call)
            if has_reply or call.seat == seat:
                found.append(((len(before), has_reply, call.seat == seat, call.index), call))
    return max(found, key=lambda each: each[0])[1] if found else None


def _without_a_begun_reply(items: tuple[Item, ...]) -> tuple[Item, ...]:
    return items[:-1] if items and items[-1].role == "assistant" else items


def _is_reply(item: Item, call: Call) -> bool:
    if call.reply.tool_calls:
        return any(own.id == sent.id for own in call.reply.tool_calls for sent in item.tool_calls)
    return item.text == call.reply.text
