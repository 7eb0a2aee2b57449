"""Turns the arguments of `diagnose` and `improve` into a study of each team's ladder."""

from collections.abc import Sequence
from dataclasses import replace

from teamgap.api.shared.arguments import NO_USER_IN_A_GAME, StudyOverrides, What, is_study, study_from, take_environment
from teamgap.api.shared.systems import is_system
from teamgap.core.environment import AnyEnvironment, Environment
from teamgap.core.errors import InputError
from teamgap.core.schema import choose
from teamgap.models.spec import is_scripted
from teamgap.planning.agent_registry import AgentRegistry
from teamgap.planning.study_file import Experiment, Study
from teamgap.registry import Environments

DEFAULT_ENVIRONMENTS = ("maze", "sharing", "menu", "allocation")


def ladder_study(
    envs: Sequence[What], given: StudyOverrides, environments: Environments, strong: str | None = None
) -> Study:
    if not any(is_study(each) or is_system(each) for each in envs):
        return _study(envs, given, environments)
    if len(envs) > 1:
        raise InputError("diagnose takes one study or system, or any number of environments")
    study = study_from(envs[0], given, environments, strong)
    # A system's own study is its ladder already, where that may be played.
    return study if is_system(envs[0]) else _with_ladders(study, environments)


def _with_ladders(study: Study, environments: Environments) -> Study:
    """Return a user's study, with the ladder in place of its conditions and sizes."""
    experiments = []
    for each in study.experiments:
        changes = {
            "conditions": environments[each.env].ladder,
            "fill": True,
            "n": None,
            "skip": 0,
            "relay": None,
            "repeats": 1,
        }
        if each.relay and not each.models and not each.teams:
            changes["models"] = [each.relay.weak]
        experiments.append(each.model_copy(update=changes))
    return study.model_copy(update={"experiments": experiments})


def _study(envs: Sequence[What], given: StudyOverrides, environments: Environments) -> Study:
    """Return each environment's ladder for each team. A setting goes to the environments that have it."""
    if given.instances and len(envs) != 1:
        raise InputError(
            "--instances belongs to one environment; name it, as in: teamgap diagnose menu --instances ..."
        )
    if given.user:
        raise InputError(NO_USER_IN_A_GAME)
    study = study_from({"env": ""}, replace(given, settings=None), environments)
    (template,) = study.experiments
    named = (
        environments[take_environment(each if isinstance(each, Environment) else str(each), environments)]
        for each in envs
    )
    chosen = list({env.name: env for env in named}.values()) or _playable_defaults(template, environments)
    settings = {
        choose("setting", key, [name for env in chosen for name in env.settings.model_fields]): value
        for key, value in (given.settings or {}).items()
    }
    experiments = []
    for env in chosen:
        own = {key: value for key, value in settings.items() if key in env.settings.model_fields}
        changes = {"env": env.name, "settings": {**env.affordable, **own}, "conditions": env.ladder, "fill": True}
        experiments.append(template.model_copy(update=changes))
    return study.model_copy(update={"experiments": experiments})


def _playable_defaults(experiment: Experiment, environments: Environments) -> list[AnyEnvironment]:
    """Return the default environments in which every reference agent that is named has a part."""
    cast, defaults = AgentRegistry({}, {}), [environments[name] for name in DEFAULT_ENVIRONMENTS]
    scripts = {cast.specs[label].name for label in map(cast.agent, experiment.players()) if is_scripted(label)}
    return [env for env in defaults if scripts <= env.references.keys()] or defaults
