"""What a wire format is: all that teamgap knows of one API."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from yarl import URL

from teamgap.core.events import Reply
from teamgap.wire import parts
from teamgap.wire.billing.errands import Order
from teamgap.wire.billing.surcharges import Surcharges, surcharges_in
from teamgap.wire.billing.usage import bill_in
from teamgap.wire.encoding import is_stream, parse
from teamgap.wire.faults import Fault, classify
from teamgap.wire.fields import first_at, listed, string, without
from teamgap.wire.hosted_results import MAY_HOLD_ONE
from teamgap.wire.replies import Completion, failure, finish_for, reply_of, with_bill
from teamgap.wire.request import Body, Item, Request

EVENT_STREAM = "text/event-stream"
NOT_SENT = "was not sent"
BRIEF_EFFORTS = (None, "none", "minimal", "low")
# Gateways pass it on in any format.
_CLAUDE_S_THINKING = re.compile(r'"signature":\s*"[^"]|"redacted_thinking"|"redactedContent"')
_MALFORMED = (LookupError, TypeError, AttributeError, ValueError, RecursionError)
# These say that the provider failed. Any other ending is the program's to interpret.
_FAILED = {"error", "abort", "aborted", "failed", "cancelled", "network_error", "insufficient_system_resource"}


def _with_scheme(address: str) -> str:
    return address if "://" in address else f"http://{address}"


@dataclass(frozen=True, kw_only=True)
class Provider:
    """Whose API a program's client speaks. The patterns match a whole host or path, and JavaScript must read them."""

    name: str
    """The kind of agent, by which its models are priced."""
    title: str
    variables: tuple[str, ...]
    """Where its clients look for its address."""
    address_in: Callable[[str], str] = _with_scheme
    """Returns the URL that they make of such a variable."""
    home: str = ""
    """Its one address, unless each account has another."""
    hosts: re.Pattern[str]
    """Its own. Every request to them is budgeted."""
    root: re.Pattern[str] = re.compile("/v1")
    """How its paths begin. The rest of a gateway's host may serve tools."""
    hosts_serve_tools: bool = False
    """So may the rest of its own hosts."""
    paid_paths: re.Pattern[str]
    """Beside those of its formats. At any other host, these count if the request names a model."""
    unread_paths: re.Pattern[str]
    """Those at which an agent may take its turn in no format of ours."""
    free_paths: re.Pattern[str]
    """Finds the paths that cost nothing to post to."""
    order: type[Order] = Order
    """Reads its requests that are not recorded."""


@dataclass(frozen=True, kw_only=True)
class Volatile:
    """The fields that a replay must tell apart, to know whether two requests are the same."""

    histories: tuple[str, ...]
    """They hold messages, or the parts of one."""
    call_ids: tuple[str, ...]
    """They tie a tool call to its result."""
    no_bearing: tuple[str, ...] = ()
    """They have no bearing on the reply."""
    held_history: tuple[str, ...] = ()
    """They name earlier turns, which the provider holds."""
    verbatim: tuple[str, ...] = ()
    """They are encoded, or name something that the provider holds, so nothing in them is renamed."""
    verbatim_types: tuple[str, ...] = ()
    """The same, for a whole part of a message, by its `type`."""
    cache_mark: str = ""
    sealed: re.Pattern[str]
    """Finds reasoning in a response that is signed or hidden, and so cannot be renamed."""
    bound: re.Pattern[str] = _CLAUDE_S_THINKING
    """Finds reasoning in a response that is valid only after the very request that it answered."""
    pieces: str
    """In a stream, the texts below this field are pieces of one text."""


class Format(ABC):
    name: ClassVar[str]
    """It is stored with each call."""
    title: ClassVar[str]
    provider: ClassVar[Provider]
    path: ClassVar[re.Pattern[str]]
    """Matches the whole path, without a slash at either end. A gateway may put anything in front."""
    has_common_path: ClassVar[bool] = False
    """A tool's server may have that path too, so only a request that names a model is taken for a call."""
    stream_type: ClassVar[str] = EVENT_STREAM
    """The content type of a streamed response."""
    volatile: ClassVar[Volatile]
    last_events: ClassVar[tuple[bytes, ...]]
    """A piece of a stream that holds one of these may be its last."""
    not_settings: ClassVar[tuple[str, ...]]
    """The fields that hold the conversation, or only label a request."""
    setting_fields: ClassVar[Mapping[str, Sequence[str]]]
    """Where a request holds `temperature`, `top_p`, `max_tokens`, an `effort`, and a `switch` for thinking."""
    id_field: ClassVar[str] = "id"
    history_field: ClassVar[str] = "messages"

    # Requests

    def body_of(self, path: str, query: Mapping[str, str], sent: Body) -> Body:
        """Return a request with what its address says, such as its model. All other methods take this form."""
        return sent

    def route(self, path: str, body: Body) -> tuple[str, Body]:
        """Return the encoded path and the JSON to send, for a request that arrived at `path`. It undoes `body_of`."""
        return path, body

    def headers_for(self, url: URL, headers: Mapping[str, str], raw: bytes, is_as_written: bool) -> Mapping[str, str]:
        """Return the headers with which to send `raw`, in the attempt at hand. A signature may need making anew."""
        return headers

    def read_request(self, body: Body) -> Request:
        """Raise ValueError if the body is no request of this format."""
        try:
            return self._request(body)
        except _MALFORMED as error:
            raise ValueError(f"the body is no request to {self.title} ({type(error).__name__}: {error})") from None

    @abstractmethod
    def _request(self, body: Body) -> Request: ...

    def history(self, body: Body) -> list[Body]:
        return listed(body.get(self.history_field, []), self.history_field)

    def settings(self, body: Body) -> Body:
        return without(body, *self.not_settings)

    def surcharges(self, body: Body) -> Surcharges:
        return surcharges_in(body)

    def setting(self, name: str, sent: Mapping[str, Any]) -> Any:
        return first_at(sent, *self.setting_fields.get(name, ()))

    def effort_change(self, effort: str, sent: Mapping[str, Any]) -> str | None:
        """Say what became of an effort, or return None if it went out as it was asked for."""
        switch, level = self.setting("switch", sent), self.setting("effort", sent)
        if effort == "none" and switch in ("disabled", False):
            return None
        if level is not None:
            return None if str(level).lower() == effort else f"was sent as {str(level).lower()}"
        return NOT_SENT if switch is None else "was sent only as thinking on or off"

    # Edits

    @abstractmethod
    def for_upstream(self, body: Body, cap: int | None) -> Body:
        """Return the body asking for its usage, and with `cap` on its output unless it has a cap of its own."""

    def with_model(self, body: Body, model: str) -> Body:
        return body | {"model": model}

    @abstractmethod
    def with_instructions(self, body: Body, text: str) -> Body:
        """Return the body with a text added to the end of its instructions."""

    @abstractmethod
    def with_note(self, body: Body, text: str) -> Body:
        """Return the body with a text added to the end of its history, before any reply that is begun."""

    def with_note_at(self, body: Body, text: str, place: int) -> Body:
        """Return the body with a note where `with_note` put it when the history had this length."""
        history = self.history(body)
        noted = self.with_note(body | {self.history_field: history[:place]}, text)
        return noted | {self.history_field: [*self.history(noted), *history[place:]]}

    def without_reasoning(self, body: Body) -> Body:
        """Return the body without the signed reasoning in its history."""
        history = self.history(body)
        unsigned = [message for message in map(parts.without_reasoning, history) if message]
        return body if unsigned == history else self.for_unsigned_history(body | {self.history_field: unsigned})

    def with_items(self, body: Body, items: Mapping[str, Body]) -> Body:
        """Return the body with these items of earlier responses in place of its references to them."""
        return body

    @abstractmethod
    def question(self, like: Body, text: str, tool: str = "") -> Body:
        """Return a request with the model, instructions and settings of `like`, one message, and no tool but `tool`."""

    def after_turn(self, body: Body, earlier: Body, said: Reply) -> Body:
        """Return a request that spells out the turn which it follows, for a response that the provider never held."""
        return body

    def for_unsigned_history(self, body: Body) -> Body:
        """Return a request that may go on from tool calls whose reasoning is not sent back."""
        return body

    def must_stream(self, body: Body, seconds: float) -> bool:
        """Return whether the provider demands a stream for a call that may take so long."""
        return False

    # Responses

    def as_events(self, stream: bytes) -> bytes:
        """Return a whole stream of `stream_type` as server-sent events, in which form it is read and stored."""
        return stream

    def as_sent(self, events: bytes) -> bytes:
        """Undo `as_events`."""
        return events

    def read_response(self, raw: bytes) -> tuple[Reply, str]:
        """Return the reply that a program got, streamed or not, and its id. Raise Fault if it holds none."""
        body = self.whole(raw)
        completion, bill = self._with_bill(body)
        if finish_for(completion.ending) is None and str(completion.ending).lower() not in _FAILED:
            completion = replace(completion, ending="stop")
        return reply_of(completion, bill, oversize=False), string(body.get(self.id_field))

    def unfinished_id(self, raw: bytes) -> str:
        """Return the id of a response that is still being made in the background, under the request's address."""
        return ""

    def output_items(self, raw: bytes) -> dict[str, Body]:
        """Return the items of a response that a later request may refer to, by their ids."""
        return {}

    def hosted_results(self, raw: bytes, reply: Reply) -> tuple[Item, ...]:
        """Return the results of the tools that the provider ran for a reply."""
        if not MAY_HOLD_ONE.search(raw):
            return ()
        return tuple(dict.fromkeys(self._hosted_results(self.whole(raw), reply.text)))

    def _hosted_results(self, body: Body, said: str) -> Iterable[Item]:
        return ()

    def read_reply(self, body: Body, oversize: bool) -> Reply:
        """Return the reply for a game, in which an unknown ending is a Fault too."""
        return reply_of(*self._with_bill(body), oversize)

    def whole(self, raw: bytes, oversize: bool = False) -> Body:
        """Return the body of a plain response. With `oversize`, a stream was cut off by us."""
        try:
            body = self._assembled(raw, oversize) if is_stream(raw) else dict(parse(raw))
        except _MALFORMED:
            raise Fault("temporary", f"the response could not be read: {raw[:200]!r}", maybe_billed=True) from None
        if body.get("error"):
            raise failure(body["error"], self.bill(body, wrote=False))
        return body

    def _with_bill(self, body: Body) -> tuple[Completion, Reply]:
        try:
            completion = self._completion(body)
        except (LookupError, TypeError, AttributeError):
            raise with_bill(classify(200, {}, f"no reply in {body}"), self.bill(body, wrote=False)) from None
        return completion, self.bill(body, wrote=bool(completion.text or completion.reasoning or completion.tool_calls))

    @abstractmethod
    def _assembled(self, raw: bytes, oversize: bool) -> Body:
        """Return the body that a plain call would have given in place of a stream."""

    @abstractmethod
    def _completion(self, body: Body) -> Completion: ...

    def bill(self, body: Body, wrote: bool) -> Reply:
        """Return an empty reply with what a whole response was billed."""
        return bill_in(body, wrote)

    def stream_filter(self, body: Body) -> Callable[[bytes], bytes]:
        """Return a function from each chunk of a stream to the bytes to pass on: only what `body` asked for.

        An empty chunk ends the stream.
        """
        return lambda chunk: chunk

    @abstractmethod
    def response(self, body: Body, text: str, tool: str = "") -> bytes:
        """Return a free response to `body` that says `text`, or calls `tool` with it, streamed if the body asks so."""

    @abstractmethod
    def error(self, message: str) -> bytes:
        """Return the body of an error."""
