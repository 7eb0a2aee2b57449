"""Names a run's folder where the user gives none."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path

from teamgap.core.errors import InputError, StoreError
from teamgap.core.grades import READER
from teamgap.core.plan import fingerprint
from teamgap.core.stored_programs.names import FIRST_PLAY, RECORDED_TOOLS
from teamgap.models.spec import AgentSpec
from teamgap.planning.agent_registry import AgentRegistry
from teamgap.planning.resolving import resolve
from teamgap.planning.resume import Defined
from teamgap.planning.study_file import Study
from teamgap.registry import Environments
from teamgap.store.file import FILE
from teamgap.store.reader import Store

RUNS = Path("runs")


def default_folder(study: Study, environments: Environments, prefix: str = "") -> Path:
    """Name a folder after what it may not change and who plays first, so that the same command resumes."""
    cast = AgentRegistry(study.agents, study.system_prompts)
    resolved = resolve(study, cast, environments)
    fixed = [
        each.model_dump(include={"env", "settings", "sweep", "instances", "prompts"}) for each in resolved.experiments
    ]
    names = {each.env for each in resolved.experiments}
    prefix = prefix or (names.pop() if len(names) == 1 else "study")
    judge, first = study.judge and cast.judge(study.judge), next(iter(cast.specs))
    users = [cast.user(study.user)] if study.user else []

    def named(spell: Callable[[AgentSpec], str]) -> Path:
        spelt_judge = spell(cast.specs[judge]) if judge and judge != READER else judge
        digest = fingerprint([fixed, study.seed, spelt_judge, [spell(cast.specs[each]) for each in (first, *users)]])
        return RUNS / f"{prefix}-{digest[:6]}"

    # Format 1 named a folder after its agents as they were spelt, address and all.
    as_spelt = named(lambda spec: spec.label)
    return as_spelt if as_spelt.exists() else named(lambda spec: spec.identity(with_address=False))


def unless_played_elsewhere(default: Path, environments: Environments) -> Path:
    """Return a folder that the user did not choose, unless tools that have acted in another would act again in it."""
    for name in environments.sources:
        env = environments.find(name)
        if not isinstance(env, Defined) or RECORDED_TOOLS not in env.definition:
            continue
        folders = sorted(file.parent for file in RUNS.rglob(FILE))
        played = [each for each in folders if _holds_first_plays(each, name, env.definition)]
        if played and default not in played:
            raise InputError(
                f"{played[0]} holds first plays of {name}, and in {default} its tools would act for real again; "
                f"go on with --out {played[0]}, or give a new --out to let them"
            )
    return default


def _holds_first_plays(folder: Path, name: str, definition: Mapping[str, str]) -> bool:
    """A system is the same under another file's name, and after an edit."""
    with suppress(InputError, StoreError), Store(folder) as store:
        stored = store.metadata.definitions
        is_there = name in stored or any(each.get("system") == definition["system"] for each in stored.values())
        return is_there and bool(store.notes(FIRST_PLAY))
    return False
