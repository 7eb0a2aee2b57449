"""`power`: the instances, calls and dollars that a diagnosis needs to show a loss, or to name an agent."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from teamgap.api.diagnose import DEFAULT_MAX_CALLS, diagnose
from teamgap.api.runs import PathLike, Run, open_store
from teamgap.api.shared.arguments import AgentLike, Agents, StudyOverrides, Teams, What
from teamgap.api.shared.systems import is_system
from teamgap.core.environment import Environment
from teamgap.core.errors import InputError
from teamgap.core.results import Spend
from teamgap.core.wording import counted
from teamgap.cost.pilot import Pilot
from teamgap.cost.preview import SearchReach
from teamgap.programs.system_file import System
from teamgap.stats.cells import Cell, Cells, Team
from teamgap.stats.power import POWER, Outlook
from teamgap.stats.shape import Shape
from teamgap.stats.workflows.reading import tail_for
from teamgap.store.file import FILE
from teamgap.store.reader import Store
from teamgap.targets.approaches import approach_of
from teamgap.workflows.diagnose.agents import MOST_TASKS
from teamgap.workflows.diagnose.forecast import calls_needed, chance_within, instances_in, looks_within
from teamgap.workflows.diagnose.search_forecast import ProgramForecast

DEFAULT_LOSS = 0.15


def power(
    what: What | Run,
    *,
    loss: float = DEFAULT_LOSS,
    power: float = POWER,
    max_calls: int | None = None,
    noise: float | None = None,
    tasks: int | None = None,
    models: Agents = (),
    teams: Teams = (),
    settings: Mapping[str, Any] | None = None,
    instances: PathLike | None = None,
    judge: AgentLike | None = None,
) -> list[dict[str, Any]]:
    """Return what `diagnose` needs: one row for each team and environment. It makes no call.

    For a game, that is to show a loss on the ladder. For a program's pilot, it is to name the agent at fault.

    Args:
        what: An environment, a study, or a pilot run.
        loss: The team's loss to show, or that of a program's agent, as a share of the score.
        power: The chance of showing it that is wanted.
        max_calls: Also give the chance at this limit.
        noise: The standard deviation of a loss over instances. By default the pilot's, or a usual one.
        tasks: For a program, how many tasks its diagnosis will have. By default, as many as the pilot played.
        models: Agents, each of which plays with copies of itself. An agent is a name such as `openai:gpt-5.4`, or a
            function.
        teams: Teams with an agent for each seat, as `A+B` or as a list.
        settings: The game's settings, which `teamgap list` shows.
        instances: A file of instances or tasks, in place of the usual ones.
        judge: The model that grades, or `reader` to grade by rule.
    """
    given = StudyOverrides(models=models, teams=teams, settings=settings, instances=instances, judge=judge)
    return [need.row() for need in needs_of(what, given, Aim(loss, power, max_calls, noise, tasks))]


@dataclass(frozen=True)
class Aim:
    loss: float
    power: float
    max_calls: int | None
    noise: float | None
    tasks: int | None

    def __post_init__(self) -> None:
        if not 0 < self.loss <= 1:
            raise InputError(f"--loss must be above 0 and at most 1, as in --loss 0.15, not {self.loss}")
        if not 0 < self.power < 1:
            raise InputError(f"--power must be between 0 and 1, as in --power 0.8, not {self.power}")
        if self.noise is not None and not 0 <= self.noise <= 1:
            raise InputError(f"--noise must be from 0 to 1, not {self.noise}")
        if self.max_calls is not None and self.max_calls < 1:
            raise InputError(f"--max-calls must be 1 or more, not {self.max_calls}")
        if self.tasks is not None and self.tasks < 1:
            raise InputError(f"--tasks must be 1 or more, not {self.tasks}")


@dataclass(frozen=True)
class Need:
    """What one team's diagnosis needs. Each pair is the least and the most. docs/power.md describes the fields."""

    variant: str
    team: Team
    loss: float
    power: float
    noise: float | None
    noise_from: str | None
    """A program has neither, since naming its agent does not rest on the ladder."""
    available: int | None
    warnings: list[str]
    instances: int | None = None
    plays: int | None = None
    calls: tuple[int, int] | None = None
    dollars: tuple[float, float] | None = None
    max_calls: int | None = None
    limit: int | None = None
    chance: tuple[float, float] | None = None
    search: SearchReach | None = None

    def row(self) -> dict[str, Any]:
        return {key: list(value) if isinstance(value, tuple) else value for key, value in asdict(self).items()}


class _TeamOutlook(NamedTuple):
    variant: str
    team: Team
    outlook: Outlook


def needs_of(what: What | Run, given: StudyOverrides, aim: Aim) -> list[Need]:
    if isinstance(what, System) or is_system(what):
        raise InputError(
            "only playing a program shows its calls; pay for a pilot with "
            "`teamgap run SYSTEM.yaml -n 3 --out PILOT`, then run `teamgap power PILOT --tasks N`"
        )
    if isinstance(what, Run) or (not isinstance(what, Environment | Mapping) and _is_a_run(what, given)):
        if any(given.agents) or given.settings or given.instances:
            raise InputError("a pilot run has its own agents and settings; for others, see diagnose --dry-run --pilot")
        with open_store(what) as store:
            pilot = Pilot(store)
            shapes = {variant: _shape(store, results[0].plan.env) for variant, results in pilot.results.items()}
            programs, ladders = list[Need](), list[_TeamOutlook]()
            for variant, results in pilot.results.items():
                if approach_of(results[0].plan.team).replay_leads:
                    programs.append(_program_need(pilot, variant, shapes[variant], aim))
                else:
                    ladders += _piloted(pilot, variant, shapes[variant])
        if not ladders and not programs:
            raise InputError(
                f"{pilot.folder} has no team that was scored on every rung of 2 instances or more; "
                "play a pilot with `teamgap run ENV -m AGENT -n 20`, without -c"
            )
        noise_from, warnings = "pilot", pilot.warnings
    else:
        preview = diagnose(
            what,
            models=given.models,
            teams=given.teams,
            settings=given.settings,
            instances=given.instances,
            judge=given.judge,
            dry_run=True,
        )
        ladders = [_TeamOutlook(each.variant, each.team, each.outlook) for each in preview.allotments if each.outlook]
        programs, noise_from, warnings = [], "default", preview.warnings
    if aim.tasks is not None and not programs:
        raise InputError("--tasks belongs to a program's pilot; for a game, power works out the instances")
    if aim.noise is not None and not ladders:
        raise InputError("--noise belongs to a game's ladder, and naming a program's agent does not rest on that")
    if aim.noise is not None:
        ladders = [each._replace(outlook=replace(each.outlook, noise=aim.noise)) for each in ladders]
        noise_from = "given"
    teams = Counter(each.variant for each in ladders)
    return [*programs, *(_need(each, aim, teams[each.variant], noise_from, warnings) for each in ladders)]


def _shape(store: Store, env_name: str) -> Shape:
    """Return an environment's ladder, from the run where its code is not at hand."""
    return store.metadata.shapes.get(env_name) or Shape.of(store.environment(env_name))


def _is_a_run(what: PathLike, given: StudyOverrides) -> bool:
    """Whether a name stands for a run's folder. A folder may be named after an environment."""
    path = Path(what)
    is_bare = isinstance(what, str) and what == path.name
    if is_bare:
        return (path / FILE).is_file() and not (given.models or given.teams)
    return path.is_dir() or (not path.suffix and ":" not in path.name)


def _rungs(shape: Shape) -> list[str]:
    ends = (rung for loss in (*shape.losses, shape.gap) for rung in (loss.above, loss.below))
    return list(dict.fromkeys(filter(None, ends)))


def _program_need(pilot: Pilot, variant: str, shape: Shape, aim: Aim) -> Need:
    """Work out what it takes to name a program's agent, from the pilot's calls."""
    results = pilot.results[variant]
    plain = [result for result in results if result.plan.label == shape.gap.below]
    spend = sum((result.play + result.judging for result in plain), Spend())
    if not spend.calls:
        raise InputError(
            f"{pilot.folder} has no play of {variant} as a team that made a call; "
            "play a pilot with `teamgap run SYSTEM.yaml -n 3`, without -c"
        )
    team, calls_a_play = plain[0].plan.team, spend.calls / len(plain)
    # A rung that the pilot did not play may take as many calls as the team.
    rungs = ([result.calls for result in results if result.plan.label == rung] for rung in _rungs(shape))
    calls_a_ladder = sum(fmean(calls or [calls_a_play]) for calls in rungs)
    available, warnings = aim.tasks or len({result.plan.instance for result in plain}), list(pilot.warnings)
    if aim.tasks is None and available < MOST_TASKS:
        warnings.append(f"this is for the pilot's {counted(available, 'task')}; if the file has more, give --tasks")
    forecast = ProgramForecast(approach_of(team), available, calls_a_play, calls_a_ladder)
    limit = aim.max_calls or DEFAULT_MAX_CALLS
    chance, search = forecast.chance(aim.loss, limit), forecast.reach(limit, aim.power)
    need = Need(variant, team, aim.loss, aim.power, None, None, available, warnings)
    need = replace(need, limit=limit, chance=(chance, chance), search=search)
    calls = forecast.calls_needed(aim.loss, aim.power)
    if calls is None:
        return need
    need = replace(need, instances=forecast.tasks, calls=(calls, calls), max_calls=calls)
    if spend.cost is None:
        return need
    cost = calls * spend.cost / spend.calls
    return replace(need, dollars=(cost, cost))


def _piloted(pilot: Pilot, variant: str, shape: Shape) -> Iterator[_TeamOutlook]:
    """Yield each team that played the whole ladder, with its real noise, calls and cost."""
    cells = Cells(pilot.results[variant])
    for team in [cell.team for cell in cells.whole if cell.label == shape.gap.below]:
        found: list[Cell | None] = []
        for rung in _rungs(shape):
            players = [(member,) for member in dict.fromkeys(team)] if rung in shape.solo else [team]
            found += [cells.get(rung, each) for each in players]
        noise = pilot.noise(variant, shape, team)
        if None in found or noise is None:
            continue
        spends = [[result.play + result.judging for result in cell.results] for cell in found if cell]
        calls = sum(fmean(spend.calls for spend in rung) for rung in spends)
        cost = sum(fmean(spend.cost or 0.0 for spend in rung) for rung in spends)
        is_priced = all(spend.cost is not None for rung in spends for spend in rung)
        dollars = (cost, cost) if is_priced else None
        yield _TeamOutlook(variant, team, Outlook(tail_for(shape, team), noise, (calls, calls), dollars))


def _need(ladder: _TeamOutlook, aim: Aim, teams: int, noise_from: str, warnings: list[str]) -> Need:
    """Work out one team's need. The `teams` of one environment share its limit on calls."""
    outlook, approach = ladder.outlook, approach_of(ladder.team)
    fewest, most = outlook.calls
    need = Need(
        ladder.variant, ladder.team, aim.loss, aim.power, outlook.noise, noise_from, outlook.available, warnings
    )
    if aim.max_calls is not None:
        # Longer games buy fewer instances, but a later horizon can cost a little power too.
        own = aim.max_calls // teams
        low, high = sorted(chance_within(outlook, approach, aim.loss, own, calls) for calls in outlook.calls)
        need = replace(need, limit=aim.max_calls, chance=(low, high))
    limit = calls_needed(outlook, approach, aim.loss, aim.power)
    if limit is None:
        return need
    looks = looks_within(outlook.available, approach, limit, most)
    plays = looks.last
    need = replace(
        need,
        instances=instances_in(outlook, looks),
        plays=plays,
        calls=(math.ceil(plays * fewest), math.ceil(plays * most)),
        max_calls=limit * teams,
    )
    if outlook.dollars is None:
        return need
    return replace(need, dollars=(plays * outlook.dollars[0], plays * outlook.dollars[1]))
