"""Searches a noisy curve for the step at which it drops, and confirms that step. docs/methods.md gives the method.

Point k is the episode with its first k replies kept, so reply k lies between points k and k + 1.
"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import TYPE_CHECKING, Literal, NamedTuple

from teamgap.stats.intervals import Interval
from teamgap.stats.sequential import Looks, looked_interval

if TYPE_CHECKING:
    import numpy as np

LARGE_DROP = 0.25
TYPICAL_CONTINUATIONS = 100
_LEVELS = (0.02, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.98)
# What is expected of a whole curve before it is seen: jumps down, jumps up, and steps to the next level.
_FALLS, _RISES, _DRIFTS = 1.0, 0.2, 1.0
_POINTS_A_BATCH, _DRAWS_A_POINT = 2, 2
_MOST_WEIGHT = 4.0
# The chances of a large drop at which a confirmation begins and pauses, and at which the search gives up.
_WORTH_CONFIRMING, _WORTH_GOING_ON, _RULED_OUT = 0.45, 0.3, 0.03
_ERRORS = (0.025, 0.015, 0.01)
"""The chance of wrongly confirming each candidate. They add up to 5%."""
_FIRST_PAIRS, _MORE_PAIRS, _HORIZON = 6, 3, 15
_DRAWS_AT_THE_START = 12


class Draw(NamedTuple):
    """One continuation to play."""

    point: int
    confirms: int | None = None
    """The reply whose confirmation it belongs to."""


@dataclass
class DropTest:
    """The confirmation of one reply, on pairs of continuations that played no part in choosing it."""

    reply: int
    error: float
    pairs: list[tuple[float, float]] = field(default_factory=list)
    """The score before the reply, and after it."""
    looks: Looks = field(default_factory=lambda: Looks(horizon=_HORIZON))

    def next_draws(self) -> list[Draw]:
        pairs = _MORE_PAIRS if self.pairs else _FIRST_PAIRS
        return [Draw(self.reply, self.reply), Draw(self.reply + 1, self.reply)] * pairs

    def add(self, scores: Sequence[float | None]) -> None:
        for before, after in zip(scores[::2], scores[1::2], strict=True):
            if before is not None and after is not None:
                self.pairs.append((before, after))
        if len(self.pairs) > self.looks.last:
            self.looks = self.looks.then(len(self.pairs))

    def drop(self) -> Interval:
        return looked_interval([before - after for before, after in self.pairs], self.looks.level(self.error))

    @property
    def is_confirmed(self) -> bool:
        return bool(self.pairs) and self.drop().low > 0


Ending = DropTest | Literal["no-large-drop", "limit", "unconfirmed"]


def search(scores: list[list[float]], most: int) -> Generator[list[Draw], Sequence[float | None], Ending]:
    """Yield batches of at most `most` draws in all, take their scores, and return the confirmed trial or why none is.

    `scores` holds what is known at each point already, and gets the new scores. A batch is never cut to fit, so a
    larger limit takes the same path, and then goes on.
    """
    trials: dict[int, DropTest] = {}
    while True:
        chances, gains = drop_chances(scores)
        likeliest = max(range(len(chances)), key=chances.__getitem__)
        if likeliest not in trials and chances[likeliest] >= _WORTH_CONFIRMING:
            if len(trials) == len(_ERRORS):
                return "unconfirmed"
            trials[likeliest] = DropTest(likeliest, _ERRORS[len(trials)])
        trial = trials.get(likeliest) if chances[likeliest] >= _WORTH_GOING_ON else None
        if trial:
            draws = trial.next_draws()
        elif sum(chances) >= _RULED_OUT:
            best = sorted(range(len(gains)), key=lambda point: -gains[point])[:_POINTS_A_BATCH]
            draws = [Draw(point) for point in best] * _DRAWS_A_POINT
        elif len(scores[0]) < _DRAWS_AT_THE_START:
            # Only the start can tell an episode that never had a chance from one that lost it little by little.
            draws = [Draw(0)] * (_DRAWS_AT_THE_START - len(scores[0]))
        else:
            return "no-large-drop"
        most -= len(draws)
        if most < 0:
            return "limit"
        drawn = yield draws
        for draw, score in zip(draws, drawn, strict=True):
            if score is not None:
                scores[draw.point].append(score)
        if trial:
            trial.add(drawn)
            if trial.is_confirmed:
                return trial


def drop_chances(scores: Sequence[Sequence[float]]) -> tuple[list[float], list[float]]:
    """Return the chance of a large drop at each reply, and what one more score at each point would tell about them.

    The curve is a hidden Markov chain over a grid of levels, so it may fall, rise or drift any number of times.
    """
    import numpy as np
    from scipy.special import entr

    levels, points = np.array(_LEVELS), len(scores)
    wins = np.array([sum(map(_clipped, each)) for each in scores])
    losses = np.array([len(each) for each in scores]) - wins
    fit = _weight(scores) * (np.outer(wins, np.log(levels)) + np.outer(losses, np.log(1 - levels)))
    # World 0 is what has been seen. World 1 + k has one more win, at point k.
    likelihood = np.repeat(np.exp(fit - fit.max(axis=1, keepdims=True))[:, None, :], points + 1, axis=1)
    likelihood[np.arange(points), np.arange(points) + 1] *= levels
    steps = _steps(points - 1)
    forward, backward = likelihood.copy(), likelihood.copy()
    for point in range(1, points):
        forward[point] *= forward[point - 1] @ steps
        forward[point] /= forward[point, 0].sum()
        backward[-point - 1] *= backward[-point] @ steps.T
        backward[-point - 1] /= backward[-point - 1, 0].sum()
    large = steps * (levels[:, None] - levels[None, :] >= LARGE_DROP)
    total = ((forward[:-1, 0] @ steps) * backward[1:, 0]).sum(axis=1)
    with_drop = ((forward[:-1] @ large) * backward[1:]).sum(axis=2) / total[:, None]
    chance, with_win, win = with_drop[:, :1], with_drop[:, 1:], forward[-1, 1:].sum(axis=1)

    def doubt(chances: "np.ndarray") -> "np.ndarray":
        bounded = np.clip(chances, 0, 1)
        return np.asarray((entr(bounded) + entr(1 - bounded)).sum(axis=0))

    gains = doubt(chance) - win * doubt(with_win / win) - (1 - win) * doubt((chance - with_win) / (1 - win))
    # Rounded, so that another machine's arithmetic breaks ties alike and resumes along the same path.
    return chance[:, 0].round(9).tolist(), gains.round(9).tolist()


def _steps(replies: int) -> "np.ndarray":
    """Return the prior chance that one reply takes the curve from each level to each other."""
    import numpy as np

    places = np.arange(len(_LEVELS))
    fall = places[:, None] - places[None, :]
    jumps = (_FALLS * (fall > 1) + _RISES * (fall < -1)) / (len(_LEVELS) / 2)
    moves = (jumps + _DRIFTS / 2 * (abs(fall) == 1)) / (replies + 3)
    return np.asarray(moves + np.diag(1 - moves.sum(axis=1)))


def _weight(scores: Sequence[Sequence[float]]) -> float:
    """Return how many wins or losses one score is worth. Scores with partial credit vary less, and so tell more."""
    most, seen = 1.0, 1.0
    for each in scores:
        if len(each) > 1:
            values = list(map(_clipped, each))
            mean = fmean(values)
            most += (len(values) - 1) * mean * (1 - mean)
            seen += (len(values) - 1) * fmean((value - mean) ** 2 for value in values)
    return min(_MOST_WEIGHT, most / seen)


def _clipped(score: float) -> float:
    return min(1.0, max(0.0, score))
