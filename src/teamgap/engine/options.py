"""How a command is carried out, apart from what it plays."""

import math
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from teamgap.core.errors import InputError
from teamgap.cost.preview import Preview
from teamgap.engine.progress import Progress

DEFAULT_CONCURRENCY = 16


class Watcher:
    """Hears how a command is getting on. This one stays silent."""

    def during_command(self) -> AbstractContextManager[object]:
        """Entered for as long as a command has its folder open."""
        return nullcontext()

    def planned(self, preview: Preview) -> None:
        """Called once everything has been checked, before the first call."""

    def progress(self, progress: Progress) -> None:
        """Called when the activities change, and a few times a second."""


_watcher = ContextVar[Watcher]("watcher")


@contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    """Have a watcher hear of the commands that are called within."""
    token = _watcher.set(watcher)
    try:
        yield
    finally:
        _watcher.reset(token)


@dataclass(frozen=True)
class Options:
    concurrency: int = DEFAULT_CONCURRENCY
    budget: float | None = None
    dry_run: bool = False
    report: bool = True
    ray: str | None = None
    watcher: Watcher = field(default_factory=lambda: _watcher.get(Watcher()))
    pilot: Path | None = None
    """The run that a dry run takes its figures from."""

    def __post_init__(self) -> None:
        if self.pilot and not self.dry_run:
            raise InputError("--pilot only changes what a dry run estimates; add --dry-run, or leave it out to play")
        if self.concurrency < 1:
            raise InputError(f"--concurrency must be 1 or more, not {self.concurrency}")
        if self.budget is not None and not 0 <= self.budget < math.inf:
            raise InputError(f"--budget must be a number of dollars, 0 or more, not {self.budget}")
