"""Means with the ordinary t interval, as papers print them."""

from dataclasses import replace
from statistics import fmean

from teamgap.core.paper import Measure
from teamgap.stats.cells import Cell, Cells, Team
from teamgap.stats.intervals import Interval, t_interval

_NOTHING = 1e-12


def values_of(cell: Cell | None, metric: str) -> dict[str, float]:
    """Return the score or a metric on each instance, over scored episodes."""
    if cell is None:
        return {}
    if metric == "score":
        return cell.scores
    return cell.per_instance(lambda result: None if result.score is None else result.grade.metrics.get(metric))


def mean_in(cell: Cell | None, metric: str = "score") -> Interval | None:
    values = values_of(cell, metric)
    return t_interval(list(values.values())) if values else None


def paired_difference(
    above: Cell | None, below: Cell | None, metric: str = "score", relative: bool = False
) -> Interval | None:
    """Subtract on the instances that both have. A `relative` difference is a share of the mean of `below`."""
    top, bottom = values_of(above, metric), values_of(below, metric)
    common = [instance for instance in top if instance in bottom]
    if not common:
        return None
    unit = abs(fmean(bottom[instance] for instance in common)) if relative else 1
    if unit < _NOTHING:
        return None
    return t_interval([(top[instance] - bottom[instance]) / unit for instance in common])


def estimate(cells: Cells, team: Team, measure: Measure) -> Interval | None:
    """Return a measure for one team, in the unit in which it is shown."""
    cell = cells.get(measure.condition, team)
    if measure.minus:
        found = paired_difference(cell, cells.get(measure.minus, team), measure.metric, relative=measure.percent)
    else:
        found = mean_in(cell, measure.metric)
    return in_unit(found, measure)


def in_unit(found: Interval | None, measure: Measure) -> Interval | None:
    if found is None or not measure.percent:
        return found
    return replace(found, mean=100 * found.mean, low=100 * found.low, high=100 * found.high)
