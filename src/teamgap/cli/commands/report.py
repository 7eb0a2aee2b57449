"""`teamgap report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from teamgap.api.report import report as write_report
from teamgap.cli import options as o
from teamgap.cli import terminal


def report(
    folders: Annotated[list[Path], Argument(metavar="RUN...", help="Several runs share one report.")],
    out: Annotated[Path | None, Option(metavar="FILE", help="By default, report.html in the run.")] = None,
    judge: o.StoredJudge = None,
    charts: Annotated[Path | None, Option(metavar="DIR", help="Also save each chart as SVG and PDF.")] = None,
    capabilities: Annotated[
        Path | None, Option(metavar="CSV", help="Columns model and capability, to correlate with the scores.")
    ] = None,
) -> None:
    """Write the report, one offline HTML file."""
    terminal.show([str(write_report(*folders, out=out, judge=judge, charts=charts, capabilities=capabilities))])
