"""`grade`: grading as a pass of its own, for a stored run or for dialogues that were played elsewhere."""

import tempfile
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from teamgap.api.analyse import analyses_for, analysis_named, analysis_row
from teamgap.api.runs import PathLike, Run, folder_of
from teamgap.api.shared.arguments import Agents, agent_names
from teamgap.api.shared.spending import finish, reopen, spending
from teamgap.core.behaviours import analysis_of
from teamgap.core.errors import InputError
from teamgap.core.grades import READER, Game
from teamgap.core.plan import Plan, fingerprint
from teamgap.core.results import REFERENCE, Result
from teamgap.cost.estimate import estimate
from teamgap.cost.preview import Preview, preview_of
from teamgap.datasets.labels import DEFAULT_COLUMN, read_labels
from teamgap.engine.options import DEFAULT_CONCURRENCY, Options
from teamgap.engine.session import Session, open_session
from teamgap.models.spec import is_scripted
from teamgap.parsing.names import normalise_name
from teamgap.planning import resume
from teamgap.planning.jobs import Grading, Job
from teamgap.planning.outside import OUTSIDE, outside_plan, read_dialogues
from teamgap.planning.planner import plan_study
from teamgap.planning.study_file import Experiment
from teamgap.registry import Environments
from teamgap.store.reader import instance_key_of

_MOST_PROBLEMS, _MOST_TIMES = 3, 100

Wanted = Sequence[tuple[Plan, Sequence[Grading]]]
"""Each game, with the gradings that it is to have."""


@spending
def grade(
    *what: Run | PathLike,
    judges: Agents = (),
    times: int = 1,
    references: int = 0,
    out: PathLike | None = None,
    allow: Agents = (),
    concurrency: int = DEFAULT_CONCURRENCY,
    budget: float | None = None,
    dry_run: bool = False,
    report: bool = True,
    analysis: str | None = None,
    labels: PathLike | None = None,
    label_column: str = DEFAULT_COLUMN,
) -> list[dict[str, Any]] | Preview:
    """Grade finished games, and return a row for each grading. No grade is overwritten, or paid for twice.

    Args:
        what: One run, or any number of files of dialogues that were played elsewhere.
        judges: Models, or `reader` to grade by rule. By default a run's own, and `reader` for files.
        times: How many times in all each judge grades each game.
        references: First add scripted games on so many instances, to check the judges' accuracy.
        out: For files, the folder that keeps the grades.
        allow: Agents, or environments as `MODULE:NAME`, that the folder names and that you trust.
        concurrency: The most calls at once, for each model.
        budget: The most dollars that the folder may ever spend.
        dry_run: Call no model, write nothing, and return a `Preview`.
        report: Whether to write `report.html` at the end.
        analysis: The name of one of the environment's analyses. Each judge then describes how the games were played,
            and a row has their `behaviours`.
        labels: A file with your own labels of a run's episodes, by their `id`. The run keeps them in place of any
            earlier ones, its report sets each judge against them, and a row has its `label`.
        label_column: The column that holds them.
    """
    judge_names, allowed = agent_names(judges, allow)
    request = GradingRequest(judge_names, times, references, allowed, analysis, labels, label_column)
    outcome = grade_all(what, request, out, Options(concurrency, budget, dry_run, report))
    return outcome if isinstance(outcome, Preview) else outcome.rows


@dataclass(frozen=True)
class GradingRequest:
    judges: Sequence[str]
    times: int
    references: int
    allow: Sequence[str]
    analysis: str | None = None
    labels: PathLike | None = None
    label_column: str = DEFAULT_COLUMN


@dataclass(frozen=True)
class Graded:
    rows: list[dict[str, Any]]
    run: Run | None
    """Where the grades are kept, if they are."""
    stops: list[str]
    bad_files: list[str] = field(default_factory=list)


def grade_all(
    what: Sequence[Run | PathLike], request: GradingRequest, out: PathLike | None, options: Options
) -> Graded | Preview:
    if not 1 <= request.times <= _MOST_TIMES or request.references < 0:
        raise InputError(f"--times must be from 1 to {_MOST_TIMES}, and --references 0 or more")
    if request.analysis is not None and (request.times > 1 or request.references):
        raise InputError("--times and --references audit scores, and --analysis gives none; run them apart")
    paths = [folder_of(each) for each in what]
    is_run = any(path.is_dir() for path in paths)
    if request.labels is None and request.label_column != DEFAULT_COLUMN:
        raise InputError("--label-column names a column of the file that --labels gives; add that")
    if request.labels is not None and (request.analysis is not None or not is_run):
        raise InputError("--labels is for the scores of a run; give a run's folder, and no --analysis")
    if not is_run:
        return _grade_files(paths, request, Path(out) if out else None, options)
    if len(paths) > 1:
        raise InputError("grade takes one run, or any number of dialogue files; grade each run on its own")
    with reopen("grade", what[0], request.allow, options) as session:
        if request.analysis is not None:
            return _analyse_run(session, request.analysis, [judge for judge, _ in _gradings(session, request)])
        return _grade_run(session, request)


def _analyse_run(session: Session, analysis: str, judges: Sequence[str]) -> Graded | Preview:
    """Analyse each finished game by these judges or, with none, by its own."""
    store, setup = session.store, session.setup
    results = [result for result in store.results() if store.state(result.plan.id) == "done"]
    if not results:
        raise InputError(f"{store.folder} has no finished game to analyse; see `teamgap report`")
    name = analysis_named(analysis, [setup.environment(result.plan.env) for result in results])
    wanted = []
    for result in results:
        own = judges or [READER if result.grader == READER else setup.cast.recall(result.grader)]
        wanted.append((result.plan, analyses_for(setup.environment(result.plan.env), result.plan, name, own)))
    if not any(each for _, each in wanted):
        raise InputError(f"{store.folder} has no game that {name} applies to; it passes over forks and too few seats")
    if session.options.dry_run:
        return _preview(session, wanted)
    run = finish(session, _judge(session, wanted))
    return Graded([_row(session, plan, grading) for plan, each in wanted for grading in each], run, run.stops)


def _grade_run(session: Session, request: GradingRequest) -> Graded | Preview:
    store, gradings = session.store, _gradings(session, request)
    if request.references and not session.options.dry_run:
        _play_references(session, request.references)
    plans = [result.plan for result in store.results(also=[REFERENCE]) if store.state(result.plan.id) == "done"]
    wanted = [(plan, _gradings_for(session, plan, gradings, request.times)) for plan in plans]
    if not any(each for _, each in wanted):
        raise InputError(f"{store.folder} has no finished game that such a judge can grade; see `teamgap report`")
    labels = store.metadata.labels
    if request.labels is not None:
        labels = read_labels(Path(request.labels), request.label_column, {plan.id for plan in plans})
    if session.options.dry_run:
        return _preview(session, wanted)
    if labels != store.metadata.labels:
        session.writer.update(labels=labels)
    jobs = _judge(session, wanted)
    # The audit needs the true scores of the scripts' games.
    scripted = [plan for plan in plans if all(map(is_scripted, plan.team + plan.before))]
    session.play(_jobs(session, [(plan, [(READER, 0)]) for plan in scripted]))
    run = finish(session, jobs)
    rows = [_row(session, plan, grading) for plan, each in wanted for grading in each]
    return Graded([row | {"label": labels.get(row["id"])} for row in rows] if labels else rows, run, run.stops)


def _grade_files(
    paths: Sequence[Path], request: GradingRequest, out: Path | None, options: Options
) -> Graded | Preview:
    env, read = read_dialogues(paths)
    games = [(outside_plan(env, name, game), game) for name, game in read if isinstance(game, Game)]
    problems = _summed_up([problem for _, problem in read if isinstance(problem, str)])
    if not games:
        raise InputError("; ".join(problems) or "give a run or a dialogue file to grade")
    analysis = None if request.analysis is None else analysis_named(request.analysis, [env])
    if out is None and any(normalise_name(judge) != READER for judge in request.judges):
        out = _own_folder(paths, env.version)
    with ExitStack() as stack:
        folder = out or Path(stack.enter_context(tempfile.TemporaryDirectory()))
        options = replace(options, report=options.report and out is not None)
        session = stack.enter_context(open_session("grade", folder, Environments(), options))
        if session.setup.study:
            raise InputError(f"{folder} holds a run that was played here; give --out another folder")
        if session.setup.store:
            resume.check_versions(session.store, [env])
        gradings = _gradings(session, request) or [(READER, 0)]
        for plan, game in games:
            session.setup.outside_logs[plan.id] = game.events
            session.setup.instances.new[instance_key_of(plan)] = (game.instance.model_dump_json(), "{}")
        analyses = {}
        if analysis:
            # The games are graded as well, so that a behaviour can be set beside their scores.
            judges = [judge for judge, _ in gradings]
            analyses = {plan.id: analyses_for(env, plan, analysis, judges) for plan, _ in games}
        wanted = list({plan.id: (plan, gradings + analyses.get(plan.id, [])) for plan, _ in games}.values())
        if options.dry_run:
            preview = _preview(session, wanted)
            return replace(preview, warnings=[*preview.warnings, *problems])
        run = finish(session, _judge(session, wanted))
        rows = []
        for name, dialogue in read:
            if isinstance(dialogue, str):
                own = [Result(Plan(env.name, name, OUTSIDE, ()), "error", problem=dialogue).row()]
            else:
                plan = outside_plan(env, name, dialogue)
                own = [_row(session, plan, grading) for grading in analyses.get(plan.id) or gradings]
            rows += [row | {"id": name, "instance": name} for row in own]
        return Graded(rows, run if out else None, run.stops, problems)


def _gradings(session: Session, request: GradingRequest) -> list[Grading]:
    """Return each (judge, pass) that is asked for. Naming a judge twice is the same as --times 2."""
    counts = Counter(session.setup.cast.judge(judge) for judge in request.judges)
    if session.setup.store:
        resume.check_addresses(session.store, session.setup.cast)
    gradings = []
    for judge, count in counts.items():
        passes = 1 if judge == READER else count * request.times
        gradings += [(judge, number) for number in range(passes)]
    return gradings


def _gradings_for(session: Session, plan: Plan, gradings: list[Grading], times: int) -> list[Grading]:
    """Return the gradings that apply to a game. With none named, they are by its own judge."""
    if not gradings:
        own = session.store.own_grader(plan.id)
        if own == READER:
            return [(READER, 0)]
        return [(session.setup.cast.recall(own), number) for number in range(times)]
    env = session.setup.environment(plan.env)
    return [each for each in gradings if each[0] == READER or env.judging(env.settings_of(plan)) != "none"]


def _play_references(session: Session, instances: int) -> None:
    """Add scripted team games, whose true scores the reader knows."""
    setup = session.setup
    if setup.study is None:
        return
    experiments = [
        Experiment(
            env=each.env,
            models=[f"ref:{name}" for name in setup.environment(each.env).references],
            pairs=False,
            conditions=["team"],
            n=instances,
            **each.model_dump(include={"settings", "sweep", "instances", "prompts", "source"}),
        )
        for each in {each.env: each for each in reversed(setup.study.experiments)}.values()
    ]
    users_study = setup.study
    study = setup.adopt(users_study.model_copy(update={"experiments": experiments, "agents": {}, "judge": None}))
    # The scripts are not the user's players, so the stored study stays as it was.
    setup.study = users_study
    jobs = setup.jobs(plan_study(study, setup.cast, setup.environments, setup.instances))
    session.play([replace(job, gradings=((READER, 0),), stage=REFERENCE) for job in jobs])


def _judge(session: Session, wanted: Wanted) -> list[Job]:
    """Do the gradings that are not stored yet, and return their jobs."""
    jobs, preview = _jobs(session, wanted), _preview(session, wanted)
    session.play(jobs, lambda: session.options.watcher.planned(preview))
    return jobs


def _preview(session: Session, wanted: Wanted) -> Preview:
    jobs, total = _jobs(session, wanted), sum(len(each) for _, each in wanted)
    return replace(
        preview_of(session.setup, session.options.budget, [Job(plan, False, each) for plan, each in wanted]),
        unit="grading",
        planned=total,
        done=total - sum(len(job.gradings) for job in jobs),
        estimate=estimate(session.setup, jobs) if session.options.dry_run else None,
    )


def _jobs(session: Session, wanted: Wanted) -> list[Job]:
    store = session.setup.store
    left = ((plan, [g for g in each if not store or store.state(plan.id, *g) != "done"]) for plan, each in wanted)
    return [Job(plan, False, gradings) for plan, gradings in left if gradings]


def _row(session: Session, plan: Plan, grading: Grading) -> dict[str, Any]:
    if analysis_of(grading[0]):
        return analysis_row(session.store, plan, grading[0])
    return session.store.result(plan.id, *grading, detail=False).row() | {"pass": grading[1] + 1}


def _own_folder(paths: Sequence[Path], version: int) -> Path:
    """Name a folder after the files and the rules, so that grading them again resumes, with more judges too."""
    return Path("runs") / f"graded-{fingerprint([version, *sorted(str(path.resolve()) for path in paths)])[:6]}"


def _summed_up(problems: Sequence[str]) -> list[str]:
    """Return the first few problems, and a count of the rest."""
    if len(problems) <= _MOST_PROBLEMS:
        return list(problems)
    return [f"{problems[0]} (and {len(problems) - 1:,} more cannot be read either)"]
