"""Keeps reports, charts and exports from being written over a run."""

import os
from collections.abc import Iterable
from pathlib import Path

from teamgap.core.errors import InputError
from teamgap.store.file import FILE
from teamgap.store.folder import LOCK
from teamgap.store.status import STATUS

_STORE_FILES = [FILE, f"{FILE}-wal", f"{FILE}-shm", f"{FILE}-journal"]
_RUN_FILES = [*_STORE_FILES, LOCK, STATUS, "study.yaml"]
_SQLITE_HEADER = b"SQLite format 3\0"


def check_destination(path: Path, option: str, runs: Iterable[Path] = ()) -> None:
    """Refuse a path that is, links to or lies under a file of any run. `runs` are checked for hard links too."""
    # Unlike Path.resolve, realpath does not raise on a loop of links.
    target = Path(os.path.realpath(path))
    try:
        is_taken = (
            any(map(_is_named_as_a_run_file, [path, target, *target.parents]))
            or any(is_same_file(path, run / name) for run in runs for name in _RUN_FILES)
            or _is_database(path)
        )
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}; choose another {option}") from None
    if is_taken:
        raise InputError(f"writing {path} would destroy a run's store or another of its files; choose another {option}")


def is_same_file(one: Path, other: Path) -> bool:
    return one.exists() and other.exists() and one.samefile(other)


def _is_named_as_a_run_file(path: Path) -> bool:
    # Some file systems ignore case.
    name = path.name.lower()
    if path.is_dir():
        return False
    return name in _STORE_FILES or (name in _RUN_FILES and (path.parent / FILE).exists())


def _is_database(path: Path) -> bool:
    """Find a store under another name, such as a backup."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_SQLITE_HEADER)) == _SQLITE_HEADER
