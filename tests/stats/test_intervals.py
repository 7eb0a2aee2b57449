from random import Random
from statistics import fmean

import pandas
import pingouin
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats import inter_rater, multitest, proportion

from teamgap.stats import intervals as statistics


def test_icc_of_shrout_and_fleiss_1979_table_2():
    table = [[9, 2, 5, 8], [6, 1, 3, 2], [8, 4, 6, 8], [7, 1, 2, 6], [10, 5, 6, 9], [6, 2, 4, 7]]
    assert statistics.icc21(table) == pytest.approx(0.29, abs=0.005)


def test_kappa_of_the_textbook_example_with_fourteen_raters():
    counts = [
        *([0, 0, 0, 0, 14], [0, 2, 6, 4, 2], [0, 0, 3, 5, 6], [0, 3, 9, 2, 0], [2, 2, 8, 1, 1]),
        *([7, 7, 0, 0, 0], [3, 2, 6, 3, 0], [2, 5, 3, 2, 2], [6, 5, 2, 1, 0], [0, 2, 2, 3, 7]),
    ]
    assert statistics.fleiss_kappa(counts) == pytest.approx(0.210, abs=0.0005)


@pytest.mark.parametrize("seed", range(8))
def test_against_established_libraries(seed):
    rng = Random(seed)
    n, k = rng.randint(6, 30), rng.randint(2, 5)
    table = [[level + rng.random() for _ in range(k)] for level in (rng.random() for _ in range(n))]
    long = pandas.DataFrame([(i, j, x) for i, row in enumerate(table) for j, x in enumerate(row)], columns=list("ijx"))
    assert statistics.icc21(table) == pytest.approx(pingouin.intraclass_corr(long, "i", "j", "x")["ICC"][1])
    counts = [(yes, k - yes) for yes in (sum(x > 1 for x in row) for row in table)]
    assert statistics.fleiss_kappa(counts) == pytest.approx(inter_rater.fleiss_kappa(counts))

    a, b = [row[0] for row in table], [row[1] for row in table]
    assert statistics.paired_p([x - y for x, y in zip(a, b, strict=True)]) == pytest.approx(
        stats.ttest_rel(a, b).pvalue
    )
    pearson = statistics.correlation(a, b)
    assert (pearson.low, pearson.high) == pytest.approx(tuple(stats.pearsonr(a, b).confidence_interval()))
    wilson = statistics.wilson([x > 1 for x in a])
    assert (wilson.low, wilson.high) == pytest.approx(
        proportion.proportion_confint(sum(x > 1 for x in a), n, method="wilson")
    )
    p_values = [x / 8 for x in a]
    assert statistics.holm(p_values) == pytest.approx(list(multitest.multipletests(p_values, method="holm")[1]))


def test_agreement_is_undefined_where_nothing_varies():
    assert statistics.icc21([[1, 1], [1, 1]]) is None
    assert statistics.fleiss_kappa([(2, 0), (2, 0)]) is None


@pytest.mark.parametrize("n", [5, 20, 100])
@pytest.mark.parametrize(
    ("draw", "mean"),
    [(Random.random, 0.5), (lambda rng: rng.betavariate(0.2, 0.2), 0.5), (lambda rng: float(rng.random() < 0.9), 0.9)],
    ids=["uniform", "piled at both ends", "mostly 1"],
)
def test_intervals_cover(draw, mean, n):
    rng = Random(n)
    intervals = [statistics.mean_interval([draw(rng) for _ in range(n)]) for _ in range(1500)]
    assert fmean(each.low <= mean <= each.high for each in intervals) >= 0.93
    assert fmean(each.high - each.low for each in intervals) < 2 / n**0.5


@given(st.lists(st.floats(-3, 3), min_size=1, max_size=30))
def test_an_interval_holds_its_mean_and_has_width(values):
    interval = statistics.mean_interval(values)
    assert interval.low <= interval.mean <= interval.high and interval.high - interval.low > 1e-4


def test_the_ordinary_t_interval():
    # The standard error is 2 / sqrt(2), and t for four degrees of freedom is 2.776.
    found = statistics.t_interval([177, 179, 181, 183, 185])
    assert (found.mean, found.high - found.mean) == pytest.approx((181, 2.776 * 2**0.5), abs=1e-3)


def test_the_p_value_of_the_sharing_paper_s_correlation():
    assert statistics.correlation_p(statistics.Interval(0.16, -1, 1, 8)) == pytest.approx(0.71, abs=0.005)
