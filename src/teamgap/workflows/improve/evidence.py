"""Reads from a run's folder what the reflecting model is shown: lost games, and what was found about them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from teamgap.core.events import Asked, Event, Reply, Returned, Said, Told
from teamgap.core.patterns import HABITS
from teamgap.core.results import Result
from teamgap.core.wording import counted, number
from teamgap.planning.setup import Setup
from teamgap.stats.cells import base_team
from teamgap.stats.workflows.agents import ORDINARY, is_at_fault
from teamgap.stats.workflows.blame import Blame
from teamgap.stats.workflows.diagnosis import AgentLoss, DecidingRequest, Diagnosis
from teamgap.stats.workflows.improvement import PROPOSE
from teamgap.store.traces import trace_of
from teamgap.workflows.improve.leaks import AnswerKey, key_of
from teamgap.workflows.improve.reflection import quoted, seat_title
from teamgap.workflows.improve.search import Search

_MOST_CHARACTERS_AN_EVENT, _MOST_CHARACTERS_A_GAME = 2400, 9000
_MOST_FINDINGS, _MOST_BLAMES, _MOST_REQUESTS = 5, 3, 3


class Evidence:
    def __init__(self, setup: Setup, search: Search) -> None:
        self._setup, self._search, self._subject = setup, search, search.subject

    def keys(self, proposing: int) -> list[AnswerKey]:
        """Return the answers to all the tasks of a file, or else to the generated instances that propose."""
        subject, shown = self._subject, self._search.sets[PROPOSE][:proposing]
        keys = []
        for place in shown if subject.available is None else range(subject.available):
            for plan in subject.plans([place], [subject.plain]):
                keys.append(key_of(self._setup.instances.of(subject.env, plan), place in shown))
        return [key for key in keys if key]

    def suspects(self, lost: Sequence[Result]) -> list[str]:
        """Return the seats at fault, the likeliest first: by the diagnosis, by `blame`, and by the findings."""
        diagnosis = self._diagnosis()
        named = [diagnosis.seat] if diagnosis and diagnosis.seat is not None else []
        losing = [each for each in diagnosis.seats if (each.loss.mean or 0) > ORDINARY] if diagnosis else []
        diagnosed = [*named, *(seat for each in losing for seat in self._seats_of(each))]
        blamed = Counter(each.seat for each in self._blames())
        cited = Counter(seat for result in lost for seat in self._cited_seats(result))
        ranked = [*diagnosed, *(seat for seat, _ in blamed.most_common()), *(seat for seat, _ in cited.most_common())]
        known = set(map(str, self._search.seats))
        return [seat for seat in dict.fromkeys(map(str, ranked)) if seat in known]

    def team(self) -> str:
        """Return what the team does and, for a program, each seat's own instructions and tools."""
        env = self._subject.env
        seats = [seat for seat in self._setup.metadata.seats.get(env.name, []) if seat.name in self._search.seats]
        if not seats:
            titles = ", ".join(seat_title(str(seat)) for seat in self._search.seats)
            return f"The players are {titles}. The game:\n{quoted(env.about)}"
        parts = []
        for seat in seats:
            tools = f"Tools: {', '.join(seat.tools) or 'none'}"
            own = _shortened(seat.prompt) if seat.has_system_prompt and seat.prompt else "(no fixed instructions known)"
            parts.append(f"{seat_title(seat.name)}:\n{quoted(own)}\n{quoted(tools)}")
        return "\n\n".join(parts)

    def found(self) -> str:
        """Return what `diagnose` and `blame` have stored about the team. No held-out task is quoted."""
        lines = list(self._diagnosis_lines())
        blames = self._blames()
        for seat, count in Counter(each.seat for each in blames).most_common():
            lines.append(f"Replays traced {counted(count, 'lost game')} to one message of {seat_title(str(seat))}.")
        for blame in [each for each in blames if not self._search.is_held_out(each.instance)][:_MOST_BLAMES]:
            lines.append(
                f"This message of {seat_title(str(blame.seat))} took a game's expected score from "
                f"{number(blame.before)} to {number(blame.after)}:\n{quoted(_shortened(blame.text or ''))}"
            )
            if blame.alternative:
                lines.append(f"In its place, this one did better:\n{quoted(_shortened(blame.alternative.text))}")
        return "\n".join(lines)

    def game(self, result: Result) -> str:
        """Return a lost game: its log, its right answer if there is one, and its findings."""
        findings = result.grade.findings[:_MOST_FINDINGS]
        cited = {index for finding in findings for index in finding.events[:2]}
        lines = _excerpt(dict(self._lines(self._events(result))), cited)
        if key := key_of(self._setup.instances.of(self._subject.env, result.plan), True):
            lines.append(f"The right answer was:\n{quoted(_shortened(key.answer))}")
        for finding in findings:
            where = f" at {', '.join(f'[{index}]' for index in finding.events[:2])}" if finding.events else ""
            lines.append(f"The grader's finding{where}:\n{quoted(_shortened(f'{finding.kind}: {finding.note}'))}")
        return "\n".join([f"It scored {number(result.score)}, where 1 is a full score.", *lines])

    def _diagnosis(self) -> Diagnosis | None:
        key = (self._subject.variant, base_team(self._subject.team))
        return next((e for e in self._setup.metadata.diagnoses if (e.variant, base_team(e.team)) == key), None)

    def _diagnosis_lines(self) -> Iterator[str]:
        diagnosis = self._diagnosis()
        if diagnosis is None:
            return
        conditions = self._subject.env.conditions
        for loss in self._subject.env.losses:
            if loss.name in diagnosis.causes and loss.name in diagnosis.losses:
                above = f'"{conditions[loss.above].about}"' if loss.above else "a full score"
                yield (
                    f"A diagnosis found a {loss.name} loss: the score falls by "
                    f'{number(diagnosis.losses[loss.name].mean)} from {above} to "{conditions[loss.below].about}".'
                )
        yield from self._agent_lines(diagnosis)
        if diagnosis.fix and diagnosis.confirmation:
            gain = number(diagnosis.confirmation.gain.mean)
            yield f"It confirmed that this change gains {gain}:\n{quoted(diagnosis.confirmation.about)}"

    def _agent_lines(self, diagnosis: Diagnosis) -> Iterator[str]:
        for agent in diagnosis.seats:
            if is_at_fault(agent.loss) and diagnosis.seat in self._seats_of(agent):
                who = ", ".join(seat_title(str(seat)) for seat in self._seats_of(agent))
                yield f"A diagnosis found that the team loses {number(agent.loss.mean)} of its score through {who}."
        if habit := HABITS.get(diagnosis.pattern or ""):
            yield f"Its losing replies were set beside winning replies to the same requests. {habit}."
        open_to_read = [each for each in diagnosis.examples if not self._search.is_held_out(each.task)]
        yield from map(self._request, open_to_read[:_MOST_REQUESTS])

    def _request(self, request: DecidingRequest) -> str:
        store, lost, won = self._setup.store, request.lost, request.won
        assert store
        trace = trace_of(store, store.result(lost.episode, detail=False).plan)
        call = next(call for call in trace.calls if call.index == lost.event)
        sent = "\n".join(str(each["content"]) for each in call.messages if each["role"] != "system" and each["content"])
        return "\n".join(
            [
                f"This request to {self._who(call.reply.seat)} decided a game:",
                quoted(_shortened(sent) or "(only its instructions)"),
                f"After this reply, the team scored {number(lost.score)}:",
                quoted(_shortened(lost.text)),
                f"After this one, it scored {number(won.score)}:",
                quoted(_shortened(won.text)),
            ]
        )

    def _seats_of(self, agent: AgentLoss) -> list[int | str]:
        """A program's agent is its own seat. A member of a game's team may hold several."""
        if agent.name in self._search.seats:
            return [agent.name]
        return [seat for seat, member in enumerate(self._subject.team) if member == agent.name]

    def _blames(self) -> list[Blame]:
        subject = self._subject
        key = (subject.env.name, subject.plain, base_team(subject.team))
        blames = self._setup.metadata.blames
        return [e for e in blames if e.outcome == "found" and (e.env, e.condition, base_team(e.team)) == key]

    def _events(self, result: Result) -> Mapping[int, Event]:
        assert self._setup.store
        return self._setup.store.events(result.plan.id)

    def _cited_seats(self, result: Result) -> list[str]:
        events = self._events(result) if result.grade.findings else {}
        first = (events.get(finding.events[0]) for finding in result.grade.findings if finding.events)
        return [self._name(event.seat) for event in first if isinstance(event, Said | Reply | Returned)]

    def _name(self, seat: int) -> str:
        names = self._setup.metadata.seat_names(self._subject.env.name)
        return names[seat] if seat < len(names) else str(seat)

    def _who(self, *seats: int) -> str:
        return ", ".join(seat_title(self._name(seat)) for seat in seats) or "no teammate"

    def _lines(self, events: Mapping[int, Event]) -> Iterator[tuple[int, str]]:
        """Yield each event that a seat saw or wrote, with its index."""
        replies: dict[int, str] = {}
        for index, event in events.items():
            match event:
                case Told(system=True):
                    head, text = f"The instructions of {self._who(*event.to)}", event.text
                case Told():
                    head, text = f"The rules tell {self._who(*event.to)}", event.text
                case Asked(text=str(prompt)):
                    head, text = f"{self._who(event.seat)} is asked", prompt
                case Reply():
                    replies[event.seat] = event.text
                    calls = [f"(calls the tool {call.name} with {call.arguments})" for call in event.tool_calls]
                    head, text = f"{self._who(event.seat)} replies", "\n".join([event.text, *calls]).strip()
                case Returned():
                    head, text = f"A tool returns to {self._who(event.seat)}", event.text
                case Said() if event.text == replies.get(event.seat):
                    yield index, f"[{index}] That reply of {self._who(event.seat)} reaches {self._who(*event.to)}."
                    continue
                case Said():
                    head, text = f"{self._who(event.seat)} tells {self._who(*event.to)}", event.text
                case _:
                    continue
            yield index, f"[{index}] {head}:\n{quoted(_shortened(text))}"


def _shortened(text: str) -> str:
    if len(text) <= _MOST_CHARACTERS_AN_EVENT:
        return text
    half = _MOST_CHARACTERS_AN_EVENT // 2
    return f"{text[:half]} [...] {text[-half:]}"


def _excerpt(lines: Mapping[int, str], cited: set[int]) -> list[str]:
    """Return a log's lines. Of a long one, they are those that are cited, and its start and its end."""
    order = list(lines)
    from_both_ends = sorted(range(len(order)), key=lambda place: min(place, len(order) - 1 - place))
    # A finding may cite the message that passes a reply on, which stands right after it.
    kept = {index for index in order if index in cited or index + 1 in cited}
    room = _MOST_CHARACTERS_A_GAME
    for index in (order[place] for place in from_both_ends):
        room -= len(lines[index])
        if room < 0:
            break
        kept.add(index)
    excerpt: list[str] = []
    for index in order:
        line = lines[index] if index in kept else "(part of the game is left out here)"
        if line not in excerpt[-1:]:
            excerpt.append(line)
    return excerpt
