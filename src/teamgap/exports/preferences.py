"""Exports each losing reply with a winning reply to the same request, as a pair in TRL's conversational form."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, Literal

from teamgap.core.events import Reply, written_by_user
from teamgap.core.patterns import Pattern
from teamgap.core.plan import fingerprint
from teamgap.core.results import CONTINUATION
from teamgap.core.rules.chat import Message, call_id, defuse, reply_message, tool_schemas, with_parsed_arguments
from teamgap.exports.training import split_of
from teamgap.planning.cuts import reply_turns
from teamgap.stats.workflows.blame import Alternative
from teamgap.stats.workflows.diagnosis import QuotedReply
from teamgap.store.metadata import Metadata
from teamgap.store.reader import Store
from teamgap.store.traces import trace_of


@dataclass(frozen=True)
class _Pair:
    found_by: Literal["blame", "diagnose"]
    episode: str
    event: int
    """Where the losing reply is."""
    winner: Alternative | QuotedReply
    before: float | None
    after: float | None
    pattern: Pattern | None = None


def preference_rows(folder: Path, split: str | None) -> Iterator[dict[str, Any]]:
    """Yield a row for each reply that `blame` named and for each deciding request, unless its words came before."""
    seen = set()
    with Store(folder) as store:
        for row in filter(None, (_row(store, pair) for pair in _pairs(store.metadata))):
            words = fingerprint([row.get(key) for key in ("prompt", "tools", "chosen", "rejected")])
            if words not in seen and split in (None, row["split"]):
                yield row
            seen.add(words)


def _pairs(metadata: Metadata) -> Iterator[_Pair]:
    for blame in metadata.blames:
        if blame.event is not None and blame.alternative is not None:
            yield _Pair("blame", blame.id, blame.event, blame.alternative, blame.before, blame.after)
    for diagnosis in metadata.diagnoses:
        for each in diagnosis.examples:
            yield _Pair("diagnose", each.lost.episode, each.lost.event, each.won, None, each.lost.score, each.pattern)


def _row(store: Store, pair: _Pair) -> dict[str, Any] | None:
    """An episode that holds a user's text gives none, since that could pass for a model's."""
    log, result = store.events(pair.episode), store.result(pair.episode, detail=False)
    if written_by_user(log):
        return None
    plan, rejected = result.plan, log[pair.event]
    chosen = store.events(pair.winner.episode, prompt_at=-1)[pair.winner.event]
    assert isinstance(rejected, Reply) and isinstance(chosen, Reply)
    trace = trace_of(store, plan)
    call = next(call for call in trace.calls if call.index == pair.event)
    # A game's chat was defused before it was sent, and holds speaker tags of our own.
    sent = list(map(_defused, call.messages)) if trace.agents else call.messages
    (*prompt, worse), (*_, better) = (
        _as_turns([*sent, _defused(reply_message(reply.text, reply.tool_calls))]) for reply in (rejected, chosen)
    )
    row = {
        "prompt": prompt,
        "chosen": [better],
        "rejected": [worse],
        "chosen_score": store.result(pair.winner.episode, detail=False).score,
        "rejected_score": result.score,
        "before": pair.before,
        "after": pair.after,
        "found_by": pair.found_by,
        "pattern": pair.pattern,
        "split": split_of(result),
        "episode": pair.episode,
        "continuation": pair.winner.episode,
        "event": pair.event,
        "turn": reply_turns(log)[pair.event],
        "env": plan.env,
        "condition": plan.condition if result.stage == CONTINUATION else plan.label,
        "instance": plan.instance,
        "seed": plan.seed,
        "seat": trace.agents[rejected.seat] if trace.agents else rejected.seat,
        "agent": rejected.author,
    }
    if call.tools:
        row["tools"] = tool_schemas(call.tools)
    return row


def _defused(message: Message) -> Message:
    copy = deepcopy(message)
    copy["content"] = defuse(copy["content"])
    for call in copy.get("tool_calls", ()):
        call["function"]["arguments"] = defuse(call["function"]["arguments"])
    return copy


def _as_turns(messages: Sequence[Message]) -> list[dict[str, Any]]:
    """Return a chat whose tool calls are numbered, so that a pair never differs by a provider's ids."""
    chat, ids, numbers = deepcopy(list(messages)), dict[str, str](), count()
    for message in chat:
        for call in message.get("tool_calls", ()):
            ids[call["id"]] = call_id(next(numbers))
            call["id"] = ids[call["id"]]
        if "tool_call_id" in message:
            message["tool_call_id"] = ids.get(message["tool_call_id"], message["tool_call_id"])
    return with_parsed_arguments(chat)
