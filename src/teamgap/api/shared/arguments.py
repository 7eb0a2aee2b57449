"""Turns the arguments that commands share into a study."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from teamgap.api.runs import PathLike
from teamgap.api.shared.systems import is_system, take_system
from teamgap.core.environment import AnyGame, Environment
from teamgap.core.errors import InputError
from teamgap.core.schema import validate
from teamgap.models.function import ChatFunction, name_function
from teamgap.planning.study_file import Study, load_study
from teamgap.programs.system_file import System
from teamgap.registry import Environments, import_environment

AgentLike = str | ChatFunction
Agents = AgentLike | Sequence[AgentLike]
Teams = str | Sequence[Agents]
What = PathLike | AnyGame | System | Mapping[str, Any]
"""An environment, its name or `MODULE:NAME`; a system or its file; or a study, as a file or a dict."""

NO_USER_IN_A_GAME = "--user plays the user of a system's tasks, and a game has none; leave it out"


@dataclass(frozen=True, kw_only=True)
class StudyOverrides:
    """What is given beside an environment or a study. It takes the place of what the study says."""

    models: Agents = ()
    teams: Teams = ()
    conditions: str | Sequence[str] = ()
    n: int | None = None
    skip: int | None = None
    settings: Mapping[str, Any] | None = None
    instances: PathLike | None = None
    judge: AgentLike | None = None
    user: AgentLike | None = None
    seed: int | None = None

    @property
    def agents(self) -> list[Agents]:
        """The judge, the simulated user, the models, and each team."""
        teams = [self.teams] if isinstance(self.teams, str) else self.teams
        return [self.judge or (), self.user or (), self.models, *teams]


def agent_names(*groups: Agents) -> list[list[str]]:
    """Return the names in each group. All of one call's agents go through together, so that no two share a name."""
    seen: dict[str, ChatFunction] = {}
    names = []
    for group in groups:
        agents = [group] if isinstance(group, str) or callable(group) else group
        names.append([agent if isinstance(agent, str) else name_function(agent, seen) for agent in agents])
    return names


def is_study(what: What) -> bool:
    if isinstance(what, Environment | System):
        return False
    return isinstance(what, Mapping) or Path(what).suffix.lower() in (".yaml", ".yml", ".json")


def take_environment(what: AnyGame | str, environments: Environments) -> str:
    """Return the name of an environment that a user gives, and load it if it is `MODULE:NAME`."""
    if isinstance(what, Environment):
        return environments.add(what)
    if is_system(what):
        return str(take_system(what, environments)["env"])
    if ":" in what:
        return environments.add(import_environment(what), what)
    return what


def study_from(what: What, given: StudyOverrides, environments: Environments, strong: str | None = None) -> Study:
    """Return the study that `what` stands for. The user's own environments in it are added to `environments`."""
    if isinstance(what, System) or is_system(what):
        study = _system_study(what, given, environments, strong)
    elif isinstance(what, Mapping):
        study = validate(Study, what, "the study")
    elif isinstance(what, Environment):
        study = validate(Study, {"env": environments.add(what)}, "the study")
    elif is_study(what):
        study = load_study(Path(what))
    else:
        study = validate(Study, {"env": str(what)}, "the study")
    if given.n is not None and given.n < 1:
        raise InputError(f"-n must be 1 or more, not {given.n}")
    if given.skip is not None and given.skip < 0:
        raise InputError(f"--skip must be 0 or more, not {given.skip}")
    judges, users, models, *teams = agent_names(*given.agents)
    changes: dict[str, Any] = {
        "conditions": given.conditions or None,
        "n": given.n,
        "skip": given.skip,
        "instances": given.instances and str(given.instances),
    }
    if models or teams:
        changes |= {"models": models, "teams": teams}
    data = study.model_dump()
    for each in data["experiments"]:
        each.update({key: value for key, value in changes.items() if value is not None})
        each["settings"].update(given.settings or {})
        each["env"] = take_environment(each["env"], environments)
    data["judge"] = judges[0] if judges else study.judge
    data["user"] = users[0] if users else study.user
    if data["user"] and all(isinstance(environments[each["env"]], Environment) for each in data["experiments"]):
        raise InputError(NO_USER_IN_A_GAME)
    data["seed"] = study.seed if given.seed is None else given.seed
    return validate(Study, data, "the command")


def _system_study(what: What, given: StudyOverrides, environments: Environments, strong: str | None) -> Study:
    if given.models or given.teams or given.settings:
        raise InputError("a system chooses its own models and has no settings; leave out -m, --team and --set")
    data = take_system(what, environments, strong, Path(given.instances) if given.instances else None)
    env = environments[data["env"]]
    if env.judging(env.settings()) == "needed" and not given.judge:
        raise InputError(f"{env.name} has `score: judge`; name a model with --judge")
    return validate(Study, data, "the system")
