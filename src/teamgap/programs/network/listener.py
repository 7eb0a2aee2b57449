"""Takes the workers' connections, and opens each tunnel in which a model call could be.

A gateway may have any name, so a host alone does not tell a model's server from a tool's.
"""

import asyncio
import re
import socket
import ssl
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass

from yarl import URL

from teamgap.programs.network.access import Access, Accesses
from teamgap.programs.network.authority import Authority
from teamgap.programs.network.links import Link, Links, Streams
from teamgap.wire.faults import Fault
from teamgap.wire.recognition import ModelServers

# `DIVERT` comes from `host/watch`, for a client that knows of no proxy and so waits for no answer.
_TUNNEL = re.compile(rb"(CONNECT|DIVERT) (\S+) ")
_LOGIN = re.compile(rb"\nproxy-authorization: *([^\r\n]*)", re.IGNORECASE)
_REQUEST = re.compile(rb"(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS) /")
_TLS_RECORD = b"\x16\x03"
# The extension of a TLS greeting that offers HTTP/2 and nothing older.
_ONLY_HTTP2 = re.compile(rb"\x00\x10\x00(?:\x05\x00\x03|\x0e\x00\x0c\x08grpc-exp)\x02h2")
_MOST_HEAD_BYTES = 2**14
_SECONDS_FOR_A_HEAD = 60
# In some protocols the server speaks first.
_SECONDS_FOR_A_GREETING = 10
_REFUSAL = b'HTTP/1.1 407 Proxy Authentication Required\r\nProxy-Authenticate: Basic realm="teamgap"\r\n\r\n'


@dataclass(frozen=True)
class Tunnel:
    access: Access
    origin: URL


class Listener:
    def __init__(
        self,
        accesses: Accesses,
        authority: Authority,
        links: Links,
        servers: ModelServers,
        http: Callable[[Tunnel | None], asyncio.Protocol],
    ) -> None:
        """`http` makes what reads the requests in a connection."""
        self._accesses, self._authority, self._links = accesses, authority, links
        self._servers, self._http = servers, http
        self._socket = socket.create_server(("127.0.0.1", 0), backlog=1024)
        self._socket.setblocking(False)
        self.port: int = self._socket.getsockname()[1]
        self._is_trusted: dict[URL, bool] = {}
        self._tasks = {asyncio.create_task(self._accept())}

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.wait(self._tasks)
        self._socket.close()

    async def _accept(self) -> None:
        while True:
            try:
                client, _ = await asyncio.get_running_loop().sock_accept(self._socket)
            except OSError:  # As when all descriptors are in use.
                await asyncio.sleep(0.1)
                continue
            task = asyncio.create_task(self._serve(client))
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)

    async def _serve(self, client: socket.socket) -> None:
        with client, suppress(OSError, ValueError, Fault):
            async with asyncio.timeout(_SECONDS_FOR_A_HEAD):
                asked = _TUNNEL.match(await _peek(client))
                head = await _take_head(client) if asked else b""
            if asked is None:
                await self._read_requests(client, None)
                return
            login = _LOGIN.search(head)
            access = self._accesses.logged_in(login[1].decode("latin-1") if login else "")
            if access is None:
                await asyncio.get_running_loop().sock_sendall(client, _REFUSAL)
                return
            await self._carry(client, access, asked[2].decode(), is_waiting=asked[1] == b"CONNECT")

    async def _carry(self, client: socket.socket, access: Access, place: str, is_waiting: bool) -> None:
        if is_waiting:
            await asyncio.get_running_loop().sock_sendall(client, b"HTTP/1.1 200 Connection established\r\n\r\n")
        greeting = b""
        with suppress(TimeoutError):
            if not (greeting := await asyncio.wait_for(_peek(client), _SECONDS_FOR_A_GREETING)):
                return
        is_tls = greeting.startswith(_TLS_RECORD)
        link = self._links.to(URL(f"{'https' if is_tls else 'http'}://{place}"))
        tunnel = Tunnel(access, link.origin)
        if is_tls and _ONLY_HTTP2.search(greeting):
            if self._servers.is_known(link.origin):
                access.note_http2(link.origin)
                return
        elif is_tls and await self._may_open(link):
            await self._read_secured(client, tunnel)
            return
        elif _REQUEST.match(greeting):
            await self._read_requests(client, tunnel)
            return
        if access.gate is None or await access.gate.admits_unread(link.origin):
            await _splice(await link.connect(), client)

    async def _may_open(self, link: Link) -> bool:
        """Where teamgap cannot vouch for a tool's server, the program meets it itself, and judges its certificate."""
        if self._servers.is_known(link.origin):
            return True
        if link.origin not in self._is_trusted:
            self._is_trusted[link.origin] = await link.is_trusted()
        return self._is_trusted[link.origin]

    async def _read_secured(self, client: socket.socket, tunnel: Tunnel) -> None:
        try:
            await self._read_requests(client, tunnel, self._authority.context_for(tunnel.origin.raw_host or ""))
        except ssl.SSLError:
            tunnel.access.note_distrust(tunnel.origin)

    async def _read_requests(
        self, client: socket.socket, tunnel: Tunnel | None, tls: ssl.SSLContext | None = None
    ) -> None:
        await asyncio.get_running_loop().connect_accepted_socket(lambda: self._http(tunnel), client.dup(), ssl=tls)


async def _peek(client: socket.socket) -> bytes:
    """Return what has arrived, and leave it to be read. It is empty once the client has hung up."""
    loop = asyncio.get_running_loop()
    while True:
        with suppress(BlockingIOError):
            return client.recv(_MOST_HEAD_BYTES, socket.MSG_PEEK)
        has_arrived = asyncio.Event()
        loop.add_reader(client, has_arrived.set)
        try:
            await has_arrived.wait()
        finally:
            loop.remove_reader(client)


async def _take_head(client: socket.socket) -> bytes:
    """Read a request's head, and nothing that follows it."""
    head = b""
    while not head.endswith(b"\r\n\r\n"):
        arrived = await _peek(client)
        if not arrived or len(head) > _MOST_HEAD_BYTES:
            raise ValueError("no request")
        before, blank_line, _ = (head + arrived).partition(b"\r\n\r\n")
        head += client.recv(len(before + blank_line) - len(head))
    return head


async def _splice(server: Streams, client: socket.socket) -> None:
    """Copy the bytes both ways, until the server has no more to say."""
    with closing(server[1]):
        reader, writer = await asyncio.open_connection(sock=client.dup())
        with closing(writer):
            sending = asyncio.create_task(_copy(reader, server[1]))
            try:
                await _copy(server[0], writer)
            finally:
                sending.cancel()


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with suppress(OSError):
        while chunk := await reader.read(2**16):
            writer.write(chunk)
            await writer.drain()
        if writer.can_write_eof():
            writer.write_eof()
            return
    writer.close()
