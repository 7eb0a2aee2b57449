"""Prints verdicts, last of all and short enough for one screen."""

import shutil
import textwrap
from collections.abc import Iterator, Sequence

from teamgap.cli import terminal
from teamgap.core.wording import counted
from teamgap.reporting.verdicts.verdict import SCALE, Edit, Verdict
from teamgap.reporting.wording import around_the_difference

_WIDEST, _NARROWEST = 100, 40
_MOST_LINES_OF_A_TEXT = 8


def show_verdicts(verdicts: Sequence[Verdict]) -> None:
    width = max(_NARROWEST, min(_WIDEST, shutil.get_terminal_size().columns))
    terminal.show(textwrap.wrap(SCALE, width))
    for verdict in verdicts:
        terminal.show(["", *lines_of(verdict, width)])


def lines_of(verdict: Verdict, width: int) -> Iterator[str]:
    def wrapped(text: str, indent: str = "") -> list[str]:
        return textwrap.wrap(text, width, initial_indent=indent, subsequent_indent="  ", break_on_hyphens=False)

    yield from wrapped(verdict.standing)
    yield from wrapped(verdict.headline)
    yield from wrapped(verdict.habit, "  ")
    if verdict.example:
        room = width - len("    lost  \u2026\u2026")
        lost, won = around_the_difference(verdict.example.lost.text, verdict.example.won.text, room)
        yield from (f"    lost  {lost}", f"    won   {won}")
    yield from wrapped(verdict.fix)
    for edit in verdict.edits:
        yield from wrapped(edit.step if edit.text else f"To use it: {edit.step}", "  ")
        yield from _text_to_paste(edit, width)
    yield from wrapped(" ".join(verdict.notes))


def _text_to_paste(edit: Edit, width: int) -> list[str]:
    """It is neither wrapped nor indented, so that a copy of it is exact."""
    lines = edit.text.splitlines()
    if sum(len(line) // width + 1 for line in lines) > _MOST_LINES_OF_A_TEXT:
        return [f"  [{counted(len(edit.text), 'character')}; the report and --json have them, ready to copy]"]
    return lines
