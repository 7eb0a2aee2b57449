"""A folder keeps the environment, settings, seed and judge that it began with."""

import warnings
from collections.abc import Iterable
from typing import Any, Protocol, runtime_checkable

from teamgap.core.environment import AnyEnvironment
from teamgap.core.errors import InputError
from teamgap.core.grades import READER
from teamgap.core.plan import fingerprint
from teamgap.models.function import source_digest
from teamgap.models.spec import AgentSpec, parse_agent
from teamgap.planning.agent_registry import AgentRegistry
from teamgap.planning.planner import variants, wording_of
from teamgap.planning.sources import source_of
from teamgap.planning.study_file import Experiment, Fix, Study
from teamgap.registry import Environments, installed
from teamgap.secrets.urls import routing
from teamgap.store.reader import Store


def stored_study(store: Store) -> Study | None:
    data = store.metadata.study
    with store.guarded():
        return Study.model_validate(data) if data else None


def merged(store: Store, new: Study, environments: Environments) -> Study:
    """Return the folder's study with the new one added, or refuse it by what changed."""
    old = stored_study(store)
    if old is None:
        if store.metadata.episodes:
            raise InputError(f"{store.folder} holds dialogues that were played elsewhere; use a new --out")
        return new

    def refuse(what: str, was: object, now: object) -> InputError:
        return InputError(f"{store.folder} began with {what} {was}, not {now}; keep that, or use a new --out")

    if new.seed != old.seed:
        raise refuse("seed", old.seed, new.seed)
    judge = _label(old.judge, old) or store.metadata.default_judge or READER
    if new.judge and _identity(new.judge, new) != _identity(judge, old):
        raise InputError(
            f"{store.folder} began with judge {judge}, not {_label(new.judge, new)}; "
            "use `teamgap grade` for another judge, or a new --out"
        )
    if old.user and new.user and _identity(new.user, new) != _identity(old.user, old):
        raise refuse("--user", _label(old.user, old), _label(new.user, new))
    began_with = list(dict.fromkeys(each.env for each in old.experiments))
    for name in dict.fromkeys(each.env for each in new.experiments):
        if name not in began_with:
            raise refuse("environment", ", ".join(began_with), name)
        was, now = _variants(old, environments[name]), _variants(new, environments[name])
        # A sweep may grow, and part of one may be run again.
        if not (was.keys() <= now.keys() or now.keys() <= was.keys()):
            before = next(point for key, point in was.items() if key not in now)
            after = next(point for key, point in now.items() if key not in was)
            key = next(key for key in before if before[key] != after[key])
            raise refuse(f"{key} =", before[key], after[key])
    for name, fix in new.fixes.items():
        if name in old.fixes and fix_identity(old.fixes[name], old) != fix_identity(fix, new):
            raise InputError(f"{store.folder} holds another fix named {name}; rename the new one, or use a new --out")
    return old.model_copy(
        update={
            "judge": old.judge or new.judge,
            "user": new.user or old.user,
            "agents": old.agents | new.agents,
            "groups": old.groups | new.groups,
            "fixes": old.fixes | new.fixes,
            "system_prompts": old.system_prompts | new.system_prompts,
            "experiments": without_repeats([*old.experiments, *new.experiments]),
        }
    )


def routes(cast: AgentRegistry) -> dict[str, str]:
    """Return a hash of each agent's query, which is not stored itself and may choose the model."""
    queries = {label: routing(spec.options.url) for label, spec in cast.specs.items()}
    return {label: fingerprint(query) for label, query in queries.items() if query}


def check_addresses(store: Store, cast: AgentRegistry) -> None:
    """Refuse an agent that may be one of the folder's at a new address, before its episodes are paid for again."""
    stored_routes, new_routes = store.metadata.routes, routes(cast)
    absent = [spec for label, spec in cast.earlier.items() if label not in cast.specs and spec.options.url]
    for label, spec in cast.specs.items():
        if not spec.options.url:
            continue
        if label in cast.earlier:
            rerouted = label in new_routes and stored_routes.get(label, new_routes[label]) != new_routes[label]
            if rerouted and not spec.options.was:
                raise _moved(store, cast.earlier[label], "with another query in its url")
            continue
        for old in absent:
            if old.identity(with_address=False) == spec.identity(with_address=False):
                raise _moved(store, old, "at another address")


def _moved(store: Store, old: AgentSpec, how: str) -> InputError:
    return InputError(
        f"{store.folder} holds episodes of {old.label}, and this command names it {how}. If it is the same agent, "
        f"add ,was={old.options.was or old.options.url} to it, and its episodes are kept. "
        "If not, name both, or use a new --out"
    )


def function_digests(store: Store, specs: Iterable[AgentSpec]) -> dict[str, str]:
    """Return a hash of each `py:` agent's source as it first played. An edit is no error, since it may mend one."""
    first = dict(store.metadata.functions)
    for spec in specs:
        if not spec.traits.names_function:
            continue
        digest = source_digest(spec.name)
        if digest and first.setdefault(spec.name, digest) != digest:
            warnings.warn(
                f"{spec.label} was edited after it played in {store.folder}. Its stored episodes are kept; "
                "to play them afresh, use a new --out",
                stacklevel=1,
            )
    return first


def _label(judge: str | None, study: Study) -> str | None:
    return judge if judge in (None, READER) else parse_agent(str(judge), study.system_prompts).label


def _identity(judge: str, study: Study) -> str:
    return judge if judge == READER else parse_agent(judge, study.system_prompts).identity()


def fix_identity(fix: Fix, study: Study) -> Fix:
    """Return a fix without what a resumed run may change in its agents, such as a price."""
    return fix.with_agents(lambda agent: _identity(agent, study))


def _variants(study: Study, env: AnyEnvironment) -> dict[str, dict[str, Any]]:
    points = [
        {
            **env.settings.model_validate(settings).model_dump(mode="json"),
            "instances": source_of(each) or "generated",
            "prompts": wording_of(each) or "built-in",
        }
        for each in study.experiments
        if each.env == env.name
        for settings in variants(env, each)
    ]
    return {fingerprint(point): point for point in points}


def without_repeats(experiments: Iterable[Experiment]) -> list[Experiment]:
    """Keep the largest of the experiments that differ only in size."""
    kept: dict[str, Experiment] = {}
    for each in experiments:
        key = fingerprint([each.model_dump(mode="json", exclude={"n"}), each.n is None])
        if key not in kept or (each.n or 0) > (kept[key].n or 0):
            kept[key] = each
    return list(kept.values())


def check_namesakes(store: Store, environments: Environments) -> None:
    """Refuse a user's environment where the folder holds the games of an installed one of that name."""
    for name in environments.sources:
        if name in store.metadata.versions and name not in store.metadata.sources and installed(name):
            raise InputError(
                f"{store.folder} holds games of the installed {name}, not of yours; rename yours, or use a new --out"
            )


def check_versions(store: Store, envs: Iterable[AnyEnvironment]) -> None:
    """Refuse rules that can no longer play or grade the run's version, since two versions must never share a mean."""
    versions = store.metadata.versions
    for env in envs:
        was = versions.get(env.name, env.version)
        if env.at_version(was).version != was:
            raise InputError(
                f"{store.folder} was played under version {was} of {env.name}, whose rules this release no longer "
                "has, so it can only be read; to play or grade, begin anew with another --out"
            )


@runtime_checkable
class Defined(Protocol):
    @property
    def definition(self) -> dict[str, str]:
        """Hashes, by name, of what an environment is made of, where it has no version to tell a change by."""


def definitions(store: Store, environments: Environments) -> dict[str, dict[str, str]]:
    """Return each definition as it was first used, and refuse a changed part."""
    stored = dict(store.metadata.definitions)
    for name in environments.sources:
        env = environments.find(name)
        if isinstance(env, Defined):
            first = stored[name] = env.definition | stored.get(name, {})
            if changed := [part for part, now in env.definition.items() if now != first[part]]:
                raise InputError(
                    f"{store.folder} began with another `{changed[0]}` in {name}; restore it, or use a new --out"
                )
    return stored
