"""A request that decided a task, with a reply that lost it beside one that won it."""

from collections.abc import Sequence
from dataclasses import dataclass

from teamgap.core.panels import Cite, Rows, Value
from teamgap.core.patterns import HABITS
from teamgap.core.results import Result
from teamgap.reporting.excerpts import task_texts
from teamgap.reporting.leads.differences import Span, differences
from teamgap.reporting.requests import Part, parts_of, shortened
from teamgap.reporting.verdicts.verdict import in_points
from teamgap.reporting.wording import around_the_difference
from teamgap.stats.workflows.blame import Blame
from teamgap.stats.workflows.diagnosis import DecidingRequest, QuotedReply
from teamgap.store.reader import Store
from teamgap.store.traces import trace_of

_MOST_OF_A_PART, _MOST_IN_A_CELL = 4000, 300
NOT_HELD = "A code in brackets is an episode that only teamgap view has."


@dataclass(frozen=True)
class ShownReply:
    spans: Sequence[Span]
    sequel: str
    """How play went on from it."""
    cite: Cite


@dataclass(frozen=True)
class ShownRequest:
    agent: str
    result: Result
    """The episode that was lost."""
    task: Sequence[Part]
    request: Sequence[Part]
    lost: ShownReply
    won: ShownReply


def of_a_diagnosis(store: Store, example: DecidingRequest, agent: str) -> ShownRequest:
    return _shown(
        store, agent, example.lost, example.won, "Played on afresh from here, the team scored {} of 100 points."
    )


def of_a_blame(store: Store, blame: Blame) -> ShownRequest | None:
    if blame.event is None or blame.alternative is None:
        return None
    lost = QuotedReply(episode=blame.id, event=blame.event, text=blame.text or "", score=blame.score)
    won = QuotedReply(**blame.alternative.model_dump())
    return _shown(store, f"{blame.seat_name}, in {blame.turn_name},", lost, won, "That play scored {} of 100 points.")


def requests_table(examples: Sequence[DecidingRequest]) -> Rows:
    rows: list[list[Value]] = []
    for each in examples:
        lost, won = around_the_difference(each.lost.text, each.won.text, _MOST_IN_A_CELL)
        cites = [Cite(lost, each.lost.episode, each.lost.event), Cite(won, each.won.episode, each.won.event)]
        rows.append([each.task, HABITS.get(each.pattern, "Something else"), *cites])
    columns = ["task", "what it does", "the losing reply", "the better reply"]
    return Rows(f"Every deciding reply ({len(rows)})", columns, rows, NOT_HELD, folded=True)


def _shown(store: Store, agent: str, lost: QuotedReply, won: QuotedReply, sequel: str) -> ShownRequest:
    result = store.result(lost.episode)
    call = next((each for each in trace_of(store, result.plan).calls if each.index == lost.event), None)
    request = shortened(parts_of(call), _MOST_OF_A_PART) if call else []
    replies = [
        ShownReply(spans, sequel.format(in_points(reply.score)), Cite("", reply.episode, reply.event))
        for spans, reply in zip(differences(lost.text, won.text), (lost, won), strict=True)
    ]
    return ShownRequest(agent, result, task_texts(store, result), request, *replies)
