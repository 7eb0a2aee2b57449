"""What stands between a worker and its tools' servers: in a task's first play, in a later one, and between plays."""

import asyncio
import warnings
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

import aiohttp
from aiohttp import web
from yarl import URL

from teamgap.core.stored_programs.names import NO_RECORDED_RESPONSE
from teamgap.programs.network.incoming import end_to_end, for_a_read_body
from teamgap.programs.network.links import SAFE_METHODS, Link
from teamgap.programs.network.relay import broken_off, is_websocket, relay
from teamgap.programs.network.server import MOST_REQUEST_BYTES
from teamgap.programs.proxy.journal import Journal
from teamgap.programs.proxy.task_run import TaskRun
from teamgap.programs.system_file import System
from teamgap.programs.tools.exchanges import ToolExchange, ToolRequest, ToolResponse
from teamgap.programs.tools.exporters import is_an_exporters, may_be_an_export
from teamgap.programs.tools.logins import note_tokens
from teamgap.programs.tools.nearest import changes_between, echoing, stale_field, with_changes
from teamgap.programs.tools.recordings import ToolRecordings
from teamgap.secrets.keys import can_restore
from teamgap.wire.faults import Fault

Send = Callable[[], Awaitable[ToolResponse]]

_MARK = "X-Teamgap-Response"
_MOST_RECORDED_BYTES = 16 * 2**20


class Unrecorded(Exception):
    """A later play needs what cannot be sent and was not recorded, so it has no score."""

    def __init__(self, why: str) -> None:
        super().__init__(f"{NO_RECORDED_RESPONSE} {why}")


class _Unreachable(Exception):
    pass


@dataclass
class BetweenPlays:
    """A program that is being loaded, or whose task is over, may only read."""

    system: System
    _warned_of: set[str] = field(default_factory=set)

    async def answer(self, link: Link, url: URL, http: web.BaseRequest, body: bytes | None) -> web.StreamResponse:
        request = _bare_request(http, url)
        if request.is_a_read(self.system.reads) and not is_websocket(http):
            return await relay(link, url, http, body)
        if may_be_an_export(http.method, url) and is_an_exporters(url, http.headers, await _whole_body(http, body)):
            return web.json_response({})
        self._warn(f"send {request}", "list it under `reads`")
        return web.Response(status=403, reason="Not sent by teamgap outside a task")

    async def admits_unread(self, origin: URL) -> bool:
        self._warn(f"connect to {origin.host_port_subcomponent}", "list that under `direct`")
        return False

    def _warn(self, what: str, remedy: str) -> None:
        if what not in self._warned_of:
            self._warned_of.add(what)
            warnings.warn(
                f"{self.system.name} tried to {what} outside a task, which `tools: recorded` does not let through. "
                f"If it may do so any number of times, {remedy}",
                stacklevel=1,
            )


@dataclass
class ToolPlay(ABC):
    """Answers the tools of one play."""

    system: System
    recordings: ToolRecordings
    task: str
    run: TaskRun
    nearest_given: int = field(default=0, init=False)
    _writes: int = field(default=0, init=False)

    async def answer(self, link: Link, url: URL, http: web.BaseRequest, body: bytes | None) -> web.StreamResponse:
        if is_websocket(http):
            is_admitted = await self.admits_unread(url.origin())
            return await relay(link, url, http, body) if is_admitted else web.Response(status=403)
        if http.method == "GET" and http.headers.get("accept") == "text/event-stream":
            return await relay(link, url, http, body)  # It may never end.
        raw = await _whole_body(http, body)
        is_an_export = may_be_an_export(http.method, url) and is_an_exporters(url, http.headers, raw)
        if is_an_export and not _bare_request(http, url).is_a_read(self.system.reads):
            return await relay(link, url, http, raw) if isinstance(self, FirstPlay) else web.json_response({})
        with self.run.waited_for():
            try:
                request = ToolRequest.of(http.method, url, http.headers, raw)
                given = await self._respond(request, lambda: self._send(link, url, http, raw))
            except _Unreachable:
                return broken_off(http)
            except Exception as error:
                self.run.interrupt(error)
                return web.Response(status=403, reason="Not sent by teamgap")
        return web.Response(status=given.status, headers=given.headers, body=given.body)

    @abstractmethod
    async def admits_unread(self, origin: URL) -> bool:
        """Return whether a connection may go through whose requests cannot be read."""

    @abstractmethod
    async def _respond(self, request: ToolRequest, send: Send) -> ToolResponse: ...

    async def _send(self, link: Link, url: URL, http: web.BaseRequest, body: bytes) -> ToolResponse:
        headers = end_to_end(http.headers)
        headers.popall("accept-encoding", None)
        try:
            async with (
                asyncio.timeout(self.system.timeout),
                link.send(http.method, url, body, headers, from_a_tool=True) as sent,
            ):
                raw = await sent.read()
        except (aiohttp.ClientError, OSError, ValueError, Fault):
            raise _Unreachable from None
        note_tokens(url.path, raw.decode(errors="replace"))
        return ToolResponse.of(sent.status, for_a_read_body(sent.headers), raw)


@dataclass
class FirstPlay(ToolPlay):
    """Sends everything. Until it writes or ends it leaves no trace, so that a stop does not use the first play up."""

    journal: Journal
    _unkept: list[ToolExchange] = field(default_factory=list, init=False)
    _counts: bool = field(default=False, init=False)

    async def begin(self) -> None:
        if self.recordings.has_let_a_tunnel_through:
            await self._before_a_write("whatever goes through an open connection")

    def count_as_played(self) -> None:
        self._counts = True
        self.recordings.note_first_play(self.task, self.journal)
        while self._unkept:
            self.recordings.keep(self._unkept.pop(0), self.journal)
        self.journal.recorder.flush()

    async def admits_unread(self, origin: URL) -> bool:
        self.recordings.has_let_a_tunnel_through = True
        await self._before_a_write(f"a connection to {origin.host_port_subcomponent}")
        return True

    async def _respond(self, request: ToolRequest, send: Send) -> ToolResponse:
        writes_before, is_a_write = self._writes, not request.is_a_read(self.system.reads)
        if is_a_write:
            self._writes += 1
            await self._before_a_write(str(request))
        response = await send()
        if is_a_write and response.is_a_passing_failure:
            self._writes -= 1  # A later play does not meet it, and so writes once less.
        if len(response.body) <= _MOST_RECORDED_BYTES:
            self._unkept.append(ToolExchange(self.task, request, response, writes_before))
        if self._counts:
            self.count_as_played()
        return response

    async def _before_a_write(self, what: str) -> None:
        self.count_as_played()
        await self.recordings.note_write(what, self.journal)


@dataclass
class LaterPlay(ToolPlay):
    """Sends only reads that are new."""

    journal: Journal | None
    """A rehearsal has none, and keeps nothing."""
    _asked: Counter[tuple[ToolRequest, int]] = field(default_factory=Counter, init=False)
    _recorded_ids: dict[str, str] = field(default_factory=dict, init=False)
    """For each id that this play made up and wrote, the one that the server really got."""
    _has_an_old_login: bool = field(default=False, init=False)

    async def admits_unread(self, origin: URL) -> bool:
        place = origin.host_port_subcomponent
        remedy = f"if nothing is changed there, add `direct: [{place}]` to the system file"
        self.run.interrupt(Unrecorded(f"from {place}, since teamgap cannot read that connection; {remedy}"))
        return False

    async def _respond(self, request: ToolRequest, send: Send) -> ToolResponse:
        writes_before = self._writes
        if request.is_a_read(self.system.reads):
            return await self._read(request, send)
        self._writes += 1
        return self._given(self._same(request, writes_before) or self._made_from_the_nearest(request, writes_before))

    async def _read(self, request: ToolRequest, send: Send) -> ToolResponse:
        url, body = (with_changes(text, self._recorded_ids) for text in (request.url, request.body))
        recorded = self._same(replace(request, url=url, body=body), self._writes)
        if recorded and not _must_be_fetched_anew(recorded):
            return self._given(replace(recorded, response=echoing(recorded, request)))
        writes_before, response = self._writes, await send()
        if response.status in (401, 403) and self._has_an_old_login:
            raise Unrecorded(f"to {request}, whose server did not take a recorded login; list the login under `reads`")
        if recorded or response.is_a_passing_failure or len(response.body) > _MOST_RECORDED_BYTES:
            return response
        # Another play may have asked meanwhile, and its forks need what it got.
        if meanwhile := self._same(request, writes_before):
            return response if _must_be_fetched_anew(meanwhile) else self._given(meanwhile)
        self._keep(ToolExchange(self.task, request, response, writes_before))
        return response

    def _same(self, request: ToolRequest, writes_before: int) -> ToolExchange | None:
        """A request that was repeated, as in polling, gets its responses in their order, and then the last again."""
        if not (same := self.recordings.same(self.task, request, writes_before)):
            return None
        self._asked[request, writes_before] += 1
        return same[min(self._asked[request, writes_before], len(same)) - 1]

    def _made_from_the_nearest(self, request: ToolRequest, writes_before: int) -> ToolExchange:
        """It is kept, so that a fork of this play gets the same, whatever has been recorded since."""
        nearest = self.recordings.nearest(self.task, request)
        if nearest is None and any(each.route == request.route for each in self.recordings.passing_failures(self.task)):
            raise Unrecorded(f"to {request}, which was not sent; its server was busy or failing in the first play")
        if nearest is None:
            raise Unrecorded(f"to {request}, which was not sent; if it only reads, list it under `reads`")
        if stale := stale_field(nearest, request):
            raise Unrecorded(f"to {request}, which was not sent; the nearest may confirm another `{stale}`")
        fresh = {now: was for was, now in changes_between(nearest.request, request).items() if self._is_made_up(now)}
        self._recorded_ids |= fresh
        made = ToolExchange(self.task, request, echoing(nearest, request), writes_before, is_nearest=True)
        # A request with a fresh id never comes again, and the nearest to its like must stay the one that was sent.
        if not (fresh and nearest.task == self.task):
            self._keep(made)
        return made

    def _is_made_up(self, value: str) -> bool:
        """Whether it is an id that neither the user nor a server gave."""
        responder = self.run.responder
        given = [responder.task_text, *(each["content"] for each in self.run.chat if each["role"] == "user")]
        is_given = any(value in text for text in given) or self.recordings.has_shown(self.task, value)
        return responder.shared.masker.is_an_id(value) and not is_given

    def _keep(self, exchange: ToolExchange) -> None:
        if self.journal:
            self.recordings.keep(exchange, self.journal)

    def _given(self, exchange: ToolExchange) -> ToolResponse:
        response = exchange.response.restored()
        note_tokens(exchange.request.address, response.text or "")
        response.headers[_MARK] = "nearest" if exchange.is_nearest else "recorded"
        self.nearest_given += exchange.is_nearest
        self._has_an_old_login |= response.holds_a_login
        return response


def _bare_request(http: web.BaseRequest, url: URL) -> ToolRequest:
    return ToolRequest.of(http.method, url.with_query(None), {}, b"")


async def _whole_body(http: web.BaseRequest, read: bytes | None) -> bytes:
    return await http.clone(client_max_size=MOST_REQUEST_BYTES).read() if read is None else read


def _must_be_fetched_anew(read: ToolExchange) -> bool:
    """A login under `reads` gets a token that is valid now."""
    is_a_login = read.response.holds_a_login and read.request.method not in SAFE_METHODS
    return is_a_login or not can_restore(read.response.text or "")
