"""Ordered pairs of models: who speaks first."""

from dataclasses import replace
from itertools import combinations, product

from teamgap.core.panels import Chart, Plate, Point, Rows, Value
from teamgap.core.paper import Measure, Published
from teamgap.reporting.paper.exhibit import (
    PAIRED,
    Variant,
    as_published,
    plus_minus,
    published_name,
    sample_note,
    sentences,
)
from teamgap.reporting.wording import Names
from teamgap.stats.intervals import Interval
from teamgap.stats.report.measures import estimate, in_unit, paired_difference
from teamgap.stats.report.pairs import paired_models


def pairs_table(variant: Variant, headline: Measure, names: Names, published: Published | None) -> Rows:
    """Return a row for each two models that played together. Published pairs bring their own measures."""
    cells, theirs = variant.cells, published if published and published.pairs else None
    measures = [replace(each, condition="team") for each in (headline, *(theirs.measures if theirs else ()))]
    rows: list[list[Value]] = []
    shown: list[Interval | None] = []
    for a, b in combinations(paired_models(cells), 2):
        found = [(estimate(cells, team, each), each) for each in measures for team in ((a, b), (b, a))]
        if found[0][0] or found[1][0]:
            lead = paired_difference(cells.get("team", (a, b)), cells.get("team", (b, a)), headline.metric)
            texts = [plus_minus(each, measure.decimals) for each, measure in found]
            texts.insert(2, plus_minus(in_unit(lead, headline), headline.decimals, signed=True))
            rows.append([names.agent(a), names.agent(b), *texts])
            shown += [each for each, _ in found]
    columns = ["A", "B", "A first", "B first", "difference"]
    columns += [f"{each.metric}, {first} first" for each in measures[1:] for first in "AB"]
    note = sentences(
        f"In {variant.name}: the {headline.heading}, and A first minus B first.", sample_note(shown), PAIRED
    )
    if rows and theirs:
        rows += _published_pairs(theirs)
        note = sentences(note, theirs.note)
    return Rows("Each pair in both orders", columns, rows, note)


def _published_pairs(published: Published) -> list[list[Value]]:
    rows: list[list[Value]] = []
    for (a, b), (c, d) in combinations(published.pairs, 2):
        if (a, b) == (d, c):
            orders = zip(published.measures, published.pairs[a, b], published.pairs[b, a], strict=True)
            texts = [as_published(value, measure) for measure, *values in orders for value in values]
            rows.append([published_name(a), published_name(b), "", "", "", *texts])
    return rows


def pairs_plate(variant: Variant, headline: Measure, names: Names) -> Plate:
    points, shown = [], []
    for first, second in product(paired_models(variant.cells), repeat=2):
        if found := estimate(variant.cells, (first, second), replace(headline, condition="team")):
            points.append(Point(names.agent(first), names.agent(second), found.mean))
            shown.append(found)
    note = sentences(
        f"In {variant.name}: the {headline.heading}.",
        sample_note(shown, with_intervals=False),
        "A stronger colour is higher, and an empty cell has none.",
    )
    return Plate("Ordered pairs", [Chart("", "heat", "speaks second", "speaks first", points)] if points else [], note)
