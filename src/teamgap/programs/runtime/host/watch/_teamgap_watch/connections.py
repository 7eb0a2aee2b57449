"""Sees to it that no model call of a Python process passes the proxy by.

A client that ignores proxies is diverted to it, if it connects to a server that is known to be a model's. A call that
still takes another way shows in its first line, and is reported in place of being sent. One that goes to the proxy
gets the name of the agent that is running, in a header that the proxy takes off again.

Under `tools: recorded` every connection is diverted, since any may carry a write.
"""

from __future__ import annotations

import json
import os
import re
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress
from ipaddress import IPv4Address
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlsplit
from weakref import WeakSet

from .agents import running_agent
from .hooks import after_import, around

_SETTINGS = json.loads(os.environ["TEAMGAP_WATCH"])
_PROXY = ("127.0.0.1", _SETTINGS["port"])
_HEAD = re.compile(rb"POST (?:http://[^/ ]*)?/([^ ?]*).*?\nhost: *([^\r\n]*)", re.IGNORECASE | re.DOTALL)
_FIRST_LINE = re.compile(rb"POST (?:http://[^/ ]*)?/([^ ?]*)\S* HTTP/1\.1\r\n")
_HTTP2 = b"PRI *"
_FIRST_ALIAS = IPv4Address("240.0.0.0")
_aliases: dict[str, str] = {}
"""The hosts that were looked up, each under an address from a range that leads nowhere, by which `connect` knows it."""
_trusting: WeakSet[ssl.SSLContext] = WeakSet()


def watch() -> None:
    for name, (ours, theirs) in _SETTINGS["addresses"].items():
        if os.environ.get(name) == ours:
            del os.environ[name]
            os.environ.update({} if theirs is None else {name: theirs})
    around(socket, "getaddrinfo", _look_up)
    around(socket.socket, "connect", _connect)
    around(ssl.SSLContext, "wrap_socket", _trust)
    around(ssl.SSLContext, "wrap_bio", _trust)
    for kind, method in ((socket.socket, "send"), (socket.socket, "sendall"), (ssl.SSLSocket, "send")):
        around(kind, method, _send)
    around(ssl.SSLObject, "write", _send)
    around(socket.socket, "sendmsg", _send_several)
    after_import("uvloop", lambda module: around(module.Loop, "getaddrinfo", _look_up_in_uvloop))
    if _SETTINGS["diverts_all"]:
        around(socket.socket, "connect_ex", _connect_with_a_status)
        after_import("uvloop", lambda module: around(module.Loop, "create_connection", _connect_in_uvloop))


def _is_direct(host: str, port: int) -> bool:
    return any(f".{place}".endswith(f".{entry}") for entry in _SETTINGS["direct"] for place in (host, f"{host}:{port}"))


def _is_diverted(host: str, port: int) -> bool:
    if (host, port) == _PROXY or not port or _is_direct(host, port):
        return False
    return bool(_SETTINGS["diverts_all"]) or _serves_models(host, port)


def _serves_models(host: str, port: int) -> bool:
    for name in _SETTINGS["variables"]:
        with suppress(ValueError):
            address = urlsplit(os.environ.get(name, ""))
            if (host, port) == (address.hostname, address.port or (443 if address.scheme == "https" else 80)):
                return True
    return [host, port] in _SETTINGS["servers"] or (port == 443 and bool(re.fullmatch(_SETTINGS["hosts"], host)))


def _look_up(original: Callable[..., Any], host: Any, port: Any, *more: Any, **options: Any) -> Any:
    return _alias_of(host, port, *more, **options) or original(host, port, *more, **options)


async def _look_up_in_uvloop(original: Callable[..., Any], loop: Any, host: Any, port: Any, **options: Any) -> Any:
    return _alias_of(host, port, **options) or await original(loop, host, port, **options)


def _alias_of(host: Any, port: Any, family: int = 0, type: int = 0, proto: int = 0, flags: int = 0) -> list[Any]:
    """Return what a look-up of a server that is diverted gives, and nothing for any other."""
    if not host or type == socket.SOCK_DGRAM or flags & socket.AI_PASSIVE:
        return []
    name = host.decode() if isinstance(host, bytes) else str(host)
    if not isinstance(port, int) or name.replace(".", "").isdigit() or not _is_diverted(name, port):
        return []
    address = next((each for each, known in _aliases.items() if known == name), str(_FIRST_ALIAS + len(_aliases)))
    _aliases[address] = name
    return [(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", (address, port))]


def _connect(original: Callable[..., None], self: socket.socket, address: Any) -> None:
    if not (place := _diverted_place(self, address)):
        return original(self, address)
    timeout = self.gettimeout()
    self.settimeout(None)
    try:
        original(self, _PROXY if self.family == socket.AF_INET else (f"::ffff:{_PROXY[0]}", _PROXY[1]))
        head = f"DIVERT {place} HTTP/1.1\r\nProxy-Authorization: {_SETTINGS['login']}\r\n\r\n"
        os.write(self.fileno(), head.encode())
    finally:
        self.settimeout(timeout)
    return None


def _diverted_place(connection: socket.socket, address: Any) -> str:
    """Return the host and port that a connection is meant for, or "" if it is to go there itself."""
    if connection.family not in (socket.AF_INET, socket.AF_INET6) or connection.type != socket.SOCK_STREAM:
        return ""
    host, port = _aliases.get(address[0], str(address[0])), address[1]
    if not _is_diverted(host, port):
        return ""
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"


def _connect_with_a_status(original: Callable[..., int], self: socket.socket, address: Any) -> int:
    if not _diverted_place(self, address):
        return original(self, address)
    self.connect(address)
    return 0


async def _connect_in_uvloop(
    original: Callable[..., Any], loop: Any, protocol_factory: Any, host: Any = None, port: Any = None, **options: Any
) -> Any:
    """It would connect in C, past our hooks."""
    if not host or not _is_diverted(str(host), int(port)):
        return await original(loop, protocol_factory, host, port, **options)
    if options.get("ssl") and options.get("server_hostname") is None:
        options["server_hostname"] = host
    return await original(loop, protocol_factory, **{**options, "sock": socket.create_connection((host, int(port)))})


def _trust(original: Callable[..., Any], self: ssl.SSLContext, *arguments: Any, **options: Any) -> Any:
    """A client that brings its own certificates reads no SSL_CERT_FILE."""
    if self not in _trusting and self.protocol != ssl.PROTOCOL_TLS_SERVER:
        self.load_verify_locations(cadata=_SETTINGS["certificate"])
        _trusting.add(self)
    return original(self, *arguments, **options)


def _send(original: Callable[..., Any], self: Any, data: Any, *more: Any, **options: Any) -> Any:
    named, added = _to_send(self, data)
    sent = original(self, named, *more, **options)
    return sent and sent - added


def _send_several(original: Callable[..., int], self: Any, buffers: Any, *more: Any) -> int:
    buffers, added = list(buffers), 0
    if buffers:
        buffers[0], added = _to_send(self, buffers[0])
    return original(self, buffers, *more) - added


def _to_send(connection: Any, data: Any) -> tuple[Any, int]:
    """Return what to send in place of `data`, and how many bytes longer it is."""
    if memoryview(data)[:5].tobytes() not in (b"POST ", _HTTP2):
        return data, 0
    if not _leads_to_us(connection):
        _refuse_a_call(connection, data)
        return data, 0
    line = _FIRST_LINE.match(memoryview(data)[:8192].tobytes())
    if not line or not re.fullmatch(_SETTINGS["paths"], line[1].decode("latin-1").rstrip("/")):
        return data, 0
    agent = running_agent()
    if not agent.name:
        return data, 0
    # A connection is idle before a request, so even a partial write takes the first line and this one.
    header = f"X-Teamgap-Running-{agent.source}: {quote(agent.name[:200], errors='replace')}\r\n".encode()
    return line[0] + header + memoryview(data)[line.end() :].tobytes(), len(header)


def _refuse_a_call(connection: Any, data: Any) -> None:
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
    return connection.getpeername()[:2] in (_PROXY, (f"::ffff:{_PROXY[0]}", _PROXY[1]))
