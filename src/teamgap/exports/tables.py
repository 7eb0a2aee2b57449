"""Writes export rows as JSON Lines, CSV or Parquet."""

import csv
import io
import json
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any

from teamgap.core.errors import InputError, StoreError
from teamgap.core.text import escape_controls, replace_unsendable
from teamgap.exports.game_record import RECORD_KEYS

Row = dict[str, Any]
_FORMULA = re.compile(r"\s*[=+\-@\uff1d\uff0b\uff0d\uff20]")
_ROWS_A_GROUP = 500


def write(rows: Iterable[Row], form: str, out: Path | None) -> None:
    """Write rows to `out`, or to standard output.

    From a damaged store, all that can be read is written before the error is raised.
    """
    if form == "parquet":
        _need_pyarrow()
        if out is None and sys.stdout.isatty():
            raise InputError("Parquet is not text; give --out FILE, or redirect the output")
    rows = iter(rows)
    # A run that cannot be opened must not cost the user the file that stands at `out`.
    rows = chain(list(islice(rows, 1)), rows)
    with ExitStack() as stack:
        file = stack.enter_context(_opened(out)) if out else sys.stdout.buffer
        if form == "jsonl":
            file.writelines(map(_line, rows))
            return
        # Every row is seen once for its columns, and kept on disk meanwhile.
        spool = stack.enter_context(tempfile.TemporaryFile())
        column_types: dict[str, set[type]] = {}
        damage = None
        try:
            for row in _table_rows(rows, form):
                spool.write(_line(row))
                for column, value in row.items():
                    types = column_types.setdefault(column, set())
                    if value is not None:
                        types.add(type(value))
        except StoreError as error:
            damage = error
        spool.seek(0)
        if form == "csv":
            _write_csv(map(json.loads, spool), list(column_types), file)
        else:
            _write_parquet(map(json.loads, spool), column_types, file)
        if damage:
            raise damage


def write_flat_csv(rows: Sequence[Row], out: Path | None) -> None:
    """Write flat rows as they are, with a column for each key that any of them has."""
    with ExitStack() as stack:
        file = stack.enter_context(_opened(out)) if out else sys.stdout.buffer
        _write_csv(rows, list(dict.fromkeys(chain.from_iterable(rows))), file)


def write_text(text: str, out: Path | None) -> None:
    """Write a whole document to `out`, or to standard output."""
    with ExitStack() as stack:
        file = stack.enter_context(_opened(out)) if out else sys.stdout.buffer
        file.write(replace_unsendable(text).encode())


def _opened(out: Path) -> IO[bytes]:
    if out.suffix == ".sqlite":
        raise InputError(f"{out} is named like a run's store; give --out another name")
    try:
        return out.open("wb")
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror}; choose another --out") from None


def _line(row: Row) -> bytes:
    return f"{json.dumps(row)}\n".encode()


def _table_rows(rows: Iterable[Row], form: str) -> Iterator[Row]:
    for row in rows:
        if form == "csv":
            # A game's record can be larger than a spreadsheet's cell.
            yield from _by_message(_flattened({key: value for key, value in row.items() if key not in RECORD_KEYS}))
        else:
            yield _flattened(row | {key: json.dumps(row[key]) for key in RECORD_KEYS if row.get(key) is not None})


def _flattened(row: Row) -> Row:
    """Give each metric and setting a column of its own."""
    flat: Row = {}
    for key, value in row.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{name}": each for name, each in value.items()}
        else:
            flat[key] = value
    return flat


def _by_message(row: Row) -> Iterator[Row]:
    """Yield a row for each message, since a spreadsheet's cell cannot hold a dialogue."""
    if "messages" not in row:
        yield row
        return
    episode = {key: value for key, value in row.items() if key not in ("messages", "findings")}
    if not row["messages"]:
        yield episode | {"message": None}
        return
    for number, message in enumerate(row["messages"], 1):
        yield episode | {"message": number} | message


def _write_csv(rows: Iterable[Row], columns: list[str], file: IO[bytes]) -> None:
    stream = io.TextIOWrapper(file, encoding="utf-8", newline="")
    table = csv.writer(stream)
    table.writerow(map(_csv_value, columns))
    table.writerows([_csv_value(row.get(column)) for column in columns] for row in rows)
    stream.detach()


def _csv_value(value: object) -> object:
    """Return a value for a CSV cell. Text that a spreadsheet would run as a formula gets a leading quote."""
    if isinstance(value, list):
        value = json.dumps(value, ensure_ascii=False)
    if not isinstance(value, str):
        return value
    if _FORMULA.match(value):
        return "'" + escape_controls(value)
    return escape_controls(value)


def _need_pyarrow() -> None:
    try:
        import pyarrow  # noqa: F401
    except ImportError:
        raise InputError("Parquet needs the extra `parquet`; in the checkout, run: pip install '.[parquet]'") from None


def _write_parquet(rows: Iterator[Row], column_types: dict[str, set[type]], file: IO[bytes]) -> None:
    import pyarrow as pa
    from pyarrow.parquet import ParquetWriter

    schema = _parquet_schema(column_types)
    mixed = [column for column, types in column_types.items() if len(types) > 1]
    with ParquetWriter(file, schema) as writer:
        while group := list(islice(rows, _ROWS_A_GROUP)):
            for row in group:
                row.update({column: float(row[column]) for column in mixed if row.get(column) is not None})
                if "tools" in row:
                    row["tools"] = json.dumps(row["tools"])
                for message in row.get("messages") or ():
                    if "tool_calls" in message:
                        message["tool_calls"] = list(map(json.dumps, message["tool_calls"]))
            writer.write_table(pa.Table.from_pylist(group, schema))


def _parquet_schema(column_types: dict[str, set[type]]) -> Any:
    """Return the schema for columns that hold these Python types. A column of mixed types holds floats."""
    import pyarrow as pa

    text, integer = pa.string(), pa.int64()
    is_training = "reward" in column_types
    if is_training and "tools" in column_types:
        # A call has no fixed shape. `datasets` turns text that is marked as Arrow's JSON type back into an object.
        call = pa.field("element", text, metadata={"ARROW:extension:name": "arrow.json"})
        of_tools = {"tool_calls": pa.list_(call), "tool_call_id": text, "name": text}
        message = pa.struct({"role": text, "content": text, **of_tools})
    elif is_training:
        message = pa.struct({"role": text, "content": text})
    elif "answer" in column_types:
        names = {"name": text, "to_names": pa.list_(text)}
        message = pa.struct({"seat": integer, "text": text, "to": pa.list_(integer), **names, "by_user": pa.bool_()})
    else:
        flags = dict.fromkeys(["scripted", "by_user"], pa.bool_())
        message = pa.struct({"seat": integer, "text": text, "to": pa.list_(integer), **flags})
    finding = pa.struct({"kind": text, "events": pa.list_(integer), "note": text, "by": text})
    mark = pa.struct({"criterion": text, "met": pa.bool_(), "reason": text})
    items = {"messages": message, "findings": finding, "criteria": mark}
    scalars = {frozenset([bool]): pa.bool_(), frozenset([int]): integer, frozenset([str]): text, frozenset(): pa.null()}
    fields = []
    for column, types in column_types.items():
        if column == "tools":
            # TRL takes a row's tools as one JSON text.
            fields.append((column, text))
        elif list in types:
            fields.append((column, pa.list_(items.get(column, text))))
        else:
            fields.append((column, scalars.get(frozenset(types), pa.float64())))
    return pa.schema(fields)
