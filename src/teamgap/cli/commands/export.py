"""`teamgap export`."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

from teamgap.api.runs import Run, open_store
from teamgap.cli import options as o
from teamgap.cli import terminal
from teamgap.cli.publishing import FOR_A_PAPER, export_for_paper
from teamgap.core.errors import InputError, StoreError
from teamgap.exports.rows import episode_rows
from teamgap.exports.training import chat_rows
from teamgap.reporting.archive import damage
from teamgap.reporting.destinations import check_destination

Form = Literal["jsonl", "csv", "parquet", "markdown", "latex"]
_FORM_OF_SUFFIX: dict[str, Form] = {
    ".jsonl": "jsonl",
    ".csv": "csv",
    ".parquet": "parquet",
    ".md": "markdown",
    ".tex": "latex",
}


def export(
    folder: o.RunFolder,
    others: Annotated[list[Path] | None, Argument(metavar="[RUN]...", help="For a summary: more runs.")] = None,
    what: Literal[
        "episodes", "transcripts", "training", "preferences", "summary", "paper", "methods", "prompts", "anonymous"
    ] = "episodes",
    form: Annotated[Form | None, Option("--format", help="By default as --out ends, or else jsonl.")] = None,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="By default, standard output. For a paper, a folder.")
    ] = None,
    judge: o.StoredJudge = None,
    min_score: Annotated[float | None, Option(help="Only episodes with at least this score.")] = None,
    split: Annotated[
        Literal["train", "test"] | None,
        Option(help="For training and preferences: only this side. One instance in five is test."),
    ] = None,
    table: Annotated[
        list[str] | None, Option(metavar="NAME", help="Only this table of the summary. For a paper: this one too.")
    ] = None,
    published: Annotated[
        bool, Option("--published", help="For a paper: set the published figures beside yours.")
    ] = False,
    capabilities: Annotated[
        Path | None, Option(metavar="FILE", help="For a paper: a CSV of models and their capability scores.")
    ] = None,
) -> None:
    """Write one row for each episode, for each agent's chat (training), or for each losing reply and a better one.

    A summary holds every table of the report, and can also be Markdown or LaTeX. A paper is a folder with the
    few that the run's experiments call for, their figures, the methods, and a main.tex.
    """
    from teamgap.exports.tables import write

    if table and what == "episodes":
        what = "summary"
    if table and what not in ("summary", "paper"):
        raise InputError("--table belongs to --what summary and --what paper")
    if (published or capabilities) and what != "paper":
        raise InputError("--published and --capabilities belong to --what paper")
    if others and what != "summary":
        raise InputError("only --what summary takes several runs")
    if what == "paper":
        if out is None or form or split or min_score is not None:
            raise InputError("--what paper writes a folder: give --out DIR, and no --format, --split or --min-score")
        main = Run(folder).paper(out, published=published, capabilities=capabilities, tables=table or (), judge=judge)
        terminal.show([f"Paper: {main}", f"To compile it, run in that folder: pdflatex {main.name}"])
        return
    if what in FOR_A_PAPER:
        export_for_paper(folder, what, out, judge, has_row_options=bool(form or split) or min_score is not None)
        return
    if split and what not in ("training", "preferences"):
        raise InputError("--split belongs to --what training and --what preferences")
    folders = [folder, *(others or [])]
    if out:
        check_destination(out, "--out", folders)
    form = form or _format_for(out)
    if what == "summary":
        if min_score is not None:
            raise InputError("a summary is of all episodes, so --min-score has no meaning for it")
        _summary(folders, judge, form, out, table or [])
        return
    if form in ("markdown", "latex"):
        raise InputError(f"only --what summary can be {form}; write {what} as jsonl, csv or parquet")
    if what == "preferences":
        rows, score_key = _preferences(folder, judge, split, form), "chosen_score"
    elif what == "training":
        rows, score_key = chat_rows(folder, judge, split), "reward"
    else:
        rows, score_key = episode_rows(folder, judge, with_messages=what == "transcripts"), "score"
    if min_score is not None:
        rows = (row for row in rows if row[score_key] is not None and row[score_key] >= min_score)
    write(rows, form, out)


def _summary(folders: list[Path], judge: str | None, form: Form, out: Path | None, names: list[str]) -> None:
    from teamgap.exports.latex import latex
    from teamgap.exports.markdown import markdown
    from teamgap.exports.summary import named_table, records, summary_tables
    from teamgap.exports.tables import write, write_flat_csv, write_text

    if form == "parquet":
        raise InputError("a summary's tables differ in their columns; write it as jsonl, csv, markdown or latex")
    with ExitStack() as stack:
        stores = [stack.enter_context(open_store(folder)) for folder in folders]
        tables = summary_tables(stores, judge)
        problems = [problem for store in stores for problem in damage(store)]
    if names:
        tables = [named_table(tables, name) for name in names]
    if form == "latex":
        write_text(latex(tables), out)
    elif form == "markdown":
        write_text(markdown(tables), out)
    elif form == "csv":
        write_flat_csv(list(records(tables)), out)
    else:
        write(records(tables), form, out)
    if problems:
        raise StoreError(problems[0])


def _preferences(folder: Path, judge: str | None, split: str | None, form: str) -> Iterator[dict[str, Any]]:
    from teamgap.exports.preferences import preference_rows

    if judge:
        raise InputError("preferences rest on the run's own judge, so --judge has no meaning for them")
    if form == "parquet":
        raise InputError("preferences can hold tool calls of any shape, which Parquet cannot; write them as jsonl")
    run = Run(folder)
    if not run.blames() and not any(each["examples"] for each in run.diagnoses()):
        raise InputError(
            f"{folder} has no blamed episode, and no diagnosis with deciding requests; "
            f"first run: teamgap blame {folder}"
        )
    return preference_rows(folder, split)


def _format_for(out: Path | None) -> Form:
    """Return the format that a file's name asks for. Warn if it ends in something unknown."""
    suffix = out.suffix.lower() if out else ""
    if suffix and suffix not in _FORM_OF_SUFFIX:
        terminal.say(f"teamgap: warning: {out} will hold JSON Lines; for a spreadsheet, end its name with .csv")
    return _FORM_OF_SUFFIX.get(suffix, "jsonl")
