"""Reads promptfoo's tests, from a file of their own or from its configuration."""

import math
import re
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path
from typing import Any

from teamgap.core.errors import InputError
from teamgap.core.text import as_text
from teamgap.datasets.data import fields_of, items_of
from teamgap.datasets.exports import promptfoo_rows
from teamgap.parsing.names import normalise_name

_RULES = {"equals": "exact", "contains": "contains", "icontains": "contains"}
_RUBRIC = "llm-rubric"
_VARIABLE = re.compile(r"\{\{\s*(\w+)\s*\}\}")
_NEEDS_PROMPTFOO = re.compile(r"\A(?:file://|package:)|\{\{|\{%")
_MOST_COMBINATIONS = 1000


def is_test(record: Any) -> bool:
    """Return whether a record is a test, or a configuration with tests."""
    fields = fields_of(record)
    if "tests" in fields and "input" not in fields:
        is_configuration = bool(fields.keys() & {"prompts", "providers", "defaulttest"})
        return is_configuration or any(map(is_test, items_of(fields["tests"])))
    return isinstance(fields.get("vars"), dict) or "assert" in fields or promptfoo_rows.is_row(record)


class PromptfooReader:
    """Reads tests for one scorer, and counts what that scorer will not check."""

    def __init__(self, score: str, input_column: str | None) -> None:
        self._score, self._input_column = score, input_column
        self._unchecked: Counter[str] = Counter()

    def tasks(self, path: Path, records: Sequence[tuple[str, Any]]) -> list[tuple[str, dict[str, Any]]]:
        """Return a task for each test, with its place. A variable that lists texts gives a task for each."""
        tasks = [
            (place, self._task(place, test, variables))
            for place, test in self._tests(path, records)
            for variables in _combinations(place, test)
        ]
        if not tasks:
            raise InputError(f"{path}: holds no tests")
        if self._is_by_rule and all("expected" not in task for _, task in tasks) and self._unchecked[_RUBRIC]:
            raise InputError(f"{path}: its tests assert `{_RUBRIC}`; add `score: judge` to the system file")
        if unchecked := ", ".join(f"{name} ({count:,})" for name, count in self._unchecked.items()):
            warnings.warn(
                f"{path}: `score: {self._score}` does not check these as promptfoo does: {unchecked}", stacklevel=1
            )
        return tasks

    @property
    def _is_by_rule(self) -> bool:
        return self._score != "judge" and not self._score.startswith("py:")

    def _tests(self, path: Path, records: Sequence[tuple[str, Any]]) -> Iterator[tuple[str, dict[str, Any]]]:
        for place, record in records:
            fields = fields_of(record)
            if "tests" not in fields:
                yield place, _test(place, record, {})
                continue
            if scenarios := items_of(fields.get("scenarios")):
                self._unchecked["scenarios"] += len(scenarios)
            defaults = _test(f"{path}: defaultTest", fields.get("defaulttest") or {}, {})
            for number, test in enumerate(items_of(fields["tests"]) or [fields["tests"]], 1):
                yield f"{path}: test {number}", _test(f"{path}: test {number}", test, defaults)

    def _task(self, place: str, test: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        self._check_variables(place, variables, test["assert"])
        variables = {name: _filled(value, variables) for name, value in variables.items()}
        task = {**test, "vars": variables, "input": variables}
        if self._input_column:
            task |= {name: value for name, value in variables.items() if normalise_name(name) == self._input_column}
        answers, rubric = [], []
        for assertion in map(fields_of, test["assert"]):
            kind = as_text(assertion.get("type")).strip().lower() or "$ref"
            value = _filled(assertion.get("value"), variables)
            if kind not in (*_RULES, _RUBRIC):
                self._unchecked[kind] += 1
            elif _needs_promptfoo(value) or "transform" in assertion | fields_of(test["options"]):
                self._unchecked[f"{kind} with a file, template or transform"] += 1
            elif kind == _RUBRIC:
                rubric.append(as_text(value))
            else:
                answers.append((kind, value))
        if rubric and self._is_by_rule:
            self._unchecked[_RUBRIC] += len(rubric)
        return task | ({"rubric": rubric} if rubric else {}) | self._expected(place, answers)

    def _expected(self, place: str, answers: list[tuple[str, Any]]) -> dict[str, Any]:
        """A task has one expected answer: the first that the scorer checks in promptfoo's way."""
        if not answers:
            return {}
        (kind, value), *others = sorted(answers, key=lambda answer: _RULES[answer[0]] != self._score)
        if self._score == "exact" and _RULES[kind] == "contains":
            raise InputError(f"{place}: asserts `{kind}`; add `score: contains` to the system file")
        if self._score == "contains" and kind == "equals":
            self._unchecked["equals, taken as contains"] += 1
        self._unchecked.update(f"a further {other}" for other, _ in others)
        return {"expected": value}

    def _check_variables(self, place: str, variables: dict[str, Any], assertions: list[Any]) -> None:
        for name, value in variables.items():
            if isinstance(value, str) and value.startswith("file://"):
                raise InputError(f"{place}: the variable {name} names a file, which is not read; put its text there")
        if len(variables) < 2 or self._input_column:
            return
        for assertion in map(fields_of, assertions):
            if (found := _VARIABLE.fullmatch(as_text(assertion.get("value")).strip())) and found[1] in variables:
                other = next(name for name in variables if name != found[1])
                raise InputError(
                    f"{place}: the variable {found[1]} may give the answer away; name the input, as in "
                    f"`columns: {{input: vars.{other}}}`, or pass all of them with `columns: {{input: vars}}`"
                )


def _test(place: str, record: Any, defaults: dict[str, Any]) -> dict[str, Any]:
    """Return a test with its `vars`, `assert` and `options`, those of `defaultTest` among them."""
    test = promptfoo_rows.as_test(record) if promptfoo_rows.is_row(record) else record
    fields = {normalise_name(key): value for key, value in test.items()} if isinstance(test, dict) else {"path": test}
    variables, assertions = fields.get("vars") or {}, fields.get("assert") or []
    if "path" in fields or not isinstance(variables, dict):
        raise InputError(
            f"{place}: refers to {as_text(fields.get('path', variables))[:80]!r}, which is not followed; "
            "write it out here, or give a file of tests as `tasks`"
        )
    return fields | {
        "vars": defaults.get("vars", {}) | variables,
        "assert": defaults.get("assert", []) + (assertions if isinstance(assertions, list) else [assertions]),
        "options": defaults.get("options", {}) | fields_of(fields.get("options")),
    }


def _combinations(place: str, test: dict[str, Any]) -> list[dict[str, Any]]:
    variables = test["vars"]
    if test["options"].get("disablevarexpansion"):
        return [variables]
    choices = [value if _is_texts(value) else [value] for value in variables.values()]
    if math.prod(map(len, choices)) > _MOST_COMBINATIONS:
        raise InputError(f"{place}: its lists give more than {_MOST_COMBINATIONS:,} combinations; shorten them")
    return [dict(zip(variables, values, strict=True)) for values in product(*choices)]


def _is_texts(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(item, str) for item in value)


def _filled(value: Any, variables: dict[str, Any]) -> Any:
    if not isinstance(value, str):
        return value
    return _VARIABLE.sub(lambda found: as_text(variables.get(found[1], found[0])), value)


def _needs_promptfoo(value: Any) -> bool:
    return value is None or (isinstance(value, str) and bool(_NEEDS_PROMPTFOO.search(value)))
