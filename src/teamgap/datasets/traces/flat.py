"""Reads a span that is a record of its own, as the OpenTelemetry SDK's console and Phoenix write it."""

from typing import Any

from teamgap.core.text import as_text
from teamgap.datasets.data import decoded, fields_of, items_of
from teamgap.datasets.traces.attributes import span_from
from teamgap.datasets.traces.otlp import attributes_of
from teamgap.datasets.traces.span import Span


def read(fields: dict[str, Any]) -> list[Span] | None:
    """Return the span, or None if the record is something else."""
    context = {key.removeprefix("context."): value for key, value in fields.items()} | fields_of(fields.get("context"))
    if not ("attributes" in fields and {"traceid", "spanid"} <= context.keys()):
        return None
    ids = [context["traceid"], context["spanid"], fields.get("parentspanid") or fields.get("parentid")]
    events = [
        (as_text(event.get("name") or event.get("eventname")), _attributes(event))
        for event in map(fields_of, items_of(fields.get("events") or fields.get("spanevents")))
    ]
    start = fields.get("starttime") or fields.get("starttimeunixnano")
    return [span_from([as_text(each).removeprefix("0x") for each in ids], start, _attributes(fields), events)]


def _attributes(fields: dict[str, Any]) -> dict[str, Any]:
    written = decoded(fields.get("attributes"))
    return written if isinstance(written, dict) else attributes_of(written)
