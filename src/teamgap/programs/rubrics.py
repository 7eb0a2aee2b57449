"""Reads a rubric, from the system file or from a task."""

from contextlib import suppress
from typing import Any

import pyjson5

from teamgap.core.text import as_text

MOST_CRITERIA = 50


def criteria_in(written: Any) -> list[str]:
    """Return a rubric's criteria, or raise ValueError. A text is one, unless it is a list written as JSON."""
    if isinstance(written, str) and written.lstrip().startswith("["):
        with suppress(pyjson5.Json5Exception):
            written = pyjson5.decode(written)
    criteria = []
    for item in written if isinstance(written, list | tuple) else [written]:
        if item is not None and not isinstance(item, str):
            advice = "; in YAML, put quotes around one that holds a colon" if isinstance(item, dict) else ""
            raise ValueError(f"a criterion should be a text, and {repr(item)[:60]} is not{advice}")
        if text := as_text(item).strip():
            criteria.append(text)
    if len(criteria) > MOST_CRITERIA:
        raise ValueError(f"{len(criteria):,} criteria are too many for one reply of a judge; keep {MOST_CRITERIA}")
    return criteria
