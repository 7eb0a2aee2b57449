"""Writes the text of a system file, with a comment on each key."""

import json
from typing import Any

_KEYS = {
    "system": ("py:app:answer", "the function that takes a task's input and returns the answer"),
    "python": (".venv/bin/python", "the program's own interpreter, which needs no teamgap"),
    "tasks": ("tasks.jsonl", "20 to 40 are enough for a diagnosis"),
    "columns": ({"input": "question", "expected": "answer"}, "the names that the tasks' file has for these"),
    "score": ("contains", "exact, contains, number, judge, or py:MODULE:FUNCTION"),
    "rubric": (["It answers the question."], "what a judge checks; the score is the share that is met"),
    "tools": ("repeatable", "repeatable if they only read; recorded if they send, pay or book over HTTP"),
    "solo": ("py:app:answer_alone", "one agent with all the tools, to set the team against"),
    "prices": ({"my-model": "1/5"}, "for a model with no listed price: dollars a million tokens, in and out"),
}


def draft(values: dict[str, Any]) -> str:
    """A key with no value stands as a comment, with an example."""
    lines = []
    for key, (example, about) in _KEYS.items():
        value = values.get(key)
        setting = f"{key}: {json.dumps(value or example, ensure_ascii=False)}"
        lines += [f"# {about}", setting if value else f"# {setting}", ""]
    return "\n".join(lines)
