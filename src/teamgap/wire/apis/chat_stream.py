"""Gathers and filters a stream of Chat Completions."""

import re
from collections import defaultdict
from typing import Any

from teamgap.wire.encoding import event_data, parse
from teamgap.wire.fields import text_of
from teamgap.wire.replies import tool_call
from teamgap.wire.request import Body

_AFTER_AN_EVENT = re.compile(rb"(?<=\n\n)|(?<=\r\n\r\n)|(?<=\r\r)")


class StreamedChoice:
    """Gathers the pieces of one choice."""

    def __init__(self) -> None:
        self._ending: Body = {}
        self._texts: dict[str, list[str]] = defaultdict(list)
        self._annotations: list[Body] = []
        self._calls: list[dict[str, Any]] = []
        self._open_calls: dict[int | None, dict[str, Any]] = {}

    def add(self, choice: Body) -> None:
        if choice.get("finish_reason") or choice.get("error"):
            self._ending |= choice
        for name, piece in (choice.get("delta") or {}).items():
            if not piece:
                continue
            if name in ("content", "refusal", "reasoning", "reasoning_content"):
                self._texts[name].append(text_of(piece))
            elif name == "tool_calls":
                for call in piece:
                    self._add_call(call)
            elif name == "annotations":
                self._annotations += piece
            elif name == "function_call":
                self._add_call({"function": piece})

    def _add_call(self, piece: Body) -> None:
        call = self._open_calls.get(piece.get("index"))
        function = piece.get("function") or piece.get("custom") or {}
        # Some servers give every call the same index, or none.
        if call is None or (function.get("name") and piece.get("id") and piece["id"] != call["id"]):
            call = {"id": piece.get("id"), "name": "", "arguments": []}
            self._open_calls[piece.get("index")] = call
            self._calls.append(call)
        if function.get("name") and function["name"] != call["name"]:
            call["name"] += function["name"]
        if arguments := function.get("arguments") or function.get("input"):
            call["arguments"].append(tool_call("", arguments, "").arguments)

    def whole(self) -> Body:
        message: Body = {name: "".join(pieces) for name, pieces in self._texts.items()}
        message["tool_calls"] = [
            {"id": call["id"], "function": {"name": call["name"], "arguments": "".join(call["arguments"]) or None}}
            for call in self._calls
        ]
        return self._ending | {"message": message | {"annotations": self._annotations}}


class UsageFilter:
    """Passes a stream on, event by event, without the one that holds only usage."""

    def __init__(self) -> None:
        self._begun = b""

    def __call__(self, chunk: bytes) -> bytes:
        *events, self._begun = _AFTER_AN_EVENT.split(self._begun + chunk)
        if not chunk:
            events, self._begun = [self._begun], b""
        return b"".join(event for event in events if not _is_only_usage(event))


def _is_only_usage(event: bytes) -> bool:
    try:
        (chunk,) = map(parse, event_data(event))
    except (ValueError, RecursionError):
        return False
    return bool(chunk.get("usage")) and not chunk.get("choices") and not chunk.get("error")
