"""`teamgap fork`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import teamgap
from teamgap.cli import options as o
from teamgap.cli.outcomes import conclude
from teamgap.cli.progress import LiveProgress
from teamgap.core.errors import InputError
from teamgap.datasets.text import read_text
from teamgap.engine.options import DEFAULT_CONCURRENCY, watching


def fork(
    folder: o.RunFolder,
    episode: Annotated[str | None, Argument(help="One episode's id, or its start. By default, every game.")] = None,
    at: Annotated[list[int] | None, Option(metavar="K", help="Keep this many turns. Repeat for more cuts.")] = None,
    event: Annotated[
        int | None, Option(metavar="INDEX", help="Cut just before this reply, as `blame` names it.")
    ] = None,
    seats: Annotated[
        list[str] | None, Option("--seat", metavar="SEAT=AGENT", help="Who takes over. Seats count from 0.")
    ] = None,
    say: Annotated[str | None, Option(metavar="TEXT", help="Your own text, as the first reply after the cut.")] = None,
    say_file: Annotated[Path | None, Option(metavar="FILE", help="The same, from a file.")] = None,
    repeats: Annotated[int, Option("--repeat", metavar="N", help="Play each fork and its control N times.")] = 1,
    condition: Annotated[str | None, Option("-c", "--condition", help="Which games. By default, team.")] = None,
    allow: o.Allow = None,
    concurrency: o.Concurrency = DEFAULT_CONCURRENCY,
    budget: o.BudgetOption = None,
    dry_run: o.DryRun = False,
    report: o.Report = True,
) -> None:
    """Play stored episodes on from partway, with another model or reply, and also unchanged to compare with."""
    if say_file:
        if say is not None:
            raise InputError("give --say or --say-file, not both")
        say = read_text(say_file).removesuffix("\n")
    with watching(LiveProgress()):
        outcome = teamgap.fork(
            folder,
            episode,
            at=at or (),
            event=event,
            seats=o.parse_seats(seats or []),
            say=say,
            repeats=repeats,
            condition=condition,
            allow=allow or (),
            concurrency=concurrency,
            budget=budget,
            dry_run=dry_run,
            report=report,
        )
    conclude(outcome, report)
