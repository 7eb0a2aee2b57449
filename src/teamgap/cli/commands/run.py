"""`teamgap run`."""

from typing import Annotated

from typer import Argument, Option

import teamgap
from teamgap.cli import options as o
from teamgap.cli.outcomes import conclude
from teamgap.cli.progress import LiveProgress
from teamgap.engine.options import DEFAULT_CONCURRENCY, watching
from teamgap.models.kinds import HUMAN


def run(
    what: Annotated[
        str,
        Argument(
            metavar="ENV|STUDY.yaml|SYSTEM.yaml",
            help="An environment, MODULE:NAME for one's own, a study file, or the system file of your own program.",
        ),
    ],
    models: o.Models = None,
    teams: o.TeamsOption = None,
    conditions: o.Conditions = None,
    n: Annotated[int | None, Option("-n", help="Instances. By default 20, or all in a file.")] = None,
    skip: Annotated[
        int | None, Option(metavar="N", help="Leave out the first N instances, to make a shard for `merge`.")
    ] = None,
    strong: Annotated[str | None, Option(metavar="MODEL", help="The model for a system's -c strong:SEAT.")] = None,
    judge: o.Judge = None,
    user: o.User = None,
    settings: o.SettingsOption = None,
    instances: o.InstancesOption = None,
    seed: o.Seed = None,
    out: o.Out = None,
    concurrency: o.Concurrency = DEFAULT_CONCURRENCY,
    budget: o.BudgetOption = None,
    dry_run: o.DryRun = False,
    pilot: o.PilotOption = None,
    report: o.Report = True,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Make the calls on this Ray cluster.")] = None,
) -> None:
    """Play a game, a study file or your own program, and report. The same command resumes."""
    # A progress line would be drawn over what a person types.
    ticking = not any(HUMAN in seats.lower().split("+") for seats in (*(models or ()), *(teams or ())))
    with watching(LiveProgress(ticking)):
        outcome = teamgap.run(
            what,
            conditions=conditions or (),
            n=n,
            skip=skip,
            strong=strong,
            models=models or (),
            teams=teams or (),
            settings=o.parse_settings(settings),
            instances=instances,
            judge=judge,
            user=user,
            seed=seed,
            out=out,
            concurrency=concurrency,
            budget=budget,
            dry_run=dry_run,
            report=report,
            ray=ray,
            pilot=pilot,
        )
    conclude(outcome, report)
