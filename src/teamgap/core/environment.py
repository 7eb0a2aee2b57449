"""What an environment is made of. A game is one with rules; a user's program is the other kind."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import EnumType
from pathlib import Path
from random import Random
from typing import Any, Generic, Literal, Self, TypeVar, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from teamgap.core.behaviours import Analysis, Observed
from teamgap.core.conditions import GAP, LADDER, LOSSES, Condition, Loss
from teamgap.core.errors import InputError
from teamgap.core.events import Event
from teamgap.core.fixes.built_in import team_fixes
from teamgap.core.fixes.instructions import templates_in
from teamgap.core.fixes.interventions import SwapModel, as_prompts, only, reaching
from teamgap.core.grades import FindingNote, Game, Grade
from teamgap.core.panels import Line, Panel
from teamgap.core.paper import Paper
from teamgap.core.plan import Plan
from teamgap.core.results import Result
from teamgap.core.rules.episode import Episode
from teamgap.core.rules.streams import stream
from teamgap.core.rules.table import Question, Rules, Table
from teamgap.core.schema import Strict, by_normal_name, choose, explain, validate
from teamgap.parsing.names import normalise_name


class Settings(Strict):
    """Subclass this for an environment's settings. Each needs a default."""


class Instance(BaseModel):
    """Subclass this for one problem. It is stored as JSON."""

    model_config = ConfigDict(frozen=True)

    @property
    def scriptable(self) -> bool:
        """Whether the reference agents can play it."""
        return True


InstanceT = TypeVar("InstanceT", bound=Instance)
SettingsT = TypeVar("SettingsT", bound=Settings)
Script = Callable[[Question], str]
TeamName = Callable[[tuple[str, ...]], str]


@dataclass(frozen=True, kw_only=True)
class BaseEnvironment(ABC, Generic[InstanceT, SettingsT]):
    """Instances, the conditions under which a team plays them, and how it is graded."""

    name: str
    version: int
    """Raise it when rules, prompts or defaults change."""
    about: str
    settings: type[SettingsT]
    instance: type[InstanceT]
    grade: Callable[[Game[InstanceT, SettingsT]], Grade]
    """Grades by rule."""

    generate: Callable[[Random, SettingsT], InstanceT] | None = None
    """Makes an instance. Without it, instances come from a file through `load`."""
    references: Mapping[str, Script] = field(default_factory=dict)
    """Scripted agents by name. `ideal` plays where no agent is named."""
    seats: Callable[[InstanceT], int] = lambda _: 2
    prompts: Mapping[str, str] = field(default_factory=dict)
    conditions: Mapping[str, Condition] = field(default_factory=LADDER.copy)
    losses: Sequence[Loss] = LOSSES
    gap: Loss = GAP
    finding_notes: Mapping[str, FindingNote] = field(default_factory=dict)
    """For each kind of finding, the loss that it points at and why it matters."""
    load: Callable[[Path], Mapping[str, InstanceT]] | None = None
    """Reads a user's file of instances, by id."""
    baselines: Callable[[InstanceT, Random], dict[str, float]] = lambda *_: {}
    """Scores to show beside the agents'. One named `ceiling` takes the place of 1."""
    judge: Callable[[Table, Game[InstanceT, SettingsT]], Rules[Grade]] | None = None
    """Grades by asking a model, which sits in seat 0."""
    judging: Callable[[SettingsT], Literal["needed", "optional", "none"]] = lambda _: "none"
    analyses: Mapping[str, Analysis] = field(default_factory=dict)
    """Optional passes that describe how games were played, by the name that `grade --analysis` takes."""
    load_game: Callable[[Mapping[str, Any]], Game[InstanceT, SettingsT]] | None = None
    """Turns a dialogue that was played elsewhere into a game to grade."""
    answer: Callable[[Game[InstanceT, SettingsT], Grade], str | None] | None = None
    """Returns a solo game's answer, or None if it gave none. Equal answers are equal texts. `solo-vote` needs it."""
    episode_panels: Callable[[Game[InstanceT, SettingsT], Grade], Sequence[Panel]] = lambda *_: ()
    """Pictures of a game. Its log may stop at any event."""
    log_lines: Callable[[Mapping[int, Event]], Mapping[int, Line]] = lambda _: {}
    """Puts the notes of a log into words, by index, where seats act by more than messages."""
    seat_name: Callable[[int], str] = lambda seat: f"seat {seat}"
    """What pages call a seat. It should be what the prompts call it."""
    turn_name: Callable[[int, int], str] = lambda turn, _: f"turn {turn + 1}"
    """What pages call a turn, given its number from 0 and the number of seats."""
    run_panels: Callable[[Sequence[Result], TeamName], Sequence[Panel]] = lambda *_: ()
    paper: Paper | None = None
    """The tables and figures that a report opens with, and that `export --what paper` writes."""
    with_prerequisites: Callable[[Plan], Sequence[Plan]] = lambda plan: [plan]
    """Returns the plans that must be played for a plan, in order, with that one last."""
    swappable: bool = True
    """Either of two seats could hold either view, so mixed pairs play both ways."""
    beside_score: Sequence[str] = ()
    """The metrics that every table shows next to the score."""
    affordable: Mapping[str, Any] = field(default_factory=dict)
    """The settings that a diagnosis starts from."""
    exact: Mapping[str, Any] = field(default_factory=dict)
    """The settings under which no judge is needed. Training starts from them."""
    blocking: bool = False
    """The rules, graders or scripts can compute for long, so they run off the event loop."""
    earlier_versions: Mapping[int, Mapping[str, str]] = field(default_factory=dict)
    """The earlier versions that the rules can still play, each with its templates that differ from today's.

    The rules tell them apart by `Table.version` and `Game.version`.
    """

    def at_version(self, version: int | None) -> Self:
        """Return the environment as it was at an earlier version, if it can still play that one."""
        if version is None or version not in self.earlier_versions:
            return self
        return replace(self, version=version, prompts={**self.prompts, **self.earlier_versions[version]})

    @property
    def ladder(self) -> list[str]:
        """The conditions that run when none is named."""
        rungs = (rung for loss in self.losses for rung in (loss.above, loss.below) if rung)
        return list(dict.fromkeys([*rungs, self.gap.below]))

    @property
    def own_settings(self) -> list[str]:
        """The settings that users set. The others belong to conditions."""
        taken = {key for condition in self.conditions.values() for key in condition.settings}
        return [name for name in self.settings.model_fields if name not in taken]

    def checked_settings(self, given: Mapping[str, Any]) -> dict[str, Any]:
        """Validate a user's settings, and return them without those that are at their default."""
        named = {}
        for key, value in given.items():
            name = choose(f"{self.name} setting", key, self.settings.model_fields)
            if name not in self.own_settings:
                owner = next(label for label, c in self.conditions.items() if name in c.settings)
                raise InputError(f"{name} is set by a condition, not by hand; use -c {owner}")
            named[name] = self._spelt_as_declared(name, value)
        checked = validate(self.settings, named, f"{self.name} settings")
        return checked.model_dump(mode="json", exclude_defaults=True)

    def _spelt_as_declared(self, setting: str, value: Any) -> Any:
        """Match one of a setting's fixed choices in any letter case. Free text stays as it was written."""
        if not isinstance(value, str):
            return value
        choices = {choice.casefold(): choice for choice in _choices(self.settings.model_fields[setting].annotation)}
        if value in choices.values():
            return value
        return choices.get(value.strip().casefold(), value)

    def read_instance(self, stored: str) -> InstanceT:
        """Rebuild an instance from the JSON that a run stores."""
        try:
            return self.instance.model_validate_json(stored)
        except ValidationError as error:
            raise InputError(
                f"{self.name} no longer reads the instances that this run began with ({explain(error)}); "
                "give the new field a default, install the earlier release, or use a new --out"
            ) from None

    def conditions_with(self, own: Mapping[str, Condition] | None = None) -> dict[str, Condition]:
        """Return all that can be named: its conditions, a study's `own` fixes, and the common fixes."""
        known = {**self.conditions, **(own or {})}
        taken = by_normal_name(known)
        return known | {name: fix for name, fix in team_fixes().items() if normalise_name(name) not in taken}

    def condition(self, name: str, own: Mapping[str, Condition] | None = None) -> tuple[str, Condition]:
        """Combine `a+b` into one condition, under its one spelling. Fixes go on `team` by default."""
        known = self.conditions_with(own)
        named = {choose(f"{self.name} condition", part, known) for part in name.split("+")}
        fixes = [label for label in known if label in named and known[label].sight is None]
        bases = sorted(named - set(fixes)) or ["team" if "team" in known else self.gap.below]
        if len(bases) > 1:
            raise InputError(f"{' and '.join(bases)} cannot be combined; give each its own -c")
        base, parts = known[bases[0]], [known[label] for label in bases + fixes]
        combined = Condition(
            "; ".join(part.about for part in parts),
            base.sight,
            base.solo,
            {key: value for part in parts for key, value in part.settings.items()},
            {key: text for part in parts for key, text in part.prompts.items()},
            base.agent,
            interventions=tuple(each for part in parts for each in part.interventions),
        )
        return "+".join(fixes if fixes and bases == ["team"] else bases + fixes), combined

    @abstractmethod
    def plan_under(self, condition: Condition, plain: Plan) -> Plan:
        """Return a plan with a condition's settings, templates and interventions."""

    @abstractmethod
    def newcomers(self, condition: Condition) -> list[str]:
        """Return the agents that a condition seats, and that teamgap must therefore build."""

    def make_instance(self, seed: int, name: str, settings: Mapping[str, Any]) -> InstanceT:
        if self.generate is None:
            raise InputError(f"{self.name} makes no instances of its own; give a file of them with --instances")
        return self.generate(stream(seed, "instance", name), self.settings.model_validate(settings))

    def instances_in(self, file: Path) -> Mapping[str, InstanceT]:
        if self.load is None:
            raise InputError(f"{self.name} makes its own instances and reads none from a file; leave out --instances")
        return self.load(file)

    def settings_of(self, plan: Plan) -> SettingsT:
        return self.settings.model_validate(plan.settings | plan.changes)

    def game(self, plan: Plan, instance: InstanceT, events: Sequence[Event]) -> Game[InstanceT, SettingsT]:
        return Game(instance, self.settings_of(plan), events, len(plan.team), plan.instance_key, self.version, plan)

    def start_judging(self, game: Game[InstanceT, SettingsT], prompts: Mapping[str, str]) -> Episode[Grade]:
        if self.judge is None:
            raise InputError(f"{self.name} is graded by rule and has no use for a judge")
        table = Table(range(1), templates_in({**self.prompts, **prompts}), version=self.version)
        return Episode(table, self.judge(table, game))

    def start_analysis(self, name: str, game: Game[InstanceT, SettingsT]) -> Episode[Observed]:
        table = Table(range(1), self.prompts, version=self.version)
        return Episode(table, self.analyses[name].by_judge(table, game))


@dataclass(frozen=True, kw_only=True)
class Environment(BaseEnvironment[InstanceT, SettingsT]):
    """A game. Pass it to `teamgap.run`, or register it under the entry point group `teamgap.environments`."""

    play: Callable[[Table, InstanceT, SettingsT], Rules[None]]
    hasty_reply: str = ""
    """A reply that ends the game as early as it can end, for the low end of a cost estimate."""

    def plan_under(self, condition: Condition, plain: Plan) -> Plan:
        swaps, team = only(SwapModel, condition.interventions), list(plain.team)
        for seat in range(len(team)):
            for swap in reaching(seat, swaps):
                team[seat] = swap.model
        return replace(
            plain,
            team=tuple(team),
            instead_of=() if tuple(team) == plain.team else plain.team,
            changes=dict(condition.settings),
            prompts={**plain.prompts, **condition.prompts, **as_prompts(condition.interventions)},
            sight=condition.sight or "own",
        )

    def newcomers(self, condition: Condition) -> list[str]:
        return [swap.model for swap in only(SwapModel, condition.interventions)]

    def blank_plan(
        self, condition_name: str, instance: InstanceT, settings: dict[str, Any], name: str = "0", seed: int = 0
    ) -> Plan:
        """Return the plan of a game outside any run, whose seats have no names."""
        label, condition = self.condition(condition_name)
        team = ("",) * (1 if condition.solo else self.seats(instance))
        return self.plan_under(condition, Plan(self.name, name, label, team, seed, settings))

    def start(self, plan: Plan, instance: InstanceT) -> Episode[None]:
        prompts = {**self.prompts, **plan.prompts}
        table = Table(
            range(len(plan.team)),
            prompts,
            plan.sight,
            plan.swapped,
            plan.instance_key,
            version=self.version,
            episode_key=plan.id,
        )
        return Episode(table, self.play(table, instance, self.settings_of(plan)))


AnyEnvironment = BaseEnvironment[Any, Any]
AnyGame = Environment[Any, Any]


def _choices(annotation: Any) -> list[str]:
    """Return the words that a type such as `Literal["free", "declared"] | None` or an enum allows."""
    if isinstance(annotation, str):
        return [annotation]
    if isinstance(annotation, EnumType):
        return [member.value for member in annotation.__members__.values() if isinstance(member.value, str)]  # type: ignore[var-annotated]
    return [choice for argument in get_args(annotation) for choice in _choices(argument)]
