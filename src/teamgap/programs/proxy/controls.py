"""What a condition changes in a program's calls."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from teamgap.core.fixes.interventions import (
    AddInstructions,
    Intervention,
    Mute,
    PassTask,
    ShareToolResults,
    Some,
    SwapModel,
    TakeVote,
    only,
    reaching,
)
from teamgap.core.stored_programs.seats import Seat
from teamgap.programs.attribution import flow
from teamgap.programs.attribution.calls import Call
from teamgap.wire.format import Format
from teamgap.wire.request import Body, Item, Request

Fetched = Mapping[int, Sequence[Item]]
"""The tool results from outside that each seat has had so far."""


@dataclass(frozen=True)
class Controls:
    interventions: Sequence[Intervention]
    is_pooled: bool

    def is_muted(self, seat: Seat) -> bool:
        return bool(self._for(Mute, seat))

    def takes_a_vote(self, seat: Seat) -> bool:
        return bool(self._for(TakeVote, seat))

    def changes_every_call(self, seat: Seat) -> bool:
        return any(
            not isinstance(each, ShareToolResults | PassTask) for each in reaching(seat.name, self.interventions)
        )

    def apply(self, wire: Format, body: Body, seat: Seat) -> Body:
        """Return a seat's request with its instructions and model. With nothing to change, it is the same object."""
        for added in self._for(AddInstructions, seat):
            body = wire.with_instructions(body, added.text)
        for swap in self._for(SwapModel, seat):
            body = wire.with_model(body, swap.model)
        return body

    def results_for(
        self, request: Request, seat: int, seats: Sequence[Seat], calls: Sequence[Call], fetched: Fetched
    ) -> list[str]:
        """Return the other seats' tool results that a request is to carry."""
        sources = [other for other in sorted(fetched) if other != seat and self._reaches(other, seats, request, calls)]
        held = {item.text for item in request.items}
        return [
            f"{seats[other].name} {line}"
            for other in sources
            for line in result_lines(item for item in fetched[other] if item.text not in held)
        ]

    def lacks_the_task(
        self, request: Request, seat: int, seats: Sequence[Seat], calls: Sequence[Call], task_text: str
    ) -> bool:
        """Whether the task's words are to go with a request, which carries a reply that hands the work on."""
        handing_on = [call for call in calls if call.seat != seat and self._for(PassTask, seats[call.seat])]
        if not handing_on or any(task_text in text for text in (request.system, *(i.text for i in request.items))):
            return False
        return any(flow.carries(request, call.reply) for call in handing_on)

    def _reaches(self, source: int, seats: Sequence[Seat], request: Request, calls: Sequence[Call]) -> bool:
        """Whether a seat's tool results go with this request."""
        if self.is_pooled:
            return True
        if not self._for(ShareToolResults, seats[source]):
            return False
        return any(call.seat == source and flow.carries(request, call.reply) for call in calls)

    def _for(self, kind: type[Some], seat: Seat) -> list[Some]:
        return reaching(seat.name, only(kind, self.interventions))


def result_lines(results: Iterable[Item]) -> list[str]:
    """Word tool results, each once."""
    return list(dict.fromkeys(f"got from {item.tool or 'a tool'}:\n{item.text}" for item in results))
