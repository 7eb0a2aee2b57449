"""The statistics of a sample of fixed size. Callers pass one value for each instance. See docs/methods.md."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist, fmean, stdev

ALPHA = 0.05
_WEIGHT_OF_THE_BOUND = 0.5


@dataclass(frozen=True)
class Interval:
    mean: float
    low: float
    high: float
    n: int


def mean_interval(values: Sequence[float], bounds: tuple[float, float] = (0, 1), alpha: float = ALPHA) -> Interval:
    """Return a two-sided interval for the mean of bounded values that holds with few, skewed or identical ones.

    Each end allows for half an unseen observation at that end of the scale. Values outside `bounds` widen them.
    """
    low = _bootstrap_lower_end(values, min(bounds[0], *values), alpha / 2)
    high = -_bootstrap_lower_end([-value for value in values], -max(bounds[1], *values), alpha / 2)
    mean = fmean(values)
    return Interval(mean, min(low, mean), max(high, mean) + 0.0, len(values))


def _bootstrap_lower_end(values: Sequence[float], floor: float, tail: float) -> float:
    """Return a quantile of the Bayesian bootstrap's mean, through the beta distribution with the same two moments."""
    from scipy.special import betaincinv

    span = max(values) - floor
    if span < 1e-9:
        return floor
    scaled = [(value - floor) / span for value in values]
    weight = len(values) + _WEIGHT_OF_THE_BOUND
    mean = math.fsum(scaled) / weight
    variance = (math.fsum(value * value for value in scaled) / weight - mean * mean) / (weight + 1)
    size = mean * (1 - mean) / variance - 1
    return floor + span * float(betaincinv(mean * size, (1 - mean) * size, tail))


def difference_interval(differences: Sequence[float], alpha: float = ALPHA) -> Interval:
    """Return an interval for the mean of paired differences of scores."""
    return mean_interval(differences, (-1, 1), alpha)


def t_interval(values: Sequence[float]) -> Interval:
    """Return the mean with the ordinary t interval, which has no width for one value or for equal ones."""
    from scipy.special import stdtrit

    mean, n = fmean(values), len(values)
    margin = 0.0
    if n > 1:
        variance = math.fsum((value - mean) ** 2 for value in values) / (n - 1)
        margin = float(stdtrit(n - 1, 1 - ALPHA / 2)) * math.sqrt(variance / n)
    return Interval(mean, mean - margin, mean + margin, n)


def wilson(outcomes: Sequence[float], alpha: float = ALPHA) -> Interval:
    """Return Wilson's interval for a rate."""
    n, rate, z = len(outcomes), fmean(outcomes), NormalDist().inv_cdf(1 - alpha / 2)
    centre = (rate + z * z / (2 * n)) / (1 + z * z / n)
    half = z * math.sqrt(rate * (1 - rate) / n + z * z / (4 * n * n)) / (1 + z * z / n)
    return Interval(rate, max(0.0, centre - half), min(1.0, centre + half), n)


def corrected(comparisons: int, alpha: float = ALPHA) -> float:
    """Return the level at which a whole family of intervals holds together (Bonferroni)."""
    return alpha / max(1, comparisons)


def paired_p(differences: Sequence[float]) -> float | None:
    """Return the two-sided p-value of a paired t-test."""
    from scipy.special import stdtr

    if len(differences) < 2:
        return None
    mean, spread = fmean(differences), stdev(differences)
    if spread < 1e-12:
        # The t-test is undefined. The sign test is exact here.
        return 1.0 if abs(mean) < 1e-12 else 2.0 ** (1 - len(differences))
    return float(2 * stdtr(len(differences) - 1, -abs(mean) / spread * math.sqrt(len(differences))))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Adjust a family of p-values by Holm's method. A None stays None, and is not counted."""
    ranked = sorted((p, index) for index, p in enumerate(p_values) if p is not None)
    adjusted: list[float | None] = [None] * len(p_values)
    running = 0.0
    for rank, (p, index) in enumerate(ranked):
        running = max(running, min(1.0, p * (len(ranked) - rank)))
        adjusted[index] = running
    return adjusted


def icc21(table: Sequence[Sequence[float]]) -> float | None:
    """Return ICC(2,1) of Shrout and Fleiss, with a row for each subject and a column for each rater."""
    if len(table) < 2 or len(table[0]) < 2:
        return None
    n, k = len(table), len(table[0])
    grand = fmean(value for row in table for value in row)
    rows = k * sum((fmean(row) - grand) ** 2 for row in table)
    columns = n * sum((fmean(column) - grand) ** 2 for column in zip(*table, strict=True))
    total = sum((value - grand) ** 2 for row in table for value in row)
    between, raters, error = rows / (n - 1), columns / (k - 1), (total - rows - columns) / ((n - 1) * (k - 1))
    denominator = between + (k - 1) * error + k * (raters - error) / n
    return (between - error) / denominator if denominator > 1e-12 else None


def fleiss_kappa(counts: Sequence[Sequence[int]]) -> float | None:
    """Return Fleiss' kappa. Each row is a subject, and holds how many raters chose each category."""
    raters = sum(counts[0]) if counts else 0
    if raters < 2:
        return None
    observed = fmean(sum(count * (count - 1) for count in row) / (raters * (raters - 1)) for row in counts)
    chance = sum((sum(column) / (len(counts) * raters)) ** 2 for column in zip(*counts, strict=True))
    return (observed - chance) / (1 - chance) if chance < 1 else None


def correlation(xs: Sequence[float], ys: Sequence[float], ranked: bool = False) -> Interval | None:
    """Return Pearson's r with Fisher's interval, or Spearman's with Bonett and Wright's variance."""
    from scipy import stats

    n = len(xs)
    if n < 4 or len(set(xs)) < 2 or len(set(ys)) < 2:
        return None
    if ranked:
        r = float(stats.spearmanr(xs, ys).statistic)
        variance = (1 + r * r / 2) / (n - 3)
    else:
        r = float(stats.pearsonr(xs, ys).statistic)
        variance = 1 / (n - 3)
    half = NormalDist().inv_cdf(1 - ALPHA / 2) * math.sqrt(variance)
    centre = math.atanh(max(-1 + 1e-12, min(1 - 1e-12, r)))
    return Interval(r, math.tanh(centre - half), math.tanh(centre + half), n)


def correlation_p(r: Interval) -> float:
    """Return the two-sided p-value of a correlation, by the t distribution."""
    from scipy.special import stdtr

    t = abs(r.mean) * math.sqrt((r.n - 2) / max(1e-300, 1 - r.mean**2))
    return float(2 * stdtr(r.n - 2, -t))
