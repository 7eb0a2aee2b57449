"""The seats of one program, over all its episodes."""

from collections.abc import Iterable, Mapping, Sequence

from teamgap.core.stored_programs.seats import Seat
from teamgap.programs.attribution.calls import Call
from teamgap.programs.attribution.names import guessed_name, seat_name, unused_name
from teamgap.programs.attribution.templates import Template, likeness, related, template_of

MOST_ALIKE = 12
"""The most seats that are found with related prompts. Past that, the prompts are taken to hold data."""
MOST_SEATS = 40
_ASK = "Under `seats` in the system file, give each agent's name and a text that only its requests contain."


class Seats:
    """Seats are only ever appended, so a seat's number never changes."""

    def __init__(self, known: Sequence[Seat], named: Mapping[str, Sequence[str]]) -> None:
        self.all: list[Seat] = list(known)
        self._markers = {_spaced(text): self.named(name) for name, texts in named.items() for text in texts}
        self._unmatched = set(self._markers.values()) - set(range(len(known)))
        self._is_in_system_prompt: dict[str, bool] = {}
        self._found = {_identity(seat): number for number, seat in enumerate(known) if not (seat.named or seat.told)}
        self._stored = set(self._found.values())
        self._first_task: dict[int, str] = {}
        self._fixed: set[int] = set()
        self._doubts: dict[str, None] = {}

    def doubts(self) -> list[str]:
        """Return sentences that say where the seats are unclear, and last what to do about it."""
        unmatched = [
            f"No request contained the text that `seats` gives for {self.all[number].name}."
            for number in sorted(self._unmatched)
        ]
        doubts = [*self._doubts, *unmatched]
        return [*doubts, _ASK] if doubts else []

    def doubt(self, sentence: str) -> None:
        self._doubts[sentence] = None

    def by_marker(self, parts: Iterable[str]) -> int | None:
        """Return the seat that the user named for a request, by the first of its parts that holds such a text.

        The first part is the system prompt. Of several texts in one part, the longest wins.
        """
        if not self._markers:
            return None
        for place, part in enumerate(map(_spaced, parts)):
            if matches := [marker for marker in self._markers if marker in part]:
                best = max(matches, key=len)
                self._check_marker(best, matches, is_in_system_prompt=place == 0)
                self._unmatched.discard(self._markers[best])
                return self._markers[best]
        return None

    def told_as(self, name: str) -> list[int]:
        """Return the seats whose requests come with this name, and the one that the user gave it."""
        return [n for n, seat in enumerate(self.all) if name == (seat.name if seat.named else seat.told)]

    def cut_to(self, name: str) -> list[int]:
        """Return the seat that has this name because a task's data was taken out of the one it was told."""
        return [n for n, seat in enumerate(self.all) if seat.name == name and seat.told not in ("", name)]

    def claim(self, seat: Seat) -> int | None:
        """Return the seat that was guessed for this agent while no name came, which keeps its number and its name."""
        template = template_of(seat.prompt)
        for number, other in self.nearest(template):
            is_alike = related(other, template) if number in self._stored else other == template
            if is_alike and self.is_peer(number, seat):
                del self._found[_identity(self.all[number])]
                self.all[number] = self.all[number].model_copy(update={"told": seat.told})
                return number
        return None

    def by_prompt(self, seat: Seat, task: str) -> int | None:
        """Return the seat that was found with just this prompt and these tools, and note if it serves many tasks."""
        number = self._found.get(_identity(seat))
        if number is not None and self._first_task.setdefault(number, task) != task:
            self._fixed.add(number)
        return number

    def told_with(self, seat: Seat) -> int | None:
        """Return the one seat that was told a name with just this prompt and these tools."""
        same = [number for number, known in enumerate(self.all) if known.told and _identity(known) == _identity(seat)]
        return same[0] if len(same) == 1 else None

    def is_fixed(self, number: int) -> bool:
        """Say whether the seat has had the very same prompt in two tasks."""
        return number in self._fixed

    def is_peer(self, number: int, seat: Seat) -> bool:
        """Say whether a seat has the tools and the role of another."""
        known = self.all[number]
        has_same_role = template_of(known.prompt).role == template_of(seat.prompt).role
        return has_same_role and _identity(known)[1:] == _identity(seat)[1:]

    def nearest(self, template: Template) -> list[tuple[int, Template]]:
        """Return the seats that were guessed, with their templates, the most alike first."""
        found = [(number, template_of(self.all[number].prompt)) for number in self._found.values()]
        return sorted(found, key=lambda each: likeness(each[1], template), reverse=True)

    def likest_first(self, numbers: Iterable[int], seat: Seat) -> list[int]:
        def closeness(number: int) -> tuple[bool, bool, tuple[int, float]]:
            known = self.all[number]
            wording = likeness(template_of(known.prompt), template_of(seat.prompt))
            return self.is_peer(number, seat), known.tools == seat.tools, wording

        return sorted(numbers, key=closeness, reverse=True)

    def add(self, seat: Seat, task: str, name: str = "") -> int:
        """Return the number of a new seat, or of the nearest if there are too many. With no `name`, one is guessed."""
        if (nearest := self._in_place_of(seat, is_named=bool(name))) is not None:
            self.doubt("Prompts or tools keep changing between tasks, so new ones are counted with the nearest seat.")
            return nearest
        number = len(self.all)
        name = unused_name(name or guessed_name(seat, task), seat, task, self.all)
        self.all.append(seat.model_copy(update={"name": name, "provisional": True}))
        if not seat.told:
            self._found[_identity(seat)] = number
            self._first_task[number] = task
        return number

    def guess_again(self, numbers: Iterable[int], task: str) -> None:
        """Name seats from their prompts, since the name that they were told has turned out to cover several."""
        for number in numbers:
            seat = self.all[number]
            if seat.provisional and seat.name == seat.told:
                others = [other for other in self.all if other is not seat]
                name = unused_name(guessed_name(seat, task), seat, task, others)
                self.all[number] = seat.model_copy(update={"name": name})

    def settle_names(self, calls: Sequence[Call]) -> None:
        """At the end of a seat's first episode, results hold its name, so it stays."""
        for number in {call.seat for call in calls if self.all[call.seat].provisional}:
            self.all[number] = self.all[number].model_copy(update={"provisional": False})

    def _in_place_of(self, seat: Seat, is_named: bool) -> int | None:
        """Return the seat that must stand for a new one, if there are too many."""
        found = self.likest_first((number for number, other in enumerate(self.all) if not other.named), seat)
        template = template_of(seat.prompt)
        templates = {number: template_of(self.all[number].prompt) for number in found}
        same_tools = [n for n in found if self.all[n].tools == seat.tools and related(templates[n], template)]
        same_prompt = [n for n in found if templates[n] == template]
        has_too_many_alike = not is_named and max(len(same_tools), len(same_prompt)) >= MOST_ALIKE
        if has_too_many_alike or len(found) >= MOST_SEATS:
            return [*same_tools, *same_prompt, *found][0]
        return None

    def _check_marker(self, best: str, matches: Sequence[str], is_in_system_prompt: bool) -> None:
        name = self.all[self._markers[best]].name
        for other in matches:
            if other not in best and self._markers[other] != self._markers[best]:
                self.doubt(f"One prompt contains the texts of both {name} and {self.all[self._markers[other]].name}.")
        if self._is_in_system_prompt.setdefault(best, is_in_system_prompt) != is_in_system_prompt:
            self.doubt(f"The text of {name} is in a system prompt, and also in a request with another prompt.")

    def named(self, name: str) -> int:
        """Return the seat that has this name, which no request needs to show. It is added if it is new."""
        names = [seat.name for seat in self.all]
        usable = seat_name(name)
        if usable in names:
            return names.index(usable)
        self.all.append(Seat(name=usable, named=True))
        return len(names)


def _spaced(text: str) -> str:
    return " ".join(text.split())


def _identity(seat: Seat) -> tuple[str, tuple[str, ...], bool]:
    return seat.prompt, seat.tools, seat.has_system_prompt
