"""The agents of a study: aliases resolved, and every spelling of one agent brought under one label."""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace

from teamgap.core.errors import InputError, unknown
from teamgap.core.grades import READER
from teamgap.core.schema import by_normal_name
from teamgap.models.spec import AgentSpec, parse_agent
from teamgap.parsing.names import normalise_name
from teamgap.secrets.urls import routing

MOST_SEATS = 1000


class AgentRegistry:
    def __init__(self, aliases: Mapping[str, str], system_prompts: Mapping[str, str]) -> None:
        self.aliases = aliases
        self.system_prompts = dict(system_prompts)
        self.specs: dict[str, AgentSpec] = {}
        self.earlier: dict[str, AgentSpec] = {}
        """The agents that the run's folder holds already, by label."""
        self.recalled: set[str] = set()
        """The agents that only the folder names, and this command does not."""

    def remember(self, stored: Mapping[str, str]) -> None:
        """Take note of a folder's agents, so that another spelling of one keeps the label that it has there."""
        for label, text in stored.items():
            with suppress(InputError):
                self.earlier[label] = replace(parse_agent(text, self.system_prompts), label=label)

    def recall(self, label: str) -> str:
        """Take up an agent that the folder names, and return its label. What this command says of it comes first."""
        if label in self.specs:
            return label
        spec = self._as_known(self.earlier.get(label) or parse_agent(label, self.system_prompts))
        if spec.label in self.specs:
            return spec.label
        for named in list(self.specs.values()):
            # A player with instructions of its own is the default judge without them.
            if named.label not in self.recalled and _without_system(named).identity() == spec.identity():
                return self.without_system_prompt(named.label)
        self.specs[spec.label] = spec
        self.recalled.add(spec.label)
        return spec.label

    def agent(self, text: str) -> str:
        """Return the label of an alias or of an agent's name."""
        return self.add(self._parse(text))

    def add(self, spec: AgentSpec) -> str:
        """Return the label of a spec. What it says about a known agent, such as a price, is added to that."""
        spec = self._as_known(spec)
        if known := self.specs.get(spec.label):
            spec = _combined(known, spec)
        self.specs[spec.label] = spec
        return spec.label

    def _parse(self, text: str) -> AgentSpec:
        if alias := by_normal_name(self.aliases).get(normalise_name(text)):
            text = self.aliases[alias]
        elif self.aliases and ":" not in text and normalise_name(text) != "human":
            raise InputError(unknown("agent", text, self.aliases))
        spec = parse_agent(text, self.system_prompts)
        if spec.options.system:
            self.system_prompts[spec.options.system] = spec.system
        return spec

    def _as_known(self, spec: AgentSpec) -> AgentSpec:
        if spec.label in self.specs or spec.label in self.earlier:
            return spec
        for known in (*self.specs.values(), *self.earlier.values()):
            if known.identity() == spec.identity():
                return replace(spec, label=known.label)
            if known.options.was and known.options.url and _at_its_new_address(known).identity() == spec.identity():
                return replace(spec.with_options(spec.given | {"was": known.options.was}), label=known.label)
        return spec

    def check_distinct(self, players: Iterable[str], judge: str | None) -> None:
        """Refuse two players that would be told apart only by what a label leaves out."""
        seen: dict[str, AgentSpec] = {}
        for spec in map(self._parse, players):
            other = seen.setdefault(spec.identity(), spec)
            if other.options.num_ctx != spec.options.num_ctx:
                raise _indistinguishable(spec, "num_ctx=")
            if routing(other.options.url) != routing(spec.options.url):
                raise _indistinguishable(spec, "the query of url=")
        if judge:
            # One agent has one window, so a judge may widen a player's, and must not narrow it.
            spec = self._parse(judge)
            player = seen.get(spec.identity(), spec)
            if "num_ctx" in spec.given and spec.options.num_ctx < player.options.num_ctx:
                raise _indistinguishable(spec, "num_ctx=")

    def judge(self, text: str) -> str:
        """Return the label of a judge."""
        if normalise_name(text) == READER:
            return READER
        label = self.agent(text)
        if self.specs[label].traits.player != "model":
            raise InputError(f"{label} cannot judge; name a model, or `reader` for the reference agents' dialogues")
        return label

    def user(self, text: str) -> str:
        """Return the label of a simulated user."""
        label = self.agent(text)
        if self.specs[label].traits.player != "model":
            raise InputError(f"{label} cannot play the user; give --user a model")
        return label

    def without_system_prompt(self, label: str) -> str:
        """Return the label of the same model without its player's own instructions."""
        return self.add(_without_system(self.specs[label]))

    def team(self, parts: Sequence[str]) -> tuple[str, ...]:
        """Return the seats of `A+B`, `3*A+7*B`, or a list of such parts."""
        seats: list[str] = []
        for count, name in team_members(parts):
            if len(seats) + count > MOST_SEATS:
                raise InputError(f"a team can have at most {MOST_SEATS} seats")
            seats += [self.agent(name)] * count
        if not seats:
            raise InputError("a team has no seats; write it as A+B or 3*A+7*B")
        return tuple(seats)

    def stored(self, label: str) -> str:
        """Return the spelling of an agent that a run stores."""
        return self.specs[label].stored if label in self.specs else label


def team_members(parts: Sequence[str]) -> list[tuple[int, str]]:
    """Split a team into (number of seats, agent)."""
    members = []
    for member in (member for part in parts for member in part.split("+")):
        if counted := re.fullmatch(r"\s*(\d{1,9})\s*\*(.*)", member):
            members.append((int(counted[1]), counted[2].strip()))
        else:
            members.append((1, member.strip()))
    return members


def _without_system(spec: AgentSpec) -> AgentSpec:
    return spec.with_options({name: value for name, value in spec.given.items() if name != "system"})


def _at_its_new_address(spec: AgentSpec) -> AgentSpec:
    return spec.with_options({name: value for name, value in spec.given.items() if name != "was"})


def _combined(first: AgentSpec, second: AgentSpec) -> AgentSpec:
    """Return one spec with all that two spellings of an agent say."""
    both = first.given.keys() & second.given.keys()
    for option in both & {"num_ctx", "price", "service_tier"}:
        if getattr(first.options, option) != getattr(second.options, option):
            raise _indistinguishable(first, f"{option}=")
    given = second.given | first.given
    if "timeout" in both:
        given["timeout"] = max(first.given["timeout"], second.given["timeout"], key=float)
    if "url" in both:
        routes = routing(first.options.url), routing(second.options.url)
        if all(routes) and routes[0] != routes[1]:
            raise _indistinguishable(first, "the query of url=")
        # The one that says where the agent is now, or else the one with a login or a query.
        fuller = max(first, second, key=lambda spec: ("was" in spec.given, len(spec.given["url"])))
        given["url"] = fuller.given["url"]
    return replace(first.with_options(given), label=first.label)


def _indistinguishable(spec: AgentSpec, difference: str) -> InputError:
    return InputError(
        f"{spec.label} is named twice, differing in {difference}, which is no part of an agent's name; "
        "give both the same, or play each into an --out of its own"
    )
