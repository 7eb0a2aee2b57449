"""Tests a search's texts one by one, on instances that played no part in it, so that none rides along with another."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from teamgap.core.results import Result
from teamgap.experiment.confirmation import Confirmation
from teamgap.experiment.rounds import Procedure
from teamgap.experiment.sampling import Sample
from teamgap.stats.cells import Cell, Contrast, contrast
from teamgap.stats.workflows.diagnosis import NEGLIGIBLE, Amount, Limit
from teamgap.stats.workflows.improvement import CONFIRM, TextSearch
from teamgap.workflows.improve.changes import TEXT, Interventions, texts_in
from teamgap.workflows.improve.search import Search


class _Test(NamedTuple):
    is_confirmed: bool
    gain: Amount
    limit: Limit | None
    """What left it undecided."""


def confirm_each(search: Search, texts: Interventions, record: TextSearch, keep: float) -> Procedure[Interventions]:
    """Return the texts that are shown to gain, each on top of those that were confirmed before it."""
    earned: Interventions = ()
    for text in texts:
        change = (*earned, text)
        test = yield from _test(search, change, earned, keep)
        if test.is_confirmed or text is texts[0]:
            record.chosen = texts_in(change)
            record.gain = summed(record.gain, test.gain) if earned else test.gain
        if test.is_confirmed:
            earned = change
        record.limit = test.limit or record.limit
        if test.limit in ("calls", "stopped"):
            break
    if earned:
        record.outcome = "confirmed"
        record.left_out = texts_in(tuple(text for text in texts if text not in earned))
    elif record.limit is None:
        record.outcome = "none"
    return earned


def _test(search: Search, change: Interventions, base: Interventions, keep: float) -> Procedure[_Test]:
    attempts = search.attempts(search.text_attempts, lambda name: name.rpartition("+")[2].startswith(TEXT))
    test = Confirmation(attempts, search.label(change))
    sample = Sample(search.account, CONFIRM, len(search.sets[CONFIRM]), test.earlier)

    def gain() -> Contrast:
        return contrast(cell_of(search, change, sample.results), cell_of(search, base, sample.results), cap=1)

    decision = yield from test.of_a_gain(sample, partial(search.plans, CONFIRM, changes=[base, change]), gain, keep)
    if not sample.size:
        return _Test(False, Amount(), sample.limit)
    search.text_attempts, amount = attempts, Amount.of(gain(), test.interval(gain()))
    is_negligible = sample.limit != "stopped" and amount.high is not None and amount.high < NEGLIGIBLE
    return _Test(decision == "confirmed", amount, None if decision or is_negligible else sample.limit)


def cell_of(search: Search, change: Interventions, results: Sequence[Result]) -> Cell:
    label = search.label(change)
    return Cell(label, [result for result in results if result.plan.label == label])


def summed(earlier: Amount, later: Amount) -> Amount:
    """Return what both do to the score. The ends of the two intervals are added, whatever their correlation."""
    first, second = earlier.interval(), later.interval()
    if not first or not second:
        return later
    return Amount(
        mean=first.mean + second.mean,
        low=first.low + second.low,
        high=first.high + second.high,
        instances=min(first.n, second.n),
        missing=earlier.missing + later.missing,
    )
