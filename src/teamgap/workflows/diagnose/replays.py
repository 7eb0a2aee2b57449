"""Finds the reply that decided each of many plays, another reply to the same request, and what the two are worth."""

from collections import Counter, deque
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, islice
from statistics import fmean, stdev

from teamgap.core.plan import Plan
from teamgap.core.results import CONTINUATION
from teamgap.core.stored_programs.names import lacks_a_response
from teamgap.experiment.rounds import Procedure
from teamgap.planning.cuts import Cut, playing_on
from teamgap.stats.workflows.locating import Sounding, Whereabouts, weigh_together
from teamgap.targets.continuations import Case, LogOf
from teamgap.workflows.diagnose.pairs import PlayPair
from teamgap.workflows.diagnose.stage import Stage

_FIRST_REPEAT = 3_000_000
"""Far from the repeats of `blame` and of a user's own forks."""
# The chances of winning that a search assumes after the deciding reply.
_ONCE_LOST, _ONCE_WON, _LEFT_TO_LUCK = 0.04, 0.9, 0.5
_MOST_TRIES_FOR_A_RIVAL = 5
_MANY_PAIRS = 14
"""With so many, one continuation from each reply will do. With fewer, there are two."""
_FIRST_SEARCHED = 6
"""These go ahead, since what they show makes the others' search short."""
# A round of the test for an earlier harm: its calls, and how many standard errors under a small lead end the test.
_LEAD_ROUNDS = ((120, 1), (120, 0), (200, 0), (140, 0))
_MOST_LEAD_DRAWS, _SMALL_LEAD = 70, 0.08
_ERRORS_OF_A_LEAD = 2.5
_DRAWS_A_WIN = 4
"""About so many continuations start from one won play."""
_CHECKING = "checking whether an earlier reply did the harm"


class Replays:
    def __init__(self, stage: Stage, log_of: LogOf) -> None:
        self._stage, self._log_of = stage, log_of
        self._drawn = Counter[tuple[str, Cut]]()
        self._whereabouts: list[Whereabouts] = []

    def examine(self, pairs: Sequence[PlayPair]) -> Procedure[None]:
        """Find where each play was settled, and measure what the reply there is worth."""
        new = [
            Whereabouts(pair.agents, len(pair.agents), pair.chance, _ONCE_WON if pair.searches_the_win else _ONCE_LOST)
            for pair in pairs
        ]
        for batch in (slice(_FIRST_SEARCHED), slice(_FIRST_SEARCHED, None)):
            self._whereabouts += new[batch]
            yield from self._locate(pairs[batch], new[batch], self._whereabouts)
        yield from self._measure(pairs)

    def was_behind_already(self, pairs: Sequence[PlayPair]) -> Procedure[bool]:
        """Return whether the lost plays were behind the won ones before the deciding replies.

        An agent that is left to guess settles a play that an earlier one has spoilt.
        """
        # Beside a searched win stands any lost play, which an earlier slip may have lost.
        pairs = [pair for pair in pairs if not pair.searches_the_win and pair.credit.share > 0]
        pairs = [pair for pair in pairs if set(pair.agents[: pair.point]) - {pair.agent}]
        if len(pairs) < 2:
            return False
        calls_a_draw, turns = 2 * fmean(len(pair.agents) - pair.point for pair in pairs), cycle(pairs)
        leads: list[float] = []
        wins = {pair: deque(pair.wins) for pair in pairs}
        for calls, doubt in _LEAD_ROUNDS:
            draws = max(2, min(_MOST_LEAD_DRAWS, round(calls / calls_a_draw)))
            yield from self._add_wins(wins, (len(leads) + draws) // _DRAWS_A_WIN)
            wanted, plans = list[PlayPair](), list[Plan]()
            for pair in islice(turns, draws):
                won = wins[pair][0]
                wins[pair].rotate(-1)
                plans += map(self._from, (won, pair.lost), pair.like_points_in(won, pair.lost))
                wanted.append(pair)
            results = yield from self._stage.play(_CHECKING, CONTINUATION, plans)
            for pair, *both in zip(wanted, results[::2], results[1::2], strict=True):
                pair.has_gaps |= any(map(lacks_a_response, both))
                ahead, behind = map(pair.win_of, both)
                leads.append(0.0 if ahead is None or behind is None else ahead - behind)
            error = stdev(leads) / len(leads) ** 0.5
            if len(leads) > len(wanted) and fmean(leads) > max(_SMALL_LEAD, _ERRORS_OF_A_LEAD * error):
                return True
            if fmean(leads) + doubt * error < _SMALL_LEAD:
                break
        return False

    def _add_wins(self, wins: dict[PlayPair, deque[Case]], enough: int) -> Procedure[None]:
        """Play the tasks anew. Their few won plays may all have been spoilt too, and won by a lucky guess."""
        plays = max(0, enough - sum(map(len, wins.values())))
        wanted = list(islice(cycle(sorted(wins, key=lambda pair: len(wins[pair]))), plays))
        plans = [self._from(pair.lost, 0) for pair in wanted]
        results = yield from self._stage.play(_CHECKING, CONTINUATION, plans)
        for pair, result in zip(wanted, results, strict=True):
            if result.score is not None and pair.win_of(result) == 1:
                wins[pair].appendleft(Case(pair.lost.target, result, result.score, self._log_of(result.plan.id)))

    def examine_earlier(self, pairs: Sequence[PlayPair]) -> Procedure[None]:
        """Look for an earlier reply in each lost play, after which it could still be won, but less often."""
        for pair in pairs:
            pair.start_over_before_its_reply()
        pairs = [pair for pair in pairs if pair.point]
        places = []
        for pair in pairs:
            chance = (1 + pair.chance) / 2
            places.append(Whereabouts(pair.agents[: pair.point], len(pair.agents), chance, chance * _LEFT_TO_LUCK))
        yield from self._locate(pairs, places, places)
        for _ in range(3):  # Luck hides more of what such a reply is worth.
            yield from self._measure(pairs)

    def _locate(
        self, pairs: Sequence[PlayPair], places: Sequence[Whereabouts], all_places: Sequence[Whereabouts]
    ) -> Procedure[None]:
        """Play on until each pair has a likely reply, and a rival to it or no hope of one."""
        tries = Counter[PlayPair]()
        while True:
            weigh_together(all_places)
            wanted = []
            for pair, place in zip(pairs, places, strict=True):
                pair.point = place.likeliest
                if (point := place.next_point()) is not None:
                    wanted.append((pair, place, point))
                elif not pair.rival and tries[pair] < _MOST_TRIES_FOR_A_RIVAL:
                    tries[pair] += 1
                    wanted.append((pair, place, pair.point))
            if not wanted:
                return
            plans = [self._from(pair.searched, point) for pair, _, point in wanted]
            results = yield from self._stage.play("finding the replies that decided lost plays", CONTINUATION, plans)
            for (pair, place, point), result in zip(wanted, results, strict=True):
                place.draws += 1
                pair.has_gaps |= lacks_a_response(result)
                if result.score is not None:
                    case = Case(pair.searched.target, result, result.score, self._log_of(result.plan.id))
                    place.soundings.append(Sounding(point, pair.take_in(case, point), pair.win_of(result) or 0.0))

    def _measure(self, pairs: Sequence[PlayPair]) -> Procedure[None]:
        draws = 1 if len(pairs) >= _MANY_PAIRS else 2
        wanted = [(pair, replies) for pair in pairs if (replies := pair.replies) for _ in range(draws)]
        plans = []
        for pair, replies in wanted:
            earlier = {step.reply.answers for step in pair.searched.steps[: pair.point]}
            plans += [self._on(case, case.cut_after(step, earlier)) for case, step in replies]
        results = yield from self._stage.play("measuring what each deciding reply costs", CONTINUATION, plans)
        for (pair, _), lost, won in zip(wanted, results[::2], results[1::2], strict=True):
            pair.has_gaps |= lacks_a_response(lost) or lacks_a_response(won)
            if lost.score is not None and won.score is not None:
                pair.after_lost.append(lost.score)
                pair.after_won.append(won.score)

    def _from(self, case: Case, point: int) -> Plan:
        return self._on(case, case.cut_at(point))

    def _on(self, case: Case, cut: Cut) -> Plan:
        """Return a continuation that has not been drawn yet."""
        plan = case.result.plan
        self._drawn[plan.id, cut] += 1
        return replace(playing_on(plan, cut), repeat=_FIRST_REPEAT + self._drawn[plan.id, cut])
