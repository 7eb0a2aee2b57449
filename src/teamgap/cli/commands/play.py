"""`teamgap play`."""

from typing import Annotated

from typer import Argument, Option

from teamgap.api.play import with_a_person
from teamgap.api.run import run_study
from teamgap.api.shared.arguments import StudyOverrides, study_from
from teamgap.cli import options as o
from teamgap.cli.outcomes import conclude
from teamgap.cli.progress import LiveProgress
from teamgap.engine.options import Options
from teamgap.planning.resolving import IDEAL
from teamgap.registry import Environments


def play(
    env: Annotated[str, Argument(metavar="ENV", help="An environment.")],
    partner: Annotated[str, Option("-m", "--model", metavar="AGENT", help="Who takes the other seats.")] = IDEAL,
    seat: Annotated[int, Option(help="Your seat, from 0.")] = 0,
    condition: Annotated[str, Option("-c", "--condition", metavar="CONDITION")] = "team",
    instance: Annotated[int, Option(metavar="N", min=0, help="Which instance, from 0.")] = 0,
    judge: o.Judge = None,
    settings: o.SettingsOption = None,
    instances: o.InstancesOption = None,
    seed: o.Seed = None,
    out: o.Out = None,
    budget: o.BudgetOption = None,
) -> None:
    """Play one agent of a game yourself, and see just what it is told."""
    given = StudyOverrides(
        models=partner,
        conditions=condition,
        n=1,
        settings=o.parse_settings(settings),
        instances=instances,
        judge=judge,
        seed=seed,
    )
    environments = Environments()
    study = with_a_person(study_from(env, given, environments), environments, seat, instance)
    conclude(run_study(study, environments, out, Options(1, budget, watcher=LiveProgress(ticking=False))), report=True)
