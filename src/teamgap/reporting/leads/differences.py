"""Marks the words in which two texts differ, and shortens what they share."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from teamgap.reporting.wording import shared_start, without_its_middle

_WORD_OR_BLANK = re.compile(r"\w+|\s+|.")
_MOST_COMPARED = 3000
"""Comparing takes the square of the words, so a longer stretch is marked whole."""
_MOST_ALIKE, _MOST_DIFFERENT = 600, 2000
_SHORTEST_ALIKE = 4


class Span(NamedTuple):
    text: str
    differs: bool


def differences(one: str, other: str) -> tuple[list[Span], list[Span]]:
    """Return both texts in stretches. Those that are not marked are the same in both, in the same order."""
    left: list[Span] = []
    right: list[Span] = []
    for in_one, in_other in _stretches(_WORD_OR_BLANK.findall(one), _WORD_OR_BLANK.findall(other)):
        differs = in_one != in_other
        most = _MOST_DIFFERENT if differs else _MOST_ALIKE
        for spans, text in ((left, in_one), (right, in_other)):
            if text:
                spans.append(Span(without_its_middle(text, most), differs))
    return left, right


def _stretches(one: Sequence[str], other: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Yield pairs that are the same and pairs that differ, in turn."""
    done_one = done_other = 0
    for start_one, start_other, size in _alike(one, other):
        yield "".join(one[done_one:start_one]), "".join(other[done_other:start_other])
        done_one, done_other = start_one + size, start_other + size
        shared = "".join(one[start_one:done_one])
        yield shared, shared


def _alike(one: Sequence[str], other: Sequence[str]) -> Iterator[tuple[int, int, int]]:
    """Yield where each shared run of words starts in both, and its length. The first and last reach the two ends."""
    head = shared_start(one, other)
    tail = shared_start(one[head:][::-1], other[head:][::-1])
    inner_one, inner_other = one[head : len(one) - tail], other[head : len(other) - tail]
    yield 0, 0, head
    if max(len(inner_one), len(inner_other)) <= _MOST_COMPARED:
        for start_one, start_other, size in SequenceMatcher(None, inner_one, inner_other).get_matching_blocks():
            # A blank or a short word in common would only chop up a changed sentence.
            if len("".join(inner_one[start_one : start_one + size]).strip()) >= _SHORTEST_ALIKE:
                yield head + start_one, head + start_other, size
    yield len(one) - tail, len(other) - tail, tail
