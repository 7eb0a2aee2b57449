"""Reads a run as one export row for each episode."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from teamgap.core.errors import StoreError
from teamgap.core.events import Said, written_by_user
from teamgap.core.results import Result
from teamgap.core.stored_programs.answer_judge import CRITERIA
from teamgap.core.traits import traits_of
from teamgap.exports.game_record import RECORD_KEYS, game_record
from teamgap.reporting.archive import damage, grader_named
from teamgap.stats.measurable import measured
from teamgap.store.reader import Store
from teamgap.store.votes import is_extra_vote, tallies


def episode_rows(folder: Path, judge: str | None, with_messages: bool) -> Iterator[dict[str, Any]]:
    """Yield a row for each episode. From a damaged store, every row that can be read comes before the error."""
    with Store(folder) as store:
        grader = grader_named(store, judge)
        for result in measured(store.results(grader, detail=bool(store.metadata.seats))):
            row = _row(result)
            if is_extra_vote(store, result):
                # A mean by condition must not take the extra votes for the solo rung.
                row["condition"] += "+vote"
            if with_messages:
                row |= _transcript(store, result)
            yield row
        for result in tallies(store, measured(store.results(grader))):
            row = _row(result)
            if with_messages:
                row["messages"] = []
            yield row
        if problems := damage(store):
            raise StoreError(problems[0])


def _row(result: Result) -> dict[str, Any]:
    """Return an episode's row. A program's has its answer too, and what each seat used, replayed calls included."""
    if traits_of(result.plan.team).is_seated_by_user:
        return result.row()
    detail = result.grade.detail
    row = result.row() | {"answer": detail.get("answer"), "expected": detail.get("expected")}
    if CRITERIA in detail:
        row[CRITERIA] = detail[CRITERIA]
    for key in ("model", "calls", "cost"):
        row[f"seat_{key}"] = {seat["name"]: seat[key] for seat in detail.get("seats", [])}
    return row


def _transcript(store: Store, result: Result) -> dict[str, Any]:
    """Return an episode's messages, and a game's record. A program has none: its notes hold its tools' traffic."""
    plan = result.plan
    is_game, names = traits_of(plan.team).is_seated_by_user, store.metadata.seat_names(plan.env)
    try:
        events = store.events(plan.id, prompt_at=-1)
        record = game_record(store, result, events) if is_game else {}
    except StoreError:
        store.unreadable.add(plan.id)
        return dict.fromkeys(["messages", *RECORD_KEYS] if is_game else ["messages"])
    users = written_by_user(events)
    said = {index: each for index, each in events.items() if isinstance(each, Said)}
    messages = [_message(each, len(plan.team), names, index in users) for index, each in said.items()]
    return {"messages": messages, **record}


def _message(said: Said, seats: int, names: Sequence[str], is_the_users: bool) -> dict[str, Any]:
    """Return a message as it is exported. The keys beyond `seat` and `text` appear only where they say something."""
    message: dict[str, Any] = {"seat": said.seat, "text": said.text}
    if names:
        message |= {"name": names[said.seat], "to": list(said.to), "to_names": [names[each] for each in said.to]}
    elif len(said.to) < seats - 1:
        message["to"] = list(said.to)
    if said.scripted:
        message["scripted"] = True
    if is_the_users:
        message["by_user"] = True
    return message
