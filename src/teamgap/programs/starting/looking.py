"""Finds the likely program, tasks and interpreter in a folder. None of the user's code is run."""

import ast
import warnings
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from teamgap.core.errors import InputError
from teamgap.core.text import as_text
from teamgap.datasets.tables import is_table
from teamgap.programs.scoring.quantities import expected_quantity
from teamgap.programs.system_file import System
from teamgap.programs.tasks import Task, load_tasks

_ENTRY_WORDS = ("answer", "respond", "reply", "solve", "run", "handle", "chat", "kickoff", "main", "ask")
_INPUTS = ("input", "question", "query", "prompt", "task", "request", "message")
_EXPECTED = ("expected", "answer", "expected_output", "expected_answer", "target", "ideal", "reference", "ground_truth")
_DATA = (".jsonl", ".csv", ".tsv", ".xlsx", ".parquet", ".json", ".yaml", ".yml")
_NOT_THE_PROGRAMS = ("runs", "tests", "node_modules", "build", "dist", "__pycache__")
_MOST_FILES, _MOST_BYTES, _LONGEST_SHORT_ANSWER = 200, 2**23, 60
_ANY_SCORER = "py:scorer:score"


@dataclass(frozen=True)
class FoundTasks:
    path: Path
    """Relative to the folder."""
    columns: Mapping[str, str]
    tasks: Mapping[str, Task]

    @property
    def likely_score(self) -> str:
        answers = [task.expected for task in self.tasks.values()]
        texts = list(map(as_text, answers))
        if any(each is None or isinstance(each, dict | list) for each in answers):
            return "judge"
        if all(len(text.split()) == 1 and expected_quantity(text) for text in texts):
            return "number"
        return "contains" if max(map(len, texts)) <= _LONGEST_SHORT_ANSWER else "judge"

    @property
    def has_rubrics(self) -> bool:
        return any(task.rubric for task in self.tasks.values())

    @property
    def has_expected(self) -> bool:
        return any(task.expected is not None for task in self.tasks.values())


def interpreter_in(folder: Path) -> str | None:
    found = sorted(marker.parent / "bin" / "python" for marker in folder.glob("*/pyvenv.cfg"))
    return str(found[0].relative_to(folder)) if found else None


def functions_in(folder: Path) -> list[str]:
    """Return the functions that could take a task, as `py:MODULE:FUNCTION`, the likeliest first.

    They take one argument, and no other code in their file uses them, as it does a tool or a helper.
    """
    found = []
    for file in _files(folder, (".py",)):
        with suppress(SyntaxError, ValueError, OSError):
            module = ".".join(file.relative_to(folder).with_suffix("").parts).replace("src.", "src/", 1)
            found += [(_rank(name), f"py:{module}:{name}") for name in _entries(ast.parse(file.read_bytes()))]
    return [reference for _, reference in sorted(found)]


def tasks_in(folder: Path) -> list[FoundTasks]:
    """Return the files that hold tasks: those with expected answers first, and then the longest."""
    found = []
    for file in _files(folder, _DATA):
        with suppress(InputError):
            found.append(read_tasks(folder, file.relative_to(folder)))
    return sorted(found, key=lambda each: (not each.has_expected, -len(each.tasks)))


def tables_in(folder: Path) -> list[Path]:
    """Return the files that may hold tasks under names of the user's own."""
    return [file.relative_to(folder) for file in _files(folder, _DATA) if is_table(file) or file.suffix == ".jsonl"]


def read_tasks(folder: Path, path: Path, named: Mapping[str, str] | None = None) -> FoundTasks:
    """Read tasks by the columns that are `named`, or else the usual ones. Raise the error that the plainest give."""
    errors = []

    def attempt(columns: Mapping[str, str]) -> FoundTasks | None:
        columns = {ours: theirs for ours, theirs in {**columns, **(named or {})}.items() if ours != theirs}
        system = System(system=["true"], tasks=path, columns=columns, score=_ANY_SCORER, folder=folder)
        try:
            with warnings.catch_warnings(action="ignore"):
                return FoundTasks(path, columns, load_tasks(system))
        except InputError as error:
            errors.append(error)
            return None

    found = next(filter(None, (attempt({"input": name}) for name in _INPUTS)), None)
    if found is None or not found.tasks:
        raise errors[0] if errors else InputError(f"{path} holds no task")
    if found.has_expected:
        return found
    return next(filter(None, (attempt({**found.columns, "expected": name}) for name in _EXPECTED[1:])), found)


def _files(folder: Path, suffixes: tuple[str, ...]) -> list[Path]:
    inner = [each for each in sorted(folder.iterdir()) if each.is_dir() and _is_the_programs(each)]
    files = (file for place in (folder, *inner) for file in sorted(place.iterdir()) if file.suffix.lower() in suffixes)
    usable = (file for file in files if file.is_file() and file.stat().st_size < _MOST_BYTES)
    return [file for file in usable if not file.name.startswith((".", "_", "test_"))][:_MOST_FILES]


def _is_the_programs(folder: Path) -> bool:
    return not (folder.name.startswith(".") or folder.name in _NOT_THE_PROGRAMS or (folder / "pyvenv.cfg").exists())


def _entries(module: ast.Module) -> Iterator[str]:
    # What stands under `if __name__ == "__main__"`, or in `main`, tries the program out.
    code = [each for each in module.body if not isinstance(each, ast.If) and getattr(each, "name", "") != "main"]
    used = {node.id for each in code for node in ast.walk(each) if isinstance(node, ast.Name)}
    for function in module.body:
        if not isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
            continue
        given = [*function.args.posonlyargs, *function.args.args]
        takes_one = bool(given) and len(given) - len(function.args.defaults) <= 1
        if takes_one and not (function.name in used or function.name.startswith("_") or function.decorator_list):
            yield function.name


def _rank(name: str) -> tuple[int, int]:
    words = name.split("_")
    return min((_ENTRY_WORDS.index(word) for word in words if word in _ENTRY_WORDS), default=len(_ENTRY_WORDS)), len(
        words
    )
