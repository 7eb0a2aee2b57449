"""The folder that holds a run: what may be in it, and who may write to it."""

import os
from pathlib import Path

from filelock import FileLock, Timeout

from teamgap.core.errors import InputError
from teamgap.store.file import FILE
from teamgap.store.reader import Store
from teamgap.store.status import STATUS

LOCK = ".lock"
_SQLITE_SIDE_FILES = {f"{FILE}-journal", f"{FILE}-wal", f"{FILE}-shm"}
_LEFT_BY_A_KILLED_START = {LOCK, STATUS, FILE, *_SQLITE_SIDE_FILES, ".DS_Store"}


def check_folder(folder: Path) -> None:
    """Refuse a folder that holds something other than a run."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; give --out a new or empty folder")
    # A folder under one of these names would keep SQLite from opening the run beside it.
    if not _SQLITE_SIDE_FILES.isdisjoint(Path(os.path.realpath(folder)).parts):
        raise InputError(f"{folder} is named like a part of a run's store; choose another --out")
    file = folder / FILE
    if folder.exists() and not (file.is_file() and file.stat().st_size):
        if set(os.listdir(folder)) - _LEFT_BY_A_KILLED_START:  # noqa: PTH208
            raise InputError(f"{folder} holds files that are not a teamgap run; give --out a new or empty folder")
    elif folder.exists() and not (folder / f"{FILE}-journal").exists():
        Store(folder).close()


def write_atomically(path: Path, text: str) -> None:
    """Replace a file, so that a kill or a full disk leaves the old one whole. A link is replaced, not followed."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        draft.unlink(missing_ok=True)
        draft.write_text(text, encoding="utf-8")
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def lock_folder(folder: Path) -> FileLock:
    """Make the folder if need be, and take the lock that only one process can hold."""
    lock = FileLock(folder / LOCK, thread_local=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except Timeout:
        raise InputError(f"another process is writing to {folder}; wait for it, or use another --out") from None
    except (OSError, NotImplementedError) as error:
        raise InputError(f"cannot write to or lock {folder} ({error}); use another --out, on a local disk") from None
    return lock
