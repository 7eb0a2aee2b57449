"""`run`: from an environment or a study to a stored run."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from teamgap.api.runs import PathLike, Run, folder_of
from teamgap.api.shared.arguments import AgentLike, Agents, StudyOverrides, Teams, What, study_from
from teamgap.api.shared.spending import play_plans, spending
from teamgap.api.shared.systems import is_system
from teamgap.api.vote import asks_for_vote, play_with_vote
from teamgap.core.errors import InputError
from teamgap.cost.preview import Preview
from teamgap.engine.options import DEFAULT_CONCURRENCY, Options
from teamgap.engine.session import open_session
from teamgap.planning.folders import default_folder, unless_played_elsewhere
from teamgap.planning.planner import plan_study
from teamgap.planning.study_file import Study
from teamgap.registry import Environments
from teamgap.targets.named_agents import find_seats


@spending
def run(
    what: What,
    *,
    models: Agents = (),
    teams: Teams = (),
    conditions: str | Sequence[str] = (),
    n: int | None = None,
    skip: int | None = None,
    strong: str | None = None,
    settings: Mapping[str, Any] | None = None,
    instances: PathLike | None = None,
    judge: AgentLike | None = None,
    user: AgentLike | None = None,
    seed: int | None = None,
    out: PathLike | None = None,
    concurrency: int = DEFAULT_CONCURRENCY,
    budget: float | None = None,
    ray: str | None = None,
    dry_run: bool = False,
    pilot: Run | PathLike | None = None,
    report: bool = True,
) -> Run | Preview:
    """Play episodes, store them, and write the report. It blocks, and works inside a running event loop too.

    Args:
        what: An environment, its name or `MODULE:NAME`; a `System` or its file; or a study, as a file or a dict.
        models: Agents, each of which plays with copies of itself. An agent is a name such as `openai:gpt-5.4`, or a
            function.
        teams: Teams with an agent for each seat, as `A+B` or as a list.
        conditions: The conditions to play, combined with `+`. By default, the ladder.
        n: How many instances. By default 20, or all in a file.
        skip: Leave out the first so many, to make a shard for `merge`.
        strong: The model for a system's `strong:SEAT`.
        settings: The game's settings, which `teamgap list` shows.
        instances: A file of instances or tasks, in place of the usual ones.
        judge: The model that grades, or `reader` to grade by rule.
        user: The model that plays the user, in a system's tasks that have a `user`.
        seed: Fixes the generated instances. By default 0.
        out: The run's folder. The same call with the same folder resumes.
        concurrency: The most calls at once, for each model.
        budget: The most dollars that the folder may ever spend.
        ray: The address of a Ray cluster that makes the calls.
        dry_run: Call no model, write nothing, and return a `Preview`.
        pilot: With `dry_run`, a run whose real calls and noise give the figures.
        report: Whether to write `report.html` at the end.
    """
    given = StudyOverrides(
        models=models,
        teams=teams,
        conditions=conditions,
        n=n,
        skip=skip,
        settings=settings,
        instances=instances,
        judge=judge,
        user=user,
        seed=seed,
    )
    environments = Environments()
    if strong and not is_system(what):
        raise InputError("--strong belongs to a system's `strong:SEAT`; in a game, name each seat with --team")
    study = study_from(what, given, environments, strong)
    options = Options(concurrency, budget, dry_run, report, ray, pilot=folder_of(pilot) if pilot else None)
    return run_study(study, environments, out, options)


def run_study(study: Study, environments: Environments, out: PathLike | None, options: Options) -> Run | Preview:
    folder = Path(out) if out else unless_played_elsewhere(default_folder(study, environments), environments)
    with open_session("run", folder, environments, options) as session:
        setup = session.setup
        study = setup.adopt(study)
        plans = plan_study(study, setup.cast, environments, setup.instances, options.dry_run)
        find_seats(session, plans)
        if voting := asks_for_vote(setup, study):
            return play_with_vote(session, plans, voting)
        return play_plans(session, plans)
