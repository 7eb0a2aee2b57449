"""Forwards the requests that are not recorded: those that are no chat, and those made outside a task.

They are budgeted, tried again and billed as a chat call is.
"""

import time
from dataclasses import dataclass, field

import aiohttp
from aiohttp import web

from teamgap.core.events import Reply
from teamgap.core.rules.table import Question
from teamgap.engine.calls import Caller, Errand
from teamgap.engine.recorder import Recorder
from teamgap.models.base import Agent
from teamgap.models.spec import AgentSpec
from teamgap.programs.network.incoming import Incoming, for_a_read_body
from teamgap.programs.network.links import Link
from teamgap.programs.proxy.stopwatch import Stopwatch
from teamgap.programs.proxy.upstream import has_waited
from teamgap.programs.proxy.upstreams import Upstreams
from teamgap.wire.billing.errands import Order
from teamgap.wire.encoding import json_or_text
from teamgap.wire.faults import Fault, LastingLimit, classify


@dataclass
class _Forwarding:
    """One request on its way, and the response for the program."""

    incoming: Incoming
    order: Order
    stopwatch: Stopwatch
    response: web.Response | None = None
    attempts: int = 0
    was_held_up: bool = False
    began: float = field(default_factory=time.monotonic)


@dataclass(frozen=True, slots=True)
class _ForwardedQuestion(Errand):
    passage: _Forwarding | None = None


async def pass_through(
    upstreams: Upstreams, incoming: Incoming, stopwatch: Stopwatch, recorder: Recorder
) -> web.Response:
    """Forward a request, and bill it to the recorder's log. Raise Fault or BudgetSpent if it gets no answer."""
    passage = _Forwarding(incoming, _order_of(incoming), stopwatch)
    caller = _caller_for(upstreams, incoming, passage.order)
    stopwatch.pause()
    try:
        await recorder.pay(caller, _ForwardedQuestion([], most_usage=passage.order.most_usage(), passage=passage))
    finally:
        stopwatch.resume()
    connection = incoming.http.transport
    if passage.was_held_up and (connection is None or connection.is_closing()):
        raise Fault("error", f"the program stopped waiting for {incoming.path}, which an outage or a limit had held up")
    assert passage.response is not None
    return passage.response


def _order_of(incoming: Incoming) -> Order:
    provider = incoming.provider
    return provider.order.of(provider.free_paths, incoming.http.method, incoming.path, incoming.body)


def _caller_for(upstreams: Upstreams, incoming: Incoming, order: Order) -> Caller:
    if order.is_free:
        return upstreams.caller(incoming, "unbilled requests", _Forwarder, price="0/0")
    caller = upstreams.caller(incoming, order.model or order.path, _Forwarder)
    usage = order.most_usage()
    if caller.budget and (not usage or (caller.price.known and caller.price.cost(usage) is None)):
        caller.endpoint.stopped = f"--budget cannot hold, since {order.path} has no known price; run without it"
    return caller


class _Forwarder(Agent):
    def __init__(self, spec: AgentSpec, link: Link) -> None:
        super().__init__(spec)
        self._link = link

    async def __call__(self, question: Question) -> Reply:
        assert isinstance(question, _ForwardedQuestion) and question.passage is not None
        passage = question.passage
        if passage.attempts or has_waited(passage.began):
            passage.was_held_up = True
        passage.attempts += 1
        sent, raw = await self._exchange(passage)
        passage.response = web.Response(status=sent.status, body=raw, headers=for_a_read_body(sent.headers))
        if 300 <= sent.status < 400 or (sent.status < 300 and passage.order.is_free):
            return Reply("", cost=0.0)
        response = passage.order.read(raw)
        if sent.status < 300 and not response.get("error"):
            return passage.order.bill(response)
        fault = classify(sent.status, sent.headers, response if sent.status < 300 else json_or_text(raw))
        if fault.kind == "temporary" or isinstance(fault, LastingLimit) or sent.status in (401, 429):
            raise fault
        # It was turned away for what it held. That is for the program to handle.
        return Reply("", cost=0.0)

    async def _exchange(self, passage: _Forwarding) -> tuple[aiohttp.ClientResponse, bytes]:
        incoming, http = passage.incoming, passage.incoming.http
        # No limit on calls ends a loop of these requests, so they take the program's own time.
        passage.stopwatch.resume()
        try:
            async with self._link.send(http.method, incoming.url, incoming.body, incoming.headers) as sent:
                raw = await sent.read()
        except (aiohttp.ClientError, ValueError) as error:
            raise self._link.route.broken_exchange(error) from None
        finally:
            passage.stopwatch.pause()
        if self._link.route.is_refusal(sent):
            raise self._link.route.refusal(sent.status)
        return sent, raw
