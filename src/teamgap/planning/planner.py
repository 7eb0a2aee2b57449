"""Turns a study into plans. Nothing is written or spent."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import cycle, islice, permutations, product
from typing import Any

from teamgap.core.conditions import Condition
from teamgap.core.environment import AnyEnvironment, Instance
from teamgap.core.errors import InputError
from teamgap.core.fixes.interventions import SwapModel
from teamgap.core.plan import Plan, fingerprint
from teamgap.core.schema import validate
from teamgap.models.scripted import script
from teamgap.models.spec import is_scripted
from teamgap.planning.agent_registry import AgentRegistry
from teamgap.planning.instances import Family, Instances
from teamgap.planning.resolving import own_conditions
from teamgap.planning.sources import source_of
from teamgap.planning.study_file import Experiment, Relay, Study
from teamgap.planning.voting import is_vote
from teamgap.registry import Environments
from teamgap.stats.cells import Team

DEFAULT_INSTANCES = 20
MOST_EPISODES = 1_000_000


def variants(env: AnyEnvironment, experiment: Experiment) -> list[dict[str, Any]]:
    """Return the settings at each point of the sweep."""
    sweep, size = experiment.sweep, 1
    for values in sweep.values():
        size *= len(values)
        _check_size(size)
    points = (dict(zip(sweep, values, strict=True)) for values in product(*sweep.values()))
    return [env.checked_settings(experiment.settings | point) for point in points]


def wording_of(experiment: Experiment) -> str:
    """Return a short name for the prompts that an experiment replaces."""
    return fingerprint(experiment.prompts)[:6] if experiment.prompts else ""


def _reaches_generator(env: AnyEnvironment, settings: Mapping[str, Any], changes: Mapping[str, Any]) -> bool:
    """Whether these changes to the settings change the instances."""
    if not changes or env.generate is None:
        return False
    return any(
        env.make_instance(0, name, settings) != env.make_instance(0, name, {**settings, **changes}) for name in "01"
    )


def _check_size(episodes: int) -> None:
    if episodes > MOST_EPISODES:
        raise InputError(f"this is more than the limit of {MOST_EPISODES:,} episodes in one command; lower -n")


def plan_study(
    study: Study, cast: AgentRegistry, environments: Environments, instances: Instances, dry_run: bool = False
) -> list[Plan]:
    """Return the plans of a resolved study instance by instance, so that a run that stops early is still paired."""
    ranked: dict[str, tuple[int, Plan]] = {}
    get = instances.sample if dry_run else instances.get
    for experiment in study.experiments:
        env = environments[experiment.env]
        for settings in variants(env, experiment):
            planner = Planner(study, experiment, settings, env, cast, instances)
            names = planner.names(range(experiment.skip, experiment.skip + planner.count))
            for rank, (name, instance) in enumerate(get(planner.family, names)):
                before = len(ranked)
                for plan in planner.plans(name, instance):
                    ranked.setdefault(plan.id, (rank, plan))
                _check_size(max(len(ranked), (len(ranked) - before) * planner.count))
    if instances.left_out and not ranked:
        raise InputError(next(iter(instances.left_out.values())))
    return [plan for _, plan in sorted(ranked.values(), key=lambda pair: pair[0])]


class Planner:
    """Plans one experiment at one point of its sweep."""

    def __init__(
        self,
        study: Study,
        experiment: Experiment,
        settings: dict[str, Any],
        env: AnyEnvironment,
        cast: AgentRegistry,
        instances: Instances,
    ) -> None:
        self.env, self.experiment = env, experiment
        self.family = Family(env, study.seed, settings, source_of(experiment), experiment.instances)
        own = own_conditions(study, env, experiment)
        named = [name for name in experiment.conditions if not is_vote(name, env, own)]
        self.conditions = {
            label: _with_labels(condition, {agent: cast.agent(agent) for agent in env.newcomers(condition)})
            for label, condition in (env.condition(name, own) for name in named)
        }
        self.models = [cast.agent(model) for model in experiment.models]
        self.teams = [cast.team(team) for team in experiment.teams]
        self.members = list(dict.fromkeys([*self.models, *(seat for team in self.teams for seat in team)]))
        self.relay = None
        if relay := experiment.relay:
            self.relay = relay.model_copy(update={"strong": cast.agent(relay.strong), "weak": cast.agent(relay.weak)})
        self._check_settings()
        self._check_scripts(cast)

        loaded = instances.in_file(self.family)
        self.file_names = None if loaded is None else list(loaded)
        self.seats_vary = loaded is not None and len({env.seats(each) for each in loaded.values()}) > 1
        if loaded:
            self._check_seats(min(map(env.seats, loaded.values())))
        self.count = experiment.n or (DEFAULT_INSTANCES if loaded is None else len(loaded) - experiment.skip)
        _check_size(self.count * experiment.repeats)
        if loaded is not None and not 0 < self.count <= len(loaded) - experiment.skip:
            raise InputError(f"{experiment.instances} holds {len(loaded)} instances; ask for no more than that")

    def names(self, numbers: Iterable[int]) -> Iterator[str]:
        """Yield the names of the instances at these places, counted from 0."""
        for number in numbers:
            yield str(number) if self.file_names is None else self.file_names[number]

    def _check_settings(self) -> None:
        env, settings = self.env, self.family.settings
        for name, condition in self.conditions.items():
            validate(env.settings, {**settings, **condition.settings}, f"{env.name} settings under {name}")
            is_built_in = env.conditions.keys() >= set(name.split("+"))
            if not is_built_in and _reaches_generator(env, settings, condition.settings):
                raise InputError(f"the fix {name} would change the instances, which conditions share; use `sweep`")
        for key, value in settings.items():
            if self.family.file and _reaches_generator(env, {}, {key: value}):
                raise InputError(f"{key} shapes generated instances, and has no effect with --instances; leave it out")

    def _check_seats(self, seats: int) -> None:
        """Refuse a fix that names a seat which the game lacks."""
        for label, condition in self.conditions.items():
            last = 0 if condition.solo else seats - 1
            named = max((each.agent for each in condition.interventions if isinstance(each.agent, int)), default=0)
            if named > last:
                has = f"seats 0 to {last}" if last else "only seat 0"
                raise InputError(f"{label} names seat {named}, and {self.env.name} has {has} here")
            if self.relay and self.env.newcomers(condition):
                raise InputError(f"{label} has a `model`, and a relay chooses its own; give each its own experiment")

    def _check_scripts(self, cast: AgentRegistry) -> None:
        """Refuse a reference agent that the environment lacks."""
        labels = [*self.members, *(cast.agent(each.agent) for each in self.conditions.values() if each.agent)]
        labels += [agent for each in self.conditions.values() for agent in self.env.newcomers(each)]
        if self.relay:
            labels += [self.relay.strong, self.relay.weak]
        for label in filter(is_scripted, labels):
            script(cast.specs[label], self.env)

    def plans(self, name: str, instance: Instance, first_repeat: int = 0) -> Iterator[Plan]:
        """Yield the plans for one instance, each after those that it draws on."""
        named = self._named_plans(name, instance, first_repeat)
        needed = (each for plan in named for each in self.env.with_prerequisites(plan))
        yield from {plan.id: plan for plan in needed}.values()

    def _named_plans(self, name: str, instance: Instance, first_repeat: int) -> Iterator[Plan]:
        seats = self.env.seats(instance)
        self._check_seats(seats)
        for (label, condition), repeat in product(self.conditions.items(), range(self.experiment.repeats)):
            blank = Plan(
                env=self.env.name,
                instance=name,
                condition=label,
                team=(),
                seed=self.family.seed,
                settings=self.family.settings,
                source=self.family.source,
                wording=wording_of(self.experiment),
                prompts=dict(self.experiment.prompts),
                repeat=first_repeat + repeat,
            )
            plans = [replace(blank, team=team, swapped=swapped) for team, swapped in self._seatings(condition, seats)]
            plans = [self.env.plan_under(condition, plan) for plan in plans]
            if self.relay and not condition.solo and not condition.agent:
                plans += _relay_plans(self.env.plan_under(condition, blank), self.relay, seats)
            if not instance.scriptable and any(is_scripted(seat) for plan in plans for seat in plan.team):
                raise InputError(
                    f"the reference agents cannot play the {self.env.name} instances of this file; "
                    "name a model with -m, or leave out --instances"
                )
            yield from plans

    def _seatings(self, condition: Condition, seats: int) -> Iterator[tuple[Team, bool]]:
        if condition.solo:
            yield from (((member,), False) for member in self.members)
        elif condition.agent:
            yield (condition.agent,) * seats, False
        else:
            yield from (((model,) * seats, False) for model in self.models)
            yield from ((self._seated(team, seats), False) for team in self.teams)
            if seats == 2 and self.experiment.pairs:
                # Who speaks first is crossed with which view is held, wherever the views differ.
                swaps = (False, True) if condition.sight == "own" and self.env.swappable else (False,)
                yield from product(permutations(self.models, 2), swaps)

    def _seated(self, team: Team, seats: int) -> Team:
        if len(team) in (1, seats) or self.seats_vary or (self.experiment.fill and len(team) < seats):
            return tuple(islice(cycle(team), seats))
        raise InputError(f"{self.env.name} has {seats} seats here, and the team names {len(team)}; name one for each")


def _with_labels(condition: Condition, labels: Mapping[str, str]) -> Condition:
    """Return a condition whose agents have the one spelling that plans hold."""
    interventions = (
        replace(each, model=labels.get(each.model, each.model)) if isinstance(each, SwapModel) else each
        for each in condition.interventions
    )
    return replace(condition, interventions=tuple(interventions))


def _relay_plans(blank: Plan, relay: Relay, seats: int) -> Iterator[Plan]:
    if relay.seat >= seats:
        raise InputError(f"the relay's seat is {relay.seat}, and {blank.env} has seats 0 to {seats - 1}")
    weak = (relay.weak,) * seats
    led = (*weak[: relay.seat], relay.strong, *weak[relay.seat + 1 :])
    # The two pure teams are the ends of the gap that a relay closes.
    yield from (replace(blank, team=team) for team in (weak, (relay.strong,) * seats))
    for kind in relay.kinds:
        before, after = (led, weak) if kind == "priming" else (weak, led)
        yield (parent := replace(blank, team=before))
        for cut in relay.at:
            yield from forks(parent, cut, after)


def forks(parent: Plan, cut: int, team: Sequence[str]) -> list[Plan]:
    """Return a relay and its control, in which the same players go on from the same prefix."""
    return [
        replace(parent, team=tuple(seats), parent=parent.id, cut=cut, before=parent.team)
        for seats in dict.fromkeys((tuple(team), parent.team))
    ]
