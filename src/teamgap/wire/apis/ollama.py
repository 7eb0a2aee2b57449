"""Ollama's own /api/chat and /api/generate. Unless it is told not to, it streams, with a JSON object on each line."""

import ipaddress
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from typing import ClassVar
from urllib.parse import urlsplit

from teamgap.core.errors import InputError
from teamgap.core.events import Reply
from teamgap.wire.apis.chat import Chat, tool_calls_in
from teamgap.wire.billing.errands import LONGEST_REPLY, Order, object_in
from teamgap.wire.billing.surcharges import TOKENS_AN_IMAGE, Surcharges
from teamgap.wire.billing.usage import bill_in
from teamgap.wire.encoding import encode, event_data, parse
from teamgap.wire.fields import BREAK, count_in, found_at, listed, objects_in, string, without
from teamgap.wire.format import Provider, Volatile
from teamgap.wire.replies import Completion, ended_early, failure
from teamgap.wire.request import Body, Request

_PORT = 11434


def address_in(host: str) -> str:
    """Return the URL that Ollama's own client makes of a value of OLLAMA_HOST."""
    scheme, _, rest = host.strip().strip("\"'").strip().rpartition("://")
    with suppress(ValueError):
        rest = f"[{ipaddress.IPv6Address(rest)}]"
    try:
        parts = urlsplit(f"//{rest}")
        usual_port = {"": _PORT, "http": 80, "https": 443}[scheme.lower()]
        port = parts.port or usual_port
    except (ValueError, KeyError):
        raise InputError("OLLAMA_HOST must look like HOST, HOST:PORT, :PORT or http://HOST:PORT") from None
    name = parts.hostname or "127.0.0.1"
    # The same variable tells the server where to listen, and Windows cannot connect to "every address".
    name = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(name, name)
    if ":" in name:
        name = f"[{name}]"
    login, at, _ = parts.netloc.rpartition("@")
    return f"{scheme.lower() or 'http'}://{login}{at}{name}:{port}{parts.path.rstrip('/')}"


class OllamaOrder(Order):
    """Embeddings, and a chat outside a task."""

    def most_usage(self) -> dict[str, int]:
        if self.path.endswith(("embed", "embeddings")):
            return {"input": self.size, "output": 0}
        return {"input": self.size + _tokens_beside_text(self.fields), "output": _cap(self.fields) or LONGEST_REPLY}

    def read(self, raw: bytes) -> Body:
        """The last line of a stream holds its counts."""
        return object_in(raw) or object_in(raw.rstrip().rpartition(b"\n")[2])

    def bill(self, response: Body) -> Reply:
        return _bill({"eval_count": 0} | response, wrote=False)


class OllamaChat(Chat):
    """Its messages and tools are nearly those of Chat Completions, and so are edited alike."""

    name = "ollama"
    title = "Ollama's API"
    provider = Provider(
        name="ollama",
        title="Ollama",
        variables=("OLLAMA_HOST",),
        address_in=address_in,
        home=address_in(""),
        hosts=re.compile(r"ollama\.com"),
        root=re.compile("/api/(?:chat|generate|embed)"),
        hosts_serve_tools=True,
        paid_paths=re.compile(r"(?:.+/)?api/(?:embed|embeddings)"),
        unread_paths=re.compile("(?!)"),
        free_paths=re.compile(r"(?:^|/)api/(?!chat$|generate$|embed$|embeddings$)"),
        order=OllamaOrder,
    )
    path = re.compile("(?:.+/)?api/chat")
    has_common_path = True
    stream_type = "application/x-ndjson"
    last_events = (b'"done":true', b"done_reason")
    not_settings = ("model", "messages", "tools", "stream", "keep_alive", "prompt", "system", "images", "context")
    setting_fields: ClassVar = {
        "temperature": ["options.temperature"],
        "top_p": ["options.top_p"],
        "max_tokens": ["options.num_predict"],
        "effort": ["think"],
    }
    volatile = Volatile(
        histories=("messages", "tool_calls"),
        call_ids=("id", "tool_call_id"),
        no_bearing=("keep_alive",),
        held_history=("context",),
        verbatim=("images",),
        # The tokens of a prompt and its reply, which /api/generate goes on from.
        sealed=re.compile(r'"context":\s*\[\d'),
        pieces="content",
    )

    def _request(self, body: Body) -> Request:
        chat = {"model": body.get("model"), "messages": list(_with_call_ids(self.history(body)))}
        form = body.get("format")
        schema = form if isinstance(form, dict) else None
        return replace(
            super()._request(chat | {"tools": body.get("tools")}),
            stream=_streams(body),
            max_tokens=_cap(body),
            schema={} if form == "json" else schema,
            thinks_at_length=body.get("think") not in (False, "low"),
        )

    def history(self, body: Body) -> list[Body]:
        """A request with none only loads the model."""
        return listed(body.get("messages") or [], "messages")

    def surcharges(self, body: Body) -> Surcharges:
        return Surcharges(_tokens_beside_text(body))

    def for_upstream(self, body: Body, cap: int | None) -> Body:
        if cap is None or _cap(body):
            return body
        return body | {"options": (body.get("options") or {}) | {"num_predict": cap}}

    def stream_filter(self, body: Body) -> Callable[[bytes], bytes]:
        return lambda chunk: chunk

    def as_events(self, stream: bytes) -> bytes:
        return b"".join(b"data: %b\n\n" % line for line in stream.splitlines() if line.strip())

    def as_sent(self, events: bytes) -> bytes:
        return b"".join(data + b"\n" for data in event_data(events))

    def whole(self, raw: bytes, oversize: bool = False) -> Body:
        # Some servers label a stream as plain JSON.
        return super().whole(self.as_events(raw) if b"}\n{" in raw else raw, oversize)

    def _assembled(self, raw: bytes, oversize: bool) -> Body:
        events = [parse(data) for data in event_data(raw)]
        if events and events[-1].get("error"):
            raise failure(events[-1]["error"])
        if not (events and events[-1].get("done")):
            raise ended_early()
        pieces = [self._said(event) for event in events if event.keys() & {"message", "response"}]
        said: Body = {name: "".join(string(each.get(name)) for each in pieces) for name in ("content", "thinking")}
        said["tool_calls"] = [call for piece in pieces for call in piece.get("tool_calls") or []]
        return dict(events[-1]) | self._saying(said)

    def _said(self, body: Body) -> Body:
        """Return the message in a response."""
        return dict(body["message"])

    def _saying(self, message: Body) -> Body:
        """Undo `_said`."""
        return {"message": {"role": "assistant", **message}}

    def _completion(self, body: Body) -> Completion:
        said, ending = self._said(body), body.get("done_reason")
        if body.get("done") is False:
            ending = "aborted"
        elif body.get("done"):
            ending = ending or "stop"
        text, thoughts = string(said.get("content")), string(said.get("thinking"))
        return Completion(ending, text, thoughts, tool_calls=tool_calls_in(said))

    def bill(self, body: Body, wrote: bool) -> Reply:
        return _bill(body, wrote)

    def response(self, body: Body, text: str, tool: str = "") -> bytes:
        said: Body = {"content": text}
        if tool:
            said = {"content": "", "tool_calls": [{"function": {"name": tool, "arguments": parse(text.encode())}}]}
        head = {"model": body.get("model", ""), "created_at": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%fZ}"}
        ending = {"done": True, "done_reason": "stop", "prompt_eval_count": 0, "eval_count": 0}
        if not _streams(body):
            return encode(head | self._saying(said) | ending)
        events = [head | self._saying(said) | {"done": False}, head | self._saying({"content": ""}) | ending]
        return self.as_events(b"\n".join(map(encode, events)))

    def error(self, message: str) -> bytes:
        return encode({"error": message})


class OllamaGenerate(OllamaChat):
    """One prompt in place of messages."""

    name = "ollama-generate"
    path = re.compile("(?:.+/)?api/generate")
    volatile = replace(OllamaChat.volatile, pieces="response")

    def history(self, body: Body) -> list[Body]:
        texts = {"system": body.get("system"), "user": body.get("prompt")}
        return [{"role": role, "content": text} for role, text in texts.items() if text]

    def with_instructions(self, body: Body, text: str) -> Body:
        # A raw prompt is all that the model is shown.
        if body.get("raw"):
            return body | {"prompt": _joined(text, body.get("prompt"))}
        return body | {"system": _joined(body.get("system"), text)}

    def with_note_at(self, body: Body, text: str, place: int) -> Body:
        return self.with_note(body, text)

    def with_note(self, body: Body, text: str) -> Body:
        # A raw prompt ends where the reply is to begin.
        if body.get("raw"):
            return self.with_instructions(body, text)
        return body | {"prompt": _joined(body.get("prompt"), text)}

    def question(self, like: Body, text: str, tool: str = "") -> Body:
        return without(like, "context", "images", "raw", "suffix") | {"prompt": text}

    def _said(self, body: Body) -> Body:
        return {"content": body["response"], "thinking": body.get("thinking")}

    def _saying(self, message: Body) -> Body:
        return {"response": message["content"], "thinking": message.get("thinking", "")}


def _joined(*texts: str | None) -> str:
    return BREAK.join(filter(None, texts))


def _streams(body: Body) -> bool:
    return body.get("stream") is not False


def _cap(body: Body) -> int | None:
    """A negative number means that there is none."""
    return count_in(found_at(body, "options.num_predict")) or None


def _tokens_beside_text(body: Body) -> int:
    holders = [body, *objects_in(body.get("messages"))]
    images = sum(len(each.get("images") or []) for each in holders)
    thoughts = sum(len(encode(each.get("thinking"))) for each in holders)
    return TOKENS_AN_IMAGE * images + thoughts + len(encode([body.get("format"), body.get("context")]))


def _bill(body: Body, wrote: bool) -> Reply:
    usage = {"prompt_tokens": body.get("prompt_eval_count"), "completion_tokens": body.get("eval_count")}
    return bill_in({"model": body.get("model"), "usage": usage}, wrote)


def _with_call_ids(messages: list[Body]) -> Iterator[Body]:
    """Calls need have no id. Then a result answers the first open call to its tool, or else the first of all."""
    awaited: list[Body] = []
    for number, message in enumerate(messages):
        if calls := message.get("tool_calls"):
            awaited = [call | {"id": call.get("id") or f"call-{number}-{place}"} for place, call in enumerate(calls)]
            yield message | {"tool_calls": list(awaited)}
        elif message["role"] == "tool":
            name = message.get("tool_name") or message.get("name")
            by_id = [call for call in awaited if call["id"] == message.get("tool_call_id")]
            by_name = [call for call in awaited if found_at(call, "function.name") == name]
            answered = next(iter(by_id or by_name or awaited), {})
            awaited = [call for call in awaited if call is not answered]
            yield message | {"tool_call_id": answered.get("id"), "name": name}
        else:
            yield message
