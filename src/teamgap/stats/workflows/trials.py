"""Chooses among candidates by their gains, and says when one is confirmed."""

import math
from collections.abc import Mapping, Sequence
from statistics import fmean, pvariance

from teamgap.stats.cells import Contrast
from teamgap.stats.intervals import ALPHA, Interval
from teamgap.stats.sequential import Looks, looked_interval
from teamgap.stats.workflows.diagnosis import MATTERS, Trial

_ERRORS_BEHIND = 1.25
"""A candidate is dropped once it is this many standard errors behind the best."""
_ERRORS_BEHIND_WITH_PATIENCE = 2.0
_ROUNDS_TO_NOTHING = 0.005
_SHORTEST_TRIAL, _LONGEST_TRIAL = 18, 36
"""A fix that gains nothing is given up at half of the size that the calls buy, but within these."""


def pick(trials: Sequence[Trial]) -> Trial | None:
    """Return the cheapest of the fixes that gain about as much as the best: in dollars, else tokens, else calls.

    A fix for one named seat goes before a wider one whose lead is within the noise, since it says where the fault is.
    """
    gains = [(trial, trial.gain.mean) for trial in trials if trial.gain.mean is not None and trial.gain.mean > MATTERS]
    if not gains:
        return None
    # One that was dropped early is picked only if none of those that lasted gains anything.
    longest = max(trial.reach for trial, _ in gains)
    gains = [(trial, gain) for trial, gain in gains if trial.reach >= longest * 0.8]
    leader, best = max(gains, key=lambda each: each[1])
    interval = leader.gain.interval()
    noise = (interval.high - interval.low) / 2 if interval else 0
    least = max(best - max(MATTERS, noise), best / 2)
    gains = [(trial, gain) for trial, gain in gains if isinstance(trial.seat, str) and gain >= least] or gains
    best = max(gain for _, gain in gains)
    near = [trial for trial, gain in gains if gain >= best - MATTERS]
    priced = all(trial.cost is not None for trial in near)
    return min(
        near, key=lambda each: (each.cost if priced else 0, each.tokens or 0, each.calls, -(each.gain.mean or 0))
    )


def survivors(gains: Mapping[str, Sequence[float]], is_patient: bool = False) -> list[str]:
    """Return the candidates that are worth more instances, best first, from each one's paired gains.

    With patience, one also stays until its own games are clearly worse than the best one's on the same instances.
    """
    changing = {name: values for name, values in gains.items() if any(values)}
    if not changing:
        return []
    ranked = sorted(changing, key=lambda name: -fmean(changing[name]))
    best = changing[ranked[0]]
    error = math.sqrt(fmean(pvariance(values) for values in changing.values()) / len(best))
    floor = max(fmean(best) - max(MATTERS, _ERRORS_BEHIND * error), MATTERS - 2 * error)
    kept = {name for name in ranked if fmean(changing[name]) >= floor}
    if is_patient:
        kept |= {name for name in ranked if _could_catch_up(changing[name], best)}
    return [name for name in ranked if name in kept]


def _could_catch_up(gains: Sequence[float], best: Sequence[float]) -> bool:
    if len(gains) != len(best):
        return False  # With episodes missing, the two lists are not of the same instances.
    leads = [ahead - gain for ahead, gain in zip(best, gains, strict=True)]
    return fmean(leads) <= _reach(leads) and fmean(gains) + _reach(gains) > MATTERS


def _reach(values: Sequence[float]) -> float:
    return _ERRORS_BEHIND_WITH_PATIENCE * math.sqrt(pvariance(values) / max(1, len(values) - 1))


def confirmation_tail(attempt: int) -> float:
    """Return the chance that a useless fix passes, for the first to be tried afresh, the second, and so on.

    They add up to ALPHA, however many are tried.
    """
    return ALPHA * 0.5 ** (attempt + 1)


def gain_interval(gains: Sequence[float], looks: Looks, tail: float) -> Interval | None:
    return looked_interval(gains, looks.level(tail)) if gains else None


def is_confirmed(gain: Contrast, looks: Looks, tail: float) -> bool:
    """Whether there is a gain, even with every missing episode against it."""
    least = gain_interval(gain.extremes[0], looks, tail)
    return least is not None and least.low > _ROUNDS_TO_NOTHING


def is_hopeless(gain: Contrast, looks: Looks, tail: float) -> bool:
    """Whether to give up. That can lose a fix, and can never confirm a false one."""
    least = gain_interval(gain.extremes[0], looks, tail)
    fair_trial = min(_LONGEST_TRIAL, max(_SHORTEST_TRIAL, looks.horizon // 2))
    return least is not None and (least.high < MATTERS or (least.n >= fair_trial and least.mean <= 0))
