"""Saves a store's write-ahead log to the disk in the background."""

import os
import threading
from contextlib import suppress
from pathlib import Path

SECONDS_BETWEEN = 0.5


class Syncer:
    """Syncs the log in a thread, so that a power cut loses little, and a checkpoint holds the calls up less.

    It must not run the checkpoints themselves. Before SQLite 3.51.3, one from a second connection can corrupt the
    store (https://sqlite.org/wal.html#the_wal_reset_bug). Nor may it open the store's other files: closing one drops
    SQLite's locks.
    """

    def __init__(self, store_file: Path) -> None:
        self._log = Path(f"{store_file.resolve()}-wal")
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()

    def sync(self) -> None:
        # Trouble with the disk is for the writer to report, which meets it too.
        with suppress(OSError), self._log.open("r+b") as log:
            os.fsync(log.fileno())

    def _run(self) -> None:
        while not self._stopping.wait(SECONDS_BETWEEN):
            self.sync()
