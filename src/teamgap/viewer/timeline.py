"""The calls in an episode of a user's program, as the viewer shows them. It reads the store, and runs no program."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from teamgap.core.events import MUTED_AUTHOR, USER, Event, Reply
from teamgap.core.plan import Plan
from teamgap.reporting.requests import Part, changes_to, entry_of, parts_of
from teamgap.store.reader import Store
from teamgap.store.traces import stored_requests


@dataclass(frozen=True)
class ShownCall:
    number: int
    """Its turn, from 1. Calls take their turns in the order in which they ended."""
    index: int
    """The index of its reply in the log."""
    reply: Reply
    model: str
    request: Sequence[Part]
    changes: Sequence[Part]
    """What the condition changed, each with the text that it put in."""
    is_replayed: bool


def calls_of(store: Store, plan: Plan, events: Mapping[int, Event]) -> dict[int, ShownCall]:
    """Return a program's calls, each by the index of the entry that shows its reply. A game has none."""
    calls: dict[int, ShownCall] = {}
    for number, call in enumerate(stored_requests(store, plan, events), 1):
        reply = call.reply
        is_replayed = reply.replayed and reply.author not in (USER, MUTED_AUTHOR)
        shown = ShownCall(number, call.index, reply, call.model, parts_of(call), changes_to(call, plan), is_replayed)
        calls[entry_of(call, events)] = shown
    return calls
