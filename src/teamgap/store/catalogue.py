"""Keeps a line for each episode of a run, and an index of their texts, up to date while the run grows.

The store is opened only for short reads, since a run cannot fold its log back into its file while a reader has it open.
"""

import threading
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from teamgap.core.errors import InputError, StoreError, TeamgapError
from teamgap.core.grades import Status
from teamgap.core.results import CONTINUATION, REFERENCE, Result
from teamgap.core.stored_programs.names import TOOL_RESULTS
from teamgap.stats.measurable import measured
from teamgap.store.reader import FILE, Store
from teamgap.store.search import Hit, Passage, SearchPhrase, TextIndex, passages_of
from teamgap.store.traces import stored_requests

_SECONDS_A_READ, _SECONDS_BETWEEN_READS, _SECONDS_BETWEEN_LOOKS = 0.1, 0.01, 1.0


@dataclass(frozen=True, slots=True)
class Listed:
    """What the list of episodes shows of one, and filters it by."""

    number: int
    id: str
    env: str
    variant: str
    condition: str
    label: str
    team: tuple[str, ...]
    before: tuple[str, ...]
    instance: str
    parent: str | None
    is_continuation: bool
    is_reference: bool
    status: Status
    score: float | None
    calls: int
    cost: float | None
    findings: dict[str, int | None]
    """Each kind of finding, with the first event that it cites."""

    @classmethod
    def of(cls, number: int, result: Result) -> "Listed":
        plan = result.plan
        findings: dict[str, int | None] = {}
        for finding in result.grade.findings:
            findings.setdefault(finding.kind, next(iter(finding.events), None))
        return cls(
            number=number,
            id=plan.id,
            env=plan.env,
            variant=plan.variant,
            condition=plan.condition,
            label=plan.label,
            team=plan.team,
            before=plan.before,
            instance=plan.instance,
            parent=plan.parent,
            is_continuation=result.stage == CONTINUATION,
            is_reference=result.stage == REFERENCE,
            status=result.status,
            score=result.score,
            calls=result.play.calls,
            cost=result.play.cost,
            findings=findings,
        )


def version_of(folder: Path) -> str:
    """Return a text that changes whenever a run's store does."""
    facts = []
    for name in (FILE, f"{FILE}-wal"):
        with suppress(OSError):
            stat = (folder / name).stat()
            facts += [stat.st_mtime_ns, stat.st_size]
    return "-".join(map(str, facts))


class Catalogue:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._lock = threading.Lock()
        self._version: str | None = None
        self._marks: dict[int, str] = {}
        self._listed: dict[int, Listed] = {}
        self._of_programs: dict[int, Result] = {}
        self._to_index: dict[int, Listed] = {}
        self._indexed: dict[int, set[tuple[int, str]]] = {}
        """The passages of each unfinished episode that the index has, by event and kind."""
        self._index: TextIndex | None = None
        self._failure: str | None = None
        self._has_work, self._is_closed = threading.Event(), False
        self._indexer = threading.Thread(target=self._keep_indexing, daemon=True)
        self._indexer.start()

    def close(self) -> None:
        self._is_closed = True
        self._has_work.set()
        self._indexer.join()
        if self._index:
            self._index.close()

    def episodes(self) -> list[Listed]:
        """Return every readable episode as it stands now. Only those that have changed are read again."""
        with self._lock:
            version = version_of(self.folder)
            if version != self._version:
                with Store(self.folder) as store:
                    self._read_changes(store)
                self._version = version
                self._has_work.set()
            return list(self._listed.values())

    def unindexed(self, wait: float = 0) -> int:
        """Return how many episodes have text that a search would miss, after waiting up to `wait` seconds for none."""
        deadline = time.monotonic() + wait
        while self._to_index and not self._failure and time.monotonic() < deadline:
            time.sleep(_SECONDS_BETWEEN_READS)
        return len(self._to_index)

    def find(self, phrase: SearchPhrase) -> dict[int, int]:
        """Return the numbers of the episodes that hold a phrase, each with what `hits` needs to quote it."""
        if self._failure:
            raise InputError(f"Texts cannot be searched ({self._failure}). That needs FTS5, and room in TMPDIR.")
        return self._index.find(phrase) if self._index else {}

    def hits(self, phrase: SearchPhrase, found: Mapping[int, int]) -> dict[int, Hit | None]:
        return self._index.hits(phrase, found) if self._index else {}

    def _read_changes(self, store: Store) -> None:
        try:
            marks = store.marks()
        except StoreError:
            # What is left of a damaged run is still listed.
            for result in store.results(also=(CONTINUATION, REFERENCE)):
                self._note(store.number(result.plan.id) or 0, result)
            return
        for number, episode_id, mark in marks:
            if self._marks.get(number) != mark:
                with suppress(StoreError):
                    self._note(number, store.result(episode_id, detail=False))
                    self._marks[number] = mark
        # Whether a program's score may be used depends on its other episodes.
        for number, result in zip(self._of_programs, measured(self._of_programs.values()), strict=True):
            self._listed[number] = Listed.of(number, result)

    def _note(self, number: int, result: Result) -> None:
        self._listed[number] = self._to_index[number] = Listed.of(number, result)
        if TOOL_RESULTS in result.grade.metrics:
            self._of_programs[number] = result

    def _keep_indexing(self) -> None:
        try:
            self._index = index = TextIndex()
            while not self._is_closed:
                self._has_work.clear()
                # A page that is asked for says what is wrong with the store.
                with suppress(TeamgapError):
                    self.episodes()
                    self._index_changes(index)
                self._has_work.wait(_SECONDS_BETWEEN_LOOKS)
        except Exception as error:
            # Otherwise a search would wait for the index for ever.
            self._failure = str(error)

    def _index_changes(self, index: TextIndex) -> None:
        with self._lock:
            waiting = list(reversed(self._to_index.values()))
        while waiting and not self._is_closed:
            read: list[tuple[Listed, list[Passage]]] = []
            deadline = time.monotonic() + _SECONDS_A_READ
            with Store(self.folder) as store:
                while waiting and (not read or time.monotonic() < deadline):
                    episode = waiting.pop()
                    read.append((episode, self._new_passages(store, episode)))
            index.add({episode.number: passages for episode, passages in read})
            with self._lock:
                for episode, _ in read:
                    if self._to_index[episode.number] is episode:
                        del self._to_index[episode.number]
            time.sleep(_SECONDS_BETWEEN_READS)

    def _new_passages(self, store: Store, episode: Listed) -> list[Passage]:
        try:
            events, calls = store.events(episode.id), []
            if episode.env in store.metadata.seats:
                calls = stored_requests(store, store.result(episode.id, detail=False).plan, events)
            passages = passages_of(events, {call.index: call.messages for call in calls})
        except StoreError:
            return []
        known = self._indexed.pop(episode.number, set())
        if episode.status == "pending":
            self._indexed[episode.number] = {(passage.event, passage.kind) for passage in passages}
        return [passage for passage in passages if (passage.event, passage.kind) not in known]
