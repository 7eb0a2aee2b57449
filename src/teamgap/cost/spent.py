"""What a run has spent so far, as the terminal and the viewer word it."""

from teamgap.core.results import Spend
from teamgap.core.wording import counted, dollars
from teamgap.store.reader import Store


def spent_so_far(store: Store) -> Spend:
    """Return the calls and dollars of all of a run's commands, which is what a budget limits."""
    calls, cost, unpriced = store.totals()
    return Spend(calls, cost=None if unpriced else cost, unpriced=unpriced, priced_part=cost)


def spent_in_words(spend: Spend, budget: float | None = None) -> str:
    """Word it as in `$0.42 of $20`, or as in `$0.42 spent` without a budget."""
    if budget is not None:
        known = f"{dollars(spend.known_cost)} of {dollars(budget).removesuffix('.00')}"
    elif spend.cost is None and not spend.known_cost:
        return "cost unknown"
    else:
        known = f"{dollars(spend.known_cost)} spent"
    return f"{known}, and {counted(spend.unpriced, 'call')} of unknown cost" if spend.unpriced else known


def spending_in_words(spend: Spend, budget: float | None) -> str:
    """Word it for a command that is still going, where the lack of a budget matters."""
    return spent_in_words(spend, budget) + (", no budget" if budget is None else "")
