"""Brings answers to a normal form, in which typography and decoration make no difference."""

import json
import re
from typing import Any

from teamgap.core.text import as_text
from teamgap.parsing.typography import plain

_STRUCK_OUT = re.compile(r"~~[^~\n]{1,500}~~")
_FENCE = re.compile(r"```(?:[a-z]{1,12}[ \t]*\n)?")
# Before a number, `>` compares and `-` may be a sign.
_LINE_MARK = re.compile(r"^(?:(?:#{1,6}|\u2022|>(?! [-$\u20ac\u00a3\u00a5.]{0,2}\d)|-(?= \D)) )+", re.MULTILINE)
# Notation that `plain` would drop, or run into the digits beside it.
_NOTATION = [
    (re.compile(pattern), spelling)
    for pattern, spelling in (
        (r"(?<=\d)(?:[\u00a0\u2009\u202f'\u2019]|\\,|\{,\}|,\\!)(?=\d{3}(?!\d))", ","),
        (r"[\u00b2\u00b3\u00b9\u2070\u2074-\u207b]+", r"^\g<0>"),
        (r"(?<=\d)(?:\*\*| \*\* )(?=\d)", "^"),
        (r"(?<=[\w)%]) \* (?=[\w($])|(?<=[\d)])\*(?=[a-z(])|\\(?:times|cdot)\b", " \u00d7 "),
        (r"(?<=\d)(?=[\u00bc-\u00be\u2150-\u215e]|\\[dt]?frac)", " "),
        (r"\\[dt]?frac(?:\{(-?\d+)\}|(\d))(?:\{(\d+)\}|(\d))", r"\1\2/\3\4"),
        (r"\^\{?\\circ\}?|\u00ba", "\u00b0"),
        (r"(?<=[a-z])\u2014(?=\d)", ", "),
        (r"\\\$", "$"),
    )
]
LIST_MARK = re.compile(r"^[ \t]*(?:\d{1,2}[.)]|[-*\u2022]) +", re.MULTILINE)
_ONLY_ITEM = re.compile(r"(?<=:\n)\s*1[.)] +(?=\S)")
_SIGNED_PRICE = re.compile(r"(?<!\w)-([$\u20ac\u00a3\u00a5])(?=\d)")
_LONE_NUMBER = re.compile(r"(?<![\w.])(?<!\d,)([1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.0+|(\.\d+))?(?![.,]?\d)")


def undecorated(text: str) -> str:
    """Return text without decoration. Letter case and line breaks stay."""
    text = _FENCE.sub(" ", _STRUCK_OUT.sub(" ", text))
    for pattern, spelling in _NOTATION:
        text = pattern.sub(spelling, text)
    return _SIGNED_PRICE.sub(r"\1-", _LINE_MARK.sub("", plain(text).replace("\u2044", "/")))


def unlisted(text: str) -> str:
    """Return text in which each item of a list is a clause, without its number or bullet."""
    return LIST_MARK.sub("; ", text) if len(LIST_MARK.findall(text)) > 1 else _ONLY_ITEM.sub("", text)


def words(text: str) -> str:
    """Return undecorated text on one line and in lower case. `1,200.00` becomes `1200`, and `3.10` stays."""
    text = " ".join(undecorated(text).casefold().split())
    return _LONE_NUMBER.sub(lambda number: number[1].replace(",", "") + (number[2] or ""), text)


def phrase(text: str) -> str:
    """Return `words` without the quotes around it or the full stop after it."""
    return words(text).lstrip("\"' ").rstrip("\"' .!")


def whole(text: str) -> str:
    """Return the form in which two whole answers are compared. The layout of JSON and its keys' order go too."""
    try:
        data = json.loads(_FENCE.sub("", text))
        if isinstance(data, dict | list):
            return json.dumps(_normal_data(data), ensure_ascii=False, sort_keys=True)
    except (ValueError, RecursionError):
        pass
    return phrase(text) or text.strip()


def _normal_data(data: Any) -> Any:
    if isinstance(data, dict):
        return {words(key): _normal_data(value) for key, value in data.items()}
    if isinstance(data, list):
        return [_normal_data(item) for item in data]
    return None if data is None else phrase(as_text(data)) or data
