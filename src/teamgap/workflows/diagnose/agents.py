"""Finds the agent that loses a team's tasks: by replay where they are sometimes won, and else by swapping it."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from teamgap.core.plan import Plan
from teamgap.core.results import Result
from teamgap.core.stored_programs.names import SIMULATED_USER, lacks_a_response
from teamgap.experiment.plays import in_turn
from teamgap.experiment.rounds import CutShort, Procedure
from teamgap.experiment.screening import Candidate
from teamgap.experiment.subject import Subject
from teamgap.stats.cells import Cell, Contrast, contrast
from teamgap.stats.intervals import ALPHA
from teamgap.stats.measurable import measured
from teamgap.stats.sequential import looked_interval
from teamgap.stats.workflows.agents import agent_losses, by_chance, is_at_fault
from teamgap.stats.workflows.diagnosis import MATTERS, NEGLIGIBLE, AgentLoss, Amount
from teamgap.targets.continuations import Case, LogOf
from teamgap.targets.target import AnyTarget
from teamgap.workflows.diagnose.pairs import PlayPair, agents_in
from teamgap.workflows.diagnose.replays import Replays
from teamgap.workflows.diagnose.stage import Stage


class Effort(NamedTuple):
    calls: int
    """About so many go on playing every task alike, within the bounds below."""
    fewest: int
    most: int
    """The plays of each task."""
    examined: int
    """The most of a task's plays that are searched."""

    def plays_of_each(self, tasks: int, calls_a_play: float) -> int:
        return max(self.fewest, min(self.most, round(self.calls / max(1, calls_a_play) / tasks)))


EFFORTS = (Effort(800, 2, 4, 1), Effort(1300, 4, 7, 2), Effort(2500, 7, 12, 3))
"""They are made in turn, until an agent is named or none can be. No limit changes them, so a larger one goes on."""
MOST_TASKS, _TASKS_BEFORE_A_SWAP = 40, 12
MORE_PLAYS_FOR_A_WIN = 4
REPEAT, SWAP = "repeat", "swap"
_TASKS_FOR_EVERY_SWAP = 6
_FIRST_SWAP_REPEAT = 500
_LOSS_WORTH_MORE_PLAYS = 0.07
_RARELY_WON = 0.45


@dataclass
class AgentSearch:
    target: AnyTarget
    subject: Subject
    stage: Stage
    log_of: LogOf
    swaps: Mapping[str, Candidate]
    """For each agent, the team with a stronger player in its place."""
    plays: dict[int, list[Result]] = field(default_factory=dict)
    """The plain team's scored plays, by the task's place."""
    plays_of_each: int = 0
    """A task that none of these won is played a few times more."""
    pairs: list[PlayPair] = field(default_factory=list)
    losses: list[AgentLoss] = field(default_factory=list)
    named: str | None = None
    left_to_guess: str | None = None
    is_finished: bool = False
    best_swap: Amount | None = None
    unanswered: set[int] = field(default_factory=set)
    """The places of tasks with a play that lacked a recorded response. Their other plays are no fair sample."""

    def run(self) -> Procedure[None]:
        with suppress(CutShort):
            if not self.target.approach.replay_leads:
                yield from self._play_each(_TASKS_BEFORE_A_SWAP, 1)
                yield from self._swap()
            if not self.named:
                yield from self._replay()
            if not self.named and self.never_won_loss >= MATTERS:
                yield from self._swap()
            self.is_finished = True

    @property
    def scores(self) -> dict[str, list[float]]:
        """Of each task's plays."""
        return {own[0].plan.instance: list(map(_score, own)) for own in self.plays.values()}

    @property
    def never_won_loss(self) -> float:
        return fmean([1 - max(own) for own in self.scores.values()] or [0])

    @property
    def loss_by_chance(self) -> float:
        return fmean([by_chance(own) for own in self.scores.values()] or [0])

    @property
    def losing_places(self) -> list[int]:
        return [place for place, own in self.plays.items() if any((each.score or 0) < 1 for each in own)]

    def _replay(self) -> Procedure[None]:
        replays = Replays(self.stage, self.log_of)
        for effort in EFFORTS:
            is_first = effort is EFFORTS[0]
            yield from self._repeat(effort)
            if is_first and self.never_won_loss > 2 * self.loss_by_chance:
                yield from self._swap()
            if self.named or self.loss_by_chance < (MATTERS if is_first else NEGLIGIBLE):
                return
            new = [pair for own in self.plays.values() for pair in self._new_pairs(own, effort.examined)]
            yield from replays.examine(new)
            self.pairs += new
            while suspect := self._suspect():
                own = [pair for pair in self.pairs if pair.credit.agent == suspect]
                if (yield from replays.was_behind_already(own)):
                    self.left_to_guess = suspect
                    yield from replays.examine_earlier(own)
                elif self._suspect() != suspect:
                    continue  # Some of those plays lacked a recorded response.
                elif suspect == SIMULATED_USER:
                    break
                else:
                    self.named = suspect
                    return
            leader = next((each.loss.mean or 0 for each in self.losses if each.name != SIMULATED_USER), 0)
            if not is_first and leader < _LOSS_WORTH_MORE_PLAYS:
                return

    def _repeat(self, effort: Effort) -> Procedure[None]:
        if not self.plays:
            yield from self._play_each(_TASKS_BEFORE_A_SWAP, 1)
        calls_a_play = fmean([own[0].calls for own in self.plays.values()] or [1])
        yield from self._play_each(MOST_TASKS, effort.plays_of_each(len(self._places(MOST_TASKS)), calls_a_play))
        for repeat in range(self.plays_of_each, self.plays_of_each + MORE_PLAYS_FOR_A_WIN):
            if not self.loss_by_chance and repeat > self.plays_of_each + 1:
                return
            unwon = [place for place, own in self.plays.items() if _is_alike_and_lost(own)]
            yield from self._add(self.subject.plans(unwon, [self.subject.plain], repeat), self.plays)

    def _places(self, most: int) -> range:
        return range(min(most, self.subject.available or most))

    def _play_each(self, tasks: int, plays: int) -> Procedure[None]:
        places, scored = self._places(tasks), dict[int, list[Result]]()
        yield from self._add(in_turn(self.subject, places, range(len(places) * plays), [self.subject.plain]), scored)
        # A further play of an earlier effort may be a task's only win.
        for place, own in self.plays.items():
            scored.setdefault(place, []).extend(each for each in own if each.plan.repeat >= plays)
        self.plays, self.plays_of_each = (
            {place: own for place, own in scored.items() if own and place not in self.unanswered},
            plays,
        )

    def _add(self, plans: Sequence[Plan], plays: dict[int, list[Result]]) -> Procedure[None]:
        for result in (yield from self.stage.play("finding which tasks are sometimes lost", REPEAT, plans)):
            place = self.subject.place_of(result.plan.instance)
            if lacks_a_response(result):
                self.unanswered.add(place)
            if place in self.unanswered:
                plays.pop(place, None)
            elif result.score is not None and result not in plays.get(place, ()):
                plays.setdefault(place, []).append(result)

    def _new_pairs(self, plays: Sequence[Result], most: int) -> list[PlayPair]:
        """Return what is left to search of one task's plays."""
        best = max(map(_score, plays))
        lost = [each for each in plays if _score(each) < best - MATTERS]
        if not lost:
            return []
        losses = [case for case in map(self._case, lost) if case.steps]
        wins = [case for case in (self._case(each) for each in plays if _score(each) == best) if case.steps]
        if not wins or not losses:
            return []
        chance = (len(plays) - len(lost) + 0.75) / (len(plays) + 1.5)
        if chance < _RARELY_WON:
            found = [PlayPair(losses[0], [*wins[first:], *wins[:first]], chance, True) for first in range(len(wins))]
        else:
            found = [PlayPair(case, wins, chance, False) for case in losses]
        known = [pair.searched.result for pair in self.pairs if pair.credit.task == plays[0].plan.instance]
        return [pair for pair in found if pair.searched.result not in known][: max(0, most - len(known))]

    def _case(self, result: Result) -> Case:
        return Case(self.target, result, _score(result), self.log_of(result.plan.id))

    def _suspect(self) -> str | None:
        """Work out each agent's loss, and return the one that is shown to be at fault, or else a user who is."""
        seen = (agent for pair in self.pairs for case in (pair.wins[0], pair.lost) for agent in agents_in(case))
        self.losses = agent_losses(dict.fromkeys(seen), self.scores, (pair.credit for pair in self.pairs))
        leaders = [each for each in self.losses if each.name != SIMULATED_USER][:1] + self.losses[:1]
        return next((each.name for each in leaders if is_at_fault(each.loss)), None)

    def _swap(self) -> Procedure[None]:
        """Try each swap on a few losing tasks, and measure the best on fresh plays of all tasks."""
        if self.best_swap or not self.swaps or not self.losing_places:
            return
        worst = sorted(self.losing_places, key=lambda place: fmean(each.score or 0 for each in self.plays[place]))
        few = yield from self._gains(list(self.swaps), worst[:_TASKS_FOR_EVERY_SWAP], 0)
        best = max(few, key=lambda agent: fmean(few[agent].differences or [0]))
        loss = Amount.of(few[best], few[best].interval())
        if (loss.mean or 0) > MATTERS:
            gain = (yield from self._gains([best], list(self.plays), _FIRST_SWAP_REPEAT))[best]
            # A team that always plays a task alike would repeat the plays that chose this swap.
            level = ALPHA / 2 / len(self.swaps)
            loss = Amount.of(gain, looked_interval(gain.extremes[0], level) if gain.differences else None)
            if is_at_fault(loss):
                others = [each for each in self.losses if each.name != best]
                self.named, self.losses = best, [AgentLoss(name=best, loss=loss, shown_by="swap"), *others]
        self.best_swap = loss

    def _gains(self, agents: Sequence[str], places: Sequence[int], repeat: int) -> Procedure[dict[str, Contrast]]:
        plains = self.subject.plans(places, [self.subject.plain], repeat)
        swapped = [plan for plain in plains for agent in agents for plan in self.swaps[agent].plans(plain)]
        plans = list({plan.id: plan for plan in (*plains, *swapped)}.values())
        results = list(measured((yield from self.stage.play("trying a stronger stand-in for each agent", SWAP, plans))))

        def cell(label: str) -> Cell:
            return Cell(label, [each for each in results if each.plan.label == label])

        return {agent: contrast(cell(self.swaps[agent].label), cell(self.subject.plain), cap=1) for agent in agents}


def _score(result: Result) -> float:
    """A score above 1 counts as 1."""
    return min(1.0, result.score or 0)


def _is_alike_and_lost(plays: Sequence[Result]) -> bool:
    scores = list(map(_score, plays))
    return max(scores) < 1 and max(scores) - min(scores) <= MATTERS
