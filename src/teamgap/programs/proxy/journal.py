"""Writes the calls of one episode of a program into its log."""

from collections.abc import Mapping, Sequence
from typing import Any

from teamgap.core.events import Asked, Event, Noted, Reply, Returned, Said
from teamgap.core.stored_programs.seats import Seat
from teamgap.core.text import replace_unsendable
from teamgap.engine.recorder import Recorder
from teamgap.secrets.keys import hide_keys
from teamgap.wire.request import Item, Request


class Journal:
    """A call is logged when it ends: its new tool results, its question, its reply, and room for whom that reached."""

    def __init__(self, recorder: Recorder) -> None:
        self.recorder = recorder
        self.events: dict[int, Event] = dict(recorder.stored)
        self._turns = sum(isinstance(event, Reply) for event in self.events.values())
        self._next = max((self._end_of(index, event) for index, event in self.events.items()), default=0)

    def notes(self, kind: str) -> list[dict[str, Any]]:
        return [event.data for event in self.events.values() if isinstance(event, Noted) and event.kind == kind]

    def note(self, kind: str, /, **data: Any) -> None:
        self._add(Noted(kind, data))

    def place(self, seat: int, request: Request, reply: Reply, hosted: Sequence[Item]) -> int:
        """Log what led to a reply, and return the index that the reply is to be committed at."""
        last_own = max((place for place, item in enumerate(request.items) if item.role == "assistant"), default=-1)
        new = request.items[last_own + 1 :]
        for item in (*new, *hosted):
            if item.role == "tool":
                self._add(Returned(_storable(item.text), seat, _storable(item.tool)))
        prompt = "\n\n".join(item.text for item in new if item.role == "user")
        self._add(Asked(_storable(prompt) or None, seat, "call", self._turns))
        self._turns += 1
        index = self._next
        self.events[index] = reply
        self._next = self._end_of(index, reply)
        return index

    def close(self, audiences: Mapping[int, tuple[int, ...]], seats: Sequence[Seat]) -> None:
        """Log whom each reply reached, which is known only at the end."""
        for index, reply in list(self.events.items()):
            if isinstance(reply, Reply) and reply.text and index + 1 not in self.events:
                said = Said(reply.text, reply.seat, audiences.get(index, ()), seats[reply.seat].name)
                self.events[index + 1] = said
                self.recorder.add(index + 1, said)

    def log(self) -> list[Event]:
        return [event for _, event in sorted(self.events.items())]

    def _add(self, event: Event) -> None:
        self.events[self._next] = event
        self.recorder.add(self._next, event)
        self._next += 1

    @staticmethod
    def _end_of(index: int, event: Event) -> int:
        return index + 2 if isinstance(event, Reply) and event.text else index + 1


def _storable(text: str) -> str:
    return replace_unsendable(hide_keys(text))
