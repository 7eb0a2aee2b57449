"""JSON and server-sent events, to and from bytes."""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import orjson

DONE = b"[DONE]"


def parse(raw: bytes) -> Any:
    """Return the value in JSON text, or raise ValueError."""
    try:
        return orjson.loads(raw)
    except ValueError:
        # Servers send half characters, raw line breaks and NaN, which the fast parser refuses.
        return json.loads(raw.decode("utf-8-sig", errors="replace"), strict=False)


def json_or_text(raw: bytes) -> Any:
    """Return a body as JSON data, or else as text, such as a gateway's error page."""
    try:
        return parse(raw)
    except (ValueError, RecursionError):
        return raw.decode(errors="replace").strip()


def encode(value: Any) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def is_stream(raw: bytes) -> bool:
    """Return whether a response is a stream of events. A gateway may answer in one piece all the same."""
    return not raw.removeprefix(b"\xef\xbb\xbf").lstrip().startswith((b"{", b"["))


def event_data(raw: bytes) -> list[bytes]:
    """Return the data of each event in a stream, without a last event that was cut off."""
    # Split as bytes: text would also split at U+2028 inside a reply.
    found = [data for _, data in data_lines(raw.splitlines())]
    if found and found[-1] != DONE and not raw.endswith((b"\n", b"\r")) and not _is_json(found[-1]):
        found.pop()
    return [data for data in found if data.startswith((b"{", DONE))]


def data_lines(lines: Sequence[bytes]) -> Iterator[tuple[list[int], bytes]]:
    """Yield the numbers of the lines that hold each event's data, and that data."""
    numbers: list[int] = []
    for number, line in enumerate([*lines, b""]):
        is_data = line.startswith(b"data:")
        # Some servers put no empty line between events.
        if numbers and (not line.strip() or (is_data and len(numbers) == 1 and _is_json(lines[numbers[0]][5:]))):
            yield numbers, b"\n".join(lines[each][5:].removeprefix(b" ").rstrip(b"\r\n") for each in numbers).strip()
            numbers = []
        if is_data:
            numbers.append(number)


def _is_json(data: bytes) -> bool:
    try:
        parse(data)
    except ValueError:
        return False
    return True


def named_events(events: Iterable[dict[str, Any]]) -> bytes:
    """Return a stream in which each event is named after its `type`."""
    return b"".join(b"event: %b\ndata: %b\n\n" % (event["type"].encode(), encode(event)) for event in events)
