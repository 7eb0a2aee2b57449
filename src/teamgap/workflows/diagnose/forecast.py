"""What a limit on calls will buy a diagnosis: its instances, and the loss that it can show."""

import math

from teamgap.cost.preview import Reach
from teamgap.experiment.sampling import foreseen_looks
from teamgap.stats.power import Outlook, chance_over_looks, least, least_loss
from teamgap.stats.sequential import Looks
from teamgap.stats.workflows.reading import MOST_FORESEEN
from teamgap.targets.game import GameTarget


def looks_within(outlook: Outlook, most_calls: int, calls_an_instance: float) -> Looks:
    """Return the looks that a diagnosis takes at its ladder, if none of them settles it."""
    return foreseen_looks(
        most_calls, max(1, calls_an_instance), outlook.available, most_calls * GameTarget.approach.kept_from_the_ladder
    )


def chance_within(outlook: Outlook, loss: float, most_calls: int, calls_an_instance: float) -> float:
    """Return the chance that a diagnosis shows a loss of this size."""
    return chance_over_looks(loss, outlook.noise, looks_within(outlook, most_calls, calls_an_instance), outlook.tail)


def calls_needed(outlook: Outlook, loss: float, power: float) -> int | None:
    """Return the limit that shows a loss with this chance, if games take their most calls. None if no limit does."""
    calls = max(1, outlook.calls[1])
    limits = (math.ceil(ladders * calls) for ladders in range(2, MOST_FORESEEN + 1))
    return least(limits, lambda limit: chance_within(outlook, loss, limit, calls) >= power)


def reach_of(outlook: Outlook, most_calls: int) -> Reach:
    """Return the instances that a limit buys, and the loss that they can show."""
    many, few = (looks_within(outlook, most_calls, calls) for calls in outlook.calls)

    def loss_shown_by(looks: Looks) -> float | None:
        return least_loss(lambda loss: chance_over_looks(loss, outlook.noise, looks, outlook.tail))

    return Reach((few.last, many.last), (loss_shown_by(many), loss_shown_by(few)), outlook.noise)
