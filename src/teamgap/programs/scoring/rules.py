"""Scores an answer against a task's expected one, by rule. docs/scoring.md states the rules."""

import re
from collections.abc import Set
from typing import Any

from teamgap.core.text import as_text
from teamgap.programs.scoring.answers import phrase, undecorated, unlisted, whole, words
from teamgap.programs.scoring.quantities import (
    Mention,
    expected_quantity,
    final_quantity,
    is_bound_after,
    is_bound_before,
    listed_quantities,
    lone_mention,
    mentions,
)
from teamgap.programs.scoring.units import SCALE
from teamgap.programs.tasks import Task

RULES = ("exact", "contains", "number")
NO_ONE_READING = "the answer can be read as right and as wrong; have the program return a short one, or use a judge"

# Thai, Japanese and Chinese put no spaces between words, and Korean none before a particle.
_LETTER = r"[^\W\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]"
_WORD_START = rf"(?<!{_LETTER})(?<!\bnon-)"
_WORD_END = rf"(?!{_LETTER}|'t\b|\+\+|#(?!\d))"
# Not the end of a longer number, date or range, nor a number that has a minus sign or starts at its point.
_NUMBER_START = rf"(?<!\d[.,:/^-])(?<!(?<!{_LETTER})-)(?<!(?<![\w.])\.)"
_NUMBER_END = r"(?![.,:/^-]\d)"

# As in `A*`, `5!` and `6'`.
_TELLING_MARK = re.compile(r"[^*]*\S\*|[^\"']*\d[!'\"]")
_NEGATION = r"(?:\b(?:not|never|cannot|no longer|neither|nor)|n't)"
_DENIED = re.compile(rf"{_NEGATION}(?: yet| be| been| \w+ly)* \"?\Z")
_AFTER_A_NEGATION = re.compile(rf"{_NEGATION}(?: (?!(?:but|so|because|since)\b)[\w'\"]+)* \"?\Z")
_OFFERED, _ANOTHER_OFFERED = re.compile(r"\bor(?: be)? \"?\Z"), re.compile(r"\"? or\b")
# What follows words that are a label, or a key in JSON.
_VALUE = re.compile(r"""(?P<key>["'])? ?[:=?] ?["']?(?:(?P<yes>true|yes)\b|(?P<no>false|null|no\b(?! \w)|0\b))?""")
# These are also words of everyday sentences, so they count only where their clause ends with them.
_EVERYDAY = ("no", "none", "a", "i")
_CLAUSE_END = re.compile(r"$|[,;:!)\]\"<]|\.(?! ?\d|\w)|- | [-(]| (?:because|since|it|is)\b")
_OPPOSITES = {"yes": "no", "no": "yes", "true": "false", "false": "true"}
_NAME_BEFORE = re.compile(r"(?:[A-Z][A-Za-z]*|version) \Z")


def score(kind: str, answer: str, task: Task) -> float | None:
    """Return 1 or 0 by the rule `exact`, `contains` or `number`, or None if the answer can be read either way."""
    accepted = [task.expected, *task.alternatives]
    match kind:
        case "exact":
            return float(any(_is_exactly(answer, expected) for expected in accepted))
        case "contains":
            readings = {_states(answer, expected) for expected in accepted}
            return 1.0 if True in readings else _one_score(readings)
        case "number":
            question = as_text(task.input)
            quantities = list(filter(None, (expected_quantity(as_text(expected)) for expected in accepted)))
            return _one_score(
                {
                    given is not None and any(given.agrees_with(each, question, answer) for each in quantities)
                    for given in listed_quantities(answer) or [final_quantity(answer)]
                }
            )
    raise ValueError(f"{kind!r} is not a scoring rule")


def _one_score(readings: Set[bool | None]) -> float | None:
    return None if None in readings or len(readings) > 1 else float(True in readings)


def countable(kind: str, answer: str) -> str:
    """Return the answer in the normal form in which votes are counted."""
    if kind == "number" and (quantity := final_quantity(answer)):
        return format(quantity.value, "f")
    return whole(answer)


def _is_exactly(answer: str, expected: Any) -> bool:
    text = as_text(expected)
    if _is_literal(text):
        return re.fullmatch(rf"[\s\"'`]*(\*\*|){re.escape(text.strip())}\1[\s\"'`.]*", answer, re.I) is not None
    if isinstance(expected, float) and re.fullmatch(rf"{re.escape(text)}0+", phrase(answer)):
        return "e" not in text
    return whole(answer) == whole(text)


def _is_literal(expected: str) -> bool:
    """Say whether the normal form would drop what matters in this expected answer."""
    return not phrase(expected) or bool(_TELLING_MARK.fullmatch(expected.strip()))


def _states(answer: str, expected: Any) -> bool | None:
    text = as_text(expected).strip()
    if _is_literal(text):
        edge = rf"[\w{re.escape(text)}]"
        return re.search(rf"(?<!{edge}){re.escape(text)}(?!{edge})", answer.replace("**", ""), re.I) is not None
    if unlisted(text) == text:
        answer = unlisted(answer)
    if wanted := lone_mention(text):
        said = undecorated(answer)
        is_text = isinstance(expected, str)
        return any(_is_same_number(said, each, wanted, is_text) for each in mentions(said))
    # A line's end is a clause's end.
    said = words(re.sub(r"(?m)^(\W*(?:\w+: ?\W*)?(?:no|none|a|i)[^\w\n]*)$", r"\1.", answer, flags=re.I))
    wanted_words = phrase(text)
    if wanted_words in _OPPOSITES and _asserts(said, _OPPOSITES[wanted_words]):
        return False
    return _asserts(said, wanted_words)


def _is_same_number(said: str, given: Mention, wanted: Mention, is_text: bool) -> bool:
    if not (given.quantity and wanted.quantity and given.quantity.agrees_with(wanted.quantity)):
        return False
    if re.match(r"0\d", given.digits):
        return False
    # 3.1 and 3.10 are one amount, and two versions.
    decimals = {digits.partition(".")[2] for digits in (given.digits, wanted.digits)}
    if len(decimals) == 1 or given.quantity.unit or wanted.quantity.unit or not "".join(decimals).strip("0"):
        return True
    return not is_text and not _NAME_BEFORE.search(said, max(given.start - 30, 0), given.start)


def _asserts(text: str, wanted: str) -> bool | None:
    """Say whether the words occur whole and are affirmed. Return None if the text may as well deny them."""
    readings = set()
    for found in re.finditer(_pattern(wanted), text):
        start, end = found.span()
        is_offered = _OFFERED.search(text, max(start - 30, 0), start) or _ANOTHER_OFFERED.match(text, end)
        is_everyday = wanted in _EVERYDAY and not _CLAUSE_END.match(text, end)
        if not (is_offered or is_everyday or _cuts_a_quantity(text, start, end)):
            readings.add(_reading(text, start, end))
    if {True, False} <= readings or readings == {None}:
        return None
    return True in readings


def _reading(text: str, start: int, end: int) -> bool | None:
    """Say whether one occurrence is affirmed or denied. What a negation further back in its clause means is open."""
    if _DENIED.search(text, max(start - 60, 0), start):
        return False
    if value := _VALUE.match(text, end):
        if value["no"]:
            return False
        if value["key"] and not value["yes"]:
            return None
    return None if _AFTER_A_NEGATION.search(text, max(start - 60, 0), start) else True


def _cuts_a_quantity(text: str, start: int, end: int) -> bool:
    """Say whether these words leave out a part of a quantity that they open or close with."""
    if not any(map(str.isdigit, text[start:end])):
        return False
    if not text[start].isalpha() and (text[start - 1 : start].isdigit() or is_bound_before(text, start)):
        return True
    if not text[end - 1].isdigit():
        return False
    return is_bound_after(text, end) or bool(re.match(rf" ?{SCALE}", text[end : end + 30]))


def contains(text: str, wanted: str) -> bool:
    """Say whether words occur in a text as whole words, in whatever sense."""
    return bool(wanted) and re.search(_pattern(wanted), text) is not None


def _pattern(wanted: str) -> str:
    pattern = re.escape(wanted)
    if re.match(_LETTER, wanted[0]) or wanted[0] in "-.":
        pattern = _WORD_START + pattern
    if re.match(_LETTER, wanted[-1]):
        pattern += _WORD_END
    if wanted[0].isdigit():
        pattern = _NUMBER_START + pattern
    if wanted[-1].isdigit():
        pattern += _NUMBER_END
    return pattern
