"""Finds the response to each of a task's calls, in a recording or else at the provider, and logs it."""

import asyncio
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import orjson

from teamgap.core.events import MUTED_AUTHOR, REJECTED, USER, Reply
from teamgap.core.results import Spend
from teamgap.core.rules.table import Question
from teamgap.core.stored_programs.exchange import Exchange
from teamgap.core.stored_programs.names import SIMULATED_USER
from teamgap.engine.calls import Caller
from teamgap.engine.recorder import Recorder
from teamgap.programs.attribution.calls import Call, hosted_results_in
from teamgap.programs.attribution.seats import Seats
from teamgap.programs.network.incoming import NAMES_A_KEY
from teamgap.programs.proxy.journal import Journal
from teamgap.programs.proxy.muting import MadeUp
from teamgap.programs.proxy.upstream import Transfer, question_for
from teamgap.programs.proxy.upstreams import Upstreams
from teamgap.programs.proxy.voting import commonest
from teamgap.programs.replay.masking import Masker, digest
from teamgap.programs.replay.recording import Recording
from teamgap.secrets.keys import hide_keys
from teamgap.wire.faults import Fault
from teamgap.wire.held import HeldState, HeldTurn
from teamgap.wire.replies import REFUSED
from teamgap.wire.request import Body, Request

# A run folder may be published, and these headers name an account or only fill it.
_NOT_KEPT = re.compile("cookie|organization|project|account|workspace|^(?:cf-|server$|date$|alt-svc|strict-)", re.I)


@dataclass
class Shared:
    """What all of a system's tasks use."""

    upstreams: Upstreams
    seats: Seats
    masker: Masker
    save_seats: Callable[[], None]


@dataclass(frozen=True)
class PendingCall:
    """One call of a seat."""

    transfer: Transfer
    request: Request
    """As the program sent it, without any API key."""
    seat: int
    made_up: MadeUp | None = None
    """What a muted seat says."""
    votes: int = 1
    caller: Caller | None = None
    """Who answers the simulated user's call. The program's go where it sent them."""


@dataclass
class Responder(ABC):
    """Answers a task's calls, and keeps what the later ones need of the earlier."""

    shared: Shared
    task_text: str
    calls: list[Call] = field(default_factory=list, init=False)
    rejections: dict[int, tuple[Fault, Reply]] = field(default_factory=dict, init=False)
    """For each seat whose last call was turned away or refused, why."""
    held: HeldState = field(default_factory=HeldState, init=False)

    @property
    def program_calls(self) -> list[Call]:
        """All but the simulated user's."""
        return [call for call in self.calls if self.shared.seats.all[call.seat].name != SIMULATED_USER]

    @abstractmethod
    async def respond(self, asking: PendingCall) -> Exchange: ...

    @abstractmethod
    def recorder(self) -> Recorder:
        """Return the log that is billed for the requests which are no chat."""

    def _note(self, index: int, asking: PendingCall, reply: Reply, exchange: Exchange, is_live: bool = False) -> None:
        seat = asking.seat
        self.calls.append(Call(index, seat, asking.request, reply, hosted_results_in(exchange, reply)))
        self.held.add(HeldTurn(asking.transfer.wire, exchange, asking.request, reply, is_live))
        if kind := exchange.facts.get("rejected"):
            self.rejections[seat] = Fault(kind, reply.reasoning), reply
        elif reply.finish == REFUSED:
            self.rejections[seat] = Fault("refused", f"{reply.author}: {reply.text or reply.reasoning}"), reply
        else:
            self.rejections.pop(seat, None)


@dataclass
class EpisodeResponder(Responder):
    """Answers from a recording where it can, and else from the provider. Each call is logged."""

    journal: Journal
    own: Recording
    """This episode's calls from before an interruption."""
    inherited: Recording
    rewritten: str | None = None
    """The user's text for the reply that `inherited` withholds."""

    def recorder(self) -> Recorder:
        return self.journal.recorder

    async def respond(self, asking: PendingCall) -> Exchange:
        """Return the response to a call. By then it is on disk."""
        transfer, body = asking.transfer, without_keys(asking.transfer.body)
        own, match = self.own.take(transfer.wire, body), self.inherited.take(transfer.wire, body)
        if own and own.replayed:
            await self.own.turns.wait(own.original.index)
            self.own.note_reply(own, own.replayed)
            self.inherited.note_reply(match, own.replayed)
            self._note(own.original.index, asking, own.replayed.reply, own.replayed.exchange)
            return own.replayed.exchange
        inherited = match.replayed if match and not asking.made_up and asking.votes == 1 else None
        if inherited:
            await self.inherited.turns.wait(inherited.index)
        self.own.note_reply(own, None)
        self.inherited.note_reply(match, inherited)
        hold = None
        if match and match.original is self.inherited.withheld and self.rewritten is not None:
            reply, exchange = _written(transfer, MadeUp(self.inherited.renamed(self.rewritten)), USER)
        elif asking.made_up:
            reply, exchange = _written(transfer, asking.made_up, MUTED_AUTHOR)
        elif inherited:
            reply = replace(inherited.reply, replayed=True, at=round(time.time(), 3))
            exchange = replace(inherited.exchange, request=transfer.body)
        elif asking.caller:
            reply, exchange, hold = await self._call_as_user(asking, asking.caller)
        elif asking.votes > 1:
            reply, exchange, hold = await self._vote(asking)
        else:
            reply, exchange, hold = await self._call(transfer, asking.seat)
        # `answers` lets a fork's reply be set beside the one that it replaces.
        reply = replace(
            reply, seat=asking.seat, answers=match.original.reply.answers if match else digest(transfer.wire, body)
        )
        index = self.journal.place(asking.seat, asking.request, reply, hosted_results_in(exchange, reply))
        self._note(index, asking, reply, exchange, is_live=not reply.replayed)
        self.shared.save_seats()
        storable = self.inherited.with_readings(_storable(exchange, transfer, reply), body)
        if match and inherited is match.original:
            await self.recorder().commit_replayed(
                index, reply, storable, (match.original.index, match.original.exchange)
            )
        else:
            await self.recorder().commit(index, reply, hold, storable)
        return exchange

    async def _vote(self, asking: PendingCall) -> tuple[Reply, Exchange, int | None]:
        """Make the call several times, and return the commonest reply. Of the others, only the bills are stored."""
        transfers = [replace(asking.transfer, on_chunk=None) for _ in range(asking.votes)]
        outcomes = await asyncio.gather(*(self._call(each, asking.seat) for each in transfers), return_exceptions=True)
        votes = [each for each in outcomes if not isinstance(each, BaseException)]
        failure = next((each for each in outcomes if isinstance(each, BaseException)), None)
        chosen = None if failure else commonest([reply for reply, _, _ in votes])
        for place, (reply, _, hold) in enumerate(votes):
            if place != chosen:
                await self.recorder().count(Spend.of(reply), hold)
        if chosen is None:
            assert failure
            raise failure
        asking.transfer.content_type = transfers[chosen].content_type
        asking.transfer.reply_holds_key = transfers[chosen].reply_holds_key
        return votes[chosen]

    async def _call_as_user(self, asking: PendingCall, caller: Caller) -> tuple[Reply, Exchange, int | None]:
        """Whatever kind of agent it is, its reply is stored in the form of the request."""
        reply, hold = await self.recorder().call(caller, Question(asking.request.messages(), asking.seat))
        return reply, _written(asking.transfer, MadeUp(reply.text), reply.author)[1], hold

    async def _call(self, transfer: Transfer, seat: int) -> tuple[Reply, Exchange, int | None]:
        caller = self.shared.upstreams.caller(transfer.incoming, transfer.request.model)
        try:
            reply, hold = await self.recorder().call(caller, question_for(transfer, seat))
        except Fault as fault:
            if not is_about_the_request(transfer, fault):
                raise
            reply = Reply(
                "", author=caller.spec.label, reasoning=fault.message, finish=REJECTED, cost=0.0, at=time.time()
            )
            return reply, _exchange_of(transfer, rejected="stop" if transfer.is_wrongly_set_up else fault.kind), None
        return reply, _exchange_of(transfer), hold


def without_keys(body: Body) -> Body:
    """Return a request as it may be stored. With no API key in it, it is the very same object."""
    sent = orjson.dumps(body).decode()
    hidden = hide_keys(sent)
    return body if hidden == sent else dict(orjson.loads(hidden))


def is_about_the_request(transfer: Transfer, fault: Fault) -> bool:
    """Whether the provider turned a call away for what it held, and not for trouble of its own."""
    if fault.kind == "error":
        return 300 <= transfer.status < 500 and not transfer.is_outage
    return transfer.status >= 400 and fault.kind in ("overflow", "refused")


def _exchange_of(transfer: Transfer, **more: str) -> Exchange:
    facts = {
        "format": transfer.wire.name,
        "status": transfer.status,
        "type": transfer.content_type,
        "id": transfer.response_id,
        "headers": {
            name.lower(): hide_keys(value)
            for name, value in transfer.response_headers.items()
            if not (NAMES_A_KEY.search(name) or _NOT_KEPT.search(name))
        },
    }
    return Exchange(transfer.body, transfer.raw.decode(errors="replace"), facts | more)


def _written(transfer: Transfer, made_up: MadeUp, author: str) -> tuple[Reply, Exchange]:
    """Return a response that no model wrote."""
    transfer.status, transfer.raw = 200, bytearray(transfer.wire.response(transfer.body, made_up.text, made_up.tool))
    transfer.content_type = transfer.wire.stream_type if transfer.request.stream else "application/json"
    read, transfer.response_id = transfer.wire.read_response(bytes(transfer.raw))
    text = "" if made_up.tool else made_up.text
    reply = Reply(text, author=author, cost=0.0, replayed=True, at=round(time.time(), 3), tool_calls=read.tool_calls)
    return reply, _exchange_of(transfer)


def _storable(exchange: Exchange, transfer: Transfer, reply: Reply) -> Exchange:
    """Return an exchange without API keys. A tool's result, an error or a reply can hold one."""
    response = hide_keys(exchange.response)
    if transfer.reply_holds_key and transfer.content_type == transfer.wire.stream_type:
        # A stream spreads the key over its chunks. Tool calls cannot be written anew, so those are not replayed.
        response = "" if reply.tool_calls else transfer.wire.response(transfer.body, reply.text).decode()
    return Exchange(without_keys(exchange.request), response, exchange.facts)
