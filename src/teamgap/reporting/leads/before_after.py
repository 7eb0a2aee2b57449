"""One task, played without a fix and with it, step beside step."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from teamgap.core.panels import Cite
from teamgap.core.results import Result
from teamgap.core.text import as_text
from teamgap.core.traits import traits_of
from teamgap.reporting.excerpts import task_texts
from teamgap.reporting.leads.differences import Span, differences
from teamgap.reporting.requests import Part, entry_of, parts_of
from teamgap.reporting.transcript import Entry, stored_entries
from teamgap.store.reader import Store
from teamgap.store.traces import stored_requests

_FIRST_ROWS, _LAST_ROWS = 8, 4


class Pair(NamedTuple):
    """Two plays of one task that differ only by the fix."""

    without: Result
    fixed: Result

    @property
    def gain(self) -> float:
        return min(1, self.fixed.score or 0) - min(1, self.without.score or 0)


class _Step(NamedTuple):
    entry: Entry
    request: tuple[Part, ...]
    agent: str


class Side(NamedTuple):
    heading: str
    spans: Sequence[Span]
    cite: Cite | None = None


@dataclass(frozen=True)
class Row:
    """One step of each play, of which one may be missing; or a stretch that both share; or one that is left out."""

    without: Side | None = None
    fixed: Side | None = None
    alike: Sequence[Side] = ()
    left_out: int = 0


@dataclass(frozen=True)
class BeforeAndAfter:
    pair: Pair
    task: Sequence[Part]
    rows: Sequence[Row]
    better: int
    worse: int
    pairs: int

    def cites(self) -> Iterator[Cite]:
        yield from (Cite("", result.plan.id) for result in self.pair)
        yield from (side.cite for row in self.rows for side in (row.without, row.fixed) if side and side.cite)


def pairs_among(results: Sequence[Result], plain: str, is_fixed: Callable[[Result], bool]) -> list[Pair]:
    def play_of(result: Result) -> object:
        return result.plan.instance_key, result.plan.repeat, result.plan.swapped

    scored = [each for each in results if each.score is not None]
    plains = {play_of(each): each for each in scored if each.plan.label == plain}
    return [Pair(plains[play_of(each)], each) for each in scored if is_fixed(each) and play_of(each) in plains]


def before_and_after(store: Store, pairs: Sequence[Pair]) -> BeforeAndAfter | None:
    """Show the pair that gained most, and of those the shortest."""
    gains = [pair.gain for pair in pairs]
    if max(gains, default=0) <= 0:
        return None
    pair = max(pairs, key=lambda each: (each.gain, -each.without.calls - each.fixed.calls))
    steps = [_steps(store, result) for result in pair]
    rows = _rows(pair, *steps)
    if (between := len(rows) - _FIRST_ROWS - _LAST_ROWS) > 1:
        left_out = sum(len(row.alike) or 1 for row in rows[_FIRST_ROWS : _FIRST_ROWS + between])
        rows[_FIRST_ROWS:-_LAST_ROWS] = [Row(left_out=left_out)]
    answers = [result.grade.detail.get("answer") for result in pair]
    last_replies = [own[-1].entry.text if own else None for own in steps]
    if not traits_of(pair.fixed.plan.team).is_seated_by_user and None not in answers and answers != last_replies:
        rows.append(Row(*_texts("The program's answer", *map(as_text, answers))))
    better, worse = sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains)
    return BeforeAndAfter(pair, task_texts(store, pair.without), rows, better, worse, len(pairs))


def _steps(store: Store, result: Result) -> list[_Step]:
    """Return what was said and told. A game's private replies are left out: its lines say what came of them."""
    events = store.events(result.plan.id, prompt_at=-1)
    calls = stored_requests(store, result.plan, events)
    names = store.metadata.seat_names(result.plan.env)
    sent = {entry_of(call, events): (tuple(parts_of(call)), names[call.agent]) for call in calls}
    kinds = ("said", "told", "reply") if calls else ("said", "told")
    shown = [entry for entry in stored_entries(store, result.plan, events) if entry.kind in kinds]
    return [_Step(entry, *sent.get(entry.index, ((), ""))) for entry in shown]


def _rows(pair: Pair, without: Sequence[_Step], fixed: Sequence[_Step]) -> list[Row]:
    rows: list[Row] = []
    said, sent = "", set[tuple[str, str]]()
    for one, other in _aligned(without, fixed):
        if one and other and one.agent == other.agent and one.request != other.request:
            requests = _requests(one, other)
            # A request holds the replies before it and the agent's earlier requests, and so their differences again.
            marked = [span.text.strip() for side in requests for span in side.spans if span.differs]
            if new := {(one.agent, text) for text in marked if text not in said} - sent:
                sent |= new
                rows.append(Row(*requests))
        texts = _text(one), _text(other)
        spans = differences(*texts)
        left, right = _side(pair.without, one, spans[0]), _side(pair.fixed, other, spans[1])
        if not (one and other and left and _content(one) == _content(other)):
            said += "\n".join(texts)
            rows.append(Row(left, right))
        elif rows and rows[-1].alike:
            rows[-1] = Row(alike=[*rows[-1].alike, left])
        else:
            rows.append(Row(alike=[left]))
    return rows


def _aligned(without: Sequence[_Step], fixed: Sequence[_Step]) -> Iterator[tuple[_Step | None, _Step | None]]:
    matcher = SequenceMatcher(None, list(map(_content, without)), list(map(_content, fixed)), autojunk=False)
    for _, start, end, other_start, other_end in matcher.get_opcodes():
        yield from zip_longest(without[start:end], fixed[other_start:other_end])


def _text(step: _Step | None) -> str:
    if step is None:
        return ""
    return step.entry.text


def _content(step: _Step) -> object:
    return step.entry.kind, step.entry.seat, step.entry.text


def _requests(one: _Step, other: _Step) -> tuple[Side, Side]:
    """Show the parts of two requests that differ."""

    def own_parts(step: _Step, rest: _Step) -> str:
        return "\n\n".join(f"[{part.title}]\n{part.text}" for part in step.request if part not in rest.request)

    return _texts(f"What differs in the request to {one.agent}", own_parts(one, other), own_parts(other, one))


def _texts(heading: str, without: str, fixed: str) -> tuple[Side, Side]:
    spans = differences(without, fixed)
    return Side(heading, spans[0]), Side(heading, spans[1])


def _side(result: Result, step: _Step | None, spans: Sequence[Span]) -> Side | None:
    if step is None:
        return None
    return Side(step.entry.heading, spans, Cite("", result.plan.id, step.entry.index))
