"""Keeps up with what a provider holds for one play, also through the requests that are no chat."""

from aiohttp import web

from teamgap.programs.network.incoming import Incoming
from teamgap.programs.proxy.responder import without_keys
from teamgap.secrets.keys import restore_keys_in_json
from teamgap.wire.billing.errands import object_in
from teamgap.wire.conversations import change_by, is_about_a_conversation
from teamgap.wire.encoding import encode
from teamgap.wire.held import HeldState
from teamgap.wire.request import Request


class ProviderState:
    def __init__(self, held: HeldState) -> None:
        self._held = held
        self._known: set[str] = set()
        """The conversations whose every item was seen."""

    def why_not_followed(self, request: Request) -> str:
        """Say what a request draws on that teamgap cannot know, or return ""."""
        if request.references:
            return f"its item_reference {request.references[0]} is to no response of this task; send the item itself"
        if request.conversation and request.conversation not in self._known:
            return (
                f"its conversation {request.conversation} was not created in this task, or had an item deleted; "
                "create one for each task"
            )
        return ""

    def replayed_response(self, incoming: Incoming) -> web.Response | None:
        """Answer a request for a response that the provider may have forgotten, or never held."""
        turn = self._held.turns.get(incoming.path.rpartition("/")[2])
        if incoming.http.method != "GET" or turn is None or turn.is_live or "stream" in incoming.url.query:
            return None
        raw = encode(turn.wire.whole(turn.exchange.response.encode()))
        return web.Response(body=restore_keys_in_json(raw), content_type="application/json")

    def note(self, incoming: Incoming, response: web.Response) -> None:
        """Take in what a request did to a conversation."""
        if not (is_about_a_conversation(incoming.path) and response.status == 200 and isinstance(response.body, bytes)):
            return
        sent = without_keys(object_in(incoming.body))
        if (change := change_by(incoming.http.method, incoming.path, sent, object_in(response.body))) is None:
            return
        if change.is_new:
            self._known.add(change.conversation)
        if change.added:
            self._held.add_to_conversation(change.conversation, change.added)
        else:
            self._known.discard(change.conversation)
