"""Plays a stored episode again with no model, to see whether the program does what it did."""

import asyncio
from collections import Counter
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from teamgap.core.events import Noted
from teamgap.core.plan import Plan
from teamgap.core.stored_programs.exchange import Exchange
from teamgap.core.text import as_text
from teamgap.engine.recorder import Recorder
from teamgap.programs.conversation.user import SimulatedUser
from teamgap.programs.proxy.responder import PendingCall, Responder, Shared, without_keys
from teamgap.programs.proxy.steering import steering_for
from teamgap.programs.proxy.task_run import TaskRun
from teamgap.programs.replay.misses import other_words, why_shapes_differ
from teamgap.programs.replay.recording import Recorded, Recording, recorded_calls
from teamgap.programs.runtime.endings import play_to_end
from teamgap.programs.runtime.pool import Pool
from teamgap.programs.runtime.workers import Files
from teamgap.programs.system_file import Program, System
from teamgap.programs.tasks import Task
from teamgap.programs.tools.gates import LaterPlay
from teamgap.programs.tools.recordings import ToolRecordings, key_of
from teamgap.store.reader import Store
from teamgap.wire.format import Format
from teamgap.wire.request import Body

_MOST_SECONDS_IN_STEP = 5.0


@dataclass(frozen=True)
class StoredPlay:
    """An episode whose calls are stored, and how its play ended."""

    plan: Plan
    task: Task
    program: Program
    answer: str
    failure: str
    calls: Collection[int]
    """The events of that play's replies. The log may also hold those of a play that was interrupted."""

    @property
    def has_ended(self) -> bool:
        """Whether it ended by itself. A rehearsal of one that did not would wait out the whole timeout again."""
        return self.failure not in ("hung", "unrecorded")

    @classmethod
    def stored(cls, store: Store, episode_id: str, task: Task, program: Program) -> "StoredPlay":
        log = store.events(episode_id, prompt_at=-1).values()
        ending = next(event.data for event in log if isinstance(event, Noted) and event.kind == "outcome")
        plan, calls = store.result(episode_id, detail=False).plan, {index for index, _ in ending["depends_on"]}
        return cls(plan, task, program, ending["answer"], ending["failure"], calls)


@dataclass
class Departures:
    """How a rehearsal differed from the stored play."""

    misses: int = 0
    """The requests that the recording could not answer."""
    words: Counter[str] = field(default_factory=Counter)
    """Those in which they differed from the nearest recorded ones."""
    why: str = ""
    """Of the first miss."""
    calls_left_out: int = 0
    has_other_answer: bool = False
    has_renamed: bool = False
    files: Files = field(default_factory=Files)

    def exceed(self, usual: "Departures") -> bool:
        return (
            self.misses > usual.misses
            or self.words.total() > usual.words.total()
            or self.calls_left_out > usual.calls_left_out
            or self.has_other_answer > usual.has_other_answer
        )


class _NoCallLeft(Exception):
    pass


class _Lockstep:
    """Holds each copy's call until every copy has made one, so that their work between calls overlaps."""

    def __init__(self, copies: int) -> None:
        self._playing, self._waiting, self._step = copies, set[int](), asyncio.Event()

    async def wait(self, copy: int) -> None:
        step = self._step
        self._waiting.add(copy)
        self._go_on_if_all_wait()
        # A copy may be waiting for a lock that another holds.
        with suppress(TimeoutError):
            await asyncio.wait_for(step.wait(), _MOST_SECONDS_IN_STEP)

    def leave(self, copy: int) -> None:
        self._playing -= 1
        self._waiting.discard(copy)
        self._go_on_if_all_wait()

    def _go_on_if_all_wait(self) -> None:
        if len(self._waiting) >= self._playing:
            self._step.set()
            self._waiting, self._step = set(), asyncio.Event()


@dataclass
class _Prompter(Responder):
    """Answers every request from the recording. Where none matches, it gives the reply to the nearest."""

    recording: Recording
    lockstep: _Lockstep
    copy: int
    departures: Departures = field(default_factory=Departures)

    def recorder(self) -> Recorder:
        return self.shared.upstreams.outside_recorder()

    async def respond(self, asking: PendingCall) -> Exchange:
        body = without_keys(asking.transfer.body)
        match = self.recording.take(asking.transfer.wire, body)
        given = match.replayed if match else None
        if given is None:
            given = self._nearest(asking.transfer.wire, body, match.original if match else None)
        await self.lockstep.wait(self.copy)
        await self.recording.turns.wait(given.index)
        self.recording.turns.give(given.index)
        self._note(given.index, asking, given.reply, given.exchange)
        return given.exchange

    def _nearest(self, wire: Format, body: Body, unfit: Recorded | None) -> Recorded:
        masker, departures = self.shared.masker, self.departures
        departures.misses += 1
        shape = masker.split(wire, body).shape
        nearest = unfit or self.recording.take_nearest(lambda other: other_words(other, shape).total())
        if nearest is None:
            departures.why = departures.why or "it made more calls than the first time"
            raise _NoCallLeft
        recorded = masker.split(nearest.wire, nearest.exchange.request).shape
        departures.words += other_words(recorded, shape)
        departures.why = departures.why or self.recording.refusal or why_shapes_differ(recorded, shape)
        return nearest


@dataclass(frozen=True)
class RehearsalRunner:
    system: System
    shared: Shared
    pool: Pool
    store: Store
    user: SimulatedUser | None
    recordings: ToolRecordings | None

    async def rehearse(self, episodes: Sequence[StoredPlay]) -> list[Departures]:
        """Play these episodes again, all at once."""
        lockstep, loaded = _Lockstep(len(episodes)), asyncio.Barrier(len(episodes))
        try:
            async with asyncio.TaskGroup() as copies:
                plays = [copies.create_task(self._one(each, lockstep, loaded, n)) for n, each in enumerate(episodes)]
        except* Exception as errors:
            raise errors.exceptions[0] from None
        return [play.result() for play in plays]

    async def _one(self, episode: StoredPlay, lockstep: _Lockstep, loaded: asyncio.Barrier, copy: int) -> Departures:
        plan, task_text = episode.plan, as_text(episode.task.input)
        calls = [call for call in recorded_calls(self.store, plan.id) if call.index in episode.calls]
        recording = Recording(calls, self.shared.masker, episode.task.whole_text)
        prompter = _Prompter(self.shared, task_text, recording, lockstep, copy)
        run = TaskRun(prompter, steering_for(self.store, plan, episode.task), self.system.max_calls)
        departures = prompter.departures
        gate = LaterPlay(self.system, self.recordings, key_of(episode.task), run, None) if self.recordings else None
        async with self.pool.playing(episode.program, episode.task, run.handle, gate) as worker:
            await loaded.wait()
            try:
                outcome = await play_to_end(worker, run, episode.task, self.user, self.system.timeout)
            except _NoCallLeft:
                departures.has_other_answer = True
            else:
                if outcome.failure == "unrecorded" or (gate and gate.recordings.passing_failures(gate.task)):
                    return Departures()  # It shows nothing of the program.
                shapes = {self.shared.masker.marked(text) for text in (episode.answer, as_text(outcome.value))}
                departures.has_other_answer = len(shapes) > 1 or outcome.failure != episode.failure
                departures.files = outcome.files
            finally:
                lockstep.leave(copy)
        departures.calls_left_out, departures.has_renamed = len(recording.unused()), recording.has_renamed
        return departures
