"""Reads a system's tasks."""

import json
import warnings
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import Field

from teamgap.core.environment import Instance
from teamgap.core.errors import InputError
from teamgap.core.text import as_text, replace_unsendable
from teamgap.datasets.cells import cell_text
from teamgap.datasets.data import read_records
from teamgap.datasets.tables import NoHeaderError, is_table, read_table
from teamgap.parsing.names import normalise_name
from teamgap.programs.conversation.keys import CONVERSATION_KEYS, conversation_in
from teamgap.programs.expected import AmbiguousError, UnscorableError, accepted_answers, criteria_of
from teamgap.programs.imported_tasks import import_folder, import_records, import_table
from teamgap.programs.system_file import COLUMNS, System

_Pairs = Sequence[tuple[str, Any]]
_MOST_NAMED = 3
_OR_A_RUBRIC = ". With no expected answers, use `score: judge` with a `rubric`"


class Task(Instance):
    """One input for a program, with what is expected of its answer."""

    input: Any
    """Text, or JSON data. For a conversation, its first message, or else the user's goal."""
    turns: list[str] = Field(default_factory=list, exclude_if=lambda messages: not messages)
    """The user's messages."""
    user: str = Field("", exclude_if=lambda goal: not goal)
    """The goal of a simulated user, who goes on after `turns`."""
    max_turns: int = Field(0, exclude_if=lambda most: not most)
    expected: Any = None
    """A rubric, or a scorer of the user's own, can do without it."""
    rubric: list[str] = Field(default_factory=list, exclude_if=lambda criteria: not criteria)
    """The criteria for a judge: the system's, and then the task's own."""
    alternatives: list[Any] = Field(default_factory=list, exclude_if=lambda answers: not answers)
    """Other answers that are right."""
    fields: dict[str, Any] = Field(default_factory=dict)
    """The record's other keys."""

    @property
    def is_conversation(self) -> bool:
        return bool(self.turns or self.user)

    @property
    def whole_text(self) -> str:
        """All that is given, whichever play it is."""
        return "\n".join([*self.turns, self.user]) if self.is_conversation else as_text(self.input)

    def as_dict(self) -> dict[str, Any]:
        """Return the task as a scorer of the user's own gets it."""
        return {**self.fields, "input": self.input, "expected": self.expected}


def load_tasks(system: System) -> dict[str, Task]:
    """Return the tasks by id. A task with no id gets its position, from 0.

    A task that cannot be scored is left out, with a warning. If most cannot, the file is refused.
    """
    names = {key: normalise_name(system.columns.get(key, key)) for key in COLUMNS}
    # A column that `columns` gives another meaning has only that one.
    spoken_for = {names[key] for key in system.columns}
    required = ["input"]
    if system.score != "judge" and ("expected" in system.columns or not system.score.startswith("py:")):
        required.append("expected")
    if "id" in system.columns:
        required.append("id")

    tasks: dict[str, Task] = {}
    unseen = system.columns.keys() & {"expected", "rubric"}
    left_out = []
    for position, (place, pairs) in enumerate(_records(system, _headers(names, required))):
        values = {key: _value(place, pairs, name) for key, name in names.items()}
        unseen -= {key for key, value in values.items() if value is not None}
        values |= dict.fromkeys(key for key in CONVERSATION_KEYS if key in spoken_for - system.columns.keys())
        try:
            conversation = conversation_in(values, system.max_turns)
            values["input"] = conversation.pop("input", values["input"])
            for key in required:
                if values[key] is None:
                    raise UnscorableError(_missing(key, names[key], pairs))
            rubric = criteria_of(values["rubric"], values["expected"] is not None, system)
            expected, *alternatives = accepted_answers(values["expected"], system, _is_table(system))
        except UnscorableError as error:
            left_out.append(f"{place}: {error}")
            continue
        except AmbiguousError as error:
            raise InputError(f"{place}: {error}") from None
        task_id = str(position) if values["id"] is None else cell_text(values["id"])
        if task_id in tasks:
            raise InputError(f"{place}: the id {task_id} is given twice; give each task its own")
        taken = ("", names["input"], names["expected"])
        fields = {key: value for key, value in pairs if normalise_name(key) not in taken}
        tasks[task_id] = Task(
            input=values["input"],
            expected=expected,
            rubric=rubric,
            alternatives=alternatives,
            fields=fields,
            **conversation,
        )
    if len(left_out) > len(tasks):
        raise InputError(left_out[0])
    if unseen:
        raise InputError(f"no task has {system.columns[min(unseen)]!r}, which `columns` names; mend the name")
    if left_out:
        warnings.warn(
            f"{len(left_out):,} of {len(left_out) + len(tasks):,} tasks cannot be scored, and will not be played: "
            + " | ".join(left_out[:_MOST_NAMED]),
            stacklevel=1,
        )
    return tasks


def _headers(names: Mapping[str, str], required: Sequence[str]) -> list[list[str]]:
    """Return the names under which a table may have each column that it needs."""
    keys = [(key, "turns", "user") if key == "input" else (key,) for key in required]
    return [[name for key in each for name in (names[key], names[key].partition(".")[0])] for each in keys]


def _is_table(system: System) -> bool:
    return isinstance(system.tasks, Path) and is_table(system.tasks)


def _records(system: System, headers: list[list[str]]) -> Iterator[tuple[str, _Pairs]]:
    """Yield each record's place, as an error names it, and its keys and values."""
    if not isinstance(system.tasks, Path):
        yield from _numbered("tasks", system.tasks)
        return
    path = system.folder / system.tasks.expanduser()
    if path.is_dir():
        yield from import_folder(path, system)
    elif is_table(path):
        yield from _rows(path, system, headers)
    else:
        records = read_records(path)
        yield from import_records(path, records, system) or _numbered(str(path), records)


def _rows(path: Path, system: System, headers: list[list[str]]) -> Sequence[tuple[str, _Pairs]]:
    try:
        table = read_table(path, headers, exact=True)
    except NoHeaderError as error:
        if imported := import_table(path, None, system):
            return imported
        advice = _OR_A_RUBRIC if str(error).endswith(" expected") else ""
        raise InputError(f"{error}; if they have other names, give those under `columns`{advice}") from None
    return import_table(path, table, system) or [(f"{path}: line {line}", cells) for line, cells in table]


def _numbered(source: str, records: Sequence[Any]) -> Iterator[tuple[str, _Pairs]]:
    for number, record in enumerate(records, 1):
        place = f"{source}: record {number}"
        if not isinstance(record, Mapping):
            raise InputError(f"{place}: should be a mapping with the keys `input` and `expected`")
        try:
            text = json.dumps(record, ensure_ascii=False)
        except (TypeError, ValueError) as error:
            raise InputError(f"{place}: should hold only text and JSON data ({error})") from None
        # NaN is how data frames mark an empty cell.
        yield place, list(json.loads(replace_unsendable(text), parse_constant=lambda _: None).items())


def _value(place: str, pairs: _Pairs, name: str) -> Any:
    """Return the value of a key in any letter case, or None if it is absent or blank. `a.b` is the `b` in `a`."""
    values = [value for key, value in pairs if normalise_name(key) == name]
    if not values and "." in name:
        outer, _, inner = name.partition(".")
        data = _value(place, pairs, outer)
        if isinstance(data, str):
            with suppress(ValueError, RecursionError):
                data = json.loads(data)
        return _value(place, list(data.items()), inner) if isinstance(data, dict) else None
    if len(values) > 1:
        raise InputError(f"{place}: {name!r} is given twice; keep one")
    if not values or (isinstance(values[0], str) and not values[0].strip()):
        return None
    return values[0]


def _missing(key: str, name: str, pairs: _Pairs) -> str:
    present = [given for given, _ in pairs]
    advice = _OR_A_RUBRIC if key == "expected" else ""
    if name in map(normalise_name, present):
        return f"{name!r} is empty{advice}"
    others = ", ".join(present[:12]) or "nothing"
    return f"has no {name!r}, only {others}; name the key with `columns: {{{key}: KEY}}`{advice}"
