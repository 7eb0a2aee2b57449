"""Follows what a provider holds for one episode: earlier responses, their items, and conversations."""

from dataclasses import dataclass, replace
from functools import cached_property

from teamgap.core.events import MUTED_AUTHOR, USER, Reply
from teamgap.core.stored_programs.exchange import Exchange
from teamgap.wire.fields import BREAK
from teamgap.wire.format import Format
from teamgap.wire.request import Body, Item, Request


@dataclass(frozen=True)
class HeldTurn:
    wire: Format
    exchange: Exchange
    request: Request
    """With all of its history."""
    reply: Reply
    is_live: bool = False
    """The provider gave it in this very play. One that was replayed, it may have forgotten."""

    @property
    def is_written(self) -> bool:
        """Whether no model wrote it, so that no provider ever held it."""
        return self.reply.author in (USER, MUTED_AUTHOR)

    @cached_property
    def items(self) -> dict[str, Body]:
        return self.wire.output_items(self.exchange.response.encode()) if self.exchange.response else {}


@dataclass(frozen=True)
class _History:
    system: str = ""
    items: tuple[Item, ...] = ()
    last_response: str | None = None


class HeldState:
    def __init__(self) -> None:
        self.turns: dict[str, HeldTurn] = {}
        """By the id of the response."""
        self._conversations: dict[str, _History] = {}

    def add(self, turn: HeldTurn) -> None:
        if response_id := turn.exchange.facts.get("id"):
            self.turns[response_id] = turn
            if turn.request.conversation:
                self._conversations[turn.request.conversation] = self._after(response_id)

    def add_to_conversation(self, conversation: str, added: Request) -> None:
        """Take in what the program put into a conversation itself."""
        held = self._conversations.get(conversation, _History())
        system = added.held_system or held.system
        self._conversations[conversation] = replace(held, system=system, items=(*held.items, *added.items))

    def read(self, wire: Format, body: Body) -> Request:
        """Return a request with all that it only names. Raise ValueError if the body is no request."""
        request = wire.read_request(body)
        if request.references:
            request = wire.read_request(wire.with_items(body, self._items()))
        held = self._conversations.get(request.conversation) or self._after(request.follows)
        if held == _History():
            return request
        names = {call.id: call.name for item in held.items for call in item.tool_calls}
        items = (replace(item, tool=item.tool or names.get(item.call_id, "")) for item in request.items)
        request = replace(request, items=(*held.items, *items), follows=held.last_response)
        if request.held_system or not held.system:
            return request
        return replace(request, system=BREAK.join(filter(None, (request.system, held.system))), held_system=held.system)

    def with_written_turns(self, wire: Format, body: Body, request: Request) -> Body:
        """Spell out what a request names, if no provider ever held it."""
        turn = self.turns.get(request.follows or "")
        if turn and turn.is_written:
            body = wire.after_turn(body, turn.exchange.request, turn.reply)
        written = {name: item for turn in self.turns.values() if turn.is_written for name, item in turn.items.items()}
        if written and not written.keys().isdisjoint(wire.read_request(body).references):
            body = wire.with_items(body, written)
        return body

    def spelled_out(self, wire: Format, body: Body) -> Body:
        """Return a request that names nothing which the provider must still hold."""
        turns = dict(self.turns)
        while turn := turns.pop(wire.read_request(body).follows or "", None):
            body = wire.after_turn(body, turn.exchange.request, turn.reply)
        return wire.without_reasoning(wire.with_items(body, self._items()))

    def names_a_replayed_id(self, text: str) -> bool:
        replayed = (turn for turn in self.turns.values() if not turn.is_live)
        return any(name in text for turn in replayed for name in (turn.exchange.facts["id"], *turn.items))

    def _items(self) -> dict[str, Body]:
        return {name: item for turn in self.turns.values() for name, item in turn.items.items()}

    def _after(self, response_id: str | None) -> _History:
        if (turn := self.turns.get(response_id or "")) is None:
            return _History()
        said = Item("assistant", turn.reply.text, tool_calls=turn.reply.tool_calls)
        return _History(turn.request.held_system, (*turn.request.items, said), response_id)
