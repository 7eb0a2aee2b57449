"""`teamgap leaderboard`."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from teamgap.api.leaderboard import leaderboard_rows, leaderboard_tables
from teamgap.cli import options as o
from teamgap.cli import terminal


def leaderboard(
    folders: Annotated[list[Path], Argument(metavar="RUN...", help="The runs' folders.", show_default=False)],
    judge: o.StoredJudge = None,
    as_json: o.Json = False,
) -> None:
    """Rank the teams of these runs in each game, and set each against the best."""
    tables = leaderboard_tables(folders, judge)
    if as_json:
        terminal.show_rows(leaderboard_rows(tables))
    else:
        for table in tables:
            terminal.show_table(table)
    for table in tables:
        terminal.say(f"{table.title}. {table.note}")
