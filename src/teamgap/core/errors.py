"""The errors that users see. Each message is one line that names the cause and the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches


class TeamgapError(Exception):
    """Something that the user can mend."""


class InputError(TeamgapError):
    """Bad input. Nothing was started."""


class StoreError(TeamgapError):
    """The run's store cannot be written, or part of it cannot be read."""


class ReplayError(TeamgapError):
    """A stored reply answered something other than what the rules now ask."""


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    """Say that `name` is no `kind`, with the nearest right name or else all of them."""
    names = list(known)
    if nearest := get_close_matches(name.lower(), names, n=1):
        return f"unknown {kind} {name!r}; did you mean {nearest[0]!r}?"
    return f"unknown {kind} {name!r}; choose from: {', '.join(names) or '(none)'}"
