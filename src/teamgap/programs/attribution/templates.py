"""Reads a prompt for what stays the same between tasks: the role that it gives, and its wording without its data."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache

_DATA = (
    r"(?:context|documents?|passages?|articles?|excerpts?|sources?|text|question|query|request|input|customer|user"
    r"|notes|history|conversation|transcript|messages?|data|records?|order|ticket|account|results?|findings|facts"
    r"|evidence|memory|memories|scratchpad|state|draft|plan|summary|so far|topic|date|time)"
)
_TAGGED = re.compile(rf"<({_DATA})\b[^<>]*>.*?</\1>", re.I | re.S)
_LABEL = re.compile(rf"\b{_DATA}\b(?: \w+)?\W*$", re.I)
_ROLE = re.compile(
    r"(?:You are|You're|Your role is|Your name is|Act as|Role:)(?: now| acting as| called| named)? "
    r"(?:(an?|the|our|my) )?([^\n.,;:!?(]{1,80})",
    re.I,
)
_ENDS_A_ROLE = re.compile(
    r"who|that|which|with|for|in|of|on|at|to|and|by|from|as|about|whose|named|called|responsible|tasked|here|you"
    r"|working|helping|managing|handling|answering|speciali[sz]ing|serving|assisting|talking|speaking|reviewing"
)
_NO_ROLE = re.compile(r"\w+ing|\w+ed|not|part|one|given|shown|told|able|free|an?|very|only|also|never|always|currently")
_FILLER = frozenset({"helpful", "friendly", "careful", "useful", "ai", "very", "highly", "skilled", "experienced"})
_SMALL_WORDS = frozenset({"you", "are", "a", "an", "the", "please", "this", "your", "is"})
TASK = "<task>"
"""What stands for the task's own text in a prompt."""


@dataclass(frozen=True, slots=True)
class Template:
    role: str
    """As in `billing specialist`. Empty if the prompt gives none."""
    words: tuple[str, ...]


@lru_cache(maxsize=256)
def template_of(prompt: str) -> Template:
    """Return a prompt's role and its words, less numbers, JSON, and whatever a label such as `Context:` heads."""
    kept = []
    in_data = False
    for line in _TAGGED.sub(r"\1", prompt).splitlines():
        label, colon, value = line.partition(":")
        if in_data:
            in_data = bool(line.strip())
        elif colon and _LABEL.search(label[-30:]):
            kept.append(label)
            in_data = not value.strip()
        elif "{" in line:
            kept.append(line.partition("{")[0] + line.rpartition("}")[2])
        else:
            kept.append(line)
    text = "\n".join(kept)
    words = (word.strip(".,;:!?\"'()*#`") for word in text.lower().split())
    return Template(_role(text), tuple(word for word in words if word.replace("-", "").isalpha()))


def _role(text: str) -> str:
    for sentence in re.split(r"[.!\n]", text):
        found = _ROLE.match(sentence.lstrip(" \t#*-"))
        if not found:
            continue
        words = re.findall(r"[^\W_]+", re.sub(r"^.*['\u2019]s ", "", found[2].lower()))
        is_name = found[2][0].isupper()
        if not words or not (found[1] or is_name or not _NO_ROLE.fullmatch(words[0])):
            continue
        role = []
        for word in words:
            if _ENDS_A_ROLE.fullmatch(word):
                break
            if word not in _FILLER and not re.search(r"\d{3}", word):
                role.append(word)
        if role and role != ["assistant"]:
            return " ".join(role)
    return ""


def _shared_start(one: Sequence[str], other: Sequence[str]) -> int:
    for count, (mine, theirs) in enumerate(zip(one, other, strict=False)):
        if mine != theirs:
            return count
    return min(len(one), len(other))


def _shared_ends(one: Template, other: Template) -> tuple[int, int]:
    """Count the words with which both begin, and the further words with which both end."""
    start = _shared_start(one.words, other.words)
    return start, _shared_start(one.words[start:][::-1], other.words[start:][::-1])


def likeness(one: Template, other: Template) -> tuple[int, float]:
    """Return a key that sorts templates by how alike they are. Instructions mostly come first, so the start leads."""
    mine, theirs = set(one.words), set(other.words)
    return _shared_ends(one, other)[0], len(mine & theirs) / max(len(mine | theirs), 1)


def related(one: Template, other: Template) -> bool:
    """Say whether two prompts could have been filled in from one text."""
    if one.words == other.words or (one.role and one.role == other.role):
        return True
    start, end = _shared_ends(one, other)
    return start >= 3 or end >= 4 or likeness(one, other)[1] >= 0.5 or not _runs(one).isdisjoint(_runs(other))


def _runs(template: Template, length: int = 8) -> set[tuple[str, ...]]:
    return {template.words[at : at + length] for at in range(len(template.words) - length + 1)}


def differs_by_data(old: Template, new: Template, data: Collection[str]) -> bool:
    """Say whether `new` is `old` with something put into its middle, or with words of the task's `data` put in."""
    start, end = _shared_ends(old, new)
    added = new.words[start : len(new.words) - end]
    # A transcript in a prompt grows, and the list of who may speak next changes beside it.
    grew = start and end and len(new.words) > len(old.words) + 2 and set(old.words) <= set(new.words)
    if old.words == new.words or grew:
        return True
    fresh = set(added) - set(old.words)
    return bool(fresh) and all(word in data for word in fresh) and any(len(word) > 3 for word in fresh)


def is_dull(word: str) -> bool:
    """Say whether a word tells nothing of an agent's job."""
    return word in _FILLER or word in _SMALL_WORDS or bool(_ENDS_A_ROLE.fullmatch(word))
