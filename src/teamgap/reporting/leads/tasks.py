"""The plays that a verdict's score of a program rests on, task by task."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from teamgap.core.panels import Cite, Rows, Value
from teamgap.core.results import Result
from teamgap.core.traits import traits_of
from teamgap.reporting.leads.deciding import NOT_HELD
from teamgap.reporting.verdicts.verdict import in_points
from teamgap.stats.workflows.diagnosis import Diagnosis


def tasks_table(diagnosis: Diagnosis, results: Sequence[Result], plain: str) -> list[Rows]:
    """Return the table, or none where it would not add up to the verdict's score."""
    if diagnosis.repeated is None or traits_of(diagnosis.team).is_seated_by_user:
        return []
    plays = defaultdict(list)
    for each in results:
        if each.plan.label == plain and each.score is not None and each.stage in ("ladder", "repeat"):
            plays[each.plan.instance].append(each)
    rows: list[list[Value]] = []
    for task, own in plays.items():
        counted_plays = [each.score or 0 for each in own if each.plan.repeat < diagnosis.repeated.plays]
        if not counted_plays:
            continue
        own.sort(key=lambda each: each.score or 0)
        worst, best = (Cite(str(in_points(each.score)), each.plan.id) for each in (own[0], own[-1]))
        rows.append([task, len(own), in_points(fmean(counted_plays)), worst, best])
    if len(rows) != diagnosis.repeated.tasks:
        return []  # The search left some tasks out, and the record does not say which.
    columns = ["task", "plays", "mean", "worst play", "best play"]
    note = (
        f"The means are of each task's first {diagnosis.repeated.plays} plays. One that lost those got more. {NOT_HELD}"
    )
    return [Rows("Each task's score, in points", columns, rows, note, folded=True)]
