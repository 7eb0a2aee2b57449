"""`improve`: search for better instructions or a cheaper seating, and confirm what is found."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from teamgap.api.diagnose import DEFAULT_MAX_CALLS
from teamgap.api.runs import PathLike, Run, folder_of
from teamgap.api.shared.allotting import Scope, preview_procedures
from teamgap.api.shared.arguments import AgentLike, Agents, StudyOverrides, Teams, What, agent_names
from teamgap.api.shared.ladders import ladder_study
from teamgap.api.shared.spending import finish, spending
from teamgap.core.errors import InputError
from teamgap.cost.preview import Allotment, Preview
from teamgap.engine.options import DEFAULT_CONCURRENCY, Options
from teamgap.engine.session import Session, open_session
from teamgap.experiment.rounds import run_procedures
from teamgap.experiment.sampling import Account
from teamgap.experiment.subject import subjects_of
from teamgap.models.pricing.prices import Price
from teamgap.planning.folders import default_folder, unless_played_elsewhere
from teamgap.planning.jobs import Allowance
from teamgap.planning.study_file import Study
from teamgap.registry import Environments
from teamgap.stats.cells import base_team
from teamgap.stats.workflows.improvement import CONFIRM, STAGES
from teamgap.stats.workflows.seating import DEFAULT_MARGIN
from teamgap.targets.choosing import target_of
from teamgap.workflows.improve.cheaper import attempt_name
from teamgap.workflows.improve.evidence import Evidence
from teamgap.workflows.improve.procedure import improvement_of
from teamgap.workflows.improve.reflect import FIRST_GAMES, MOST_STEPS, search_texts
from teamgap.workflows.improve.reseating import check_tasks, usual_episodes
from teamgap.workflows.improve.search import Search, instance_sets

LEAST_MARGIN = 0.01
_LONG_REFLECTION = {"input": 12_000, "output": 2000}
"""Its tokens, for a dry run."""


@spending
def improve(
    env: What,
    *,
    reflect: AgentLike | None = None,
    cheaper: Agents = (),
    margin: float = DEFAULT_MARGIN,
    models: Agents = (),
    teams: Teams = (),
    max_calls: int | None = None,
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
    """Search for a better or cheaper team, and confirm it afresh. `Run.improvements()` has the answers.

    Args:
        env: An environment, a study or a system.
        reflect: A model that reads lost games, and proposes texts to add to the seats' instructions.
        cheaper: Agents that may take a seat. In a system, names of models.
        margin: How much score a cheaper team may lose.
        models: Agents, each of which plays with copies of itself. An agent is a name such as `openai:gpt-5.4`, or a
            function.
        teams: Teams with an agent for each seat, as `A+B` or as a list.
        max_calls: The most calls for one environment. By default 5,000, and with `cheaper` what `margin` takes.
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
    reflectors, offered, *_ = agent_names(reflect or (), cheaper, *given.agents)
    if not reflectors and not offered:
        raise InputError("say what to search for: --reflect AGENT for better instructions, or --cheaper AGENT")
    if not 0 < margin < 1:
        raise InputError(f"--margin must be above 0 and below 1, not {margin}")
    if offered and margin < LEAST_MARGIN:
        raise InputError(f"--margin must be {LEAST_MARGIN} or more, not {margin:g}")
    environments = Environments()
    study = ladder_study([env], given, environments)
    with open_session("improve", _folder(study, environments, out), environments, options) as session:
        searches = _searches(session, study, max_calls, margin if offered else None)
        models = _cheaper_models(session, searches, offered)
        aims = _Aims(_reflector(session, reflectors[0]) if reflectors else None, models, margin)
        return _preview(session, searches, aims) if dry_run else _improve(session, searches, aims)


@dataclass(frozen=True)
class _Aims:
    reflector: str | None
    cheaper: Sequence[str]
    margin: float


def _improve(session: Session, searches: Sequence[Search], aims: _Aims) -> Run:
    preview = partial(_preview, session, searches, aims)
    # It refuses too few tasks or an unknown price, which must come before a survey spends.
    first_preview = preview()
    if aims.reflector:
        session.check_agents([("", aims.reflector)])
    procedures = []
    for search in searches:
        target, texts = target_of(session, search.subject.env.name), None
        search.seats = target.survey(search.subject, search.account, preview).agents
        if aims.reflector:
            texts = search_texts(search, Evidence(session.setup, search), aims.reflector, 0.5 if aims.cheaper else 1)
        downgrades = target.downgrades(search.subject, search.seats, aims.cheaper) if aims.cheaper else None
        procedures.append(improvement_of(search, texts, downgrades, aims.margin))
    outcomes = run_procedures(session, procedures, None if session.has_played else first_preview)
    # A team's new result takes the place of its old one.
    stored = [*session.writer.metadata.improvements, *outcomes.answers]
    session.writer.update(improvements=list({(each.variant, base_team(each.team)): each for each in stored}.values()))
    return finish(session, outcomes.jobs, outcomes.answers)


def _cheaper_models(session: Session, searches: Sequence[Search], names: Sequence[str]) -> list[str]:
    targets = [target_of(session, search.subject.env.name) for search in searches]
    models = list(dict.fromkeys(target.model_named(name) for target in targets for name in names))
    if models and all({*models, *search.subject.team} == {models[0]} for search in searches):
        raise InputError(f"{models[0]} holds every seat already; give --cheaper another agent")
    return models


def _reflector(session: Session, name: str) -> str:
    """Return the label of the agent that proposes texts."""
    cast = session.setup.cast
    label = cast.agent(name)
    if cast.specs[label].traits.player != "model":
        raise InputError(f"{label} cannot propose instructions; give --reflect a model")
    return label


def _folder(study: Study, environments: Environments, out: PathLike | None) -> Path:
    """Return the run's folder. By default it is that of the team's diagnosis, if that was made first."""
    if out:
        return Path(out)
    own, diagnosed = (default_folder(study, environments, prefix) for prefix in ("improvement", "diagnosis"))
    return unless_played_elsewhere(diagnosed if diagnosed.exists() and not own.exists() else own, environments)


def _searches(session: Session, study: Study, own_limit: int | None, margin: float | None) -> list[Search]:
    """Return a search for each team. The teams of one environment share its limit on calls.

    Without a limit of the user's own, a search for savings gets what its `margin` takes.
    """
    setup = session.setup
    subjects = subjects_of(setup, setup.adopt(study))
    teams = Counter(subject.variant for subject in subjects)
    max_calls = DEFAULT_MAX_CALLS if own_limit is None else own_limit
    if max_calls < max(teams.values()):
        raise InputError(f"--max-calls must be {max(teams.values())} or more, not {max_calls}")
    stored = [result for result in session.store.results() if result.stage in STAGES] if setup.store else []
    earlier = {(each.variant, base_team(each.team)): each for each in setup.metadata.improvements}
    searches = []
    for subject in subjects:
        target = target_of(session, subject.env.name)
        target.check_replay("a search")
        key = (subject.variant, base_team(subject.team))
        before = earlier.get(key)
        if before and before.available != subject.available:
            raise InputError(
                f"{setup.folder} cut its three sets from {before.available} tasks, and there are now "
                f"{subject.available}; use a new --out"
            )
        own = [
            each for each in stored if (each.plan.variant, base_team(each.plan.before or each.plan.studied_team)) == key
        ]
        # A killed command leaves no record.
        used = max(sum(result.calls for result in own), before.calls if before else 0)
        attempted = dict.fromkeys(attempt_name(result.plan) for result in own if result.stage == CONFIRM)
        search = Search(subject, (), instance_sets(subject), Account(0), before, list(attempted))
        search.text_attempts = before.text_attempts if before else []
        limit = max_calls // teams[subject.variant]
        if margin is not None and own_limit is None:
            limit += math.ceil(usual_episodes(search, margin) * target.usual_calls(subject))
        # A smaller limit than before stops new calls, and takes the same path through those that are stored.
        search.account = Account(max(limit, before.max_calls if before else 0), used, Allowance(limit - used))
        searches.append(search)
    return searches


def _preview(session: Session, searches: Sequence[Search], aims: _Aims) -> Preview:
    """Return what each search costs if it makes all its calls, at the price of the plain team's."""
    scopes, warnings = [], []
    for search in searches:
        target = target_of(session, search.subject.env.name)
        scopes.append(Scope(target, search.subject, search.account.most_calls, FIRST_GAMES))
        if aims.cheaper:
            warnings += [*check_tasks(search, aims.margin), *target.check_cheaper(search.subject, aims.cheaper)]
    preview = preview_procedures(session, "Search", scopes)
    allotments = [_with_reflections(session, each, aims.reflector) for each in preview.allotments]
    return replace(preview, allotments=allotments, warnings=[*preview.warnings, *dict.fromkeys(warnings)])


def _with_reflections(session: Session, allotment: Allotment, reflector: str | None) -> Allotment:
    if reflector is None:
        return allotment
    reflection = Price(session.setup.cast.specs[reflector]).cost(_LONG_REFLECTION)
    if reflection is None:
        return replace(allotment, unpriced=[*allotment.unpriced, reflector])
    low, high = allotment.dollars
    return replace(allotment, dollars=(low, high + MOST_STEPS * reflection))
