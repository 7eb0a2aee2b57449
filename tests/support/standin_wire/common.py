"""What the writers of all formats use."""

import base64
import hashlib
import json
import random
import re
import string
from dataclasses import dataclass

_ERROR_TYPES = {401: "authentication_error", 404: "not_found_error", 429: "rate_limit_error", 529: "overloaded_error"}
_IDS = random.Random()


class Refused(Exception):
    """A status and a message."""


@dataclass(frozen=True)
class Turn:
    text: str
    calls: tuple
    reasoning: str
    input: int
    output: int
    cached: int = 0
    capped: bool = False

    @property
    def thought(self):
        return min(tokens(self.reasoning), self.output) if self.reasoning else 0


def tokens(text):
    return len(text) // 4 + 1


def new_id(prefix):
    return prefix + "".join(_IDS.choices(string.ascii_letters + string.digits, k=24))


def signature(reasoning):
    return base64.b64encode(hashlib.sha512(reasoning.encode()).digest()).decode()


def error_type(status):
    return _ERROR_TYPES.get(status, "api_error" if status >= 500 else "invalid_request_error")


def require(holds, message):
    if not holds:
        raise Refused(400, message)


def require_known(fields, known, message):
    for name in fields:
        require(name in known.split(), message.format(name))


def pieces(text):
    return re.findall(r".{1,12}", text, re.DOTALL)


def compact(value):
    return json.dumps(value, separators=(",", ":"))


def event(kind, **fields):
    return f"event: {kind}\ndata: {compact({'type': kind, **fields})}\n\n".encode()


def ending(turn, capped, calling, done):
    if turn.capped:
        return capped
    return calling if turn.calls else done
