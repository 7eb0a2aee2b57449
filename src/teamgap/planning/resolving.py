"""Checks every name in a study, and gives each its one spelling."""

import warnings
from collections.abc import Mapping, Sequence
from itertools import groupby
from pathlib import Path

from jinja2 import TemplateSyntaxError

from teamgap.core.conditions import Condition
from teamgap.core.environment import AnyEnvironment
from teamgap.core.errors import InputError
from teamgap.core.fixes.instructions import OWN_SYSTEM
from teamgap.core.fixes.interventions import as_prompts
from teamgap.core.grades import READER
from teamgap.core.rules.prompts import template
from teamgap.core.schema import choose
from teamgap.parsing.names import normalise_name
from teamgap.planning.agent_registry import AgentRegistry
from teamgap.planning.sources import name_sources
from teamgap.planning.study_file import Experiment, Study
from teamgap.planning.voting import is_vote, with_vote_conditions
from teamgap.registry import Environments

IDEAL = "ref:ideal"


def resolve(study: Study, cast: AgentRegistry, environments: Environments, earlier: Study | None = None) -> Study:
    """Return the study with every name checked and in its one spelling, and with no secret in it.

    `earlier` is the study that the run's folder holds already.
    """
    agents = {alias: cast.agent(alias) for alias in study.agents}
    groups = {name: [cast.agent(member) for member in members] for name, members in study.groups.items()}
    judge = study.judge and cast.judge(study.judge)
    for each in study.experiments:
        players = [*each.players(), *study.fix_agents()]
        cast.check_distinct(players, None if judge == READER else study.judge)
        # All spellings are seen before one is stored.
        for name in players:
            cast.agent(name)
    experiments = [_resolve_experiment(each, study, cast, environments[each.env]) for each in study.experiments]
    return study.model_copy(
        update={
            "agents": {alias: cast.stored(label) for alias, label in agents.items()},
            "groups": groups,
            "fixes": {
                name: fix.with_agents(lambda agent: cast.stored(cast.agent(agent))) for name, fix in study.fixes.items()
            },
            "judge": judge and cast.stored(judge),
            "user": study.user and cast.stored(cast.user(study.user)),
            "experiments": name_sources(experiments, earlier),
            "system_prompts": cast.system_prompts,
        }
    )


def _resolve_experiment(experiment: Experiment, study: Study, cast: AgentRegistry, env: AnyEnvironment) -> Experiment:
    teams = [cast.team(team) for team in experiment.teams]
    models = list(dict.fromkeys(cast.agent(model) for model in experiment.models))
    relay = experiment.relay
    if relay:
        strong, weak = (cast.stored(cast.agent(name)) for name in (relay.strong, relay.weak))
        if strong == weak:
            raise InputError(f"a relay needs two different agents, and both are {strong}")
        relay = relay.model_copy(update={"strong": strong, "weak": weak})
    elif not models and not teams:
        if "ideal" not in env.references:
            raise InputError(f"{env.name} has no reference agent to play by default; name a model with -m")
        models = [cast.agent(IDEAL)]
    if not experiment.conditions:
        named = {name for each in study.experiments for name in _parts(each.conditions)}
        unused = [name for name in study.fixes if normalise_name(name) not in named]
        experiment = experiment.model_copy(update={"conditions": [*(["team"] if relay else env.ladder), *unused]})
    own = own_conditions(study, env, experiment)
    asked = with_vote_conditions(experiment.conditions, env, own)
    conditions = [name if is_vote(name, env, own) else env.condition(name, own)[0] for name in asked]
    for label in conditions:
        _warn_of_lost_texts(label, own)
    return experiment.model_copy(
        update={
            "env": env.name,
            "models": [cast.stored(model) for model in models],
            "teams": [[_counted(cast.stored(seat), len(list(run))) for seat, run in groupby(team)] for team in teams],
            "conditions": list(dict.fromkeys(conditions)),
            "instances": experiment.instances and str(Path(experiment.instances).resolve()),
            "settings": env.checked_settings(experiment.settings),
            "relay": relay,
            "prompts": _checked_prompts(env, experiment.prompts),
        }
    )


def _warn_of_lost_texts(label: str, own: Mapping[str, Condition]) -> None:
    """Warn where two texts for every seat meet. Stored runs hold only the last, so they cannot be joined."""
    with_text = [name for name in label.split("+") if name in own and OWN_SYSTEM in as_prompts(own[name].interventions)]
    if len(with_text) > 1:
        warnings.warn(
            f"in {label}, only the `system` text of {with_text[-1]} is sent; to send both, put them in one fix",
            stacklevel=1,
        )


def _parts(conditions: Sequence[str]) -> set[str]:
    return {normalise_name(part) for condition in conditions for part in condition.split("+")}


def _counted(agent: str, count: int) -> str:
    return agent if count == 1 else f"{count}*{agent}"


def _checked_prompts(env: AnyEnvironment, prompts: Mapping[str, str]) -> dict[str, str]:
    checked = {choose(f"{env.name} prompt", name, sorted(env.prompts)): text for name, text in prompts.items()}
    for name, text in checked.items():
        try:
            template(text)
        except TemplateSyntaxError as error:
            raise InputError(f"the prompt {name}, line {error.lineno}: {error.message}") from None
    return checked


def own_conditions(study: Study, env: AnyEnvironment, experiment: Experiment) -> dict[str, Condition]:
    """Return the study's own fixes that this experiment names."""
    named = _parts(experiment.conditions)
    own = {}
    for name, fix in study.fixes.items():
        if normalise_name(name) in map(normalise_name, env.conditions) or "+" in name:
            raise InputError(f"the fix {name!r} needs a name of its own, with no +")
        if normalise_name(name) not in named:
            own[name] = Condition(fix.about)
            continue
        settings = {choose(f"{env.name} setting", k, env.settings.model_fields): v for k, v in fix.settings.items()}
        prompts, interventions = _checked_prompts(env, fix.prompts), fix.interventions(name)
        steps = [each.step() for each in interventions]
        steps += [f"Set {setting} to {value}." for setting, value in fix.settings.items()]
        steps += [f"Replace the prompt `{key}` with: {text}" for key, text in fix.prompts.items()]
        own[name] = Condition(
            fix.about, settings=settings, prompts=prompts, carry="\n".join(steps), interventions=interventions
        )
    return own
