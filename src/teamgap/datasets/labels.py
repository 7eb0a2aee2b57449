"""Reads the user's own labels of a run's episodes."""

import warnings
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from teamgap.core.errors import InputError
from teamgap.core.text import as_number
from teamgap.datasets.cells import cell_text
from teamgap.datasets.data import read_records
from teamgap.datasets.tables import NamedCells, is_table, read_table
from teamgap.parsing.names import normalise_name

DEFAULT_COLUMN = "label"
_WORDS = {"yes": 1.0, "true": 1.0, "pass": 1.0, "no": 0.0, "false": 0.0, "fail": 0.0}


def read_labels(path: Path, column: str, episodes: Collection[str]) -> dict[str, float]:
    """Return the label of each of these episodes that has one, from 0 to 1, by id."""
    labels: dict[str, float] = {}
    name = normalise_name(column)
    for place, cells in _rows(path, name):
        ids, written = ([text for key, text in cells if key == wanted and text] for wanted in ("id", name))
        if not written:
            continue
        if len(ids) != 1 or len(written) > 1:
            raise InputError(f"{place}: needs one `id`, as `teamgap export` writes it, and one `{column}`")
        label = label_in(written[0])
        if label is None:
            raise InputError(
                f"{place}: {written[0][:40]!r} is no label; write pass or fail, yes or no, or a score from 0 to 1"
            )
        if labels.setdefault(ids[0], label) != label:
            raise InputError(f"{place}: episode {ids[0]} has another label further up; keep one")
    if not labels:
        raise InputError(f"{path}: no row has a `{column}`; fill it in, or name your column with --label-column")
    if strangers := [each for each in labels if each not in episodes]:
        problem = f"{path}: the run has no finished episode for {len(strangers):,} of the ids, such as {strangers[0]}"
        if len(strangers) == len(labels):
            raise InputError(f"{problem}; take them from `teamgap export` of this run")
        warnings.warn(f"{problem}. Their labels are left out.", stacklevel=1)
    return {each: label for each, label in labels.items() if each in episodes}


def label_in(text: str) -> float | None:
    """Return the score that a cell stands for, or None if it is no label."""
    number = as_number(text)
    if number is None:
        return _WORDS.get(text.strip().lower())
    return number if 0 <= number <= 1 else None


def _rows(path: Path, column: str) -> Iterator[tuple[str, NamedCells]]:
    """Yield each row's place, as an error names it, and its cells."""
    if is_table(path):
        for line, cells in read_table(path, [["id"]], exact=True):
            yield f"{path}: line {line}", cells
        return
    for number, record in enumerate(read_records(path), 1):
        place = f"{path}: record {number}"
        if not isinstance(record, Mapping):
            raise InputError(f"{place}: should be a mapping with the keys `id` and `{column}`")
        yield place, [(normalise_name(key), cell_text(value)) for key, value in record.items()]
