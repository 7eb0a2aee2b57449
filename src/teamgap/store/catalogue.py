"""Keeps a line for each episode of a run, and an index of their texts, up to date while the run grows.

The store is opened only for short reads, since a run cannot fold its log back into its file while a reader has it open.
"""

import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from teamgap.core.errors import InputError, StoreError, TeamgapError
from teamgap.core.events import Event
from teamgap.core.grades import Status
from teamgap.core.results import CONTINUATION, REFERENCE, Result
from teamgap.core.stored_programs.names import TOOL_RESULTS
from teamgap.stats.measurable import measured
from teamgap.store.file import FILE
from teamgap.store.metadata import Command
from teamgap.store.reader import Store
from teamgap.store.search import Hit, Passage, SearchPhrase, TextIndex, passages_of
from teamgap.store.traces import stored_requests

_SECONDS_A_READ, _SECONDS_BETWEEN_READS, _SECONDS_BETWEEN_LOOKS = 0.1, 0.01, 1.0

NotesOf = Callable[[Store, Result, Mapping[int, Event]], list[Passage]]
"""Gives the texts that an episode's page shows, from its result and its log."""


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


@dataclass
class _KnownRun:
    """What has been read of one run, by the numbers of its episodes. The next run there uses the same numbers."""

    first_command: Command | None = None
    marks: dict[int, str] = field(default_factory=dict)
    listed: dict[int, Listed] = field(default_factory=dict)
    of_programs: dict[int, Result] = field(default_factory=dict)
    to_index: dict[int, Listed] = field(default_factory=dict)
    indexed: dict[int, set[int]] = field(default_factory=dict)
    """The episodes that the index has. An unfinished one has the hashes of its passages so far."""

    def note(self, number: int, result: Result) -> None:
        self.listed[number] = self.to_index[number] = Listed.of(number, result)
        if TOOL_RESULTS in result.grade.metrics:
            self.of_programs[number] = result

    def goes_on_in(self, first_command: Command | None, ids: Mapping[int, str]) -> bool:
        """Whether a store holds this run. Ids alone do not tell, since the same command gives the same ids again."""
        return first_command == self.first_command and all(ids.get(n) == each.id for n, each in self.listed.items())


class Catalogue:
    def __init__(self, folder: Path, notes_of: NotesOf = lambda *_: []) -> None:
        self.folder = folder
        self.replacements = 0
        """How often another run has taken the place of the one in the folder."""
        self._notes_of = notes_of
        self._lock = threading.Lock()
        self._version: str | None = None
        self._run = _KnownRun()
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
            return list(self._run.listed.values())

    def unindexed(self, wait: float = 0) -> int:
        """Return how many episodes have text that a search would miss, after waiting up to `wait` seconds for none."""
        deadline = time.monotonic() + wait
        while self._run.to_index and not self._failure and time.monotonic() < deadline:
            time.sleep(_SECONDS_BETWEEN_READS)
        return len(self._run.to_index)

    def find(self, phrase: SearchPhrase) -> dict[int, int]:
        """Return the numbers of the episodes that hold a phrase, each with what `hits` needs to quote it."""
        if self._failure:
            raise InputError(f"Texts cannot be searched ({self._failure}). That needs FTS5, and room in TMPDIR.")
        indexed = self._run.indexed.copy()
        found = self._index.find(phrase) if self._index else {}
        # Under the other numbers, the index may still hold the texts of a run that was deleted.
        return {number: part for number, part in found.items() if number in indexed}

    def hits(self, phrase: SearchPhrase, found: Mapping[int, int]) -> dict[int, Hit | None]:
        return self._index.hits(phrase, found) if self._index else {}

    def _read_changes(self, store: Store) -> None:
        try:
            marks, first_command = store.marks(), next(iter(store.metadata.commands), None)
        except StoreError:
            # What is left of a damaged run is still listed.
            self._run = _KnownRun()
            for result in store.results(also=(CONTINUATION, REFERENCE)):
                self._run.note(store.number(result.plan.id) or 0, result)
            return
        if not self._run.goes_on_in(first_command, {number: episode_id for number, episode_id, _ in marks}):
            self.replacements += bool(self._run.listed)
            self._run = _KnownRun(first_command)
        run = self._run
        for number, episode_id, mark in marks:
            if run.marks.get(number) != mark:
                with suppress(StoreError):
                    run.note(number, store.result(episode_id, detail=False))
                    run.marks[number] = mark
        # Whether a program's score may be used depends on its other episodes.
        for number, result in zip(run.of_programs, measured(run.of_programs.values()), strict=True):
            run.listed[number] = Listed.of(number, result)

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
            run = self._run
            waiting = list(reversed(run.to_index.values()))
        while waiting and run is self._run and not self._is_closed:
            read: list[tuple[Listed, list[Passage]]] = []
            deadline = time.monotonic() + _SECONDS_A_READ
            with Store(self.folder) as store:
                while waiting and (not read or time.monotonic() < deadline):
                    episode = waiting.pop()
                    read.append((episode, self._passages(store, episode)))
            _add(index, run, read)
            with self._lock:
                for episode, _ in read:
                    if run.to_index[episode.number] is episode:
                        del run.to_index[episode.number]
            time.sleep(_SECONDS_BETWEEN_READS)

    def _passages(self, store: Store, episode: Listed) -> list[Passage]:
        try:
            result, events, calls = store.result(episode.id), store.events(episode.id), []
            if episode.env in store.metadata.seats:
                calls = stored_requests(store, result.plan, events)
            passages = passages_of(events, {call.index: call.messages for call in calls})
            notes = self._notes_of(store, result, events)
        except StoreError:
            return []
        logged = {passage.text for passage in passages}
        return passages + [note for note in notes if note.text not in logged]


def _add(index: TextIndex, run: _KnownRun, read: list[tuple[Listed, list[Passage]]]) -> None:
    """Index what is new in unfinished episodes, and the others afresh: a retry or a grading changes their notes."""
    new, afresh, hashes = {}, [], {}
    for episode, passages in read:
        is_going = episode.status == "pending"
        known = run.indexed.get(episode.number) if is_going else None
        if known:
            new[episode.number] = [passage for passage in passages if hash(passage) not in known]
        else:
            new[episode.number] = passages
            afresh.append(episode.number)
        hashes[episode.number] = set(map(hash, passages)) if is_going else set()
    index.add(new, forget=afresh)
    run.indexed.update(hashes)
