"""Prints results to standard output, and progress to standard error. A model's text stays text."""

import json
import os
import sys
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from teamgap.core import wording
from teamgap.core.panels import Rows, Value
from teamgap.core.text import escape_controls
from teamgap.reporting.summary import Section
from teamgap.secrets.keys import scrub


def say(message: str) -> None:
    """One line on standard error."""
    _write(sys.stderr, escape_controls(scrub(message).replace("\n", " ")) + "\n")


def _write(stream: TextIO, text: str) -> None:
    """Write and flush. A reader that has gone, as `head` does, neither stops the work nor changes the exit status."""
    try:
        stream.write(text)
        stream.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def show(lines: Iterable[str]) -> None:
    for line in lines:
        _write(sys.stdout, escape_controls(line) + "\n")


def show_rows(rows: Iterable[dict[str, Any]]) -> None:
    show(map(json.dumps, rows))


def show_sections(sections: Sequence[Section]) -> None:
    for section in sections:
        for rows in section.headline:
            show_table(rows, f"{section.title}: ")


def show_table(rows: Rows, prefix: str = "") -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
    for column in rows.columns:
        table.add_column(Text(escape_controls(column)), overflow="fold")
    for row in rows.rows:
        table.add_row(*(Text(escape_controls(_text(value))) for value in row))
    # In a pipe or a file, one row stays on one line.
    console = Console(width=None if sys.stdout.isatty() else 1000)
    with console.capture() as captured:
        console.print(Text(f"\n{escape_controls(prefix + rows.title)}", style="bold"), table)
    _write(sys.stdout, "".join(f"{line.rstrip()}\n" for line in captured.get().splitlines()))


def _text(value: Value) -> str:
    if value is None or isinstance(value, float):
        return wording.number(value)
    return str(value) if isinstance(value, str | int) else value.text
