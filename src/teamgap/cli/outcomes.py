"""How the commands that spend end. Exit 3 means stopped, and can be resumed."""

import gc

from typer import Exit

from teamgap.api.runs import REPORT, Run, open_store
from teamgap.cli import terminal
from teamgap.cli.previews import show_preview
from teamgap.cost.preview import Preview
from teamgap.reporting.archive import summarise
from teamgap.reporting.cautions import warnings_of
from teamgap.reporting.summary import Summary


def conclude(outcome: Run | Preview, report: bool) -> None:
    """Show a dry run's plan, or a run's tables."""
    if isinstance(outcome, Preview):
        show_preview(outcome)
        return
    summary = summary_of(outcome)
    terminal.show_sections(summary.sections(full=False))
    show_ending(outcome, warnings_of(summary), report)
    stop_if(outcome.stops)


def summary_of(run: Run) -> Summary:
    gc.collect()  # Jinja's reference cycles still hold the summary that the report was made from.
    with open_store(run) as store:
        return summarise(store, detail=False)


def show_ending(run: Run, warnings: list[str], report: bool) -> None:
    """Show the warnings, and where to look next."""
    terminal.show(["", *warnings, f"Report: {run.folder / REPORT}" if report else f"Run: {run.folder}"])


def stop_if(stops: list[str]) -> None:
    """Say why work was left undone, and exit."""
    if stops:
        for stop in stops:
            terminal.say(f"teamgap: {stop}")
        terminal.say("teamgap: every reply so far is stored. To resume, run the same command again.")
        raise Exit(3)
