"""A few lines at the foot of a terminal, which are redrawn in place and leave nothing behind."""

import os
import sys
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import BinaryIO

from rich.console import Console
from rich.live import Live
from rich.text import Text

from teamgap.core.text import escape_controls
from teamgap.secrets.keys import scrub

_STDERR = 2
_END = b"\0the display has closed\0\n"
_MARGIN = 3
"""Columns that stay free, so that the `^C` which a terminal echoes does not wrap."""


def can_redraw() -> bool:
    return sys.stderr.isatty() and Console(stderr=True).is_interactive


class LiveDisplay:
    """While it is open, standard error is a pipe, and each line from it is printed above the display.

    Replacing `sys.stderr`, as rich would, misses log handlers, native code and child processes. What they wrote would
    be erased in place of the display.
    """

    def __init__(self) -> None:
        sys.stderr.flush()
        self._terminal = open(os.dup(_STDERR), "w", encoding=sys.stderr.encoding, errors="replace")  # noqa: PTH123, SIM115
        self._console = Console(file=self._terminal, soft_wrap=True)
        self._live = Live(
            console=self._console, auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False
        )
        self._drawing = threading.Lock()
        self._live.start()
        # A command that is killed or suspended could not bring a hidden cursor back.
        self._console.show_cursor()
        reading, writing = os.pipe()
        self._printer = threading.Thread(target=self._print_lines, args=(os.fdopen(reading, "rb"),), daemon=True)
        self._printer.start()
        os.dup2(writing, _STDERR)
        os.close(writing)

    def show(self, lines: Sequence[str]) -> None:
        with self._drawing, suppress(OSError):
            columns, rows = os.get_terminal_size(self._terminal.fileno())
            self._console.size = columns or 80, rows or 24
            width = max(1, self._console.width - _MARGIN)
            wrapped = Text("\n").join(map(_plain, lines)).wrap(self._console, width)
            self._live.update(Text("\n").join(wrapped), refresh=True)

    def close(self) -> None:
        try:
            sys.stderr.flush()
            # The pipe itself may never end, since a child process can keep it open.
            os.write(_STDERR, _END)
        finally:
            os.dup2(self._terminal.fileno(), _STDERR)
        self._printer.join()
        with suppress(OSError), self._terminal:
            self._live.stop()

    def _print_lines(self, pipe: BinaryIO) -> None:
        with pipe:
            for line in pipe:
                if written := line.removesuffix(_END):
                    # Of a line that was redrawn, such as a library's progress bar, the last state counts.
                    text = written.decode(self._terminal.encoding, "replace").rstrip("\r\n").rpartition("\r")[2]
                    # Whoever writes would block if a terminal that has gone stopped the reading.
                    with self._drawing, suppress(OSError):
                        self._console.print(_plain(text))
                if line.endswith(_END):
                    return


def _plain(line: str) -> Text:
    return Text(escape_controls(scrub(line).replace("\n", " ")))
