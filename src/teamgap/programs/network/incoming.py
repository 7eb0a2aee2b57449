"""A worker's request to a model's provider."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import unquote

from aiohttp import web
from multidict import CIMultiDict
from yarl import URL

from teamgap.programs.attribution.told import Told
from teamgap.wire.format import Format, Provider

_AGENT_HEADER = "x-teamgap-agent"
# `host/watch` adds these two.
_FRAMEWORKS_AGENT_HEADER = "x-teamgap-running-agent"
_NODE_HEADER = "x-teamgap-running-node"
NAMES_A_KEY = re.compile(r"(?<!idempotency-)key$|token$|secret|password|auth(?:orization)?$|^sig$", re.IGNORECASE)
_OF_ONE_HOP = {
    "connection",
    "expect",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
    "transfer-encoding",
    _AGENT_HEADER,
    _FRAMEWORKS_AGENT_HEADER,
    _NODE_HEADER,
}
_OF_THE_BYTES = {"content-length", "accept-encoding", "content-encoding"}


@dataclass(frozen=True)
class Incoming:
    url: URL
    """Where the program sent it."""
    provider: Provider
    wire: Format | None
    """Its format, if it is a chat call."""
    headers: CIMultiDict[str]
    body: bytes
    http: web.BaseRequest

    @property
    def path(self) -> str:
        return self.url.path.strip("/")

    @property
    def agent(self) -> Told | None:
        """The name that the program, or its framework, gives the agent that is calling."""
        if name := self.http.headers.get(_AGENT_HEADER):
            return Told(unquote(name), "program")
        if name := self.http.headers.get(_FRAMEWORKS_AGENT_HEADER):
            return Told(unquote(name), "agent")
        if name := self.http.headers.get(_NODE_HEADER):
            return Told(unquote(name), "node")
        return None


def end_to_end(headers: Mapping[str, str]) -> CIMultiDict[str]:
    """Return the headers that go on with a body that is passed on byte for byte."""
    return CIMultiDict((name, value) for name, value in headers.items() if name.lower() not in _OF_ONE_HOP)


def for_a_read_body(headers: Mapping[str, str]) -> CIMultiDict[str]:
    """Return the headers that go on with a body that was unpacked, and may be edited."""
    return CIMultiDict(pair for pair in end_to_end(headers).items() if pair[0].lower() not in _OF_THE_BYTES)
