"""Compares each relay with its control, and with the two pure teams."""

from dataclasses import dataclass, replace
from statistics import fmean
from typing import Literal

from teamgap.stats.cells import Cell, Cells, Difference, contrast, joint_differences

_SMALLEST_GAP = 0.01


@dataclass(frozen=True)
class HandOver:
    """A relay between two models. The weak one holds every seat, before a recovery or after a priming."""

    kind: Literal["priming", "recovery"]
    strong: str
    weak: str
    cut: int
    relay: Cell
    control: Cell | None
    weak_pair: Cell | None
    strong_pair: Cell | None


def _relays(cells: Cells) -> list[Cell]:
    """Return the forks that change something: who plays, or one reply."""
    forks = [cell for cell in cells.all if cell.before]
    relays = [cell for cell in forks if cell.before != cell.team or cell.results[0].plan.rewritten is not None]
    return sorted(relays, key=lambda cell: (cell.before, cell.team, cell.results[0].plan.cut))


def _control(cells: Cells, relay: Cell) -> Cell | None:
    """Return the cell in which the first players go on from the same prefix."""
    control = replace(relay.results[0].plan, team=relay.before, rewritten=None)
    return cells.get(control.label, relay.before, relay.before)


def _only_hands_over(relay: Cell) -> bool:
    """Whether its games are one team's for K turns and another's from there, which the pure teams can be set beside."""
    plan = relay.results[0].plan
    return plan.rewritten is None and not plan.lineage


def _pure_teams(cells: Cells, relay: Cell) -> list[Cell]:
    """Return the cells in which one of the relay's models holds every seat."""
    condition = relay.results[0].plan.condition
    found = [cells.get(condition, (member,)) for member in dict.fromkeys(relay.before + relay.team)]
    return [cell for cell in found if cell]


def relay_effects(cells: Cells) -> dict[Cell, Difference]:
    """Return each relay minus its control. The intervals hold together."""
    contrasts = {}
    for relay in _relays(cells):
        if control := _control(cells, relay):
            contrasts[relay] = contrast(relay, control)
    return joint_differences(contrasts)


def hand_overs(cells: Cells) -> list[HandOver]:
    """Return the primings and then the recoveries, each by rising K."""
    found = []
    for relay in filter(_only_hands_over, _relays(cells)):
        before, after, plan = set(relay.before), set(relay.team), relay.results[0].plan
        if len(before | after) != 2 or len(before & after) != 1:
            continue
        (weak,), (strong,) = before & after, before ^ after
        pairs = cells.get(plan.condition, (weak,)), cells.get(plan.condition, (strong,))
        kind: Literal["priming", "recovery"] = "priming" if strong in before else "recovery"
        found.append(HandOver(kind, strong, weak, plan.cut, relay, _control(cells, relay), *pairs))
    return sorted(found, key=lambda each: (each.strong, each.weak, each.relay.results[0].plan.condition, each.kind))


def relay_cells(cells: Cells) -> list[Cell]:
    """Return each relay followed by its control, and then their pure teams. No cell comes twice."""
    forks, pure = [], []
    for relay in filter(_only_hands_over, _relays(cells)):
        forks.append(relay)
        if control := _control(cells, relay):
            forks.append(control)
        pure += _pure_teams(cells, relay)
    return list(dict.fromkeys(forks + pure))


def gap_closed(cells: Cells, relay: Cell) -> float | None:
    """Return (relay - weak team) / (strong team - weak team), on the instances that all three have."""
    pure = _pure_teams(cells, relay)
    if not _only_hands_over(relay) or len(pure) != 2 or len({*relay.before, *relay.team}) != 2:
        return None
    common = relay.scores.keys() & pure[0].scores.keys() & pure[1].scores.keys()
    if not common:
        return None
    means = {cell.team[0]: fmean(cell.scores[instance] for instance in common) for cell in pure}
    # The weak model is the one that holds every seat, before a recovery or after a priming.
    candidates = [team[0] for team in (relay.before, relay.team) if len(set(team)) == 1] or list(means)
    weak = means.pop(min(candidates, key=lambda model: means[model]))
    (strong,) = means.values()
    if strong - weak < _SMALLEST_GAP:
        return None
    return (fmean(relay.scores[instance] for instance in common) - weak) / (strong - weak)
