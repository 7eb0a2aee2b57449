"""The commands. Results go to standard output. Exit 0: done. 2: bad input. 3: stopped, and can be resumed."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Exit, Option, Typer

from teamgap.api import playing, runs
from teamgap.cli import options as o
from teamgap.cli import terminal
from teamgap.cli.listing import listing
from teamgap.runner.archive import summarise
from teamgap.runner.session import DEFAULT_CONCURRENCY, Limits
from teamgap.runner.store import Store

app = Typer(
    help="Measure how much a team of agents loses, find why, and prove which fix wins it back.",
    add_completion=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.command()
def run(
    what: Annotated[str, Argument(metavar="ENV|STUDY.yaml", help="An environment, or a study file.")],
    models: o.Models = None,
    teams: o.Teams = None,
    conditions: o.Conditions = None,
    n: Annotated[int | None, Option("-n", help="Instances. By default 20, or all in --instances.")] = None,
    judge: o.Judge = None,
    settings: o.Settings = None,
    instances: o.Instances = None,
    seed: o.Seed = None,
    out: o.Out = None,
    concurrency: o.Concurrency = DEFAULT_CONCURRENCY,
    budget: o.Budget = None,
    dry_run: o.DryRun = False,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Make the calls on this Ray cluster.")] = None,
) -> None:
    """Play an environment or a study, and report. The same command resumes."""
    given = (conditions or (), n, o.parse_settings(settings), instances, judge, seed)
    study, limits = (
        playing.study_from(what, models or (), teams or (), *given),
        Limits(concurrency, budget, ray),
    )
    if dry_run:
        terminal.show(playing.dry_run(study, out, limits))
    else:
        _conclude(playing.run_study(study, out, limits, terminal.LiveProgress()))


@app.command()
def report(
    folders: Annotated[list[Path], Argument(metavar="RUN...", help="Several runs share one report.")],
    out: Annotated[Path | None, Option(metavar="FILE", help="By default, report.html in the run.")] = None,
    judge: o.StoredJudge = None,
    charts: Annotated[Path | None, Option(metavar="DIR", help="Also save each chart as SVG and PDF.")] = None,
) -> None:
    """Write the report, one offline HTML file."""
    terminal.show([str(runs.report(*folders, out=out, judge=judge, charts=charts))])


@app.command()
def export(
    folder: o.RunFolder,
    what: Literal["episodes", "transcripts"] = "episodes",
    judge: o.StoredJudge = None,
) -> None:
    """Print one row for each episode."""
    _print_rows(runs.rows(folder, judge, with_messages=what == "transcripts"))


@app.command("list")
def list_() -> None:
    """Show the environments, their conditions and settings, and the kinds of agent."""
    terminal.show(listing())


def _print_rows(rows: Iterable[dict[str, Any]]) -> None:
    for row in rows:
        print(json.dumps(row))


def _conclude(result: runs.Run, tables: bool = True) -> None:
    with Store(result.folder) as store:
        summary = summarise(store, detail=False)
    if tables:
        terminal.show_sections(summary.sections(full=False))
        terminal.show(["", *summary.warnings(), f"Report: {result.folder / runs.REPORT}"])
    if result.stops:
        for stop in result.stops:
            terminal.say(f"teamgap: {stop}")
        terminal.say("teamgap: every reply so far is stored. To resume, run the same command again.")
        raise Exit(3)
