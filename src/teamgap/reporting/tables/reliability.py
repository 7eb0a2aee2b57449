"""The tables that set a judge against itself, and against the user's labels."""

from collections.abc import Mapping

from teamgap.core.panels import Cite, Rows, Value
from teamgap.core.wording import number, span, with_span
from teamgap.reporting.wording import Names
from teamgap.stats.report.audit import Gradings, scored_by_judges
from teamgap.stats.report.reliability import are_pass_or_fail, consistency, validity

_MOST_LISTED = 25


def reliability_tables(gradings: Gradings, labels: Mapping[str, float]) -> list[Rows]:
    judges = Names(judge for judge, _ in gradings)
    return [_consistency_table(gradings, judges), *_label_tables(gradings, labels, judges)]


def _consistency_table(gradings: Gradings, judges: Names) -> Rows:
    found = consistency(scored_by_judges(gradings))
    columns = ["judge", "episodes", "same score"]
    rows: list[list[Value]] = [[judges.agent(each.judge), each.episodes, with_span(each.same_score)] for each in found]
    if any(each.same_mark for each in found):
        columns.append("same mark on a criterion")
        for row, each in zip(rows, found, strict=True):
            row.append(with_span(each.same_mark) if each.same_mark else None)
    return Rows("A judge against itself", columns, rows, "How often two passes agree, with 95% intervals.")


def _label_tables(gradings: Gradings, labels: Mapping[str, float], judges: Names) -> list[Rows]:
    found = validity(gradings, labels)
    rows: list[list[Value]] = [
        [
            judges.agent(each.judge),
            each.episodes,
            with_span(each.agreed),
            number(each.lead.mean, signed=True),
            span(each.lead),
            each.kappa,
        ]
        for each in found
    ]
    columns = ["judge", "episodes", "agreed", "judge minus label", "95% interval", "kappa"]
    note = "Above 0, the judge is more lenient than you. Kappa is on whether the score is full."
    if are_pass_or_fail(labels):
        note = f"Your labels are pass or fail, so only a full score counts as a pass. {note}"
    differing: list[list[Value]] = [
        [Cite(result.plan.id, result.plan.id), judges.agent(each.judge), result.score, labels[result.plan.id]]
        for each in found
        for result in each.disagreed
    ]
    listed = differing[:_MOST_LISTED]
    return [
        Rows("A judge against your labels", columns, rows, note),
        Rows("Where you differ", ["episode", "judge", "score", "label"], listed, f"{len(listed)} of {len(differing)}."),
    ]
