import pytest
from support.cells import cell

from teamgap.core.paper import Measure
from teamgap.stats.cells import Cells
from teamgap.stats.report.measures import estimate

CHANGE = Measure("change", condition="fix", minus="team", percent=True)


def test_a_change_in_percent_is_on_the_instances_that_both_scored():
    cells = Cells(cell("team", "aa", [0.2, 0.6, 1]) + cell("fix", "aa", [0.4, 0.6, None]))
    found = estimate(cells, ("a",), CHANGE)
    # The differences are 50% and 0% of the mean 0.4, and t for one degree of freedom is 12.706.
    assert (found.mean, found.high, found.n) == pytest.approx((25, 25 + 12.706 * 25, 2), abs=0.01)


def test_there_is_no_change_in_percent_from_nothing():
    assert estimate(Cells(cell("team", "aa", [0]) + cell("fix", "aa", [1])), ("a",), CHANGE) is None
