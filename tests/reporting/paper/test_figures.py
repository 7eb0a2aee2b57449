"""A paper's figures, with few models and with many."""

import re
from collections import defaultdict
from itertools import combinations

import pytest
from matplotlib.colors import to_hex
from support.synthetic import synthetic

import teamgap
from teamgap.core.panels import Plate
from teamgap.reporting.charts.saving import figure_of
from teamgap.reporting.paper.selection import exhibits

pytestmark = pytest.mark.slow


def labels(figure):
    texts = [text for legend in figure.legends for text in legend.texts] + figure.texts
    for axes in figure.axes:
        texts += [axes.title, axes.xaxis.label, axes.yaxis.label, *axes.texts]
        for axis in (axes.xaxis, axes.yaxis):
            low, high = sorted(axis.get_view_interval())
            ticks = zip(axis.get_majorticklocs(), axis.get_majorticklabels(), strict=False)
            texts += [text for place, text in ticks if low <= place <= high]
    return [text for text in texts if text.get_visible() and text.get_text()]


def keyed(figure):
    """Return each line of the key by its name, without the spaces at which it may have been broken."""
    entries = [each for legend in figure.legends for each in zip(legend.texts, legend.legend_handles, strict=True)]
    return {"".join(re.sub(r"^\d+\. ", "", text.get_text()).split()): line for text, line in entries}


@pytest.mark.parametrize("count", [2, 8, 32])
@pytest.mark.parametrize("paper", ["maze", "sharing", "deliberation"])
def test_every_figure_is_fit_to_print(paper, count):
    summary, capabilities = synthetic(paper, count)
    plates = [each.panel for each in exhibits(summary, False, capabilities) if isinstance(each.panel, Plate)]
    assert 1 <= len(plates) <= 6
    colours = defaultdict(set)
    for plate in plates:
        figure = figure_of(plate, titled=False)
        figure.draw_without_rendering()
        across, tall = figure.get_size_inches()
        assert across in (3.25, 6.75) and tall <= 10.5
        boxes = [(text.get_text(), text.get_window_extent()) for text in labels(figure)]
        assert [(a, b) for (a, one), (b, other) in combinations(boxes, 2) if one.overlaps(other)] == []
        page = figure.bbox.padded(0.5)
        assert [text for text, box in boxes if not (page.contains(*box.p0) and page.contains(*box.p1))] == []
        key = keyed(figure)
        in_grey = {(each.get_marker(), each.get_fillstyle(), str(each._unscaled_dash_pattern)) for each in key.values()}
        assert len(in_grey) == len(key)
        for model in key.keys() & set(summary.models):
            colours[model].add(to_hex(key[model].get_color()))
        if plate.charts[0].kind == "ranks":
            rows = ["".join(text.get_text().split()) for text in figure.axes[0].get_yticklabels()]
            for line in (line for axes in figure.axes for line in axes.lines if len(line.get_ydata()) == 1):
                colours[rows[int(line.get_ydata()[0])]].add(to_hex(line.get_color()))
    assert set(colours) == set(summary.models) and all(len(each) == 1 for each in colours.values())


@pytest.mark.parametrize("name", ["sharing-causes", "capability"])
def test_each_point_of_a_crowded_scatter_has_its_number_in_the_key(name):
    summary, capabilities = synthetic("sharing", 32)
    found = exhibits(summary, False, capabilities)
    (plate,) = [each.panel for each in found if each.name == name and isinstance(each.panel, Plate)]
    figure = figure_of(plate)
    (axes,), (legend,) = figure.axes, figure.legends
    models = dict(text.get_text().split(". ") for text in legend.texts)
    beside = {models[text.get_text()]: axes.transData.transform(text.get_position()) for text in axes.texts}
    assert len(beside) == 32
    for point in plate.charts[0].points:
        across, up = abs(beside[point.series] - axes.transData.transform((point.x, point.y)))
        assert across < 12 and up < 30


def test_the_points_of_a_sweep_stand_on_their_values():
    summary, _ = synthetic("maze", 8)
    (plate,) = [each.panel for each in exhibits(summary) if each.name == "maze-sweep-size"]
    for axes in figure_of(plate).axes:
        assert {x for line in axes.lines for x in line.get_xdata()} == {4, 6, 10, 18}
        assert all(line.get_transform() == axes.transData for line in axes.lines)


def test_a_model_has_one_colour_in_the_report_s_other_charts_too():
    models = ["ref:liar", "ref:ideal", "ref:secretive"]
    run = teamgap.run("sharing", models=models, n=2, settings={"agents": 3, "rounds": 3}, out="run", report=False)
    keys = [keyed(figure) for figure in run.figures().values()]
    for name in (f"{model}(scripted)" for model in models):
        found = [to_hex(key[name].get_color()) for key in keys if name in key]
        assert len(found) >= 3 and len(set(found)) == 1
