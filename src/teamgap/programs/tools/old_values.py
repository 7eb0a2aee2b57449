"""Looks for a request's old value in a response, which may spell it another way. In doubt, it is there."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

from teamgap.programs.tools.logins import distinct_mark
from teamgap.secrets.keys import hide_keys

_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_WORD = re.compile(r"\w+(?:[-:/.@]\w+)*")
_DATE_OR_TIME = re.compile(r"\d{1,4}[-/:.]\d[\d:/.TZ-]*|\d+[ap]m")
_GENERATED_ID = re.compile(r"\b[0-9a-f]{8}-[0-9a-f-]{27}\b|\b(?=\w*\d)(?=\w*[a-z])\w{16,}", re.IGNORECASE)
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_MOST_WORDS_OF_A_NAME, _SHORTEST_WORD, _PREVIEW_CHARACTERS = 3, 3, 20


def may_stand_in(response: str, old: object, new: object) -> bool:
    """Return whether a response may hold something of the old value that the new one lacks."""
    was, now = str(old), str(new)
    response = f"{response}\n{hide_keys(response)}"
    if "[hidden-" in was and any(distinct_mark(word) in was for word in set(_WORD.findall(response))):
        return True
    folded = response.casefold()
    preview = was[:_PREVIEW_CHARACTERS].casefold()
    if len(was) > _PREVIEW_CHARACTERS and " " in preview and preview not in now.casefold() and preview in folded:
        return True
    # The digits in an id are no numbers, and those in 1,200 are one.
    plain = _GENERATED_ID.sub("", response)
    numbers = _numbers(plain) | _numbers(re.sub(r"(?<=\d),(?=\d{3})", "", plain))
    return any(
        each in numbers if isinstance(each, float) else _holds(folded, each)
        for each in set(_parts(was)) - set(_parts(now))
    )


def _holds(text: str, part: str) -> bool:
    """A digit may adjoin a word, and a letter a number."""
    before, after = (r"\d" if edge.isdigit() else r"[^\W\d_]" for edge in (part[:1], part[-1:]))
    return bool(part and re.search(rf"(?<!{before}){re.escape(part)}(?!{after})", text))


def _parts(value: str) -> Iterator[str | float]:
    """Yield what a response may repeat of a value. Of prose, that is its names and numbers."""
    words = _WORD.findall(value.replace("[hidden", ""))
    is_prose = len(words) > _MOST_WORDS_OF_A_NAME and not re.search(r"[<{=]", value)
    for word in words:
        if _NUMBER.fullmatch(word):
            yield float(word)
            yield from _on_a_clock(float(word))
        elif _DATE_OR_TIME.fullmatch(word):
            yield from _parts_of_a_moment(word)
        elif len(words) == 1 or (len(word) >= _SHORTEST_WORD and not (is_prose and word.isalpha() and word.islower())):
            yield from _spellings(word.casefold())


def _parts_of_a_moment(word: str) -> Iterator[str | float]:
    """The date and the time count whole too, since 01-02 and 02-01 have the same numbers."""
    for part in word.split("T"):
        yield part.removesuffix("Z")
        yield from map(float, re.findall(r"\d+", part))
    if hour := re.search(r"(\d+):", word):
        yield from _on_a_clock(float(hour[1]))
    with suppress(ValueError):
        yield from _spellings(_WEEKDAYS[date.fromisoformat(word[:10]).weekday()])


def _on_a_clock(hour: float) -> tuple[str, ...]:
    if not (hour.is_integer() and 12 < hour < 24):
        return ()
    return tuple(f"{hour - 12:.0f}{rest}" for rest in ("pm", " pm", ":00 pm", ":30 pm"))


def _spellings(word: str) -> tuple[str, ...]:
    return (word, word[:3]) if word in _WEEKDAYS else (word,)


def _numbers(text: str) -> set[float]:
    """A point may be a decimal one, or part a date."""
    return {float(each) for each in (*_NUMBER.findall(text), *re.findall(r"\d+", text))}
