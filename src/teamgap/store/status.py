"""Tells other processes whether a command holds a run, and what it is doing.

A lock can be tested only by taking it, and whoever took the folder's lock would turn a starting command away. So the
holder of that lock also locks a new file, which no other command ever asks for, and adds a line to it for each status.
"""

import os
import sys
from contextlib import suppress
from io import FileIO
from pathlib import Path
from weakref import WeakSet

from pydantic import BaseModel, ValidationError

STATUS = ".status"

if sys.platform == "win32":

    def _lock(file: FileIO) -> None:
        """There is no such lock here."""

    def _is_locked(file: FileIO) -> bool:
        return True

else:
    import fcntl

    def _lock(file: FileIO) -> None:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)

    def _is_locked(file: FileIO) -> bool:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        return False

    def _close_inherited() -> None:
        """A process that a user's agent forks could outlive a killed command, and keep its lock."""
        for file in _open_files:
            file.close()

    os.register_at_fork(after_in_child=_close_inherited)

_open_files = WeakSet[FileIO]()


class Status(BaseModel, frozen=True):
    doing: str = ""
    """Empty until the command has checked all and begins to play."""
    budget: float | None = None


class StatusFile:
    """The holder's end. A status is a courtesy, so no failure to write one stops a command."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / STATUS
        self._file: FileIO | None = None
        with suppress(OSError):
            # A reader may be testing the file that a killed command left.
            self._path.unlink(missing_ok=True)
            self._file = FileIO(self._path, "x")
            _open_files.add(self._file)
            _lock(self._file)
        self.write(Status())

    def write(self, status: Status) -> None:
        if self._file:
            with suppress(OSError):
                self._file.write(f"{status.model_dump_json()}\n".encode())

    def remove(self) -> None:
        file, self._file = self._file, None
        if file:
            with suppress(OSError):
                file.close()
                self._path.unlink()


def status_of(folder: Path) -> Status | None:
    """Return the status of the command that holds a run, or None if none does. It changes nothing, and never waits."""
    try:
        with FileIO(folder / STATUS) as file:
            # A file without a whole line is left alone, since its maker may be about to lock it.
            *lines, _ = file.readall().split(b"\n")
            if not lines or not _is_locked(file):
                return None
        return Status.model_validate_json(lines[-1])
    except OSError:
        return None
    except ValidationError:
        return Status()


def was_killed(folder: Path) -> bool:
    """Return whether the last command left its status behind. Ask only if no command holds the run."""
    return (folder / STATUS).exists()
