"""Takes tasks from what other tools write: traces, and the test sets of Langfuse, LangSmith and promptfoo.

Each kind is known by its structure. A file of no such kind gives no tasks here, and is read as it is written.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from teamgap.core.errors import InputError
from teamgap.datasets.data import fields_of, items_of
from teamgap.datasets.exports import langfuse, langsmith, promptfoo
from teamgap.datasets.exports.inputs import task_inputs
from teamgap.datasets.tables import NamedCells, NoHeaderError, read_table
from teamgap.datasets.traces.tasks import is_trace, tasks_in_folder, tasks_in_traces
from teamgap.parsing.names import normalise_name
from teamgap.programs.system_file import System

Imported = list[tuple[str, list[tuple[str, Any]]]]
"""Each task's place, as an error names it, and its keys and values."""

_Placed = Sequence[tuple[str, Any]]
_Table = list[tuple[int, NamedCells]]
# How the names in these tools' headers begin. The empty one asks for a second column.
_HEADERS = ([["_expected"], [""]], [["input"], ["output", "expectedoutput", "expected_output"]], [["input_", "inputs"]])


def import_folder(folder: Path, system: System) -> Imported:
    return _from_traces(folder, tasks_in_folder(folder), system)


def import_records(path: Path, records: Sequence[Any], system: System) -> Imported:
    # Langfuse's API gives a page of items under `data`.
    if {"data", "meta"} == fields_of(records[0]).keys():
        records = [item for page in records for item in items_of(fields_of(page).get("data"))] or records
    return _import(path, [(f"{path}: record {number}", record) for number, record in enumerate(records, 1)], system)


def import_table(path: Path, table: _Table | None, system: System) -> Imported:
    """Import a table. With none, look for the header of another tool's export."""
    if not (table := table or _table_of_another_tool(path)):
        return []
    imported = _import(path, [(f"{path}: line {line}", dict(cells)) for line, cells in table], system)
    repeated = [name for name, count in Counter(name for name, _ in table[0][1]).items() if name and count > 1]
    if imported and repeated:
        raise InputError(f"{path}: the column {repeated[0]!r} is given twice; keep one")
    return imported


def _table_of_another_tool(path: Path) -> _Table | None:
    for header in _HEADERS:
        with suppress(NoHeaderError):
            return read_table(path, header)
    return None


def _import(path: Path, records: _Placed, system: System) -> Imported:
    _, first = records[0]
    if not isinstance(first, dict) or "expected" in map(normalise_name, first):
        return []
    if is_trace(first) and "expected" not in system.columns:
        return _from_traces(path, tasks_in_traces(path, [record for _, record in records]), system)
    if promptfoo.is_test(first):
        named = system.columns.get("input")
        tasks = promptfoo.PromptfooReader(system.score, named and normalise_name(named)).tasks(path, records)
        return _with_inputs(tasks, system)
    if langfuse.is_item(first):
        if not (active := [(place, record) for place, record in records if not langfuse.is_archived(record)]):
            raise InputError(f"{path}: every item is archived")
        return _with_keys(active, langfuse.task_keys, system)
    if langsmith.is_example(first):
        return _with_keys(records, langsmith.task_keys, system)
    return []


def _from_traces(path: Path, tasks: Sequence[dict[str, Any]], system: System) -> Imported:
    if system.score != "judge" and not system.score.startswith("py:"):
        raise InputError(
            f"{path}: traces hold no expected answer, which `score: {system.score}` needs; "
            "add `score: judge` and a `rubric` to the system file, or a scorer of your own"
        )
    return [(f"{path}: trace {task['id']}", list(task.items())) for task in _in_one_form(tasks)]


def _with_keys(records: _Placed, task_keys: Callable[[Any], dict[str, Any]], system: System) -> Imported:
    """Add a task's keys to each record's own, which `columns` can still name."""
    as_written = {key for key, name in system.columns.items() if not name.startswith("expected.")}
    tasks = []
    for place, record in records:
        if not isinstance(record, dict):
            raise InputError(f"{place}: should be a mapping, as the first record is")
        keys = {key: value for key, value in task_keys(record).items() if key not in as_written}
        tasks.append((place, {key: value for key, value in record.items() if normalise_name(key) not in keys} | keys))
    return _with_inputs(tasks, system)


def _with_inputs(tasks: Sequence[tuple[str, dict[str, Any]]], system: System) -> Imported:
    if "input" in system.columns:
        return [(place, list(task.items())) for place, task in tasks]
    inputs = _in_one_form(task_inputs([task["input"] for _, task in tasks]))
    return [(place, list((task | given).items())) for (place, task), given in zip(tasks, inputs, strict=True)]


def _in_one_form(tasks: Sequence[dict[str, Any]]) -> Sequence[dict[str, Any]]:
    """A program that holds conversations expects a chat, also where the user speaks only once."""
    if not any("turns" in task for task in tasks):
        return tasks
    return [{"turns": [task["input"]]} | task if isinstance(task["input"], str) else task for task in tasks]
