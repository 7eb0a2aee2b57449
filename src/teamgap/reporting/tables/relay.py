"""Each relay against its control, and against its cost."""

from teamgap.core.panels import Chart, Point, Rows
from teamgap.core.wording import dollars, number
from teamgap.reporting.tables.ladder import baseline_marks
from teamgap.reporting.wording import CONTRAST_COLUMNS, Names, difference_values
from teamgap.stats.cells import Cell, Cells
from teamgap.stats.report.relay import gap_closed, relay_cells, relay_effects


def relay_table(cells: Cells, names: Names) -> Rows:
    rows = [
        [
            relay.label,
            names.of(relay),
            *difference_values(effect),
            number(gap_closed(cells, relay)),
            dollars(relay.cost()),
        ]
        for relay, effect in relay_effects(cells).items()
    ]
    note = (
        "The relay minus its control, in which the first players go on from the same prefix. gap_closed is the "
        "share of the gap between the two pure teams, and needs both in the run. The cost includes the prefix."
    )
    return Rows("Relay", ["condition", "team", *CONTRAST_COLUMNS, "gap_closed", "cost"], rows, note)


def cost_chart(played: Cells, names: Names) -> Chart:
    cells, marks = relay_cells(played), baseline_marks(played)
    costs = [cell.cost() for cell in cells]
    is_priced = None not in costs and any(costs)
    points = []
    for cell in cells:
        score = cell.interval()
        if score and not _is_control(cell):
            spent = cell.cost() if is_priced else cell.effort("calls")
            label = f"K={cell.results[0].plan.cut}" if cell.before else ""
            points.append(Point(_series(cell, names), spent or 0.0, score.mean, score.low, score.high, label=label))
    if is_priced:
        axis, note = "dollars an episode", ""
    else:
        axis, note = "calls an episode", "No price is known, or all is free."
    return Chart("Relay: score against cost", "scatter", axis, "score", points, marks, note)


def _is_control(cell: Cell) -> bool:
    return cell.before == cell.team


def _series(cell: Cell, names: Names) -> str:
    condition = cell.results[0].plan.condition
    return names.of(cell) if condition == "team" else f"{names.of(cell)}, {condition}"
