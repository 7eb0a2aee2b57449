"""How often a judge agrees with itself, and with the user's labels. The task is the unit of each interval."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

from teamgap.core.results import Result
from teamgap.core.stored_programs.answer_judge import CRITERIA
from teamgap.stats.cells import pairing_key
from teamgap.stats.intervals import Interval, difference_interval, fleiss_kappa, wilson
from teamgap.stats.report.audit import Gradings

_SAME_SCORE = 1e-9
_SAME_AS_LABEL = 0.01
"""A label of 0.67 or 0.66 stands for two thirds."""


@dataclass(frozen=True)
class Consistency:
    """How often two passes of one judge over an episode agree."""

    judge: str
    episodes: int
    same_score: Interval
    same_mark: Interval | None
    """On one criterion, where the judge marks criteria."""


@dataclass(frozen=True)
class Validity:
    """One judge's scores against the user's labels."""

    judge: str
    episodes: int
    agreed: Interval
    lead: Interval
    """The judge's score minus the label."""
    kappa: float | None
    disagreed: Sequence[Result]


def consistency(gradings: Gradings) -> list[Consistency]:
    """Measure each judge on the episodes that it scored twice or more. A score that took no call is not its own."""
    found = []
    for judge, episodes in _passes(gradings).items():
        asked = ([result for result in passes if result.judging.calls] for passes in episodes.values())
        pairs = [pair for passes in asked for pair in combinations(passes, 2)]
        scores = [(one, abs(_score(one) - _score(other)) < _SAME_SCORE) for one, other in pairs]
        marks = [(one, a == b) for one, other in pairs for a, b in zip(_marks(one), _marks(other), strict=False)]
        if pairs:
            same_mark = wilson(_by_task(marks)) if marks else None
            count = len({one.plan.id for one, _ in pairs})
            found.append(Consistency(judge, count, wilson(_by_task(scores)), same_mark))
    return found


def are_pass_or_fail(labels: Mapping[str, float]) -> bool:
    return set(labels.values()) <= {0, 1}


def validity(gradings: Gradings, labels: Mapping[str, float]) -> list[Validity]:
    """Measure each judge on the labelled episodes. Against labels of pass and fail, only a full score passes."""
    found, is_binary = [], are_pass_or_fail(labels)
    for judge, episodes in _passes(gradings).items():
        results = [result for episode, passes in episodes.items() if episode in labels for result in passes]
        if not results:
            continue
        scores = [float(_score(each) >= 1) if is_binary else _score(each) for each in results]
        leads = [(each, score - labels[each.plan.id]) for each, score in zip(results, scores, strict=True)]
        agreed = [(each, abs(lead) < _SAME_AS_LABEL) for each, lead in leads]
        passed = [(_score(each) >= 1) + (labels[each.plan.id] >= 1) for each in results]
        found.append(
            Validity(
                judge,
                len(episodes.keys() & labels.keys()),
                wilson(_by_task(agreed)),
                difference_interval(_by_task(leads)),
                fleiss_kappa([(count, 2 - count) for count in passed]),
                list({each.plan.id: each for each, is_same in agreed if not is_same}.values()),
            )
        )
    return found


def _passes(gradings: Gradings) -> dict[str, dict[str, list[Result]]]:
    """Return the results that have a score, by judge and then by episode."""
    found: dict[str, dict[str, list[Result]]] = defaultdict(lambda: defaultdict(list))
    for (judge, _), given in gradings.items():
        for episode, result in given.items():
            if result.score is not None:
                found[judge][episode].append(result)
    return found


def _score(result: Result) -> float:
    return result.score or 0.0


def _marks(result: Result) -> list[bool]:
    return [mark["met"] for mark in result.grade.detail.get(CRITERIA, ())]


def _by_task(values: Iterable[tuple[Result, float]]) -> list[float]:
    grouped = defaultdict(list)
    for result, value in values:
        grouped[result.plan.variant, pairing_key(result)].append(value)
    return [fmean(each) for each in grouped.values()]
