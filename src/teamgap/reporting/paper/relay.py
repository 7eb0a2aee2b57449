"""Priming and recovery, each against the weak pair and the strong pair."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from teamgap.core.panels import Chart, Plate, Point, Rows, Value
from teamgap.core.wording import number
from teamgap.reporting.paper.exhibit import PAIRED, plus_minus, point, sample_note, sentences
from teamgap.reporting.tables.ladder import baseline_marks
from teamgap.reporting.wording import Names
from teamgap.stats.cells import Cells
from teamgap.stats.report.measures import mean_in, paired_difference
from teamgap.stats.report.relay import HandOver, gap_closed, hand_overs

_ABOUT = (
    "In priming the strong model plays the first K turns with the weak one, which then takes its seat. In recovery "
    "it takes a seat of the weak pair after K turns. In the control, the first players go on."
)


def hand_over_table(cells: Cells, names: Names) -> Rows:
    found = hand_overs(cells)
    rows: list[list[Value]] = []
    for each in found:
        others = (each.weak_pair, each.strong_pair, each.control)
        weak, strong, control = (plus_minus(paired_difference(each.relay, other), signed=True) for other in others)
        scores = [plus_minus(mean_in(each.relay)), weak, strong, number(gap_closed(cells, each.relay)), control]
        rows.append([_kind(each), names.agent(each.strong), names.agent(each.weak), each.cut, *scores])
    columns = ["relay", "strong", "weak", "K", "score", "minus weak pair", "minus strong pair", "gap closed"]
    note = sentences(_ABOUT, sample_note(mean_in(each.relay) for each in found), PAIRED)
    return Rows("Priming and recovery", [*columns, "minus control"], rows, note)


def hand_over_plate(cells: Cells, names: Names) -> Plate:
    found, charts = hand_overs(cells), []
    has_several_pairs = len({(each.strong, each.weak) for each in found}) > 1
    for (title, strong, weak), own in groupby(found, key=lambda each: (_kind(each), each.strong, each.weak)):
        if has_several_pairs:
            title += f": {names.agent(strong)} and {names.agent(weak)}"
        if points := list(_points(list(own), names)):
            charts.append(Chart(title, "lines", "K, turns before the hand-off", "score", points, baseline_marks(cells)))
    shown = (mean_in(cell) for each in found for cell in (each.relay, each.control, each.weak_pair, each.strong_pair))
    note = sentences(_ABOUT, "A level line is one model in every seat.", sample_note(shown))
    return Plate("Relay: score against K", charts, note)


def _kind(hand_over: HandOver) -> str:
    condition = hand_over.relay.results[0].plan.condition
    return hand_over.kind if condition == "team" else f"{hand_over.kind}, {condition}"


def _points(steps: Sequence[HandOver], names: Names) -> Iterator[Point]:
    for each in steps:
        for model, pair in ((each.strong, each.strong_pair), (each.weak, each.weak_pair)):
            if score := mean_in(pair):
                yield Point(names.agent(model), each.cut, score.mean)
        if score := mean_in(each.relay):
            yield point("relay", each.cut, score)
        if score := mean_in(each.control):
            yield Point("control", each.cut, score.mean, context=True)
