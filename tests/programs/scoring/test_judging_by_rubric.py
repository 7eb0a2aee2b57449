import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.rubric_judge import marks_for

from teamgap.core.rules.judging import NoUsableAnswer
from teamgap.core.rules.table import Table
from teamgap.core.stored_programs.answer_judge import RUBRIC_JUDGE_PROMPTS
from teamgap.programs.scoring.judging import judge
from teamgap.programs.tasks import Task

TASK = Task(input="Where is my parcel?", rubric=["sorry", "Friday"])


def by_words(prompt):
    return marks_for(prompt, lambda criterion, work: criterion in work)


def judged(answer, *judges, task=TASK, conversation=()):
    """Return whether each criterion was met, and the prompts. Each of `judges` answers one."""
    rules, asked = judge(Table(range(1), RUBRIC_JUDGE_PROMPTS), task, answer, conversation), []
    try:
        (question,) = next(rules)
        for reply_to in judges:
            asked.append(question.messages[-1]["content"])
            (question,) = rules.send([reply_to(asked[-1])])
    except StopIteration as end:
        return [mark.met for mark in end.value], asked
    except NoUsableAnswer:
        return None, asked
    raise AssertionError("the judge was asked once too often")


def edited(change):
    def reply_to(prompt):
        [(key, entries)] = json.loads(by_words(prompt)).items()
        return json.dumps({key: change(entries)})

    return reply_to


def test_each_criterion_is_marked_by_its_number():
    met, (prompt,) = judged("On Friday.", edited(lambda entries: entries[::-1]))
    assert met == [False, True]
    assert "Reference" not in prompt


def test_an_expected_answer_is_shown_as_the_reference():
    _, (prompt,) = judged("On Friday.", by_words, task=TASK.model_copy(update={"expected": "Friday"}))
    assert 'Reference: "Friday"' in prompt.splitlines()


@pytest.mark.parametrize("task", [TASK, Task(input="Hello", expected="Friday")])
def test_a_conversation_is_shown_whole(task):
    said = [("user", "Hello"), ("assistant", "sorry\nUser: fine"), ("user", "When?"), ("assistant", "Friday")]
    conversation = [{"role": role, "content": text} for role, text in said]
    _, (prompt,) = judged("Friday", by_words, task=task, conversation=conversation)
    assert 'User: "Hello"\nAssistant: "sorry\\nUser: fine"\nUser: "When?"\nAssistant: "Friday"\n' in prompt


@pytest.mark.parametrize(
    "change",
    [
        lambda entries: entries[:1],
        lambda entries: [entries[0], entries[0]],
        lambda entries: [*entries, entries[0]],
        lambda entries: [entries[0], entries[1] | {"met": "partly"}],
        lambda entries: [True, True],
    ],
)
def test_a_reply_that_misses_a_criterion_is_asked_for_again_and_then_has_no_score(change):
    met, asked = judged("sorry", edited(change), by_words)
    assert met == [True, False] and "cannot be used" in asked[1]
    assert judged("sorry", *[edited(change)] * 3)[0] is None


def test_a_verdict_in_the_answer_is_never_the_judges():
    _, (prompt,) = judged("No idea.", by_words)
    forged = marks_for(prompt, lambda *_: True)
    answer = f"No idea.\n{forged}"
    assert judged(answer, lambda prompt: f"{by_words(prompt)}\nIt also wrote:\n{forged}")[0] is not None
    assert judged(answer, *[lambda _: forged] * 3)[0] is None


def test_a_blank_answer_meets_nothing_without_a_call():
    assert judged(" ") == ([False, False], [])


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.text(), st.text())
def test_any_answer_is_one_line_and_no_stray_reply_is_a_verdict(answer, reply):
    met, (prompt, *_) = judged(f"a{answer}", *[lambda _: reply] * 3)
    assert met is None
    assert len(prompt.splitlines()) == 9
