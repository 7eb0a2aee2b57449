"""Finds which of a program's agents made each request.

The system file's `seats` decides first, and then the name that the request comes with. Without either, a seat is a
system prompt and a set of tools. Prompts also hold data, so one that resembles a seat's prompt and gives the same role
is that seat's, unless its wording differs and there is evidence of two agents: both prompts turn up in one episode, in
separate conversations, or the seat's own prompt is known not to change with the task.
"""

from dataclasses import dataclass, field, replace

from teamgap.core.stored_programs.seats import Seat
from teamgap.programs.attribution.names import is_generic, seat_name, without_data
from teamgap.programs.attribution.seats import Seats
from teamgap.programs.attribution.templates import TASK, Template, differs_by_data, related, template_of
from teamgap.programs.attribution.told import Told
from teamgap.wire.request import Item, Request

_SHORTEST_TASK = 8
"""A shorter task could be in a prompt by chance."""
_LONGEST_PROMPT = 20_000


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
        self._settled: dict[tuple[Told | None, str, tuple[str, ...], bool], int] = {}
        self._sittings: dict[int, _SeatHistory] = {}

    def hear(self, message: str) -> None:
        """Take the user's latest message as the task."""
        self._task = message.strip()

    def seat_of(self, prompt: str, request: Request, told: Told | None = None) -> int:
        """Return the number of the seat that made a request, whose masked system prompt is `prompt`."""
        has_prompt = bool(prompt.strip())
        if not has_prompt:
            prompt = next((item.text for item in request.items if item.role == "user"), "")
        text = self._without_task(prompt)
        number = self._by_marker(request)
        if number is None:
            tools = tuple(sorted(tool.name for tool in request.tools))
            key = (told, text, tools, has_prompt)
            if key not in self._settled:
                seat = Seat(name="", prompt=_clipped(text), tools=tools, has_system_prompt=has_prompt)
                usable = self._usable(told)
                self._settled[key] = self._by_name(usable, seat, request) if usable else self._guess(seat, request)
            number = self._settled[key]
        self._sit(number, text, request)
        return number

    def _without_task(self, text: str) -> str:
        if len(self._task) >= _SHORTEST_TASK:
            text = text.replace(self._task, TASK)
        return text.strip()

    def _by_marker(self, request: Request) -> int | None:
        """A history may quote other agents, so the system prompt decides first, and then the latest message."""
        messages = [item.text for item in reversed(request.items)]
        tools = [f"{tool.name} {tool.about}" for tool in request.tools]
        return self._seats.by_marker(map(self._without_task, [request.system, *messages, *tools]))

    def _usable(self, told: Told | None) -> Told | None:
        """Return a name as seats are spelt, or None if it says nothing of the agent."""
        if told is None or not seat_name(told.name):
            return None
        told = replace(told, name=seat_name(told.name))
        is_believed = told.source == "program" or self._seats.told_as(told.name)
        return told if is_believed or not is_generic(self._shown(told)) else None

    def _shown(self, told: Told) -> str:
        """An agent may be made for the task, and named after it. A graph's nodes are not."""
        return without_data(told.name, self._task) if told.source == "agent" else told.name

    def _by_name(self, told: Told, seat: Seat, request: Request) -> int:
        seats, name = self._seats, self._shown(told) or told.name
        namesakes = seats.told_as(told.name) or [n for n in seats.cut_to(name) if n not in self._sittings]
        for number in seats.likest_first(namesakes, seat):
            sitting = self._sittings.get(number)
            are_apart = sitting is not None and not _continues(request.items, sitting.items)
            # A node that has run several agents may run yet another in any task.
            is_shared = told.source == "node" and len(namesakes) > 1
            if not told.covers_both(seats.all[number], seat, are_apart or is_shared):
                return number
        seat = seat.model_copy(update={"told": told.name})
        if (stored := seats.claim(seat)) is not None:
            return stored
        if not namesakes:
            return seats.add(seat, self._task, name)
        if told.source == "node":
            seats.guess_again(namesakes, self._task)
        return seats.add(seat, self._task)

    def _guess(self, seat: Seat, request: Request) -> int:
        seats = self._seats
        if (known := seats.by_prompt(seat, self._task)) is not None:
            return known
        if (known := seats.told_with(seat)) is not None:
            return known
        if not seat.tools and (owner := self._reflecting(seat, request)) is not None:
            return owner
        template = template_of(seat.prompt)
        peers = [(number, other) for number, other in seats.nearest(template) if seats.is_peer(number, seat)]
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
        before = template_of(_clipped(sitting.prompt) if sitting else seat.prompt)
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
        if not sitting.said.isdisjoint(sitting.heard) and not self._seats.all[number].told:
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
