"""Replaces words in a response of any format. A stream may spread one word over several events."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import accumulate, pairwise
from typing import Any

from teamgap.wire.encoding import data_lines, encode, is_stream, parse

Edit = tuple[int, int, str]
"""A start, an end, and the text that takes its place."""
Editor = Callable[[str], Sequence[Edit]]
JsonPath = tuple[Any, ...]
Slot = tuple[Any, Any]
"""The object or list that holds a text, and the text's key there."""

_PLACES = ("type", "index", "output_index", "content_index", "summary_index")


def rewritten(raw: bytes, editor: Editor, pieces: str) -> bytes:
    """Return a response with the editor's edits made in each of its texts. `pieces` is as in `Volatile`."""
    if not is_stream(raw):
        return encode(_edited([parse(raw)], editor, "")[0])
    lines = raw.splitlines(keepends=True)
    events = {}
    for numbers, data in data_lines(lines):
        with suppress(ValueError):
            events[tuple(numbers)] = parse(data)
    for (first, *others), event in zip(events, _edited(list(events.values()), editor, pieces), strict=True):
        ending = lines[first][len(lines[first].rstrip(b"\r\n")) :]
        lines[first] = b"data: " + encode(event) + ending
        for number in others:
            lines[number] = b""
    return b"".join(lines)


def _edited(events: list[Any], editor: Editor, streamed: str) -> list[Any]:
    """Edit events in place. The deltas at one place of the reply are edited as the one text that they make up."""
    texts: dict[JsonPath, list[Slot]] = defaultdict(list)
    for number, event in enumerate(events):
        place = tuple(str(event.get(name)) for name in _PLACES) if isinstance(event, dict) else ()
        for path, slot in _slots(event, place):
            texts[path if streamed in path else (number, len(texts))].append(slot)
    for slots in texts.values():
        pieces = _edited_pieces([holder[key] for holder, key in slots], editor)
        for (holder, key), piece in zip(slots, pieces, strict=True):
            holder[key] = piece
    return events


def _slots(value: Any, path: JsonPath) -> Iterator[tuple[JsonPath, Slot]]:
    if not isinstance(value, dict | list):
        return
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        step = str(inner.get("index", key)) if isinstance(inner, dict) and isinstance(value, list) else key
        if isinstance(inner, str):
            yield (*path, step), (value, key)
        else:
            yield from _slots(inner, (*path, step))


def _edited_pieces(pieces: list[str], editor: Editor) -> list[str]:
    """Return as many pieces. A replacement goes whole into the piece where its word began."""
    text = "".join(pieces)
    edits = editor(text)
    if not edits:
        return pieces
    characters = list(text)
    for start, end, new in edits:
        characters[start:end] = [new, *[""] * (end - start - 1)]
    return ["".join(characters[start:end]) for start, end in pairwise(accumulate(map(len, pieces), initial=0))]
