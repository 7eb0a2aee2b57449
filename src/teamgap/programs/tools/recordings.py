"""What a folder's plays have had from their tools' servers, and which tasks have had their first play."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from teamgap.core.plan import fingerprint
from teamgap.core.stored_programs.names import FIRST_PLAY
from teamgap.programs.proxy.journal import Journal
from teamgap.programs.tasks import Task
from teamgap.programs.tools.exchanges import ToolExchange, ToolRequest
from teamgap.programs.tools.nearest import nearest
from teamgap.store.writer import Writer

_WRITE_BEGUN, _EXCHANGE = "write-begun", "tool-exchange"
"""The kinds of note, in the log of the episode that made each."""


def key_of(task: Task) -> str:
    """A task is known by its content, so that it has no second first play under another file's name."""
    return fingerprint(task.model_dump_json())


class ToolRecordings:
    def __init__(self, store: Writer) -> None:
        self._store = store
        self._played = {note["task"] for note in store.notes(FIRST_PLAY)}
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._by_task: dict[str, list[ToolExchange]] = defaultdict(list)
        self._by_route: dict[tuple[str, ...], list[ToolExchange]] = defaultdict(list)
        self._failed: dict[str, set[ToolRequest]] = defaultdict(set)
        self.has_let_a_tunnel_through = False
        """It may stay open from task to task, so that any first play may write unseen."""
        for note in store.notes(_EXCHANGE):
            self._add(ToolExchange.from_note(note))

    @asynccontextmanager
    async def turn(self, task: Task) -> AsyncIterator[bool]:
        """Yield whether a play is its task's first. The others wait until that has ended, for its responses."""
        key = key_of(task)
        async with self._locks[key]:
            if key not in self._played:
                yield True
                return
        yield False

    def note_first_play(self, task: str, journal: Journal) -> None:
        """From here on, no other play of the task is real, nor is this one if it is resumed."""
        if task not in self._played:
            self._played.add(task)
            journal.note(FIRST_PLAY, task=task)

    async def note_write(self, what: str, journal: Journal) -> None:
        """Return once it is on disk that this write may have been sent."""
        journal.note(_WRITE_BEGUN, request=what)
        journal.recorder.flush()
        await asyncio.to_thread(self._store.sync)

    def keep(self, exchange: ToolExchange, journal: Journal) -> None:
        journal.note(_EXCHANGE, **exchange.as_note())
        journal.recorder.flush()
        self._add(exchange)

    def same(self, task: str, request: ToolRequest, writes_before: int) -> list[ToolExchange]:
        """Return the exchanges with this very request, from the point of their play that is most like this one."""
        same = [each for each in self._by_task[task] if each.request == request]
        points = {each.writes_before for each in same}
        point = max((each for each in points if each <= writes_before), default=min(points, default=0))
        return [each for each in same if each.writes_before == point]

    def nearest(self, task: str, request: ToolRequest) -> ToolExchange | None:
        own = self._by_task[task]
        if request in self._failed[task]:
            # That another request was refused does not say that this one would have been.
            own = [each for each in own if each.response.status < 400]
        return nearest(request, own, self._by_route[request.route])

    def passing_failures(self, task: str) -> set[ToolRequest]:
        """Return the requests that met one in the task's first play. No later play is given it."""
        return self._failed[task]

    def has_shown(self, task: str, value: str) -> bool:
        """Whether a server's response to any play of the task held this value."""
        return any(value.encode() in each.response.body for each in self._by_task[task] if not each.is_nearest)

    def _add(self, exchange: ToolExchange) -> None:
        if exchange.response.is_a_passing_failure:
            self._failed[exchange.task].add(exchange.request)
            return
        self._by_task[exchange.task].append(exchange)
        self._by_route[exchange.request.route].append(exchange)
