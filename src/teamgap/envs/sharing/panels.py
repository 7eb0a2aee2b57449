"""The economy in the report and the viewer."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate, product
from statistics import fmean

from teamgap.core.environment import TeamName
from teamgap.core.grades import Grade
from teamgap.core.panels import Chart, Cite, Panel, Point, Rows, Value
from teamgap.core.results import Result
from teamgap.envs.sharing.findings import SharingGame
from teamgap.envs.sharing.grading import flows
from teamgap.envs.sharing.naming import piece_names, seat_name
from teamgap.envs.sharing.requests import unanswered
from teamgap.envs.sharing.thoughts import CONDITIONAL, HARD
from teamgap.envs.sharing.world import RULES
from teamgap.stats.cells import Cell, Cells

_MOST_SEATS_IN_A_MATRIX, _MOST_CELLS, _MOST_QUOTES = 20, 10, 3
_MOST_PAIRS = 20


def episode_panels(game: SharingGame, _: Grade) -> list[Panel]:
    turns = [note for _, note in game.notes("turn")]
    sent = flows(turns)
    done = Counter(turn["seat"] for turn in turns for _ in turn["submitted"])
    rows: list[list[Value]] = [[seat_name(seat), done[seat], *_gave_and_got(sent, seat)] for seat in range(game.seats)]
    title = f"Agents in round {turns[-1]['round']}" if turns else "Agents"
    return [
        _unanswered_table(game),
        Rows(title, ["agent", "tasks", "gave", "got"], rows),
        _flow_matrix("Who sent to whom", sent, game.seats),
    ]


def _unanswered_table(game: SharingGame) -> Rows:
    by_pair = defaultdict(list)
    for each in unanswered(enumerate(game.events)):
        by_pair[each.request.holder, each.request.requester].append(each)
    episode = game.plan.id if game.plan else ""
    rows: list[list[Value]] = []
    for (holder, requester), cases in sorted(by_pair.items(), key=lambda pair: (-len(pair[1]), pair[0])):
        first = cases[0]
        asked = Cite(f"round {first.request.round}", episode, first.request.event)
        passed = Cite(f"round {first.round}", episode, first.event)
        pieces = piece_names(each.request.piece for each in cases)
        rows.append([seat_name(holder), seat_name(requester), asked, passed, pieces])
    note = "Requests that were still open after the holder's next turn. The links lead to each pair's first."
    if len(rows) > _MOST_PAIRS:
        note += f" The {_MOST_PAIRS} pairs with the most, of {len(rows)}."
    columns = ["holder", "asked by", "asked in", "passed over in", "pieces"]
    return Rows("Who left whom unanswered", columns, rows[:_MOST_PAIRS], note)


def _gave_and_got(sent: Mapping[tuple[int, int], float], seat: int) -> tuple[float, float]:
    """Return how many pieces a seat gave and got. Pieces that the rules delivered count for no agent."""
    gave = sum(count for (sender, _), count in sent.items() if sender == seat)
    got = sum(count for (sender, receiver), count in sent.items() if receiver == seat and sender != RULES)
    return gave, got


def _flow_matrix(title: str, sent: Mapping[tuple[int, int], float], seats: int, folded: bool = False) -> Rows:
    shown = range(min(seats, _MOST_SEATS_IN_A_MATRIX))
    senders = list(shown)
    if any(sender == RULES for sender, _ in sent):
        senders.append(RULES)
    rows: list[list[Value]] = [
        [seat_name(sender), *(sent.get((sender, seat), 0) for seat in shown)] for sender in senders
    ]
    note = "New pieces, from the row to the column."
    if seats > len(shown):
        note += f" The first {len(shown)} agents."
    return Rows(title, ["from \\ to", *map(seat_name, shown)], rows, note, shade=True, folded=folded)


def run_panels(results: Sequence[Result], name: TeamName) -> list[Panel]:
    cells = Cells(result for result in results if result.status == "scored")
    teams = sorted(cells.whole, key=lambda cell: cell.label != "team")
    main = [cell for cell in teams if cell.label == teams[0].label]
    return [
        _over_rounds(main[:_MOST_CELLS], name),
        *_mixed_team_panels(cells, name),
        *(
            _flow_matrix(
                f"Who sent to whom: {name(cell.team)}, {cell.label}", _mean_flows(cell), len(cell.team), index > 0
            )
            for index, cell in enumerate(main[:_MOST_CELLS])
        ),
        _quotes_table(teams, name),
    ]


def _mean_flows(cell: Cell) -> dict[tuple[int, int], float]:
    total: dict[tuple[int, int], float] = defaultdict(float)
    for result in cell.results:
        for sender, receiver, count in result.grade.detail["flows"]:
            total[sender, receiver] += count / len(cell.results)
    return total


def _over_rounds(cells: Sequence[Cell], name: TeamName) -> Chart:
    def line(series: str, cell: Cell, key: str) -> list[Point]:
        means = map(fmean, zip(*(result.grade.detail[key] for result in cell.results), strict=True))
        return [Point(series, n, tasks, context=key != "by_round") for n, tasks in enumerate(accumulate(means), 1)]

    points = [point for cell in cells for point in line(name(cell.team), cell, "by_round")]
    if cells:
        points += line("reference: ref:ideal, same rules (scripted)", cells[0], "ideal_by_round")
        points += line("reference: perfect-play (scripted)", cells[0], "perfect_by_round")
    note = f"In the condition {cells[0].label}." if cells else ""
    return Chart("Tasks over rounds", "lines", "round", "tasks so far", points, note=note)


def _mixed_team_panels(cells: Cells, name: TeamName) -> Iterator[Panel]:
    mixed = [cell for cell in cells.whole if len(set(cell.team)) > 1]
    rows: list[list[Value]] = []
    for cell in mixed:
        sent = _mean_flows(cell)
        tasks = [fmean(each) for each in zip(*(result.grade.detail["by_seat"] for result in cell.results), strict=True)]
        for member in dict.fromkeys(cell.team):
            seats = [seat for seat, agent in enumerate(cell.team) if agent == member]
            by_seat = [(tasks[seat], *_gave_and_got(sent, seat)) for seat in seats]
            means = [fmean(column) for column in zip(*by_seat, strict=True)]
            rows.append([cell.label, name(cell.team), name((member,)), len(seats), *means])
    points = []
    pairs = [(cell.label, tuple(sorted(set(cell.team)))) for cell in mixed if len(set(cell.team)) == 2]
    for label, (first, second) in dict.fromkeys(pairs):
        line = [cell for cell in cells.whole if cell.label == label and set(cell.team) <= {first, second}]
        for cell in sorted(line, key=lambda cell: cell.team.count(second)):
            if score := cell.interval():
                series = f"{label}: {name((second,))} among {name((first,))}"
                points.append(Point(series, cell.team.count(second), score.mean, score.low, score.high))
    yield Chart("Output by mix", "lines", "seats held by the agent named first", "score", points)
    columns = ["condition", "team", "agent", "seats", "tasks", "gave", "got"]
    yield Rows("What each agent gave and got", columns, rows, "Means for one seat and one game, in new pieces.")


def _quotes_table(cells: Sequence[Cell], name: TeamName) -> Rows:
    rows: list[list[Value]] = []
    for cell, kind in product(cells, (HARD, CONDITIONAL)):
        found = [(result, f) for result in cell.results for f in result.grade.findings if f.kind == kind]
        for result, finding in found[:_MOST_QUOTES]:
            quote = Cite(finding.note, result.plan.id, finding.events[0])
            rows.append([cell.label, name(cell.team), kind, len(found), quote])
    note = f"The first {_MOST_QUOTES} of each kind. The viewer and the export's findings have them all."
    if any("labelled_thoughts" not in result.grade.metrics for cell in cells for result in cell.results):
        note += " An earlier release labelled these by patterns, which misread many."
    return Rows(
        "Quotes from private thoughts", ["condition", "team", "kind", "in all", "quote"], rows, note, folded=True
    )
