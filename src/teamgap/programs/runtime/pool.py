"""A system's worker processes. Each has a token of its own for the proxy, and plays one task at a time."""

import asyncio
import os
from collections import defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from teamgap.core.errors import InputError
from teamgap.programs.network.access import Access, Handler
from teamgap.programs.network.links import Links
from teamgap.programs.network.server import Proxy
from teamgap.programs.runtime.workers import Worker
from teamgap.programs.system_file import Program, System
from teamgap.secrets.keys import keep_keys_in_file, settings_in
from teamgap.wire.faults import Fault


class Pool:
    def __init__(self, system: System, links: Links, outside_a_task: Handler, stop: Callable[[str], Fault]) -> None:
        """`outside_a_task` answers a program while it is being imported, and a scorer. `stop` ends the command."""
        self._system, self._outside_a_task, self._stop = system, outside_a_task, stop
        self._proxy = Proxy(links, system.direct)
        self._idle: dict[str, list[Worker]] = defaultdict(list)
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
        for program in filter(None, (self._system.system, self._system.solo, scorer)):
            async with self.worker(program):
                pass

    async def close(self) -> None:
        await asyncio.gather(*(worker.stop() for worker in self._accesses))
        await self._proxy.close()

    @asynccontextmanager
    async def worker(self, program: Program, handler: Handler | None = None) -> AsyncIterator[Worker]:
        """Lend a worker whose calls go to `handler`. Raise Fault if it made one that could not be counted."""
        worker = await self._take(program)
        access = self._accesses[worker]
        access.handler = handler or self._outside_a_task
        if handler and not isinstance(program, list):  # A command starts afresh for each task.
            self._used.add(worker)
        try:
            yield worker
        finally:
            access.handler = None
            self._idle[str(program)].append(worker)
        if why := access.why_unseen():
            raise self._stop(why)

    async def retire(self, program: Program) -> None:
        """See to it that the program's next task gets a fresh process, by ending the one that is next in line."""
        worker = await self._take(program)
        if worker in self._used:
            await self._discard(worker)
            worker = await self._start_worker(program)
        self._idle[str(program)].append(worker)

    async def loads_twice(self, program: Program) -> bool:
        """Return whether two copies can be loaded at once. One may take a port or a lock."""
        async with self.worker(program):
            try:
                async with self.worker(program):
                    return True
            except InputError:
                return False

    async def _take(self, program: Program) -> Worker:
        if found := await self._idle_worker(program):
            return found
        async with self._starting:
            return await self._idle_worker(program) or await self._start_worker(program)

    async def _start_worker(self, program: Program) -> Worker:
        system, access = self._system, self._proxy.accesses.grant()
        own_settings = None if isinstance(program, str) else settings_in(system.folder / ".env")
        worker = Worker(program, system.python, system.folder, self._proxy.variables.of(access, own_settings))
        self._accesses[worker], access.handler = access, self._outside_a_task
        try:
            await worker.start()
        finally:
            access.handler = None
            if why := access.why_unseen():
                raise InputError(f"while it was being loaded, {why}")
        return worker

    async def _idle_worker(self, program: Program) -> Worker | None:
        idle = self._idle[str(program)]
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
