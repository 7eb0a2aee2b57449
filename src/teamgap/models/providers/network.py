"""How a request reaches its server: the proxy, the trusted certificates, and what a failure on the way means."""

import asyncio
import ipaddress
import os
import ssl
from base64 import b64encode
from collections.abc import Callable
from functools import cached_property
from typing import Any
from urllib.request import getproxies, getproxies_environment, proxy_bypass

import aiohttp
from aiohttp.connector import Connection
from yarl import URL

from teamgap.secrets.keys import keep_secret
from teamgap.secrets.urls import public_url
from teamgap.wire.faults import Fault, mark_unsent

CONNECT_SECONDS = 30.0
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1", "0.0.0.0")
_NOT_TLS = ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE", "UNKNOWN_PROTOCOL")


class Route:
    """The way to one server. It is looked up once: aiohttp's own lookup is slow, and sends passwords from ~/.netrc."""

    def __init__(self, server: URL, trust: Callable[[], ssl.SSLContext] | None = None) -> None:
        self._server, self._trust = server, trust or trusted_certificates
        self._variable, self._proxy_text = proxy_for(server) or ("", "")
        self.is_proxied = bool(self._variable)
        self._has_connected = False

    @cached_property
    def proxy(self) -> URL | None:
        """The user's proxy, if one applies. Raises Fault if it is unusable."""
        return _parse_proxy(self._variable, self._proxy_text) if self.is_proxied else None

    def open_session(self, keeps_connections: bool = True) -> aiohttp.ClientSession:
        """Return a session to use with `self.proxy`. Raises Fault if the proxy or the certificates are unusable."""
        needs_tls = (self.proxy is not None and self.proxy.scheme == "https") or self._server.scheme == "https"
        tls = self._trust() if needs_tls else True
        # The scheduler limits concurrency and sets the deadline.
        connector = _Connector(self._connected, self._unconnected, limit=0, ssl=tls, force_close=not keeps_connections)
        timeout = aiohttp.ClientTimeout(total=None, connect=CONNECT_SECONDS)
        return aiohttp.ClientSession(connector=connector, timeout=timeout, cookie_jar=aiohttp.DummyCookieJar())

    def is_refusal(self, response: aiohttp.ClientResponse) -> bool:
        """Return whether the response is the proxy's own. Outside a tunnel, a 403 that is not JSON is taken to be."""
        if response.status == 403 and self.is_proxied and self._server.scheme == "http":
            return "json" not in response.content_type
        return response.status == 407

    def refusal(self, status: int) -> Fault:
        """Return the fault of a proxy that answered with `status` and passed nothing on."""
        said = f"{self._where()}: the proxy answered HTTP {status}"
        if status in (408, 429) or status >= 500:
            return Fault("temporary", said)
        if status == 407:
            return Fault("stop", f"{said}; give its login, as in http://USER:PASSWORD@HOST:PORT")
        return Fault("stop", f"{said}; have it allow this address, or list the host in NO_PROXY")

    def broken_exchange(self, error: Exception) -> Fault:
        """Return the fault of a request that could not be written, or that got no whole response."""
        if isinstance(error, ValueError):
            return self._unsendable(error)
        return Fault("temporary", f"{self._where()}: {_describe(error)}", maybe_billed=True)

    def _connected(self) -> None:
        self._has_connected = True

    def _unconnected(self, error: Exception) -> Fault:
        where = self._where()
        if isinstance(error, aiohttp.ClientConnectorCertificateError):
            reason = getattr(error.certificate_error, "verify_message", error.certificate_error)
            remedy = "if you trust its issuer, name the issuer's certificate in SSL_CERT_FILE"
            return Fault("stop", f"{where}: the certificate of {error.host} was not accepted ({reason}); {remedy}")
        if isinstance(error, aiohttp.ClientSSLError) and getattr(error.os_error, "reason", "") in _NOT_TLS:
            return Fault("stop", f"{where}: {error.host}:{error.port} does not speak https; try http://")
        if isinstance(error, aiohttp.ClientHttpProxyError):
            return self.refusal(error.status)
        if isinstance(error, ValueError):
            return self._unsendable(error)
        no_proxy_there = isinstance(error, aiohttp.ClientProxyConnectionError | aiohttp.ClientConnectorDNSError)
        if self.is_proxied and no_proxy_there and not self._has_connected:
            return Fault("stop", f"{where}: the proxy does not answer; start it, or correct {self._variable}")
        return Fault("temporary", f"{where}: no connection: {_describe(error)}")

    def _unsendable(self, error: ValueError) -> Fault:
        # The error's own text may hold a password.
        return Fault("stop", f"{self._where()}: the address, a login or the key is malformed ({type(error).__name__})")

    def _where(self) -> str:
        server = public_url(str(self._server))
        return f"{server} through the proxy {self.proxy.origin()} ({self._variable})" if self.proxy else server


class _Connector(aiohttp.TCPConnector):
    """Tells failures to connect from all later ones, since only a request that left can be billed."""

    def __init__(self, connected: Callable[[], None], failed: Callable[[Exception], Fault], **options: Any) -> None:
        super().__init__(**options)
        self._on_connection, self._fault_of = connected, failed

    async def connect(self, *arguments: Any, **options: Any) -> Connection:
        try:
            connection = await super().connect(*arguments, **options)
        except (aiohttp.ClientError, OSError, ValueError) as error:
            raise self._fault_of(error) from None
        except asyncio.CancelledError as cancellation:
            mark_unsent(cancellation)
            raise
        self._on_connection()
        return connection


def proxy_for(server: URL) -> tuple[str, str] | None:
    """Return the variable that names the server's proxy, and its value, by the rules of the providers' SDKs."""
    if server.host in _THIS_MACHINE:
        return None
    proxies = getproxies()
    scheme = server.scheme if proxies.get(server.scheme) else "all"
    if not proxies.get(scheme, "").strip():
        return None
    if any(_exempts(entry.strip().lower(), server) for entry in proxies.get("no", "").split(",")):
        return None
    # The system settings of macOS and Windows have their own list of exceptions.
    if not getproxies_environment() and proxy_bypass(server.host or ""):
        return None
    return f"{scheme.upper()}_PROXY", proxies[scheme].strip()


def _exempts(entry: str, server: URL) -> bool:
    """Return whether an entry of NO_PROXY covers the server: a domain, address or network, with a scheme or port."""
    if entry == "*":
        return True
    scheme, _, place = entry.rpartition("://")
    if scheme not in ("", "all", server.scheme):
        return False
    host = server.host or ""
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(place, strict=False)
    except ValueError:
        pass
    try:
        listed = URL(f"//{place.removeprefix('*')}", encoded=True)
        name, port = listed.raw_host, listed.explicit_port
    except ValueError:
        return False
    if not name or port not in (None, server.port):
        return False
    return host == name or host.endswith(name if name.startswith(".") else f".{name}")


def _parse_proxy(variable: str, text: str) -> URL:
    # The value is never echoed: it may hold a password.
    malformed = Fault(
        "stop", f"{variable} must name a proxy as http://HOST:PORT, with any special character in a login %-encoded"
    )
    try:
        proxy = URL(text if "://" in text else f"http://{text}")
    except ValueError:
        raise malformed from None
    if not proxy.host or "@" in proxy.raw_path_qs + proxy.raw_fragment:
        raise malformed
    if proxy.scheme not in ("http", "https"):
        remedy = "name an HTTP proxy in HTTPS_PROXY and HTTP_PROXY, or list the host in NO_PROXY"
        raise Fault("stop", f"{variable} names the proxy {proxy.origin()}, and only HTTP proxies work; {remedy}")
    if proxy.password:
        # This is how it travels, and so how an error page would echo it.
        keep_secret(b64encode(f"{proxy.user or ''}:{proxy.password}".encode()).decode())
    return proxy


def trusted_certificates() -> ssl.SSLContext:
    """Return the certificates that the providers' SDKs trust: SSL_CERT_FILE, SSL_CERT_DIR, or else the system's."""
    import httpx2

    try:
        return httpx2.create_ssl_context()
    except OSError as error:
        file = os.environ.get("SSL_CERT_FILE")
        source = f"SSL_CERT_FILE={file}" if file else "the trust store"
        raise Fault("stop", f"no certificate could be read from {source}: {error}") from None


def _describe(error: Exception) -> str:
    # A response error's own text holds the whole URL, with its login and query.
    detail = error.message if isinstance(error, aiohttp.ClientResponseError) else str(error)
    return f"{type(error).__name__}: {detail}".removesuffix(": ")
