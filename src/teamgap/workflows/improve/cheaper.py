"""Searches for the cheapest seating whose score is within a margin of the present team's.

Each seat's cheapest change is tried alone on the instances to propose, and gives way to the next if it clearly loses.
Those that hold up are put together, and tried on the instances to choose and then on those to confirm. If they fail,
the change that is most to blame is dropped, and the search goes on. The sizes do not depend on the limit on calls, so
a larger limit takes the same path.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import count, product

from teamgap.core.plan import Plan
from teamgap.core.results import Result
from teamgap.core.wording import counted
from teamgap.experiment.confirmation import Confirmation, Ruling
from teamgap.experiment.rounds import CutShort, Procedure
from teamgap.experiment.sampling import Account
from teamgap.stats.sequential import Looks
from teamgap.stats.workflows.diagnosis import Amount, Attempt, Limit
from teamgap.stats.workflows.improvement import CHOOSE, CONFIRM, PROPOSE
from teamgap.stats.workflows.seating import (
    Downgrade,
    Savings,
    Seating,
    SeatingComparison,
    Unit,
    change_interval,
    is_confirmed,
    is_doubtful,
    is_hopeless,
    is_promising,
    may_save,
    unit_of,
    usual_to_confirm,
)

MOST_TO_PROPOSE = 32
MOST_ATTEMPTS = 2
_FIRST_TO_PROPOSE, _FIRST_TO_CHOOSE, _FIRST_TO_CONFIRM = 8, 16, 24
_ABOUT = {
    PROPOSE: "trying a cheaper model for each agent",
    CHOOSE: "trying the cheaper models together",
    CONFIRM: "testing the cheaper team on fresh tasks",
}
_GROWTH, _WORTH_A_LOOK = 1.37, 1.15


def most_to_choose(margin: float) -> int:
    return max(2 * MOST_TO_PROPOSE, usual_to_confirm(margin) // 5)


def most_to_confirm(margin: float) -> int:
    """Return where a confirmation ends at the latest. Noisier scores than usual need the second half."""
    return 2 * usual_to_confirm(margin)


def attempt_name(plan: Plan) -> str:
    """Return a name that all the episodes of one seating share. A relay's label does not say who takes over."""
    return f"{plan.label} to {plan.team[0]}" if plan.parent else plan.label


@dataclass
class InstanceSet:
    """One set of instances, and the episodes on it so far."""

    name: str
    plain: Callable[[range], list[Plan]]
    """Returns the plain team's plan on each instance at these places of the set."""
    available: int | None
    results: dict[Seating, list[Result]] = field(default_factory=dict)
    sizes: dict[Seating, int] = field(default_factory=dict)

    def up_to(self, size: int) -> int:
        return size if self.available is None else min(size, self.available)


@dataclass
class SeatingSearch:
    """One team's search for a cheaper seating."""

    changes: Sequence[Downgrade]
    seated: Callable[[Seating, Plan], list[Plan]]
    """Returns a seating's plan on the instance of a plain one, after any plans that it draws on."""
    proposing: InstanceSet
    choosing: InstanceSet
    confirming: InstanceSet
    account: Account
    margin: float
    attempts: list[Attempt] = field(default_factory=list)
    """Those of earlier commands come first. Each further one must pass a stricter test."""
    limit: Limit | None = None
    """What ended it before its answer was whole."""
    _dropped: set[Seating] = field(default_factory=set)
    _unit: Unit | None = None
    _last: tuple[Seating, Looks, float] | None = None

    def run(self) -> Procedure[Savings]:
        try:
            is_found = yield from self._search()
        except CutShort:
            is_found, self.limit = False, "stopped" if self.account.halted else "calls"
        return self._savings(is_found)

    def _search(self) -> Procedure[bool]:
        if not self.changes:
            return False
        yield from self._rank()
        attempts = 0
        while seating := (yield from self._propose()):
            if (yield from self._choose(seating)):
                if (yield from self.confirm(seating)):
                    return True
                attempts += 1
                # Where the instances were too few to tell, a dearer seating would fare no better.
                if self.limit or attempts == MOST_ATTEMPTS:
                    return False
            culprit = yield from self._culprit(seating)
            self._dropped |= {seating, (culprit,)}
        return False

    def _rank(self) -> Procedure[None]:
        """Put the changes in the order of their cost, from a few games with each model in every seat."""
        stage = self.proposing
        models = dict.fromkeys(change.model for change in self.changes if change.model)
        everywhere = {
            model: tuple(change for change in self.changes if change.model == model and not change.after)
            for model in models
        }
        yield from self._play(stage, list(everywhere.values()), stage.up_to(_FIRST_TO_PROPOSE))
        costs = {model: self._match(stage, seating).cost_of_a_call for model, seating in everywhere.items()}
        self.changes = sorted(self.changes, key=lambda each: (costs[each.model] if each.model else -1, each.after))

    def _propose(self) -> Procedure[Seating]:
        """Return the cheapest seating whose changes each hold up alone."""
        stage = self.proposing
        last = stage.up_to(MOST_TO_PROPOSE)
        while True:
            reached = {change: stage.sizes.get((change,), 0) for change in self._leaders()}
            if min(reached.values(), default=last) == last:
                return self._cheapest()
            size = next(size for size in _sizes(_FIRST_TO_PROPOSE, last) if size > min(reached.values()))
            playing = [change for change in reached if reached[change] < size]
            yield from self._play(stage, [(change,) for change in playing], size)
            for change in playing:
                alone = self._alone(change)
                if is_hopeless(alone, self.margin) or (size == last and not may_save(alone)):
                    self._dropped.add((change,))

    def _leaders(self) -> list[Downgrade]:
        """Return the cheapest change that is left for each seat, and the cheapest relay."""
        leaders: dict[str | None, Downgrade] = {}
        for change in self.changes:
            if (change,) not in self._dropped:
                leaders.setdefault(change.seat, change)
        return sorted(leaders.values(), key=lambda change: change.seat or "")

    def _alone(self, change: Downgrade) -> SeatingComparison:
        return self._match(self.proposing, (change,))

    def _cheapest(self) -> Seating:
        """Return the seats' leading changes together, or the relay if that saves more."""
        by_seat = tuple(change for change in self._leaders() if not change.after)
        relay = tuple(change for change in self._leaders() if change.after)
        if not by_seat or not relay:
            return by_seat or relay
        return max(by_seat, relay, key=lambda seating: sum(self._alone(change).saving for change in seating))

    def _choose(self, seating: Seating) -> Procedure[bool]:
        """Return whether a seating is worth a confirmation."""
        for size in _sizes(_FIRST_TO_CHOOSE, self.choosing.up_to(most_to_choose(self.margin))):
            yield from self._play(self.choosing, [seating], size)
            match = self._match(self.choosing, seating)
            if is_hopeless(match, self.margin):
                return False
            if is_promising(match, self.margin):
                return True
        return not is_doubtful(self._match(self.choosing, seating), self.margin)

    def _culprit(self, seating: Seating) -> Procedure[Downgrade]:
        """Return the change that loses most, alone and beside the others. Of equals, it is the one that saves least."""
        if len(seating) == 1:
            return seating[0]
        rest = {change: tuple(other for other in seating if other != change) for change in seating}
        yield from self._play(self.proposing, list(rest.values()), self.proposing.up_to(MOST_TO_PROPOSE))

        def blame(change: Downgrade) -> tuple[float, float]:
            alone, without = self._alone(change), self._match(self.proposing, rest[change])
            return round(without.change - alone.change, 6), -alone.saving

        return max(seating, key=blame)

    def confirm(self, seating: Seating) -> Procedure[bool]:
        """Test a seating on fresh instances, look by look."""
        stage = self.confirming
        test = Confirmation(self.attempts, attempt_name(self.seated(seating, self._sample())[-1]))
        looks = Looks(horizon=test.earlier.horizon or stage.up_to(usual_to_confirm(self.margin)))
        sizes = _sizes(_FIRST_TO_CONFIRM, looks.horizon)
        if (most := stage.up_to(most_to_confirm(self.margin))) > looks.horizon:
            sizes += _sizes(math.ceil(looks.horizon * _GROWTH), most)
        sizes = [*test.earlier.sizes, *(size for size in sizes if size > test.earlier.last)]

        def next_look() -> Procedure[Looks | None]:
            nonlocal looks
            if not sizes:
                return None
            yield from self._play(stage, [seating], sizes[0])
            looks = looks.then(sizes.pop(0))
            return looks

        def decide() -> Ruling | None:
            self._last, match = (seating, looks, test.tail), self._match(stage, seating)
            if is_confirmed(match, self.margin, looks, test.tail):
                return "confirmed"
            is_behind_for_good = looks.last >= looks.horizon and match.change < -self.margin
            return "given-up" if is_behind_for_good or is_hopeless(match, self.margin) else None

        decision = yield from test.run(next_look, decide)
        if decision is None and looks.last < most_to_confirm(self.margin):
            self.limit = "instances"
        return decision == "confirmed"

    def _play(self, stage: InstanceSet, seatings: Sequence[Seating], size: int) -> Procedure[None]:
        """Bring these seatings, and the present team, to `size` instances. A round that is cut short does not count."""
        reached = {seating: stage.sizes.get(seating, 0) for seating in [(), *seatings]}
        plans: dict[str, Plan] = {}
        own: list[tuple[Seating, str]] = []
        for place in range(min(reached.values()), size):
            behind = [seating for seating in reached if reached[seating] <= place]
            for plain, seating in product(stage.plain(range(place, place + 1)), behind):
                needed = self.seated(seating, plain)
                plans |= {plan.id: plan for plan in needed}
                own.append((seating, needed[-1].id))
        if plans:
            about, reach = _ABOUT[stage.name], counted(size, "task")
            played = yield from self.account.play(about, stage.name, list(plans.values()), size=reach)
            if any(result.status == "pending" for result in played.results):
                raise CutShort
            results = dict(zip(plans, played.results, strict=True))
            for seating, plan_id in own:
                stage.results.setdefault(seating, []).append(results[plan_id])
            self._unit = self._unit or unit_of(played.results, stage.results[()])
        stage.sizes |= {seating: max(size, before) for seating, before in reached.items()}

    def _sample(self) -> Plan:
        """Return a plain plan. A generator may fail to make the first instance."""
        return next(plan for place in count() for plan in self.proposing.plain(range(place, place + 1)))

    def _match(self, stage: InstanceSet, seating: Seating) -> SeatingComparison:
        seated = stage.results[seating]
        return SeatingComparison(seated, stage.results[()][: len(seated)], self._unit or "calls")

    def _savings(self, is_found: bool) -> Savings:
        savings = Savings(margin=self.margin, unit=self._unit or "dollars", attempts=self.attempts, limit=self.limit)
        if is_found:
            savings.outcome = "confirmed"
        elif not self.limit and any(result.score is not None for result in self.proposing.results.get((), [])):
            savings.outcome = "none"
        for stage in (self.proposing, self.choosing, self.confirming):
            savings.missing += sum(result.score is None for each in stage.results.values() for result in each)
        for stage in (self.proposing, self.choosing):
            for seating in filter(None, stage.results):
                if tried := self._match(stage, seating).tried(seating, stage.name, seating in self._dropped):
                    savings.tried.append(tried)
        if self._last:
            seating, looks, tail = self._last
            match = self._match(self.confirming, seating)
            savings.last_attempt = match.tried(seating, self.confirming.name)
            savings.change = Amount.of(match.contrast, change_interval(match.contrast.differences, looks, tail))
            savings.saving = Amount.of(match.contrast, match.saving_interval(looks.level(tail)))
            savings.saving.missing_span = None
        return savings


def _sizes(first: int, last: int) -> list[int]:
    """Return growing sizes that end at `last`."""
    sizes = []
    while first * _WORTH_A_LOOK < last:
        sizes.append(first)
        first = math.ceil(first * _GROWTH)
    return [*sizes, last]
