"""`teamgap improve`."""

from typing import Annotated

from typer import Argument, Option

import teamgap
from teamgap.cli import options as o
from teamgap.cli import terminal
from teamgap.cli.outcomes import show_ending, stop_if, summary_of
from teamgap.cli.previews import show_preview
from teamgap.cli.progress import LiveProgress
from teamgap.cli.verdicts import show_verdicts
from teamgap.cost.preview import Preview
from teamgap.engine.options import DEFAULT_CONCURRENCY, watching
from teamgap.reporting.cautions import warnings_of
from teamgap.reporting.verdicts.improve import improvement_verdict
from teamgap.stats.workflows.improvement import Improvement
from teamgap.stats.workflows.seating import DEFAULT_MARGIN


def improve(
    env: Annotated[str, Argument(metavar="ENV|STUDY.yaml|SYSTEM.yaml", show_default=False)],
    reflect: Annotated[
        str | None, Option(metavar="AGENT", help="This model reads lost games and proposes instructions.")
    ] = None,
    cheaper: Annotated[
        list[str] | None, Option(metavar="AGENT", help="A cheaper agent that may take a seat. Repeat to add more.")
    ] = None,
    margin: Annotated[float, Option(help="How much score a cheaper team may lose.")] = DEFAULT_MARGIN,
    models: o.Models = None,
    teams: o.TeamsOption = None,
    max_calls: Annotated[
        int | None,
        Option(min=1, help="The most calls for one environment: 5000, and with --cheaper what --margin takes."),
    ] = None,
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
    """Search for better instructions or a cheaper team, and confirm it afresh. The same command resumes."""
    with watching(LiveProgress()):
        outcome = teamgap.improve(
            env,
            reflect=reflect,
            cheaper=cheaper or (),
            margin=margin,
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
        improvements = [Improvement.model_validate(row) for row in outcome.answers]
        summary = summary_of(outcome)
        for each in improvements:
            if each.fixes:
                terminal.show(["", "To play it again, add this to the study file or system file:", ""])
                terminal.show(each.fixes.splitlines())
        show_ending(outcome, warnings_of(summary), report)
        show_verdicts([improvement_verdict(each, summary.names) for each in improvements])
    stop_if(outcome.stops)
