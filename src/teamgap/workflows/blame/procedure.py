"""Finds the reply at which an episode was lost, by playing on from chosen points."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import fmean

from teamgap.core.events import Event, wording_of
from teamgap.core.results import CONTINUATION, Result, Spend
from teamgap.core.wording import counted
from teamgap.experiment.rounds import Procedure, Round
from teamgap.stats.intervals import mean_interval
from teamgap.stats.workflows.blame import Alternative, Blame, BlameOutcome, CurvePoint, Reason, curve_point
from teamgap.stats.workflows.drops import LARGE_DROP, Draw, DropTest, search
from teamgap.targets.continuations import Case, LogOf, Step, steps_in

FIRST_DRAWS = 4
FEWEST_CONTINUATIONS = 2 * FIRST_DRAWS
"""So many copies of the episode, played from its start, show that its agents always reply alike."""


class _Unfinished(Exception):
    """A continuation is still to be played. Going on without it would send a resumed search down another path."""


def blame_of(case: Case, most_continuations: int, log_of: LogOf) -> Procedure[Blame]:
    """Search one episode, and return its record."""
    inquest = _Inquest(case, log_of)
    try:
        return (yield from inquest.run(most_continuations))
    except _Unfinished:
        return inquest.record("too-small", "stopped")


class _Inquest:
    def __init__(self, case: Case, log_of: LogOf) -> None:
        self._case, self._log_of = case, log_of
        self._played: list[tuple[Draw, Result]] = []
        self._numbers = Counter[Draw]()

    def run(self, most: int) -> Procedure[Blame]:
        yield from self._play([Draw(0)] * FIRST_DRAWS)
        if self._all_are_copies():
            yield from self._play([Draw(0)] * (FEWEST_CONTINUATIONS - FIRST_DRAWS))
        if self._all_are_copies():
            return self.record("no-single-message", "same-replies")
        scores: list[list[float]] = [[] for _ in range(len(self._case.steps) + 1)]
        scores[0] = [result.score for _, result in self._played if result.score is not None]
        if not scores[0]:
            return self.record("too-small", "unscored")
        batches = search(scores, most - len(self._played))
        try:
            draws = next(batches)
            while True:
                draws = batches.send((yield from self._play(draws)))
        except StopIteration as end:
            ending = end.value
        if isinstance(ending, DropTest):
            return self._found(ending)
        if ending != "no-large-drop":
            return self.record("too-small", ending)
        # A start from which the team can expect nearly a full score is not lost, however near the episode came to it.
        if mean_interval(scores[0]).high < min(self._case.score + LARGE_DROP, 1 - LARGE_DROP):
            return self.record("no-single-message", "lost-from-the-start")
        return self.record("no-single-message", "no-large-drop")

    def record(self, outcome: BlameOutcome, reason: Reason | None) -> Blame:
        plan, results = self._case.result.plan, [result for _, result in self._played]
        spend = sum((result.play + result.judging for result in results), Spend())
        ended = [result for result in results if not _is_unfinished(result)]
        return Blame(
            id=plan.id,
            env=plan.env,
            condition=plan.label,
            team=plan.team,
            instance=plan.instance,
            score=self._case.score,
            replies=len(self._case.steps),
            outcome=outcome,
            reason=reason,
            curve=self._curve(),
            continuations=len(ended),
            unscored=sum(result.score is None for result in ended),
            calls=spend.calls,
            cost=spend.cost,
        )

    def _play(self, draws: Sequence[Draw]) -> Procedure[list[float | None]]:
        plans = []
        for draw in draws:
            plans.append(self._case.continuation(draw, self._numbers[draw]))
            self._numbers[draw] += 1
        confirms = draws[0].confirms
        if confirms is None:
            aim = "looking for the turn that lost"
        else:
            aim = f"testing whether {self._case.turn_name(self._case.steps[confirms])} lost"
        about, size = f"{aim} episode {self._case.result.plan.id}", counted(len(self._played) + len(plans), "replay")
        played = yield Round(about, CONTINUATION, plans, size=size)
        self._played += zip(draws, played.results, strict=True)
        if any(map(_is_unfinished, played.results)):
            raise _Unfinished
        return [result.score for result in played.results]

    def _all_are_copies(self) -> bool:
        """Whether every continuation so far has the episode's own replies, word for word."""

        def replies(log: Mapping[int, Event]) -> Counter[tuple[int, str]]:
            return Counter((step.reply.seat, wording_of(step.reply)) for step in steps_in(log))

        own = replies(self._case.log)
        return all(replies(self._log_of(result.plan.id)) == own for _, result in self._played)

    def _curve(self) -> list[CurvePoint]:
        scored = defaultdict(list)
        for draw, result in self._played:
            # One that keeps later calls too begins from a state that is not on the log's own path.
            if result.score is not None and not result.plan.also_kept:
                scored[draw.point].append((result.plan.id, result.score))
        curve = []
        for point in sorted(scored):
            event = turn = None
            if point < len(self._case.steps):
                event, turn = self._case.steps[point].event, self._case.steps[point].turn
            curve.append(curve_point(point, event, turn, scored[point]))
        return curve

    def _found(self, trial: DropTest) -> Blame:
        step, target = self._case.steps[trial.reply], self._case.target
        before = mean_interval([score for score, _ in trial.pairs])
        after = mean_interval([score for _, score in trial.pairs])
        own = [(draw.point, result.plan.id) for draw, result in self._played if draw.confirms == trial.reply]
        found = {
            "event": step.event,
            "seat": target.agent_id(step.reply.seat),
            "seat_number": step.reply.seat,
            "turn": step.turn,
            "seat_name": target.agent_title(step.reply.seat),
            "turn_name": self._case.turn_name(step),
            "text": wording_of(step.reply),
            "before": before.mean,
            "after": after.mean,
            "before_interval": before,
            "after_interval": after,
            "drop": trial.drop(),
            "before_continuations": [episode for point, episode in own if point == trial.reply],
            "after_continuations": [episode for point, episode in own if point != trial.reply],
            "alternative": self._alternative(trial.reply, step),
        }
        return self.record("found", None).model_copy(update=found)

    def _alternative(self, point: int, step: Step) -> Alternative | None:
        """Return the other reply from this point that went on to score most."""
        others, scores_of = [], defaultdict(list)
        for draw, result in self._played:
            if draw.point != point or result.score is None:
                continue
            other = self._case.answer_to(step, self._log_of(result.plan.id))
            if other and (text := wording_of(other.reply)) != wording_of(step.reply):
                scores_of[text].append(result.score)
                others.append(Alternative(episode=result.plan.id, event=other.event, score=result.score, text=text))
        # A poor reply can win by luck. Of equal winners, take the wording that did best, counting in one loss for each.
        return max(
            (each for each in others if each.score > self._case.score),
            key=lambda each: (each.score, fmean([self._case.score, *scores_of[each.text]])),
            default=None,
        )


def _is_unfinished(result: Result) -> bool:
    return result.status in ("pending", "error")
