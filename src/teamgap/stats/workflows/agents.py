"""Each agent's part of a team's loss, and when one is named. docs/methods.md gives the method."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from teamgap.stats.intervals import ALPHA
from teamgap.stats.sequential import looked_interval
from teamgap.stats.workflows.diagnosis import NEGLIGIBLE, AgentLoss, Amount

ORDINARY = 0.04
"""Any agent slips now and then. One is named only if it is shown to lose more than this."""


@dataclass(frozen=True)
class Credit:
    """How much of one lost play is due to one reply."""

    task: str
    agent: str | None
    """None if no reply was found to decide it."""
    share: float


def share_due(best: float, after_lost: Sequence[float], after_won: Sequence[float]) -> float:
    """Return the share of a shortfall from `best` that goes once a winning reply stands in for the losing one.

    It lies between -1 and 1, and is 0 on average if the reply makes no difference.
    """
    if not after_lost or not after_won:
        return 0.0
    lost, won = (fmean(max(0.0, best - score) for score in scores) for scores in (after_lost, after_won))
    return (lost - won) / max(lost, won) if lost or won else 0.0


def by_chance(scores: Sequence[float]) -> float:
    """Return the points by which a task's mean play falls short of its best."""
    return max(scores) - fmean(scores)


def agent_losses(
    agents: Iterable[str], scores: Mapping[str, Sequence[float]], credits: Iterable[Credit]
) -> list[AgentLoss]:
    """Split what each task loses by chance among the agents that decided its lost plays. The task is the unit."""
    of_task = defaultdict(list)
    for credit in credits:
        of_task[credit.task].append(credit)

    def loss(agent: str, task: str) -> float:
        shares = [credit.share if credit.agent == agent else 0.0 for credit in of_task[task]]
        return by_chance(scores[task]) * fmean(shares or [0])

    losses = []
    for agent in agents:
        values = [loss(agent, task) for task in scores]
        interval = looked_interval(values, ALPHA / 2, (0, 1))
        mean, low = max(0.0, interval.mean), max(0.0, interval.low)
        losses.append(AgentLoss(name=agent, loss=Amount(mean=mean, low=low, high=interval.high, instances=interval.n)))
    return sorted(losses, key=lambda each: -(each.loss.mean or 0))


def is_at_fault(loss: Amount) -> bool:
    return (loss.low or 0) > ORDINARY and (loss.mean or 0) >= NEGLIGIBLE
