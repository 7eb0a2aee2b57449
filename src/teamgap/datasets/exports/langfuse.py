"""Reads the items of a Langfuse dataset."""

from typing import Any

from teamgap.datasets.data import decoded, fields_of


def is_item(record: Any) -> bool:
    keys = fields_of(record).keys()
    return "input" in keys and bool(keys & {"expectedoutput", "datasetid", "datasetname"})


def is_archived(record: Any) -> bool:
    """Return whether Langfuse's own experiments leave the item out."""
    return str(decoded(fields_of(record).get("status"))).upper() == "ARCHIVED"


def task_keys(record: Any) -> dict[str, Any]:
    """Return the keys that make an item a task. A CSV export may hold each cell as JSON."""
    fields = {key: None if value == "null" else decoded(value) for key, value in fields_of(record).items()}
    named = {"id": fields["id"]} if "id" in fields else {}
    return {**named, "input": fields.get("input"), "expected": fields.get("expectedoutput")}
