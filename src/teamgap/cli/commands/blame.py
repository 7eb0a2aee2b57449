"""`teamgap blame`."""

import textwrap
from collections.abc import Iterator
from typing import Annotated

from typer import Argument, Option

import teamgap
from teamgap.api.blame import DEFAULT_MAX_CONTINUATIONS, DEFAULT_WORST
from teamgap.api.runs import open_store
from teamgap.cli import options as o
from teamgap.cli import terminal
from teamgap.cli.outcomes import show_ending, stop_if
from teamgap.cli.previews import show_preview
from teamgap.cli.progress import LiveProgress
from teamgap.cost.preview import Preview
from teamgap.engine.options import DEFAULT_CONCURRENCY, watching
from teamgap.reporting.verdicts.blame import headline, quotations, sentences, tally
from teamgap.reporting.verdicts.verdict import in_points
from teamgap.reporting.wording import Names
from teamgap.stats.workflows.blame import Blame
from teamgap.store.reader import Store


def blame(
    folder: o.RunFolder,
    episodes: Annotated[
        list[str] | None, Argument(metavar="[EPISODE]...", help="Ids, or their starts. By default, the worst few.")
    ] = None,
    worst: Annotated[int, Option(metavar="N", help="How many to take, where none is named.")] = DEFAULT_WORST,
    condition: Annotated[str | None, Option("-c", "--condition", help="Take them from here. By default, team.")] = None,
    max_continuations: Annotated[
        int, Option(metavar="N", help="The most times that one episode is played on.")
    ] = DEFAULT_MAX_CONTINUATIONS,
    as_json: o.Json = False,
    allow: o.Allow = None,
    concurrency: o.Concurrency = DEFAULT_CONCURRENCY,
    budget: o.BudgetOption = None,
    dry_run: o.DryRun = False,
    report: o.Report = True,
) -> None:
    """Find the message at which an episode was lost, by replaying it from partway. The same command resumes."""
    with watching(LiveProgress()):
        outcome = teamgap.blame(
            folder,
            *episodes or (),
            worst=worst,
            condition=condition,
            max_continuations=max_continuations,
            allow=allow or (),
            concurrency=concurrency,
            budget=budget,
            dry_run=dry_run,
            report=report,
        )
    if isinstance(outcome, Preview):
        show_preview(outcome)
        return
    if as_json:
        terminal.show_rows(outcome.answers)
    else:
        blames = [Blame.model_validate(row) for row in outcome.answers]
        with open_store(outcome) as store:
            for each in blames:
                terminal.show(_lines(each, store))
        if counts := tally(blames):
            terminal.show(["", *counts])
        show_ending(outcome, [], report)
    stop_if(outcome.stops)


def _lines(blame: Blame, store: Store) -> Iterator[str]:
    team = Names(blame.team)(blame.team)
    yield ""
    yield f"Episode {blame.id} ({blame.env}, {team}, {in_points(blame.score)} points): {headline(blame)}"
    yield from textwrap.wrap(" ".join(sentences(blame)), 100, initial_indent="  ", subsequent_indent="  ")
    for title, text in quotations(blame, store.events(blame.id)):
        yield f"  {title}:"
        for line in text.splitlines():
            yield f"    | {line}"
    if blame.event is not None:
        fork = f"teamgap fork {store.folder} {blame.id[:8]} --event {blame.event}"
        yield f"  To try a reply of your own: {fork} --say TEXT"
