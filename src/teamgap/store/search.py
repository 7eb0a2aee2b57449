"""Finds words in the texts of a run's episodes. The index is a temporary file, so the run's folder is not touched."""

import re
import sqlite3
import threading
import zlib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import orjson

from teamgap.core.errors import InputError
from teamgap.core.events import Asked, Event, Noted, Reply, Told
from teamgap.core.rules.chat import Message

PassageKind = Literal["messages", "prompts", "notes"]
"""Notes are what a page says about an episode, such as its findings. No agent wrote or was sent them."""

_SCHEMA = """
    PRAGMA journal_mode = OFF;
    CREATE TABLE parts (n INTEGER PRIMARY KEY AUTOINCREMENT, episode INTEGER NOT NULL);
    CREATE INDEX parts_by_episode ON parts (episode);
    CREATE TABLE bodies (n INTEGER PRIMARY KEY, passages BLOB NOT NULL);
    CREATE VIRTUAL TABLE words USING fts5(
        messages, prompts, notes, content = '', columnsize = 0, tokenize = 'unicode61 remove_diacritics 0'
    );
"""
# Passages are indexed in parts of about this size: few enough to count quickly, and small enough to quote from.
_CHARACTERS_A_PART = 8000
_CHARACTERS_AROUND = 70
# A private-use character counts as a word, so no phrase runs from one passage into the next.
_BETWEEN_PASSAGES = " \ue000 "
# Chinese and Japanese have no spaces, so each character counts as a word.
_UNSPACED = re.compile("([\u3040-\u30ff\u3400-\u9fff])")
_BRACKETS = re.escape("()[]{}")


class Passage(NamedTuple):
    event: int | None
    """None for a text about the whole episode."""
    kind: PassageKind
    text: str


@dataclass(frozen=True)
class Hit:
    """A match with the text around it."""

    event: int | None
    before: str
    match: str
    after: str


class SearchPhrase:
    """Whole words in a row, whatever their case and the signs between them. A closing `*` allows any ending.

    Brackets say which words belong together, so a phrase that has any matches only text with the same ones.
    """

    def __init__(self, text: str, kind: PassageKind | None = None) -> None:
        tokens = re.findall(rf"[^\W_]+|[{_BRACKETS}]", _spaced(text))
        words = [token for token in tokens if token.isalnum()]
        if not words:
            raise InputError("A search needs a word or a number: signs are not indexed.")
        is_open = text.rstrip().endswith("*")
        self.kind = kind
        self.has_brackets = tokens != words
        self.query = f'"{" ".join(words)}"'
        if is_open:
            self.query += "*"
        if kind:
            self.query = f"{kind}: {self.query}"
        signs = rf"(?:[^\w{_BRACKETS}]|_)*" if self.has_brackets else r"[\W_]*"
        patterns = [*map(_token_pattern, tokens[:-1]), _token_pattern(tokens[-1], is_open)]
        self._pattern = re.compile(signs.join(patterns), re.IGNORECASE)

    def first_hit(self, passages: Iterable[Passage]) -> Hit | None:
        for event, kind, text in passages:
            if self.kind in (None, kind) and (found := self._pattern.search(text)):
                start, end = found.span()
                before, after = text[:start], text[end:]
                if len(before) > _CHARACTERS_AROUND:
                    before = "\u2026" + before[-_CHARACTERS_AROUND:]
                if len(after) > _CHARACTERS_AROUND:
                    after = after[:_CHARACTERS_AROUND] + "\u2026"
                return Hit(event, before, found[0], after)
        return None


class TextIndex:
    """A full-text index, which several threads may use. Episodes go by their numbers in the store."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        # With no name, SQLite keeps the database in memory until it grows, and deletes its file at the end.
        self._db = sqlite3.connect("", check_same_thread=False)
        self._db.executescript(_SCHEMA)

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def add(self, episodes: Mapping[int, Sequence[Passage]], forget: Collection[int] = ()) -> None:
        """Index further passages of these episodes. The earlier passages of those in `forget` are no longer found."""
        with self._lock, self._db:
            self._db.executemany("DELETE FROM parts WHERE episode = ?", [(episode,) for episode in forget])
            for episode, passages in episodes.items():
                for part in _parts(passages):
                    number = self._db.execute("INSERT INTO parts (episode) VALUES (?)", (episode,)).lastrowid
                    body = zlib.compress(orjson.dumps([tuple(passage) for passage in part]), 1)
                    self._db.execute("INSERT INTO bodies VALUES (?, ?)", (number, body))
                    self._db.execute(
                        "INSERT INTO words (rowid, messages, prompts, notes) VALUES (?, ?, ?, ?)",
                        (number, _joined(part, "messages"), _joined(part, "prompts"), _joined(part, "notes")),
                    )

    def find(self, phrase: SearchPhrase) -> dict[int, int]:
        """Return each episode that holds a phrase, with the first of its parts that does."""
        query = """
            SELECT json_group_array(json_array(episode, n)) FROM words JOIN parts ON n = words.rowid
            WHERE words MATCH ?
        """
        with self._lock:
            with_the_words = orjson.loads(self._db.execute(query, (phrase.query,)).fetchone()[0])
        found: dict[int, int] = {}
        for episode, part in sorted(with_the_words):
            # The index holds no signs, so brackets are looked for in the text itself.
            if episode not in found and (not phrase.has_brackets or self._hit(phrase, part)):
                found[episode] = part
        return found

    def hits(self, phrase: SearchPhrase, parts: Mapping[int, int]) -> dict[int, Hit | None]:
        """Quote the first match of some episodes, each from the part that `find` gave."""
        return {episode: self._hit(phrase, part) for episode, part in parts.items()}

    def _hit(self, phrase: SearchPhrase, part: int) -> Hit | None:
        with self._lock:
            (body,) = self._db.execute("SELECT passages FROM bodies WHERE n = ?", (part,)).fetchone()
        return phrase.first_hit(orjson.loads(zlib.decompress(body)))


def passages_of(events: Mapping[int, Event], requests: Mapping[int, Sequence[Message]]) -> list[Passage]:
    """Return each distinct text of a log and of the requests behind its replies, where it first stands."""
    first: dict[tuple[PassageKind, str], int] = {}
    for index, event in events.items():
        for message in requests.get(index, ()):
            first.setdefault(("prompts", message["content"]), index)
        for kind, text in _event_texts(event):
            first.setdefault((kind, text), index)
    return [Passage(index, kind, text) for (kind, text), index in first.items() if text]


def _event_texts(event: Event) -> list[tuple[PassageKind, str]]:
    if isinstance(event, Noted):
        return []
    if isinstance(event, Told):
        return [("prompts", event.text)]
    if isinstance(event, Asked):
        return [("prompts", event.instructions), ("prompts", event.text or "")]
    if isinstance(event, Reply):
        calls = [f"{call.name}({call.arguments})" for call in event.tool_calls]
        return [("messages", text) for text in (event.text, event.reasoning, *calls)]
    return [("messages", event.text)]


def _parts(passages: Sequence[Passage]) -> Iterator[list[Passage]]:
    part: list[Passage] = []
    size = 0
    for passage in passages:
        if part and size + len(passage.text) > _CHARACTERS_A_PART:
            yield part
            part, size = [], 0
        part.append(passage)
        size += len(passage.text)
    if part:
        yield part


def _joined(part: Sequence[Passage], kind: PassageKind) -> str:
    return _BETWEEN_PASSAGES.join(_spaced(passage.text) for passage in part if passage.kind == kind)


def _token_pattern(token: str, is_open: bool = False) -> str:
    if not (token.isascii() and token.isalnum()):
        return re.escape(token)
    return f"(?<![a-z0-9]){token}" + ("" if is_open else "(?![a-z0-9])")


def _spaced(text: str) -> str:
    return text if text.isascii() else _UNSPACED.sub(r" \1 ", text)
