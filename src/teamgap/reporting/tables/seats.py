"""What is shown of a user's program alone: its seats and its answers."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from teamgap.core.panels import Edge, Graph, Node, Rows, Value
from teamgap.core.results import Result
from teamgap.core.stored_programs.answer_judge import CRITERIA
from teamgap.core.text import as_text
from teamgap.core.wording import Figure, counted, dollars, whole
from teamgap.reporting.verdicts.verdict import in_points
from teamgap.reporting.wording import without_its_middle
from teamgap.stats.workflows.agents import ORDINARY
from teamgap.stats.workflows.blame import Blame
from teamgap.stats.workflows.diagnosis import Diagnosis

_PLAIN = "team"
_MOST_CHARACTERS = 2000


def seats_table(results: Sequence[Result]) -> Rows:
    """Return what each seat used in the episodes of the program as it is."""
    played = _plain(results)
    parts = _parts_by_seat(played)
    costs = {name: _cost(own) for name, own in parts.items()}
    total = _cost([part for own in parts.values() for part in own])
    rows: list[list[Value]] = []
    for name, own in parts.items():
        cost = costs[name]
        tokens = sum(part["input_tokens"] + part["output_tokens"] for part in own)
        rows.append(
            [
                name,
                ", ".join(dict.fromkeys(part["model"] for part in own)),
                whole(sum(part["calls"] for part in own)),
                whole(tokens),
                dollars(cost),
                Figure(f"{cost / total:.0%}", value=cost / total) if total and cost is not None else "",
            ]
        )
    columns = ["agent", "model", "calls", "tokens", "cost", "share of cost"]
    return Rows(f"Agents, over {counted(len(played), 'play')} of the program as it is", columns, rows)


def agent_losses_table(diagnosis: Diagnosis) -> Rows:
    rows: list[list[Value]] = []
    for agent in diagnosis.seats:
        mean, low, high = (in_points(share) for share in (agent.loss.mean, agent.loss.low, agent.loss.high))
        text = f"{mean} ({low} to {high})"
        rows.append([agent.name, Figure(text, value=agent.loss.mean, low=agent.loss.low, high=agent.loss.high)])
    note = "In points: the part of the score that is lost where another reply to that request would have won."
    note += " Some lost plays have no such reply, so the parts can add up to less than the team loses."
    if swapped := [agent.name for agent in diagnosis.seats if agent.shown_by == "swap"]:
        note += f" For {swapped[0]}, it is what the team gains with another player in its place."
    return Rows("What each agent loses", ["agent", "loss"], rows, note)


def team_graph(results: Sequence[Result], diagnoses: Sequence[Diagnosis] = (), blames: Sequence[Blame] = ()) -> Graph:
    """Return who told whom in the program as it is, with each agent's loss or else its calls and cost.

    A seat that a diagnosis or a blame names is marked.
    """
    played = _plain(results)
    losses, nodes = {agent.name: agent.loss.mean or 0 for each in diagnoses for agent in each.seats}, []
    to_mend = {diagnosis.seat for diagnosis in diagnoses}
    ids = {result.plan.id for result in played}
    blamed = Counter(blame.seat for blame in blames if blame.outcome == "found" and blame.id in ids)
    for name, own in _parts_by_seat(played).items():
        if name in losses:
            facts = [f"loses {counted(in_points(losses[name]), 'point')}"]
        else:
            calls = counted(sum(part["calls"] for part in own), "call")
            facts = [", ".join(dict.fromkeys(part["model"] for part in own)), f"{calls}, cost {dollars(_cost(own))}"]
        if name in to_mend:
            facts.append("the agent to mend")
        if name in blamed:
            facts.append(f"blamed in {counted(blamed[name], 'task')}")
        weight = 1.0 if name in to_mend or name in blamed else 0.0
        if losses.get(name, 0) > ORDINARY:
            weight = max(weight, losses[name])
        nodes.append(Node(name, facts, weight))
    told: Counter[tuple[str, str]] = Counter()
    for result in played:
        for source, target, count in result.grade.detail["told"]:
            told[source, target] += count
    edges = [Edge(source, target, f"{count:,}\u00d7") for (source, target), count in told.items()]
    note = f"An arrow says how often one agent's words reached another, in {counted(len(played), 'play')} with no fix."
    return Graph("Who told whom", nodes, edges, note)


def answer_table(result: Result, task: dict[str, Any]) -> Rows:
    """Return an episode's task, its answer and the expected one."""
    texts = {
        "task": task.get("input"),
        "answer": result.grade.detail.get("answer"),
        "expected": task.get("expected"),
    }
    rows: list[list[Value]] = [
        [key, without_its_middle(as_text(text), _MOST_CHARACTERS)] for key, text in texts.items() if text is not None
    ]
    return Rows("The answer", ["", ""], rows)


def marks_table(result: Result) -> Rows:
    """Return what the judge made of each criterion."""
    rows: list[list[Value]] = [
        [
            without_its_middle(mark["criterion"], _MOST_CHARACTERS),
            "yes" if mark["met"] else "no",
            without_its_middle(mark["reason"], _MOST_CHARACTERS),
        ]
        for mark in result.grade.detail.get(CRITERIA, ())
    ]
    return Rows("The judge's marks", ["criterion", "met", "the judge's reason"], rows)


def _plain(results: Sequence[Result]) -> list[Result]:
    return [each for each in results if each.plan.label == _PLAIN and "seats" in each.grade.detail]


def _parts_by_seat(results: Sequence[Result]) -> dict[str, list[dict[str, Any]]]:
    parts = defaultdict(list)
    for result in results:
        for seat in result.grade.detail["seats"]:
            parts[seat["name"]].append(seat)
    return parts


def _cost(parts: Sequence[dict[str, Any]]) -> float | None:
    costs = [part["cost"] for part in parts]
    return None if None in costs else float(sum(costs))
