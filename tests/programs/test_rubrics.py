import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from teamgap.core.errors import InputError
from teamgap.programs.rubrics import criteria_in
from teamgap.programs.system_file import System
from teamgap.programs.tasks import load_tasks


def rubrics(tasks, **keys):
    system = System(**{"system": "py:app:answer", "tasks": tasks, "score": "judge"} | keys)
    return [task.rubric for task in load_tasks(system).values()]


def test_the_systems_criteria_come_before_the_tasks_own():
    tasks = [{"input": "a"}, {"input": "b", "rubric": "Names a day."}, {"input": "c", "Rubric": ["Is kind.", "x"]}]
    assert rubrics(tasks, rubric="Is kind.") == [["Is kind."], ["Is kind.", "Names a day."], ["Is kind.", "x"]]


def test_a_table_has_a_text_or_a_list_in_a_column_of_any_name(tmp_path):
    (tmp_path / "t.csv").write_text('input,checks\na,[urgent] Is kind.\nb,"[\'One\', ""Two""]"\n')
    assert rubrics(tmp_path / "t.csv", columns={"rubric": "checks"}) == [["[urgent] Is kind."], ["One", "Two"]]


def test_a_task_without_a_rubric_is_stored_without_the_key():
    [task] = load_tasks(System(system="py:a:b", tasks=[{"input": "a", "expected": 1}], score="judge")).values()
    assert "rubric" not in task.model_dump_json()


@pytest.mark.parametrize(
    ("task", "keys", "message"),
    [
        ({}, {}, "record 1: the judge has nothing to go by; give a `rubric`"),
        ({"rubric": [" "]}, {}, "nothing to go by"),
        ({}, {"score": "contains"}, "has no 'expected'.*`score: judge` with a `rubric`"),
        ({"rubric": [{"Tone": "kind"}]}, {}, "record 1: rubric: a criterion should be a text.*quotes"),
        ({}, {"rubric": [3]}, "rubric: a criterion should be a text"),
        ({}, {"rubric": list(map(str, range(51)))}, "too many"),
        ({"expected": 1}, {"rubric": "Is kind.", "score": "exact"}, "set `score: judge`"),
        ({}, {"rubric": "Is kind.", "columns": {"rubric": "cheks"}}, "no task has 'cheks'"),
    ],
)
def test_what_cannot_be_judged_gets_one_message(task, keys, message):
    with pytest.raises(InputError, match=message):
        rubrics([{"input": "a"} | task], **keys)


def test_a_table_with_no_expected_answers_names_the_judge(tmp_path):
    (tmp_path / "t.csv").write_text("input,topic\na,b\n")
    with pytest.raises(InputError, match="`score: judge` with a `rubric`"):
        rubrics(tmp_path / "t.csv", score="exact")


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.text(max_size=20), max_size=4), st.text(alphabet="[]{}'\",:a1 \\"))
def test_a_list_reads_the_same_from_a_cell_and_any_text_is_read_or_refused(criteria, text):
    assert criteria_in(json.dumps(criteria)) == criteria_in(criteria)
    with suppress(ValueError):
        assert all(criteria_in(text))
