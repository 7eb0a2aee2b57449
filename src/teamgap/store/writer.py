"""Writes a run's store. There is one writer, and each reply is committed as it arrives."""

import asyncio
import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from teamgap.core.grades import Grade
from teamgap.core.plan import Plan
from teamgap.core.results import Spend
from teamgap.core.stored_programs.exchange import Exchange
from teamgap.store import codec, migrations
from teamgap.store.codec import Encoded
from teamgap.store.file import FILE, check_sqlite
from teamgap.store.folder import check_folder, lock_folder
from teamgap.store.metadata import Metadata
from teamgap.store.reader import Store, instance_key_of
from teamgap.store.status import StatusFile
from teamgap.store.syncing import Syncer

_SECONDS_FOR_READERS = 2


class LogAppend(NamedTuple):
    """Events of one log, with what their call took and the hold that it lifts."""

    log: int
    events: Sequence[tuple[int, Encoded]]
    spend: Spend | None = None
    hold: int | None = None
    exchange: Exchange | None = None
    """The raw call behind the last of the events."""


class NewEpisode(NamedTuple):
    plan: Plan
    grader: str
    stage: str = ""


class Writer(Store):
    """Holds the folder's lock. The file is changed, and migrated, only once there is something to write."""

    def _connect(self) -> sqlite3.Connection:
        check_sqlite()
        check_folder(self.folder)
        self._arrivals: dict[asyncio.Future[None], LogAppend] = {}
        self._is_writing = False
        self._syncer: Syncer | None = None
        self._lock = lock_folder(self.folder)
        with self.guarded(), ExitStack() as on_failure:
            on_failure.callback(self._lock.release)
            self.status = StatusFile(self.folder)
            on_failure.callback(self.status.remove)
            db = sqlite3.connect(self.folder / FILE, check_same_thread=False, timeout=30)
            on_failure.callback(db.close)
            self._prepare(db)
            on_failure.pop_all()
        return db

    def _prepare(self, db: sqlite3.Connection) -> None:
        if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            migrations.create(db, self._origin())
        self._check_format(db)
        if (verdict := db.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
            raise sqlite3.DatabaseError(verdict.splitlines()[-1])
        db.execute("PRAGMA trusted_schema = OFF")

    def begin_writing(self) -> None:
        """Make the file ready for writing, in today's format."""
        if self._is_writing:
            return
        with self.guarded():
            # This comes first: after a kill, a reader can ignore half a write-ahead log, but not half a journal.
            self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
            # Each dialogue in play keeps a page warm, and each checkpoint makes them all wait.
            self._db.executescript("PRAGMA cache_size = -16384; PRAGMA wal_autocheckpoint = 16000;")
            migrations.migrate(self._db, self.format)
        self.format, self._is_writing = migrations.FORMAT, True
        self._syncer = Syncer(self.folder / FILE)

    def sync(self) -> None:
        """Return once all that is committed would outlast a power cut. Any thread may call it."""
        if self._syncer:
            self._syncer.sync()

    def close(self) -> None:
        if self._syncer:
            self._syncer.stop()
        # At rest a run is one file, which can be copied and read from a read-only disk.
        deadline = time.monotonic() + _SECONDS_FOR_READERS
        while self._is_kept_in_wal() and time.monotonic() < deadline:
            time.sleep(0.003)
        self._db.close()
        self.status.remove()
        self._lock.release()

    def _is_kept_in_wal(self) -> bool:
        """Try to leave write-ahead mode, and return whether a reader, such as the viewer, is in the way."""
        try:
            self._db.executescript("PRAGMA busy_timeout = 200; PRAGMA journal_mode = DELETE;")
        except sqlite3.Error as error:
            return getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")
        return False

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        self.begin_writing()
        try:
            with self._db:
                yield
        except BaseException as error:
            self._metadata = None
            if isinstance(error, sqlite3.Error):
                raise self.explained(error) from None
            raise

    def update(self, **changes: Any) -> None:
        """Change some fields of the metadata."""
        with self._transaction():
            self._update(changes)

    def _update(self, changes: Mapping[str, Any]) -> None:
        checked = Metadata.model_validate(changes)
        rows = checked.model_dump(mode="json", include=set(changes))
        self._db.executemany("REPLACE INTO meta VALUES (?, ?)", [(key, codec.dumps(rows[key])) for key in changes])
        self._metadata = self.metadata.model_copy(update={key: getattr(checked, key) for key in changes})

    def add(
        self, instances: Mapping[str, tuple[str, str]], episodes: Iterable[NewEpisode], metadata: Mapping[str, Any]
    ) -> None:
        """Add what is new of the instances, as (data, baselines) by key, and of the episodes. It is all or nothing."""
        with self._transaction():
            self._db.executemany(
                "INSERT OR IGNORE INTO instances (key, data, baselines) VALUES (?, ?, ?)",
                ((key, *stored) for key, stored in instances.items()),
            )
            self._db.executemany(
                "INSERT OR IGNORE INTO episodes (id, plan, grader, stage, instance) "
                "SELECT ?, ?, ?, ?, n FROM instances WHERE key = ?",
                (
                    (plan.id, codec.dumps(plan.data()), grader, stage, instance_key_of(plan))
                    for plan, grader, stage in episodes
                ),
            )
            self._update({**metadata, "episodes": self._one("SELECT coalesce(max(n), 0) FROM episodes")})

    def restage(self, episode_ids: Iterable[str], old: Sequence[str], new: str) -> None:
        """Move those of the episodes that are at one of the `old` stages to a `new` one."""
        query = "UPDATE episodes SET stage = ? WHERE id = ? AND stage IN (SELECT value FROM json_each(?))"
        stages = codec.dumps(list(old))
        with self._transaction():
            self._db.executemany(query, ((new, episode_id, stages) for episode_id in episode_ids))

    def open_log(self, episode_id: str | None, grader: str, pass_: int = 0) -> int:
        """Return the number of a log, and mark it as pending. With no episode, `grader` is the log's own name."""
        key = (episode_id and self.number(episode_id), grader, pass_)
        with self._transaction():
            if log := self._one("SELECT n FROM logs WHERE episode IS ? AND grader = ? AND pass = ?", *key):
                self._db.execute("UPDATE logs SET state = 'pending', problem = '' WHERE n = ?", (log,))
                return int(log)
            return self._db.execute("INSERT INTO logs (episode, grader, pass) VALUES (?, ?, ?)", key).lastrowid or 0

    def append(self, *entries: LogAppend) -> None:
        with self._transaction():
            self._db.execute("BEGIN IMMEDIATE")
            self._append(entries)

    def arrived(self, entry: LogAppend) -> asyncio.Future[None]:
        """Store an entry, and return a future that is done by then. What arrives together shares a commit."""
        loop = asyncio.get_running_loop()
        if not self._arrivals:
            loop.call_soon(self._store_arrivals)
        self._arrivals[stored := loop.create_future()] = entry
        return stored

    def _store_arrivals(self) -> None:
        arrivals, self._arrivals = self._arrivals, {}
        self._commit(arrivals)

    def _commit(self, arrivals: Mapping[asyncio.Future[None], LogAppend]) -> None:
        failure = None
        try:
            self.append(*arrivals.values())
        except Exception as error:
            if len(arrivals) > 1:
                # One entry that cannot be stored must not take the others' paid replies with it.
                for stored, entry in arrivals.items():
                    self._commit({stored: entry})
                return
            failure = error
        for stored in arrivals:
            if stored.cancelled():
                continue
            if failure:
                stored.set_exception(failure)
            else:
                stored.set_result(None)

    def _append(self, entries: Sequence[LogAppend]) -> None:
        share, rows = self._texts.share, []
        for entry in entries:
            for seq, (kind, text, reasoning, data) in entry.events:
                rows.append((entry.log, seq, kind, share(text), share(reasoning), data))
        self._db.executemany("INSERT OR IGNORE INTO events VALUES (?, ?, ?, ?, ?, ?)", rows)
        for entry in entries:
            self._add_call(entry)

    def _add_call(self, entry: LogAppend) -> None:
        """Store an entry's raw exchange and what it took, and lift its hold."""
        if exchange := entry.exchange:
            raw = self._texts.share_request(exchange.request), self._texts.number(exchange.response)
            row = (entry.log, entry.events[-1][0], *raw, codec.dumps(exchange.facts))
            self._db.execute("INSERT OR IGNORE INTO exchanges VALUES (?, ?, ?, ?, ?)", row)
        if (spend := entry.spend) is not None:
            self._db.execute(
                "UPDATE logs SET calls = calls + ?8, input_tokens = input_tokens + ?1, "
                "output_tokens = output_tokens + ?2, cost = cost + coalesce(?3, 0), "
                "unpriced = unpriced + (?3 IS NULL), seconds = seconds + ?4, cut_off = cut_off + ?5, "
                "context_lost = context_lost + ?6 WHERE n = ?7",
                (
                    *(spend.input_tokens, spend.output_tokens, spend.cost, spend.seconds),
                    *(spend.cut_off, spend.context_lost, entry.log, spend.calls),
                ),
            )
        if entry.hold is not None:
            self._db.execute("DELETE FROM holds WHERE n = ?", (entry.hold,))

    def settle(self, log: int, state: str, problem: str = "", grade: Grade | None = None) -> None:
        """Store how a log ended."""
        summary, detail = codec.encode_grade(grade) if grade else (None, None)
        with self._transaction():
            self._db.execute(
                "UPDATE logs SET state = ?, problem = ?, grade = ?, detail = ? WHERE n = ?",
                (state, problem, summary, detail, log),
            )

    def set_prefix(self, episode_id: str, prefix: Spend, inherited: int, grader: str | None) -> None:
        """Store what a fork takes over from its parent: what that cost, how many events, and perhaps its grader."""
        with self._transaction():
            self._db.execute(
                "UPDATE episodes SET prefix = ?, inherited = ?, grader = coalesce(?, grader) WHERE id = ?",
                (codec.dumps(prefix), inherited, grader, episode_id),
            )

    def hold(self, amount: float) -> int:
        """Set dollars aside for a call, and return the hold's number."""
        with self._transaction():
            return self._db.execute("INSERT INTO holds (amount) VALUES (?)", (amount,)).lastrowid or 0

    def lift(self, hold: int) -> None:
        """Release a hold whose call cost nothing."""
        self.append(LogAppend(0, (), hold=hold))
