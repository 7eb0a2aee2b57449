"""Takes whole episodes out of stores of any format, and makes a new store of them."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import orjson

from teamgap.core.errors import InputError
from teamgap.core.plan import Plan
from teamgap.core.stored_programs.exchange import Exchange
from teamgap.store import codec, migrations
from teamgap.store.codec import Encoded
from teamgap.store.copies import COPY
from teamgap.store.file import FILE
from teamgap.store.folder import check_folder
from teamgap.store.metadata import Metadata
from teamgap.store.reader import Store, instance_key_of
from teamgap.store.writer import LogAppend, Writer

_TOTALS = "calls, input_tokens, output_tokens, cost, unpriced, seconds, cut_off, context_lost"
_ELSEWHERE = "elsewhere"


@dataclass(frozen=True)
class StoredLog:
    grader: str
    pass_: int
    state: str
    problem: str
    grade: str | None
    detail: str | None
    """The grade and its detail are JSON."""
    totals: tuple[float, ...]
    events: dict[int, Encoded]
    """By index, without those that a fork inherits."""
    exchanges: dict[int, Exchange]


@dataclass(frozen=True)
class StoredEpisode:
    plan: Plan
    grader: str
    stage: str
    prefix: str | None
    inherited: int
    instance: tuple[str, str]
    """Its data and its baselines, as JSON."""
    logs: list[StoredLog]


class Snapshot(Store):
    """A temporary copy of a store, in today's format. The run itself is only read, and may still be going."""

    def _connect(self) -> sqlite3.Connection:
        with closing(super()._connect()) as original, self.guarded():
            copy = sqlite3.connect("")
            original.backup(copy)
            copy.execute("PRAGMA trusted_schema = OFF")
            migrations.migrate(copy, self.format)
        self.format = migrations.FORMAT
        return copy

    def episode_ids(self) -> list[str]:
        """Return the ids in their stored order, in which each follows those that it draws on."""
        with self.guarded():
            return [episode_id for (episode_id,) in self._db.execute("SELECT id FROM episodes ORDER BY n")]

    def plans(self) -> dict[str, Plan]:
        """Return the plans by id, in the same order."""
        with self.guarded():
            rows = self._db.execute("SELECT id, plan FROM episodes ORDER BY n")
            return {episode_id: Plan.from_data(orjson.loads(plan)) for episode_id, plan in rows}

    def own_graders(self) -> set[str]:
        with self.guarded():
            return {grader for (grader,) in self._db.execute("SELECT DISTINCT grader FROM episodes")}

    def problems(self) -> list[str]:
        """Return each message with which a log ended."""
        with self.guarded():
            return [problem for (problem,) in self._db.execute("SELECT DISTINCT problem FROM logs")]

    def holds(self) -> list[tuple[int, float]]:
        """Return the number and the amount of each hold."""
        with self.guarded():
            return self._db.execute("SELECT n, amount FROM holds ORDER BY n").fetchall()

    def episode(self, episode_id: str) -> StoredEpisode:
        query = """
            SELECT e.n, e.plan, e.grader, e.stage, e.prefix, e.inherited, i.data, i.baselines
            FROM episodes e JOIN instances i ON i.n = e.instance WHERE e.id = ?
        """
        with self.guarded():
            row = self._db.execute(query, (episode_id,)).fetchone()
            number, plan, grader, stage, prefix, inherited = row[:6]
            logs = [self._without_copies(episode_id, log) for log in self._logs(number)]
            return StoredEpisode(Plan.from_data(orjson.loads(plan)), grader, stage, prefix, inherited, row[6:], logs)

    def _without_copies(self, episode_id: str, log: StoredLog) -> StoredLog:
        """Spell out what a log copies, since its source may get other seat numbers, or come from another shard."""
        copied = [seq for seq, (kind, *_) in log.events.items() if kind == COPY]
        if not copied:
            return log
        whole = self.events(episode_id)
        events = log.events | {seq: codec.encode_event(whole[seq]) for seq in copied}
        return replace(log, events=events, exchanges=self.exchanges(episode_id))

    def side_logs(self) -> list[StoredLog]:
        """Return the logs that belong to no episode."""
        with self.guarded():
            return self._logs(None)

    def _logs(self, episode: int | None) -> list[StoredLog]:
        query = f"""
            SELECT n, grader, pass, state, problem, grade, detail, {_TOTALS} FROM logs WHERE episode IS ? ORDER BY n
        """
        logs = []
        for log, grader, pass_, state, problem, grade, detail, *totals in self._db.execute(query, (episode,)):
            detail = detail and codec.unpack(detail)
            contents = self._events(log), self._exchanges(log)
            logs.append(StoredLog(grader, pass_, state, problem, grade, detail, tuple(totals), *contents))
        return logs

    def _events(self, log: int) -> dict[int, Encoded]:
        rows = self._db.execute("SELECT seq, kind, text, reasoning, data FROM events WHERE log = ? ORDER BY 1", (log,))
        return {seq: (kind, self._text(text), self._text(aside), data) for seq, kind, text, aside, data in rows}

    def _text(self, stored: Any) -> str | None:
        if isinstance(stored, int):
            return self._texts.text(stored)
        return None if stored is None else codec.unpack(stored)

    def _exchanges(self, log: int) -> dict[int, Exchange]:
        rows = self._db.execute("SELECT seq, request, response, facts FROM exchanges WHERE log = ?", (log,))
        return {
            seq: Exchange(self._texts.request(request), self._texts.text(response), orjson.loads(facts))
            for seq, request, response, facts in rows
        }


class Builder(Writer):
    """Fills a new store. Unless it is `trusted`, it never counts as made here, and holds no trace of this machine."""

    def __init__(self, folder: Path, trusted: bool) -> None:
        self._trusted = trusted
        super().__init__(folder)

    def _origin(self) -> str:
        return super()._origin() if self._trusted else _ELSEWHERE

    def fill(self, episodes: Iterable[StoredEpisode], side_logs: Iterable[StoredLog], holds: Iterable[float]) -> None:
        with self._transaction():
            for episode in episodes:
                self._add_episode(episode)
            for log in side_logs:
                self._add_log(None, log)
            self._db.executemany("INSERT INTO holds (amount) VALUES (?)", ((amount,) for amount in holds))

    def describe(self, metadata: Metadata) -> None:
        """Store all of the metadata but its origin and its count of episodes, which are this store's own."""
        changes = {name: value for name, value in metadata if name != "origin" and value != getattr(Metadata(), name)}
        self.add({}, (), changes)

    def _add_episode(self, episode: StoredEpisode) -> None:
        plan, key = episode.plan, instance_key_of(episode.plan)
        self._db.execute(
            "INSERT OR IGNORE INTO instances (key, data, baselines) VALUES (?, ?, ?)", (key, *episode.instance)
        )
        added = self._db.execute(
            "INSERT INTO episodes (id, plan, grader, stage, prefix, inherited, instance) "
            "SELECT ?, ?, ?, ?, ?, ?, n FROM instances WHERE key = ?",
            (plan.id, codec.dumps(plan.data()), episode.grader, episode.stage, episode.prefix, episode.inherited, key),
        )
        for log in episode.logs:
            self._add_log(added.lastrowid, log)

    def _add_log(self, episode: int | None, log: StoredLog) -> None:
        detail = log.detail and codec.pack(log.detail)
        row = (episode, log.grader, log.pass_, log.state, log.problem, log.grade, detail, *log.totals)
        added = self._db.execute(
            f"INSERT INTO logs (episode, grader, pass, state, problem, grade, detail, {_TOTALS}) "
            f"VALUES ({', '.join('?' * len(row))})",
            row,
        )
        number = added.lastrowid or 0
        self._append(
            [LogAppend(number, [(seq, each)], exchange=log.exchanges.get(seq)) for seq, each in log.events.items()]
        )


def check_new_folder(folder: Path, inputs: Iterable[Path]) -> None:
    """Refuse a folder that holds anything, or that lies in one of the runs that are read."""
    if (folder / FILE).exists():
        raise InputError(f"{folder} holds a run already; give --out a new or empty folder")
    check_folder(folder)
    for run in inputs:
        if folder.resolve().is_relative_to(run.resolve()):
            raise InputError(f"{folder} lies inside the run {run}, which must stay as it is; choose another --out")


def build_run(
    folder: Path,
    metadata: Metadata,
    episodes: Iterable[StoredEpisode],
    side_logs: Iterable[StoredLog],
    holds: Iterable[float],
    trusted: bool,
) -> None:
    """Write a new store into a folder. It appears whole or not at all."""
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".draft-", dir=folder) as draft:
        with Builder(Path(draft), trusted) as builder:
            builder.fill(episodes, side_logs, holds)
            builder.describe(metadata)
        if (folder / FILE).exists():
            raise InputError(f"another process has just begun a run in {folder}; choose another --out")
        (Path(draft) / FILE).replace(folder / FILE)
