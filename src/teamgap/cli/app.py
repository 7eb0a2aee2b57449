"""The table of commands. Results go to standard output. Exit 2: bad input. 3: stopped, and can be resumed."""

from typing import Annotated

from typer import Exit, Option, Typer

from teamgap.cli import terminal
from teamgap.cli.commands import (
    blame,
    check,
    compare,
    diagnose,
    export,
    fork,
    grade,
    improve,
    init,
    leaderboard,
    merge,
    play,
    power,
    report,
    run,
    view,
)
from teamgap.cli.listing import listing
from teamgap.core.version import VERSION

app = Typer(
    help="Measure how much a team of agents loses, find why, and prove which fix wins it back. "
    "The team is a model in one of our games, or your own program, named in a SYSTEM.yaml. "
    "An episode is one play of one task.",
    add_completion=False,
    rich_markup_mode=None,  # Rich's layout shows each flag as if it took a value.
    context_settings={"help_option_names": ["-h", "--help"]},
)

for command in (
    init.init,
    diagnose.diagnose,
    blame.blame,
    improve.improve,
    run.run,
    power.power,
    grade.grade,
    fork.fork,
    play.play,
    check.check,
    report.report,
    view.view,
    compare.compare,
    leaderboard.leaderboard,
    export.export,
    merge.merge,
):
    # The list of commands would cut a summary at the end of its line.
    app.command(short_help=(command.__doc__ or "").partition("\n")[0])(command)


def _show_version(is_asked_for: bool) -> None:
    if is_asked_for:
        terminal.show([f"teamgap {VERSION}"])
        raise Exit


@app.callback()
def _before_any_command(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    pass


@app.command("list")
def list_() -> None:
    """Show the games, their settings, and how to name a model."""
    terminal.show(listing())
