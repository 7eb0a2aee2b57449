"""The ways from teamgap to the servers that a program addresses, by the user's own proxy and trust store."""

import asyncio
import os
import ssl
from base64 import b64encode
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import aiohttp
from yarl import URL

from teamgap.models.providers.network import CONNECT_SECONDS, Route, trusted_certificates

TRUST_VARIABLES = (
    "SSL_CERT_FILE",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "AWS_CA_BUNDLE",
    "NODE_EXTRA_CA_CERTS",
    "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH",
)
SAFE_METHODS = ("GET", "HEAD")
Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


def users_trust_files() -> list[Path]:
    """Return the files of certificates that the user's shell names for one client or another."""
    named = dict.fromkeys(Path(os.environ[name]) for name in TRUST_VARIABLES if os.environ.get(name))
    return [file for file in named if file.is_file()]


class Link:
    """The connections to one server."""

    def __init__(self, origin: URL, trust: Callable[[], ssl.SSLContext]) -> None:
        self.origin, self._trust = origin, trust
        self.route = Route(origin, trust)
        self._sessions: dict[bool, aiohttp.ClientSession] = {}

    def session(self, keeps_connections: bool = True) -> aiohttp.ClientSession:
        if keeps_connections not in self._sessions:
            self._sessions[keeps_connections] = self.route.open_session(keeps_connections)
        return self._sessions[keeps_connections]

    def send(
        self, method: str, url: URL, body: Any, headers: Mapping[str, str], from_a_tool: bool = False, **options: Any
    ) -> "aiohttp.client._RequestContextManager":
        """Send a request with the headers that it has, and none of aiohttp's own. Only a GET or HEAD may go twice."""
        is_safe = method in SAFE_METHODS
        # A kept connection may have gone stale. A model's client tries again by itself, and a tool may not.
        may_share_a_connection = is_safe or (method == "POST" and not from_a_tool)
        return self.session(may_share_a_connection).request(
            method,
            url,
            data=body or None,
            headers=headers,
            proxy=self.route.proxy,
            allow_redirects=False,
            middlewares=() if is_safe else (_only_once,),
            skip_auto_headers=("accept", "user-agent", "content-type", *options.pop("skip_auto_headers", ())),
            **options,
        )

    async def connect(self) -> Streams:
        """Return a bare connection to the server, or raise OSError."""
        async with asyncio.timeout(CONNECT_SECONDS):
            if proxy := self.route.proxy:
                return await self._through(proxy)
            return await asyncio.open_connection(self.origin.raw_host, self.origin.port)

    async def is_trusted(self) -> bool:
        """Return whether the server's certificate passes. Raise OSError if it cannot be reached."""
        _, writer = await self.connect()
        try:
            await writer.start_tls(self._trust(), server_hostname=self.origin.raw_host)
        except (ssl.SSLError, ConnectionError):
            return False
        finally:
            writer.transport.abort()
        return True

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    async def _through(self, proxy: URL) -> Streams:
        tls = self._trust() if proxy.scheme == "https" else None
        reader, writer = await asyncio.open_connection(proxy.raw_host, proxy.port, ssl=tls)
        place = f"{self.origin.host_subcomponent}:{self.origin.port}"
        lines = [f"CONNECT {place} HTTP/1.1", f"Host: {place}"]
        if proxy.user:
            lines.append(f"Proxy-Authorization: {basic_login(proxy.user, proxy.password or '')}")
        writer.write("\r\n".join([*lines, "", ""]).encode())
        with suppress(asyncio.IncompleteReadError, asyncio.LimitOverrunError, ConnectionError):
            if (await reader.readuntil(b"\r\n\r\n")).split()[1:2] == [b"200"]:
                return reader, writer
        writer.close()
        raise ConnectionRefusedError(f"the proxy {proxy.origin()} did not connect to {place}")


async def _only_once(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    """After either of these errors aiohttp would send a PUT or DELETE again, though the server may have acted on it."""
    try:
        return await send(request)
    except (aiohttp.ClientOSError, aiohttp.ServerDisconnectedError) as error:
        raise aiohttp.ClientConnectionError(str(error)) from error


def basic_login(user: str, password: str) -> str:
    return f"Basic {b64encode(f'{user}:{password}'.encode()).decode()}"


class Links:
    def __init__(self) -> None:
        self._links: dict[URL, Link] = {}
        self._trust = cache(_trust_of_any_client)

    def to(self, url: URL) -> Link:
        origin = url.origin()
        if origin not in self._links:
            self._links[origin] = Link(origin, self._trust)
        return self._links[origin]

    async def close(self) -> None:
        await asyncio.gather(*(link.close() for link in self._links.values()))


def _trust_of_any_client() -> ssl.SSLContext:
    context = trusted_certificates()
    for file in users_trust_files():
        with suppress(OSError):  # The client that is meant to read it will say so.
            context.load_verify_locations(file)
    return context
