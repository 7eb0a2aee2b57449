"""Serves a program's requests while it plays one task."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from aiohttp import web
from multidict import CIMultiDict

from teamgap.core.events import Reply
from teamgap.core.rules.chat import Message
from teamgap.core.stored_programs.exchange import Exchange
from teamgap.programs.attribution.finder import SeatFinder
from teamgap.programs.network.incoming import Incoming
from teamgap.programs.proxy.passthrough import pass_through
from teamgap.programs.proxy.provider_state import ProviderState
from teamgap.programs.proxy.refitting import Fit
from teamgap.programs.proxy.responder import PendingCall, Responder, without_keys
from teamgap.programs.proxy.steering import Steering
from teamgap.programs.proxy.stopwatch import Stopwatch
from teamgap.programs.proxy.upstream import Transfer
from teamgap.programs.replay.masking import digest
from teamgap.secrets.keys import restore_keys_in, restore_keys_in_json
from teamgap.wire.encoding import parse
from teamgap.wire.faults import Fault
from teamgap.wire.format import Format
from teamgap.wire.request import Body, Request

_ENDED = "teamgap has ended this task."


class EndlessCalls(Exception):
    """The program kept calling."""


@dataclass
class _Delivery:
    """A response on its way to the program."""

    work: asyncio.Future[Exchange]
    transfer: Transfer
    http: web.BaseRequest
    """The latest request that asked for it."""
    is_delivered: bool = False

    @property
    def is_abandoned(self) -> bool:
        """Whether the program hung up before it had any of it."""
        connection = self.http.transport
        is_open = connection is not None and not connection.is_closing()
        return not (is_open or self.is_delivered or self.transfer.is_passed_on)


class TaskRun:
    def __init__(self, responder: Responder, steering: Steering, max_calls: int) -> None:
        self.responder, self.steering, self.max_calls = responder, steering, max_calls
        self._shared = responder.shared
        self.interruption: asyncio.Future[BaseException] = asyncio.get_running_loop().create_future()
        """Gets what ends the task before the program does: an outage, the budget's end, or an endless loop."""
        self.in_flight: set[asyncio.Future[Any]] = set()
        self.stopwatch = Stopwatch()
        """The program's own time. It stands still while a call waits for us or for a model."""
        self.chat: list[Message] = []
        """What the user and the program have said, if the task is a conversation."""
        self._finder = SeatFinder(self._shared.seats, responder.task_text)
        self._state = ProviderState(responder.held)
        self._deliveries: dict[str, list[_Delivery]] = defaultdict(list)
        self._ending: set[asyncio.Future[Exchange]] = set()
        self._requests = 0

    async def handle(self, incoming: Incoming) -> web.StreamResponse:
        """Answer one request of the program."""
        if self.interruption.done():
            return web.Response(status=400, text=_ENDED)
        try:
            if incoming.wire:
                return await self._handle_chat(incoming.wire, incoming)
            replayed = self._state.replayed_response(incoming)
            return await self._pass_through(incoming) if replayed is None else replayed
        except Exception as error:
            self.interrupt(error)
            return web.Response(status=400, text=_ENDED)

    def hear(self, message: str) -> None:
        """Take in the user's next message."""
        self.chat.append({"role": "user", "content": message})
        self.steering.task_texts.append(message)
        self._finder.hear(message)

    async def ask(self, asking: PendingCall) -> Reply:
        """Return the reply to a call of the simulated user. It is counted as the program's are, and never changed."""
        await self.settle()
        self._count_call()
        await asyncio.shield(self._start(asking))
        return next(call.reply for call in reversed(self.responder.calls) if call.seat == asking.seat)

    @contextmanager
    def waited_for(self) -> Iterator[None]:
        """Keep the task from ending before a request has, since its failure must keep the task from a score."""
        self.in_flight.add(ended := asyncio.get_running_loop().create_future())
        try:
            yield
        finally:
            self.in_flight.discard(ended)
            ended.set_result(None)

    async def settle(self) -> None:
        """Wait for the calls in flight. They are paid for, whatever became of the program."""
        while self.in_flight:
            await asyncio.wait(self.in_flight)

    @property
    def gave_up_on_us(self) -> bool:
        """Whether the program went without a reply that an outage or one of our queues had held up."""
        deliveries = (delivery for same in self._deliveries.values() for delivery in same)
        return any(not each.is_delivered and each.transfer.was_held_up for each in deliveries)

    async def _pass_through(self, incoming: Incoming) -> web.StreamResponse:
        with self.waited_for():
            response = await pass_through(self._shared.upstreams, incoming, self.stopwatch, self.responder.recorder())
            self._state.note(incoming, response)
            return response

    def _count_call(self) -> None:
        self._requests += 1
        if self._requests > self.max_calls:
            raise EndlessCalls

    async def _handle_chat(self, wire: Format, incoming: Incoming) -> web.StreamResponse:
        if self._ending:
            # The program has read these streams to their end, so this request may already depend on them.
            await asyncio.wait(self._ending)
        try:
            body = wire.body_of(incoming.path, incoming.url.query, dict(parse(incoming.body)))
            request = self.responder.held.read(wire, without_keys(body))
        except (ValueError, TypeError) as error:
            return web.Response(status=400, body=wire.error(f"teamgap cannot read this request: {error}"))
        self._count_call()
        if reason := self._state.why_not_followed(request):
            endpoint = self._shared.upstreams.caller(incoming, request.model).endpoint
            endpoint.stopped = f"teamgap cannot follow what the provider holds for the program: {reason}"
            raise Fault("stop", endpoint.stopped)
        asking, passes = self._asking(wire, body, request, incoming), wire.stream_filter(body)
        key, stream = digest(wire, body), web.StreamResponse()

        async def pass_on(chunk: bytes) -> None:
            if any(mark in chunk for mark in wire.last_events):
                self._ending.add(delivery.work)
            if delivery.http is not incoming.http or delivery.is_abandoned:
                return
            if not asking.transfer.is_passed_on:
                stream.headers.extend(asking.transfer.response_headers)
            asking.transfer.is_passed_on = delivery.is_delivered = True
            # A program that hangs up must not lose us a reply that is being paid for.
            with suppress(ConnectionError):
                await stream.prepare(incoming.http)
                if passed := passes(chunk):
                    await stream.write(passed)

        asking.transfer.on_chunk = pass_on
        delivery = self._sent_before(key, incoming) or self._send(key, asking, incoming)
        delivery.http = incoming.http
        exchange = await asyncio.shield(delivery.work)
        if asking.transfer.is_passed_on:
            await pass_on(b"")
            return stream
        if delivery.http is incoming.http and not delivery.is_abandoned:
            delivery.is_delivered = True
        return _response(wire, exchange, delivery.transfer, passes)

    def _asking(self, wire: Format, written: Body, request: Request, incoming: Incoming) -> PendingCall:
        """Find a request's seat, and make the condition's changes to it."""
        responder = self.responder
        seat = self._seat_of(request, incoming)
        seats, body = self._shared.seats.all, responder.held.with_written_turns(wire, written, request)
        sent = self.steering.request_of(wire, body, request, seat, seats, responder.calls)
        if sent is not body:
            # What a condition adds was stored without its secrets.
            sent = restore_keys_in(sent)
        as_sent = request if sent is body else responder.held.read(wire, sent)
        fit = Fit(as_sent.model != request.model, self.steering.has_changed, responder.held)
        transfer = Transfer(wire, incoming, sent, as_sent, written, fit)
        made_up, votes = self.steering.reply_for(request, seat, seats), self.steering.votes_for(seats[seat])
        return PendingCall(transfer, request, seat, made_up, votes)

    def _seat_of(self, request: Request, incoming: Incoming) -> int:
        followed = self.responder.held.turns.get(request.follows or "")
        if followed and not (request.system or incoming.agent):
            # Nothing says that another agent has taken the chat over.
            return followed.reply.seat
        return self._finder.seat_of(self._shared.masker.text(request.system, time.time()), request, incoming.agent)

    def _sent_before(self, key: str, incoming: Incoming) -> _Delivery | None:
        """Return the call that a program tired of waiting for and now sends again. It is paid for once."""
        same = self._deliveries[key]
        abandoned = next((each for each in same if each.is_abandoned), None)
        if abandoned is None and same and incoming.headers.get("x-stainless-retry-count", "0") != "0":
            return same[-1]
        return abandoned

    def _send(self, key: str, asking: PendingCall, incoming: Incoming) -> _Delivery:
        delivery = _Delivery(self._start(asking), asking.transfer, incoming.http)
        self._deliveries[key].append(delivery)
        return delivery

    def _start(self, asking: PendingCall) -> asyncio.Future[Exchange]:
        work = asyncio.ensure_future(self.responder.respond(asking))
        self.in_flight.add(work)
        self.stopwatch.pause()
        work.add_done_callback(self._ended)
        return work

    def _ended(self, work: asyncio.Future[Exchange]) -> None:
        self.in_flight.discard(work)
        self._ending.discard(work)
        self.stopwatch.resume()
        if not work.cancelled() and (error := work.exception()):
            self.interrupt(error)

    def interrupt(self, error: BaseException) -> None:
        """End the task before the program does."""
        # An outage outranks an endless loop, which may only be the program's way of retrying.
        if self.interruption.done() and isinstance(self.interruption.result(), EndlessCalls):
            self.interruption = asyncio.get_running_loop().create_future()
        if not self.interruption.done():
            self.interruption.set_result(error)


def _response(wire: Format, exchange: Exchange, transfer: Transfer, passes: Callable[[bytes], bytes]) -> web.Response:
    """Return a whole response, whether it has just arrived or was stored."""
    # A replayed response was stored without its secrets, and the program must get what the model wrote.
    raw, kind = restore_keys_in_json(exchange.response.encode()), exchange.facts["type"]
    if kind == wire.stream_type and exchange.facts["status"] == 200:
        raw = passes(wire.as_sent(raw)) + passes(b"")
    headers = CIMultiDict(transfer.response_headers or exchange.facts.get("headers", {}))
    headers.setdefault("Content-Type", kind)
    return web.Response(status=exchange.facts["status"], body=raw, headers=headers)
