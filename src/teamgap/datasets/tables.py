"""Reads a table with a header row, from CSV, xlsx or Parquet."""

import csv
import io
import re
import warnings
from collections.abc import Collection, Iterator, Sequence
from itertools import islice
from pathlib import Path

from teamgap.core.errors import InputError
from teamgap.datasets.cells import FileRow, check_size
from teamgap.datasets.parquet import read_parquet
from teamgap.datasets.text import MOST_BYTES, read_text
from teamgap.datasets.xlsx import read_sheets
from teamgap.parsing.names import normalise_name

NamedCells = list[tuple[str, str]]
"""One row, as pairs of a folded column name and a cell's text."""

MOST_TITLE_ROWS = 20
_TEXT, _EXCEL, _PARQUET = (".csv", ".tsv", ".txt"), (".xlsx", ".xlsm"), (".parquet", ".pq")
_OTHER_SPREADSHEETS = (".xls", ".xlsb", ".ods", ".numbers")


class NoHeaderError(InputError):
    """No row of a table has the names that were asked for."""


def is_table(path: Path) -> bool:
    """Tell by its name whether a file is a table, and not YAML or JSON."""
    return path.suffix.lower() in _TEXT + _EXCEL + _PARQUET + _OTHER_SPREADSHEETS


def read_table(path: Path, columns: Collection[Sequence[str]], exact: bool = False) -> list[tuple[int, NamedCells]]:
    """Return a table's rows, each with its line number. Every cell is text.

    The header is the first row that has, for each entry of `columns`, a name that starts with one of
    that entry's spellings, or with `exact` equals one. Whatever stands above it is a title.
    """
    suffix, search = path.suffix.lower(), _HeaderSearch(columns, exact)
    if suffix in _OTHER_SPREADSHEETS:
        raise InputError(f"{path}: {suffix} files are not read; save it as xlsx or CSV")
    if suffix in _EXCEL:
        lines = _from_sheets(path, read_sheets(path), search)
    elif suffix in _PARQUET:
        lines = _from_sheets(path, {"": read_parquet(path)}, search)
    else:
        lines = _from_csv(path, search)
    if lines is None:
        lacking = ", ".join(search.lacking)
        raise NoHeaderError(f"{path}: needs a header row with these columns, which were not found: {lacking}")
    return _under_header(path, lines)


class _HeaderSearch:
    """Finds a header among rows, and remembers what the nearest miss lacked."""

    def __init__(self, columns: Collection[Sequence[str]], exact: bool) -> None:
        self.columns, self.exact = columns, exact
        self.lacking = [spellings[0] for spellings in columns]

    def position(self, lines: Sequence[FileRow]) -> int | None:
        for position, (_, cells) in enumerate(lines[:MOST_TITLE_ROWS]):
            names = [normalise_name(cell) for cell in cells if cell]
            # One cell that holds the whole header was split at the wrong separator.
            if len(names) < min(2, len(self.columns)):
                continue
            absent = [each[0] for each in self.columns if not any(self._matches(name, each) for name in names)]
            self.lacking = min(self.lacking, absent, key=len)
            if not absent:
                return position
        return None

    def _matches(self, name: str, spellings: Sequence[str]) -> bool:
        return name in spellings if self.exact else name.startswith(tuple(spellings))


def _from_sheets(path: Path, sheets: dict[str, list[FileRow]], search: _HeaderSearch) -> list[FileRow] | None:
    """Return the first sheet that has the header, from the header on."""
    found = {}
    for name, lines in sheets.items():
        filled = [line for line in lines if any(line[1])]
        if (position := search.position(filled)) is not None:
            found[name] = filled[position:]
    if not found:
        return None
    first, *others = found
    if others:
        warnings.warn(
            f"{path}: only the sheet {first!r} is read, not {', '.join(map(repr, others))}; put all rows on one sheet",
            stacklevel=1,
        )
    return found[first]


def _from_csv(path: Path, search: _HeaderSearch) -> list[FileRow] | None:
    """Return the rows from the header on, split at the first separator that gives the header."""
    text = read_text(path)
    csv.field_size_limit(max(csv.field_size_limit(), MOST_BYTES))
    for delimiter in ",;\t|":
        top = list(islice(_csv_lines(path, text, delimiter), MOST_TITLE_ROWS))
        if (position := search.position(top)) is not None:
            lines = list(_csv_lines(path, text, delimiter))
            _check_quotes(path, text, delimiter, top[position - 1][0] if position else 0)
            return lines[position:]
    return None


def _csv_lines(path: Path, text: str, delimiter: str) -> Iterator[FileRow]:
    reader, cells = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True), 0
    try:
        for row in reader:
            cells += len(row) or 1
            check_size(path, cells=cells)
            yield reader.line_num, [cell.strip() for cell in row]
    except csv.Error as error:
        raise InputError(f"{path}: line {reader.line_num}: not valid CSV: {error}") from None


def _check_quotes(path: Path, text: str, delimiter: str, title_lines: int) -> None:
    """Refuse a quote that is never closed, which would swallow the rows below it."""
    lines = io.StringIO(re.sub(r'" +', '"', text)).readlines()[title_lines:]
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True), 0
    try:
        for _ in reader:
            line = reader.line_num
    except csv.Error:
        where = f"{path}: line {title_lines + line + 1}"
        raise InputError(
            f'{where}: a cell opens with a quote and does not end with one; write "" for a quote'
        ) from None


def _under_header(path: Path, lines: list[FileRow]) -> list[tuple[int, NamedCells]]:
    (_, header), *rows = lines
    names = [normalise_name(cell) for cell in header]
    check_size(path, cells=len(names) * len(rows))
    table = []
    for line, cells in rows:
        if any(cells[len(names) :]):
            raise InputError(f"{path}: line {line}: more cells than columns; quote cells that hold the separator")
        if any(cells) and not _repeats_header(cells, names):
            table.append((line, list(zip(names, cells + [""] * len(names), strict=False))))
    if not table:
        raise InputError(f"{path}: has a header and no rows")
    return table


def _repeats_header(cells: list[str], names: list[str]) -> bool:
    return len(cells) == len(names) > 1 and all(
        normalise_name(cell) == name for cell, name in zip(cells, names, strict=True)
    )


def column_index(path: Path, cells: Sequence[tuple[str, str]], spellings: Sequence[str]) -> int:
    """Return the column named by the earliest spelling, or else the only one that starts like any of them."""
    names = [name for name, _ in cells]
    exact = next((spelling for spelling in spellings if spelling in names), None)
    if exact:
        found = [name for name in names if name == exact]
    else:
        found = [name for name in names if name.startswith(tuple(spellings))]
    if len(found) > 1:
        raise InputError(f"{path}: the columns {' and '.join(found)} could each be meant; name just one {spellings[0]}")
    return names.index(found[0])
