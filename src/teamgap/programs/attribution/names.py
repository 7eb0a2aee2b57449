"""Names a seat as its owner would, and never from a task's data."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise

from teamgap.core.stored_programs.seats import Seat
from teamgap.programs.attribution.templates import TASK, is_dull, template_of
from teamgap.programs.attribution.told import own_tools

_GENERIC = re.compile(
    r"(?:(?:my|the|current|call|run)-)?(?:agent|assistant|model|llm|tools?|node|self|chatbot|langgraph|[a-z])?"
)
_TOOL_VERBS = frozenset({"get", "fetch", "find", "lookup", "look", "up", "read", "list", "query", "check", "ask"})
# A word with a capital inside a sentence, unless it labels a number, as in `Order 4107`.
_PROPER_NAME = re.compile(r"(?<=[\w,] )[A-Z][^\W_]+\b(?! ?[#\d])")
_ID = re.compile(r".*\d{3}.*|(?=.*\d)[0-9a-f]{4,}")
_LONGEST_NAME = 32
_SEPARATORS = str.maketrans("+|_", "   ")


def slug(text: str) -> str:
    """Return the text's first words in lower case, joined by hyphens."""
    name = "-".join(_words(text))
    if len(name) > _LONGEST_NAME:
        return name[: _LONGEST_NAME + 1].rpartition("-")[0] or name[:_LONGEST_NAME]
    return name


def seat_name(given: str) -> str:
    """Return the one spelling of a name that a user gives a seat, in any script."""
    letters = unicodedata.normalize("NFKD", given)
    if all(each.isascii() for each in letters if each.isalnum()) and (name := slug(given)):
        return name
    return "-".join(unicodedata.normalize("NFC", given).lower().translate(_SEPARATORS).split())


def is_generic(name: str) -> bool:
    """Say whether a name is one that a framework or its manual gives to any agent."""
    return bool(_GENERIC.fullmatch(name))


def without_data(name: str, task: str) -> str:
    """Return a name less its ids, and less the task's proper names and phrases.

    A single common word stays: an order clerk is asked about orders.
    """
    words, task_words = name.split("-"), _words(task)
    data = {word.lower() for word in _PROPER_NAME.findall(task)}
    for pair in set(pairwise(words[:-1])) & set(pairwise(task_words)):
        data.update(pair)
    if len(task_words) == 1:
        data.update(task_words)
    return "-".join(word for word in words if word not in data and not _ID.fullmatch(word))


def guessed_name(seat: Seat, task: str) -> str:
    """Return a name from the role, or else from the first tool, or else from the first words."""
    role = "-".join(_words(template_of(seat.prompt).role))
    if name := slug(" ".join(without_data(role, task).split("-")[-3:])):
        return name
    if name := "".join(map(_subject_of, own_tools(seat)[:1])):
        return name
    opening = [word for word in _own_wording(seat, task)[:12] if not is_dull(word)]
    if opening[:1] == ["assistant"]:
        return slug(" ".join(opening[1:3])) or "assistant"
    return slug(" ".join(opening[:3])) or "agent"


def unused_name(name: str, seat: Seat, task: str, others: Sequence[Seat]) -> str:
    """Return `name`, with what sets the seat apart if another has that name."""
    taken = {other.name: other for other in others}
    if name not in taken:
        return name
    namesake = taken[name]
    their_words = set(template_of(namesake.prompt).words)
    marks = [_subject_of(tool) for tool in own_tools(seat) if tool not in namesake.tools]
    marks += [word for word in _own_wording(seat, task) if len(word) > 3 and word not in their_words]
    choices = [slug(f"{name} {mark}") for mark in marks[:1]]
    choices += [f"{name}-{count}" for count in range(2, len(taken) + 3)]
    return next(choice for choice in choices if choice not in taken)


def _own_wording(seat: Seat, task: str) -> list[str]:
    """A first message that does not frame the task may be nothing but data, or another agent's words."""
    if not seat.has_system_prompt and TASK not in seat.prompt:
        return []
    data = set(_words(task))
    return [word for word in template_of(seat.prompt).words if word not in data]


def _subject_of(tool: str) -> str:
    words = slug(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", tool)).split("-")
    return "-".join(word for word in words if word not in _TOOL_VERBS)


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z0-9]+", unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower())
