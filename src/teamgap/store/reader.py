"""Reads a run's SQLite file. Nothing here runs an environment's rules, or any code that the file names."""

import getpass
import socket
import sqlite3
import zlib
from collections.abc import Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path, PurePath
from typing import Any, NamedTuple, Self

import orjson

from teamgap.core.behaviours import ANALYSIS, analysis_of
from teamgap.core.environment import AnyEnvironment
from teamgap.core.errors import InputError, StoreError
from teamgap.core.events import Event
from teamgap.core.grades import Grade, Status
from teamgap.core.plan import Plan, fingerprint
from teamgap.core.results import CONTINUATION, REFERENCE, Result, Spend
from teamgap.core.stored_programs.exchange import Exchange
from teamgap.registry import Environments
from teamgap.store import codec, copies
from teamgap.store.metadata import Metadata
from teamgap.store.migrations import APPLICATION_ID, FORMAT
from teamgap.store.texts import Texts

FILE = "run.sqlite"
PLAY = ""
"""The grader of the log that holds the play itself."""

_EVERY_EVENT = 2**62
OLDEST_SQLITE = (3, 32)
_NO_LOCKS = ("SQLITE_IOERR_SHM", "SQLITE_IOERR_LOCK", "SQLITE_IOERR_RDLOCK", "SQLITE_IOERR_UNLOCK", "SQLITE_PROTOCOL")
DAMAGE = (sqlite3.Error, zlib.error, ValueError, LookupError, TypeError)
_SPEND = "{0}.calls, {0}.input_tokens, {0}.output_tokens, iif({0}.unpriced, NULL, {0}.cost), {0}.seconds, {0}.cut_off, {0}.context_lost, {0}.unpriced, {0}.cost"  # noqa: E501
_RESULT = f"""
    SELECT e.plan, e.prefix, i.baselines, coalesce(:grader, e.grader), p.state, p.problem, g.state, g.problem,
           g.grade, iif(:detail, g.detail, NULL), {_SPEND.format("p")}, {_SPEND.format("g")}, {{stage}}
    FROM episodes e JOIN instances i ON i.n = e.instance
    LEFT JOIN logs p ON p.episode = e.n AND p.grader = '' AND p.pass = 0
    LEFT JOIN logs g ON g.episode = e.n AND g.grader = coalesce(:grader, e.grader) AND g.pass = coalesce(:pass, (
        SELECT min(pass) FROM logs
        WHERE episode = e.n AND grader = coalesce(:grader, e.grader) AND json_extract(grade, '$.score') IS NOT NULL
    ), 0)
    WHERE e.n = :n
"""
_RESULT_BY_FORMAT = {1: _RESULT.format(stage="''"), 2: _RESULT.format(stage="e.stage")}


class AgentUse(NamedTuple):
    """The replies that one agent gave as one model, with one set of settings."""

    author: str
    role: str
    """`player`, `judge`, or `adviser` for a call that belongs to no episode."""
    model: str
    sent: dict[str, Any]
    first: float | None
    last: float | None
    """When they arrived, in seconds since 1970, where the run records it."""


def instance_key(env: str, seed: int, settings: dict[str, Any], source: str, instance: str) -> str:
    return fingerprint([env, seed, settings, source, instance])


def instance_key_of(plan: Plan) -> str:
    return instance_key(plan.env, plan.seed, plan.settings, plan.source, plan.instance)


def check_sqlite() -> None:
    """Refuse an SQLite that is too old for our queries, which would otherwise look like damage."""
    if sqlite3.sqlite_version_info < OLDEST_SQLITE:
        raise InputError(
            f"this Python has SQLite {sqlite3.sqlite_version}, and teamgap needs "
            f"{'.'.join(map(str, OLDEST_SQLITE))} or later; use a newer Python build"
        )


def file_uri(file: PurePath) -> str:
    """Return a URI that SQLite opens. It refuses a host in one, so a Windows share goes into the path."""
    uri = file.as_uri()
    return uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)


class Store:
    """A run's store, open for reading. It reads every format, and changes none."""

    def __init__(self, folder: Path, environments: Environments | None = None) -> None:
        self.folder = folder
        self.format = FORMAT
        self._environments = environments or Environments()
        self._metadata: Metadata | None = None
        self.unreadable: set[int | str] = set()
        """The episodes that were passed over because the file is damaged there."""
        self._db = self._connect()
        self._texts = Texts(self._db)

    def _connect(self) -> sqlite3.Connection:
        file = self.folder / FILE
        if not file.is_file():
            raise InputError(f"{self.folder} holds no teamgap run; give the folder that `teamgap run` printed")
        check_sqlite()
        with self.guarded(), ExitStack() as on_failure:
            db = sqlite3.connect(f"{file_uri(file.resolve())}?mode=ro", uri=True, check_same_thread=False, timeout=30)
            on_failure.callback(db.close)
            # The second makes SQLite read what is left of a truncated file. The connection stays read-only.
            db.executescript("PRAGMA trusted_schema = OFF; PRAGMA writable_schema = ON;")
            self._check_format(db)
            on_failure.pop_all()
        return db

    def _check_format(self, db: sqlite3.Connection) -> None:
        if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise InputError(f"{self.folder / FILE} is not a teamgap run; choose another folder")
        self.format = db.execute("PRAGMA user_version").fetchone()[0]
        if not 1 <= self.format <= FORMAT:
            raise InputError(
                f"{self.folder} has format {self.format}, and this release reads 1 to {FORMAT}; upgrade teamgap"
            )
        if db.execute("SELECT 1 FROM sqlite_master WHERE type IN ('trigger', 'view')").fetchone():
            raise InputError(f"{self.folder / FILE} holds triggers or views, which no teamgap run has; drop them")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._db.close()

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Turn the errors of a damaged file or a full disk into one message."""
        try:
            yield
        except DAMAGE as error:
            raise self.explained(error) from None

    def explained(self, error: Exception) -> StoreError:
        file, code = self.folder / FILE, getattr(error, "sqlite_errorname", "")
        if code.startswith(_NO_LOCKS):
            return StoreError(
                f"cannot lock {file} ({error}). It may be on a network disk or a share, where SQLite's locks do not "
                "work. What was stored is safe; move the folder to a local disk"
            )
        if code.startswith(("SQLITE_FULL", "SQLITE_IOERR", "SQLITE_CANTOPEN", "SQLITE_READONLY", "SQLITE_BUSY")):
            return StoreError(
                f"cannot write {file} ({error}): the disk is full, read-only, in use, or a network disk. "
                "What was stored is safe; make room and run the same command again"
            )
        return StoreError(
            f"{file} is damaged ({error}). Restore it from a copy, or save what is readable with `teamgap export`"
        )

    def _one(self, query: str, *values: object) -> Any:
        """Return the first column of the first row, or None."""
        try:
            row = self._db.execute(query, values).fetchone()
        except sqlite3.Error as error:
            raise self.explained(error) from None
        return row[0] if row else None

    @property
    def metadata(self) -> Metadata:
        if self._metadata is None:
            with self.guarded():
                rows = self._db.execute("SELECT key, value FROM meta")
                self._metadata = Metadata.model_validate({key: orjson.loads(value) for key, value in rows})
        return self._metadata

    def environment(self, name: str) -> AnyEnvironment | None:
        """Return an environment as it was when the run began, if its code is at hand."""
        self._environments.recall(self.metadata.sources)
        env = self._environments.find(name)
        return env and env.at_version(self.metadata.versions.get(name))

    @property
    def made_here(self) -> bool:
        """Whether this very file was begun by this user on this machine. A copy was not."""
        return self.metadata.origin == self._origin()

    def _origin(self) -> str:
        with suppress(OSError, KeyError):
            return fingerprint([socket.gethostname(), getpass.getuser(), (self.folder / FILE).stat().st_ino])
        return ""

    def instance_names(self, env_name: str, source: str) -> list[str]:
        """Return the names of the instances from one file that the run has episodes for."""
        query = """
            SELECT DISTINCT json_extract(plan, '$.instance') FROM episodes
            WHERE json_extract(plan, '$.env') = ? AND json_extract(plan, '$.source') = ?
        """
        with self.guarded():
            return [name for (name,) in self._db.execute(query, (env_name, source))]

    def instance(self, key: str) -> str | None:
        """Return an instance as JSON."""
        data: str | None = self._one("SELECT data FROM instances WHERE key = ?", key)
        return data

    def number(self, episode_id: str) -> int | None:
        number: int | None = self._one("SELECT n FROM episodes WHERE id = ?", episode_id)
        return number

    def full_id(self, start: str) -> str:
        """Return the id of the one episode whose id starts like this."""
        query = "SELECT count(*) || ' ' || coalesce(min(id), '') FROM episodes WHERE id >= ?1 AND id < ?1 || 'g'"
        count, _, found = self._one(query, start).partition(" ")
        if count != "1":
            raise InputError(f"{self.folder} holds {count} episodes whose id starts with {start!r}; check the id")
        return str(found)

    def events(
        self, episode_id: str | None, grader: str = PLAY, pass_: int = 0, prompt_at: int | None = None
    ) -> dict[int, Event]:
        """Return a log, by index. Only an unfinished one can have gaps. With no episode, `grader` is the log's name.

        Fresh prompts are most of a log's size. With `prompt_at`, all but the one at that index come back empty.
        """
        query = """
            SELECT v.seq, v.kind,
                   iif(v.kind = 'asked' AND v.text IS NOT NULL AND v.seq != ?, '', coalesce(t.body, v.text)),
                   coalesce(r.body, v.reasoning), v.data
            FROM logs l JOIN events v ON v.log = l.n
            LEFT JOIN texts t ON typeof(v.text) = 'integer' AND t.n = v.text
            LEFT JOIN texts r ON typeof(v.reasoning) = 'integer' AND r.n = v.reasoning
            WHERE l.episode IS ? AND l.grader = ? AND l.pass = ? AND v.seq < ? ORDER BY v.seq
        """
        number = None if episode_id is None else self.number(episode_id) or 0
        found: dict[int, Event] = {}
        copied: dict[int, str] = {}
        with self.guarded():
            parts = self._lineage(number) if number and grader == PLAY else [(number, _EVERY_EVENT)]
            for owner, end in parts:
                for seq, kind, text, aside, data in self._db.execute(query, (prompt_at, owner, grader, pass_, end)):
                    if kind == copies.COPY:
                        copied[seq] = data
                        continue
                    found[seq] = codec.decode_event(
                        kind, text and codec.unpack(text), aside and codec.unpack(aside), data
                    )
            if copied:
                if prompt_at is not None:
                    prompt_at = copies.original_index(copied[prompt_at]) if prompt_at in copied else -1
                originals = self.events(self._source(number), prompt_at=prompt_at)
                found |= {seq: copies.restored(data, originals) for seq, data in copied.items()}
        return found if len(parts) == 1 and not copied else dict(sorted(found.items()))

    def notes(self, kind: str) -> list[dict[str, Any]]:
        """Return the notes of one kind in all logs, each log's in their order."""
        query = """
            SELECT coalesce(t.body, v.text) FROM events v
            LEFT JOIN texts t ON typeof(v.text) = 'integer' AND t.n = v.text
            WHERE v.kind = 'noted' AND json_extract(v.data, '$.kind') = ? ORDER BY v.log, v.seq
        """
        with self.guarded():
            return [orjson.loads(codec.unpack(text)) for (text,) in self._db.execute(query, (kind,))]

    def _source(self, number: int | None) -> str:
        """Return the id of the episode whose calls this one replays."""
        query = """
            SELECT s.id FROM episodes e JOIN episodes s
            ON s.id = coalesce(json_extract(e.plan, '$.parent'), json_extract(e.plan, '$.base'))
            WHERE e.n = ? AND s.n < e.n
        """
        if (source := self._one(query, number)) is None:
            raise LookupError("an episode copies from one that is missing")
        return str(source)

    def _lineage(self, number: int) -> list[tuple[int | None, int]]:
        """Return each episode that holds a part of this one's log, eldest first, with the index where its part ends."""
        query = """
            SELECT p.n, e.inherited FROM episodes e JOIN episodes p ON p.id = json_extract(e.plan, '$.parent')
            WHERE e.n = ? AND e.inherited AND p.n < e.n
        """
        parts: list[tuple[int | None, int]] = [(number, _EVERY_EVENT)]
        while self.format > 1 and (parent := self._db.execute(query, (parts[0][0],)).fetchone()):
            parts.insert(0, (parent[0], min(parent[1], parts[0][1])))
        return parts

    def exchanges(self, episode_id: str) -> dict[int, Exchange]:
        """Return the raw calls of an episode's play, by the index of their reply."""
        if self.format == 1:
            return {}
        query = """
            SELECT x.seq, x.request, x.response, x.facts FROM logs l JOIN exchanges x ON x.log = l.n
            WHERE l.episode = ? AND l.grader = '' ORDER BY x.seq
        """
        copies_query = """
            SELECT v.seq, v.data FROM logs l JOIN events v ON v.log = l.n
            WHERE l.episode = ? AND l.grader = '' AND v.kind = ?
        """
        number = self.number(episode_id)
        with self.guarded():
            found = {
                seq: Exchange(self._texts.request(request), self._texts.text(response), orjson.loads(facts))
                for seq, request, response, facts in self._db.execute(query, (number,)).fetchall()
            }
            if copied := self._db.execute(copies_query, (number, copies.COPY)).fetchall():
                originals = self.exchanges(self._source(number))
                for seq, data in copied:
                    if original := originals.get(copies.original_index(data)):
                        found.setdefault(seq, original)
        return dict(sorted(found.items()))

    def gradings(self) -> list[tuple[str, int]]:
        """Return each (grader, pass) that the run holds, without its analyses."""
        return [each for each in self._graders() if not analysis_of(each[0])]

    def analyses(self) -> list[str]:
        """Return the grader of each analysis that the run holds."""
        return [grader for grader, _ in self._graders() if analysis_of(grader)]

    def _graders(self) -> list[tuple[str, int]]:
        with self.guarded():
            query = "SELECT DISTINCT grader, pass FROM logs WHERE grader != '' AND episode IS NOT NULL ORDER BY 1, 2"
            return self._db.execute(query).fetchall()

    def is_graded_twice(self) -> bool:
        """Whether any episode has more than one grading."""
        query = "SELECT count(episode) > count(DISTINCT episode) FROM logs WHERE grader != '' AND instr(grader, ?) != 1"
        return bool(self._one(query, ANALYSIS))

    def has_other_grader(self, grader: str) -> bool:
        """Whether any episode's own grader is another than this one."""
        return bool(self._one(f"SELECT 1 FROM episodes e WHERE grader != ? AND {self._stage} != ?", grader, REFERENCE))

    def has_forks(self, episode_id: str) -> bool:
        return bool(self._one("SELECT 1 FROM episodes WHERE instr(plan, ?) LIMIT 1", f'"parent":"{episode_id}"'))

    def state(self, episode_id: str, grader: str = PLAY, pass_: int = 0) -> str:
        """Return how far a log has got: `pending`, `done`, or the status that ended it."""
        query = "SELECT state FROM episodes e JOIN logs ON episode = e.n WHERE id = ? AND logs.grader = ? AND pass = ?"
        return self._one(query, episode_id, grader, pass_) or "pending"

    def side_state(self, name: str) -> str:
        """Return how far the log of this name has got, which belongs to no episode."""
        return self._one("SELECT state FROM logs WHERE episode IS NULL AND grader = ?", name) or "pending"

    def side_names(self) -> list[str]:
        """Return the names of the logs that belong to no episode."""
        with self.guarded():
            return [name for (name,) in self._db.execute("SELECT grader FROM logs WHERE episode IS NULL ORDER BY n")]

    def agent_uses(self) -> list[AgentUse]:
        """Return who really answered, and with which settings. It reads every reply outside the reference games."""
        query = f"""
            SELECT coalesce(json_extract(data, '$.author'), ''),
                   CASE WHEN l.episode IS NULL THEN 'adviser' WHEN l.grader = '' THEN 'player' ELSE 'judge' END,
                   coalesce(json_extract(data, '$.model'), ''), coalesce(json_extract(data, '$.sent'), '{{}}'),
                   min(json_extract(data, '$.at')), max(json_extract(data, '$.at'))
            FROM events v JOIN logs l ON l.n = v.log LEFT JOIN episodes e ON e.n = l.episode
            WHERE v.kind = 'reply' AND {self._stage} IS NOT ? GROUP BY 1, 2, 3, 4 ORDER BY min(l.n), 1
        """
        with self.guarded():
            return [
                AgentUse(author, role, model, orjson.loads(sent), first, last)
                for author, role, model, sent, first, last in self._db.execute(query, (REFERENCE,))
            ]

    def own_grader(self, episode_id: str) -> str:
        return str(self._one("SELECT grader FROM episodes WHERE id = ?", episode_id))

    def scoring_pass(self, episode_id: str, grader: str) -> int:
        """Return the pass whose grade counts: the first that gave a score."""
        query = """
            SELECT min(pass) FROM episodes e JOIN logs l ON l.episode = e.n
            WHERE e.id = ? AND l.grader = ? AND json_extract(l.grade, '$.score') IS NOT NULL
        """
        return int(self._one(query, episode_id, grader) or 0)

    def spent(self) -> float:
        """Return the dollars that are known to be spent, and those held for calls that never reported their cost."""
        return float(self._one("SELECT (SELECT total(cost) FROM logs) + (SELECT total(amount) FROM holds)"))

    def total_spend(self) -> Spend:
        """Return what all of the run's calls took, whichever command made them."""
        with self.guarded():
            return sum((Spend(*row) for row in self._db.execute(f"SELECT {_SPEND.format('logs')} FROM logs")), Spend())

    def unpriced_replies(self) -> Iterator[tuple[str, dict[str, int]]]:
        """Yield (author, usage) of each reply that was made while its price was unknown."""
        query = """
            SELECT data FROM (
                SELECT v.data, l.calls, row_number() OVER (PARTITION BY l.n ORDER BY v.seq DESC) AS from_the_end
                FROM logs l JOIN events v ON v.log = l.n WHERE l.unpriced AND v.kind = 'reply'
            ) WHERE from_the_end <= calls
        """
        with self.guarded():
            for (data,) in self._db.execute(query):
                if "cost" not in (reply := orjson.loads(data)):
                    yield reply["author"], reply.get("usage", {})

    def totals(self) -> tuple[int, float, int]:
        """Return the run's calls, the dollars that they are known to have cost, and how many have no known cost."""
        query = "SELECT coalesce(sum(calls), 0), total(cost), coalesce(sum(unpriced), 0) FROM logs"
        with self.guarded():
            calls, cost, unpriced = self._db.execute(query).fetchone()
        return calls, cost, unpriced

    def marks(self) -> list[tuple[int, str, str]]:
        """Return each episode's number, its id, and a text that changes with each of its calls and gradings."""
        query = """
            SELECT json_group_array(json_array(n, id, grader || coalesce((
                SELECT group_concat(state || calls || ' ' || coalesce(length(grade), 0)) FROM logs WHERE episode = e.n
            ), ''))) FROM episodes e
        """
        return sorted((number, episode_id, mark) for number, episode_id, mark in orjson.loads(self._one(query)))

    def result(
        self, episode_id: str, grader: str | None = None, pass_: int | None = None, detail: bool = True
    ) -> Result:
        with self.guarded():
            return self._result(self.number(episode_id) or 0, grader, pass_, detail)

    def results(
        self,
        grader: str | None = None,
        pass_: int | None = None,
        detail: bool = False,
        after: int = 0,
        also: Collection[str] = (),
    ) -> Iterator[Result]:
        """Yield every episode, graded by its own grader or by the one named. Damaged ones go to `unreadable`.

        With no pass named, it is the first that gave a score. Continuations and reference games are left out,
        unless their stage is in `also`.
        """
        shared: dict[str, Any] = {}
        for number in range(after + 1, self._episode_count() + 1):
            try:
                result = self._result(number, grader, pass_, detail, shared)
            except DAMAGE:
                self.unreadable.add(number)
            else:
                if result.stage in also or result.stage not in (CONTINUATION, REFERENCE):
                    yield result

    def continuation_count(self) -> int:
        return self._count_at(CONTINUATION)

    def reference_count(self) -> int:
        return self._count_at(REFERENCE)

    def _count_at(self, stage: str) -> int:
        with suppress(StoreError):  # What is left of a damaged run is still reported.
            return int(self._one(f"SELECT count(*) FROM episodes e WHERE {self._stage} = ?", stage))
        return 0

    @property
    def _stage(self) -> str:
        """The stage of the episode `e`, in SQL. Format 1 stored none."""
        return "''" if self.format == 1 else "e.stage"

    def _episode_count(self) -> int:
        try:
            return int(self._one("SELECT max(n) FROM episodes") or 0)
        except StoreError:
            return int(self._one("SELECT value FROM meta WHERE key = 'episodes'") or 0)

    def _result(
        self, number: int, grader: str | None, pass_: int | None, detail: bool, shared: dict[str, Any] | None = None
    ) -> Result:
        query = _RESULT_BY_FORMAT[self.format]
        row = self._db.execute(query, {"n": number, "grader": grader, "pass": pass_, "detail": detail}).fetchone()
        plan, prefix, baselines, used, played, problem, judged, judge_problem, summary, packed = row[:10]
        grade = codec.decode_grade(summary, packed) if summary else Grade(None)
        status: Status = played or "pending"
        if played == "done":
            status, problem = judged or "pending", judge_problem or grade.problem
            if judged in ("done", "overflow"):
                status = "ungraded" if grade.score is None else "scored"
        data = orjson.loads(plan)
        if shared is not None and "prompts" in data:
            # Replaced templates are long, and the same in many plans.
            data["prompts"] = shared.setdefault(fingerprint(data["prompts"]), data["prompts"])
        return Result(
            Plan.from_data(data),
            status,
            grade,
            used,
            problem or "",
            Spend(*row[10:19]) if any(row[10:19]) else _NOTHING,
            Spend(*row[19:28]) if any(row[19:28]) else _NOTHING,
            Spend(**orjson.loads(prefix)) if prefix else _NOTHING,
            orjson.loads(baselines),
            row[28],
        )


_NOTHING = Spend()
