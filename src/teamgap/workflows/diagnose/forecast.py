"""What a limit on calls will buy a diagnosis's ladder: its plays, and the loss that it can show."""

import math

from teamgap.cost.preview import Reach
from teamgap.experiment.sampling import FIRST_LOOK, foreseen_looks
from teamgap.stats.power import Outlook, chance_over_looks, least, least_loss
from teamgap.stats.sequential import Looks
from teamgap.stats.workflows.reading import MOST_FORESEEN
from teamgap.targets.target import Approach
from teamgap.workflows.diagnose.procedure import ladder_plays


def looks_within(available: int | None, approach: Approach, most_calls: int, calls_an_instance: float) -> Looks:
    """Return the looks that a diagnosis takes at its ladder, if none of them settles it."""
    calls, plays = max(1, calls_an_instance), ladder_plays(available, approach)
    keep = most_calls * approach.kept_from_the_ladder
    if not approach.replay_leads:
        return foreseen_looks(most_calls, calls, plays, keep)
    # It never gets more than its share, but for its first look, which is planned before its calls are known.
    share = max(most_calls - keep, min(most_calls, FIRST_LOOK * calls))
    return foreseen_looks(math.ceil(share), calls, plays, 0)


def instances_in(outlook: Outlook, looks: Looks) -> int:
    """Return how many different instances the plays are of."""
    return min(looks.last, outlook.available or looks.last)


def chance_within(
    outlook: Outlook, approach: Approach, loss: float, most_calls: int, calls_an_instance: float
) -> float:
    """Return the chance that the ladder shows a loss of this size."""
    return _chance(outlook, loss, looks_within(outlook.available, approach, most_calls, calls_an_instance))


def calls_needed(outlook: Outlook, approach: Approach, loss: float, power: float) -> int | None:
    """Return the limit that shows a loss with this chance, if games take their most calls. None if no limit does."""
    calls = max(1, outlook.calls[1])
    limits = (math.ceil(ladders * calls) for ladders in range(2, MOST_FORESEEN + 1))
    return least(limits, lambda limit: chance_within(outlook, approach, loss, limit, calls) >= power)


def reach_of(outlook: Outlook, approach: Approach, most_calls: int) -> Reach:
    """Return the instances that a limit buys, and the loss that they can show."""
    many, few = (looks_within(outlook.available, approach, most_calls, calls) for calls in outlook.calls)

    def loss_shown_by(looks: Looks) -> float | None:
        return least_loss(lambda loss: _chance(outlook, loss, looks))

    instances = instances_in(outlook, few), instances_in(outlook, many)
    passes = math.ceil(many.last / instances[1]) if many.last else 1
    return Reach(instances, (loss_shown_by(many), loss_shown_by(few)), outlook.noise, passes)


def _chance(outlook: Outlook, loss: float, looks: Looks) -> float:
    return chance_over_looks(loss, outlook.noise, looks, outlook.tail, outlook.available)
