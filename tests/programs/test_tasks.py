import csv
import json
from pathlib import Path

import openpyxl
import pytest
import yaml

from teamgap import System
from teamgap.core.errors import InputError
from teamgap.programs.scoring.rules import score
from teamgap.programs.tasks import Task, load_tasks

RECORDS = [{"ID": "a", "Question": "1 + 1?", "gold": "2", "topic": "sums"}]
PARTS = [r"4\sqrt{2}", r"\sqrt{2}", "> 5", "at least 5", "5+", "5!", "2x", r"3\pi", "2^10", "Python 3.10", "1 h 5 min"]
ROWS = [list(RECORDS[0]), list(RECORDS[0].values())]


def load(tasks, **fields):
    return load_tasks(System(system="py:app:answer", tasks=tasks, **fields))


def write(path):
    if path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for row in ROWS:
            book.active.append(row)
        book.save(path)
    elif path.suffix == ".parquet":
        parquet = pytest.importorskip("pyarrow.parquet")
        parquet.write_table(pytest.importorskip("pyarrow").Table.from_pylist(RECORDS), path)
    else:
        texts = {".jsonl": json.dumps(RECORDS[0]), ".json": json.dumps({"tasks": RECORDS}), ".yaml": yaml.dump(RECORDS)}
        path.write_text(texts.get(path.suffix, "\n".join(map(";".join, ROWS))))


@pytest.mark.parametrize("suffix", ["jsonl", "json", "yaml", "csv", "xlsx", "parquet"])
def test_every_kind_of_file_gives_the_same_task(suffix):
    Path("data").mkdir()
    write(Path(f"data/tasks.{suffix}"))
    tasks = load(f"tasks.{suffix}", folder="data", columns={"input": "question", "Gold": "expected"})
    assert list(tasks) == ["a"]
    assert (tasks["a"].input, tasks["a"].expected, tasks["a"].fields["topic"]) == ("1 + 1?", "2", "sums")


def test_data_keeps_its_types_and_survives_being_stored():
    tasks = load([{"input": {"Order": [7]}, "expected": 0, "Tags": ["x"]}, {"input": " b ", "expected": False}])
    assert tasks["0"].as_dict() == {"input": {"Order": [7]}, "expected": 0, "Tags": ["x"]}
    assert tasks["1"] == Task(input=" b ", expected=False)
    assert Task.model_validate_json(tasks["0"].model_dump_json()) == tasks["0"]


def test_a_scorer_of_ones_own_needs_no_expected_answer():
    assert load([{"input": "a"}], score="py:app:mark") == {"0": Task(input="a")}


@pytest.mark.parametrize(
    ("record", "scorer", "message"),
    [
        ({"question": "a", "expected": 1}, "exact", "has no 'input', only question, expected.*columns"),
        ({"input": " ", "expected": 1}, "exact", "'input' is empty"),
        ({"input": "a", "expected": float("nan")}, "exact", "'expected' is empty"),
        ({"input": "a", "expected": "many"}, "number", "needs one number"),
        ({"input": "a", "expected": "(3.25)"}, "number", "minus sign in front"),
        ({"input": "a", "expected": "3.25-"}, "number", "minus sign in front"),
        ({"input": "a", "expected": "#DIV/0!"}, "number", "spreadsheet error"),
        ({"input": "a", "expected": "3 or 4"}, "number", "needs one number"),
        ({"input": "a", "expected": "2024-01-02"}, "number", "needs one number"),
        *[({"input": "a", "expected": part}, "number", "needs one number") for part in PARTS],
        ({"input": "a", "expected": {"city": "Rome"}}, "contains", "needs one value"),
        ({"input": "a", "expected": {"text": [], "answer_start": []}}, "exact", "no answer is expected"),
    ],
)
def test_a_task_that_cannot_be_scored_is_left_out_unless_most_are_such(record, scorer, message):
    sound = {"input": "a", "expected": 1}
    with pytest.warns(UserWarning, match=f"1 of 3 tasks cannot be scored.*record 2: .*{message}"):
        assert list(load([sound, record, sound], score=scorer)) == ["0", "2"]
    with pytest.raises(InputError, match=f"record 2: .*{message}"):
        load([sound, record, record], score=scorer)


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"input": "a", "Input": "b", "expected": 1}, "given twice"),
        ({"input": "a", "expected": 1, "id": 0}, "the id 0 is given twice"),
        ({"input": object(), "expected": 1}, "JSON data"),
        ({"input": "a", "expected": {"answer": "Rome", "sources": []}}, "expected: expected.answer"),
    ],
)
def test_a_file_that_can_be_read_in_two_ways_is_refused(record, message):
    with pytest.raises(InputError, match=f"record 2: .*{message}"):
        load([{"input": "a", "expected": 1}, record])


@pytest.mark.parametrize("scorer", ["exact", "contains"])
@pytest.mark.parametrize("suffix", ["jsonl", "csv"])
@pytest.mark.parametrize(
    ("column", "written", "accept"),
    [
        ("ideal", ["Roma", "Rome"], None),
        ("expected", ["Roma", "Rome"], "any"),
        ("expected", ["Rome"], None),
        ("expected", {"answer": "Rome"}, None),
        ("outputs", {"capital": "Rome"}, None),
        ("outputs", {"output": {"role": "assistant", "content": "Rome"}}, None),
        ("outputs.answer", {"answer": "Rome", "sources": ["Milan"]}, None),
        ("answers", {"text": ["Roma", "Rome"], "answer_start": [3, 9]}, None),
        ("answers", [{"text": "Rome", "answer_start": 9}], None),
        ("answer", {"value": "Roma", "aliases": ["Rome"], "type": "Milan"}, None),
    ],
)
def test_the_wrappers_of_other_tools_are_read(column, written, accept, suffix, scorer):
    key = column.partition(".")[0]
    Path("t.jsonl").write_text(json.dumps({"input": "Capital?", key: written}))
    with Path("t.csv").open("w") as file:
        csv.writer(file).writerows([["input", key], ["Capital?", json.dumps(written)]])
    [task] = load(f"t.{suffix}", columns={"expected": column}, score=scorer, accept=accept).values()
    assert (score(scorer, "Rome", task), score(scorer, "Milan", task)) == (1, 0)
    assert Task.model_validate_json(task.model_dump_json()) == task


@pytest.mark.parametrize(
    ("written", "accept", "part"),
    [
        ([1, 2], None, "1"),
        (["red", "green"], "whole", "red"),
        ({"city": "Rome"}, None, "Rome"),
        ({"answer": "Rome"}, "whole", "Rome"),
        ({"answer": "Rome", "sure": True}, "whole", "Rome"),
    ],
)
def test_a_list_or_an_object_can_be_the_answer_itself(written, accept, part):
    [task] = load([{"input": "a", "expected": written}], accept=accept).values()
    assert (score("exact", json.dumps(written), task), score("exact", part, task)) == (1, 0)


def test_a_list_of_texts_is_met_exactly_by_one_item_or_by_the_whole_list():
    [task] = load([{"input": "a", "expected": ["Rome", "Roma"]}]).values()
    answers = ["Rome", '["Rome", "Roma"]', '["Rome"]', "Milan"]
    assert [score("exact", answer, task) for answer in answers] == [1, 1, 0, 0]
    with pytest.raises(InputError, match="`accept: any`"):
        load([{"input": "a", "expected": ["refund", "30 days"]}], score="contains")


def test_a_program_may_return_the_wrapper():
    [task] = load([{"input": "a", "expected": {"answer": "Rome"}}]).values()
    assert score("exact", '{"answer": "Rome"}', task) == 1


@pytest.mark.parametrize("scorer", ["exact", "contains", "number"])
def test_a_worked_solution_stands_for_its_result(scorer):
    [task] = load(
        [{"input": "a", "expected": "Half is 2400/2 = <<2400/2=1200>>1200.\n#### 1,200"}], score=scorer
    ).values()
    assert (score(scorer, "1200", task), score(scorer, "2400", task)) == (1, 0)


@pytest.mark.parametrize("written", [["Rome", "Roma"], {"answer": "Rome", "why": "x"}, "So 72.\n#### 72", "!!!"])
def test_a_scorer_of_ones_own_gets_the_value_as_written(written):
    [task] = load([{"input": "a", "expected": written}], score="py:app:mark").values()
    assert task.as_dict()["expected"] == written


def test_a_table_with_other_names_points_to_columns():
    write(Path("tasks.csv"))
    with pytest.raises(InputError, match="`columns`"):
        load("tasks.csv")
