"""Reads a run's episodes. Nothing here runs an environment's rules, or any code that the file names."""

import getpass
import socket
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from teamgap.core.environment import AnyEnvironment
from teamgap.core.errors import InputError, StoreError
from teamgap.core.grades import Grade, Status
from teamgap.core.plan import Plan, fingerprint
from teamgap.core.results import CONTINUATION, REFERENCE, Result, Spend
from teamgap.registry import Environments
from teamgap.store import codec
from teamgap.store.file import DAMAGE, FILE
from teamgap.store.logs import LogReader
from teamgap.store.metadata import Metadata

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


class Store(LogReader):
    """A run's store, open for reading. It reads every format, and changes none."""

    def __init__(self, folder: Path, environments: Environments | None = None) -> None:
        super().__init__(folder)
        self._environments = environments or Environments()
        self._metadata: Metadata | None = None
        self.unreadable: set[int | str] = set()
        """The episodes that were passed over because the file is damaged there."""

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

    def instance_data(self, plan: Plan) -> Any:
        """Return the instance that a plan plays, as plain data."""
        with self.guarded():
            return orjson.loads(self.instance(instance_key_of(plan)) or "null")

    def full_id(self, start: str) -> str:
        """Return the id of the one episode whose id starts like this."""
        query = "SELECT count(*) || ' ' || coalesce(min(id), '') FROM episodes WHERE id >= ?1 AND id < ?1 || 'g'"
        count, _, found = self._one(query, start).partition(" ")
        if count != "1":
            raise InputError(f"{self.folder} holds {count} episodes whose id starts with {start!r}; check the id")
        return str(found)

    def has_other_grader(self, grader: str) -> bool:
        """Whether any episode's own grader is another than this one."""
        return bool(self._one(f"SELECT 1 FROM episodes e WHERE grader != ? AND {self._stage} != ?", grader, REFERENCE))

    def has_forks(self, episode_id: str) -> bool:
        return bool(self._one("SELECT 1 FROM episodes WHERE instr(plan, ?) LIMIT 1", f'"parent":"{episode_id}"'))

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
