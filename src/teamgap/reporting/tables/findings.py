"""The tables of findings: each kind with its clearest example, and the counts in every condition."""

from teamgap.core.panels import Cite, Rows, Value
from teamgap.core.wording import number, out_of
from teamgap.reporting.examples import examples_of_findings
from teamgap.reporting.wording import Names
from teamgap.stats.cells import Cells, base_team
from teamgap.stats.report.ladder import failures
from teamgap.stats.shape import Shape


def examples_table(cells: Cells, shape: Shape, names: Names) -> Rows:
    teams = {base_team(cell.team): cell.team for cell in cells.all}.values()
    rows: list[list[Value]] = []
    for team in teams:
        for example in examples_of_findings(cells, shape, team):
            result, kind = example.result, example.finding.kind if example.finding else ""
            cite = Cite(f"task {result.plan.instance}, score {number(result.score)}", result.plan.id, example.event)
            who = names.of(example.cell) if len(teams) > 1 else ""
            rows.append([kind, who, example.cell.label, example.frequency, cite, example.why])
    columns = ["finding", "team", "condition", "episodes", "clearest example", "why it matters"]
    return Rows("What went wrong in lost episodes", columns, rows)


def counts_table(cells: Cells, shape: Shape, names: Names) -> Rows:
    rows: list[list[Value]] = []
    for cell in shape.ordered(cells.all):
        scored = cell.statuses()["scored"]
        rows += [[kind, cell.label, names.of(cell), out_of(count, scored)] for kind, count in failures(cell)]
    return Rows("Every finding, in won episodes too", ["finding", "condition", "team", "episodes"], rows, folded=True)
