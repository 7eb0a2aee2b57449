"""`teamgap grade`."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option

from teamgap.api.grade import GradingRequest, grade_all
from teamgap.cli import options as o
from teamgap.cli import terminal
from teamgap.cli.outcomes import show_ending, stop_if, summary_of
from teamgap.cli.previews import show_preview
from teamgap.cli.progress import LiveProgress
from teamgap.core.panels import Rows
from teamgap.cost.preview import Preview
from teamgap.datasets.labels import DEFAULT_COLUMN
from teamgap.engine.options import DEFAULT_CONCURRENCY, Options


def grade(
    paths: Annotated[list[Path], Argument(metavar="RUN|FILE...", help="A run, or dialogue files.")],
    judges: Annotated[
        list[str] | None,
        Option(
            "--judge", metavar="AGENT|reader", help="Repeat for more. By default a run's own, and reader for files."
        ),
    ] = None,
    times: Annotated[int, Option(help="Have each judge grade everything this many times in all.")] = 1,
    references: Annotated[
        int, Option(metavar="N", help="First add scripted games on N instances, to check the judges' accuracy.")
    ] = 0,
    analysis: Annotated[
        str | None,
        Option(metavar="NAME", help="Describe how the games were played, with one of their environment's analyses."),
    ] = None,
    labels: Annotated[
        Path | None, Option(metavar="FILE", help="Set the judges against your own labels: rows of `id` and `label`.")
    ] = None,
    label_column: Annotated[str, Option(metavar="NAME", help="The column that holds your labels.")] = DEFAULT_COLUMN,
    as_json: o.Json = False,
    out: o.Out = None,
    allow: o.Allow = None,
    concurrency: o.Concurrency = DEFAULT_CONCURRENCY,
    budget: o.BudgetOption = None,
    dry_run: o.DryRun = False,
    report: o.Report = True,
) -> None:
    """Grade a run again and audit the judges, or grade dialogues that were played elsewhere."""
    options = Options(concurrency, budget, dry_run, report, watcher=LiveProgress())
    request = GradingRequest(judges or [], times, references, allow or [], analysis, labels, label_column)
    graded = grade_all(paths, request, out, options)
    if isinstance(graded, Preview):
        show_preview(graded)
        return
    if as_json:
        terminal.show_rows(graded.rows)
    elif analysis:
        if not paths[0].is_dir():
            columns = ["id", "judge", "score", "behaviours, with their messages"]
            terminal.show_table(Rows("Behaviours", columns, [_analysis_cells(row) for row in graded.rows]))
        if graded.run:
            terminal.show_sections(summary_of(graded.run).analysis_sections())
            show_ending(graded.run, [], report)
    else:
        audit = summary_of(graded.run).audit() if graded.run else []
        if not (audit and paths[0].is_dir()):
            columns = ["id", "judge", "status", "score", "findings, or the problem"]
            terminal.show_table(Rows("Grades", columns, [_cells(row) for row in graded.rows]))
        terminal.show_sections(audit)
        if graded.run:
            show_ending(graded.run, [], report)
    for problem in graded.bad_files:
        terminal.say(f"teamgap: {problem}")
    stop_if(graded.stops)
    if graded.bad_files:
        raise Exit(3)


def _analysis_cells(row: dict[str, Any]) -> list[Any]:
    seen = []
    for kind, sightings in row.get("behaviours", {}).items():
        if numbers := sorted({number for each in sightings for number in each["messages"]}):
            seen.append(f"{kind} ({', '.join(map(str, numbers))})")
    if problem := row.get("analysis_problem", row["problem"]):
        seen.append(problem)
    return [row["id"], row.get("analyst", row["judge"]), row["score"], "; ".join(seen)]


def _cells(row: dict[str, Any]) -> list[Any]:
    kinds = ", ".join(dict.fromkeys(finding["kind"] for finding in row["findings"]))
    return [row["id"], row["judge"], row["status"], row["score"], row["problem"] or kinds]
