"""The sentences of a methods paragraph that say what was played. Each game or program is introduced once."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import permutations

from teamgap.core.plan import Plan
from teamgap.core.results import Result
from teamgap.core.traits import traits_of
from teamgap.core.wording import counted
from teamgap.exports.methods_agents import short_name
from teamgap.reporting.provenance import listed
from teamgap.reporting.summary import Summary
from teamgap.stats.cells import by_variant
from teamgap.store.reader import Store

_Episodes = Sequence[Result]


def design_sentences(store: Store, summary: Summary) -> Iterator[str]:
    """Describe each environment's plainest variant in full, and the others by how they differ from it."""
    by_env: dict[str, list[_Episodes]] = defaultdict(list)
    for results in by_variant(summary.results).values():
        by_env[results[0].plan.env].append(results)
    for env, variants in by_env.items():
        everything = [result for results in variants for result in results]
        if store.metadata.study is None:
            yield f"We graded {counted(len(everything), 'dialogue')} of the game {env}, played outside teamgap."
            continue
        main, *others = sorted(variants, key=lambda each: (len(_choices(each[0].plan)), -len(each)))
        yield _main_design(store, summary, main)
        if others:
            in_order = [each for each in variants if each is not main]
            yield f"We also varied {'; '.join(_variations(summary, main[0].plan, in_order))}."
        yield _mixed_teams(store, everything)


def _main_design(store: Store, summary: Summary, results: _Episodes) -> str:
    plan = results[0].plan
    origin = f"from the file {plan.source}" if plan.source else f"generated from seed {plan.seed}"
    extent = f"on {_instances(summary, [results])} {origin}, {_conditions(results)}: {_size(results)}"
    if traits_of(plan.team).is_seated_by_user:
        return f"We played the game {plan.env} ({_setup(store, summary, plan)}) {extent}."
    seats = store.metadata.seat_names(plan.env)
    agents = f" (agents: {listed(seats)})" if seats else ""
    return f"We ran our program {plan.env}{agents} {extent}."


def _setup(store: Store, summary: Summary, plan: Plan) -> str:
    """Name a game's version and its settings, with the defaults too where the rules of that version are at hand."""
    env, version = summary.environments[plan.env], store.metadata.versions.get(plan.env)
    if env and env.version == version:
        values = env.settings.model_validate(plan.settings).model_dump(mode="json", include=set(env.own_settings))
        settings = [f"{name}={value}" for name, value in values.items() if value is not None]
    else:
        settings = [*(f"{name}={value}" for name, value in plan.settings.items()), "other settings at their defaults"]
    parts = [f"version {version}", ", ".join(settings)]
    if plan.wording:
        parts.append("some prompts replaced by our own")
    return "; ".join(filter(None, parts))


def _choices(plan: Plan) -> dict[str, str]:
    """Return what sets a plan's variant apart from the defaults."""
    choices = {name: str(value) for name, value in plan.settings.items()}
    if plan.source:
        choices["the instances"] = f"from {plan.source}"
    if plan.wording:
        choices["the prompts"] = f"our own set {plan.wording}"
    return choices


def _variations(summary: Summary, main: Plan, variants: Sequence[_Episodes]) -> Iterator[str]:
    """Yield a clause for each sweep: the variants that differ from the main one in the same choices."""
    base = _choices(main)
    sweeps: dict[tuple[str, ...], dict[tuple[str, ...], _Episodes]] = defaultdict(dict)
    for results in variants:
        own = _choices(results[0].plan)
        names = tuple(name for name in sorted(base | own) if base.get(name) != own.get(name))
        sweeps[names][tuple(own.get(name, "default") for name in names)] = results
    for names, sweep in sweeps.items():
        played = [result for results in sweep.values() for result in results]
        instances = _instances(summary, list(sweep.values())) + (" each" if len(sweep) > 1 else "")
        yield f"{_values(names, list(sweep))} on {instances}, {_conditions(played)}: {_size(played)}"


def _values(names: Sequence[str], combinations: Sequence[tuple[str, ...]]) -> str:
    """Word a sweep, as in `size (4, 8 and 12)`. One that is no full grid has each of its combinations named."""
    columns = list(zip(*combinations, strict=True))
    if math.prod(len(set(column)) for column in columns) == len(combinations):
        return " by ".join(f"{name} ({listed(column)})" for name, column in zip(names, columns, strict=True))
    return f"{listed(names)} together ({listed(' with '.join(each) for each in combinations)})"


def _instances(summary: Summary, variants: Sequence[_Episodes]) -> str:
    counts = [len({result.plan.instance_key for result in results}) for results in variants]
    most = counted(max(counts), summary.unit(variants[0][0].plan.env))
    return most if min(counts) == max(counts) else f"{min(counts):,} to {most}"


def _conditions(results: _Episodes) -> str:
    conditions = list(dict.fromkeys(each.plan.label for each in results))
    return f"under the {'condition' if len(conditions) == 1 else 'conditions'} {listed(conditions)}"


def _size(results: _Episodes) -> str:
    size = counted(len(results), "episode")
    # A procedure numbers its repeats far apart, so they are counted.
    repeats = max(Counter(replace(each.plan, repeat=0, base=None).id for each in results).values())
    return f"{size}, with up to {repeats} repeats of each" if repeats > 1 else size


def _mixed_teams(store: Store, results: _Episodes) -> str:
    teams = list(dict.fromkeys(each.plan.team for each in results if len(set(each.plan.team)) > 1))
    names = {seat: short_name(store, seat) for team in teams for seat in team}
    if not teams:
        return ""
    if len(names) > 2 and set(teams) == set(permutations(names, 2)):
        return f"The mixed teams were all ordered pairs of {listed(names.values())}."
    return f"The mixed teams were {listed(' + '.join(names[seat] for seat in team) for team in teams)}."
