"""Writes tables as one LaTeX document that pdflatex compiles. Each table can be pasted into a paper alone."""

import re
import textwrap
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import groupby

from teamgap.core.panels import Rows
from teamgap.core.text import escape_controls
from teamgap.core.wording import Figure
from teamgap.exports.summary import PlacedTable
from teamgap.reporting.wording import cell_text

_PREAMBLE = r"""\documentclass{article}
\usepackage[a4paper,landscape,margin=18mm]{geometry}
\usepackage[T1]{fontenc}
\usepackage{lmodern,array,booktabs,longtable}
\setlength{\LTcapwidth}{\linewidth}
\setlength{\LTpost}{\smallskipamount}
\begin{document}
\footnotesize\raggedright"""

# Widths are counted in characters of the preamble's font and page.
_LINE = 168
_BETWEEN_COLUMNS = 3
_WIDEST_COLUMN = 28
_LONGEST_WORD = 20
_MOST_KEY_COLUMNS = 3

_SPELLINGS = {
    **{character: "\\" + character for character in "#$%&_{}"},
    # After the end of a row, TeX would read these as its options.
    **{character: "{" + character + "}" for character in "[*"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    "'": r"\textquotesingle{}",
    '"': r"\textquotedbl{}",
    "\u00b7": r"\textperiodcentered{}",
    "\u00d7": r"$\times$",
    "\u2013": r"\textendash{}",
    "\u2014": r"\textemdash{}",
    "\u2018": r"\textquoteleft{}",
    "\u2019": r"\textquoteright{}",
    "\u201c": r"\textquotedblleft{}",
    "\u201d": r"\textquotedblright{}",
    "\u2026": r"\ldots{}",
    "\u20ac": r"\texteuro{}",
    "\u2192": r"$\rightarrow$",
    "\u2212": "$-$",
}
_LATIN = re.compile("[ -~\u00a1-\u017e]")
_LATIN_WITHOUT_A_GLYPH = "\u0126\u0127\u0138\u013f\u0140\u0149\u0166\u0167"
_LIGATURE = re.compile(r"([-,])(?=\1)")


def latex(tables: Sequence[PlacedTable]) -> str:
    """Return the document. A table that is wider than the page is cut into parts, which repeat its first columns."""
    blocks, taken = [_PREAMBLE], Counter[str]()
    for run, own in groupby(tables, key=lambda table: table.run):
        blocks.append(rf"\section*{{{escaped(run or 'All runs')}}}")
        for table in own:
            parts = _parts(table.rows)
            for number, columns in enumerate(parts, 1):
                caption = table.caption if len(parts) == 1 else f"{table.caption} ({number} of {len(parts)})"
                taken[table.name] += 1
                label = table.name if taken[table.name] == 1 else f"{table.name}--{taken[table.name]}"
                blocks.append(_longtable(table.rows, columns, caption, label))
            if table.rows.note:
                blocks.append(rf"\noindent {escaped(table.rows.note)}\par\bigskip")
    if not tables:
        blocks.append("There are no results yet.")
    return "\n\n".join([*blocks, "\\end{document}\n"])


def texts_in(rows: Rows, column: int) -> list[str]:
    return [cell_text(row[column]) for row in rows.rows]


def _width(rows: Rows, column: int) -> int:
    """Return the width that a column needs. Its heading wraps between words, and so do long cells."""
    return min(_WIDEST_COLUMN, max(map(len, [*str(rows.columns[column]).split(), *texts_in(rows, column)]), default=0))


def is_numeric(rows: Rows, column: int) -> bool:
    return all(isinstance(text, Figure) or not text for text in texts_in(rows, column))


def _used(rows: Rows, columns: Iterable[int]) -> int:
    return sum(_width(rows, column) + _BETWEEN_COLUMNS for column in columns)


def _parts(rows: Rows) -> list[list[int]]:
    """Return the columns of each part. The first columns of text say what a row is, so every part has them."""
    every = range(len(rows.columns))
    texts = [column for column in every if not is_numeric(rows, column)][:_MOST_KEY_COLUMNS]
    parts: list[list[int]] = [[]]
    for column in every:
        if _used(rows, [*parts[-1], column]) > _LINE:
            parts.append([key for key in texts if key < column])
        parts[-1].append(column)
    return parts


def _longtable(rows: Rows, columns: Sequence[int], caption: str, label: str) -> str:
    long = [column for column in columns if any(len(text) > _WIDEST_COLUMN for text in texts_in(rows, column))]
    spare = _LINE - _used(rows, columns)
    layout, headings = [], []
    for column in columns:
        side = "r" if is_numeric(rows, column) else "l"
        if column in long:
            longest = max(map(len, texts_in(rows, column)))
            share = min(longest + _BETWEEN_COLUMNS, _WIDEST_COLUMN + spare / len(long)) / _LINE
            side = "l"
            layout.append(rf">{{\raggedright\arraybackslash}}p{{{share:.3f}\linewidth}}")
        else:
            layout.append(side)
        headings.append(heading(str(rows.columns[column]), _width(rows, column), side))
    head = [r"\toprule", line(headings), r"\midrule"]
    body = [line(cell(cell_text(row[column])) for column in columns) for row in rows.rows]
    opening = [rf"\begin{{longtable}}{{{''.join(layout)}}}", rf"\caption{{{escaped(caption)}}}\label{{tab:{label}}} \\"]
    return "\n".join([*opening, *head, r"\endfirsthead", *head, r"\endhead", *body, r"\bottomrule", r"\end{longtable}"])


def heading(text: str, width: int, side: str) -> str:
    lines = [escaped(each) for each in textwrap.wrap(text, max(width, 1), break_on_hyphens=False)]
    if len(lines) < 2:
        return "".join(lines)
    return rf"\shortstack[{side}]{{" + r"\\".join(lines) + "}"


def line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def cell(text: str) -> str:
    if isinstance(text, Figure):
        return escaped(re.sub(r"-(?=\d)", "\u2212", text))
    return escaped(text)


def escaped(text: str, longest_word: int = _LONGEST_WORD) -> str:
    """Return text that TeX prints as it is, on one line, with places to break inside long words."""
    words = []
    for word in escape_controls(text).split():
        pieces = (word[start : start + longest_word] for start in range(0, len(word), longest_word))
        words.append(r"\allowbreak{}".join("".join(map(_spelling, piece)) for piece in pieces))
    return _LIGATURE.sub(r"\1{}", " ".join(words))


def _spelling(character: str) -> str:
    if character in _SPELLINGS:
        return _SPELLINGS[character]
    if _LATIN.match(character) and character not in _LATIN_WITHOUT_A_GLYPH:
        return character
    # pdflatex stops at a character that it has no glyph for.
    return rf"{{[}}U+{ord(character):04X}]\allowbreak{{}}"
