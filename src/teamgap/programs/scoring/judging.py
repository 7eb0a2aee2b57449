"""Scores an answer by asking a model whether it meets a rubric, or agrees with the expected one.

The judge is given the task and the answer alone, so it cannot know the condition.
"""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from teamgap.core.plan import fingerprint
from teamgap.core.rules.asking import AskAgain, ask_until_usable
from teamgap.core.rules.judging import ATTEMPTS, NoUsableAnswer, ask_judge
from teamgap.core.rules.table import Rules, Table
from teamgap.core.text import as_text, plain_number, quoted
from teamgap.parsing.blocks import last_answer, last_block, plain_keys
from teamgap.programs.scoring.answers import phrase
from teamgap.programs.tasks import Task

Conversation = Sequence[Mapping[str, Any]]

_AGAIN = 'Reply only with the JSON object, in which "correct" is true or false.'
_VERDICTS = {"true": True, "yes": True, "false": False, "no": False}
_FLAT_OBJECT = re.compile(r"\{[^{}]*\}")
_AS_EXPECTED = "The assistant commits to the same result as the reference."


class Mark(NamedTuple):
    criterion: str
    met: bool
    reason: str


def judge(table: Table, task: Task, answer: str, conversation: Conversation = ()) -> Rules[list[Mark]]:
    """Return seat 0's mark on each criterion, or raise NoUsableAnswer. A blank answer meets none, with no call."""
    criteria = task.rubric or [_AS_EXPECTED]
    if not (answer.strip() or conversation):
        return [Mark(criterion, False, "The answer is blank.") for criterion in criteria]
    if not (task.rubric or conversation):
        return [(yield from _by_reference(table, task, answer))]
    shown = {
        "task": quoted(as_text(task.input)) if task.input is not None else "",
        "expected": quoted(_reference(task)) if task.expected is not None else "",
        "conversation": [(each["role"].capitalize(), quoted(as_text(each["content"]))) for each in conversation],
        "answer": quoted(answer),
        "criteria": [quoted(criterion) for criterion in criteria],
    }
    # No answer can hold its own hash, so a verdict that the judge quotes from it never has this key.
    key = f"marks_{fingerprint(shown)[:8]}"
    table.brief(table.prompt("judge_by_rubric"), to=[0])
    prompt = table.prompt("judge_criteria", key=key, **shown)
    return (yield from ask_judge(table, partial(_marks_in, key=key, criteria=criteria), prompt))


def _marks_in(reply: str, key: str, criteria: Sequence[str]) -> list[Mark]:
    entries = (last_block(reply, [key]) or {}).get(key)
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise ValueError(f'it holds no JSON object with a list of entries under "{key}"')
    by_number = {plain_number(entry.get("criterion")): entry for entry in map(plain_keys, entries)}
    if len(entries) != len(criteria) or by_number.keys() != set(range(1, len(criteria) + 1)):
        raise ValueError(f"it needs exactly one entry for each criterion from 1 to {len(criteria)}, by its number")
    marks = []
    for number, criterion in enumerate(criteria, 1):
        if (met := _verdict(by_number[number].get("met"))) is None:
            raise ValueError(f'"met" must be true or false for criterion {number}')
        marks.append(Mark(criterion, met, as_text(by_number[number].get("reason"))))
    return marks


def _by_reference(table: Table, task: Task, answer: str) -> Rules[Mark]:
    table.brief(table.prompt("judge"), to=[0])
    prompt = table.prompt(
        "judge_answer",
        task=quoted(as_text(task.input)),
        expected=quoted(_reference(task)),
        answer=quoted(answer),
    )

    def read(reply: str, is_last_attempt: bool) -> Mark:
        block = _own_block(reply, answer) or {}
        if (met := _verdict(block.get("correct"))) is not None:
            return Mark(_AS_EXPECTED, met, as_text(block.get("reason")))
        raise NoUsableAnswer("the judge's answer could not be read") if is_last_attempt else AskAgain(_AGAIN)

    (mark,) = yield from ask_until_usable(table, [0], read, attempts=ATTEMPTS, step="judge", prompt=prompt)
    return mark


def _verdict(written: object) -> bool | None:
    return _VERDICTS.get(phrase(as_text(written)))


def _reference(task: Task) -> str:
    if not task.alternatives:
        return as_text(task.expected)
    return "Any one of these: " + "; ".join(map(as_text, [task.expected, *task.alternatives]))


def _own_block(reply: str, answer: str) -> dict[str, Any] | None:
    """Return the judge's verdict. Where the answer holds one too, only one that cannot be a quotation will do."""
    held = [last_block(flat, ["correct"]) for flat in (answer, *_FLAT_OBJECT.findall(answer))]
    if not any(held):
        return last_block(reply, ["correct"])
    found = last_answer(reply.replace(quoted(answer), "").replace(answer.strip(), ""), ["correct"])
    return None if found.has_rival or found.block in held else found.block
