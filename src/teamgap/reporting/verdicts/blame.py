"""Words where episodes were lost."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from teamgap.core.events import Asked, Event, Reply, Returned, Said, Told, seen_by
from teamgap.core.wording import counted, dollars
from teamgap.reporting.verdicts.verdict import Verdict, in_points, points
from teamgap.reporting.wording import without_its_middle
from teamgap.stats.workflows.blame import Blame
from teamgap.stats.workflows.drops import LARGE_DROP

_MOST_TOLD, _MOST_CHARACTERS = 3, 1200
_WHY_NONE = {
    "lost-from-the-start": "Played again from its start, it does little better, and no message lowers its expected "
    f"score by {in_points(LARGE_DROP)} points or more.",
    "no-large-drop": f"No message lowers its expected score by {in_points(LARGE_DROP)} points or more.",
    "same-replies": "Every continuation gave the same replies as the episode, word for word, so nothing can be learnt "
    "by playing on. Play it with agents that vary, such as at a temperature above 0.",
    "limit": "The limit was reached before the answer was clear. To go on, raise --max-continuations.",
    "unconfirmed": "Three messages looked likely in turn, and fresh continuations confirmed none of them.",
    "unscored": "None of its first continuations got a score.",
    "stopped": "Play stopped before the answer was clear. To go on, run the same command again.",
}


def blame_verdict(blames: Sequence[Blame]) -> Verdict:
    """Sum up what `blame` found, and name the reply with the largest drop."""
    outcomes = Counter(each.outcome for each in blames)
    standing = f"A reply is shown to be to blame in {outcomes['found']} of {counted(len(blames), 'episode')} searched."
    if outcomes["too-small"]:
        standing += f" In {outcomes['too-small']}, too little was played to tell."
    if clearest := clearest_of(blames):
        said = f"In {clearest.env}, task {clearest.instance} was {headline(clearest)}."
        return Verdict(standing, said, "loss", notes=sentences(clearest))
    reasons = list(dict.fromkeys(_WHY_NONE[each.reason] for each in blames if each.reason))
    return Verdict(standing, "No reply is named.", notes=reasons)


def clearest_of(blames: Sequence[Blame]) -> Blame | None:
    found = [each for each in blames if each.outcome == "found"]
    return max(found, key=lambda each: each.drop.mean if each.drop else 0, default=None)


def headline(blame: Blame) -> str:
    if blame.outcome == "found":
        return f"lost in {blame.turn_name}, by {blame.seat_name}"
    if blame.reason == "lost-from-the-start":
        return "no single message: it was lost from the start"
    if blame.reason == "same-replies":
        return "its agents always give the same reply"
    return "no single message" if blame.outcome == "no-single-message" else "too few continuations to tell"


def sentences(blame: Blame) -> list[str]:
    """Return the evidence for a record's headline, and what it took."""
    if blame.reason:
        said = [_WHY_NONE[blame.reason]]
        if blame.curve and blame.curve[0].kept == 0 and blame.reason != "same-replies":
            said.append(f"Played again from the start, it scores {points(blame.curve[0])}.")
    else:
        said = list(_drop_in_words(blame))
    cost = "at an unknown cost" if blame.cost is None else f"for {dollars(blame.cost)}"
    said.append(f"It took {counted(blame.continuations, 'continuation')} and {counted(blame.calls, 'call')}, {cost}.")
    if blame.unscored:
        said.append(f"Left out for having no score: {counted(blame.unscored, 'continuation')}.")
    return said


def _drop_in_words(blame: Blame) -> Iterator[str]:
    if blame.before_interval and blame.after_interval and blame.drop:
        before, after = points(blame.before_interval), points(blame.after_interval)
        yield f"Played on from just before that reply, it scores {before}, and from just after it, {after}."
        yield f"That is a drop of {points(blame.drop)}, on {counted(blame.drop.n, 'fresh play')} from each side."


def quotations(blame: Blame, log: Mapping[int, Event]) -> Iterator[tuple[str, str]]:
    """Yield a title and a text for what the blamed seat had been told, what it said, and what would have won."""
    if blame.event is None or blame.seat_number is None:
        return
    told = told_before(log, blame.event, blame.seat_number)
    if told:
        yield f"What {blame.seat_name} had last been told", "\n".join(map(_quoted, told[-_MOST_TOLD:]))
    yield f"Its reply in {blame.turn_name}", _quoted(blame.text)
    if other := blame.alternative:
        title = f"Another reply from the same point, which went on to score {in_points(other.score)} points"
        yield f"{title} (episode {other.episode})", _quoted(other.text)


def told_before(log: Mapping[int, Event], reply: int, seat: int) -> list[str]:
    """Return the texts that reached a seat between its last reply and this one."""
    told: list[str] = []
    for index, event in log.items():
        if index >= reply or not seen_by(event, seat):
            continue
        if isinstance(event, Reply):
            told = []
        elif isinstance(event, Said) and event.seat != seat:
            told.append(f"{event.name}: {event.text}")
        elif isinstance(event, Returned):
            told.append(f"{event.tool}: {event.text}")
        elif isinstance(event, Asked) and event.text:
            # A fresh prompt holds all that the seat is sent but its tools' results.
            told = [text for text in told if text.partition(": ")[2] not in event.text] + [event.text]
        elif isinstance(event, Told):
            told.append(event.text)
    return told


def tally(blames: Sequence[Blame]) -> list[str]:
    """Count the blamed seats and turns, in each environment that has several records."""
    lines = []
    for env, episodes in Counter(blame.env for blame in blames).items():
        found = [blame for blame in blames if blame.env == env and blame.outcome == "found"]
        if episodes < 2:
            continue
        lines.append(f"{env}: a message is named in {len(found)} of {episodes} episodes.")
        if found:
            seats, turns = blamed_seats(found), blamed_turns(found)
            lines.append("  By agent: " + ", ".join(f"{seat} ({count})" for seat, count in seats))
            lines.append("  By turn: " + ", ".join(f"{turn} ({count})" for turn, count in turns))
    return lines


def blamed_seats(found: Sequence[Blame]) -> list[tuple[str, int]]:
    """Return how often each seat is blamed, the most often first."""
    return Counter(str(blame.seat_name) for blame in found).most_common()


def blamed_turns(found: Sequence[Blame]) -> list[tuple[str, int]]:
    """Return how often each turn is blamed, the earliest first."""
    in_order = sorted(found, key=lambda blame: blame.turn or 0)
    return list(Counter(str(blame.turn_name) for blame in in_order).items())


def _quoted(text: str | None) -> str:
    return without_its_middle(text or "(empty)", _MOST_CHARACTERS)
