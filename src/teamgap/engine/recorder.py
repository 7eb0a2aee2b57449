"""Records one log: it gives the stored reply to a question, or else makes the call and commits the reply."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from teamgap.core.errors import TeamgapError
from teamgap.core.events import Event, Reply
from teamgap.core.results import Spend
from teamgap.core.rules.table import Question
from teamgap.core.stored_programs.exchange import Exchange
from teamgap.engine.calls import Caller, Errand
from teamgap.planning.jobs import Allowance, BudgetSpent
from teamgap.secrets.keys import scrub
from teamgap.store.codec import Encoded, encode_event
from teamgap.store.copies import COPY, Originals
from teamgap.store.writer import LogAppend, Writer
from teamgap.wire.faults import Fault
from teamgap.wire.replies import REFUSED


class Recorder:
    def __init__(
        self,
        store: Writer,
        log: int,
        stored: Mapping[int, Event],
        rank: int,
        allowance: Allowance | None,
        on_spend: Callable[[Spend], None],
    ) -> None:
        """Calls with a lower `rank` go first."""
        self.log = log
        self.stored = stored
        """What the log held when it was opened, by index."""
        self.originals = Originals({})
        """The log that this one replays. What they have in common is stored only there."""
        self._store, self._rank, self._allowance, self._on_spend = store, rank, allowance, on_spend
        self._unsaved: list[tuple[int, Encoded]] = []
        self._last_prompt: dict[tuple[object, ...], tuple[int, int]] = {}

    def add(self, index: int, event: Event) -> None:
        """Take an event, to be stored with the next reply."""
        if index in self.stored:
            return
        try:
            self._unsaved.append((index, self.originals.shorten(encode_event(event))))
        except TypeError as error:
            raise TeamgapError(
                f"the rules recorded something that is not plain JSON, in event {index}: {error}"
            ) from None

    async def reply(self, caller: Caller, question: Question) -> Reply:
        """Return the reply to a question. By then it is on disk, with the events that led to it."""
        stored = self.stored.get(question.slot)
        if isinstance(stored, Reply):
            return stored
        reply, hold = await self.call(caller, question)
        if reply.finish == REFUSED:
            await self.count(Spend.of(reply), hold)
            raise Fault("refused", f"{caller.spec.endpoint}: {reply.text or reply.reasoning}")
        if self._lost_context(question, reply):
            reply = replace(reply, context_lost=True)
        await self.commit(question.slot, reply, hold)
        return reply

    async def call(self, caller: Caller, question: Question) -> tuple[Reply, int | None]:
        """Make a call, and return its reply and its hold on the budget. Both are for `commit`."""
        if self._allowance:
            self._allowance.take()
        return await caller(question, self._rank, self.count)

    async def pay(self, caller: Caller, errand: Errand) -> None:
        """Make a request that is no turn. Only its bill is stored."""
        bill, hold = await caller(errand, self._rank, self.count)
        await self.count(Spend.without_a_turn(bill), hold)

    async def commit(self, index: int, reply: Reply, hold: int | None, exchange: Exchange | None = None) -> None:
        """Store a reply with the events that were added before it."""
        spend = None if reply.replayed else Spend.of(reply)
        events = [*self._take_unsaved(), (index, encode_event(reply))]
        await self._store.arrived(LogAppend(self.log, events, spend, hold, exchange))
        if spend:
            self._on_spend(spend)

    async def commit_replayed(
        self, index: int, reply: Reply, exchange: Exchange, original: tuple[int, Exchange]
    ) -> None:
        """Store a reply as a copy of the original at an index. Its exchange is stored only if that differs."""
        encoded = self.originals.copy(encode_event(reply), original[0])
        is_shared = encoded[0] == COPY and exchange == original[1]
        events = [*self._take_unsaved(), (index, encoded)]
        await self._store.arrived(LogAppend(self.log, events, exchange=None if is_shared else exchange))

    def close(self, error: BaseException | None = None, culprit: str = "") -> None:
        """Store the last events, and how the log ended: at its end, or by an error that `culprit` may have raised."""
        self.flush()
        if error is None:
            self._store.settle(self.log, "done")
        else:
            self._store.settle(self.log, *ending_of(error, culprit))

    def flush(self) -> None:
        """Store the events since the last reply."""
        if self._unsaved:
            self._store.append(LogAppend(self.log, self._take_unsaved()))

    async def count(self, spend: Spend, hold: int | None) -> None:
        """Store what an attempt was billed, when it gave no reply to store."""
        await self._store.arrived(LogAppend(self.log, (), spend, hold))
        self._on_spend(spend)

    def _take_unsaved(self) -> list[tuple[int, Encoded]]:
        events, self._unsaved = self._unsaved, []
        return events

    def _lost_context(self, question: Question, reply: Reply) -> bool:
        """Some servers drop old turns silently. It shows as a prompt count that stops growing."""
        length, tokens = len(question.messages), reply.usage.get("input", 0)
        # A prompt also shrinks when its tools are taken away, so only prompts with the same tools are compared.
        key = (question.seat, *(tool.name for tool in question.tools))
        length_before, tokens_before = self._last_prompt.get(key, (length, 0))
        self._last_prompt[key] = (length, tokens)
        return length > length_before and 0 < tokens <= tokens_before


def ending_of(error: BaseException, culprit: str) -> tuple[str, str]:
    """Return the state and the problem of a log that did not reach its end."""
    if isinstance(error, BudgetSpent):
        return "pending", str(error)
    if isinstance(error, Fault):
        return "pending" if error.kind == "stop" else error.kind, error.message
    if isinstance(error, TeamgapError):
        return "error", scrub(str(error))
    return "error", scrub(f"{culprit} failed: {error!r}")
