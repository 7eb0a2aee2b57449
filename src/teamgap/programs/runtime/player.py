"""Plays a task with a user's program, in a worker behind the proxy."""

import asyncio
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from functools import cached_property, partial
from typing import Any, NamedTuple

from teamgap.core.environment import Instance
from teamgap.core.errors import InputError, TeamgapError
from teamgap.core.events import Event
from teamgap.core.fixes.interventions import named_agents
from teamgap.core.plan import Plan
from teamgap.core.results import Spend
from teamgap.core.stored_programs.names import RECORDED_TOOLS, SIMULATED_USER, SOLO
from teamgap.core.text import as_text
from teamgap.engine.agent_pool import AgentPool
from teamgap.engine.recorder import Recorder
from teamgap.programs.attribution.seats import Seats
from teamgap.programs.conversation.user import SimulatedUser, simulated_user
from teamgap.programs.proxy.journal import Journal
from teamgap.programs.proxy.outside import outside_a_task
from teamgap.programs.proxy.replaying import responder_for
from teamgap.programs.proxy.responder import Shared
from teamgap.programs.proxy.steering import steering_for
from teamgap.programs.proxy.task_run import TaskRun
from teamgap.programs.proxy.upstreams import Upstreams
from teamgap.programs.replay.masking import Masker
from teamgap.programs.runtime.definition import Sources
from teamgap.programs.runtime.endings import (
    NO_CALL,
    failure_before_any_call,
    lasting_rejection,
    log_outcome,
    play_to_end,
)
from teamgap.programs.runtime.pool import Pool
from teamgap.programs.runtime.precheck import Precheck
from teamgap.programs.runtime.rehearsal import RehearsalRunner, StoredPlay
from teamgap.programs.runtime.workers import Files, ProgramOutcome
from teamgap.programs.scoring import rules as scoring
from teamgap.programs.system_file import TO_PLAY_AGAIN, Program, System
from teamgap.programs.tasks import Task
from teamgap.programs.tools.gates import FirstPlay, LaterPlay, ToolPlay
from teamgap.programs.tools.recordings import ToolRecordings, key_of
from teamgap.secrets.keys import restore_keys_in, restore_keys_in_answer
from teamgap.wire.faults import Fault

_EDITED = "was edited after this run began, and two programs must not share a score; restore it, or use a new --out"
_NAP_SECONDS = 0.05
_MOST_TASKS_WITHOUT_A_CALL, _MOST_TASKS_PAST_A_BUDGET = 8, 3


class _Played(NamedTuple):
    run: TaskRun
    outcome: ProgramOutcome
    gate: ToolPlay | None
    score: float | None = None
    """That of the user's own scorer, where it could not wait."""


class ProgramPlayer:
    def __init__(self, system: System, agent_pool: AgentPool) -> None:
        self._system, self._agent_pool = system, agent_pool
        seats = Seats(agent_pool.setup.metadata.seats.get(system.name, []), system.seats)
        self._earlier_doubts = agent_pool.setup.metadata.seat_doubts.get(system.name, [])
        self._shared = Shared(Upstreams(agent_pool, system.prices), seats, Masker(system.ignore), self._save_seats)
        upstreams = self._shared.upstreams
        self._pool = Pool(system, upstreams.links, partial(outside_a_task, upstreams), self._halt)
        agent_pool.closing.push_async_callback(self._pool.close)
        self._sources = Sources(system)
        self._playing: list[str] = []
        """The program of each task that is in play, or waits for its turn."""
        self._seen_to_call = {str(system.system) for seat in seats.all if seat.name != SIMULATED_USER}
        self._tasks_without_a_call = Counter[str]()
        self._user: SimulatedUser | None = None

    async def open(self, needs_a_user: bool) -> None:
        """Load the user's code, or raise InputError."""
        setup = self._agent_pool.setup
        definition = setup.metadata.definitions.get(self._system.name, {})
        if edited := self._sources.edited(definition):
            raise InputError(f"{edited[0]} {_EDITED}")
        if definition and (RECORDED_TOOLS in definition) != (self._system.tools == "recorded"):
            raise InputError(
                f"{setup.folder} began {'with' if RECORDED_TOOLS in definition else 'without'} `{RECORDED_TOOLS}`; "
                "keep to that, or use a new --out, in which each task's tools will run again"
            )
        if needs_a_user:
            self._user = await simulated_user(self._agent_pool, self._system.name)
        await self._pool.start()

    @cached_property
    def stage(self) -> RehearsalRunner:
        store = self._agent_pool.store
        return RehearsalRunner(self._system, self._shared, self._pool, store, self._user, self._recordings)

    @cached_property
    def _recordings(self) -> ToolRecordings | None:
        return ToolRecordings(self._agent_pool.store) if self._system.tools == "recorded" else None

    @cached_property
    def _precheck(self) -> Precheck:
        return Precheck(self.stage, self._agent_pool.options.concurrency, self._halt)

    def endpoints(self, plan: Plan) -> frozenset[str]:
        return frozenset([self._system.name])

    def is_stopped(self, plan: Plan) -> bool:
        agent_pool = self._agent_pool
        if self._user and self._user.caller().endpoint.stopped:
            return True
        return self._shared.upstreams.is_stopped or bool(
            agent_pool.halts or (agent_pool.budget and agent_pool.budget.reached)
        )

    async def play(self, plan: Plan, instance: Instance, recorder: Recorder) -> Sequence[Event]:
        assert isinstance(instance, Task)
        journal = Journal(recorder)
        self._check_drawn_on(plan)
        if not journal.notes("outcome"):
            await self._play(plan, instance, journal)
        (ending,) = journal.notes("outcome")
        if self._system.score.startswith("py:") and not ending["failure"] and not journal.notes("score"):
            journal.note("score", score=await self._own_score(ending["answer"], instance, ending.get("conversation")))
        return journal.log()

    async def _play(self, plan: Plan, task: Task, journal: Journal) -> None:
        self._check_first_time(plan, journal)
        program = str(self._program_of(plan))
        self._playing.append(program)
        try:
            played = await self._play_undisturbed(plan, task, journal)
        finally:
            self._playing.remove(program)
        if not played.run.responder.program_calls and not await self._makes_calls(program):
            raise TeamgapError(_without_a_call(played.outcome))
        self._log(plan, task, played, journal)

    async def _play_undisturbed(self, plan: Plan, task: Task, journal: Journal) -> _Played:
        program, store = self._program_of(plan), self._agent_pool.store
        first = plan.parent or plan.base
        source = StoredPlay.stored(store, first, task, program) if first else None
        while True:
            first_or_not = self._recordings.turn(task) if self._recordings else nullcontext(False)
            async with first_or_not as is_first, self._precheck.turn(program, source) as turn:
                played = await self._run_program(plan, task, journal, is_first)
                run, outcome = played.run, played.outcome
                calls, answer = run.responder.calls, as_text(outcome.value)
                episode = StoredPlay(plan, task, program, answer, outcome.failure, {call.index for call in calls})
                self._precheck.note(episode, run.responder.program_calls, outcome.files)
                if not run.responder.program_calls:
                    self._count_without_a_call(str(program), outcome)
                # The scorer may look at the state, which the next reset wipes.
                if self._system.reset and self._system.score.startswith("py:") and not outcome.failure:
                    played = played._replace(score=await self._own_score(answer, task, run.chat))
            is_a_loss = source is None and self._may_have_lost(task, outcome)
            if not await self._precheck.was_disturbed(episode, turn, outcome.files, is_a_loss):
                return played
            if not self._system.tools:
                raise Fault("error", "another copy of the program used one of its files at the same time")

    def _may_have_lost(self, task: Task, outcome: ProgramOutcome) -> bool:
        """Only a rule's score is known before the episode is stored."""
        if outcome.failure or self._system.score not in scoring.RULES:
            return True
        return scoring.score(self._system.score, as_text(outcome.value), task) != 1

    def _log(self, plan: Plan, task: Task, played: _Played, journal: Journal) -> None:
        run, outcome, gate, score = played
        calls = run.responder.calls
        self._save_sources(outcome.files)
        self._shared.seats.settle_names(sorted(calls, key=lambda call: call.index))
        log_outcome(journal, run, task, outcome, **({"nearest_responses": gate.nearest_given} if gate else {}))
        if score is not None:
            journal.note("score", score=score)
        replayed = [call.reply for call in calls if call.reply.replayed and call.reply.usage]
        self._agent_pool.store.set_prefix(plan.id, sum(map(Spend.of, replayed), Spend()), 0, None)
        self._save_seats()
        self._save_doubts()
        journal.recorder.flush()

    def _halt(self, reason: str) -> Fault:
        self._agent_pool.halts.append(reason)
        return Fault("stop", reason)

    def _program_of(self, plan: Plan) -> Program:
        program = self._system.solo if plan.changes.get("who") == SOLO else self._system.system
        if program is None:
            raise TeamgapError(f"{plan.condition} needs `solo`, which the system file no longer has")
        return program

    def _check_drawn_on(self, plan: Plan) -> None:
        """End an episode as the one that it draws on ended, unless that was played to its end."""
        first, store = plan.parent or plan.base, self._agent_pool.store
        if first and store.state(first) != "done":
            ended = store.result(first, detail=False)
            kind = ended.status if ended.status in ("refused", "overflow", "error") else "stop"
            raise Fault(kind, ended.problem or "the team's own episode is unfinished")
        known = {seat.name for seat in self._shared.seats.all} | self._system.seats.keys()
        if first and (unknown := named_agents(plan) - known):
            raise TeamgapError(
                f"{plan.condition} names the seat {min(unknown)}; the seats so far are: {', '.join(sorted(known))}"
            )

    def _check_first_time(self, plan: Plan, journal: Journal) -> None:
        """Refuse to run a task's tools a second time, unless the user has allowed that."""
        if self._system.tools:
            return
        remedy = f"would run its tools again; {TO_PLAY_AGAIN}"
        if plan.parent or plan.base or plan.repeat or plan.changes:
            raise TeamgapError(f"playing a task once more {remedy}")
        if journal.events:
            raise TeamgapError(f"this task was interrupted, and playing it again {remedy}")

    async def _run_program(self, plan: Plan, task: Task, journal: Journal, is_first: bool) -> _Played:
        """Return what the program did. Raise whatever must not be scored."""
        program, store = self._program_of(plan), self._agent_pool.store
        self._check_going(plan)
        responder = responder_for(self._shared, store, plan, task, journal)
        responder.own.may_rename = responder.inherited.may_rename = self._precheck.may_rename
        run = TaskRun(responder, steering_for(store, plan, task), self._system.max_calls)
        kind = FirstPlay if is_first else LaterPlay
        gate = kind(self._system, self._recordings, key_of(task), run, journal) if self._recordings else None
        try:
            async with self._pool.playing(program, task, run.handle, gate) as worker:
                self._check_going(plan)
                if not journal.events:
                    # It is on disk that the task's tools may have run, before they can.
                    journal.note("begun")
                    journal.recorder.flush()
                if isinstance(gate, FirstPlay):
                    await gate.begin()
                outcome = await play_to_end(worker, run, task, self._user, self._system.timeout)
        finally:
            if responder.program_calls:
                self._seen_to_call.add(str(program))
        if fault := lasting_rejection(responder, is_changed=bool(plan.base or plan.parent)):
            raise self._halt(fault.message) if fault.kind == "stop" else fault
        if isinstance(gate, FirstPlay) and (responder.program_calls or not outcome.failure):
            gate.count_as_played()
        return _Played(run, outcome, gate)

    def _check_going(self, plan: Plan) -> None:
        if self.is_stopped(plan):
            raise Fault("stop", "play ended before this task began")

    def _count_without_a_call(self, program: str, outcome: ProgramOutcome) -> None:
        """End the command if no play makes a call, since the calls may go past us and the budget."""
        self._tasks_without_a_call[program] += 1
        most = _MOST_TASKS_PAST_A_BUDGET if self._agent_pool.budget else _MOST_TASKS_WITHOUT_A_CALL
        if program not in self._seen_to_call and self._tasks_without_a_call[program] == most:
            self._halt(f"in its first {most} tasks, {_without_a_call(outcome)}")

    async def _makes_calls(self, program: str) -> bool:
        """Whether a program calls a model on other tasks. If not, its setup is at fault, and it is no play."""
        while program not in self._seen_to_call and program in self._playing:  # noqa: ASYNC110
            await asyncio.sleep(_NAP_SECONDS)
        return program in self._seen_to_call

    async def _own_score(self, answer: str, task: Task, chat: list[Any] | None) -> float:
        given = task.as_dict() | ({"conversation": chat} if chat else {})
        async with self._pool.worker(self._system.score) as worker:
            arguments = [restore_keys_in_answer(answer), restore_keys_in(given)]
            outcome = await worker.call(arguments, self._system.timeout)
        if cause := self._shared.upstreams.outside_failure:
            raise Fault("stop", f"a request that the scorer may have needed got no answer: {cause}")
        if outcome.failure:
            raise TeamgapError(f"the scorer {self._system.score} failed: {outcome.problem}")
        if not isinstance(outcome.value, int | float) or not 0 <= outcome.value <= 1:
            raise TeamgapError(f"{self._system.score} must return a number from 0 to 1: {repr(outcome.value)[:80]}")
        self._save_sources(outcome.files)
        return float(outcome.value)

    def _save_sources(self, files: Files) -> None:
        store, name = self._agent_pool.store, self._system.name
        before = store.metadata.definitions.get(name, {})
        now = self._sources.updated(before, files)
        if edited := [file for file in now if before.get(file, now[file]) != now[file]]:
            raise self._halt(f"{edited[0]} {_EDITED}")
        if now != before:
            store.update(definitions=store.metadata.definitions | {name: now})

    def _save_doubts(self) -> None:
        store, name, now = self._agent_pool.store, self._system.name, self._shared.seats.doubts()
        doubts = [*(each for each in self._earlier_doubts if each not in now), *now]
        if store.metadata.seat_doubts.get(name, []) != doubts:
            store.update(seat_doubts=store.metadata.seat_doubts | {name: doubts})

    def _save_seats(self) -> None:
        store, seats = self._agent_pool.store, self._shared.seats.all
        if store.metadata.seats.get(self._system.name) != seats:
            store.update(
                seats=store.metadata.seats | {self._system.name: [seat.model_copy(deep=True) for seat in seats]}
            )


def _without_a_call(outcome: ProgramOutcome) -> str:
    return failure_before_any_call(outcome) if outcome.failure else NO_CALL
