"""Says how a losing reply differs from a winning reply to the same request.

It compares their tools, values and sequels. No rule here reads what a sentence means.
"""

import json
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from teamgap.core.events import Asked, Event, Reply, Returned, Said, Told, seen_by, wording_of
from teamgap.core.patterns import Pattern, Source
from teamgap.stats.workflows.diagnosis import DecidingRequest, QuotedReply
from teamgap.targets.continuations import Case, Step, steps_in
from teamgap.workflows.diagnose.pairs import PlayPair

_WORD = re.compile(r"\d+(?:[.,:]\d+)*|[^\W\d]{3,}")
_MOST_WORDS_OF_A_CHOICE = 4
_LEAST_SHARE = 0.5
_MOST_OVERLAP_OF_UNLIKE = 0.85


@dataclass(frozen=True)
class Turn:
    """A reply, with what came before it and after it in its play."""

    reply: Reply
    earlier: Sequence[Reply] = ()
    later: Sequence[Reply] = ()
    has_crashed: bool = False

    @classmethod
    def at(cls, case: Case, step: Step) -> "Turn":
        steps = steps_in(case.log)
        earlier = [each.reply for each in steps if each.event < step.event]
        later = [each.reply for each in steps if each.event > step.event]
        return cls(step.reply, earlier, later, bool(case.result.grade.metrics.get("program_failed")))

    @property
    def tools(self) -> list[str]:
        return sorted({call.name for call in self.reply.tool_calls})

    @property
    def words(self) -> set[str]:
        return words_in(wording_of(self.reply))

    @property
    def next_seats(self) -> list[int]:
        return [reply.seat for reply in self.later]

    @property
    def speakers(self) -> list[int]:
        """Who spoke in the play, in no order."""
        return sorted(reply.seat for reply in (*self.earlier, self.reply, *self.later))

    @property
    def is_said_again(self) -> bool:
        return any(each.seat == self.reply.seat and _are_alike(each, self.reply) for each in self.earlier)


def words_in(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def pattern_of(lost: Turn, won: Turn, sent: set[str]) -> Pattern:
    """`sent` are the words that the agent had in front of it."""
    if _is_malformed(lost, won):
        return "bad-format"
    if _goes_back(lost, won):
        return "repeats"
    if _ends_sooner(lost, won):
        return "stops-early"
    if _overturns(lost, won):
        return "changes-answer"
    if lost.tools != won.tools or _goes_elsewhere(lost, won):
        return "wrong-choice"
    dropped, added = won.words - lost.words, lost.words - won.words
    # A number that the winning play has too, such as an order's, is no other value.
    elsewhere = {word for reply in (*won.earlier, *won.later) for word in words_in(wording_of(reply))}
    if _numbers(dropped) and _numbers(added - elsewhere):
        return "changes-answer"
    is_brief = max(len(lost.words), len(won.words)) <= _MOST_WORDS_OF_A_CHOICE
    if is_brief and lost.later and dropped and added and not _numbers(dropped):
        return "wrong-choice"
    if _numbers(dropped) or len(dropped & sent) > len(added & sent):
        return "leaves-out"
    return "changes-answer" if dropped & sent or not lost.later else "other"


def _is_malformed(lost: Turn, won: Turn) -> bool:
    if not wording_of(lost.reply).strip() or not all(_is_json(call.arguments) for call in lost.reply.tool_calls):
        return True
    if lost.tools != won.tools:
        return False
    return (_is_json(won.reply.text) and not _is_json(lost.reply.text)) or (lost.has_crashed and not lost.later)


def _goes_back(lost: Turn, won: Turn) -> bool:
    """Whether the loser alone repeats itself, or hands on to an agent that has had its turn."""
    if won.is_said_again:
        return False
    if lost.is_said_again:
        return True
    had_a_turn = {reply.seat for reply in lost.earlier} - {lost.reply.seat}
    is_sent_back = bool(had_a_turn.intersection(lost.next_seats[:1]))
    return is_sent_back and not had_a_turn.intersection(won.next_seats[:1]) and not _overturns(lost, won)


def _ends_sooner(lost: Turn, won: Turn) -> bool:
    if won.tools and not lost.tools:
        return True
    skipped = len(won.next_seats) - len(lost.next_seats)
    is_the_rest = skipped > 0 and won.next_seats[skipped:] == lost.next_seats
    return is_the_rest and _goes_elsewhere(lost, won)


def _goes_elsewhere(lost: Turn, won: Turn) -> bool:
    """Whether another agent comes next. Parallel calls end in any order, so order alone is no sign."""
    return lost.next_seats[:1] != won.next_seats[:1] and lost.speakers != won.speakers


def _overturns(lost: Turn, won: Turn) -> bool:
    """Whether a teammate had given the winning answer already, and the play then ended with another."""
    right, wrong = (words_in(wording_of([turn.reply, *turn.later][-1])) for turn in (won, lost))
    before = [words_in(wording_of(reply)) for reply in lost.earlier if reply.seat != lost.reply.seat]
    if won.tools or not before:
        return False
    if values := _numbers(right - wrong):
        return bool(_numbers(wrong - right)) and values <= before[-1]
    # The winner lets the teammate's words stand, and the loser has them written anew.
    return len(won.later) < len(lost.later) and lost.next_seats[0] == lost.earlier[-1].seat and not lost.tools


def _are_alike(one: Reply, other: Reply) -> bool:
    first, second = words_in(wording_of(one)), words_in(wording_of(other))
    return bool(first) and len(first & second) / len(first | second) > _MOST_OVERLAP_OF_UNLIKE


def _numbers(words: set[str]) -> set[str]:
    return {word for word in words if word[0].isdigit()}


def _is_json(text: str) -> bool:
    try:
        return isinstance(json.loads(text), dict | list)
    except (ValueError, RecursionError):
        return False


def _sent_to(log: Mapping[int, Event], step: Step) -> dict[Source, set[str]]:
    sent: dict[Source, set[str]] = {"tool": set(), "request": set()}
    for index, event in log.items():
        if index < step.event and isinstance(event, Told | Said | Asked | Returned) and seen_by(event, step.reply.seat):
            sent["tool" if isinstance(event, Returned) else "request"] |= words_in(event.text or "")
    return sent


def deciding_requests(pairs: Sequence[PlayPair], seat: int | str) -> list[DecidingRequest]:
    """Return the requests at which these plays were decided: the costliest pattern first, and the shortest of it."""
    found, weights = [], defaultdict[Pattern, float](float)
    for pair in pairs:
        if pair.replies is None or pair.credit.share < _LEAST_SHARE:
            continue
        losing, winning = pair.replies
        lost, won, sent = Turn.at(*losing), Turn.at(*winning), _sent_to(losing.case.log, losing.step)
        pattern = pattern_of(lost, won, sent["tool"] | sent["request"])
        source: Source | None = None
        if pattern == "leaves-out":
            source = "tool" if (won.words - lost.words) & (sent["tool"] - sent["request"]) else "request"
        request = DecidingRequest(
            seat=seat,
            task=pair.credit.task,
            lost=_quoted(*losing, pair.after_lost),
            won=_quoted(*winning, pair.after_won),
            pattern=pattern,
            left_out_of=source,
        )
        found.append(request)
        # A rare slip on an easy task is searched as often as the habit that loses a hard one.
        weights[pattern] += 1 - pair.chance
    return sorted(found, key=lambda each: (-weights[each.pattern], each.pattern, len(each.won.text + each.lost.text)))


def _quoted(case: Case, step: Step, scores: Sequence[float]) -> QuotedReply:
    return QuotedReply(episode=case.result.plan.id, event=step.event, text=wording_of(step.reply), score=fmean(scores))
