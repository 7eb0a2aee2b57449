"""Finds which of a program's agents made each request.

A seat is a system prompt and a set of tools. Prompts also hold data, so one that resembles a seat's prompt and gives
the same role is that seat's, unless its wording differs and there is evidence of two agents: both prompts turn up in
one episode, in separate conversations, or the seat's own prompt is known not to change with the task.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from teamgap.core.stored_programs.seats import Seat
from teamgap.programs.attribution.calls import Call
from teamgap.programs.attribution.handoffs import is_plumbing
from teamgap.programs.attribution.templates import (
    Template,
    differs_by_data,
    likeness,
    name_for,
    related,
    seat_name,
    slug,
    template_of,
)
from teamgap.programs.attribution.tool_results import ToolResults
from teamgap.wire.request import Item, Request

MOST_ALIKE = 12
"""The most seats that are found with related prompts. Past that, the prompts are taken to hold data."""
MOST_SEATS = 40
_SHORTEST_TASK = 8
"""A shorter task could be in a prompt by chance."""
_LONGEST_PROMPT = 20_000
_ASK = "Under `seats` in the system file, give each agent's name and a text that only its system prompt contains."


class Seats:
    """The seats of one program. They are only ever appended, so a seat's number never changes."""

    def __init__(self, known: Sequence[Seat], named: Mapping[str, str]) -> None:
        self.all: list[Seat] = list(known)
        self.template = lru_cache(maxsize=256)(template_of)
        self._markers = {self._place_of(name): " ".join(text.split()) for name, text in named.items()}
        self._unmatched = set(self._markers) - set(range(len(known)))
        self._found = {_identity(seat): number for number, seat in enumerate(known) if not seat.named}
        self._first_task: dict[int, str] = {}
        self._fixed: set[int] = set()
        self._doubts: dict[str, None] = {}

    def finder(self, task_text: str) -> "SeatFinder":
        """Return the finder for one episode."""
        return SeatFinder(self, task_text)

    def doubts(self) -> list[str]:
        """Return sentences that say where the seats are unclear, and last what to do about it."""
        unmatched = [
            f"No system prompt contained the text that `seats` gives for {self.all[number].name}."
            for number in sorted(self._unmatched)
        ]
        doubts = [*self._doubts, *unmatched]
        return [*doubts, _ASK] if doubts else []

    def doubt(self, sentence: str) -> None:
        self._doubts[sentence] = None

    def by_marker(self, text: str) -> int | None:
        """Return the seat that the user named for this prompt. Of several, the longest text wins."""
        if not self._markers:
            return None
        text = " ".join(text.split())
        matches = [number for number, marker in self._markers.items() if marker in text]
        if not matches:
            return None
        best = max(matches, key=lambda number: len(self._markers[number]))
        for other in matches:
            if self._markers[other] not in self._markers[best]:
                self.doubt(f"One prompt contains the texts of both {self.all[best].name} and {self.all[other].name}.")
        self._unmatched.discard(best)
        return best

    def by_prompt(self, seat: Seat, task: str) -> int | None:
        """Return the seat that was found with just this prompt and these tools, and note if it serves many tasks."""
        number = self._found.get(_identity(seat))
        if number is not None and self._first_task.setdefault(number, task) != task:
            self._fixed.add(number)
        return number

    def is_fixed(self, number: int) -> bool:
        """Say whether the seat has had the very same prompt in two tasks."""
        return number in self._fixed

    def nearest(self, template: Template) -> list[tuple[int, Template]]:
        """Return the seats that were found, with their templates, the most alike first."""
        found = [(number, self.template(self.all[number].prompt)) for number in self._found.values()]
        return sorted(found, key=lambda each: likeness(each[1], template), reverse=True)

    def add(self, seat: Seat, task: str) -> int:
        """Name a new seat and return its number, or the number of the nearest if there are too many."""
        template = self.template(seat.prompt)
        nearest = self.nearest(template)
        alike = [number for number, other in nearest if related(other, template)]
        same_tools = [number for number in alike if self.all[number].tools == seat.tools]
        same_prompt = [number for number, other in nearest if other == template]
        if max(len(same_tools), len(same_prompt)) >= MOST_ALIKE or len(nearest) >= MOST_SEATS:
            self.doubt("Prompts or tools keep changing between tasks, so new ones are counted with the nearest seat.")
            return [*same_tools, *same_prompt, nearest[0][0]][0]
        number = len(self.all)
        self.all.append(seat.model_copy(update={"name": self._new_name(template, seat.tools), "provisional": True}))
        self._found[_identity(seat)] = number
        self._first_task[number] = task
        return number

    def settle_names(self, calls: Sequence[Call]) -> None:
        """At the end of a seat's first episode, name it as its program does, unless its prompt gives it a role.

        AutoGen puts an agent's name only on its messages to the others. Later, results hold the name, so it stays.
        """
        for number in sorted({call.seat for call in calls if self.all[call.seat].provisional}):
            said = {call.reply.text for call in calls if call.seat == number}
            # By default AutoGen sends a tool's result on as the message of the agent that called it.
            forwarded = ToolResults(calls).forwarded()
            said |= {each.item.text for each in forwarded if each.caller and each.caller.seat == number}
            said -= {"", *(call.reply.text for call in calls if call.seat != number)}
            names = {seat_name(item.speaker) for call in calls for item in call.request.items if item.text in said}
            names -= {"", "user"}
            seat, taken = self.all[number], {seat.name for seat in self.all}
            name = seat.name
            if len(names) == 1 and names.isdisjoint(taken) and not self.template(seat.prompt).role:
                name = names.pop()
            self.all[number] = seat.model_copy(update={"name": name, "provisional": False})

    def _place_of(self, name: str) -> int:
        names = [seat.name for seat in self.all]
        usable = seat_name(name)
        if usable in names:
            return names.index(usable)
        self.all.append(Seat(name=usable, named=True))
        return len(names)

    def _new_name(self, template: Template, tools: Sequence[str]) -> str:
        taken = {seat.name: seat for seat in self.all}
        own_tools = [tool for tool in tools if not is_plumbing(tool)]
        name = name_for(template, own_tools)
        if name not in taken:
            return name
        namesake = taken[name]
        their_words = set(self.template(namesake.prompt).words)
        marks = [name_for(Template("", ()), [tool]) for tool in own_tools if tool not in namesake.tools]
        marks += [word for word in template.words if len(word) > 3 and word not in their_words]
        choices = [slug(f"{name} {mark}") for mark in marks[:1]]
        choices += [f"{name}-{count}" for count in range(2, len(taken) + 3)]
        return next(choice for choice in choices if choice not in taken)


def _identity(seat: Seat) -> tuple[str, tuple[str, ...], bool]:
    return seat.prompt, seat.tools, seat.has_system_prompt


@dataclass(slots=True)
class _SeatHistory:
    """What one seat has been sent in an episode."""

    prompt: str = ""
    items: tuple[Item, ...] = ()
    said: set[str] = field(default_factory=set)
    heard: set[str] = field(default_factory=set)


class SeatFinder:
    """Gives each request of one episode its seat."""

    def __init__(self, seats: Seats, task_text: str) -> None:
        self._seats = seats
        self._task = task_text.strip()
        self._settled: dict[tuple[str, tuple[str, ...], bool], int] = {}
        self._sittings: dict[int, _SeatHistory] = {}

    def seat_of(self, prompt: str, request: Request, told: str = "") -> int:
        """Return the number of the seat that made a request, whose masked system prompt is `prompt`."""
        has_prompt = bool(prompt.strip())
        if not has_prompt:
            prompt = next((item.text for item in request.items if item.role == "user"), "")
        text = self._without_task(prompt)
        number = self._seats.by_marker(text)
        if number is None:
            number = self._seats.by_marker(self._without_task(request.system))
        if number is None:
            tools = tuple(sorted(tool.name for tool in request.tools))
            key = (text, tools, has_prompt)
            if key not in self._settled:
                seat = Seat(name="", prompt=_clipped(text), tools=tools, has_system_prompt=has_prompt)
                self._settled[key] = self._find(seat, request)
            number = self._settled[key]
        self._sit(number, text, request)
        return number

    def _without_task(self, text: str) -> str:
        if len(self._task) >= _SHORTEST_TASK:
            text = text.replace(self._task, "<task>")
        return text.strip()

    def _find(self, seat: Seat, request: Request) -> int:
        seats = self._seats
        if (known := seats.by_prompt(seat, self._task)) is not None:
            return known
        if not seat.tools and (owner := self._reflecting(seat, request)) is not None:
            return owner
        template = seats.template(seat.prompt)
        peers = [
            (number, other)
            for number, other in seats.nearest(template)
            if _identity(seats.all[number])[1:] == _identity(seat)[1:] and other.role == template.role
        ]
        for number, other in peers:
            if other == template:
                self._check_alone(number, request)
                return number
        for number, other in peers:
            # A first message may be nothing but another agent's words, with no wording of its own to go by.
            may_be_same = related(other, template) or not seat.has_system_prompt
            if may_be_same and self._is_same_agent(number, template, request):
                return number
        return seats.add(seat, self._task)

    def _reflecting(self, seat: Seat, request: Request) -> int | None:
        """Return the seat that is asked about its tools' results with the tools taken away, as AutoGen does."""
        for number, sitting in self._sittings.items():
            if _clipped(sitting.prompt) == seat.prompt and _continues(request.items, sitting.items):
                return number
        return None

    def _is_same_agent(self, number: int, template: Template, request: Request) -> bool:
        seats = self._seats
        seat, sitting = seats.all[number], self._sittings.get(number)
        if sitting and _continues(request.items, sitting.items):
            return True
        if seat.tools and not seat.has_system_prompt:
            return True
        before = seats.template(_clipped(sitting.prompt) if sitting else seat.prompt)
        # Two prompts in one episode differ by more than its task, whose words may be the agents' fields of work.
        if differs_by_data(before, template, self._data(request, with_task=sitting is None)):
            return True
        if sitting or seats.is_fixed(number):
            return False
        seats.doubt(f"The wording of {seat.name}'s prompt differs between tasks. It is counted as one agent.")
        return True

    def _data(self, request: Request, with_task: bool) -> set[str]:
        """Return the words that a prompt could have been filled in with."""
        texts = [self._task] if with_task else []
        if request.system.strip():
            texts += [item.text for item in request.items[-4:] if self._task not in item.text]
        return set(template_of(_clipped(" ".join(texts)).replace(":", " ")).words)

    def _check_alone(self, number: int, request: Request) -> None:
        sitting = self._sittings.get(number)
        if sitting and not _continues(request.items, sitting.items):
            name = self._seats.all[number].name
            self._seats.doubt(f"Within a task, {name} gets prompts that differ in their data. They count as one agent.")

    def _sit(self, number: int, prompt: str, request: Request) -> None:
        sitting = self._sittings.setdefault(number, _SeatHistory())
        sitting.prompt, sitting.items = prompt, request.items
        for item in request.items[-3:]:
            if len(item.text) >= 20 and item.role != "tool":
                (sitting.said if item.role == "assistant" else sitting.heard).add(item.text)
        if not sitting.said.isdisjoint(sitting.heard):
            name = self._seats.all[number].name
            self._seats.doubt(f"{name} talks to itself, so it may be several agents, which need prompts that differ.")


def _continues(items: tuple[Item, ...], before: tuple[Item, ...]) -> bool:
    """Say whether a history is an earlier one, then the reply to it, then something new to answer."""
    count = len(before)
    if len(items) < count + 2 or items[:count] != before:
        return False
    return items[count].role == "assistant" and items[-1].role != "assistant"


def _clipped(text: str) -> str:
    half = _LONGEST_PROMPT // 2
    return text if len(text) <= _LONGEST_PROMPT else text[:half] + text[-half:]
