"""Sees to it that no model call of a Python process passes the proxy by.

A client that ignores proxies is diverted to it, if it connects to a server that is known to be a model's. A call that
still takes another way shows in its first line, and is reported in place of being sent.
"""

from __future__ import annotations

import json
import os
import re
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from weakref import WeakSet

_SETTINGS = json.loads(os.environ["TEAMGAP_WATCH"])
_PROXY = ("127.0.0.1", _SETTINGS["port"])
_HEAD = re.compile(rb"POST (?:http://[^/ ]*)?/([^ ?]*).*?\nhost: *([^\r\n]*)", re.IGNORECASE | re.DOTALL)
_HTTP2 = b"PRI *"
_aliases: list[str] = []
"""The hosts that were looked up. Each gets an address from a range that leads nowhere, by which `connect` knows it."""
_trusting: WeakSet[ssl.SSLContext] = WeakSet()


def watch() -> None:
    for name, (ours, theirs) in _SETTINGS["addresses"].items():
        if os.environ.get(name) == ours:
            del os.environ[name]
            os.environ.update({} if theirs is None else {name: theirs})
    _around(socket, "getaddrinfo", _look_up)
    _around(socket.socket, "connect", _connect)
    _around(ssl.SSLContext, "wrap_socket", _trust)
    _around(ssl.SSLContext, "wrap_bio", _trust)
    for kind, method in ((socket.socket, "send"), (socket.socket, "sendall"), (ssl.SSLSocket, "send")):
        _around(kind, method, _send)
    _around(ssl.SSLObject, "write", _send)
    _around(socket.socket, "sendmsg", _send_several)


def _around(owner: Any, name: str, hook: Callable[..., Any]) -> None:
    original = getattr(owner, name)

    @wraps(original)
    def hooked(*arguments: Any, **options: Any) -> Any:
        return hook(original, *arguments, **options)

    setattr(owner, name, hooked)


def _is_direct(host: str, port: int) -> bool:
    return any(f".{place}".endswith(f".{entry}") for entry in _SETTINGS["direct"] for place in (host, f"{host}:{port}"))


def _serves_models(host: str, port: int) -> bool:
    if (host, port) == _PROXY or _is_direct(host, port):
        return False
    for name in _SETTINGS["variables"]:
        with suppress(ValueError):
            address = urlsplit(os.environ.get(name, ""))
            if (host, port) == (address.hostname, address.port or (443 if address.scheme == "https" else 80)):
                return True
    return port == 443 and bool(re.fullmatch(_SETTINGS["hosts"], host))


def _look_up(original: Callable[..., Any], host: Any, port: Any, *more: Any, **options: Any) -> Any:
    name = host.decode() if isinstance(host, bytes) else str(host)
    if not isinstance(port, int) or name.replace(".", "").isdigit() or not _serves_models(name, port):
        return original(host, port, *more, **options)
    if name not in _aliases:
        _aliases.append(name)
    return [(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", (f"240.0.0.{_aliases.index(name)}", port))]


def _connect(original: Callable[..., None], self: socket.socket, address: Any) -> None:
    if (self.family, self.type) != (socket.AF_INET, socket.SOCK_STREAM):
        return original(self, address)
    host, port = address
    host = {f"240.0.0.{number}": name for number, name in enumerate(_aliases)}.get(host, str(host))
    if not _serves_models(host, port):
        return original(self, address)
    timeout = self.gettimeout()
    self.settimeout(None)
    try:
        original(self, _PROXY)
        head = f"DIVERT {host}:{port} HTTP/1.1\r\nProxy-Authorization: {_SETTINGS['login']}\r\n\r\n"
        os.write(self.fileno(), head.encode())
    finally:
        self.settimeout(timeout)
    return None


def _trust(original: Callable[..., Any], self: ssl.SSLContext, *arguments: Any, **options: Any) -> Any:
    """A client that brings its own certificates reads no SSL_CERT_FILE."""
    if self not in _trusting and self.protocol != ssl.PROTOCOL_TLS_SERVER:
        self.load_verify_locations(cadata=_SETTINGS["certificate"])
        _trusting.add(self)
    return original(self, *arguments, **options)


def _send(original: Callable[..., Any], self: Any, data: Any, *more: Any, **options: Any) -> Any:
    _check(self, data)
    return original(self, data, *more, **options)


def _send_several(original: Callable[..., Any], self: Any, buffers: Any, *more: Any) -> Any:
    buffers = list(buffers)
    if buffers:
        _check(self, buffers[0])
    return original(self, buffers, *more)


def _check(connection: Any, data: Any) -> None:
    start = memoryview(data)[:5].tobytes()
    if start not in (b"POST ", _HTTP2) or _leads_to_us(connection):
        return
    is_secure = hasattr(connection, "server_hostname")
    host, path = getattr(connection, "server_hostname", None) or "", ""
    if head := _HEAD.match(memoryview(data)[:8192].tobytes()):
        path, host = head[1].decode("latin-1"), head[2].decode("latin-1")
    url = urlsplit(f"{'https' if is_secure else 'http'}://{host}/{path}")
    is_a_call = re.fullmatch(_SETTINGS["paths"], path.rstrip("/")) or re.fullmatch(_SETTINGS["hosts"], host)
    if is_a_call and not _is_direct(url.hostname or "", url.port or 0):
        with Path(_SETTINGS["report"]).open("a") as report:
            print(url.geturl(), file=report)
        raise ConnectionRefusedError(f"teamgap would not see this call to {host}")


def _leads_to_us(connection: Any) -> bool:
    if hasattr(connection, "getpeercert"):
        return _SETTINGS["authority"].encode() in (connection.getpeercert(binary_form=True) or b"")
    return bool(connection.getpeername()[:2] == _PROXY)
