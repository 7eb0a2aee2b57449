"""What a procedure studies: one team in one environment. It makes that team's plans."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from pydantic import ValidationError

from teamgap.core.conditions import Condition
from teamgap.core.errors import InputError
from teamgap.core.plan import Plan
from teamgap.planning.planner import Planner, variants
from teamgap.planning.resolving import own_conditions
from teamgap.planning.setup import Setup
from teamgap.planning.study_file import Experiment, Study

_MOST_TRIES = 20


class Subject:
    def __init__(self, setup: Setup, study: Study, experiment: Experiment, settings: dict[str, Any]) -> None:
        """`experiment` names the team, and nobody else."""
        self.env, self.settings = setup.environment(experiment.env), settings
        self.plain = self.env.gap.below
        """The condition in which the team plays as it is."""
        self._setup, self._study, self._experiment = setup, study, experiment
        self._added: dict[str, Condition] = {}
        self._planners: dict[tuple[str, ...], Planner] = {}
        names = self._planner([self.plain]).file_names
        self.available = None if names is None else len(names)
        """How many instances there are, if they come from a file."""

    @cached_property
    def first(self) -> int:
        """The place of the first instance that can be made."""
        for number in range(self.available or _MOST_TRIES):
            if self.plans([number], [self.plain]):
                return number
        raise InputError(next(iter(self._setup.instances.left_out.values())))

    @cached_property
    def samples(self) -> list[Plan]:
        """Its plain games on that instance."""
        return self.plans([self.first], [self.plain])

    @property
    def team(self) -> tuple[str, ...]:
        return self.samples[0].team

    @property
    def variant(self) -> str:
        return self.samples[0].variant

    def plans(self, numbers: Iterable[int], conditions: Sequence[str], repeat: int = 0) -> list[Plan]:
        """Return the plans of these conditions on the instances at these places, instance by instance."""
        planner = self._planner(conditions)
        instances = self._setup.instances.get(planner.family, planner.names(numbers))
        return [plan for name, instance in instances for plan in planner.plans(name, instance, repeat)]

    def name_at(self, place: int) -> str:
        return next(self._planner([self.plain]).names([place]))

    def place_of(self, name: str) -> int:
        """Return the place of an instance, or -1 if it is none of this subject's."""
        names = self._planner([self.plain]).file_names
        try:
            return int(name) if names is None else names.index(name)
        except ValueError:
            return -1

    def under(self, condition: str, plain: Plan) -> list[Plan]:
        """Return a condition's plans on the instance of a plain game."""
        planner = self._planner([condition])
        return list(planner.plans(plain.instance, self._setup.instances.of(self.env, plain), plain.repeat))

    def fixes(self) -> dict[str, Condition]:
        """Return the study's own fixes, and those of the environment that go with these settings."""
        own = own_conditions(
            self._study, self.env, self._experiment.model_copy(update={"conditions": list(self._study.fixes)})
        )
        fixes = {}
        for label, fix in self.env.conditions_with(own).items():
            if label in own:
                fixes[label] = fix
            elif fix.sight is None:
                with suppress(ValidationError):
                    self.env.settings.model_validate({**self.settings, **fix.settings})
                    fixes[label] = fix
        if self.plain == "team":
            return fixes
        return {f"{self.plain}+{label}": fix for label, fix in fixes.items()}

    def spelling(self, label: str) -> str:
        """Return an agent as a study file would give it, with the options that its label leaves out."""
        return self._setup.cast.stored(label)

    def add_fix(self, name: str, fix: Condition) -> str:
        """Take up a fix that a procedure has made, and return the label under which it goes on the plain team."""
        self._added[name] = fix
        return name if self.plain == "team" else f"{self.plain}+{name}"

    def _planner(self, conditions: Sequence[str]) -> Planner:
        key = tuple(conditions)
        if key not in self._planners:
            experiment = self._experiment.model_copy(update={"conditions": list(conditions), "n": 1, "skip": 0})
            setup = self._setup
            env = replace(self.env, conditions={**self.env.conditions, **self._added}) if self._added else self.env
            # A fix that was copied into the study from an earlier search has the name of the same change.
            fixes = {name: fix for name, fix in self._study.fixes.items() if name not in self._added}
            study = self._study.model_copy(update={"fixes": fixes})
            self._planners[key] = Planner(study, experiment, self.settings, env, setup.cast, setup.instances)
        return self._planners[key]


def subjects_of(setup: Setup, study: Study) -> list[Subject]:
    """Return each team of a resolved study, in each environment and at each point of a sweep."""
    subjects: dict[tuple[object, ...], Subject] = {}
    for experiment in study.experiments:
        experiment = experiment.model_copy(update={"relay": None, "repeats": 1})
        for settings in variants(setup.environment(experiment.env), experiment):
            for plan in Subject(setup, study, experiment, settings).samples:
                seats = [setup.cast.stored(seat) for seat in plan.team]
                who = {"models": seats[:1], "teams": []} if len(set(seats)) == 1 else {"models": [], "teams": [seats]}
                subject = Subject(setup, study, experiment.model_copy(update=who), settings)
                subjects.setdefault((plan.variant, plan.team), subject)
    return list(subjects.values())
