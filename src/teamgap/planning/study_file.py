"""A study: what to run, as users write it in YAML or give it on the command line."""

import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import yaml
from pydantic import BeforeValidator, Discriminator, Field, Tag, model_validator

from teamgap.core.errors import InputError, unknown
from teamgap.core.fixes.interventions import AddInstructions, Intervention, SwapModel
from teamgap.core.schema import Strict, validate
from teamgap.datasets.data import read_data
from teamgap.datasets.text import read_text
from teamgap.parsing.names import normalise_name
from teamgap.planning.agent_registry import team_members

T = TypeVar("T")


def _listed(value: Any) -> Any:
    """Return one value or several as a list."""
    if value is None:
        return []
    if not isinstance(value, list | tuple):
        return [value]
    items: list[Any] = []
    for item in value:
        # Inside brackets, YAML splits `openai:gpt-5.4,effort=low` at its comma.
        if isinstance(item, str) and re.match(r"[\w.]+=", item) and items and isinstance(items[-1], str):
            items[-1] += f",{item}"
        else:
            items.append(item)
    return items


OneOrMore = Annotated[list[T], BeforeValidator(_listed)]
OptionalMapping = Annotated[dict[str, T], BeforeValidator(lambda value: {} if value is None else value)]
SeatNumber = Annotated[int, Field(ge=0)]
PerSeat = Annotated[
    Annotated[str, Tag("text")] | Annotated[dict[SeatNumber, str], Tag("seat")],
    Discriminator(lambda value: "seat" if isinstance(value, Mapping) else "text"),
]


class Relay(Strict):
    strong: str
    weak: str
    at: OneOrMore[Annotated[int, Field(ge=1)]] = Field(default_factory=lambda: [2, 4, 6, 8])
    kinds: OneOrMore[Annotated[Literal["priming", "recovery"], BeforeValidator(normalise_name)]] = Field(
        default_factory=lambda: ["priming", "recovery"]  # type: ignore[arg-type]
    )
    seat: int = Field(0, ge=0)


class Fix(Strict):
    """A user's own fix, run as a condition like the built-in ones."""

    about: str = "a fix from the study file"
    settings: OptionalMapping[Any] = Field(default_factory=dict)
    prompts: OptionalMapping[str] = Field(default_factory=dict)
    system: PerSeat = ""
    """A text to add to the instructions, or one for each of several seats."""
    model: PerSeat = ""
    """An agent to play instead, or one for each of several seats."""
    seat: SeatNumber | None = None
    """The one seat that `system` and `model` are for. By default they are for all."""

    @model_validator(mode="after")
    def _check_seat(self) -> "Fix":
        if self.seat is None:
            return self
        if isinstance(self.system, dict) or isinstance(self.model, dict):
            raise ValueError("give either `seat`, or a `system` or `model` for each seat, not both")
        if self.settings or self.prompts:
            raise ValueError("`settings` and `prompts` hold for every seat, so they cannot go with `seat`")
        if not self.system and not self.model:
            raise ValueError("`seat` needs a `system` text or a `model` for that seat")
        return self

    def interventions(self, name: str) -> tuple[Intervention, ...]:
        texts = (AddInstructions(seat, text, name) for seat, text in self._by_seat(self.system).items())
        return (*(SwapModel(seat, agent) for seat, agent in self.agents.items()), *texts)

    @property
    def agents(self) -> dict[int | None, str]:
        """The agents that it brings in, by seat. None stands for every seat."""
        return self._by_seat(self.model)

    def _by_seat(self, given: str | dict[int, str]) -> dict[int | None, str]:
        if isinstance(given, str):
            return {self.seat: given} if given else {}
        return {seat: given[seat] for seat in sorted(given) if given[seat]}

    def with_agents(self, renamed: Callable[[str], str]) -> "Fix":
        """Return the fix with another spelling of each of its agents."""
        if isinstance(self.model, str):
            return self.model_copy(update={"model": self.model and renamed(self.model)})
        return self.model_copy(update={"model": {seat: renamed(agent) for seat, agent in self.agents.items()}})


class Experiment(Strict):
    env: str
    models: OneOrMore[str] = Field(default_factory=list)
    pairs: bool = True
    teams: OneOrMore[OneOrMore[str]] = Field(default_factory=list)
    fill: bool = False
    """Repeat a short team until the seats are full."""
    conditions: OneOrMore[str] = Field(default_factory=list)
    n: int | None = Field(None, ge=1)
    skip: int = Field(0, ge=0)
    """Leave out this many instances first, to get ones that another experiment has not used."""
    instances: str | None = None
    settings: OptionalMapping[Any] = Field(default_factory=dict)
    sweep: OptionalMapping[Annotated[OneOrMore[Any], Field(min_length=1)]] = Field(default_factory=dict)
    repeats: int = Field(1, ge=1)
    relay: Relay | None = None
    prompts: OptionalMapping[str] = Field(default_factory=dict)
    source: str = ""
    """What results call the file of `instances`. By default its name, with as much of its path as tells it apart."""

    def players(self) -> list[str]:
        """Return every agent that is named to play."""
        names = [*self.models, *(name for team in self.teams for _, name in team_members(team))]
        if self.relay:
            names += [self.relay.strong, self.relay.weak]
        return names


class Study(Strict):
    agents: OptionalMapping[str] = Field(default_factory=dict)
    groups: OptionalMapping[OneOrMore[str]] = Field(default_factory=dict)
    fixes: OptionalMapping[Fix] = Field(default_factory=dict)
    judge: str | None = None
    user: str | None = None
    """The model that plays the user of a system's tasks."""
    seed: int = Field(0, ge=-(2**63), lt=2**63)
    experiments: OneOrMore[Experiment] = Field(min_length=1)
    system_prompts: OptionalMapping[str] = Field(default_factory=dict)
    """In a resolved study, the texts behind agents' `system=` options."""

    @model_validator(mode="before")
    @classmethod
    def _spread_defaults(cls, data: Any) -> Any:
        """Give every experiment the experiment's keys that stand at the top."""
        if not isinstance(data, Mapping):
            return data
        known = [*cls.model_fields, *Experiment.model_fields]
        for key in data:
            if normalise_name(key) not in known:
                raise ValueError(unknown("key", str(key), known))
        own = {key: value for key, value in data.items() if normalise_name(key) in cls.model_fields}
        defaults = {normalise_name(key): value for key, value in data.items() if key not in own}
        listed: Any = next((own.pop(key) for key in list(own) if normalise_name(key) == "experiments"), [{}])
        return own | {"experiments": [_with_defaults(each, defaults) for each in _listed(listed)]}

    def fix_agents(self) -> list[str]:
        """Return the agents that its fixes bring in."""
        return [agent for fix in self.fixes.values() for agent in fix.agents.values()]

    def to_yaml(self) -> str:
        data = self.model_dump(mode="json", exclude_defaults=True)
        return yaml.safe_dump(data, sort_keys=False, allow_unicode=True, default_flow_style=None, width=110)


def _with_defaults(experiment: Any, defaults: dict[str, Any]) -> Any:
    if not isinstance(experiment, Mapping):
        return experiment
    own = {normalise_name(key): value for key, value in experiment.items()}
    if isinstance(own.get("settings"), Mapping) and isinstance(defaults.get("settings"), Mapping):
        own["settings"] = {**defaults["settings"], **own["settings"]}
    return defaults | own


def load_study(path: Path) -> Study:
    """Read a study file. The files that it names are found beside it."""
    study = validate(Study, read_data(path), str(path))

    def inlined(prompts: dict[str, str]) -> dict[str, str]:
        return {name: _template_text(path, value) for name, value in prompts.items()}

    def beside(agent: str) -> str:
        def found(file: re.Match[str]) -> str:
            return str(there) if (there := path.parent / file[0].strip()).is_file() else file[0]

        return re.sub(r"(?<=system=)[^,+]+", found, agent)

    experiments = [
        each.model_copy(
            update={
                "prompts": inlined(each.prompts),
                "instances": each.instances and str(path.parent / each.instances),
                "models": [beside(model) for model in each.models],
                "teams": [[beside(seats) for seats in team] for team in each.teams],
                "relay": each.relay
                and each.relay.model_copy(
                    update={"strong": beside(each.relay.strong), "weak": beside(each.relay.weak)}
                ),
            }
        )
        for each in study.experiments
    ]
    fixes = {
        name: fix.with_agents(beside).model_copy(update={"prompts": inlined(fix.prompts)})
        for name, fix in study.fixes.items()
    }
    agents = {alias: beside(agent) for alias, agent in study.agents.items()}
    roles = {"judge": study.judge and beside(study.judge), "user": study.user and beside(study.user)}
    return study.model_copy(update={"experiments": experiments, "fixes": fixes, "agents": agents, **roles})


def _template_text(study_file: Path, value: str) -> str:
    if "\n" in value or not value.lower().endswith((".jinja", ".j2", ".txt", ".md")):
        return value
    try:
        return read_text(study_file.parent / value)
    except InputError as error:
        raise InputError(f"{study_file}: the prompt file {error}") from None
