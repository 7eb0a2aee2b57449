"""`teamgap merge`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from teamgap.api.merge import merge_runs
from teamgap.cli import options as o
from teamgap.cli import terminal
from teamgap.cli.outcomes import conclude
from teamgap.core.wording import counted


def merge(
    folders: Annotated[list[Path], Argument(metavar="RUN...", help="The shards' folders.", show_default=False)],
    out: Annotated[Path, Option(metavar="DIR", help="A new folder for the merged run.", show_default=False)],
    report: o.Report = True,
) -> None:
    """Make one run of the parts that several machines played. Shared episodes count once."""
    merged = merge_runs(folders, out, report)
    terminal.show([f"Merged {counted(merged.episodes, 'episode')}; {merged.shared:,} stood in more than one shard."])
    conclude(merged.run, report)
