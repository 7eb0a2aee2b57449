"""Opens a run's SQLite file for reading, and says what is wrong with one that cannot be read."""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path, PurePath
from typing import Any, Self

from teamgap.core.errors import InputError, StoreError
from teamgap.store.migrations import APPLICATION_ID, FORMAT

FILE = "run.sqlite"
OLDEST_SQLITE = (3, 32)
_NO_LOCKS = ("SQLITE_IOERR_SHM", "SQLITE_IOERR_LOCK", "SQLITE_IOERR_RDLOCK", "SQLITE_IOERR_UNLOCK", "SQLITE_PROTOCOL")
DAMAGE = (sqlite3.Error, zlib.error, ValueError, LookupError, TypeError)


def check_sqlite() -> None:
    """Refuse an SQLite that is too old for our queries, which would otherwise look like damage."""
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise InputError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and teamgap needs "
            f"{'.'.join(map(str, OLDEST_SQLITE))} or later; use a newer Python build"
        )


def file_uri(file: PurePath) -> str:
    """Return a URI that SQLite opens. It refuses a host in one, so a Windows share goes into the path."""
    uri = file.as_uri()
    return uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)


class StoreFile:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.format = FORMAT
        self._db = self._connect()

    def _connect(self) -> sqlite3.Connection:
        file = self.folder / FILE
        if not file.is_file():
            raise InputError(f"{self.folder} holds no teamgap run; give the folder that `teamgap run` printed")
        check_sqlite()
        with self.guarded(), ExitStack() as on_failure:
            db = sqlite3.connect(f"{file_uri(file.resolve())}?mode=ro", uri=True, check_same_thread=False, timeout=30)
            on_failure.callback(db.close)
            # The second makes SQLite read what is left of a truncated file. The connection stays read-only.
            db.executescript("PRAGMA trusted_schema = OFF; PRAGMA writable_schema = ON;")
            self._check_format(db)
            on_failure.pop_all()
        return db

    def _check_format(self, db: sqlite3.Connection) -> None:
        if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise InputError(f"{self.folder / FILE} is not a teamgap run; choose another folder")
        self.format = db.execute("PRAGMA user_version").fetchone()[0]
        if not 1 <= self.format <= FORMAT:
            raise InputError(
                f"{self.folder} has format {self.format}, and this release reads 1 to {FORMAT}; upgrade teamgap"
            )
        if db.execute("SELECT 1 FROM sqlite_master WHERE type IN ('trigger', 'view')").fetchone():
            raise InputError(f"{self.folder / FILE} holds triggers or views, which no teamgap run has; drop them")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Turn the errors of a damaged file or a full disk into one message."""
        try:
            yield
        except DAMAGE as error:
            raise self.explained(error) from None

    def explained(self, error: Exception) -> StoreError:
        file, code = self.folder / FILE, getattr(error, "sqlite_errorname", "")
        if code.startswith(_NO_LOCKS):
            return StoreError(
                f"cannot lock {file} ({error}). It may be on a network disk or a share, where SQLite's locks do not "
                "work. What was stored is safe; move the folder to a local disk"
            )
        if code.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_BUSY")):
            return StoreError(
                f"cannot write {file} ({error}): the disk is full, read-only, in use, or a network disk. "
                "What was stored is safe; make room and run the same command again"
            )
        return StoreError(
            f"{file} is damaged ({error}). Restore it from a copy, or save what is readable with `teamgap export`"
        )

    def _one(self, query: str, *values: object) -> Any:
        """Return the first column of the first row, or None."""
        try:
            row = self._db.execute(query, values).fetchone()
        except sqlite3.Error as error:
            raise self.explained(error) from None
        return row[0] if row else None
