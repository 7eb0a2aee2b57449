import csv
import json
from contextlib import suppress
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from support.spans import as_langfuse, as_otlp, call, chat
from support.tiny import write_tiny

from teamgap import System
from teamgap.core.errors import InputError
from teamgap.programs.tasks import load_tasks

OWN_SCORER = "py:app:mark"
ITEM = {"id": "a", "status": "ACTIVE", "input": {"text": "Capital?"}, "expectedOutput": "Rome", "datasetName": "geo"}
EXAMPLE = {"inputs": {"question": "Capital?"}, "outputs": {"city": "Rome"}, "metadata": {"dataset_split": ["base"]}}


def load(name, records=None, cell=None, **fields):
    path = Path(name)
    if path.suffix == ".csv":
        cell = cell or (lambda value: value if isinstance(value, str) else json.dumps(value))
        with path.open("w") as file:
            csv.writer(file).writerows([list(records[0]), *(map(cell, record.values()) for record in records)])
    elif path.suffix == ".jsonl":
        path.write_text("\n".join(map(json.dumps, records)))
    elif path.suffix:
        path.write_text(yaml.dump(records, sort_keys=False) if path.suffix == ".yaml" else json.dumps(records))
    return load_tasks(System(system="py:app:answer", tasks=path, **fields))


def pairs(tasks):
    return [(task.input, task.expected) for task in tasks.values()]


def case(*assertions, **variables):
    written = [dict(zip(("type", "value"), each.split("=", 1), strict=False)) for each in assertions]
    return {"vars": variables or {"question": "Capital?"}, "assert": written}


@pytest.mark.parametrize("name", ["in/t.json", "in"])
@pytest.mark.parametrize("form", [as_otlp, as_langfuse])
def test_a_trace_is_a_task_with_no_expected_answer(name, form):
    Path("in").mkdir()
    trace = form([call("c", chat("Capital?"))])
    Path("in/t.json").write_text(json.dumps(trace))
    tasks = load(name, trace, score=OWN_SCORER)
    assert (list(tasks), pairs(tasks)) == (["t1"], [("Capital?", None)])
    with pytest.raises(InputError, match=r"traces hold no expected answer.*`score: judge`"):
        load(name, trace)


def test_beside_a_conversation_one_message_is_a_conversation_too():
    spans = [call("c", chat("Hi", "Yes?", "Capital?")), call("c", chat("Time?"), trace="t2")]
    tasks = load("t.json", spans, score=OWN_SCORER).values()
    assert [task.turns for task in tasks] == [["Hi", "Capital?"], ["Time?"]]


@pytest.mark.slow
def test_a_folder_of_traces_is_played(play):
    write_tiny("return ask(task)", score="py:marks:mark")
    Path("marks.py").write_text("def mark(answer, task):\n    return task['input'] == 'Capital?'\n")
    Path("traces").mkdir()
    Path("traces/t.json").write_text(json.dumps(as_otlp([call("c", chat("Capital?"))])))
    [row] = play(instances="traces")
    assert (row["instance"], row["score"]) == ("t1", 1)


@pytest.mark.parametrize(("name", "cell"), [("t.csv", None), ("t.csv", json.dumps), ("t.jsonl", None)])
def test_the_output_in_langfuses_table_of_traces_is_not_expected(name, cell):
    row = {"id": "t1", "timestamp": "2026-01-01", "bookmarked": False, "input": chat("Capital?"), "output": "Milan"}
    tasks = load(name, [row], cell, score=OWN_SCORER)
    assert (list(tasks), pairs(tasks)) == (["t1"], [("Capital?", None)])
    with pytest.raises(InputError, match="traces hold no expected answer"):
        load(name, [row], cell)


@pytest.mark.parametrize(
    ("name", "cell"), [("t.csv", None), ("t.csv", json.dumps), ("t.json", None), ("t.jsonl", None)]
)
def test_a_langfuse_dataset_gives_its_active_items(name, cell):
    tasks = load(name, [ITEM, ITEM | {"id": "b", "status": "ARCHIVED"}], cell)
    assert (list(tasks), pairs(tasks)) == (["a"], [("Capital?", "Rome")])


def test_a_page_of_langfuses_api_is_read():
    assert pairs(load("t.json", {"data": [ITEM], "meta": {"page": 1}})) == [("Capital?", "Rome")]


@pytest.mark.parametrize("name", ["t.csv", "t.json", "t.jsonl"])
@pytest.mark.parametrize("record", [EXAMPLE, {"input_question": "Capital?", "output_city": "Rome", "metadata": "{}"}])
def test_a_langsmith_dataset_needs_no_columns(name, record):
    assert pairs(load(name, [record])) == [("Capital?", "Rome")]


def test_an_example_may_hold_a_chat_or_several_inputs():
    talk = {"inputs": {"messages": chat("Hi", "Yes?", "Capital?")}, "outputs": {"messages": chat("Capital?", "Rome")}}
    several = {"inputs": {"land": "Italy", "year": 1900}, "outputs": {"answer": "Rome"}}
    assert pairs(load("t.json", [talk])) == [("Hi", "Rome")]
    assert pairs(load("t.json", [EXAMPLE, several])) == [(EXAMPLE["inputs"], "Rome"), (several["inputs"], "Rome")]


def test_columns_choose_among_the_readings():
    example = EXAMPLE | {"outputs": {"answer": "Rome", "sources": ["Milan"]}}
    with pytest.raises(InputError, match=r"columns: \{expected: expected.answer\}"):
        load("t.json", [example])
    assert pairs(load("t.json", [example], columns={"expected": "expected.answer"})) == [("Capital?", "Rome")]
    [task] = load("t.json", [example], columns={"input": "inputs", "expected": "outputs.answer"}).values()
    assert (task.input, task.expected, set(task.fields)) == (EXAMPLE["inputs"], "Rome", {"outputs", "metadata"})


@pytest.mark.parametrize(
    "record",
    [EXAMPLE | {"run_type": "chain"}, {"question": "Capital?", "input_tokens": 5, "output_tokens": 1}],
    ids=["a run", "a count of tokens"],
)
def test_what_only_looks_like_an_example_is_not_taken_for_one(record):
    with pytest.raises(InputError, match="has no 'input'"):
        load("t.json", [record])


@pytest.mark.parametrize("name", ["t.yaml", "t.json", "t.jsonl"])
@pytest.mark.parametrize(("kind", "score"), [("equals", "exact"), ("contains", "contains"), ("icontains", "contains")])
def test_promptfoos_assertion_is_the_expected_answer(name, kind, score):
    assert pairs(load(name, [case(f"{kind}=Rome")], score=score)) == [("Capital?", "Rome")]


def test_a_configuration_adds_its_defaults_and_expands_its_lists():
    configuration = {
        "prompts": ["{{question}}"],
        "defaultTest": case("llm-rubric=Speaks of {{land}}", land="Italy"),
        "tests": [case("equals=Rome", question=["Capital of {{land}}?", "Largest city?"])],
    }
    first, second = load("t.yaml", configuration, score="judge").values()
    assert (first.input, second.input["question"]) == (
        {"land": "Italy", "question": "Capital of Italy?"},
        "Largest city?",
    )
    assert first.rubric == ["Speaks of Italy"]


@pytest.mark.parametrize(
    ("assertion", "named"),
    [
        ("is-json", "is-json"),
        ("not-contains=Milan", "not-contains"),
        ("contains=Italy", "a further contains"),
        ("llm-rubric=Is polite", "llm-rubric"),
        ("contains=file://answer.txt", "contains with a file, template or transform"),
        ("contains={{ question | upper }}", "contains with a file, template or transform"),
    ],
)
def test_an_assertion_that_is_not_checked_is_named(assertion, named):
    with pytest.warns(UserWarning, match=rf"does not check .*: {named} \(1\)$"):
        assert pairs(load("t.yaml", [case("contains=Rome", assertion)], score="contains")) == [("Capital?", "Rome")]


def test_promptfoos_csv_is_read():
    rows = [
        {"question": "Capital?", "__expected1": "Rome", "__expected2": "similar(0.8):Roma", "__description": "easy"},
        {"question": "Time?", "__expected1": "is-json", "__expected2": "equals: 9:30", "__description": ""},
        {"question": "Sign?", "__expected1": "Note: well-known", "__expected2": "", "__description": ""},
    ]
    with pytest.warns(UserWarning, match=r"similar \(1\), is-json \(1\)"):
        assert pairs(load("t.csv", rows)) == [("Capital?", "Rome"), ("Time?", "9:30"), ("Sign?", "Note: well-known")]


@pytest.mark.parametrize("variable", ["question", "input"])
def test_promptfoos_expected_column_is_not_a_tasks_own(variable):
    rows = [{variable: "Capital?", "__expected": "contains: Rome"}]
    assert pairs(load("t.csv", rows, score="contains")) == [("Capital?", "Rome")]


@pytest.mark.parametrize("column", ["question", "vars.question"])
def test_a_variable_that_holds_the_answer_is_not_given_to_the_program(column):
    tests = [case("equals={{answer}}", question="Capital?", answer="Rome")]
    with pytest.raises(InputError, match=r"may give the answer away.*input: vars.question"):
        load("t.yaml", tests)
    assert pairs(load("t.yaml", tests, columns={"input": column})) == [("Capital?", "Rome")]


@pytest.mark.parametrize(
    ("records", "message"),
    [
        ([case("contains=Rome")], "add `score: contains`"),
        ([case("llm-rubric=Is polite")], "add `score: judge`"),
        ([case("equals=Rome", page="file://page.txt")], "the variable page names a file"),
        ({"prompts": ["p"], "tests": "file://tests.csv"}, "test 1: refers to 'file://tests.csv'"),
        ([case("equals=Rome", **{name: list("0123456789") for name in "abcd"})], "more than 1,000 combinations"),
        ([ITEM | {"status": "ARCHIVED"}], "every item is archived"),
        ([ITEM, "Rome"], "record 2: should be a mapping"),
    ],
)
def test_what_cannot_be_played_as_meant_is_refused(records, message):
    with pytest.raises(InputError, match=message):
        load("t.yaml", records)


KEYS = st.sampled_from(["vars", "assert", "type", "value", "tests", "options", "inputs", "outputs", "input", "role"])
JUNK = st.recursive(
    st.none() | st.integers() | st.sampled_from(["equals", "llm-rubric", "{{type}}", "", "{"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("sound", [ITEM, EXAMPLE, case("equals=Rome")])
@given(data=st.data(), junk=JUNK)
def test_a_damaged_export_never_crashes_the_reader(sound, data, junk):
    with suppress(InputError):
        load("t.json", [sound | {data.draw(st.sampled_from(list(sound))): junk}, junk])
