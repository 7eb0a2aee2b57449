"""Shows on standard error how a command is getting on."""

import sys
import time
from contextlib import AbstractContextManager, redirect_stdout
from datetime import timedelta

from teamgap.cli.previews import preview_lines
from teamgap.cli.terminal import say
from teamgap.core.results import cost_in_words
from teamgap.core.wording import counted
from teamgap.cost.preview import Preview
from teamgap.engine.options import Progress, Watcher
from teamgap.reporting.wording import Names
from teamgap.stats.cells import Team

_SECONDS_BETWEEN_LOG_LINES = 10


class LiveProgress(Watcher):
    """On a terminal, one line that is rewritten. Elsewhere, a line now and then."""

    def __init__(self, ticking: bool = True) -> None:
        self._ticking = ticking
        self._started: float | None = None
        self._logged, self._finished = time.monotonic(), 0
        self._round, self._is_round_new = "", True

    def while_playing(self) -> AbstractContextManager[object]:
        """Keep what a user's own agent prints from landing among the results."""
        return redirect_stdout(sys.stderr)

    def planned(self, preview: Preview) -> None:
        for line in preview_lines(preview):
            say(line)
        self._started = self._started or time.monotonic()

    def round_begins(self, env: str, team: Team, about: str) -> None:
        line = f"{env}, {Names(team)(team)}: {about}"
        self._round, self._is_round_new = line, line != self._round
        if self._is_round_new:
            say(line)

    def progress(self, progress: Progress) -> None:
        if self._started is None or not self._ticking:
            return
        now, spend, done = time.monotonic(), progress.spend, progress.finished
        parts = [f"{done:,}/{progress.total:,} episodes", counted(spend.calls, "call")]
        parts.append(counted(spend.input_tokens + spend.output_tokens, "token"))
        if spend.known_cost:
            parts.append(cost_in_words(spend))
        if 0 < done < progress.total:
            parts.append(
                f"about {timedelta(seconds=round((now - self._started) / done * (progress.total - done)))} left"
            )
        ended = self._is_round_new and done == progress.total != self._finished
        if sys.stderr.isatty() and done != progress.total:
            print(f"\r\x1b[K{', '.join(parts)}", end="", file=sys.stderr, flush=True)
        elif ended or now - self._logged > _SECONDS_BETWEEN_LOG_LINES:
            self._logged, self._finished = now, done
            say(", ".join(parts))
