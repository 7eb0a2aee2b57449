"""Turns an episode's log into entries for a reader."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from teamgap.core.environment import AnyEnvironment
from teamgap.core.events import (
    REJECTED,
    Asked,
    Event,
    Noted,
    Reply,
    Returned,
    Said,
    Told,
    is_passed_on,
    seen_by,
    wording_of,
    written_by_user,
)
from teamgap.core.plan import Plan
from teamgap.stats.workflows.blame import Alternative
from teamgap.store.reader import Store


@dataclass(frozen=True)
class Entry:
    index: int
    kind: Literal["said", "told", "prompt", "reply"]
    heading: str
    text: str
    seat: int | None = None
    reasoning: str = ""
    is_blamed: bool = False
    better: Alternative | None = None
    """For a blamed reply, another from the same point that went on to score more."""


@dataclass
class _Naming:
    """What a page calls the seats and the turns of one episode."""

    seats: int
    names: Sequence[str]
    env: AnyEnvironment | None
    turns: dict[int, int] = field(default_factory=dict)
    """The turn in which each seat was last asked."""

    def who(self, seat: int) -> str:
        if seat < len(self.names):
            return self.names[seat]
        return self.env.seat_name(seat) if self.env else f"seat {seat}"

    def turn_name(self, turn: int) -> str:
        return self.env.turn_name(turn, self.seats) if self.env else f"turn {turn + 1}"

    def in_turn(self, heading: str, seat: int) -> str:
        return f"{heading}, {self.turn_name(self.turns[seat])}" if seat in self.turns else heading

    def audience(self, to: tuple[int, ...], speaker: int | None = None) -> str:
        """Name those whom a text reached. Two seats of three are named, even when the third is the speaker."""
        others = set(range(self.seats)) - {speaker}
        if others <= set(to) and self.seats > 1 and len(to) >= min(self.seats, 3):
            return "all"
        if not to:
            return "nobody"
        if self.who(to[0]) != f"seat {to[0]}":
            return ", ".join(map(self.who, to))
        noun = "seat" if len(to) == 1 else "seats"
        return f"{noun} {', '.join(map(str, to))}"


def entries(
    events: Mapping[int, Event],
    seats: int,
    seat: int | None = None,
    names: Sequence[str] = (),
    env: AnyEnvironment | None = None,
) -> list[Entry]:
    """Return the entries of a log, or with `seat`, only what that seat wrote or was sent.

    A reply that was passed on whole shows once. `names` are those of a program's seats.
    With `env`, seats and turns have its names for them, and the notes that it puts into words are entries too.
    """
    naming, found = _Naming(seats, names, env), []
    lines = env.log_lines(events) if env and seat is None else {}
    for index, event in events.items():
        if isinstance(event, Asked):
            naming.turns[event.seat] = event.turn
        if line := lines.get(index):
            found.append(Entry(index, "said", line.heading, line.text, line.seat))
        if isinstance(event, Noted) or (seat is not None and not seen_by(event, seat)):
            continue
        if isinstance(event, Told):
            what = "Briefing for" if event.system else "The rules to"
            found.append(Entry(index, "told", f"{what} {naming.audience(event.to)}", event.text))
        elif isinstance(event, Asked):
            found += _question(index, event, naming)
        elif isinstance(event, Returned):
            found.append(Entry(index, "told", f"Result of {event.tool} for {naming.who(event.seat)}", event.text))
        elif isinstance(event, Said):
            message = _message(index, event, events.get(index - 1), naming)
            found.append(message if seat in (None, event.seat) else replace(message, reasoning=""))
        elif not is_passed_on(event, events.get(index + 1)):
            found.append(_reply(index, event, naming))
    users = written_by_user(events)
    return [_as_the_users(entry) if entry.index in users else entry for entry in found]


def _question(index: int, asked: Asked, naming: _Naming) -> Iterator[Entry]:
    who = naming.who(asked.seat)
    if asked.instructions:
        yield Entry(index, "told", f"Briefing for {who}", asked.instructions)
    if asked.text is not None:
        yield Entry(
            index, "prompt", naming.in_turn(f"Prompt for {who}: {asked.step}", asked.seat), asked.text, asked.seat
        )


def _reply(index: int, reply: Reply, naming: _Naming) -> Entry:
    who, seat = naming.who(reply.seat), reply.seat
    if reply.finish == REJECTED:
        return Entry(index, "said", naming.in_turn(f"The provider's error for {who}", seat), reply.reasoning, seat)
    if reply.tool_calls:
        return Entry(
            index, "reply", naming.in_turn(f"{who} calls a tool", seat), wording_of(reply), seat, reply.reasoning
        )
    heading = naming.in_turn(f"Reply of {who}", seat) + _ending(reply)
    return Entry(index, "reply", heading, reply.text, seat, reply.reasoning)


def _message(index: int, said: Said, before: Event | None, naming: _Naming) -> Entry:
    heading = naming.who(said.seat)
    if naming.names and said.to:
        heading += f" to {', '.join(map(naming.who, said.to))}"
    elif naming.seats > 2:
        heading += f" to {naming.audience(said.to, said.seat)}"
    if said.scripted:
        return Entry(index, "said", f"{heading} (written by the rules)", said.text, said.seat)
    heading = naming.in_turn(heading, said.seat)
    if isinstance(before, Reply) and is_passed_on(before, said):
        return Entry(index, "said", heading + _ending(before), said.text, said.seat, before.reasoning)
    return Entry(index, "said", heading, said.text, said.seat)


def stored_entries(store: Store, plan: Plan, events: Mapping[int, Event], seat: int | None = None) -> list[Entry]:
    return entries(events, len(plan.team), seat, store.metadata.seat_names(plan.env), store.environment(plan.env))


def condition_in_words(plan: Plan, events: Mapping[int, Event], env: AnyEnvironment | None) -> str:
    """Name a condition. A cut at one reply goes by that reply's turn, as the reply does everywhere else."""
    asked = [event for index, event in events.items() if index < plan.cut_event and isinstance(event, Asked)]
    if not asked:
        return plan.label
    turn = _Naming(len(plan.team), (), env).turn_name(asked[-1].turn)
    how = "played again" if plan.rewritten is None and plan.team == plan.before else "changed"
    return f"{plan.lineage or plan.condition}, {how} from {turn}"


def _as_the_users(entry: Entry) -> Entry:
    return replace(entry, heading=f"{entry.heading} (written by the user)")


def _ending(reply: Reply) -> str:
    if reply.finish == "refused":
        return " (refused)"
    return "" if reply.finish == "stop" else " (cut off)"
