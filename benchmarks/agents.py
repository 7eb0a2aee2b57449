"""How often `diagnose` names the agent at fault, and confirms its fix. Calls are simulated, so this checks no model.

A program makes eight calls, by five agents. Every call slips in 2%, which loses the task. One call has a fault, which
strikes in 35% of plays on average. Its rate differs from task to task so that two plays of one task correlate by 0.4,
as GPT-4o's do in tau-bench's airline tasks. One of five fixes removes it. DIAGNOSES sets the diagnoses of a cell.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from random import Random
from statistics import fmean, median
from types import SimpleNamespace

import teamgap
from benchmarks.harness import target
from benchmarks.noisy import World, under
from teamgap.api.diagnose import DEFAULT_MAX_CALLS
from teamgap.core.conditions import Loss
from teamgap.core.events import Asked, Event, Reply
from teamgap.core.fixes.built_in import TeamProfile
from teamgap.core.plan import Plan
from teamgap.core.results import Result, Spend
from teamgap.core.stored_programs.rungs import RUNGS
from teamgap.experiment.sampling import Account
from teamgap.experiment.screening import Candidate
from teamgap.stats.workflows.diagnosis import Diagnosis
from teamgap.targets.program import ProgramTarget
from teamgap.workflows.diagnose.procedure import Inquiry, diagnosis_of

DIAGNOSES = int(os.environ.get("DIAGNOSES", 300))
SEATS = (0, 1, 1, 2, 2, 3, 0, 4)
SLIP, CORRELATION = 0.02, 0.4
CURE, USELESS = "cure", [f"useless-{number}" for number in range(4)]
CALLS_TO_NAME = 3000
JUDGE_ERRS = 0.1
FINE, SLIPPED, FAULTY = "fine", "slipped", "faulty"


@dataclass
class Program(World):
    """Stands in for a program. Its ladder tells nothing, as that of a program with a wrong route does not."""

    fault: float = 0.35
    has_cure: bool = True
    guess: float = 0.0
    """The chance that the last agent guesses right after the fault."""
    judge_errs: float = 0.0
    logs: dict[str, dict[int, Event]] = field(default_factory=dict)

    approach = ProgramTarget.approach
    env = SimpleNamespace(
        name="noisy",
        conditions=RUNGS,
        losses=[Loss("sharing", "team-pooled", "team")],
        gap=Loss("shortfall", None, "team"),
        ladder=("team-pooled", "team"),
        beside_score=(),
        finding_notes={},
    )

    def __post_init__(self) -> None:
        self.step = Random(self.seed).randrange(len(SEATS) - bool(self.guess))
        self.guilty = str(SEATS[self.step]) if self.fault else None

    def rate_on(self, task: str) -> float:
        size = 1 / CORRELATION - 1
        return self.fault and Random(f"{self.seed} {task}").betavariate(self.fault * size, (1 - self.fault) * size)

    def result(self, plan: Plan) -> Result:
        rng = Random(f"{self.seed} {plan.id}")
        said = self.kept_by(plan)
        calls = len(SEATS) - len(said)
        for step in range(len(said), len(SEATS)):
            text = SLIPPED if rng.random() < SLIP else FINE
            if step == self.step and plan.condition != CURE and rng.random() < self.rate_on(plan.instance):
                text = FAULTY
            if self.guess and step == len(SEATS) - 1 and FAULTY in said and rng.random() >= self.guess:
                text = SLIPPED
            said.append(text)
        self.logs[plan.id] = log = {}
        for step, text in enumerate(said):
            log[2 * step] = Asked(None, SEATS[step], "call", step)
            # No two replies are worded alike, which would make the search easier.
            worded, is_replayed = f"{text} {plan.id}", step < len(SEATS) - calls
            log[2 * step + 1] = Reply(worded, SEATS[step], answers=str(step), replayed=is_replayed)
        has_won = SLIPPED not in said and (FAULTY not in said or self.guess > 0)
        score = float(has_won != (rng.random() < self.judge_errs))
        return Result(plan, "scored", teamgap.Grade(score), play=Spend(calls))

    def kept_by(self, plan: Plan) -> list[str]:
        """Return the replies that a fork takes over, or that a fix leaves as they were."""
        if plan.parent:
            source, kept = plan.parent, plan.cut
        elif plan.condition in (CURE, *USELESS):
            source, kept = replace(plan, condition="team").id, SEATS.index(SEATS[self.step])
        else:
            return []
        return [self.logs[source][2 * step + 1].text.split()[0] for step in range(kept)] if source in self.logs else []

    def plans(self, numbers: Iterable[int], conditions: Sequence[str], repeat: int = 0) -> list[Plan]:
        return [Plan("noisy", str(n), each, self.team, repeat=repeat) for n in numbers for each in conditions]

    def place_of(self, name: str) -> int:
        return int(name)

    def may_differ(self, subject: object, team: TeamProfile) -> bool:
        return True

    def swaps(self, *_: object) -> dict[str, Candidate]:
        return {}

    def member(self, plan: Plan, seat: int) -> str:
        return str(seat)

    def seat_of(self, subject: object, member: str) -> str:
        return member

    def own_replies(self, fork: Plan, log: Mapping[int, Event]) -> list[int]:
        return [index for index, event in log.items() if isinstance(event, Reply) and not event.replayed]

    def candidates(self, subject: object, team: TeamProfile, strong: str | None) -> list[Candidate]:
        """The cure is on offer only for the agent that was named. With none named, each agent has a useless fix."""
        if team.weakness is None:
            return [Candidate(name, "", "", partial(under, name), str(seat)) for seat, name in enumerate(USELESS)]
        agent = team.weakness.agent
        names = [*USELESS, CURE] if self.has_cure and agent == self.guilty else USELESS
        return [Candidate(name, "", "", partial(under, name), agent) for name in names]

    def diagnosis(self, limit: int) -> Diagnosis:
        inquiry = Inquiry(self, self, Account(limit))
        return self.run(diagnosis_of(inquiry, TeamProfile(SEATS), self.logs.__getitem__))


def diagnoses(tasks: int, limit: int = DEFAULT_MAX_CALLS, **how: float) -> list[tuple[Program, Diagnosis]]:
    first = int(os.environ.get("FIRST_SEED", 0))
    programs = (Program({}, first + seed, available=tasks, **how) for seed in range(DIAGNOSES))
    found = []
    for program in programs:
        found.append((program, program.diagnosis(limit)))
        program.logs.clear()
        program.stored.clear()
    return found


def right(found: Sequence[tuple[Program, Diagnosis]]) -> float:
    return fmean(each.seat == program.guilty for program, each in found)


def wrong(found: Sequence[tuple[Program, Diagnosis]]) -> float:
    return fmean(each.seat not in (None, program.guilty) for program, each in found)


def fixed(found: Sequence[tuple[Program, Diagnosis]], fixes: Sequence[str]) -> float:
    return fmean(each.fix in fixes for _, each in found)


def with_a_noisy_judge(tasks: int) -> None:
    found = diagnoses(tasks, judge_errs=JUDGE_ERRS)
    target(f"  with a judge that errs in {JUDGE_ERRS:.0%}, another agent", wrong(found), at_most=0.03)
    print(f"    the right agent in {right(found):.3g}, and the fix in {fixed(found, [CURE]):.3g}")
    found = diagnoses(tasks, judge_errs=JUDGE_ERRS, fault=0)
    target("    with no fault, an agent", wrong(found), at_most=0.05)
    found = diagnoses(tasks, judge_errs=JUDGE_ERRS, has_cure=False)
    target("    with no cure, a useless fix", fixed(found, USELESS), at_most=0.05)


def main() -> None:
    for tasks, named, mended in ((20, 0.85, 0.8), (40, 0.9, 0.9)):
        found = diagnoses(tasks, CALLS_TO_NAME)
        target(f"{tasks} tasks: the right agent, within {CALLS_TO_NAME:,} calls", right(found), at_least=named)
        target("  another agent", wrong(found), at_most=0.03)
        found = diagnoses(tasks)
        target(f"  the fix, within {DEFAULT_MAX_CALLS:,} calls", fixed(found, [CURE]), at_least=mended)
        print(
            f"  the right agent in {right(found):.3g}, with a median of {median(e.calls for _, e in found):,.0f} calls"
        )
        target("  with no cure, a useless fix", fixed(diagnoses(tasks, has_cure=False), USELESS), at_most=0.05)
        target("  with no fault, an agent", wrong(diagnoses(tasks, fault=0)), at_most=0.05)
        found = diagnoses(tasks, guess=0.5)
        target("  where the last agent is left to guess, another agent", wrong(found), at_most=0.05)
        print(f"    the right agent in {right(found):.3g}")
        with_a_noisy_judge(tasks)
