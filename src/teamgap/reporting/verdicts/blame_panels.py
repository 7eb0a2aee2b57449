"""What the report and the viewer show of `blame`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace

from teamgap.core.events import Event, Reply
from teamgap.core.panels import Chart, Cite, Panel, Point, Rows, Value
from teamgap.core.wording import number, out_of, with_span
from teamgap.reporting.transcript import Entry
from teamgap.reporting.verdicts.blame import blamed_seats, blamed_turns, headline, sentences
from teamgap.stats.workflows.blame import Blame

BLAMED = "before and after the blamed reply"


def run_panels(blames: Sequence[Blame]) -> list[Panel]:
    """Return the episodes that were searched, and how often each seat and turn is blamed."""
    rows: list[list[Value]] = []
    for blame in blames:
        episode = Cite(f"{blame.env}, task {blame.instance}", blame.id, blame.event or 0)
        scores = [with_span(each) if each else "" for each in (blame.before_interval, blame.after_interval)]
        rows.append([episode, blame.condition, number(blame.score), headline(blame), *scores])
    columns = ["episode", "condition", "score", "answer", "expected before", "expected after"]
    counts: list[list[Value]] = []
    for env, searched in Counter(blame.env for blame in blames).items():
        found = [blame for blame in blames if blame.env == env and blame.outcome == "found"]
        counts += [[env, what, out_of(count, searched)] for what, count in blamed_seats(found) + blamed_turns(found)]
    return [
        Rows("Episodes searched", columns, rows),
        Rows("Blamed seats and turns", ["environment", "blamed", "episodes"], counts if len(blames) > 1 else []),
    ]


def blame_panels(blame: Blame, log: Mapping[int, Event]) -> list[Panel]:
    """Return one episode's curve, and links to its continuations."""
    return [_curve(blame, log), _continuations(blame)]


def marked(entries: Sequence[Entry], blame: Blame | None) -> list[Entry]:
    """Mark the blamed reply in a transcript. One that was passed on whole stands as the message that follows it."""
    if blame is None or blame.event is None:
        return list(entries)
    at = next((entry for entry in entries if entry.index - blame.event in (0, 1)), None)
    if at is None or at.seat != blame.seat_number:
        return list(entries)
    lost = replace(at, heading=f"{at.heading}: the episode was lost here", is_blamed=True, better=blame.alternative)
    return [lost if entry is at else entry for entry in entries]


def _curve(blame: Blame, log: Mapping[int, Event]) -> Chart:
    points = [Point("played on from here", each.kept, each.mean, each.low, each.high) for each in blame.curve]
    if blame.event is not None and blame.before_interval and blame.after_interval:
        kept = _replies_before(blame, blame.event, log)
        for x, side in ((kept, blame.before_interval), (kept + 1, blame.after_interval)):
            points.append(Point(BLAMED, x, side.mean, side.low, side.high))
    note = " ".join(sentences(blame))
    return Chart(f"Blame: {headline(blame)}", "lines", "replies kept", "expected score", points, note=note)


def _replies_before(blame: Blame, event: int, log: Mapping[int, Event]) -> int:
    """Count the searched replies before one, from the nearest point of the curve."""
    starts = [(each.event, each.kept) for each in blame.curve if each.event is not None and each.event <= event]
    start, kept = max(starts, default=(0, 0))
    return kept + sum(isinstance(each, Reply) for index, each in log.items() if start <= index < event)


def _continuations(blame: Blame) -> Rows:
    rows: list[list[Value]] = []
    for point in blame.curve:
        ranked = sorted(zip(point.scores, point.continuations, strict=True))
        ends = [Cite(number(score), episode, point.event or 0) for score, episode in (ranked[-1], ranked[0])]
        rows.append([str(point.kept), with_span(point), str(len(ranked)), *ends])
    return Rows("Continuations", ["replies kept", "expected score", "played", "best", "worst"], rows, folded=True)
