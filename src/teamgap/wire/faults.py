"""Sorts whatever a provider sends instead of a reply into the few things that a run can do about it."""

import json
import math
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from teamgap.core.events import Reply
from teamgap.secrets.keys import scrub
from teamgap.wire import error_wordings

FaultKind = Literal["temporary", "stop", "cut-off", "refused", "overflow", "error"]
"""Retry; stop this model; play an empty turn that was cut off; or end this episode with the status of that name."""

LONGEST_WAIT = 120.0

_MOST_CHARACTERS, _DEEPEST = 20_000, 12
_TEMPORARY_STATUSES = (200, 408, 409, 424, 425, 429, 498, 499)
_BAD_REQUEST = (400, 422)
_UNSENT = "The request had not left yet."

# An error may quote the request or the model's words, and what those say is no evidence.
_QUOTING_KEYS = ("content", "text", "prompt", "input", "messages", "flagged_input", "failed_generation")
_QUOTATION = re.compile(
    rf"""(?:["'](?:{"|".join(_QUOTING_KEYS)})["']: ?|input_value=)(?:"(?:\\.|[^"\\])*"?|'(?:\\.|[^'\\])*'?)"""
)
_CODE_KEYS = ("code", "type", "status", "reason")
_CODE = re.compile(rf"""\b(?:{"|".join(_CODE_KEYS)})["']?: ?["']?([\w.-]+)""")
_QUOTED_NAME = re.compile(r"""(["'`])[\w$-]+\1""")
_LIMIT_AND_REQUEST = re.compile(r"limit:? (\d{1,15}),(?: used:? \d+,)? requested:? ~?(\d{1,15})")
_DURATION = r"(\d{1,9}(?:\.\d+)?) ?(ms|milli|h|m|s)[a-z]*"
_TRY_AGAIN = re.compile(rf"try again (?:in|after) ((?:{_DURATION} ?)+)")
_RETRY = re.compile(rf"retry(?:_?delay\W+| in | after )((?:{_DURATION} ?)+)")
_SECONDS = {"ms": 0.001, "milli": 0.001, "s": 1.0, "m": 60.0, "h": 3600.0}


class Fault(Exception):
    """A call gave no reply.

    With `maybe_billed`, the provider may have charged for it all the same. `billed` holds the usage, where it said so.
    `turned_away` marks a request that a limit or a lack of capacity kept out, at no cost.
    """

    def __init__(
        self,
        kind: FaultKind,
        message: str,
        wait: float | None = None,
        maybe_billed: bool = False,
        billed: Reply | None = None,
        turned_away: bool = False,
    ) -> None:
        message = " ".join(scrub(message).split())[:500]
        super().__init__(kind, message, wait, maybe_billed, billed, turned_away)
        self.kind, self.message, self.wait = kind, message, wait
        self.maybe_billed, self.billed, self.turned_away = maybe_billed, billed, turned_away

    def __str__(self) -> str:
        return self.message


class LastingLimit(Fault):
    """The account's money or quota does not allow a call, and no short wait will change that."""


def mark_unsent(cancellation: BaseException) -> None:
    """Note that a call was cancelled before its request left."""
    cancellation.add_note(_UNSENT)


def was_sent(timeout: TimeoutError) -> bool:
    """Return whether the request may have left before `asyncio.timeout` ended its call."""
    return _UNSENT not in getattr(timeout.__context__, "__notes__", ())


def classify(status: int, headers: Mapping[str, str], body: Any) -> Fault:
    """Return the fault in a response. `body` is parsed JSON, or else text."""
    error = _error_in(body)
    if status == 200 and isinstance(error, dict) and re.fullmatch(r"[45]\d\d", code := str(error.get("code"))):
        status = int(code)
    # AWS puts an error's type in a header.
    aws_type = [{"type": value} for name, value in headers.items() if name.lower() == "x-amzn-errortype"]
    whole = "\n".join([*_statements(aws_type), *_statements(body)])[:_MOST_CHARACTERS]
    text = _evidence(whole) if status in _BAD_REQUEST else whole
    said = f"HTTP {status}: {_message_of(error)}"
    wait = retry_after(headers)
    if status == 402 and wait is not None:
        return Fault("temporary", said, wait)
    if cause := _lasting_limit(status, text):
        return LastingLimit("stop", f"{cause} ({said})")
    throttled = status == 429 or (status in (400, 413) and bool(re.search(error_wordings.RATE_LIMIT, text)))
    bad_request = status in _BAD_REQUEST and not throttled
    if (
        re.search(error_wordings.OVERFLOW, text)
        or status == 413
        or (bad_request and re.search(error_wordings.MAYBE_OVERFLOW, text))
    ):
        return Fault("overflow", said)
    if status < 500 and not throttled:
        if re.search(error_wordings.CUT_OFF, text):
            return Fault("cut-off", said, maybe_billed=True)
        if re.search(error_wordings.REFUSAL, text):
            return Fault("refused", said, maybe_billed=status == 200 or "output" in text)
    if not throttled and (cause := _wrong_setup(status, text)):
        return Fault("stop", f"{cause} ({said})")
    if not throttled and _refuses_a_setting(status, whole):
        return Fault("stop", f"a setting was not accepted; change it or take it off the agent ({said})")
    if 300 <= status < 400:
        return Fault("stop", f"the address redirects; give the final url (HTTP {status})")
    if throttled or status in _TEMPORARY_STATUSES or status >= 500:
        asked = _wait_in(text, _RETRY) or _wait_in(text, _TRY_AGAIN)
        if asked:
            wait = max(wait or 0.0, min(asked, LONGEST_WAIT))
        return Fault("temporary", said, wait, maybe_billed=status in (200, 504, 524), turned_away=status in (429, 498))
    return Fault("error", said)


def _evidence(text: str) -> str:
    """Return what the provider itself says of a bad request. The names that it repeats may be any words at all."""
    codes = "\n".join(_CODE.findall(text))
    if re.search(error_wordings.TOOL_OR_SCHEMA, text):
        return codes
    return f"{codes}\n{_QUOTED_NAME.sub('_', text)}"


def _lasting_limit(status: int, text: str) -> str | None:
    """Return the limit on the account that no short wait will lift, if the response reports one."""
    if status == 402 or (
        re.search(error_wordings.OUT_OF_MONEY, text) and not re.search(error_wordings.NOT_OUT_OF_MONEY, text)
    ):
        return "out of money or quota; add credit or wait for the reset"
    if status != 429 and not (status < 500 and re.search(error_wordings.RATE_LIMIT, text)):
        return None
    if sizes := _LIMIT_AND_REQUEST.search(text):
        too_large = int(sizes[2]) > int(sizes[1])
    else:
        too_large = bool(re.search(error_wordings.TOO_LARGE, text))
    if too_large or status == 413:
        return "one request is larger than the account's rate limit; raise that limit, or lower max_tokens="
    # A day's limit that is counted over a rolling window may clear in seconds.
    if re.search(error_wordings.LONG_QUOTA, text) and (_wait_in(text, _TRY_AGAIN) or math.inf) > LONGEST_WAIT:
        return "out of quota; raise it or wait for the reset"
    return None


def _wrong_setup(status: int, text: str) -> str | None:
    """Return what the user must change before any call can succeed, if the response reports that."""
    if re.search(error_wordings.CANNOT_SERVE, text):
        return "this model cannot be used as it is set up"
    if status in (401, 403) or re.search(error_wordings.BAD_KEY, text):
        return "the key was not accepted; check it"
    if status in (404, 405, 410) or (status < 500 and re.search(error_wordings.NO_MODEL, text)):
        return "no such model or address; check the name and the url"
    return None


def _refuses_a_setting(status: int, text: str) -> bool:
    if re.search(error_wordings.TOOL_OR_SCHEMA, text):
        return False
    if re.search(error_wordings.BAD_SETTING, text):
        return True
    if status not in _BAD_REQUEST:
        return False
    # Nearly every bad request has one of these types, so they are no complaint about a setting.
    text = re.sub(r"invalid_(?:request|argument)", "", text)
    if re.search(error_wordings.MAYBE_BAD_SETTING, text):
        return True
    names_a_setting = re.search(rf"\b(?:{error_wordings.SETTING})\b", text) and not re.search(error_wordings.TURN, text)
    return bool(names_a_setting and re.search(error_wordings.COMPLAINT, text))


def _error_in(body: Any) -> Any:
    # Gemini's compatible endpoint puts its error in a list.
    if isinstance(body, list) and body:
        body = body[0]
    if isinstance(body, dict):
        return body.get("error") or body
    return body


def _message_of(error: Any) -> str:
    if not isinstance(error, dict):
        return str(error or "an empty body")
    message = str(error.get("message") or error)
    # OpenRouter's own message is only "Provider returned error".
    metadata = error.get("metadata")
    if error.get("message") and isinstance(metadata, dict) and metadata.get("raw"):
        return f"{message}: {metadata['raw']}"
    return message


def _statements(value: Any, key: str = "", depth: int = 0) -> Iterator[str]:
    """Yield each value of a body as `key: value` in lower case, without what it quotes from the conversation."""
    if depth > _DEEPEST or key in _QUOTING_KEYS:
        return
    if isinstance(value, str) and value.startswith(("{", "[")):
        # A gateway passes the provider's body on as a string.
        with suppress(ValueError, RecursionError):
            value = json.loads(value)
    if isinstance(value, dict):
        for name, inner in value.items():
            yield from _statements(inner, str(name), depth + 1)
    elif isinstance(value, list):
        for inner in value:
            yield from _statements(inner, key, depth + 1)
    elif isinstance(value, str):
        words = _QUOTATION.sub("", value[: 10 * _MOST_CHARACTERS])
        yield " ".join(f"{key}: {words}".lower().split())


def _wait_in(text: str, wording: re.Pattern[str]) -> float | None:
    """Return the seconds in a wait that is written out, such as `1m2.5s` or `20 seconds`."""
    if found := wording.search(text):
        return sum(float(number) * _SECONDS[unit] for number, unit in re.findall(_DURATION, found[1]))
    return None


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Return the wait that a provider asks for, floored at 0 and capped. Junk counts as no request."""
    lower = {name.lower(): value for name, value in headers.items()}
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        try:
            seconds = float(lower.get(name, "")) * unit
        except ValueError:
            try:
                seconds = parsedate_to_datetime(lower.get(name, "")).timestamp() - time.time()
            except (ValueError, OverflowError):
                continue
        if not math.isnan(seconds):
            return min(max(seconds, 0.0), LONGEST_WAIT)
    return None
