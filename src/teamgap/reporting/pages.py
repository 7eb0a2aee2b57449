"""The templates that the report and the viewer share. All text is escaped."""

from collections.abc import Callable
from functools import cache
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from teamgap.core.panels import Chart, Cite, Drawing, Panel, Plate, Rows
from teamgap.core.plan import fingerprint
from teamgap.core.results import cost_in_words
from teamgap.core.wording import counted, dollars
from teamgap.reporting.charts import saving as charts
from teamgap.reporting.own_panels import undrawn
from teamgap.reporting.verdicts.verdict import SCALE, in_points
from teamgap.reporting.wording import around_the_difference, cell_text

# All text has its "<" escaped, so none can hold this.
_CHART = "<chart>"
_CHARACTERS_ON_A_PHONE = 36
_CHARACTERS_OF_AN_ID = 11
"""It follows the text of a link to an episode that the page does not hold."""


def _darkest_value(panel: Rows) -> float:
    """Return the number that gets the darkest cell."""
    numbers = [abs(value) for row in panel.rows for value in row if isinstance(value, int | float)]
    return max(numbers, default=0) or 1


def _is_too_wide_for_a_phone(table: Rows) -> bool:
    """Guess generously at a table's width. Headings and long cells wrap, and other cells do not."""
    characters = 0
    for place, column in enumerate(table.columns):
        texts = [*str(column).split(), *(cell_text(row[place]) for row in table.rows)]
        lengths = [len(text) if text.isascii() else 2 * len(text) for text in texts]
        characters += max(lengths, default=0) + 1
        if any(isinstance(row[place], Cite) for row in table.rows):
            characters += _CHARACTERS_OF_AN_ID
    return len(table.columns) > 1 and characters > _CHARACTERS_ON_A_PHONE


def _is_wide(chart: Drawing) -> bool:
    """Say whether a chart would be too small to read at the usual width."""
    if isinstance(chart, Chart) and chart.kind == "heat":
        return chart.as_plate().is_wide
    return isinstance(chart, Plate) and chart.is_wide


def _drawn(chart: Drawing) -> Markup:
    return Markup(charts.inline_svg(chart, _CHART))


def _shown_or_cause(panel: Panel, show: Callable[[Panel, object], Markup], scope: object) -> Markup:
    """Show a panel, or else why it cannot be shown. A plugin's panel can hold anything."""
    try:
        return show(panel, scope)
    except Exception as error:
        return show(undrawn(panel.title, error), scope)


def _with_charts_numbered(page: str) -> str:
    """Give each chart ids of its own, even where a page shows the same chart twice."""
    first, *rest = page.split("<svg")
    return "<svg".join([first, *(chart.replace(_CHART, f"chart{number}") for number, chart in enumerate(rest))])


@cache
def _templates() -> Environment:
    templates = Environment(
        loader=PackageLoader("teamgap.reporting"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters.update(
        kind=lambda value: type(value).__name__,
        figure=cell_text,
        dollars=dollars,
        cost_in_words=cost_in_words,
        anchor=lambda *parts: f"p{fingerprint(parts)}",
        drawn=_drawn,
        contained=_shown_or_cause,
        darkest=_darkest_value,
        in_points=in_points,
        counted=counted,
        around_the_difference=around_the_difference,
    )
    templates.globals.update(scale=SCALE)
    templates.tests.update(too_wide_for_a_phone=_is_too_wide_for_a_phone, wide=_is_wide)
    return templates


def render(template: str, **values: Any) -> str:
    return _with_charts_numbered(_templates().get_template(template).render(values))
