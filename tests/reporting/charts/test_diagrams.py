from dataclasses import replace
from itertools import permutations, product
from xml.etree import ElementTree

import pytest
from support.cells import cell

from teamgap.core.grades import Grade
from teamgap.core.panels import Chart, Edge, Graph, Node, Point
from teamgap.core.paper import Measure
from teamgap.reporting.charts import saving as charts
from teamgap.reporting.paper.exhibit import Variant
from teamgap.reporting.paper.pairs import pairs_plate
from teamgap.reporting.tables import ladder, seats
from teamgap.reporting.wording import Names
from teamgap.stats.cells import Cells
from teamgap.stats.shape import Shape
from teamgap.stats.workflows.blame import Blame
from teamgap.stats.workflows.diagnosis import AgentLoss, Amount, Diagnosis

ODD = [r"$\frac{1$", "</text><script>hit()</script>", "模型🦄", "a-long-name-" * 8]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "chart",
    [
        Chart("t", "steps", "", "score", [Point("s", name, -0.2, label=name, start=0.5) for name in ODD]),
        Chart("t", "heat", "x", "y", [Point(a, b, 0.5) for a, b in permutations(ODD, 2)]),
        Graph("t", [Node(name, [name]) for name in ODD], [Edge(a, b, "$_$") for a, b in permutations(ODD, 2)]),
    ],
    ids=["steps", "heat", "graph"],
)
def test_odd_names_stay_whole_and_stay_text(chart):
    svg = charts.inline_svg(chart, "one")
    text = "".join("".join(ElementTree.fromstring(svg).itertext()).split())
    assert all(name in text for name in ODD) and "<script" not in svg
    assert charts.pdf(chart).startswith(b"%PDF")


def test_a_loss_and_a_gain_span_from_their_start_to_their_score():
    points = [Point("s", "team", 0.25, start=1), Point("s", "fixed", 0.75, start=0.25)]
    bars = charts.figure_of(Chart("t", "steps", "", "score", points)).axes[0].patches
    spans = [(bar.get_x(), bar.get_x() + bar.get_width()) for bar in bars]
    assert spans == [(0, 1), (0, 0.25), (0.25, 1), (0, 1), (0, 0.25), (0.25, 0.75)]


def test_twelve_models_all_show_and_the_first_speaker_is_the_heat_maps_row():
    models = "abcdefghijkl"
    scores = {(a, b): (12 * models.index(a) + models.index(b)) / 144 for a, b in product(models, repeat=2)}
    cells = Cells(result for pair, score in scores.items() for result in cell("team", pair, [score]))
    plate = pairs_plate(Variant("any", cells, models), Measure("score"), Names(models))
    (mesh,) = charts.figure_of(plate).axes[0].collections
    assert mesh.get_array().tolist() == [[scores[a, b] for b in models] for a in models]
    # A ladder of all 144 would be too tall to print.
    assert not ladder.ladder_chart(cells, Shape.of(None), Names(models)).points


def test_each_seat_shows_what_it_loses():
    parts = [{"name": name, "model": "m", "calls": 2, "cost": 0.25} for name in "ab"]
    grade = Grade(0, detail={"seats": parts, "told": [["a", "b", 3]]})
    results = [replace(result, grade=grade) for result in cell("team", "p", [0] * 4)]
    diagnosis = Diagnosis(env="e", team=("p",), variant="e", seats=[AgentLoss(name="a", loss=Amount(mean=0.31))])
    graph = seats.team_graph(results, [diagnosis])
    assert [node.facts for node in graph.nodes] == [["loses 31 points"], ["m", "8 calls, cost $1.00"]]
    assert graph.edges == [Edge("a", "b", "12\u00d7")]


def test_the_seats_that_were_proved_are_marked():
    parts = [{"name": name, "model": "m", "calls": 2, "cost": 0.25} for name in "abc"]
    grade = Grade(0, detail={"seats": parts, "told": []})
    results = [replace(result, grade=grade) for result in cell("team", "p", [0, 0])]
    diagnosis = Diagnosis(env="e", team=("p",), variant="e", seat="a")
    blames = [
        Blame.model_construct(id=results[0].plan.id, outcome="found", seat="b"),
        Blame.model_construct(id="of another program", outcome="found", seat="c"),
    ]
    graph = seats.team_graph(results, [diagnosis], blames)
    marks = [(node.facts[2:], node.weight) for node in graph.nodes]
    assert marks == [(["the agent to mend"], 1), (["blamed in 1 task"], 1), ([], 0)]


def test_twelve_agents_get_one_lane_a_side_and_no_label_overlaps_another():
    names = [f"agent-{number}" for number in range(12)]
    edges = [Edge(*pair, "1,200") for name in names[1:] for pair in ((names[0], name), (name, names[0]))]
    figure = charts.figure_of(Graph("t", [Node(name, ["loses 0 points"]) for name in names], edges))
    (axes,) = figure.axes
    assert sum(line.get_marker() == "o" for line in axes.lines) == 2
    boxes = [text.get_window_extent() for text in axes.texts if text.get_text() == "1,200"]
    assert len(boxes) == len(edges) and not any(one.overlaps(other) for one, other in permutations(boxes, 2))
    assert all(figure.bbox.contains(box.x0, box.y0) and figure.bbox.contains(box.x1, box.y1) for box in boxes)
