"""`teamgap init`."""

import json
import shlex
import sys
from collections.abc import Iterator, Sequence
from itertools import count
from math import ceil
from pathlib import Path
from textwrap import shorten
from typing import Annotated, Any

import typer
from typer import Argument, Option

import teamgap
from teamgap.api.diagnose import DEFAULT_MAX_CALLS
from teamgap.api.runs import Run, open_store
from teamgap.api.shared.systems import take_system
from teamgap.cli import options as o
from teamgap.cli import terminal
from teamgap.cli.outcomes import stop_if
from teamgap.core.errors import InputError
from teamgap.core.results import Result, cost_in_words
from teamgap.core.stored_programs.names import failure_of
from teamgap.core.text import as_text
from teamgap.core.wording import counted, dollars
from teamgap.planning.folders import RUNS, unless_played_elsewhere
from teamgap.programs.starting import looking
from teamgap.programs.starting.drafting import draft
from teamgap.programs.system_file import System, load_system
from teamgap.programs.tasks import load_tasks
from teamgap.registry import Environments
from teamgap.reporting.verdicts.verdict import in_points

_TOOLS = """A diagnosis plays each task many times. What do the program's tools do?
  repeatable  They only read, or it has none.
  recorded    They send, pay or book over HTTP. They act once for each task,
              and later plays get the recorded responses.
  once        Neither: play each task once, with no diagnosis."""
_MOST_CHOICES, _MOST_CHARACTERS = 8, 300


def init(
    folder: Annotated[Path, Argument(help="The program's folder.", exists=True, file_okay=False)] = Path(),
    system: Annotated[str | None, Option(metavar="py:MODULE:FUNCTION", help="The program, or a command.")] = None,
    tasks: Annotated[Path | None, Option(metavar="FILE", help="Tasks or traces, relative to the folder.")] = None,
    input_column: Annotated[str | None, Option("--input", metavar="NAME", help="The column with the input.")] = None,
    expected: Annotated[str | None, Option(metavar="NAME", help="The column with the expected answer.")] = None,
    python: Annotated[str | None, Option(metavar="PATH", help="The program's interpreter.")] = None,
    score: Annotated[str | None, Option(help="exact, contains, number, judge or py:MODULE:FUNCTION.")] = None,
    rubric: Annotated[list[str] | None, Option(metavar="TEXT", help="A criterion for the judge. Repeat it.")] = None,
    tools: Annotated[str | None, Option(metavar="repeatable|recorded|once", help="Whether they may run again.")] = None,
    judge: Annotated[str | None, Option(metavar="AGENT", help="The judge, such as openai:gpt-5.4-mini.")] = None,
    user: o.User = None,
    name: Annotated[str, Option(help="The system file is NAME.yaml. One that exists is kept.")] = "system",
    yes: Annotated[bool, Option("--yes", "-y", help="Take what was found, and play a task, with no question.")] = False,
    budget: o.BudgetOption = None,
    out: o.Out = None,
) -> None:
    """Look at your program's folder, write a system file, and play one task. It asks before it spends."""
    file, asks = folder / f"{name}.yaml", sys.stdin.isatty() and not yes
    if not file.exists():
        values: dict[str, Any] = {
            "system": _program(folder, system, asks),
            "python": python or looking.interpreter_in(folder),
        }
        columns = {ours: name for ours, name in (("input", input_column), ("expected", expected)) if name}
        values |= _tasks_and_score(_tasks(folder, tasks, columns, asks), score, rubric or [], asks)
        if tools is None and asks:
            terminal.show([_TOOLS])
            tools = typer.prompt("Its tools")
        values["tools"] = None if tools == "once" else tools
        System(**{key: value for key, value in values.items() if value}, folder=folder)
        file.write_text(draft(values), encoding="utf-8")
        terminal.show([f"Wrote {file}."])
    elif system or tasks or input_column or expected or python or score or rubric or tools:
        raise InputError(f"{file} exists; edit it and run `teamgap init` with no such flags, or give another --name")
    written = load_system(file)
    if written.score == "judge" and judge is None and asks:
        judge = typer.prompt("Which model is to judge the answers", "openai:gpt-5.4-mini")
    if user is None and asks and any(task.user for task in load_tasks(written).values()):
        user = typer.prompt("Which model is to play the users", "openai:gpt-5.4-mini")
    if not (yes or (asks and typer.confirm("Play one task now, with the program's own keys and tools?"))):
        terminal.show(["Nothing was spent. To play one task, run this again with --yes."])
        return
    terminal.say("Playing one task\u2026")
    out = out or _folder_to_play_in(file, written)
    run = teamgap.run(file, conditions="team", n=1, judge=judge, user=user, budget=budget, out=out, report=False)
    stop_if(run.stops)
    flags = [word for flag, model in (("--judge", judge), ("--user", user)) if model for word in (flag, model)]
    if written.tools == "recorded":
        flags += ["--out", str(out)]
    terminal.show(_first_task(run, written, file, flags))


def _folder_to_play_in(file: Path, system: System) -> Path:
    if system.tools == "recorded":
        # The task's tools act once in a folder, so each try and the diagnosis share one.
        environments = Environments()
        take_system(file, environments)
        return unless_played_elsewhere(RUNS / system.name, environments)
    # The file may be edited and tried again, and a folder never holds two programs.
    return next(each for n in count(1) if not (each := RUNS / f"{system.name}-try-{n}").exists())


def _program(folder: Path, given: str | None, asks: bool) -> str | list[str]:
    if given is None:
        lacking = "no function was found that takes a task and returns the answer; write one, or name it with --system"
        given = _chosen("Which function takes a task", looking.functions_in(folder), lacking, asks)
    return given if given.startswith("py:") else shlex.split(given)


def _tasks(folder: Path, path: Path | None, columns: dict[str, str], asks: bool) -> looking.FoundTasks:
    if path is None:
        files = dict.fromkeys([*(each.path for each in looking.tasks_in(folder)), *looking.tables_in(folder)])
        lacking = "no tasks were found; name a table, a JSON Lines file or traces with --tasks"
        path = Path(_chosen("Which file holds the tasks", list(map(str, files)), lacking, asks))
    try:
        return looking.read_tasks(folder, path, columns)
    except InputError as error:
        if not asks or columns:
            raise InputError(f"{error}. To `init`, name the columns with --input and --expected") from None
    columns = {"input": typer.prompt("Which column holds the input")}
    if expected := typer.prompt("Which holds the expected answer, if any", "", show_default=False):
        columns["expected"] = expected
    return looking.read_tasks(folder, path, columns)


def _tasks_and_score(found: looking.FoundTasks, score: str | None, rubric: list[str], asks: bool) -> dict[str, Any]:
    path, score = found.path, score or ("judge" if rubric else found.likely_score)
    if score == "judge" and not (rubric or found.has_expected or found.has_rubrics):
        if not asks:
            raise InputError(
                f"{path} has no expected answers; name their column with --expected, or say what a good answer does "
                "with --rubric"
            )
        rubric = [typer.prompt("The tasks have no expected answers. What does a good answer do")]
    terminal.show([f"{counted(len(found.tasks), 'task')} in {path}, scored by `{score}`."])
    return {"tasks": str(path), "columns": dict(found.columns), "score": score, "rubric": rubric}


def _chosen(question: str, found: Sequence[str], lacking: str, asks: bool) -> str:
    if not found:
        raise InputError(lacking)
    others = f" Also found: {', '.join(found[1:_MOST_CHOICES])}." if found[1:] else ""
    terminal.show([f"Found {found[0]}.{others}"])
    return str(typer.prompt(question, found[0])) if asks else found[0]


def _first_task(run: Run, system: System, file: Path, flags: Sequence[str]) -> Iterator[str]:
    with open_store(run) as store:
        result = next(each for each in store.results(detail=True) if each.plan.env == system.name)
    if result.score is None:
        raise InputError(f"the task got no score: {result.problem}")
    detail, spend = result.grade.detail, result.play + result.judging
    yield ""
    yield "Agents:   " + ", ".join(f"{seat['name']} ({counted(seat['calls'], 'call')})" for seat in detail["seats"])
    yield "Messages: " + (", ".join(f"{source} \u2192 {target}" for source, target, _ in detail["told"]) or "none")
    texts = {"Task": load_tasks(system)[result.plan.instance].input, "Answer": detail["answer"]}
    for label, text in (texts | {"Expected": detail["expected"]}).items():
        if text is not None:
            yield f"{label + ':':<10}{shorten(as_text(text), _MOST_CHARACTERS)}"
    yield f"Score:    {in_points(result.score)} of 100 points" + (
        f", since {failure}" if (failure := failure_of(result)) else ""
    )
    yield f"Cost:     {cost_in_words(spend)}, for {counted(spend.calls, 'call')}"
    yield ""
    yield from _next_step(result, system, file, flags)


def _next_step(result: Result, system: System, file: Path, flags: Sequence[str]) -> Iterator[str]:
    spend, command = result.play + result.judging, ["teamgap", "diagnose", str(file), *flags]
    if result.score != 1:
        yield f"If that answer is right, choose another `score` in {file}."
    if system.tools is None:
        yield f"A diagnosis plays each task many times, so first set `tools` in {file}."
    if spend.cost is None:
        prices = {seat["model"]: "IN/OUT" for seat in result.grade.detail["seats"] if seat["cost"] is None}
        yield f"--budget needs a price. Add this line to {file}, in dollars for a million tokens, such as 1/5:"
        yield f"  prices: {json.dumps(prices or {'MODEL': 'IN/OUT'})}"
        command += ["--budget", "DOLLARS"]
    elif spend.cost:
        most = spend.cost / spend.calls * DEFAULT_MAX_CALLS
        yield f"A diagnosis makes at most {DEFAULT_MAX_CALLS:,} calls, which is about {dollars(most)} at this rate."
        command += ["--budget", str(ceil(most) + 1)]
    if system.solo is None:
        yield f"To compare the team with one agent that has all the tools, set `solo` in {file}."
    yield f"Next: {shlex.join(command)}"
