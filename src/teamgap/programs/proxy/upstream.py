"""Sends a program's calls on to its provider, as an agent, so that they get a game's budget and fault handling."""

import asyncio
import re
import time
from bisect import bisect_left
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field, replace

import aiohttp
import orjson
from yarl import URL

from teamgap.core.events import Reply
from teamgap.core.rules.table import Question
from teamgap.models.base import Agent
from teamgap.models.providers.http import MOST_BYTES
from teamgap.models.spec import DEFAULT_OUTPUT_CAP, AgentSpec
from teamgap.programs.network.incoming import Incoming, for_a_read_body
from teamgap.programs.network.links import Link
from teamgap.programs.proxy.refitting import Fit, Fitter
from teamgap.secrets.keys import hide_keys
from teamgap.wire.billing.errands import LONGEST_REPLY
from teamgap.wire.billing.surcharges import Surcharges
from teamgap.wire.encoding import json_or_text
from teamgap.wire.faults import Fault, LastingLimit, classify
from teamgap.wire.format import Format
from teamgap.wire.request import Body, Request

_NOTICEABLE_SECONDS = 1.0
_CAPS = range(DEFAULT_OUTPUT_CAP, LONGEST_REPLY + 1, 1024)
_STATES_A_LIMIT = re.compile(r"max\w* ?tokens.*\b\d{4,6}\b", re.IGNORECASE)
_ROOM_TO_REASON = 32_768
_FIRST_POLL_SECONDS, _LONGEST_POLL_SECONDS = 0.05, 2.0


@dataclass
class Transfer:
    """One call on its way: what is sent, and what has come back."""

    wire: Format
    sent_as: Incoming | None
    """The simulated user's calls come by no connection."""
    body: Body
    request: Request
    written: Body
    """The body as the program wrote it. While nothing is changed, `body` is the very same object."""
    fit: Fit = field(default_factory=Fit)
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

    @property
    def incoming(self) -> Incoming:
        assert self.sent_as is not None
        return self.sent_as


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
        self._link, self._fitter = link, Fitter()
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
        transfer.fit.refits = self._fitter.known(transfer.wire, transfer.body, transfer.fit)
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
        wire, fit = transfer.wire, transfer.fit
        sent = fit.applied(wire.for_upstream(transfer.body, transfer.cap))
        response = await self._exchange(transfer, "POST", *_outgoing(transfer, sent))
        if response.status == 200:
            self._fitter.learn(wire, transfer.body, sent, fit)
            await self._wait_for_the_end(transfer)
            return _reply_in(transfer)
        fault = classify(response.status, response.headers, json_or_text(bytes(transfer.raw)))
        if _may_refuse_our_cap(transfer, fault):
            # The model cannot write so much, so what is reserved holds with no cap.
            if fault.kind != "overflow":
                self._own_limit = min(self._own_limit, transfer.cap or LONGEST_REPLY)
            transfer.cap = None
            return await self._attempt(transfer)
        if response.status in (400, 404, 422) and (
            refit := self._fitter.next_refit(wire, transfer.body, sent, fit, fault)
        ):
            fit.refits.append(refit)
            return await self._attempt(transfer)
        if fault.kind == "stop" and response.status not in (401, 403) and not isinstance(fault, LastingLimit):
            transfer.is_wrongly_set_up = True
            raise Fault("error", fault.message)
        raise fault

    async def _exchange(
        self, transfer: Transfer, method: str, url: URL, raw: bytes, headers: Mapping[str, str]
    ) -> aiohttp.ClientResponse:
        transfer.status, transfer.raw = 0, bytearray()
        try:
            async with self._link.send(method, url, raw, headers) as response:
                await _read(response, transfer)
        except (aiohttp.ClientError, ValueError) as error:
            raise self._link.route.broken_exchange(error) from None
        if self._link.route.is_refusal(response):
            raise self._link.route.refusal(response.status)
        return response

    async def _wait_for_the_end(self, transfer: Transfer) -> None:
        """Poll for a response that is made in the background, so that it is billed, logged and replayed whole."""
        url, pause = transfer.incoming.url, _FIRST_POLL_SECONDS
        unfinished = transfer.wire.unfinished_id(bytes(transfer.raw))
        while unfinished:
            await asyncio.sleep(pause)
            pause = min(2 * pause, _LONGEST_POLL_SECONDS)
            address = (url / unfinished).with_query(url.query)
            try:
                await self._exchange(transfer, "GET", address, b"", transfer.incoming.headers)
            except Fault:
                continue  # The work goes on at the provider, and the call's deadline ends the wait.
            if transfer.status == 200:
                unfinished = transfer.wire.unfinished_id(bytes(transfer.raw))
            elif transfer.status < 500 and transfer.status != 429:
                problem = f"the background response {unfinished} could not be fetched (HTTP {transfer.status})"
                raise Fault("stop", problem, maybe_billed=True)


def _reply_in(transfer: Transfer) -> Reply:
    wire, fit = transfer.wire, transfer.fit
    reply, transfer.response_id = wire.read_response(bytes(transfer.raw))
    if fit.stops:
        transfer.raw = bytearray(fit.cut_at_a_stop(wire, bytes(transfer.raw), reply))
        reply, _ = wire.read_response(bytes(transfer.raw))
    return replace(reply, altered=fit.altered)


def _outgoing(transfer: Transfer, body: Body) -> tuple[URL, bytes, Mapping[str, str]]:
    """Return the address, the body and the headers to send. With nothing to change, they are the program's own."""
    wire, incoming = transfer.wire, transfer.incoming
    url, raw = incoming.url, incoming.body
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
        # A reply that we must cut is passed on whole.
        if is_stream and transfer.on_chunk and not transfer.fit.stops:
            await transfer.on_chunk(chunk)
    if is_stream:
        transfer.raw = bytearray(transfer.wire.as_events(bytes(transfer.raw)))


def _transfer_of(question: Question) -> Transfer:
    assert isinstance(question, WireQuestion) and question.transfer is not None
    return question.transfer
