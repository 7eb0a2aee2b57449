"""A paper's tables and figures as labelled LaTeX floats, and the document that holds them."""

from collections.abc import Sequence
from itertools import groupby

from teamgap.core.panels import Plate, Rows, Value
from teamgap.core.wording import Figure
from teamgap.exports.latex import cell, escaped, heading, is_numeric, line, texts_in
from teamgap.reporting.wording import cell_text

_PREAMBLE = r"""\documentclass{article}
\usepackage[letterpaper,textwidth=6.8in,textheight=9.3in]{geometry}
\usepackage[T1]{fontenc}
\usepackage{lmodern,array,booktabs,graphicx}
\begin{document}
\sloppy\suppressfloats[t]
\section*{Methods}
\input{methods}"""

# Widths are counted in characters, and heights in lines.
_COLUMN, _WIDEST_TEXT, _NARROWEST_HEADING = 58, 36, 11
_PAGE_HEIGHT = 48
_FLOATS_BETWEEN_BREAKS = 12
_LONGEST_WORD_OF_PROSE = 40


def prose(text: str) -> str:
    return escaped(text, _LONGEST_WORD_OF_PROSE)


def main_document(inputs: Sequence[str], warnings: Sequence[str]) -> str:
    lines = [_PREAMBLE]
    if warnings:
        lines += [r"\section*{Warnings}", *(rf"{prose(warning)}\par" for warning in warnings)]
    for place, name in enumerate(inputs, 1):
        lines.append(rf"\input{{{name}}}")
        if place % _FLOATS_BETWEEN_BREAKS == 0:
            # TeX holds only so many floats that wait for a place.
            lines.append(r"\clearpage")
    return "\n".join([*lines, "\\end{document}\n"])


def table_floats(name: str, table: Rows) -> str:
    """Return a table that shrinks if it is wider than its place. One that is taller than a page is continued."""
    columns = range(len(table.columns))
    widths = [min(_WIDEST_TEXT, max(map(len, texts_in(table, column)), default=0)) for column in columns]
    sides = ["r" if is_numeric(table, column) else "l" for column in columns]
    layout = "".join(
        rf">{{\raggedright\arraybackslash}}p{{{_WIDEST_TEXT / 2}em}}" if width == _WIDEST_TEXT else side
        for width, side in zip(widths, sides, strict=True)
    )
    head = line(
        heading(str(text), max(width, _NARROWEST_HEADING, *map(len, str(text).split())), side)
        for text, width, side in zip(table.columns, widths, sides, strict=True)
    )
    kind = "table" if sum(widths) + 2 * len(widths) <= _COLUMN else "table*"
    floats = []
    for number, rows in enumerate(_pages(table.rows)):
        caption = _caption(table.title, table.note, f"tab:{name}")
        if number:
            caption = rf"\addtocounter{{table}}{{-1}}\caption[]{{{escaped(table.title)}, continued.}}"
        body = _body(rows, len(columns))
        opening = [
            rf"\begin{{{kind}}}[htbp]",
            r"\centering",
            caption,
            r"\smallskip\footnotesize\setlength{\tabcolsep}{4pt}",
        ]
        shrunk = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"
        tabular = [rf"\begin{{tabular}}{{{layout}}}", r"\toprule", head, r"\midrule", *body, r"\bottomrule"]
        floats.append("\n".join([*opening, shrunk, *tabular, r"\end{tabular}}", rf"\end{{{kind}}}", ""]))
    return "\\clearpage\n".join(floats)


def _body(rows: Sequence[Sequence[Value]], columns: int) -> list[str]:
    """Rows that begin alike form a group, which is named once and set apart."""
    texts = [[cell_text(value) for value in row[:columns]] for row in rows]
    groups = [list(group) for _, group in groupby(texts, key=lambda row: row[0])]
    if len(groups) == len(texts) or any(isinstance(row[0], Figure) for row in texts):
        return [line(map(cell, row)) for row in texts]
    lines = []
    for first, *others in groups:
        lines += [r"\addlinespace[3pt]", line(map(cell, first)), *(line(["", *map(cell, row[1:])]) for row in others)]
    return lines[1:]


def figure_float(name: str, plate: Plate) -> str:
    kind = "figure*" if plate.is_wide else "figure"
    size = f"width={6.75 if plate.is_wide else 3.25}in,height=0.85\\textheight,keepaspectratio"
    picture = rf"\includegraphics[{size}]{{figure-{name}.pdf}}"
    caption = _caption(plate.title, plate.note, f"fig:{name}")
    return "\n".join([rf"\begin{{{kind}}}[htbp]", r"\centering", picture, caption, rf"\end{{{kind}}}", ""])


def _caption(title: str, note: str, label: str) -> str:
    return rf"\caption{{{prose(f'{title}. {note}')}}}\label{{{label}}}"


def _pages(rows: Sequence[Sequence[Value]]) -> list[list[Sequence[Value]]]:
    pages: list[list[Sequence[Value]]] = [[]]
    used = 0
    for row in rows:
        height = 1 + max(len(cell_text(value)) for value in row) // (_WIDEST_TEXT + 1)
        if pages[-1] and used + height > _PAGE_HEIGHT:
            pages.append([])
            used = 0
        pages[-1].append(row)
        used += height
    return pages
