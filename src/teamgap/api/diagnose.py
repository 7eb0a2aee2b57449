"""`diagnose`: the gap, its cause and a confirmed fix, for each team in each environment."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from teamgap.api.runs import PathLike, Run, folder_of
from teamgap.api.shared.allotting import Scope, preview_procedures
from teamgap.api.shared.arguments import (
    AgentLike,
    Agents,
    StudyOverrides,
    Teams,
    What,
    agent_names,
)
from teamgap.api.shared.ladders import ladder_study
from teamgap.api.shared.spending import finish, spending
from teamgap.core.errors import InputError
from teamgap.core.events import Event
from teamgap.core.results import Result
from teamgap.cost.preview import Preview
from teamgap.engine.options import DEFAULT_CONCURRENCY, Options
from teamgap.engine.session import Session, open_session
from teamgap.experiment.rounds import run_procedures
from teamgap.experiment.sampling import FIRST_LOOK, Account
from teamgap.experiment.subject import subjects_of
from teamgap.planning.folders import default_folder, unless_played_elsewhere
from teamgap.planning.jobs import Allowance
from teamgap.planning.study_file import Study
from teamgap.registry import Environments
from teamgap.stats.cells import base_team
from teamgap.store.votes import stored_answer
from teamgap.targets.choosing import target_of
from teamgap.workflows.diagnose.procedure import STAGES, Inquiry, diagnosis_of

DEFAULT_MAX_CALLS = 5000


@spending
def diagnose(
    *envs: What,
    models: Agents = (),
    teams: Teams = (),
    strong: AgentLike | None = None,
    max_calls: int = DEFAULT_MAX_CALLS,
    settings: Mapping[str, Any] | None = None,
    instances: PathLike | None = None,
    judge: AgentLike | None = None,
    user: AgentLike | None = None,
    seed: int | None = None,
    out: PathLike | None = None,
    concurrency: int = DEFAULT_CONCURRENCY,
    budget: float | None = None,
    dry_run: bool = False,
    pilot: Run | PathLike | None = None,
    report: bool = True,
) -> Run | Preview:
    """Find what each team loses and why, and confirm a fix. `Run.diagnoses()` has the answers.

    Args:
        envs: Any number of environments, or one study or system. By default, the four built-in games of the papers.
        models: Agents, each of which plays with copies of itself. An agent is a name such as `openai:gpt-5.4`, or a
            function.
        teams: Teams with an agent for each seat, as `A+B` or as a list.
        strong: Also try letting this agent open each game, or this model take each seat of a system.
        max_calls: The most calls for one environment. A larger limit goes on from where a smaller one ended.
        settings: The game's settings, which `teamgap list` shows.
        instances: A file of instances or tasks, in place of the usual ones.
        judge: The model that grades, or `reader` to grade by rule.
        user: The model that plays the user, in a system's tasks that have a `user`.
        seed: Fixes the generated instances. By default 0.
        out: The run's folder. The same call with the same folder resumes.
        concurrency: The most calls at once, for each model.
        budget: The most dollars that the folder may ever spend.
        dry_run: Call no model, write nothing, and return a `Preview`.
        pilot: With `dry_run`, a run whose real calls and noise give the figures.
        report: Whether to write `report.html` at the end.
    """
    given = StudyOverrides(
        models=models, teams=teams, settings=settings, instances=instances, judge=judge, user=user, seed=seed
    )
    options = Options(concurrency, budget, dry_run, report, pilot=folder_of(pilot) if pilot else None)
    strongs, *_ = agent_names(strong or (), *given.agents)
    environments, strong_name = Environments(), strongs[0] if strongs else None
    study = ladder_study(envs, given, environments, strong_name)
    folder = (
        Path(out) if out else unless_played_elsewhere(default_folder(study, environments, "diagnosis"), environments)
    )
    with open_session("diagnose", folder, environments, options) as session:
        inquiries = _inquiries(session, study, strong_name, max_calls)
        preview = partial(preview_procedures, session, "Diagnosis", list(map(_scope, inquiries)))
        return preview() if dry_run else _diagnose(session, inquiries, preview)


def _scope(inquiry: Inquiry) -> Scope:
    target, subject = inquiry.target, inquiry.subject
    fixes = target.fixes_to_price(subject, inquiry.strong)
    return Scope(target, subject, inquiry.account.most_calls, FIRST_LOOK, climbs_ladder=True, fixes=fixes)


def _diagnose(session: Session, inquiries: Sequence[Inquiry], preview: Callable[[], Preview]) -> Run:
    """Run the inquiries to their ends, and store their answers."""

    def answer_of(result: Result) -> str | None:
        return stored_answer(session.store, result)

    def log_of(episode: str) -> Mapping[int, Event]:
        return session.store.events(episode)

    procedures = []
    for each in inquiries:
        team = each.target.survey(each.subject, each.account, preview)
        each.target.check_fixes(each.subject, team, each.strong)
        procedures.append(diagnosis_of(each, team, log_of, answer_of))
    outcomes = run_procedures(session, procedures, None if session.has_played else preview())
    # A team's new diagnosis takes the place of its old one.
    metadata = session.writer.metadata
    latest = {_key(each.variant, each.team): each for each in [*metadata.diagnoses, *outcomes.answers]}
    session.writer.update(diagnoses=list(latest.values()), episodes_when_diagnosed=metadata.episodes)
    return finish(session, outcomes.jobs, outcomes.answers)


def _inquiries(session: Session, study: Study, strong: str | None, max_calls: int) -> list[Inquiry]:
    """Return an inquiry for each team. The teams of one environment share its limit on calls."""
    setup = session.setup
    subjects = subjects_of(setup, setup.adopt(study))
    teams = Counter(subject.variant for subject in subjects)
    if max_calls < max(teams.values()):
        raise InputError(f"--max-calls must be {max(teams.values())} or more, not {max_calls}")
    used = _calls_used(session)
    whole = {variant: Allowance(max_calls - used[variant]) for variant in teams}
    earlier = {_key(each.variant, each.team): each for each in setup.metadata.diagnoses}
    inquiries = []
    for subject in subjects:
        target = target_of(session, subject.env.name)
        target.check_replay("a diagnosis")
        before = earlier.get(_key(subject.variant, subject.team))
        account = Account(max_calls // teams[subject.variant], before.calls if before else 0, whole[subject.variant])
        inquiries.append(Inquiry(target, subject, account, strong and target.model_named(strong), before))
    return inquiries


def _key(variant: str, team: tuple[str, ...]) -> object:
    return variant, base_team(team)


def _calls_used(session: Session) -> Counter[str]:
    """Return the calls that diagnoses have made in each environment, whichever teams and commands made them."""
    by_stage, by_record = Counter[str](), Counter[str]()
    if session.setup.store:
        for result in session.store.results():
            if result.stage in STAGES:
                by_stage[result.plan.variant] += result.calls
    # Format 1 has no stages, and a killed command leaves no record.
    for diagnosis in session.setup.metadata.diagnoses:
        by_record[diagnosis.variant] += diagnosis.calls
    return by_stage | by_record
