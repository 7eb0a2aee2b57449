"""The check before the spending: shows on a command's first tasks that teamgap's ways leave a program whole.

Until it has, episodes play one at a time. Each trial is a rehearsal, so it calls no model. The first tasks may miss the
branch that shares something, so the team's first losses are rehearsed too, before they are believed.
"""

import warnings
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from teamgap.core.text import as_text
from teamgap.programs.attribution.calls import Call
from teamgap.programs.runtime.rehearsal import Departures, RehearsalRunner, StoredPlay
from teamgap.programs.runtime.room import Room
from teamgap.programs.runtime.workers import Files
from teamgap.programs.system_file import Program
from teamgap.wire.faults import Fault

# A program that draws lots may depart from its recording in the same way a few times.
_TIMES_TO_STOP, _TIMES_TO_ADAPT = 5, 3
_MOST_LATE_CHECKS = 8

RehearsalTrial = Callable[[], Awaitable[list[Departures]]]


@dataclass
class _Probation:
    """What is known of one program."""

    episodes: list[StoredPlay] = field(default_factory=list)
    """The first two that are unlike."""
    usual: Departures | None = None
    """What the first shows in a fresh process, on its own."""
    is_over: bool = False
    first_opening: str = ""


@dataclass(frozen=True)
class Admission:
    """How an episode was let play."""

    is_alone: bool
    is_fresh: bool


class Precheck:
    def __init__(self, stage: RehearsalRunner, concurrency: int, stop: Callable[[str], Fault]) -> None:
        """`stop` ends the command for a reason, and returns the fault to raise."""
        self._stage, self._pool, self._stop, self._name = stage, stage.pool, stop, stage.system.name
        self._may_rehearse = stage.system.tools is not None
        self.may_rename = True
        # A reset would undo what another play is in the middle of.
        self._is_serial = concurrency == 1 or stage.system.reset is not None
        self._probations: dict[str, _Probation] = defaultdict(_Probation)
        self._room = Room()
        self._scratch = Counter[str]()
        self._late_checks = Counter[str]()
        self._has_disturbed_a_loss = False
        self._refusal: Fault | None = None

    @asynccontextmanager
    async def turn(self, program: Program, source: StoredPlay | None) -> AsyncIterator[Admission]:
        """Wait until an episode may play. `source` is the one that it replays."""
        probation = self._probations[str(program)]

        def must_be_alone() -> bool:
            return self._is_serial or not probation.is_over

        async def run_trials() -> None:
            if source:
                _enlist(probation, source)
            await self._run_trials(probation)

        async with self._room.entered(must_be_alone, run_trials) as is_alone:
            yield Admission(is_alone, not self._pool.reuses)

    def note(self, episode: StoredPlay, calls: Sequence[Call], files: Files) -> None:
        """Take in an episode as its turn ends. Raise Fault if it holds another task."""
        self._note_scratch(files)
        probation = self._probations[str(episode.program)]
        if calls and not probation.is_over:
            if not self._may_rehearse:
                self._check_carried_over(probation, episode, calls[0])
            _enlist(probation, episode)

    async def was_disturbed(self, episode: StoredPlay, turn: Admission, files: Files, is_a_loss: bool) -> bool:
        """Return whether another play may have changed this one, which has had its turn and is not scored yet."""
        if files.scratch and not turn.is_alone:
            if self._may_check_late("scratch"):
                async with self._room.to_oneself():
                    pass  # Those that played beside it have now told of their files.
            if any(self._scratch[file] > 1 for file in files.scratch):
                return True
        probation = self._probations[str(episode.program)]
        if not is_a_loss or not episode.has_ended or probation.usual is None or (turn.is_alone and turn.is_fresh):
            return False
        if self._may_check_late("loss"):
            await self._try_loss(episode, probation.usual)
        return self._has_disturbed_a_loss

    def _may_check_late(self, kind: str) -> bool:
        self._late_checks[kind] += 1
        return self._late_checks[kind] <= _MOST_LATE_CHECKS

    async def _try_loss(self, episode: StoredPlay, usual: Departures) -> None:
        async with self._room.to_oneself():
            if self._has_disturbed_a_loss:
                return
            # A used process may fail as it did then. Any other trace of a neighbour is unlikely to come twice.
            if not episode.failure and not (await self._rehearse(episode)).exceed(usual):
                return
            for _ in range(_TIMES_TO_ADAPT):
                if not (await self._in_a_fresh_process(episode)).exceed(usual):
                    return
            self._has_disturbed_a_loss, self._is_serial, self._pool.reuses = True, True, False
            self._say(
                f"lost task {episode.plan.instance} in a way that it does not on its own, so its episodes play one at "
                "a time, each in a fresh process"
            )

    async def _run_trials(self, probation: _Probation) -> None:
        if self._refusal:
            raise self._refusal
        episodes = probation.episodes
        if self._may_rehearse and episodes and probation.usual is None:
            probation.usual = await self._try_replay(episodes[0])
            await self._try_reuse(episodes[0], probation.usual)
        if len(episodes) >= 2 and not probation.is_over:
            if not self._is_serial and not await self._pool.loads_twice(episodes[0].program):
                self._go_serial("cannot be loaded twice at once")
            if probation.usual and not self._is_serial:
                await self._try_together(episodes[:2], probation.usual)
            probation.is_over = True

    async def _rehearse(self, episode: StoredPlay) -> Departures:
        (departures,) = await self._stage.rehearse([episode])
        self._note_scratch(departures.files)
        return departures

    async def _in_a_fresh_process(self, episode: StoredPlay) -> Departures:
        await self._pool.retire(episode.program)
        return await self._rehearse(episode)

    async def _try_replay(self, episode: StoredPlay) -> Departures:
        usual = await self._in_a_fresh_process(episode)
        if _lasting_change(usual) and await self._is_so_each_time(episode, usual):
            how = usual.why or "it made fewer calls than the first time, as with a cache of replies on disk"
            self._refusal = self._stop(
                f"{self._name} no longer plays task {episode.plan.instance} as it did, so its episodes cannot be "
                "compared. If it or its data changed, use a new --out; if a play leaves something behind, have it "
                f"clear that. What differs: {how}"
            )
            raise self._refusal
        if usual.misses:
            self._say(f"does not replay, so each control pays for the calls that differ: {usual.why}")
        elif usual.has_other_answer and usual.has_renamed:
            self.may_rename = False
            self._say("gave another answer when its fresh ids or times were renamed, so calls with one are paid for")
        elif usual.has_other_answer:
            self._say("gave another answer to the same replies, so some of the noise in its scores is its own")
        return usual

    async def _is_so_each_time(self, episode: StoredPlay, usual: Departures) -> bool:
        for _ in range(_TIMES_TO_STOP - 1):
            if _lasting_change(await self._in_a_fresh_process(episode)) != _lasting_change(usual):
                return False
        return True

    async def _try_reuse(self, episode: StoredPlay, usual: Departures) -> None:
        async def fresh() -> list[Departures]:
            return [await self._in_a_fresh_process(episode)]

        async def used() -> list[Departures]:
            return [await self._rehearse(episode)]

        if self._pool.reuses and await _is_worse_each_time(used, fresh, [usual]):
            self._stop_reusing()

    async def _try_together(self, pair: Sequence[StoredPlay], usual: Departures) -> None:
        async def apart() -> list[Departures]:
            return [await self._rehearse(each) for each in pair]

        first = [usual, await self._rehearse(pair[1])]
        if not self._is_serial and await _is_worse_each_time(lambda: self._stage.rehearse(pair), apart, first):
            self._go_serial("is disturbed by a second copy of itself")

    def _check_carried_over(self, probation: _Probation, episode: StoredPlay, first_call: Call) -> None:
        """With no rehearsal, a process's memory shows only where the second task's request holds the first task."""
        opening = "\n".join([first_call.request.system, *(item.text for item in first_call.request.items)])
        if not probation.episodes:
            probation.first_opening = opening
            return
        earlier = as_text(probation.episodes[0].task.input)
        carried = opening.replace(as_text(episode.task.input), "").count(earlier)
        if self._pool.reuses and 0 < probation.first_opening.count(earlier) <= carried:
            self._stop_reusing()
            raise Fault("error", "its request held the task that the same process had played before")

    def _note_scratch(self, files: Files) -> None:
        self._scratch.update(files.scratch)
        shared = [file for file in files.scratch if self._scratch[file] > 1]
        if shared and not self._is_serial:
            self._go_serial(f"writes {Path(shared[0]).name} in each play")

    def _stop_reusing(self) -> None:
        self._pool.reuses = False
        self._say("remembers something from one task to the next, so each episode gets a fresh process")

    def _go_serial(self, why: str) -> None:
        self._is_serial = True
        self._say(f"{why}, so its episodes play one at a time")

    def _say(self, what: str) -> None:
        warnings.warn(f"{self._name} {what}", stacklevel=1)


def _enlist(probation: _Probation, episode: StoredPlay) -> None:
    """Two plays of one task would write the same to a shared file, unless one is a fork."""
    known = probation.episodes
    if not episode.has_ended:
        return
    if all(each.plan.id != episode.plan.id and (each.task != episode.task or episode.plan.parent) for each in known):
        known.append(episode)


async def _is_worse_each_time(trial: RehearsalTrial, control: RehearsalTrial, first_control: list[Departures]) -> bool:
    """Return whether a way of playing departs from the recordings by more than its control ever does."""
    controls, trials = [first_control], [await trial()]

    def is_worse() -> bool:
        return all(any(map(Departures.exceed, tried, usual)) for tried in trials for usual in controls)

    while is_worse() and len(trials) < _TIMES_TO_ADAPT:
        controls.append(await control())
        trials.append(await trial())
    return is_worse()


def _lasting_change(departures: Departures) -> Counter[str] | int:
    """Return what may show an edit or a cache. A number that differs is more likely a count or a duration."""
    if departures.misses:
        return Counter({word: times for word, times in departures.words.items() if word.isalpha()})
    return departures.calls_left_out
