"""Names a run's folder where the user gives none."""

from collections.abc import Callable
from pathlib import Path

from teamgap.core.grades import READER
from teamgap.core.plan import fingerprint
from teamgap.models.spec import AgentSpec
from teamgap.planning.agent_registry import AgentRegistry
from teamgap.planning.resolving import resolve
from teamgap.planning.study_file import Study
from teamgap.registry import Environments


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
        return Path("runs") / f"{prefix}-{digest[:6]}"

    # Format 1 named a folder after its agents as they were spelt, address and all.
    as_spelt = named(lambda spec: spec.label)
    return as_spelt if as_spelt.exists() else named(lambda spec: spec.identity(with_address=False))
