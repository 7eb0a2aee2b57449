"""What a model was sent, in parts for a reader, and what a condition changed in it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from teamgap.core.events import MUTED_AUTHOR, USER, Event, is_passed_on
from teamgap.core.fixes.interventions import (
    TASK_AS_GIVEN,
    AddInstructions,
    PassTask,
    ShareToolResults,
    SwapModel,
    interventions_of,
    only,
)
from teamgap.core.plan import Plan
from teamgap.core.stored_programs.names import ASKED_ALONE, ONE_CALL, POOLED_RESULTS
from teamgap.core.trace import ModelCall
from teamgap.core.wording import counted
from teamgap.reporting.wording import without_its_middle

_FIRST_PARTS, _LAST_PARTS = 3, 8


class Part(NamedTuple):
    title: str
    text: str


def parts_of(call: ModelCall) -> list[Part]:
    parts = []
    for message in call.messages:
        calls = ["{name}({arguments})".format_map(each["function"]) for each in message.get("tool_calls", ())]
        title = f"{message['role']} {message.get('name', '')}"
        parts.append(Part(title.strip(), "\n".join([message["content"] or "", *calls]).strip()))
    if call.tools:
        after_system = int(bool(parts) and parts[0].title == "system")
        parts.insert(after_system, Part("tools offered", ", ".join(tool.name for tool in call.tools)))
    return parts


def shortened(parts: Sequence[Part], most_of_each: int) -> list[Part]:
    """Keep the instructions and the end of a long chat, and mark what is left out."""
    if (between := len(parts) - _FIRST_PARTS - _LAST_PARTS) > 1:
        parts = [*parts[:_FIRST_PARTS], Part(f"[{counted(between, 'message')} left out]", ""), *parts[-_LAST_PARTS:]]
    return [Part(title, without_its_middle(text, most_of_each)) for title, text in parts]


def entry_of(call: ModelCall, events: Mapping[int, Event]) -> int:
    """Return the index of the entry that shows a call's reply. One that was passed on whole shows as that message."""
    return call.index + 1 if is_passed_on(call.reply, events.get(call.index + 1)) else call.index


def changes_to(call: ModelCall, plan: Plan) -> list[Part]:
    """Return what a program's condition changed in a request, each with the text that it put in."""
    changes = [Part("Added to its instructions", each.text) for each in only(AddInstructions, call.interventions)]
    if only(SwapModel, call.interventions):
        changes.append(Part("Its model was set to", call.model))
    headings = _headings_added_by(plan)
    for text in (message["content"] for message in call.messages if message["role"] in ("user", "tool")):
        for heading in headings:
            _, opening, rest = text.partition(f"{heading}\n\n")
            if opening:
                changes.append(Part("Added to what it was sent", opening + rest))
        if plan.changes.get("who") == ONE_CALL and text.endswith(ASKED_ALONE):
            changes.append(
                Part("This request is teamgap's own: the task, with every tool result that the team got", "")
            )
    if call.reply.author == USER:
        changes.append(Part("The request was not sent, and the user wrote the reply", ""))
    elif call.reply.author == MUTED_AUTHOR:
        changes.append(Part("The agent is muted: its request was not sent, and a neutral line is its reply", ""))
    return changes


def _headings_added_by(plan: Plan) -> list[str]:
    """A program that has taken up a fix writes its heading itself."""
    interventions, headings = interventions_of(plan), []
    if plan.sight == "pooled" or only(ShareToolResults, interventions):
        headings.append(POOLED_RESULTS)
    if only(PassTask, interventions):
        headings.append(TASK_AS_GIVEN)
    return headings
