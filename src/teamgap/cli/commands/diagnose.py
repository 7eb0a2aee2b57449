"""`teamgap diagnose`."""

from dataclasses import replace
from typing import Annotated

from typer import Argument, Option

import teamgap
from teamgap.api.diagnose import DEFAULT_MAX_CALLS
from teamgap.api.shared.ladders import DEFAULT_ENVIRONMENTS
from teamgap.cli import options as o
from teamgap.cli import terminal
from teamgap.cli.outcomes import show_ending, stop_if, summary_of
from teamgap.cli.previews import show_preview
from teamgap.cli.progress import LiveProgress
from teamgap.cli.verdicts import show_verdicts
from teamgap.cost.preview import Preview
from teamgap.engine.options import DEFAULT_CONCURRENCY, watching
from teamgap.reporting.cautions import warnings_of
from teamgap.reporting.tables.seats import agent_losses_table
from teamgap.reporting.verdicts.diagnosis import diagnosis_verdict
from teamgap.stats.workflows.diagnosis import Diagnosis


def diagnose(
    envs: Annotated[
        list[str] | None,
        Argument(
            metavar="[GAME]...|STUDY.yaml|SYSTEM.yaml",
            help=f"Games, a study, or your own program's file. By default: {', '.join(DEFAULT_ENVIRONMENTS)}.",
        ),
    ] = None,
    models: o.Models = None,
    teams: o.TeamsOption = None,
    strong: Annotated[
        str | None,
        Option(
            metavar="AGENT",
            help="Also try this stronger model in each agent's place, or in a game's first turns.",
        ),
    ] = None,
    max_calls: Annotated[int, Option(min=1, help="The most calls for one game or program.")] = DEFAULT_MAX_CALLS,
    as_json: o.Json = False,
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
) -> None:
    """Find what a team loses and why, and confirm a fix. The same command resumes."""
    with watching(LiveProgress()):
        outcome = teamgap.diagnose(
            *envs or (),
            strong=strong,
            max_calls=max_calls,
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
            pilot=pilot,
        )
    if isinstance(outcome, Preview):
        show_preview(outcome)
        return
    if as_json:
        terminal.show_rows(outcome.answers)
    else:
        diagnoses = [Diagnosis.model_validate(row) for row in outcome.answers]
        summary = replace(summary_of(outcome), diagnoses=diagnoses)
        for diagnosis in diagnoses:
            if diagnosis.seats:
                terminal.show_table(replace(agent_losses_table(diagnosis), title="The points that each agent loses"))
        show_ending(outcome, warnings_of(summary), report)
        show_verdicts([diagnosis_verdict(each, summary) for each in diagnoses])
    stop_if(outcome.stops)
