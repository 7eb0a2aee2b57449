"""Shows on standard error how a command is getting on."""

import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from dataclasses import replace

from teamgap.cli.live_display import LiveDisplay, can_redraw
from teamgap.cli.previews import preview_lines
from teamgap.cli.terminal import say
from teamgap.core.wording import counted
from teamgap.cost.preview import Preview
from teamgap.cost.spent import spending_in_words
from teamgap.engine.options import Watcher
from teamgap.engine.progress import Activity, Progress
from teamgap.reporting.wording import Names
from teamgap.stats.cells import Team

_SECONDS_BETWEEN_LOG_LINES = 10
_MOST_ACTIVITIES = 6
_FEWEST_TO_GO_BY = 32
"""Episodes are played side by side, so the first few to end say little about the pace."""


class LiveProgress(Watcher):
    """On a terminal, one display that is redrawn in place. Elsewhere, a line for each stage, and one now and then."""

    def __init__(self, ticking: bool = True) -> None:
        """Without `ticking`, nothing is written while a stage lasts, since a person may be typing."""
        self._ticking, self._can_redraw = ticking, can_redraw()
        self._preview: Preview | None = None
        self._display: LiveDisplay | None = None
        self._activities: Sequence[Activity] = ()
        self._to_sum_up: Progress | None = None
        self._started = self._stage_started = self._logged = time.monotonic()

    @contextmanager
    def during_command(self) -> Iterator[None]:
        # What a user's own agent prints must not land among the results.
        with redirect_stdout(sys.stderr):
            try:
                yield
            finally:
                self._close_display()
        if self._to_sum_up:
            say(f"in all: {self._figures(self._to_sum_up)}")

    def planned(self, preview: Preview) -> None:
        self._preview = preview
        for line in preview_lines(preview):
            say(line)

    def progress(self, progress: Progress) -> None:
        if self._preview is None or not progress.activities:
            return
        begun = []
        if progress.activities is not self._activities:
            known = set(map(self._stage_of, self._activities))
            begun = [each for each in progress.activities if self._stage_of(each) not in known]
            self._activities, self._stage_started = progress.activities, time.monotonic()
        if not self._ticking or progress.has_human:
            self._close_display()
            for line in self._stages(begun):
                say(line)
        elif self._can_redraw:
            self._draw(progress)
        else:
            self._log(progress, begun)

    def _draw(self, progress: Progress) -> None:
        self._to_sum_up = progress
        stages = _first_few(self._stages(progress.activities), _MOST_ACTIVITIES)
        self._display = self._display or LiveDisplay()
        self._display.show([*(stage + self._count(progress) for stage in stages), f"  {self._figures(progress)}"])

    def _log(self, progress: Progress, begun: Sequence[Activity]) -> None:
        self._to_sum_up, now = progress, time.monotonic()
        if begun:
            self._logged = now
            for line in self._stages(begun):
                say(line)
        elif now - self._logged > _SECONDS_BETWEEN_LOG_LINES:
            self._logged = now
            stages = ", ".join(_first_few(self._stages(progress.activities), 1))
            say(f"{stages}{self._count(progress)}; {self._figures(progress)}")

    def _close_display(self) -> None:
        display, self._display = self._display, None
        if display:
            display.close()

    def _stage_of(self, activity: Activity) -> str:
        """Return what stays the same from one look to the next."""
        return self._stages([replace(activity, size="")])[0]

    def _stages(self, activities: Sequence[Activity]) -> list[str]:
        """Word each activity. Teams are named only where there are several to tell apart."""
        assert self._preview is not None
        teams: set[Team] = {each.team for each in self._preview.allotments}
        names = Names(agent for team in (*teams, *(each.team for each in activities)) for agent in team)
        lines = (each.in_words(names(each.team) if each.team and len(teams) > 1 else "") for each in activities)
        return list(dict.fromkeys(lines))

    def _count(self, progress: Progress) -> str:
        """Say how far a fixed list of episodes has got. A procedure cannot know how much is left."""
        assert self._preview is not None
        done, total = progress.finished, progress.total
        if total is None:
            return ""
        count = f": {done:,} of {counted(total, 'episode')}"
        if not min(_FEWEST_TO_GO_BY, total / 2) <= done < total or self._preview.most_votes:
            return count
        return f"{count}, about {_clock((time.monotonic() - self._stage_started) / done * (total - done))} left"

    def _figures(self, progress: Progress) -> str:
        calls, elapsed = counted(progress.spend.calls, "call"), _clock(time.monotonic() - self._started)
        return f"{calls}, {spending_in_words(progress.spend, progress.budget)}, {elapsed} elapsed"


def _first_few(stages: list[str], most: int) -> list[str]:
    return stages if len(stages) <= most else [*stages[:most], f"and {len(stages) - most} more"]


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}:{rest:02}" if minutes < 60 else f"{minutes // 60}:{minutes % 60:02}:{rest:02}"
