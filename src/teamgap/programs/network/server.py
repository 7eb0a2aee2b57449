"""The forward proxy between a program and all that it calls. It listens on loopback, and serves only its workers."""

import asyncio
import gzip
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from aiohttp import web
from yarl import URL

from teamgap.programs.network.access import Access, Accesses
from teamgap.programs.network.authority import Authority
from teamgap.programs.network.incoming import NAMES_A_KEY, Incoming, for_a_read_body
from teamgap.programs.network.links import Links
from teamgap.programs.network.listener import Listener, Tunnel
from teamgap.programs.network.relay import is_websocket, relay
from teamgap.programs.network.variables import WorkerVariables
from teamgap.secrets.keys import keep_secret
from teamgap.wire.recognition import ModelServers, Recognised

MOST_REQUEST_BYTES = 64 * 2**20
_MOST_LINE_BYTES = 2**17


class Proxy:
    def __init__(self, links: Links, direct: Sequence[str]) -> None:
        """Start to listen, in the running loop."""
        self._links, self._servers = links, ModelServers()
        self._folder = TemporaryDirectory(prefix="teamgap-")
        self._http: dict[Tunnel | None, web.Server] = {}
        authority, folder = Authority(), Path(self._folder.name)
        self.accesses = Accesses(folder)
        self._listener = Listener(self.accesses, authority, links, self._servers, self._reader_of)
        self.variables = WorkerVariables(self._listener.port, authority, folder, direct)

    async def close(self) -> None:
        await self._listener.close()
        for server in self._http.values():
            server.pre_shutdown()
        await asyncio.gather(*(server.shutdown(0.1) for server in self._http.values()))
        self._folder.cleanup()

    def _reader_of(self, tunnel: Tunnel | None) -> asyncio.Protocol:
        if tunnel not in self._http:
            limits: dict[str, Any] = {"max_line_size": _MOST_LINE_BYTES, "max_field_size": _MOST_LINE_BYTES}
            handler = partial(self._handle, tunnel)
            self._http[tunnel] = web.Server(handler, access_log=None, auto_decompress=False, **limits)
        return self._http[tunnel]()

    async def _handle(self, tunnel: Tunnel | None, request: web.BaseRequest) -> web.StreamResponse:
        access, url = self._addressed(tunnel, request)
        if access is None:
            challenge = {"Proxy-Authenticate": 'Basic realm="teamgap"'}
            return web.Response(status=407, headers=challenge, text="This proxy serves only teamgap's own workers.")
        body, gate = None, access.gate
        if self._servers.may_be_a_call(request.method, url, request.content_type):
            try:
                body = await request.clone(client_max_size=MOST_REQUEST_BYTES).read()
            except web.HTTPRequestEntityTooLarge as refusal:
                return web.Response(status=refusal.status, text=refusal.text)
            except ConnectionError:  # The worker was ended halfway through its request.
                return web.Response(status=400)
        found = self._servers.recognise(request.method, url, body or b"", is_websocket(request))
        if found is None:
            return await (gate.answer if gate else relay)(self._links.to(url), url, request, body)
        return await _answer(access, url, found, request, body or b"")

    def _addressed(self, tunnel: Tunnel | None, request: web.BaseRequest) -> tuple[Access | None, URL]:
        """Return who sent a request, and to where."""
        url = request.rel_url
        if tunnel:
            url = URL(f"{tunnel.origin}{url.raw_path_qs}", encoded=True)
        elif not request.raw_path.startswith("/"):
            url = URL(request.raw_path, encoded=True)
        if url.absolute and (url.host, url.port) != ("127.0.0.1", self._listener.port):
            login = request.headers.get("proxy-authorization", "")
            return (tunnel.access if tunnel else self.accesses.logged_in(login)), url
        # It came to a base address: /TOKEN/SCHEME/HOST/PATH.
        token, _, rest = url.raw_path_qs.lstrip("/").partition("/")
        return self.accesses.with_token(token), URL(rest.replace("/", "://", 1), encoded=True)


async def _answer(
    access: Access, url: URL, found: Recognised, request: web.BaseRequest, body: bytes
) -> web.StreamResponse:
    if found.unread:
        access.note_unread(url, found.unread)
        return web.Response(status=400, text=access.why_unseen())
    if access.handler is None:
        return web.Response(status=404, text="teamgap answers a model call only while it is playing a task.")
    headers = for_a_read_body(request.headers)
    headers.popall("host", None)
    for name, value in (*headers.items(), *url.query.items()):
        # AWS's signature is no key, and each request has another.
        if NAMES_A_KEY.search(name) and not value.startswith("AWS4-"):
            keep_secret(value.rpartition(" ")[2])
    if request.headers.get("content-encoding") == "gzip":
        body = gzip.decompress(body)
    return await access.handler(Incoming(url, found.provider, found.wire, headers, body, request))
