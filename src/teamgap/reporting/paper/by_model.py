"""The tables and figures that an environment declares, with a row or a point for each model."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from teamgap.core.panels import Chart, Plate, Point, Rows, Value
from teamgap.core.paper import Measure, ModelChart, ModelScatter, ModelTable, Printed, Published
from teamgap.core.wording import number
from teamgap.reporting.paper.exhibit import (
    PAIRED,
    Variant,
    as_published,
    plus_minus,
    point,
    published_name,
    sample_note,
    sentences,
)
from teamgap.reporting.tables.ladder import baseline_marks
from teamgap.reporting.wording import Names
from teamgap.stats.intervals import Interval
from teamgap.stats.report.measures import estimate

_Row = tuple[str, list[Interval | None]]


def model_table(declared: ModelTable, variants: Sequence[Variant], names: Names, published: Published | None) -> Rows:
    """Return the table, with the columns that were played. Several variants follow one another."""
    measures = _played(declared.measures, variants)
    rows: list[list[Value]] = []
    shown: list[Interval | None] = []
    listed = []
    for variant in variants:
        own = _rows(variant, measures, declared.sort_by, names)
        if not own:
            continue
        listed.append(variant)
        for name, found in [*own, *_reference_rows(declared, variant, measures, names)]:
            texts = [plus_minus(each, m.decimals, bool(m.minus)) for each, m in zip(found, measures, strict=True)]
            rows.append([variant.name, name, *texts])
            shown += found
    note = sentences(declared.note, sample_note(shown), _paired_note(measures), _baselines_note(listed, measures))
    if rows and published and (theirs := published_rows(published, measures)):
        rows += [[published.game, *row] for row in theirs]
        note = sentences(note, published.note)
    columns = ["game", "model", *(measure.heading for measure in measures)]
    if len(variants) > 1 or (published and published.game):
        return Rows(declared.title, columns, rows, note)
    return Rows(declared.title, columns[1:], [row[1:] for row in rows], sentences(_only_variant(variants), note))


def published_rows(published: Published, measures: Sequence[Measure]) -> list[list[Value]]:
    """Return a row for each published model that has any of these measures."""
    rows: list[list[Value]] = []
    for model, values in _published_values(published, measures):
        if any(value is not None for value in values):
            rows.append([published_name(model), *map(as_published, values, measures)])
    return rows


def model_chart(declared: ModelChart, variants: Sequence[Variant], names: Names) -> Plate:
    """Return a panel for each variant. One model alone needs no figure."""
    measures = _played(declared.measures, variants)
    charts: list[Chart] = []
    shown: list[Interval | None] = []
    for variant in variants:
        rows = _rows(variant, measures, declared.sort_by, names)
        points = [
            point(measure.heading, name, each)
            for name, found in rows
            for measure, each in zip(measures, found, strict=True)
            if each
        ]
        if len(rows) > 1:
            marks = baseline_marks(variant.cells) if _has_scores(measures) else {}
            charts.append(Chart(variant.name if len(variants) > 1 else "", "ranks", "", declared.axis, points, marks))
            shown += [each for _, found in rows for each in found]
    note = sentences(_only_variant(variants), declared.note, sample_note(shown), _paired_note(measures))
    return Plate(declared.title, charts, note)


def model_scatter(
    declared: ModelScatter, variants: Sequence[Variant], names: Names, published: Published | None
) -> Plate:
    axes, charts = (declared.x, declared.y), []
    blank = Chart("", "scatter", declared.x.heading, declared.y.heading, [])
    for variant in variants:
        points = [Point(name, x.mean, y.mean) for name, (x, y) in _rows(variant, axes, None, names) if x and y]
        if len(points) > (0 if published else 1):
            charts.append(replace(blank, title=variant.name if published or variants[1:] else "", points=points))
    if not (charts and published):
        return Plate(declared.title, charts, sentences(_only_variant(variants), declared.note))
    theirs = [
        Point(published_name(model), _mean(x), _mean(y))
        for model, (x, y) in _published_values(published, axes)
        if x is not None and y is not None
    ]
    if theirs:
        charts.append(replace(blank, title="published, with other prompts", points=theirs))
    return Plate(declared.title, charts, sentences(declared.note, published.note if theirs else ""))


def _played(measures: Sequence[Measure], variants: Sequence[Variant]) -> list[Measure]:
    return [
        measure
        for measure in measures
        if any(estimate(variant.cells, (model,), measure) for variant in variants for model in variant.models)
    ]


def _rows(variant: Variant, measures: Sequence[Measure], sort_by: Measure | None, names: Names) -> list[_Row]:
    def place(model: str) -> float:
        found = estimate(variant.cells, (model,), sort_by) if sort_by else None
        return -found.mean if found else float("inf")

    return [
        (names.agent(model), [estimate(variant.cells, (model,), measure) for measure in measures])
        for model in sorted(variant.models, key=place)
        if any(variant.cells.get(measure.condition, (model,)) for measure in measures)
    ]


def _reference_rows(
    declared: ModelTable, variant: Variant, measures: Sequence[Measure], names: Names
) -> Iterator[_Row]:
    for cell in variant.cells.whole:
        if cell.label == declared.reference:
            found = [estimate(variant.cells, cell.team, replace(each, condition=cell.label)) for each in measures]
            yield names.reference(cell), found


def _only_variant(variants: Sequence[Variant]) -> str:
    """Several are named by their rows or panels."""
    return "" if variants[1:] else f"In {variants[0].name}."


def _paired_note(measures: Sequence[Measure]) -> str:
    return PAIRED if any(each.minus for each in measures) else ""


def _has_scores(measures: Sequence[Measure]) -> bool:
    return any(each.metric == "score" and not each.minus and not each.percent for each in measures)


def _baselines_note(variants: Sequence[Variant], measures: Sequence[Measure]) -> str:
    if not _has_scores(measures):
        return ""
    notes = []
    for variant in variants:
        if marks := baseline_marks(variant.cells):
            scores = "; ".join(f"{name} {number(score)}" for name, score in marks.items())
            notes.append(f"Baselines in {variant.name}: {scores}." if variants[1:] else f"Baselines: {scores}.")
    return sentences(*notes)


def _published_values(published: Published, measures: Sequence[Measure]) -> Iterator[tuple[str, list[Printed]]]:
    for model, values in published.models.items():
        by_measure = dict(zip(published.measures, values, strict=True))
        yield model, [by_measure.get(measure) for measure in measures]


def _mean(value: float | tuple[float, float]) -> float:
    return value[0] if isinstance(value, tuple) else value
