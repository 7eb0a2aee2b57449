"""Refuses shards whose episodes must not share a table."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations

from teamgap.core.errors import InputError
from teamgap.core.grades import READER
from teamgap.models.spec import parse_agent
from teamgap.planning.agent_registry import AgentRegistry
from teamgap.planning.resume import fix_identity, stored_study
from teamgap.store.copying import Snapshot
from teamgap.store.reader import Store

Fact = tuple[str, object]
"""Something that all shards must agree on, in words, and one shard's value for it."""


def conflict(first: Store, second: Store, what: str) -> InputError:
    return InputError(
        f"{first.folder} and {second.folder} cannot be merged: they differ in {what}. Nothing was written; "
        "`teamgap report` shows several runs side by side"
    )


def check_shards(shards: Sequence[Snapshot]) -> None:
    """Refuse the first thing in which two shards disagree. Instances and seats are checked as they are matched."""
    _check_facts(shards, _short_facts, with_values=True)
    _check_facts(shards, _definitions, with_values=False)
    for first, second in combinations(shards, 2):
        _check_judges(first, second)


def moved_agents(shards: Sequence[Store]) -> Iterator[str]:
    """Yield a sentence for each model that two shards reached at different addresses."""
    for first, second in combinations(shards, 2):
        ours, theirs = _cast(first).earlier, _cast(second).earlier
        for label in sorted(ours.keys() - theirs.keys()):
            for other in sorted(theirs.keys() - ours.keys()):
                if ours[label].identity(with_address=False) == theirs[other].identity(with_address=False):
                    yield (
                        f"{label} and {other} count as two agents, since an address is part of a name. "
                        "For one agent, play each shard with the same ,was=URL"
                    )


def _check_facts(shards: Sequence[Snapshot], facts: Callable[[Store], Iterator[Fact]], with_values: bool) -> None:
    seen: dict[str, tuple[Store, object]] = {}
    for shard in shards:
        for what, value in facts(shard):
            first, was = seen.setdefault(what, (shard, value))
            if was != value:
                raise conflict(first, shard, f"{what} ({was} and {value})" if with_values else what)


def _short_facts(shard: Store) -> Iterator[Fact]:
    metadata, study = shard.metadata, stored_study(shard)
    yield "where their games were played", "by teamgap" if study else "elsewhere"
    if study:
        yield "their seed", study.seed
    for name, version in metadata.versions.items():
        yield f"the version of {name}", version
        yield f"which {name} they played", "the user's own" if name in metadata.sources else "the installed one"
    cast = _cast(shard)
    for label, spec in cast.earlier.items():
        yield f"how they spell the agent {spec.identity()}", label
    labels = {stored: label for label, stored in metadata.agents.items()}
    for alias, stored in metadata.aliases.items():
        yield f"the agent that they call {alias}", labels.get(stored, stored)


def _definitions(shard: Store) -> Iterator[Fact]:
    metadata, study = shard.metadata, stored_study(shard)
    if study:
        if study.user:
            yield "the model of --user", parse_agent(study.user, study.system_prompts).identity(with_address=False)
        for name, fix in study.fixes.items():
            yield f"the fix {name}", fix_identity(fix, study).model_dump(exclude={"about"})
    for name, members in metadata.groups.items():
        yield f"the members of the group {name}", sorted(members)
    for name, parts in metadata.definitions.items():
        for part, digest in parts.items():
            yield f"`{part}` of the system {name}", digest
    for name, digest in metadata.functions.items():
        yield f"the code of py:{name}", digest
    for label, digest in metadata.routes.items():
        yield f"the query in the url of {label}", digest


def _check_judges(first: Snapshot, second: Snapshot) -> None:
    """A default judge grades only what rules cannot, so it goes with a shard that needed none. A named one does not."""
    pair = (first, second)
    judges = [shard.own_graders() - {READER} for shard in pair]
    if judges[0] == judges[1]:
        return
    is_named = any((shard.metadata.study or {}).get("judge") for shard in pair)
    if is_named or all(judges):
        names = " and ".join(", ".join(sorted(each)) or READER for each in judges)
        raise conflict(first, second, f"their judge ({names}); give every shard the same --judge")


def _cast(shard: Store) -> AgentRegistry:
    cast = AgentRegistry({}, shard.metadata.system_prompts)
    cast.remember(shard.metadata.agents)
    return cast
