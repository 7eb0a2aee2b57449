"""The table and the figure of capability against cooperation."""

from collections.abc import Mapping, Sequence

from teamgap.core.errors import InputError
from teamgap.core.panels import Chart, Plate, Rows, Value
from teamgap.core.results import Result
from teamgap.core.wording import number, p_value, with_span
from teamgap.reporting.paper.exhibit import point, sentences
from teamgap.reporting.wording import Names
from teamgap.stats.intervals import Interval, correlation_p
from teamgap.stats.report.capability import Correlation, correlations, match_capabilities
from teamgap.stats.report.measures import mean_in


def capability_panels(
    results: Sequence[Result], names: Names, scores: Mapping[str, float], published: str = ""
) -> tuple[Rows, Plate]:
    """Return the correlations, and a panel for each variant that has one. `scores` are the capability file's rows."""
    capabilities = match_capabilities(names.short, scores)
    if not capabilities:
        raise InputError(f"the capability file names none of the models that played: {', '.join(names.short)}")
    found = correlations(results, capabilities)
    rows: list[list[Value]] = [
        [each.variant, each.condition, len(each.teams), *_r_and_p(each.pearson), *_r_and_p(each.spearman)]
        for each in [each for each in found if each.pearson] or found
    ]
    note = "Capability against the mean score, with 95% intervals. A correlation needs four models whose scores differ."
    if missing := [names.agent(label) for label in names.short if label not in capabilities]:
        note += f" With no row of their own: {', '.join(missing)}."
    columns = ["game", "condition", "models", "Pearson r", "Pearson p", "Spearman r", "Spearman p"]
    charts = [_chart(each, each.pearson, names) for each in found if each.condition == "team" and each.pearson]
    return (
        Rows("Capability against cooperation", columns, rows, sentences(note, published)),
        Plate("Capability against the team's score", charts, "Means with 95% t intervals, and Pearson's r."),
    )


def _r_and_p(r: Interval | None) -> list[str]:
    return [with_span(r), p_value(correlation_p(r) if r else None)]


def _chart(correlation: Correlation, r: Interval, names: Names) -> Chart:
    points = [point(names(cell.team), x, score) for x, cell in correlation.teams if (score := mean_in(cell))]
    p = p_value(correlation_p(r))
    title = f"{correlation.variant}: r = {number(r.mean)}, p {p if p.startswith('<') else f'= {p}'}"
    return Chart(title, "scatter", "capability", "score", points)
