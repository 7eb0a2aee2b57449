"""Takes a user's system where a command takes an environment."""

import os
from pathlib import Path
from typing import Any

from teamgap.core.environment import AnyEnvironment
from teamgap.core.traits import PROGRAM
from teamgap.programs.system_file import System, SystemFix, is_system_file, load_system
from teamgap.registry import FROM_PYTHON, Environments, import_environment
from teamgap.secrets.keys import hide_keys_in, keep_keys_near


def is_system(what: object) -> bool:
    return isinstance(what, System) or (isinstance(what, str | os.PathLike) and is_system_file(Path(what)))


def take_system(
    what: Any, environments: Environments, strong: str | None = None, tasks: Path | None = None
) -> dict[str, Any]:
    """Add a system or a system file to `environments`, and return the study that plays it."""
    from teamgap.programs.environment import system_environment

    system = _without_keys(what if isinstance(what, System) else load_system(Path(what)))
    if tasks:
        system = system.model_copy(update={"tasks": tasks.resolve()})
    env = system_environment(system, strong)
    environments.add(env, FROM_PYTHON if isinstance(what, System) else str(Path(what).resolve()))
    conditions = [*env.ladder, *system.fixes] if system.tools else ["team"]
    file = "tasks" if isinstance(system.tasks, list) else system.tasks
    return {"env": env.name, "models": [PROGRAM], "conditions": conditions, "instances": str(system.folder / file)}


def load_environment(source: str) -> AnyEnvironment:
    """Load an environment that a run names, from a system file or from `MODULE:NAME`."""
    from teamgap.programs.environment import system_environment

    if Path(source).suffix.lower() in (".yaml", ".yml", ".json"):
        return system_environment(_without_keys(load_system(Path(source))))
    return import_environment(source)


def _without_keys(system: System) -> System:
    """Learn a program's secrets before anything of it is stored, and hide them in the texts that will be."""
    keep_keys_near(system.folder)
    fixes = {name: SystemFix(**hide_keys_in(fix.model_dump(exclude_unset=True))) for name, fix in system.fixes.items()}
    return system.model_copy(update={"fixes": fixes, "seats": hide_keys_in(system.seats)})
