"""Reads a row of promptfoo's CSV as one of its tests."""

import re
from typing import Any

_ASSERTION_COLUMN = re.compile(r"_+expected_?\d*")
_ONE_WORD_TYPES = (
    "equals|i?contains|regex|javascript|python|ruby|fn|eval|grade|similar|factuality|levenshtein|latency|cost"
    "|perplexity|bleu|gleu|meteor|classifier|moderation|guardrails|webhook|pi|file"
)
_WITH_VALUE = re.compile(rf"({_ONE_WORD_TYPES}|[a-z]+(?:-[a-z0-9]+)+)(?:\([\d.]+\))?:(.*)", re.DOTALL)
_WITHOUT_VALUE = re.compile(
    r"((?:not-)?(?:(?:is|contains)-(?:json|sql|xml|html|refusal|valid-[a-z-]+)|moderation|guardrails"
    r"|(?:answer|context|conversation)-(?:relevance|faithfulness)|(?:latency|cost|perplexity(?:-score)?)(?=\()))"
    r"(?:\([\d.]+\))?"
)


def is_row(record: Any) -> bool:
    return isinstance(record, dict) and any(map(_ASSERTION_COLUMN.fullmatch, record))


def as_test(row: dict[str, Any]) -> dict[str, Any]:
    """Return the row as the test that YAML would hold. Columns that begin with `__` are not variables."""
    cells = [str(cell) for name, cell in row.items() if _ASSERTION_COLUMN.fullmatch(name) and cell not in ("", None)]
    return {
        **{name.lstrip("_"): cell for name, cell in row.items() if name.startswith(("_description", "_metadata"))},
        "vars": {name: cell for name, cell in row.items() if name and not name.startswith("_")},
        "assert": [_assertion(cell) for cell in cells],
    }


def _assertion(cell: str) -> dict[str, str]:
    if found := _WITH_VALUE.fullmatch(cell):
        return {"type": "llm-rubric" if found[1] == "grade" else found[1], "value": found[2].strip()}
    if found := _WITHOUT_VALUE.fullmatch(cell):
        return {"type": found[1]}
    return {"type": "equals", "value": cell}
