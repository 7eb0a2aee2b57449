"""What a reader must know before trusting a run's numbers."""

from collections import Counter, defaultdict
from dataclasses import replace

from teamgap.core.wording import counted
from teamgap.reporting.summary import Summary, played_by_programs
from teamgap.reporting.verdicts.failures import crashes_in_words, not_measurable_in_words
from teamgap.stats.cells import Cells, by_variant, metric_means
from teamgap.stats.measurable import not_measurable

_OFTEN_UNREADABLE = 0.1


def warnings_of(summary: Summary) -> list[str]:
    found = [*summary.notices, *_unscored_warnings(summary)]
    cut_off = sum(result.play.cut_off for result in summary.played)
    if cut_off:
        calls = sum(result.play.calls for result in summary.played)
        found.append(f"{cut_off:,} of {calls:,} replies were cut off, by max_tokens or by the limit on size.")
    lost = sum(1 for result in summary.played if result.play.context_lost)
    if lost:
        found.append(
            f"In {counted(lost, 'episode')} the server's count of prompt tokens stopped growing while the "
            "history grew. It may be dropping old turns: raise its context size."
        )
    found += _unreadable_warnings(summary)
    found += _program_warnings(summary)
    stand = summary.diagnoses and all(summary.stands_as_diagnosed(each.variant) for each in summary.diagnoses)
    if summary.sized_by_diagnosis and not stand:
        found.append("A diagnosis chose when to stop, so the tables' intervals, made for a fixed size, may be narrow.")
    return found


def _program_warnings(summary: Summary) -> list[str]:
    found: list[str] = []
    for variant, results in by_variant(played_by_programs(summary.played)).items():
        cells, shape = Cells(results), summary.shape(results[0].plan.env)
        said = {name for diagnosis in summary.diagnoses_of(variant) for name in diagnosis.not_measurable}
        played = {None, *(cell.label for cell in cells.whole)}
        shape = replace(shape, losses=[loss for loss in shape.losses if {loss.above, loss.below} <= played])
        reasons = {name: reason for name, reason in not_measurable(shape, cells).items() if name not in said}
        found += [*crashes_in_words(shape.ordered(cells.all)), *not_measurable_in_words(reasons)]
    return found


def _unscored_warnings(summary: Summary) -> list[str]:
    """Count the episodes of each status that has no score, and give their commonest problem."""
    problems: dict[str, Counter[str]] = defaultdict(Counter)
    explained = {cell.label for cell in Cells(summary.played).all if cell.not_measurable}
    for result in summary.played:
        if result.status != "scored" and not (result.status == "unmeasurable" and result.plan.label in explained):
            problems[result.status][result.problem] += 1
    found = []
    for status, counts in problems.items():
        cause, _ = counts.most_common(1)[0]
        ending = f": {cause}" if cause else "."
        found.append(f"{counted(counts.total(), 'episode')} {status}, with no score{ending}")
    return found


def _unreadable_warnings(summary: Summary) -> list[str]:
    """Name the teams whose replies were often unreadable, so that a format failure is not taken for bad play."""
    shares = metric_means(
        summary.results, "unreadable_share", lambda result: (result.plan.variant, summary.names(result.plan.team))
    )
    return [
        f"{team} on {variant}: {share:.0%} of its replies were not in the format asked for, and count as "
        "bad play. Read some before trusting the scores."
        for (variant, team), share in shares.items()
        if share > _OFTEN_UNREADABLE
    ]
