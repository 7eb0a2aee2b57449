"""The calls in an episode of a user's program, as the viewer shows them. It reads the store, and runs no program."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from teamgap.core.events import MUTED_AUTHOR, USER, Event, Reply, Said
from teamgap.core.fixes.interventions import AddInstructions, SwapModel, only
from teamgap.core.plan import Plan
from teamgap.core.stored_programs.names import ASKED_ALONE, ONE_CALL, POOLED_RESULTS
from teamgap.core.trace import ModelCall
from teamgap.store.reader import Store
from teamgap.store.traces import stored_requests


@dataclass(frozen=True)
class ShownCall:
    number: int
    """Its place among the episode's calls, from 1, in the order in which they ended."""
    index: int
    """The index of its reply in the log."""
    reply: Reply
    model: str
    request: Sequence[tuple[str, str]]
    """The request's parts, each with its title."""
    changes: Sequence[tuple[str, str]]
    """What the condition changed, each with the text that it put in."""
    is_replayed: bool


def calls_of(store: Store, plan: Plan, events: Mapping[int, Event]) -> dict[int, ShownCall]:
    """Return a program's calls, each by the index of the entry that shows its reply. A game has none."""
    calls: dict[int, ShownCall] = {}
    for number, call in enumerate(stored_requests(store, plan, events), 1):
        reply = call.reply
        is_replayed = reply.replayed and reply.author not in (USER, MUTED_AUTHOR)
        is_passed_on = isinstance(events.get(call.index + 1), Said) and not reply.tool_calls
        shown = ShownCall(number, call.index, reply, call.model, _parts(call), _changes(plan, call), is_replayed)
        calls[call.index + 1 if is_passed_on else call.index] = shown
    return calls


def _changes(plan: Plan, call: ModelCall) -> list[tuple[str, str]]:
    changes = [("Added to its instructions", each.text) for each in only(AddInstructions, call.interventions)]
    if only(SwapModel, call.interventions):
        changes.append(("Its model was set to", call.model))
    for text in (message["content"] for message in call.messages if message["role"] in ("user", "tool")):
        _, opening, rest = text.partition(f"{POOLED_RESULTS}\n\n")
        if opening:
            changes.append(("Added to its messages", opening + rest))
        if plan.changes.get("who") == ONE_CALL and text.endswith(ASKED_ALONE):
            changes.append(("This request is teamgap's own: the task, with every tool result that the team got", ""))
    if call.reply.author == USER:
        changes.append(("The request was not sent, and the user wrote the reply", ""))
    elif call.reply.author == MUTED_AUTHOR:
        changes.append(("The seat is muted: its request was not sent, and a neutral line is its reply", ""))
    return changes


def _parts(call: ModelCall) -> list[tuple[str, str]]:
    parts = []
    for message in call.messages:
        calls = ["{name}({arguments})".format_map(each["function"]) for each in message.get("tool_calls", ())]
        title = f"{message['role']} {message.get('name', '')}"
        parts.append((title.strip(), "\n".join([message["content"], *calls]).strip()))
    if call.tools:
        after_system = int(bool(parts) and parts[0][0] == "system")
        parts.insert(after_system, ("tools offered", ", ".join(tool.name for tool in call.tools)))
    return parts
