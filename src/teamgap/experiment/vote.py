"""Plays the control `solo-vote`, once the games that show the team's cost have been played."""

from collections.abc import Iterator, Sequence
from typing import Literal

from teamgap.core.environment import AnyEnvironment
from teamgap.core.plan import Plan
from teamgap.core.results import Result
from teamgap.core.wording import counted
from teamgap.experiment.rounds import Procedure, Round
from teamgap.experiment.sampling import Account
from teamgap.planning.voting import voting_rung
from teamgap.stats.cells import Cell, Cells, Team, by_variant, contrast
from teamgap.stats.intervals import ALPHA
from teamgap.stats.sequential import looked_interval
from teamgap.stats.vote import (
    CONTROL,
    FEWEST_INSTANCES,
    MOST_INSTANCES,
    SOLO_VOTE,
    AnswerOf,
    Vote,
    size_vote,
    tally,
    vote_plans,
)
from teamgap.stats.workflows.diagnosis import Amount, Control

_ABOUT = "comparing the team with one agent at the same cost"


def votes_of(env: AnyEnvironment, results: Sequence[Result]) -> Procedure[list[Vote]]:
    """Play the vote of each team among a plain run's results, on all their instances."""
    votes: list[Vote] = []
    plans: list[Plan] = []
    for own in by_variant(results).values():
        cells = Cells(own)
        for cell in cells.whole:
            if cell.label == env.gap.below and (found := _vote_and_games(env, cells, cell.team)):
                vote, games = found
                votes.append(vote.model_copy(update={"instances": [game.plan.instance for game in games]}))
                plans += _plans(games, vote.votes)
    if plans:
        yield Round(_ABOUT, CONTROL, plans)
    return votes


def control_of(
    env: AnyEnvironment, team: Team, ladder: Cells, account: Account, answer_of: AnswerOf, earlier: Control | None
) -> Procedure[Control]:
    """Set a team against the vote on the first instances of its ladder, with the calls that are left.

    The votes of an `earlier` command are stored, so they are counted again whatever the limit is now.
    """
    if voting_rung(env) is None:
        return Control(outcome="not-countable")
    found, together = _vote_and_games(env, ladder, team), ladder.get(env.gap.below, team)
    if found is None or together is None or account.halted:
        return Control(outcome="not-played")
    vote, games = found
    games, votes, always_same = games[:MOST_INSTANCES], vote.votes, False
    if votes > 1:
        fewest = min(FEWEST_INSTANCES, len(games))
        calls_a_game = max(1.0, sum(game.calls for game in games) / len(games))
        stored = len(earlier.vote.instances) if earlier and earlier.vote else 0
        affordable = int(account.left / calls_a_game / (votes - 1))
        if earlier and not earlier.always_same:
            affordable = max(affordable, stored)
        if not stored and account.left < fewest * calls_a_game:
            return Control(outcome="not-played", vote=vote)
        pairs = yield from _play(account, games[:fewest], 2)
        always_same = all(_is_same(first, second, answer_of) for first, second in pairs)
        if always_same:
            votes = 1
        elif affordable < fewest or account.halted:
            return Control(outcome="not-played", vote=vote)
        else:
            games = games[:affordable]
    cast = yield from _play(account, games, votes)
    vote.instances = [game.plan.instance for game in games]
    return _compare(together, Cell(SOLO_VOTE, [tally(each, team, answer_of) for each in cast]), vote, always_same)


def _vote_and_games(env: AnyEnvironment, cells: Cells, team: Team) -> tuple[Vote, list[Result]] | None:
    """Return a team's vote, and its best member's first solo game on each instance that the team played."""
    rung = voting_rung(env) or ""
    together, alone = cells.get(env.gap.below, team), cells.get(rung, cells.best_alone(team, rung))
    if together is None or alone is None or (vote := size_vote(together, alone)) is None:
        return None
    instances = {result.plan.instance for result in together.results}
    games = [game for game in alone.results if not game.plan.repeat and game.plan.instance in instances]
    return (vote, games) if games else None


def _plans(games: Sequence[Result], votes: int) -> Iterator[Plan]:
    for game in games:
        yield from vote_plans(game.plan, votes)


def _play(account: Account, games: Sequence[Result], votes: int) -> Procedure[list[Sequence[Result]]]:
    """Return each instance's votes."""
    plans = list(_plans(games, votes))
    played = yield from account.play(_ABOUT, CONTROL, plans, size=counted(len(games), "task"))
    return [played.results[start : start + votes] for start in range(0, len(played.results), votes)]


def _is_same(first: Result, second: Result, answer_of: AnswerOf) -> bool:
    return first.score is not None and second.score is not None and answer_of(first) == answer_of(second)


def _compare(together: Cell, voted: Cell, vote: Vote, always_same: bool) -> Control:
    advantage = contrast(together, voted, cap=1)
    if not advantage.differences:
        return Control(outcome="not-played", vote=vote)
    at_worst, at_best = (looked_interval(each, ALPHA / 2) for each in advantage.extremes)
    outcome: Literal["team-better", "vote-better", "open"] = "open"
    if at_worst.low > 0:
        outcome = "team-better"
    elif at_best.high < 0:
        outcome = "vote-better"
    amount = Amount.of(advantage, looked_interval(advantage.differences, ALPHA / 2))
    return Control(outcome=outcome, vote=vote, score=voted.mean_score(), advantage=amount, always_same=always_same)
