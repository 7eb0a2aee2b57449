"""Who may use the proxy: each worker has a token of its own."""

import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from aiohttp import web
from yarl import URL

from teamgap.programs.network.incoming import Incoming
from teamgap.programs.network.links import Link, basic_login
from teamgap.secrets.keys import keep_token, scrub

Handler = Callable[[Incoming], Awaitable[web.StreamResponse]]
USER = "teamgap"


class ToolGate(Protocol):
    """Decides what becomes of all that is no model call."""

    async def answer(self, link: Link, url: URL, http: web.BaseRequest, body: bytes | None) -> web.StreamResponse:
        """`body` is None if it has not been read yet."""

    async def admits_unread(self, origin: URL) -> bool:
        """Return whether a connection may go through whose requests cannot be read."""


@dataclass(eq=False)
class Access:
    """One worker's way in."""

    token: str
    report: Path
    """The file in which `host/watch` names each model call that it kept from passing the proxy by."""
    handler: Handler | None = None
    """Who answers its model calls. A worker between tasks has none."""
    gate: ToolGate | None = None
    """With none, its tools' requests are passed on as they are."""
    _unseen: str = ""

    @property
    def login(self) -> str:
        return basic_login(USER, self.token)

    def why_unseen(self) -> str:
        """Return why a call of this worker could not be counted, and the step to take. It is empty if all were."""
        if self._unseen or not self.report.exists():
            return self._unseen
        url = URL(scrub(self.report.read_text(errors="replace").partition("\n")[0]))
        return (
            f"a call to {url} passed teamgap by, and was not sent. Have its client use the proxy in HTTPS_PROXY and "
            "HTTP_PROXY (aiohttp: trust_env=True), or export that address as OPENAI_BASE_URL or its like. If the "
            f"server's certificate is your own, name its issuer in SSL_CERT_FILE. {_if_no_model(url)}"
        )

    def note_unread(self, url: URL, what: str) -> None:
        self._unseen = (
            f"the program calls {url.host} by {what}, which teamgap cannot read, so it would judge a part of the team. "
            f"Have that agent use one of the APIs in docs/calls.md. {_if_no_model(url)}"
        )

    def note_http2(self, origin: URL) -> None:
        self.note_unread(origin, "HTTP/2 alone, as gRPC does")

    def note_distrust(self, origin: URL) -> None:
        self._unseen = (
            f"the program did not accept teamgap's certificate for {origin.host}. Have its client trust the file that "
            f"SSL_CERT_FILE names. {_if_no_model(origin)}"
        )


def _if_no_model(url: URL) -> str:
    return f"If no model is served there, add `direct: [{url.host_port_subcomponent}]` to the system file"


class Accesses:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._by_token: dict[str, Access] = {}
        self._by_login: dict[str, Access] = {}

    def grant(self) -> Access:
        access = Access(keep_token(secrets.token_hex(16)), self._folder / f"passed-by-{secrets.token_hex(8)}")
        keep_token(access.login.removeprefix("Basic "))
        self._by_token[access.token] = self._by_login[access.login] = access
        return access

    def revoke(self, access: Access) -> None:
        del self._by_token[access.token], self._by_login[access.login]

    def with_token(self, token: str) -> Access | None:
        return self._by_token.get(token)

    def logged_in(self, login: str) -> Access | None:
        return self._by_login.get(login.strip())
