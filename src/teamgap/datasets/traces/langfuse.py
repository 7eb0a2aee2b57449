"""Reads Langfuse's traces: one trace's download, and the exports of its tables of traces and of observations."""

from typing import Any

from teamgap.core.text import as_text
from teamgap.datasets.data import decoded, fields_of, items_of
from teamgap.datasets.traces.attributes import input_of
from teamgap.datasets.traces.span import Span, kind_named, start_time

_WHOLE_TRACE = "trace"
_ONLY_OF_A_TRACE = {"observations", "bookmarked", "release", "projectid", "htmlpath"}


def read(fields: dict[str, Any]) -> list[Span] | None:
    """Return the spans of a trace or an observation, or None if the record is something else."""
    if _is_observation(fields):
        return [_observation(fields, _text(fields["traceid"]))]
    is_download = "trace" in fields and "observations" in fields
    trace = fields_of(fields["trace"]) if is_download else fields
    if "id" not in trace or not (is_download or ("timestamp" in trace and trace.keys() & _ONLY_OF_A_TRACE)):
        return None
    whole = Span(
        trace=_text(trace["id"]),
        id=_WHOLE_TRACE,
        parent="",
        start=0,
        kind="step",
        input=input_of("step", [trace.get("input")]),
        in_session=bool(_text(trace.get("sessionid"))),
    )
    observations = map(fields_of, items_of(fields.get("observations") or trace.get("observations")))
    return [whole, *(_observation(each, whole.trace) for each in observations if each)]


def _is_observation(fields: dict[str, Any]) -> bool:
    return {"id", "traceid", "type", "starttime"} <= fields.keys()


def _observation(fields: dict[str, Any], trace: str) -> Span:
    kind = kind_named(_text(fields.get("type")))
    attributes = fields_of(fields_of(decoded(fields.get("metadata"))).get("attributes"))
    return Span(
        trace=trace,
        id=_text(fields.get("id")),
        parent=_text(fields.get("parentobservationid")) or _WHOLE_TRACE,
        start=start_time(_text(fields.get("starttime"))),
        kind=kind,
        input=input_of(kind, [fields.get("input")]),
        agent=as_text(attributes.get("genai.agent.name")),
        in_session=bool(_text(fields.get("sessionid"))),
    )


def _text(value: Any) -> str:
    """A CSV export may hold each cell as JSON."""
    return "" if value == "null" else as_text(decoded(value))
