"""`teamgap compare`."""

from typing import Annotated

from typer import Exit, Option

from teamgap.api.compare import comparison, comparison_rows
from teamgap.cli import options as o
from teamgap.cli import terminal
from teamgap.reporting.tables.compare import comparison_table, comparison_warnings

WORSE, UNCLEAR = 1, 3


def compare(
    before: o.RunFolder,
    after: o.RunFolder,
    margin: Annotated[float, Option(help="A drop up to this size is no regression.")] = 0.0,
    strict: Annotated[
        bool, Option("--strict", help="Pass only if every condition is shown to be within --margin.")
    ] = False,
    judge: o.StoredJudge = None,
    as_json: o.Json = False,
) -> None:
    """Compare two runs on their common tasks.

    Exit 1 if the second is worse, and 3 if a missing episode or condition could hide that it is.
    With --strict, exit 3 also if the instances are too few to show that it is not.
    """
    found = comparison(before, after, margin, strict, judge)
    if as_json:
        terminal.show_rows(comparison_rows(found))
    else:
        terminal.show_table(comparison_table(found))
    for warning in comparison_warnings(found):
        terminal.say(f"teamgap: {warning}")
    verdicts = {change.verdict for change in found.changes}
    if "worse" in verdicts:
        raise Exit(WORSE)
    if "unclear" in verdicts:
        raise Exit(UNCLEAR)
