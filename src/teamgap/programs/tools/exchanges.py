"""A tool's request and its response, and how the two are stored."""

import json
import re
from base64 import b64decode, b64encode
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import cached_property
from hashlib import sha256
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

from multidict import CIMultiDict
from yarl import URL

from teamgap.programs.network.links import SAFE_METHODS
from teamgap.programs.tools.logins import note_headers, storable_body, storable_headers, storable_url, without_logins
from teamgap.secrets.keys import hide_keys, restore_keys, restore_keys_in_answer

Fields = dict[tuple[str | int, ...], Any]
"""The plain values in a request, each under the way to it."""

_MOST_REQUEST_CHARACTERS = 2**16
_ID_IN_A_PATH = re.compile(r"(?!v\d+(?:\.\d+|[a-z]+\d*)?$).*(?:\d|@|\[hidden)")
# One path serves many operations in JSON-RPC, MCP, GraphQL, SOAP and AWS's APIs.
_OPERATION_HEADERS = ("soapaction", "x-amz-target")
_OPERATION_FIELDS = (("method",), ("params", "name"), ("operationName",), ("action",), ("Action",))
_GRAPHQL = re.compile(r"\s*(query|mutation|subscription|)[^{]{0,500}\{\s*(\w+)")


@dataclass(frozen=True)
class ToolRequest:
    """It holds no secret. Two that are equal get the same response."""

    method: str
    url: str
    body: str = ""
    operation_header: str = ""

    @classmethod
    def of(cls, method: str, url: URL, headers: Mapping[str, str], body: bytes) -> "ToolRequest":
        note_headers(headers)
        operation = "".join(headers.get(name, "") for name in _OPERATION_HEADERS)
        return cls(method, storable_url(str(url.with_user(None))), _request_text(body), operation)

    def __str__(self) -> str:
        return f"{self.method} {self.address}"

    @property
    def address(self) -> str:
        """Without its query."""
        return self.url.partition("?")[0]

    @cached_property
    def route(self) -> tuple[str, ...]:
        """What requests to do the same thing have in common: the method, the path without its ids, the operation."""
        scheme, _, host, *path = map(unquote, self.address.split("/"))
        pattern = ["*" if _ID_IN_A_PATH.match(part) else part for part in path]
        named = [self.fields.get((place, *way), "") for place in ("query", "body") for way in _OPERATION_FIELDS]
        graphql = _GRAPHQL.match(str(self.fields.get(("body", "query"), "")))
        operation = [self.operation_header, *map(str, named), *(graphql.groups() if graphql else ())]
        return self.method, scheme, host, "/".join(pattern), *operation

    @cached_property
    def fields(self) -> Fields:
        found: Fields = {("path", place): unquote(part) for place, part in enumerate(self.address.split("/"))}
        found |= {("query", name): value for name, value in parse_qsl(urlsplit(self.url).query)}
        try:
            return found | dict(leaves(json.loads(self.body), ("body",)))
        except (ValueError, RecursionError):
            if re.fullmatch(r"[^\s=]+=\S*", self.body):
                return found | {("body", name): value for name, value in parse_qsl(self.body)}
            return found | {("body",): self.body}

    def is_a_read(self, reads: Sequence[str]) -> bool:
        """Whether it may be sent in any play. A pattern must match whole, so that no write matches by a part."""
        without_scheme = self.address.partition("://")[2]
        places = (self.address, without_scheme, "/" + without_scheme.partition("/")[2])
        spellings = [method + place for method in ("", f"{self.method} ") for place in places]
        return self.method in SAFE_METHODS or any(re.fullmatch(read, each) for read in reads for each in spellings)


@dataclass(frozen=True)
class ToolResponse:
    status: int
    headers: CIMultiDict[str]
    body: bytes
    holds_a_login: bool = False
    """It has a cookie or a secret, which the store lacks and which may expire."""

    @classmethod
    def of(cls, status: int, headers: CIMultiDict[str], body: bytes) -> "ToolResponse":
        note_headers(headers)
        text = body.decode(errors="replace")
        return cls(status, headers, body, "set-cookie" in headers or without_logins(text) != text)

    @property
    def text(self) -> str | None:
        with suppress(UnicodeDecodeError):
            return self.body.decode()
        return None

    @property
    def is_a_passing_failure(self) -> bool:
        """It tells of the server at that moment, and not of the request."""
        return self.status in (408, 429) or self.status >= 500

    def restored(self) -> "ToolResponse":
        """Return it with those of its hidden secrets that this process knows."""
        headers = CIMultiDict((name, restore_keys(value)) for name, value in self.headers.items())
        body = self.body if self.text is None else restore_keys_in_answer(self.text).encode()
        return ToolResponse(self.status, headers, body, self.holds_a_login)


@dataclass(frozen=True)
class ToolExchange:
    task: str
    request: ToolRequest
    response: ToolResponse
    writes_before: int
    """In its play. A read may have another response once something is written."""
    is_nearest: bool = False
    """The request was never sent, and the response was made from another's."""

    def as_note(self) -> dict[str, Any]:
        response = self.response
        if response.text is None:
            # Latin-1 gives back the very bytes, but for any secret among them.
            masked = hide_keys(response.body.decode("latin-1")).encode("latin-1", errors="replace")
            body = {"base64": b64encode(masked).decode()}
        else:
            body = {"text": without_logins(response.text)}
        request = {name: hide_keys(text) for name, text in asdict(self.request).items()}
        return {
            "task": self.task,
            "request": request,
            "response": {"status": response.status, "headers": storable_headers(response.headers), **body},
            "holds_a_login": response.holds_a_login,
            "writes_before": self.writes_before,
            "is_nearest": self.is_nearest,
        }

    @classmethod
    def from_note(cls, note: Mapping[str, Any]) -> "ToolExchange":
        stored = note["response"]
        body = stored["text"].encode() if "text" in stored else b64decode(stored["base64"])
        response = ToolResponse(stored["status"], CIMultiDict(stored["headers"]), body, note["holds_a_login"])
        return cls(note["task"], ToolRequest(**note["request"]), response, note["writes_before"], note["is_nearest"])


def _request_text(body: bytes) -> str:
    """A file or a very long body is known by its hash."""
    with suppress(UnicodeDecodeError):
        if len(text := body.decode()) <= _MOST_REQUEST_CHARACTERS:
            return storable_body(text)
    return f"sha256:{sha256(body).hexdigest()}"


def leaves(data: Any, way: tuple[str | int, ...]) -> Iterator[tuple[tuple[str | int, ...], Any]]:
    if isinstance(data, dict | list):
        for step, inner in data.items() if isinstance(data, dict) else enumerate(data):
            yield from leaves(inner, (*way, step))
    else:
        yield way, data
