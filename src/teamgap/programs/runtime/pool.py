"""A system's worker processes. Each has a token of its own for the proxy, and plays one task at a time."""

import asyncio
import os
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from teamgap.core.errors import InputError
from teamgap.programs.network.access import Access, Handler, ToolGate
from teamgap.programs.network.links import Links
from teamgap.programs.network.server import Proxy
from teamgap.programs.runtime.workers import Worker
from teamgap.programs.system_file import Program, System
from teamgap.programs.tasks import Task
from teamgap.programs.tools.gates import BetweenPlays, FirstPlay
from teamgap.secrets.keys import keep_keys_in_file, restore_keys_in, settings_in
from teamgap.wire.faults import Fault


class Pool:
    def __init__(self, system: System, links: Links, outside_a_task: Handler, stop: Callable[[str], Fault]) -> None:
        """`outside_a_task` answers a program while it is being imported, and a scorer. `stop` ends the command."""
        self._system, self._outside_a_task, self._stop = system, outside_a_task, stop
        self._proxy = Proxy(links, system.direct)
        self._between_plays = BetweenPlays(system) if system.tools == "recorded" else None
        self._idle: dict[tuple[str, bool], list[Worker]] = defaultdict(list)
        """By program, and whether they are for first plays. What a later play leaves running must never meet one."""
        self._accesses: dict[Worker, Access] = {}
        self._used: set[Worker] = set()
        self.reuses = True
        """Whether a process that has played a task may play another."""
        # A framework takes seconds of CPU to import. While one worker starts, another may become free.
        self._starting = asyncio.Semaphore(os.cpu_count() or 1)

    async def start(self) -> None:
        """Raise InputError if any of the user's code cannot be loaded."""
        keep_keys_in_file(self._system.folder / ".env")
        scorer = self._system.score if self._system.score.startswith("py:") else None
        for program in filter(None, (self._system.reset, self._system.system, self._system.solo, scorer)):
            async with self.worker(program):
                pass

    async def close(self) -> None:
        await asyncio.gather(*(worker.stop() for worker in self._accesses))
        await self._proxy.close()

    @asynccontextmanager
    async def worker(self, program: Program, is_for_a_first_play: bool = False) -> AsyncIterator[Worker]:
        """Lend a worker whose calls belong to no task. Raise Fault if it made one that could not be counted."""
        worker = await self._take(program, is_for_a_first_play)
        access = self._accesses[worker]
        access.handler = self._outside_a_task
        try:
            yield worker
        finally:
            access.handler, access.gate = None, self._gate_at_rest(program)
            self._idle[str(program), is_for_a_first_play].append(worker)
        if why := access.why_unseen():
            raise self._stop(why)

    @asynccontextmanager
    async def playing(
        self, program: Program, task: Task, calls: Handler, gate: ToolGate | None
    ) -> AsyncIterator[Worker]:
        """Lend a worker for one play, with the program's state restored."""
        async with self.worker(program, isinstance(gate, FirstPlay)) as worker:
            if not isinstance(program, list):  # A command starts afresh for each task.
                self._used.add(worker)
            if self._system.reset and isinstance(program, str):
                await self._reset(worker, task)
            elif self._system.reset:
                async with self.worker(self._system.reset) as own:
                    await self._reset(own, task)
            access = self._accesses[worker]
            access.handler, access.gate = calls, gate
            yield worker

    async def _reset(self, worker: Worker, task: Task) -> None:
        self._accesses[worker].gate = None
        outcome = await worker.reset(restore_keys_in(task.as_dict()), self._system.timeout)
        if outcome.failure:
            raise self._stop(f"{self._system.reset} {outcome.problem.removeprefix('the program ')}")

    def _gate_at_rest(self, program: Program) -> ToolGate | None:
        """A scorer and `reset` are the user's own tests, and may write."""
        return self._between_plays if program in (self._system.system, self._system.solo) else None

    async def retire(self, program: Program) -> None:
        """See to it that the program's next task gets a fresh process, by ending the one that is next in line."""
        worker = await self._take(program)
        if worker in self._used:
            await self._discard(worker)
            worker = await self._start_worker(program)
        self._idle[str(program), False].append(worker)

    async def loads_twice(self, program: Program) -> bool:
        """Return whether two copies can be loaded at once. One may take a port or a lock."""
        async with self.worker(program):
            try:
                async with self.worker(program):
                    return True
            except InputError:
                return False

    async def _take(self, program: Program, is_for_a_first_play: bool = False) -> Worker:
        idle = self._idle[str(program), is_for_a_first_play]
        if found := await self._idle_worker(idle):
            return found
        async with self._starting:
            return await self._idle_worker(idle) or await self._start_worker(program)

    async def _start_worker(self, program: Program) -> Worker:
        system, access = self._system, self._proxy.accesses.grant()
        own_settings = None if isinstance(program, str) else settings_in(system.folder / ".env")
        access.gate, reset = self._gate_at_rest(program), None if program == system.score else system.reset
        worker = Worker(program, system.python, system.folder, self._proxy.variables.of(access, own_settings), reset)
        self._accesses[worker], access.handler = access, self._outside_a_task
        try:
            await worker.start()
        finally:
            access.handler = None
            if why := access.why_unseen():
                raise InputError(f"while it was being loaded, {why}")
        return worker

    async def _idle_worker(self, idle: list[Worker]) -> Worker | None:
        while idle:
            worker = idle.pop()
            if worker.alive and (self.reuses or worker not in self._used):
                return worker
            await self._discard(worker)
        return None

    async def _discard(self, worker: Worker) -> None:
        await worker.stop()
        self._proxy.accesses.revoke(self._accesses.pop(worker))
        self._used.discard(worker)
