import math
from statistics import NormalDist

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from teamgap.stats.sequential import Looks, looked_interval

SIZES = (12, 18, 26, 36, 50, 86, 120, 400)


def test_random_walks_cross_the_boundaries_as_often_as_the_error_that_is_spent():
    looks, walks = Looks(sizes=SIZES, horizon=86), 400_000
    steps = np.random.default_rng(0).normal(size=(walks, len(SIZES))) * np.sqrt(np.diff((0, *SIZES)))
    boundaries = [-NormalDist().inv_cdf(looks.level(0.025, size)) * math.sqrt(size) for size in SIZES]
    crossed = np.logical_or.accumulate(steps.cumsum(axis=1) > boundaries, axis=1).mean(axis=0)
    assert crossed[SIZES.index(86)] == pytest.approx(0.9 * 0.025, abs=0.001)
    assert crossed[-1] < 0.025


def test_a_later_look_changes_no_earlier_one():
    assert Looks(sizes=SIZES, horizon=86).level(0.025, 50) == Looks(sizes=SIZES[:5], horizon=86).level(0.025)


def test_with_noise_it_is_the_t_interval():
    values = np.random.default_rng(1).uniform(-1, 1, 80).tolist()
    found, expected = looked_interval(values, 0.025), stats.ttest_1samp(values, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(tuple(expected))


@given(st.integers(1, 300))
def test_no_interval_is_narrower_than_an_unseen_extreme_allows(n):
    """After n zeros, a mean of p is ruled out only where (1 - p) ** n is under the tail."""
    assert looked_interval([0.0] * n, 0.025).high >= 1 - math.exp(math.log(0.025) / n) - 1e-12


@given(st.lists(st.floats(-1, 1), min_size=1, max_size=30), st.floats(1e-6, 0.05))
def test_it_never_leaves_the_possible_range(values, level):
    found = looked_interval(values, level)
    assert -1 <= found.low <= found.mean <= found.high <= 1


def test_one_score_below_0_does_not_carry_a_loss_past_1():
    found = looked_interval([1.25, 1, 1, 1, 0, 0], 0.001)
    assert (found.mean, found.high) == (pytest.approx(4.25 / 6), 1)
    beyond = looked_interval([1.25, 1.25, 1], 0.001)
    assert beyond.low < 1 < beyond.mean < beyond.high
