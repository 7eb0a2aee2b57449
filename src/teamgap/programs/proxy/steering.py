"""Makes a condition's changes to the calls of one episode, and tells afterwards whether they took."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from teamgap.core.events import Noted, Reply
from teamgap.core.fixes.interventions import MUTED, TASK_AS_GIVEN, VOTES, interventions_of
from teamgap.core.plan import Plan
from teamgap.core.stored_programs.names import ASKED_ALONE, NOT_AS_PLANNED, NOT_NEUTRAL, ONE_CALL, POOLED_RESULTS
from teamgap.core.stored_programs.seats import Seat
from teamgap.core.text import as_text
from teamgap.programs.attribution import flow
from teamgap.programs.attribution.calls import Call, hosted_results_in
from teamgap.programs.attribution.quoting import plain
from teamgap.programs.proxy.controls import Controls, result_lines
from teamgap.programs.proxy.muting import MadeUp, neutral_reply
from teamgap.programs.proxy.notes import Notes
from teamgap.programs.tasks import Task
from teamgap.store.reader import Store
from teamgap.wire.format import Format
from teamgap.wire.request import Body, Item, Request


@dataclass(frozen=True)
class OneCall:
    """The call that gave the team's answer. Its seat is asked the task in its place, with every tool result so far."""

    seat: int
    earlier: int
    """The calls that the seat made before it."""
    task_text: str
    tool: str
    """The tool through which it gave the answer, if it did not give it as text."""
    hosted: Sequence[Item] = ()
    """What the provider's own tools gave it during that call."""


class Flaw(NamedTuple):
    kind: str
    note: str


@dataclass
class Steering:
    controls: Controls
    task_texts: list[str]
    """The task's input, or the user's messages so far. A simulated user's goal is never among them."""
    team_replies: Sequence[Reply] = ()
    """Those of the team's own episode, where this one draws on it."""
    one_call: OneCall | None = None
    impossible: str = ""
    """Why the condition cannot be played on this task. Nothing is then changed."""
    _fetched: dict[int, list[Item]] = field(default_factory=lambda: defaultdict(list))
    _notes: Notes = field(default_factory=lambda: Notes(POOLED_RESULTS))
    _task_notes: Notes = field(default_factory=lambda: Notes(TASK_AS_GIVEN))
    _has_changed: bool = False
    _has_muted: bool = False
    _has_decided: bool = False

    def request_of(
        self, wire: Format, body: Body, request: Request, seat: int, seats: Sequence[Seat], calls: Sequence[Call]
    ) -> Body:
        """Return a seat's request as this condition sends it. With nothing to change, it is the very same object."""
        self._note_results(seat, flow.outside_results(request, seat, calls))
        for call in calls:
            if call.hosted:
                self._note_results(call.seat, call.hosted)
        sent = self.controls.apply(wire, body, seats[seat])
        if self.one_call and seat == self.one_call.seat and len(_calls_of(seat, calls)) == self.one_call.earlier:
            sent = self._question(wire, sent, request, self.one_call)
        else:
            lines = self.controls.results_for(request, seat, seats, calls, self._fetched)
            sent = self._notes.attach(wire, sent, request, seat, calls, lines)
            if lacking := [t for t in self.task_texts if self.controls.lacks_the_task(request, seat, seats, calls, t)]:
                sent = self._task_notes.attach(wire, sent, request, seat, calls, lacking)
        self._has_changed |= sent is not body
        return sent

    def _note_results(self, seat: int, results: Iterable[Item]) -> None:
        known = {item.text for item in self._fetched[seat]}
        self._fetched[seat] += [item for item in results if item.text not in known]

    def _question(self, wire: Format, body: Body, request: Request, one_call: OneCall) -> Body:
        results = result_lines([*(item for own in self._fetched.values() for item in own), *one_call.hosted])
        question = [one_call.task_text, *(f"You {line}" for line in results), ASKED_ALONE]
        asked = wire.question(body, "\n\n".join(question), one_call.tool)
        if request.held_system and not wire.read_request(asked).held_system:
            return wire.with_instructions(asked, request.held_system)
        return asked

    def reply_for(self, request: Request, seat: int, seats: Sequence[Seat]) -> MadeUp | None:
        """Return the reply that stands in for a muted seat's, or None if the seat is not muted."""
        if not self.controls.is_muted(seats[seat]):
            return None
        usual = next((reply for reply in reversed(self.team_replies) if reply.seat == seat), None)
        made_up = neutral_reply(request, usual)
        self._has_changed = self._has_muted = True
        self._has_decided |= made_up.decides
        return made_up

    def votes_for(self, seat: Seat) -> int:
        """Return how many replies to ask for."""
        if not self.controls.takes_a_vote(seat):
            return 1
        self._has_changed = True
        return VOTES

    @property
    def has_changed(self) -> bool:
        """Whether any request or reply was changed."""
        return self._has_changed

    def flaw(self, calls: Sequence[Call], seats: Sequence[Seat], answer: str) -> Flaw | None:
        """Return why the episode's score may tell of teamgap's change, and not of the team."""
        if self.impossible:
            return Flaw(NOT_AS_PLANNED, self.impossible)
        if self.one_call:
            asked = _calls_of(self.one_call.seat, calls)[self.one_call.earlier :][:1]
            if not asked or not flow.gave(asked[0].reply, answer):
                return Flaw(NOT_AS_PLANNED, "the program does not take its answer from one reply")
        # A seat that this task does not need is no flaw: the fix would do nothing there in the user's hands either.
        expected = {reply.seat for reply in self.team_replies if self.controls.changes_every_call(seats[reply.seat])}
        if expected and not self._has_changed:
            return Flaw(NOT_AS_PLANNED, f"{seats[min(expected)].name} made no call that could be changed")
        if self._has_muted and plain(MUTED) in plain(answer):
            return Flaw(NOT_NEUTRAL, "the muted seat's neutral line reached the program's answer")
        if self._has_decided:
            return Flaw(NOT_NEUTRAL, "the seat must reply with a choice or a number, and none is neutral")
        return None


def steering_for(store: Store, plan: Plan, task: Task) -> Steering:
    controls = Controls(interventions_of(plan), is_pooled=plan.sight == "pooled" and "who" not in plan.changes)
    source, texts = plan.base or plan.parent, [] if task.is_conversation else [as_text(task.input)]
    if source is None:
        return Steering(controls, texts)
    events = store.events(source, prompt_at=-1)
    replies = {index: event for index, event in events.items() if isinstance(event, Reply)}
    steering = Steering(controls, texts, list(replies.values()))
    if plan.changes.get("who") != ONE_CALL or not replies:
        return steering
    if task.is_conversation:
        return replace(steering, impossible="one call cannot hold a conversation")
    ending = next(event.data for event in events.values() if isinstance(event, Noted) and event.kind == "outcome")
    place = ending["final_call"] or max(replies)
    final = replies[place]
    earlier = sum(reply.seat == final.seat for index, reply in replies.items() if index < place)
    tool = ""
    if final.tool_calls and flow.gave(replace(final, text=""), ending["answer"]):
        tool = final.tool_calls[-1].name
    hosted = hosted_results_in(store.exchanges(source)[place], final)
    return replace(steering, one_call=OneCall(final.seat, earlier, as_text(task.input), tool, hosted))


def _calls_of(seat: int, calls: Sequence[Call]) -> list[Call]:
    return [call for call in calls if call.seat == seat]
