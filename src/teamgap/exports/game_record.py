"""All that a game's score and metrics follow from, in the same form for every game."""

from typing import Any

from teamgap.core.events import Asked, Event, Noted, Reply
from teamgap.core.results import Result
from teamgap.store.reader import Store

RECORD_KEYS = ("instance_data", "condition_settings", "baselines", "notes", "replies", "judge_replies", "grade_detail")
"""Their values have no fixed shape, so they cannot be spread over a table's columns."""


def game_record(store: Store, result: Result, events: dict[int, Event]) -> dict[str, Any]:
    """Return the value of each of RECORD_KEYS. None needs the game's code."""
    plan = result.plan
    return {
        "instance_data": store.instance_data(plan),
        "condition_settings": plan.changes,
        "baselines": result.baselines,
        "notes": [
            {"event": index, "kind": event.kind, "data": event.data}
            for index, event in events.items()
            if isinstance(event, Noted)
        ],
        "replies": _replies(events),
        "judge_replies": _judge_replies(store, result),
        "grade_detail": store.result(plan.id, result.grader).grade.detail,
    }


def _judge_replies(store: Store, result: Result) -> list[str]:
    plan, grader = result.plan, result.grader
    log = store.events(plan.id, grader, store.scoring_pass(plan.id, grader), prompt_at=-1)
    if not log and plan.parent and plan.rewritten is None and not result.play.calls:
        # The game ended before the cut, so the fork took over its parent's grade.
        return _judge_replies(store, store.result(plan.parent, grader, detail=False))
    return [event.text for event in log.values() if isinstance(event, Reply)]


def _replies(events: dict[int, Event]) -> list[dict[str, Any]]:
    """Return what the seats wrote, before the rules read it."""
    replies = []
    questions: dict[int, dict[str, Any]] = {}
    for index, event in events.items():
        if isinstance(event, Asked):
            questions[event.seat] = {"step": event.step, "turn": event.turn}
        elif isinstance(event, Reply):
            reply = {"event": index, "seat": event.seat, **questions.get(event.seat, {}), "text": event.text}
            if event.tool_calls:
                reply["tool_calls"] = [{"name": call.name, "arguments": call.arguments} for call in event.tool_calls]
            replies.append(reply)
    return replies
