"""Tells a request to a model from any other, by its address and its body."""

import os
import re
from dataclasses import dataclass

from yarl import URL

from teamgap.core.errors import InputError
from teamgap.wire.apis.azure import AZURE
from teamgap.wire.apis.chat import OPENAI
from teamgap.wire.billing.errands import object_in
from teamgap.wire.format import Format, Provider
from teamgap.wire.formats import FORMATS, PROVIDERS

ADDRESS_VARIABLES = [variable for provider in PROVIDERS.values() for variable in provider.variables]
KNOWN_HOSTS = re.compile("|".join(provider.hosts.pattern for provider in PROVIDERS.values()))
_PATHS = [*(wire.path for wire in FORMATS.values()), *(provider.paid_paths for provider in PROVIDERS.values())]
PAID_PATHS = re.sub(r"\(\?P<\w+>", "(?:", "|".join(path.pattern for path in _PATHS))
"""The paths at which a model may be called, written so that JavaScript reads them too."""

# OpenAI's Agents SDK sends its traces to the API's own host, between tasks too.
_TELEMETRY = "v1/traces/ingest"
_FILES = ("multipart/", "application/octet-stream", "image/", "video/", "audio/")


@dataclass(frozen=True)
class Recognised:
    provider: Provider
    wire: Format | None = None
    """Its format, if it is a chat call."""
    unread: str = ""
    """Its API, if it is a chat call in a format that teamgap does not have."""


def configured_address(provider: Provider) -> URL | None:
    """Return where the user's own shell sends a provider's calls."""
    for variable in provider.variables:
        if address := os.environ.get(variable, "").strip():
            try:
                url = URL(provider.address_in(address))
            except (ValueError, InputError):
                continue  # Only a program that reads it will fail, and it says why.
            if url.host:
                return url
    return None


class ModelServers:
    """The providers' own hosts and the user's gateways are known. At any other host, a call shows by its form."""

    def __init__(self) -> None:
        addresses = ((configured_address(provider), provider) for provider in PROVIDERS.values())
        self._gateways = [(address, provider) for address, provider in addresses if address]

    def is_known(self, origin: URL) -> bool:
        is_gateway = any(address.origin() == origin for address, _ in self._gateways)
        return is_gateway or bool(KNOWN_HOSTS.fullmatch(origin.host or ""))

    def may_be_a_call(self, method: str, url: URL, content_type: str) -> bool:
        """Return whether a request's body must be read. A tool's upload is not."""
        if self._provider_at(url) or (method == "POST" and re.fullmatch(PAID_PATHS, url.path.strip("/"))):
            return True
        return method == "POST" and not content_type.startswith(_FILES)

    def recognise(self, method: str, url: URL, body: bytes, is_websocket: bool = False) -> Recognised | None:
        """Return what kind of request to a model's provider this is, or None if it is none."""
        path, provider = url.path.strip("/"), self._provider_at(url)
        if is_websocket and (provider or path.endswith(("v1/responses", "v1/realtime"))):
            return Recognised(provider or OPENAI, unread=f"a WebSocket (/{path})")
        if method != "POST":
            return Recognised(provider) if provider else None
        for wire in FORMATS.values():
            if wire.path.fullmatch(path) and (provider or not wire.has_common_path or "model" in object_in(body)):
                # Azure serves OpenAI's formats as its own.
                return Recognised(AZURE if provider is AZURE else wire.provider, wire)
        if provider is not AZURE:
            provider = _paid_at(method, path, body) or provider
        if provider and not provider.unread_paths.fullmatch(path):
            return Recognised(provider)
        if provider or {"model", "messages"} <= object_in(body).keys():
            return Recognised(provider or OPENAI, unread=f"/{path}")
        return None

    def _provider_at(self, url: URL) -> Provider | None:
        if url.path.endswith(_TELEMETRY):
            return None
        for provider in PROVIDERS.values():
            is_own_path = not provider.hosts_serve_tools or provider.root.match(url.path)
            if is_own_path and provider.hosts.fullmatch(url.host or ""):
                return provider
        for address, provider in self._gateways:
            base = address.path.rstrip("/")
            is_below = url.path.startswith(base) if base else provider.root.match(url.path)
            if is_below and address.origin() == url.origin():
                return provider
        return None


def _paid_at(method: str, path: str, body: bytes) -> Provider | None:
    """Return whose API it is, if a request has the path of a paid one and names a model."""
    for provider in PROVIDERS.values():
        if provider.paid_paths.fullmatch(path) and provider.order.of(provider.free_paths, method, path, body).model:
            return provider
    return None
