"""Reads logs. Each play has one, and so has each grading and each call that belongs to no episode."""

from pathlib import Path
from typing import Any

import orjson

from teamgap.core.behaviours import ANALYSIS, analysis_of
from teamgap.core.events import Event
from teamgap.core.stored_programs.exchange import Exchange
from teamgap.store import codec, copies
from teamgap.store.file import StoreFile
from teamgap.store.texts import Texts

PLAY = ""
"""The grader of the log that holds the play itself."""

_EVERY_EVENT = 2**62


class LogReader(StoreFile):
    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self._texts = Texts(self._db)

    def number(self, episode_id: str) -> int | None:
        number: int | None = self._one("SELECT n FROM episodes WHERE id = ?", episode_id)
        return number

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
