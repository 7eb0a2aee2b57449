"""The figure of a setting that a study sweeps."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

from teamgap.core.panels import Chart, Plate, Point
from teamgap.core.paper import Measure
from teamgap.reporting.paper.exhibit import point, sample_note, sentences
from teamgap.reporting.tables.ladder import baseline_marks
from teamgap.reporting.wording import Names
from teamgap.stats.intervals import Interval
from teamgap.stats.report.measures import in_unit, mean_in
from teamgap.stats.report.sweeps import Sweep

_MOST_LINES = 12
"""More cannot be told apart, so each team then gets a row of numbers."""


def sweep_plate(sweep: Sweep, game: str, headline: Measure, scripted: Collection[str], names: Names) -> Plate:
    """Return a panel for each condition, with a line for each team. The `scripted` conditions are in every panel."""
    lines: dict[tuple[str, str], dict[float, Interval]] = defaultdict(dict)
    references: list[Point] = []
    for value, cells in sweep.steps:
        for cell in cells.whole:
            if not (found := in_unit(mean_in(cell, headline.metric), headline)):
                continue
            if cell.label in scripted:
                references.append(Point(names.reference(cell), value, found.mean, context=True))
            else:
                lines[cell.label, names(cell.team)][value] = found
        if headline.metric == "score" and not headline.percent:
            references += [Point(name, value, score, context=True) for name, score in baseline_marks(cells).items()]
    references = [each for each in references if sum(other.series == each.series for other in references) > 1]
    panels: dict[str, list[Point]] = defaultdict(list)
    shown: list[Interval] = []
    for (condition, team), line in lines.items():
        if len(line) > 1:
            panels[condition] += [point(team, value, found) for value, found in line.items()]
            shown += line.values()
    charts = [Chart(name, "lines", sweep.setting, headline.heading, own + references) for name, own in panels.items()]
    note = sample_note(shown)
    if len({point.series for own in panels.values() for point in own}) > _MOST_LINES:
        charts = [replace(each, kind="heat", y="") for each in charts]
        note = sentences(sample_note(shown, with_intervals=False), "A stronger colour is higher.")
    title = f"{headline.heading[:1].upper()}{headline.heading[1:]} against {sweep.setting}"
    if sweep.held:
        title += f" ({', '.join(sweep.held)})"
    return Plate(title, charts, sentences(f"In {game}.", note))
