"""Sequences of plays. Once a file's instances are used up, they come round again as repeats."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from teamgap.core.plan import Plan
from teamgap.core.results import Result
from teamgap.experiment.subject import Subject
from teamgap.stats.cells import pairing_key

# No other stage reaches so far, or repeats so often.
_FIRST_FRESH_INSTANCE, _FIRST_FRESH_REPEAT = 100_000, 1000


def in_turn(
    subject: Subject, places: Sequence[int], numbers: Iterable[int], conditions: Sequence[str], first_repeat: int = 0
) -> list[Plan]:
    """Return the plays with these numbers, where the instances at `places` take turns."""
    plans = []
    for number in numbers:
        repeat, turn = divmod(number, len(places))
        plans += subject.plans([places[turn]], conditions, first_repeat + repeat)
    return plans


def from_the_start(subject: Subject, numbers: range, conditions: Sequence[str]) -> list[Plan]:
    return in_turn(subject, range(subject.available or numbers.stop), numbers, conditions)


def fresh(subject: Subject, numbers: range) -> list[Plan]:
    """Return plays of the plain team that took no part in any choice. A file is gone through from its end."""
    if subject.available is None:
        return subject.plans([_FIRST_FRESH_INSTANCE + number for number in numbers], [subject.plain])
    return in_turn(subject, range(subject.available)[::-1], numbers, [subject.plain], _FIRST_FRESH_REPEAT)


def plays_vary(results: Iterable[Result], label: str) -> bool:
    """Return whether some instance has had two scores under one condition."""
    scores = defaultdict(set)
    for result in results:
        if result.plan.label == label and result.score is not None:
            scores[pairing_key(result), result.plan.team].add(result.score)
    return any(len(each) > 1 for each in scores.values())
