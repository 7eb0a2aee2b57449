"""Sends a program's calls on to its provider, as an agent, so that they get a game's budget and fault handling."""

import re
import time
from bisect import bisect_left
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace
from uuid import uuid4

import aiohttp
import orjson
from yarl import URL

from teamgap.core.events import Reply
from teamgap.core.rules.table import Question
from teamgap.engine.agent_pool import AgentPool
from teamgap.engine.calls import Caller
from teamgap.engine.recorder import Recorder
from teamgap.models.base import Agent
from teamgap.models.pricing.prices import Price
from teamgap.models.providers.http import MOST_BYTES
from teamgap.models.spec import DEFAULT_OUTPUT_CAP, AgentSpec, spec_from
from teamgap.programs.network.incoming import Incoming, for_a_read_body
from teamgap.programs.network.links import Link, Links
from teamgap.secrets.keys import hide_keys
from teamgap.secrets.urls import public_url
from teamgap.wire.encoding import json_or_text
from teamgap.wire.errands import LONGEST_REPLY
from teamgap.wire.faults import Fault, LastingLimit, classify
from teamgap.wire.format import Format
from teamgap.wire.request import Body, Request
from teamgap.wire.surcharges import Surcharges

_NOTICEABLE_SECONDS = 1.0
_CAPS = range(DEFAULT_OUTPUT_CAP, LONGEST_REPLY + 1, 1024)
_STATES_A_LIMIT = re.compile(r"max\w* ?tokens.*\b\d{4,6}\b", re.IGNORECASE)
_ROOM_TO_REASON = 32_768


@dataclass
class Transfer:
    """One call on its way: what is sent, and what has come back."""

    wire: Format
    incoming: Incoming
    body: Body
    request: Request
    written: Body
    """The body as the program wrote it. While nothing is changed, `body` is the very same object."""
    on_chunk: Callable[[bytes], Awaitable[None]] | None = None
    """Gets each piece of a stream as it arrives."""
    status: int = 0
    content_type: str = ""
    response_headers: Mapping[str, str] = field(default_factory=dict)
    raw: bytearray = field(default_factory=bytearray)
    """Once it is whole, a stream is held as server-sent events."""
    response_id: str = ""
    is_passed_on: bool = False
    """The program has had a part of it, so it cannot be tried again."""
    is_outage: bool = False
    """Its last attempt failed through the provider's own trouble."""
    is_wrongly_set_up: bool = False
    """It was refused for its model, its address or a setting. Unless the program gets past that, play must stop."""
    was_held_up: bool = False
    """It was tried again, or waited noticeably in one of our queues."""
    reply_holds_key: bool = False
    cap: int | None = None
    """The cap that a budget adds to the output of each choice, in the attempt at hand."""
    has_all_room: bool = False
    """That cap is the highest that the budget could pay for."""
    began: float = field(default_factory=time.monotonic)


@dataclass(frozen=True, slots=True)
class WireQuestion(Question):
    transfer: Transfer | None = None


def question_for(transfer: Transfer, seat: int) -> WireQuestion:
    """Return a transfer as a question. Its messages serve only to bound its cost."""
    return WireQuestion(transfer.request.messages(), seat, tools=transfer.request.tools, transfer=transfer)


class Upstream(Agent):
    """One model that a program calls."""

    def __init__(self, spec: AgentSpec, link: Link) -> None:
        super().__init__(spec)
        self._link = link
        self._own_limit = LONGEST_REPLY
        """What the model is known not to exceed. A cap of that or more is not sent."""

    @property
    def is_capped_by_budget(self) -> bool:
        """Each transfer has a cap of its own, which `_check_whole` sees to."""
        return False

    def surcharges(self, question: Question) -> Surcharges:
        transfer = _transfer_of(question)
        return transfer.wire.surcharges(transfer.body)

    def most_output_tokens_for(self, question: Question, fits: Callable[[int], bool]) -> int | None:
        """Also choose the transfer's cap. A high one leaves less of the budget to the calls beside it."""
        transfer = _transfer_of(question)
        if transfer.request.max_tokens or not self.spec.budgeted:
            return transfer.request.max_tokens
        choices, cap = transfer.request.choices, DEFAULT_OUTPUT_CAP
        if self.writes_at_length:
            cap = LONGEST_REPLY
        elif transfer.request.thinks_at_length:
            cap += _ROOM_TO_REASON
        transfer.has_all_room = self.writes_at_length
        if not fits(cap * choices):
            fitting = bisect_left(_CAPS, True, key=lambda each: not fits(each * choices))
            cap, transfer.has_all_room = _CAPS[max(0, fitting - 1)], True
        transfer.cap = cap if cap < self._own_limit else None
        return min(cap, self._own_limit) * choices

    async def __call__(self, question: Question) -> Reply:
        transfer = _transfer_of(question)
        if transfer.is_passed_on:
            raise Fault("error", "the stream broke off after the program had read a part of it")
        if transfer.is_outage or has_waited(transfer.began):
            transfer.was_held_up = True
        try:
            reply = await self._attempt(transfer)
        except Fault as fault:
            transfer.is_outage = fault.kind == "temporary"
            if fault.kind == "cut-off":
                self._check_whole(transfer, replace(fault.billed or Reply(""), finish="length"))
            raise
        self._check_whole(transfer, reply)
        said = [reply.text, reply.reasoning, *(call.arguments for call in reply.tool_calls)]
        transfer.reply_holds_key = any(hide_keys(text) != text for text in said)
        return reply

    def _check_whole(self, transfer: Transfer, reply: Reply) -> None:
        """Raise Fault for a reply that our cap may have cut off. The program alone would not have got it."""
        if transfer.cap is None:
            return
        # Only the first choice is read.
        another_is_cut = transfer.request.choices > 1 and reply.usage.get("output", 0) >= transfer.cap
        if reply.finish != "length" and not another_is_cut:
            return
        cut = f"a reply was cut off at {transfer.cap:,} tokens"
        if transfer.has_all_room:
            raise Fault("stop", f"{cut}, which is all that the budget had room for; raise --budget", billed=reply)
        self.writes_at_length = transfer.is_outage = True
        if transfer.is_passed_on:
            raise Fault("error", f"{cut}, which --budget had set; run it again, and it gets more", billed=reply)
        raise Fault("temporary", f"{cut}, which --budget had set", billed=reply)

    async def _attempt(self, transfer: Transfer) -> Reply:
        transfer.status, transfer.raw = 0, bytearray()
        try:
            async with self._link.send("POST", *_outgoing(transfer)) as response:
                await _read(response, transfer)
        except (aiohttp.ClientError, ValueError) as error:
            raise self._link.route.broken_exchange(error) from None
        if self._link.route.is_refusal(response):
            raise self._link.route.refusal(response.status)
        if response.status == 200:
            reply, transfer.response_id = transfer.wire.read_response(bytes(transfer.raw))
            return reply
        fault = classify(response.status, response.headers, json_or_text(bytes(transfer.raw)))
        if _may_refuse_our_cap(transfer, fault):
            # The model cannot write so much, so what is reserved holds with no cap.
            if fault.kind != "overflow":
                self._own_limit = min(self._own_limit, transfer.cap or LONGEST_REPLY)
            transfer.cap = None
            return await self._attempt(transfer)
        if fault.kind == "stop" and response.status not in (401, 403) and not isinstance(fault, LastingLimit):
            transfer.is_wrongly_set_up = True
            raise Fault("error", fault.message)
        raise fault


def _outgoing(transfer: Transfer) -> tuple[URL, bytes, Mapping[str, str]]:
    """Return the address, the body and the headers to send. With nothing to change, they are the program's own."""
    wire, incoming = transfer.wire, transfer.incoming
    url, raw, body = incoming.url, incoming.body, wire.for_upstream(transfer.body, transfer.cap)
    if body is not transfer.written:
        path, fields = wire.route(incoming.path, body)
        raw = orjson.dumps(fields)
        if path != incoming.path:
            url = url.with_path(path, encoded=True, keep_query=True)
    return url, raw, wire.headers_for(url, incoming.headers, raw, is_as_written=body is transfer.written)


def has_waited(began: float) -> bool:
    """Return whether a request has stood in our queues for long enough that a program may give up on it."""
    return time.monotonic() - began > _NOTICEABLE_SECONDS


def _may_refuse_our_cap(transfer: Transfer, fault: Fault) -> bool:
    """Whether a bad request names a limit on tokens that our cap may have passed."""
    if transfer.cap is None or transfer.status not in (400, 422) or isinstance(fault, LastingLimit):
        return False
    return fault.kind == "overflow" or bool(_STATES_A_LIMIT.search(fault.message))


async def _read(response: aiohttp.ClientResponse, transfer: Transfer) -> None:
    transfer.status, transfer.content_type = response.status, response.content_type
    transfer.response_headers = for_a_read_body(response.headers)
    is_stream = response.status == 200 and response.content_type == transfer.wire.stream_type
    while chunk := await response.content.readany():
        transfer.raw += chunk
        if len(transfer.raw) > MOST_BYTES:
            raise Fault("error", f"the response is longer than {MOST_BYTES // 2**20} MB", maybe_billed=True)
        if is_stream and transfer.on_chunk:
            await transfer.on_chunk(chunk)
    if is_stream:
        transfer.raw = bytearray(transfer.wire.as_events(bytes(transfer.raw)))


def _transfer_of(question: Question) -> Transfer:
    assert isinstance(question, WireQuestion) and question.transfer is not None
    return question.transfer


class Upstreams:
    """The models that a program turns out to call."""

    def __init__(self, agent_pool: AgentPool, prices: Mapping[str, str]) -> None:
        self._agent_pool, self._prices = agent_pool, prices
        self.links = Links()
        self._callers: dict[tuple[URL, str, str, object], Caller] = {}
        self._outside: Recorder | None = None
        self.has_failed_outside = False
        """A request that belongs to no task got no answer. The program or the scorer may have gone on without it."""
        agent_pool.closing.push_async_callback(self.links.close)

    @property
    def is_stopped(self) -> bool:
        return any(caller.endpoint.stopped for caller in self._callers.values())

    def caller(
        self, incoming: Incoming, model: str, kind: Callable[[AgentSpec, Link], Agent] = Upstream, price: str = ""
    ) -> Caller:
        link, provider = self.links.to(incoming.url), incoming.provider.name
        key = (link.origin, provider, model, kind)
        if key not in self._callers:
            # A program may spend while it is imported, before any plan is stored.
            self._agent_pool.open()
            price = price or self._prices.get(model, "")
            spec = self._agent_pool.capped(spec_from(provider, model, {"price": price} if price else {}, ""))
            spec = replace(spec, served_at=public_url(str(incoming.url)))
            caller = self._callers[key] = self._agent_pool.new_caller(kind(spec, link))
            if self._agent_pool.budget and not Price(spec).known:
                caller.endpoint.stopped = (
                    f"--budget needs the price of {model}, which is unknown; in the system file, add "
                    f"prices: {{{model}: INPUT/OUTPUT}}, in dollars for a million tokens"
                )
        return self._callers[key]

    def outside_recorder(self) -> Recorder:
        """Return the log that is billed for the requests which belong to no episode."""
        if self._outside is None:
            self._agent_pool.open()
            store = self._agent_pool.store
            # Each command has its own, since a merge keeps one log of each name.
            log = store.open_log(None, f"outside tasks {uuid4().hex}")
            store.settle(log, "done")
            self._outside = Recorder(store, log, {}, 0, None, lambda _: None)
        return self._outside
