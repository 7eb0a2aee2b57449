"""`diagnose` on simulated scores that are as noisy as a model's. It checks the procedure, and no model.

A game is won outright or ends uniformly between 0 and 0.6. An instance's episodes share a latent correlation of 0.3,
a team game takes nine times the calls of a solo one, and the limit buys 86 ladders. A second generator draws scores
from a beta distribution. DIAGNOSES sets the diagnoses of a row, and BY_COMMAND those through the installed command.
"""

import json
import os
import subprocess
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from random import Random
from statistics import fmean, stdev
from tempfile import TemporaryDirectory
from types import SimpleNamespace
from typing import TypeVar

from scipy.special import stdtrit

import teamgap
from benchmarks.harness import HERE, TEAMGAP, target
from benchmarks.noisy_game import RUNGS, TEAM_CALLS, Scores, beta, quantile_of, won_or_lost, won_or_partly
from teamgap.core.conditions import LOSSES
from teamgap.core.environment import Environment
from teamgap.core.fixes.built_in import TeamProfile
from teamgap.core.plan import Plan
from teamgap.core.results import Result, Spend
from teamgap.experiment.rounds import Played, Procedure
from teamgap.experiment.sampling import Account
from teamgap.experiment.screening import Candidate
from teamgap.stats.workflows.diagnosis import Diagnosis
from teamgap.targets.game import GameTarget
from teamgap.workflows.diagnose.procedure import Inquiry, diagnosis_of

T = TypeVar("T")
TEAM_LOSSES = ("integration", "coordination", "sharing")
LIMIT = 86 * (2 + 2 * TEAM_CALLS)
DIAGNOSES = int(os.environ.get("DIAGNOSES", 1000))
BY_COMMAND = int(os.environ.get("BY_COMMAND", 10))
TABLE = (
    ((0.85, 0.85, 0.85, 0.65), "sharing", 0.9),
    ((0.95, 0.95, 0.8, 0.8), "coordination", 0.85),
    ((0.85, 0.85, 0.85, 0.7), "sharing", 0.7),
)
"""The true means of the rungs, the cause, and how often it must be named."""
MENDABLE, LEVEL = (0.9, 0.9, 0.9, 0.6), (0.8, 0.8, 0.8, 0.8)


@dataclass
class World:
    """Stands in for a team, for its target, and for the engine that plays its episodes."""

    means: Mapping[str, float]
    seed: int
    scores: Scores = won_or_partly
    missing: float = 0.0
    """The share of lost team games that get no score."""
    available: int | None = None
    stored: dict[str, Result] = field(default_factory=dict)

    plain, team, variant, approach = "team", ("a", "a"), "noisy", GameTarget.approach
    env = SimpleNamespace(
        name="noisy",
        conditions=teamgap.LADDER,
        losses=LOSSES,
        gap=Environment.gap,
        ladder=RUNGS,
        beside_score=(),
        finding_notes={},
    )

    def plans(self, numbers: Iterable[int], conditions: Sequence[str], repeat: int = 0) -> list[Plan]:
        return [
            Plan(
                "noisy",
                str(number),
                condition,
                self.team[:1] if condition.startswith("solo") else self.team,
                repeat=repeat,
            )
            for number in numbers
            for condition in conditions
        ]

    def may_differ(self, subject: object, team: TeamProfile) -> bool:
        return False

    def candidates(self, subject: object, team: TeamProfile, strong: str | None) -> list[Candidate]:
        return [Candidate(name, "", "", partial(under, name)) for name in self.means if name not in RUNGS]

    def result(self, plan: Plan) -> Result:
        rng, mean = Random(f"{self.seed} {plan.id}"), self.means[plan.condition]
        score = self.scores(mean, quantile_of(Random(f"{self.seed} {plan.instance}").gauss(), rng), rng)
        spend = Spend(1 if len(plan.team) == 1 else TEAM_CALLS)
        if score < 1 and len(plan.team) > 1 and rng.random() < self.missing:
            return Result(plan, "error", play=spend)
        return Result(plan, "scored", teamgap.Grade(score), play=spend)

    def run(self, procedure: Procedure[T]) -> T:
        """Play a procedure's rounds as far as their limits allow."""
        played = None
        try:
            while True:
                step, results, new_calls = procedure.send(played), [], 0
                left = min(
                    step.allowance.left,
                    step.most_calls - sum(self.stored[p.id].calls for p in step.plans if p.id in self.stored),
                )
                for plan in step.plans:
                    if plan.id not in self.stored and new_calls + (result := self.result(plan)).calls <= left:
                        self.stored[plan.id] = result
                        new_calls += result.calls
                    results.append(self.stored.get(plan.id) or Result(plan, "pending"))
                step.allowance.left -= new_calls
                played = Played(results, [], new_calls, halted=False)
        except StopIteration as end:
            return end.value

    def diagnose(self, limits: Sequence[int] = (LIMIT,)) -> Diagnosis:
        """Diagnose at each limit in turn, as a user who raises it would. Stop at the first team loss or fix."""
        found = None
        for limit in limits:
            inquiry = Inquiry(self, self, Account(limit, found.calls if found else 0), earlier=found)
            found = self.run(diagnosis_of(inquiry, TeamProfile(range(2)), {}.get))
            if found.fix or (found.team_loss == "shown" and not found.limit):
                break
        return found


def under(condition: str, plain: Plan) -> list[Plan]:
    return [replace(plain, condition=condition)]


def diagnoses(
    ladder: Sequence[float], gains: Sequence[float] = (0, 0, 0), limits=(LIMIT,), count=DIAGNOSES, **how
) -> list[Diagnosis]:
    means = dict(zip(RUNGS, ladder, strict=True)) | {f"fix-{n}": ladder[-1] + gain for n, gain in enumerate(gains)}
    first = int(os.environ.get("FIRST_SEED", 0))
    return [World(means, first + seed, **how).diagnose(limits) for seed in range(count)]


def share(found: Sequence[Diagnosis], **wanted: object) -> float:
    return fmean(all(getattr(each, key) == value for key, value in wanted.items()) for each in found)


def any_team_loss(found: Sequence[Diagnosis]) -> float:
    return fmean(any(name in TEAM_LOSSES for name in each.causes) for each in found)


def main() -> None:
    for ladder, cause, least in TABLE:
        found = diagnoses(ladder)
        target(f"{ladder}: {cause}", share(found, cause=cause), at_least=least)
        print(f"  {fmean(each.instances for each in found):.0f} instances, {fmean(e.calls for e in found):.0f} calls")
    for gains in ((0, 0.25, 0), (0, 0.25, 0, 0)):
        found = diagnoses(MENDABLE, gains)
        target(f"fixes that gain {gains}: the cause", share(found, cause="sharing"), at_least=0.98)
        target("  the fix", share(found, fix="fix-1"), at_least=0.75)
    raised = [LIMIT // 4, LIMIT // 2, LIMIT, 2 * LIMIT, 4 * LIMIT]
    found = diagnoses(LEVEL)
    target("0.8 on every rung: a team loss", any_team_loss(found), at_most=0.05)
    target("  a team loss or a gap", share(found, team_loss="shown"), at_most=0.05)
    intervals([each for each in found if each.instances >= 80])
    target("  with 0/1 scores", any_team_loss(diagnoses(LEVEL, scores=won_or_lost)), at_most=0.05)
    target("  with a third of lost games missing", any_team_loss(diagnoses(LEVEL, missing=0.33)), at_most=0.05)
    target("  with the limit raised four times", any_team_loss(diagnoses(LEVEL, limits=raised)), at_most=0.05)
    for limits in ([LIMIT], raised):
        useless = diagnoses((0.9, 0.9, 0.9, 0.5), scores=won_or_lost, limits=limits)
        target(f"0/1 scores, {len(limits)} limits: a useless fix", 1 - share(useless, fix=None), at_most=0.05)
    with_beta_scores()
    through_the_command()


def with_beta_scores() -> None:
    for ladder, cause, least in TABLE:
        target(f"beta scores, {ladder}: {cause}", share(diagnoses(ladder, scores=beta), cause=cause), at_least=least)
    found = diagnoses(MENDABLE, (0, 0.25, 0), scores=beta)
    target("beta scores, one fix gains 0.25: the cause", share(found, cause="sharing"), at_least=0.98)
    target("  the fix", share(found, fix="fix-1"), at_least=0.75)
    target("beta scores, 0.8 on every rung: a team loss", any_team_loss(diagnoses(LEVEL, scores=beta)), at_most=0.05)


def through_the_command() -> None:
    """A sample this small shows only that the engine plays what the simulation does, so it has no rates to meet."""
    if not BY_COMMAND:
        return
    for ladder, cause, _ in TABLE:
        found = by_command(ladder)
        print(f"by command, {ladder}: {cause} in {share(found, cause=cause):.0%} of {len(found)}", flush=True)
    found = by_command(MENDABLE, gain=0.25)
    cause_named, mended = share(found, cause="sharing"), share(found, fix="fix-1")
    print(f"by command, one fix gains 0.25: the cause in {cause_named:.0%}, the fix in {mended:.0%}", flush=True)
    print(f"by command, 0.8 on every rung: a team loss in {any_team_loss(by_command(LEVEL)):.0%}")


def by_command(ladder: Sequence[float], gain: float = 0) -> list[Diagnosis]:
    found, first = [], int(os.environ.get("FIRST_SEED", 0))
    for seed in range(first, first + BY_COMMAND):
        with TemporaryDirectory() as folder:
            command = [TEAMGAP, "diagnose", "noisy_game:NOISY", "--json", "--no-report", "--out", folder]
            command += ["--seed", str(seed), "--max-calls", str(LIMIT)]
            command += ["--set", f"means={' '.join(map(str, ladder))}", "--set", f"gain={gain}"]
            printed = subprocess.run(command, cwd=HERE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, check=True)
        found.append(Diagnosis.model_validate(json.loads(printed.stdout)))
    return found


def intervals(found: Sequence[Diagnosis]) -> None:
    """Set the losses' intervals at the limit beside a plain t interval. Every true loss is 0."""
    amounts = [each.losses[name] for each in found for name in TEAM_LOSSES]
    world = World(dict.fromkeys(RUNGS, 0.8), -1)
    pairs = (map(world.result, world.plans([number], RUNGS[2:])) for number in range(20_000))
    spread = stdev(above.score - below.score for above, below in pairs)
    plain = fmean(2 * stdtrit(each.instances - 1, 0.975) * spread / each.instances**0.5 for each in amounts)
    target("  width at the limit / a plain t interval's", fmean(a.high - a.low for a in amounts) / plain, at_most=1.4)
    target("  coverage", fmean(each.low <= 0 <= each.high for each in amounts), at_least=0.93)
