"""Reads the examples of a LangSmith dataset."""

import re
from typing import Any

from teamgap.datasets.chats import messages_in
from teamgap.datasets.data import decoded, fields_of
from teamgap.datasets.exports.inputs import only_value
from teamgap.parsing.names import normalise_name

# A CSV export has a column for each key: `input_question`, `output_answer`.
_KEY_COLUMN = re.compile(r"(input|output)s?[_.](.+)")
_OTHER_COLUMN = re.compile(r"|(?:example_|dataset_)?id|metadata.*|attachment.*|(?:dataset_)?splits?|\w+_at|rubric")


def is_example(record: Any) -> bool:
    fields = fields_of(record)
    if isinstance(decoded(fields.get("inputs")), dict):
        # A run has inputs and outputs too, and its outputs are not what is expected.
        return "runtype" not in fields and "input" not in fields
    names = list(map(normalise_name, record)) if fields else []
    is_known = all(_KEY_COLUMN.fullmatch(name) or _OTHER_COLUMN.fullmatch(name) for name in names)
    return is_known and bool(_side(record, "input"))


def task_keys(record: Any) -> dict[str, Any]:
    """Return the keys that make an example a task."""
    fields = fields_of(record)
    outputs = _side(record, "output")
    answer = only_value(outputs)
    if chat := messages_in(answer):
        answer = chat[-1].content
    elif isinstance(answer, dict | list):
        answer = outputs  # The key's name may say that a list holds alternatives.
    named = {"id": fields["exampleid"]} if "exampleid" in fields else {}
    return {**named, "input": _side(record, "input"), "expected": answer}


def _side(record: Any, side: str) -> Any:
    """Return an example's inputs or its outputs."""
    fields = fields_of(record)
    if not fields or f"{side}s" in fields:
        return decoded(fields.get(f"{side}s"))
    columns = [(_KEY_COLUMN.fullmatch(normalise_name(name)), cell) for name, cell in record.items()]
    return {found[2]: _cell(cell) for found, cell in columns if found and found[1] == side and cell != ""}


def _cell(cell: Any) -> Any:
    data = decoded(cell)
    return data if isinstance(data, dict | list) else cell
