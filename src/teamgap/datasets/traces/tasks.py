"""Gives a task for each trace in a file or a folder."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from teamgap.core.errors import InputError
from teamgap.datasets.data import fields_of, read_records
from teamgap.datasets.traces import flat, langfuse, otlp
from teamgap.datasets.traces.request import NoRequestError, request_in
from teamgap.datasets.traces.span import Span

_READERS = (otlp.read, flat.read, langfuse.read)
_ENVELOPES = ("resourcespans", "batches", "spans", "traces", "trace", "data")
_SUFFIXES = (".json", ".jsonl", ".ndjson")
_MOST_NAMED = 3


def is_trace(record: Any) -> bool:
    """Return whether a record holds a trace, or a part of one."""
    return _spans(record) is not None


def tasks_in_traces(path: Path, records: Sequence[Any]) -> list[dict[str, Any]]:
    """Return each trace's `id`, `input` and any `turns`. A trace without the user's words is named in a warning."""
    return _tasks(path, _file_spans(path, records))


def tasks_in_folder(folder: Path) -> list[dict[str, Any]]:
    """Return the tasks of the traces under a folder. One trace may lie in several files, which are read one by one."""
    files = [
        file
        for file in sorted(folder.rglob("*"))
        if file.suffix.lower() in _SUFFIXES
        and file.is_file()
        and not any(part.startswith(".") for part in file.relative_to(folder).parts)
    ]
    if not files:
        raise InputError(f"{folder}: has no {', '.join(_SUFFIXES)} file; give a file of tasks, or a folder of traces")
    return _tasks(folder, (span for file in files for span in _file_spans(file, read_records(file))))


def _file_spans(path: Path, records: Sequence[Any]) -> Iterator[Span]:
    for number, record in enumerate(records, 1):
        spans = _spans(record)
        if spans is None:
            raise InputError(
                f"{path}: record {number}: is neither a span nor a Langfuse trace; keep traces apart from other data"
            )
        if not all(span.trace and span.id for span in spans):
            raise InputError(f"{path}: record {number}: a span has no id, or none of its trace; export it again")
        yield from spans


def _spans(record: Any) -> list[Span] | None:
    fields = fields_of(record)
    for read in _READERS:
        if (spans := read(fields)) is not None:
            return spans
    inner = record if isinstance(record, list) else next(filter(None, map(fields.get, _ENVELOPES)), None)
    if not inner:
        return [] if "resourcespans" in fields else None
    found = [_spans(item) for item in (inner if isinstance(inner, list) else [inner])]
    return None if None in found else [span for spans in found for span in spans or []]


def _tasks(source: Path, spans: Iterable[Span]) -> list[dict[str, Any]]:
    traces: dict[str, dict[str, Span]] = defaultdict(dict)
    for span in spans:
        traces[span.trace][span.id] = span
    if not traces:
        raise InputError(f"{source}: holds no spans")
    tasks, lacking = [], defaultdict(list)
    for trace, by_id in traces.items():
        try:
            tasks.append({"id": trace, **request_in(by_id.values())})
        except NoRequestError as error:
            lacking[str(error)].append(trace)
    causes = " | ".join(f"{_named(ids)}: {cause}" for cause, ids in list(lacking.items())[:_MOST_NAMED])
    if not tasks:
        raise InputError(f"{source}: gives no task: {causes}")
    if lacking:
        left_out = len(traces) - len(tasks)
        warnings.warn(f"{source}: {left_out:,} of {len(traces):,} traces give no task: {causes}", stacklevel=1)
    return tasks


def _named(ids: Sequence[str]) -> str:
    return f"trace {ids[0]}" + (f" and {len(ids) - 1:,} more" if len(ids) > 1 else "")
