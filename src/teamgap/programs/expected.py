"""Reads a task's criteria, and its expected answer, which other tools and data sets wrap in their own ways."""

import re
from typing import Any

import pyjson5

from teamgap.core.text import as_text
from teamgap.parsing.names import normalise_name
from teamgap.programs.rubrics import criteria_in
from teamgap.programs.scoring.quantities import expected_quantity
from teamgap.programs.system_file import System

# Under these names a list holds alternatives, as in OpenAI's evals, Inspect, SQuAD and TriviaQA.
_ALTERNATIVES = re.compile(r"ideal|target|aliases|(?:(?:gold|golden|accepted|acceptable|possible)_)?answers")
_WRAPPER = re.compile(
    r"(?:final_|expected_|reference_)?(?:answer|output|response|result)s?"
    r"|ideal|expected|reference|ground_truth|target|text|content|label|value"
)
_GSM8K = re.compile(r"(?:\A|\s)#### ?([-$]{0,2}\d[\d,./]*)\s*\Z")
_SHEET_ERROR = re.compile(r"#(?:DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!|SPILL!|CALC!)")
_DATA_IN_A_CELL = re.compile(r"""[\[{]\s*["'{].*[\]}]""", re.DOTALL)


class UnscorableError(ValueError):
    """One task cannot be scored. The others can run without it."""


class AmbiguousError(ValueError):
    """The expected answer can be read in two ways, and only the user knows which is meant."""


def criteria_of(written: Any, has_expected: bool, system: System) -> list[str]:
    """Return what a judge asks of one task's answer: the system's criteria, and then those written in the task."""
    if system.score != "judge":
        return []
    try:
        criteria = list(dict.fromkeys([*system.rubric, *criteria_in(written)]))
    except ValueError as error:
        raise UnscorableError(f"rubric: {error}") from None
    if not (criteria or has_expected):
        raise UnscorableError(
            "the judge has nothing to go by; give a `rubric`, in the system file or in the task, or an `expected` "
            "answer. If the tasks have other names for these, give those under `columns`"
        )
    return criteria


def accepted_answers(written: Any, system: System, is_cell: bool) -> list[Any]:
    """Return the answers that count as right, the main one first. A scorer of the user's own gets what is written."""
    if isinstance(written, str) and _SHEET_ERROR.fullmatch(written):
        raise UnscorableError(f"the expected answer is the spreadsheet error {written}; mend the cell")
    if written is None or system.score.startswith("py:"):
        return [written]
    column = normalise_name(system.columns.get("expected", "expected").rpartition(".")[2])
    if column.startswith("_expected"):
        raise AmbiguousError("promptfoo's `__expected` holds assertions; take it out of `columns` to have them read")
    value = written
    if is_cell and isinstance(written, str) and _DATA_IN_A_CELL.fullmatch(written):
        value = _data_in(written)
    answers = [value] if system.accept == "whole" else _unwrapped(value, column, system)
    answers = [answer for answer in answers if as_text(answer).strip()]
    if not answers:
        raise UnscorableError("no answer is expected")
    problems = [_why_unscorable(system.score, answer) for answer in answers]
    if all(problems):
        raise UnscorableError(problems[0])
    answers = [answer for answer, problem in zip(answers, problems, strict=True) if not problem]
    # A program may return the wrapper too, as those that are written for LangSmith do.
    if system.score == "exact" and isinstance(value, dict | list):
        answers.append(value)
    return list({as_text(answer): answer for answer in answers}.values())


def _data_in(cell: str) -> Any:
    """Read a list or an object that a program wrote into a table's cell."""
    try:
        return pyjson5.decode(cell)
    except pyjson5.Json5Exception:
        if re.match(r"\['[^']*'\s+'|.*\barray\(\[", cell):
            raise UnscorableError(f"{cell[:60]!r} is a printed NumPy array; save the file as JSON Lines") from None
        return cell


def _unwrapped(value: Any, name: str, system: System) -> list[Any]:
    if isinstance(value, dict):
        return _from_object(value, name, system)
    if isinstance(value, list):
        return _from_list(value, name, system)
    if isinstance(value, str) and (final := _GSM8K.search(value)):
        return [final[1]]
    return [value]


def _from_object(value: dict[str, Any], name: str, system: System) -> list[Any]:
    keys = {normalise_name(key): item for key, item in value.items()}
    if {"text", "answer_start"} <= keys.keys():  # SQuAD
        return _unwrapped(keys["text"], "answers", system)
    if {"value", "aliases"} <= keys.keys():  # TriviaQA
        return [keys["value"], *_unwrapped(keys["aliases"], "aliases", system)]
    if keys.keys() == {"role", "content"}:
        return _unwrapped(keys["content"], "content", system)
    if len(keys) == 1:
        [(key, item)] = keys.items()
        # LangSmith's `outputs` is always an object, with keys of the user's choice.
        if _WRAPPER.fullmatch(key) or (name == "outputs" and not isinstance(item, dict | list)):
            return _unwrapped(item, key, system)
    inner = next((key for key in value if normalise_name(key) in ("answer", "output", "messages", "spans")), None)
    if inner and system.score != "judge":
        path = f"{system.columns.get('expected', 'expected')}.{inner}"
        raise AmbiguousError(
            f"the expected answer is an object with the keys {', '.join(list(value)[:12])}; name the one that holds "
            f"the answer, as in `columns: {{expected: {path}}}`, or add `accept: whole` if the program returns them all"
        )
    return [value]


def _from_list(value: list[Any], name: str, system: System) -> list[Any]:
    is_texts = all(isinstance(item, str) for item in value)
    is_known = _ALTERNATIVES.fullmatch(name) and (name != "target" or is_texts)
    # Under `exact` the answer's own form decides: a list is set against the whole list, and a text against each item.
    if system.accept == "any" or is_known or (is_texts and (len(value) == 1 or system.score == "exact")):
        return [answer for item in value for answer in _unwrapped(item, "", system)]
    if value and system.score in ("contains", "number"):
        raise AmbiguousError(
            f"the expected answer is the list {as_text(value)[:60]}; add `accept: any` to the system file "
            "if any one item is right, or use another `score` if all are needed"
        )
    return [value]


def _why_unscorable(kind: str, answer: Any) -> str:
    shown = as_text(answer)[:60]
    if kind in ("contains", "number") and isinstance(answer, dict | list):
        return f"`score: {kind}` needs one value, and {shown} is expected; use `exact`, `judge` or a scorer of your own"
    if kind == "number" and expected_quantity(as_text(answer)) is None:
        return (
            f"`score: number` needs one number, with any minus sign in front, and {shown!r} is expected; "
            "mend it, or use another `score`"
        )
    return ""
