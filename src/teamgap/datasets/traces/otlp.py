"""Reads OTLP JSON, as the OpenTelemetry Collector and Tempo write it."""

import base64
import re
from typing import Any

from teamgap.core.text import as_text
from teamgap.datasets.data import fields_of, items_of
from teamgap.datasets.traces.attributes import span_from
from teamgap.datasets.traces.span import Span

_SCOPES = ("scopespans", "instrumentationlibraryspans")
_BASE64_ID = re.compile(r"[A-Za-z0-9+/]{22}==|[A-Za-z0-9+/]{11}=")


def read(fields: dict[str, Any]) -> list[Span] | None:
    """Return the spans of one resource, or None if the record is something else."""
    # The Collector may write its other signals to the same file.
    if fields.keys() & {"resourcelogs", "resourcemetrics"}:
        return []
    if not fields.keys() & _SCOPES:
        return None
    scopes = [scope for key in _SCOPES for scope in items_of(fields.get(key))]
    return [_span(fields_of(span)) for scope in scopes for span in items_of(fields_of(scope).get("spans"))]


def attributes_of(pairs: Any) -> dict[str, Any]:
    """Return a list of keys and typed values as plain data."""
    return {as_text(pair.get("key")): _value(pair.get("value")) for pair in map(fields_of, items_of(pairs))}


def _span(fields: dict[str, Any]) -> Span:
    events = [
        (as_text(event.get("name")), attributes_of(event.get("attributes")))
        for event in map(fields_of, items_of(fields.get("events")))
    ]
    ids = [_hex(as_text(fields.get(key))) for key in ("traceid", "spanid", "parentspanid")]
    return span_from(ids, fields.get("starttimeunixnano"), attributes_of(fields.get("attributes")), events)


def _hex(written: str) -> str:
    """Return an id as tracing tools show it. Protobuf's own JSON has it in base64."""
    return base64.b64decode(written).hex() if _BASE64_ID.fullmatch(written) else written


def _value(typed: Any) -> Any:
    fields = fields_of(typed)
    if "arrayvalue" in fields:
        return [_value(item) for item in items_of(fields_of(fields["arrayvalue"]).get("values"))]
    if "kvlistvalue" in fields:
        return attributes_of(fields_of(fields["kvlistvalue"]).get("values"))
    return next(iter(fields.values()), None)
