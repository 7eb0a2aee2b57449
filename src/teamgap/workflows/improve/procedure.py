"""One team's improvement: the search for better instructions, and then the search for a cheaper seating."""

from collections.abc import Sequence
from dataclasses import replace

from teamgap.core.fixes.interventions import SwapModel
from teamgap.experiment.rounds import Procedure
from teamgap.stats.workflows.improvement import Improvement, TextSearch
from teamgap.stats.workflows.seating import DEFAULT_MARGIN, Downgrade, Savings
from teamgap.workflows.improve.changes import Interventions, fixes_block, texts_in
from teamgap.workflows.improve.confirming import summed
from teamgap.workflows.improve.reseating import change_of, search_seatings
from teamgap.workflows.improve.search import Search


def improvement_of(
    search: Search,
    texts: Procedure[tuple[Interventions, TextSearch]] | None,
    downgrades: Sequence[Downgrade] | None = None,
    margin: float = DEFAULT_MARGIN,
) -> Procedure[Improvement]:
    """Run the searches that were asked for. Each starts from the team with what is confirmed before it."""
    subject, account = search.subject, search.account
    found = Improvement(env=subject.env.name, team=subject.team, variant=subject.variant, available=subject.available)
    change: Interventions = ()
    if texts:
        change, found.text_search = yield from texts
        found.outcome, found.limit = found.text_search.outcome, found.text_search.limit
        if change:
            found.gain = found.text_search.gain
    if downgrades is not None:
        savings = yield from search_seatings(search, downgrades, margin, change)
        _take_savings(found, savings, is_only_search=texts is None)
        if savings.outcome == "confirmed" and savings.last_attempt:
            change = change_of(search, change, savings.last_attempt.seating)
            change = tuple(
                replace(each, model=subject.spelling(each.model)) if isinstance(each, SwapModel) else each
                for each in change
            )
    found.prompts = texts_in(change)
    found.text_attempts, found.max_calls = search.text_attempts, account.most_calls
    found.fixes = fixes_block(change) if change else None
    found.episodes, found.calls, found.cost = account.episodes, account.calls, account.cost
    return found


def _take_savings(found: Improvement, savings: Savings, is_only_search: bool) -> None:
    found.seating_search, found.limit = savings, savings.limit or found.limit
    if savings.outcome != "confirmed" or not savings.last_attempt:
        if is_only_search or found.outcome == "none":
            found.outcome = savings.outcome
        return
    found.outcome, found.saving, found.gain = "confirmed", savings.saving, summed(found.gain, savings.change)
    for each in savings.last_attempt.seating:
        if each.seat is None:
            found.seating = {str(seat): f"{each.model} after turn {each.after}" for seat in range(len(found.team))}
        else:
            found.seating[each.seat] = each.model or "muted"
