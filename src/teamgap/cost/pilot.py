"""What episodes will take, going by a small run that was really played. No rules are run, and no model is called."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import astuple
from statistics import fmean, stdev
from typing import NamedTuple

from teamgap.core.errors import InputError
from teamgap.core.events import Reply
from teamgap.core.grades import READER
from teamgap.core.results import Result, Spend
from teamgap.core.traits import traits_of
from teamgap.core.wording import counted
from teamgap.cost.estimate import Bill, Estimate, Role, Share, summed_shares
from teamgap.models.pricing.prices import Price
from teamgap.models.spec import AgentSpec, is_scripted
from teamgap.planning.jobs import Job, cell_of
from teamgap.planning.setup import Setup
from teamgap.stats.cells import Cells, Team, base_team, by_variant
from teamgap.stats.intervals import ALPHA
from teamgap.stats.power import noise_in
from teamgap.stats.shape import Shape
from teamgap.store.logs import PLAY
from teamgap.store.reader import Store

_MOST_READ = 200
"""Of each condition's episodes."""
_ENOUGH_FOR_THE_NOISE = 20


def is_measured(result: Result) -> bool:
    """Whether an episode's calls are those of a whole game."""
    return result.status not in ("pending", "error") and result.plan.parent is None


class _Part(NamedTuple):
    """One seat's or judge's calls in one episode."""

    agent: str
    role: Role
    bill: Bill
    is_priced: bool


class Pilot:
    """A stored run, read for its calls, token counts and noise."""

    def __init__(self, store: Store) -> None:
        self._store, self.folder = store, store.folder
        self.warnings: list[str] = []
        """Why the figures that it has given so far may be off."""
        results = list(store.results())
        self.results = by_variant(filter(is_measured, results))
        """Its whole games, by variant."""
        if unfinished := sum(result.status in ("pending", "error") for result in results):
            self._warn(f"the pilot has {counted(unfinished, 'unfinished episode')}, which may be its longest")

    def covers(self, job: Job) -> bool:
        return len(self._like(job)) > 1

    def noise(self, variant: str, shape: Shape, team: Team) -> float | None:
        """Return a team's noise, if the pilot has scores of that team on two rungs."""
        cells = Cells(self.results.get(variant, ()))
        noise = noise_in(cells, shape, team)
        if noise is not None and max(len(cell.scores) for cell in cells.all) < _ENOUGH_FOR_THE_NOISE:
            self._warn(f"a pilot of fewer than {_ENOUGH_FOR_THE_NOISE} instances gives only a rough idea of the noise")
        return noise

    def estimate(self, setup: Setup, jobs: Sequence[Job], only_the_mean: bool = False) -> Estimate:
        """Return what the jobs will take, with a range for their total, or for the mean of many like them."""
        kinds: dict[tuple[object, ...], list[Job]] = defaultdict(list)
        for job in jobs:
            kinds[cell_of(job.plan), job.play, tuple(job.gradings)].append(job)
        total, expected = Estimate(episodes=len(jobs)), Bill()
        unpriced: set[str] = set()
        for alike in kinds.values():
            episodes = [list(self._parts(setup, alike[0], result)) for result in self._checked(alike[0])]
            bills = [Bill.total(part.bill for part in parts) for parts in episodes]
            to_come = math.inf if only_the_mean else len(alike)
            low, mean, high = _range(bills, to_come)
            total.low, total.high = total.low.plus(low, len(alike)), total.high.plus(high, len(alike))
            expected = expected.plus(mean, len(alike))
            paid = [part for parts in episodes for part in parts if part.bill.calls]
            unpriced |= {part.agent for part in paid if not part.is_priced}
            for agent, role in dict.fromkeys((part.agent, part.role) for part in paid):
                own = [Bill.total(p.bill for p in parts if (p.agent, p.role) == (agent, role)) for parts in episodes]
                low, _, high = _range(own, to_come)
                total.shares.append(Share(agent, role, len(alike) * low.dollars, len(alike) * high.dollars))
        total.expected, total.unpriced, total.shares = expected, sorted(unpriced), summed_shares(total.shares)
        return total

    def _like(self, job: Job) -> list[Result]:
        """Return the episodes of a job's condition: its own team's, or else those of other models."""
        plan = job.plan
        alike = [
            result
            for result in self.results.get(plan.variant, ())
            if result.plan.label == plan.label and len(result.plan.team) == len(plan.team)
        ]
        own = [result for result in alike if base_team(result.plan.team) == base_team(plan.team)]
        # A script's replies say nothing of a model's.
        return own or [result for result in alike if not any(map(is_scripted, result.plan.team))]

    def _checked(self, job: Job) -> list[Result]:
        """Return the episodes that stand for a job, or say what the pilot lacks."""
        plan, found = job.plan, self._like(job)
        if plan.variant not in self.results:
            held = "; ".join(self.results) or "no finished episode"
            raise InputError(
                f"the pilot {self.folder} holds {held}, and this plan plays {plan.variant}; "
                "play the pilot with the same environment and settings"
            )
        if len(found) < 2:
            raise InputError(
                f"the pilot {self.folder} needs 2 or more finished episodes of {plan.label} in {plan.variant}, "
                f"played by this team or by other models (not scripts), and has {len(found)}; play more of them there"
            )
        if job.agents.intersection(grader for grader, _ in job.gradings) and all(r.grader == READER for r in found):
            raise InputError(
                f"no model judged {plan.label} in the pilot {self.folder}, so it cannot price a judge; "
                "play a pilot with the same --judge"
            )
        return found[:_MOST_READ]

    def _parts(self, setup: Setup, job: Job, result: Result) -> Iterator[_Part]:
        """Price one of the pilot's episodes as if the job's agents had written it."""
        if job.play and not traits_of(job.plan.team).is_seated_by_user:
            yield from self._program_parts(result)
        elif job.play:
            replies = self._replies(result, PLAY)
            for seat, (agent, author) in enumerate(zip(job.plan.team, result.plan.team, strict=True)):
                own = [reply for reply in replies if reply.seat == seat]
                yield self._part(agent, "player", setup.cast.specs[agent], author, own)
        for judge, _ in job.gradings:
            if judge != READER:
                replies = self._replies(result, result.grader)
                yield self._part(judge, "judge", setup.cast.specs[judge], result.grader, replies)

    def _program_parts(self, result: Result) -> Iterator[_Part]:
        """Return what each of a program's models was paid in an episode."""
        spends: dict[str, Spend] = defaultdict(Spend)
        for reply in self._replies(result, PLAY):
            if not reply.replayed:
                spends[reply.author.partition(",")[0]] += Spend.of(reply)
        for model, spend in spends.items():
            bill = Bill(spend.calls, spend.calls, spend.input_tokens + spend.output_tokens, spend.cost or 0.0)
            yield _Part(model, "player", bill, spend.cost is not None)

    def _replies(self, result: Result, grader: str) -> list[Reply]:
        return [event for event in self._store.events(result.plan.id, grader).values() if isinstance(event, Reply)]

    def _part(self, agent: str, role: Role, spec: AgentSpec, author: str, replies: Sequence[Reply]) -> _Part:
        calls = len(replies)
        if spec.scripted or not replies:
            return _Part(agent, role, Bill(calls), True)
        usage = Counter[str]()
        for reply in replies:
            usage.update(reply.usage)
        if author != agent:
            self._warn(f"{agent} is taken to write as much as {author} did in the pilot")
            # Another model has another cache.
            usage = Counter({name: usage[name] for name in ("input", "output") if name in usage})
        billed = [reply.cost for reply in replies if reply.cost is not None]
        if author == agent and len(billed) == calls and spec.options.price is None:
            dollars: float | None = math.fsum(billed)
        else:
            # Rates depend on the length of one prompt, so the mean call is priced.
            each = Price(spec).cost({name: round(tokens / calls) for name, tokens in usage.items()})
            dollars = None if each is None else each * calls
        bill = Bill(calls, calls, usage["input"] + usage["output"], dollars or 0.0)
        return _Part(agent, role, bill, dollars is not None)

    def _warn(self, warning: str) -> None:
        if warning not in self.warnings:
            self.warnings.append(warning)


def _range(bills: Sequence[Bill], episodes: float) -> tuple[Bill, Bill, Bill]:
    """Return the low end, the middle and the high end of a 95% prediction interval for the mean of so many more."""
    from scipy.special import stdtrit

    reach = float(stdtrit(len(bills) - 1, 1 - ALPHA / 2)) * math.sqrt(1 / len(bills) + 1 / episodes)
    fields = [(fmean(values), reach * stdev(values)) for values in zip(*map(astuple, bills), strict=True)]
    low = Bill(*(max(0.0, mean - half) for mean, half in fields))
    return low, Bill(*(mean for mean, _ in fields)), Bill(*(mean + half for mean, half in fields))
