"""`power`'s predictions beside the rates of simulated diagnoses. It checks the arithmetic, and no model."""

import os
from collections.abc import Iterator
from dataclasses import replace
from statistics import fmean, median, stdev

from benchmarks.agents import SEATS, SLIP, Program
from benchmarks.harness import target
from benchmarks.noisy import LIMIT, World, diagnoses
from benchmarks.noisy_game import RUNGS, TEAM_CALLS, Scores, won_or_lost, won_or_partly
from teamgap.api.diagnose import DEFAULT_MAX_CALLS
from teamgap.stats.power import Outlook
from teamgap.stats.shape import Shape
from teamgap.stats.workflows.reading import tail_for
from teamgap.workflows.diagnose.forecast import calls_needed, chance_within
from teamgap.workflows.diagnose.search_forecast import USUAL_LOSS, ProgramForecast

CALLS = 2 + 2 * TEAM_CALLS
DIAGNOSES = int(os.environ.get("DIAGNOSES", 400))
FIRST_SEED = int(os.environ.get("FIRST_SEED", 0))
CASES = (
    # The score of the upper rungs, the loss, whether scores are 0 or 1, and the ladders that the limit buys.
    (0.85, 0.10, False, 86),
    (0.85, 0.15, False, 40),
    (0.85, 0.15, False, 86),
    (0.90, 0.30, False, 20),
    (0.85, 0.07, False, 200),
    (0.80, 0.15, True, 86),
    (0.90, 0.25, True, 40),
    (0.60, 0.20, True, 120),
    # With no limit, it is the one that `power` advises.
    (0.85, 0.20, False, None),
    (0.80, 0.30, True, None),
)
SMALL_FILES = ((15, 0.25), (20, 0.15))
"""The instances, and the loss."""
PROGRAMS = (
    # The tasks, the agent's loss, and the limit.
    (10, 0.30, 5000),
    (20, 0.12, 5000),
    (20, 0.18, 5000),
    (20, 0.30, 2000),
    (40, 0.12, 5000),
    (40, 0.18, 5000),
)


def scores_of(binary: bool) -> Scores:
    return won_or_lost if binary else won_or_partly


def outlook_of(ladder: tuple[float, ...], binary: bool) -> Outlook:
    """Return what a very large pilot would find."""
    world = World(dict(zip(RUNGS, ladder, strict=True)), -1, scores_of(binary))
    pairs = (map(world.result, world.plans([number], RUNGS[2:])) for number in range(4000))
    noise = stdev(above.score - below.score for above, below in pairs)
    return Outlook(tail_for(Shape.of(world.env), world.team), noise, (CALLS, CALLS), None)


def ladders() -> None:
    for top, loss, binary, bought in CASES:
        ladder = (top, top, top, top - loss)
        outlook = outlook_of(ladder, binary)
        limit = bought * CALLS if bought else calls_needed(outlook, World.approach, loss, 0.8)
        predicted = chance_within(outlook, World.approach, loss, limit, CALLS)
        found = diagnoses(ladder, limits=[limit], count=DIAGNOSES, scores=scores_of(binary))
        simulated = fmean("sharing" in each.causes for each in found)
        case = f"loss {loss}, {'0/1' if binary else 'graded'} scores, noise {outlook.noise:.2f}, {limit} calls"
        compare(case, predicted, simulated, 10)


def small_files() -> None:
    for instances, loss in SMALL_FILES:
        ladder = (0.85, 0.85, 0.85, 0.85 - loss)
        outlook = replace(outlook_of(ladder, False), available=instances)
        predicted = chance_within(outlook, World.approach, loss, LIMIT, CALLS)
        found = diagnoses(ladder, count=DIAGNOSES, available=instances)
        simulated = fmean("sharing" in each.causes for each in found)
        compare(f"loss {loss}, a file of {instances}", predicted, simulated, 15)


def programs() -> None:
    def simulate(tasks: int, loss: float, limit: int) -> Iterator[tuple[bool, int]]:
        for seed in range(FIRST_SEED, FIRST_SEED + DIAGNOSES):
            program = Program({}, seed, available=tasks, fault=loss / (1 - SLIP) ** len(SEATS))
            found = program.diagnosis(limit)
            yield found.seat == program.guilty, found.calls

    def forecast(tasks: int) -> ProgramForecast:
        return ProgramForecast(Program.approach, tasks, len(SEATS), len(SEATS) * len(Program.env.ladder))

    for tasks, loss, limit in PROGRAMS:
        simulated = fmean(is_named for is_named, _ in simulate(tasks, loss, limit))
        case = f"an agent's loss of {loss}, {tasks} tasks, {limit} calls"
        compare(case, forecast(tasks).chance(loss, limit), simulated, 20)
    for tasks in (20, 40):
        predicted = forecast(tasks).reach(DEFAULT_MAX_CALLS).calls
        simulated = median(calls for _, calls in simulate(tasks, USUAL_LOSS, DEFAULT_MAX_CALLS))
        name = f"{tasks} tasks: predicted {predicted} calls, median {simulated:.0f}; percent apart"
        target(name, 100 * abs(predicted / simulated - 1), at_most=25)


def compare(case: str, predicted: float, simulated: float, points: int) -> None:
    name = f"{case}: predicted {predicted:.0%}, simulated {simulated:.0%}; points apart"
    target(name, 100 * abs(predicted - simulated), at_most=points)


def main() -> None:
    ladders()
    small_files()
    programs()
