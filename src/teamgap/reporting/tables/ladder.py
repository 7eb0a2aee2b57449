"""The tables and the chart that every run gets: scores, losses and fixes."""

from teamgap.core.panels import Chart, Point, Rows, Value
from teamgap.core.wording import dollars, number, span, with_span
from teamgap.reporting.paper.exhibit import plus_minus
from teamgap.reporting.wording import CONTRAST_COLUMNS, NOT_MEASURABLE, Names, between, difference_values, statuses
from teamgap.stats.cells import Cell, Cells
from teamgap.stats.report.ladder import baselines, fix_effects, team_losses
from teamgap.stats.report.measures import mean_in
from teamgap.stats.shape import Shape

_MOST_IN_A_LADDER = 40


def scores_table(cells: Cells, shape: Shape, names: Names) -> Rows:
    rows = []
    for cell in shape.ordered(cells.all):
        metrics = [_rate_or_mean(cell, name) for name in shape.beside_score]
        score = NOT_MEASURABLE if cell.not_measurable else number(cell.mean_score())
        rows.append([cell.label, names.of(cell), score, span(cell.interval()), *metrics, statuses(cell)])
    return Rows("Scores", ["condition", "team", "score", "95% interval", *shape.beside_score, "episodes"], rows)


def _rate_or_mean(cell: Cell, metric: str) -> str:
    if rate := cell.rate(metric):
        return with_span(rate)
    return number(cell.metric(metric))


def metrics_table(cells: Cells, shape: Shape, names: Names) -> Rows:
    metrics = list(dict.fromkeys(name for cell in cells.all for r in cell.results for name in r.grade.metrics))
    rows: list[list[Value]] = [
        [
            cell.label,
            names.of(cell),
            *(plus_minus(mean_in(cell, name)) for name in metrics),
            cell.effort("calls"),
            dollars(cell.cost()),
            cell.effort("seconds"),
        ]
        for cell in shape.ordered(cells.all)
    ]
    columns = ["condition", "team", *metrics, "calls", "cost", "seconds"]
    return Rows("Every metric, as a mean for one episode", columns, rows, "Metrics have 95% t intervals.", folded=True)


def losses_table(cells: Cells, shape: Shape, names: Names) -> Rows:
    rows = []
    for team in cells.teams():
        for loss, difference in team_losses(cells, shape, team):
            rows.append([loss.name, names(team), between(loss), *difference_values(difference)])
    note = (
        "Paired by task. A negative loss is a gain. The intervals of a team's losses are widened "
        "so that they hold together. On solo rungs, a mixed team's best member stands for it."
    )
    return Rows("What is lost", ["loss", "team", "between", *CONTRAST_COLUMNS], rows, note)


def fixes_table(cells: Cells, shape: Shape, names: Names) -> Rows:
    rows = [
        [cell.label, names(cell.team), shape.base(cell.label), *difference_values(effect)]
        for cell, effect in fix_effects(cells, shape).items()
    ]
    note = "The score with the fix on, minus with it off, paired by task. The intervals hold together."
    return Rows("What each fix gains", ["fix", "team", "against", *CONTRAST_COLUMNS], rows, note)


def baseline_marks(cells: Cells) -> dict[str, float]:
    """Return the baselines under the names that a chart gives them."""
    return {f"{name} (scripted)": score for name, score in baselines(cells).items()}


def ladder_chart(cells: Cells, shape: Shape, names: Names) -> Chart:
    points, has_one_condition = [], len({cell.label for cell in cells.whole}) == 1
    for cell in shape.ordered(cells.whole):
        series, row = names(cell.team), cell.label
        if has_one_condition:
            series, row = row, series
        if score := cell.interval():
            points.append(Point(series, row, score.mean, score.low, score.high))
    # With more, the figure by model says it in less room.
    is_legible = len(points) > 1 and len({p.series for p in points}) * len({p.x for p in points}) <= _MOST_IN_A_LADDER
    note = "Mean score with its 95% interval."
    return Chart("The ladder", "ranks", "", "score", points if is_legible else [], baseline_marks(cells), note)
