"""Finds environments: those that are installed, the built-in ones too, and those that a user hands over."""

from collections.abc import Callable, Mapping
from functools import cache
from importlib.metadata import EntryPoint, entry_points

from teamgap.core.environment import AnyEnvironment, AnyGame, Environment
from teamgap.core.errors import InputError
from teamgap.core.schema import choose
from teamgap.datasets.code import import_object


@cache
def _entry_points() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group="teamgap.environments")}


def environment_names() -> list[str]:
    return sorted(_entry_points())


@cache
def environment(name: str) -> AnyGame:
    """Return the installed environment of this name."""
    point = _entry_points()[choose("environment", name, environment_names())]
    try:
        found = point.load()
    except (Exception, SystemExit) as error:
        raise InputError(f"the environment {point.name} cannot be loaded from {point.value}: {error!r}") from error
    if not isinstance(found, Environment) or found.name != point.name:
        raise InputError(f"{point.value} must be a teamgap.Environment named {point.name!r}")
    return found


def installed(name: str) -> AnyEnvironment | None:
    """Return the environment, or None where its plugin is missing or broken. A stored run opens even then."""
    try:
        return environment(name)
    except InputError:
        return None


FROM_PYTHON = "python"
"""The source of an environment that was handed over as a value, and so cannot be found again."""


def import_environment(reference: str) -> AnyEnvironment:
    """Return the environment that `MODULE:NAME` names."""
    found = import_object(reference, f"the environment {reference}")
    if not isinstance(found, Environment):
        raise InputError(f"{reference} is a {type(found).__name__}; name a teamgap.Environment")
    return found


class Environments:
    """What each environment's name means in one command: one that the user handed over, or else an installed one."""

    def __init__(self) -> None:
        self.sources: dict[str, str] = {}
        """Where each one came from that is not installed."""
        self._given: dict[str, AnyEnvironment] = {}
        self._load: Callable[[str], AnyEnvironment] | None = None

    def add(self, env: AnyEnvironment, source: str = FROM_PYTHON) -> str:
        """Take an environment from the user, and return its name."""
        if self._given.setdefault(env.name, env) is not env:
            raise InputError(f"two different environments are both named {env.name}; give each a name of its own")
        if installed(env.name) is not env:
            self.sources[env.name] = source
        return env.name

    def update(self, env: AnyEnvironment) -> None:
        """Put a new form of an environment that was handed over in the old one's place."""
        self._given[env.name] = env

    def recall(self, sources: Mapping[str, str]) -> None:
        """Take note of a folder's own environments, so that no installed one of the same name stands in."""
        self.sources = {**sources, **self.sources}

    def trust(self, load: Callable[[str], AnyEnvironment]) -> None:
        """Allow the environments that a folder names to be loaded, which runs their code."""
        self._load = load

    def __getitem__(self, name: str) -> AnyEnvironment:
        if name in self._given:
            return self._given[name]
        source = self.sources.get(name)
        if source is None:
            return environment(name)
        if source == FROM_PYTHON:
            raise InputError(
                f"this run's {name} was handed over from Python; hand it over again, "
                "or in `grade`, `fork` and `blame` name it with --allow MODULE:NAME"
            )
        if self._load is None:
            raise InputError(
                f"this run was made elsewhere, and its {name} is the code {source}; if you trust that, name it again, "
                "in `grade`, `fork` and `blame` with --allow"
            )
        if self.add(self._load(source), source) != name:
            raise InputError(f"{source} is no longer named {name}; restore its name, or use a new --out")
        return self._given[name]

    def find(self, name: str) -> AnyEnvironment | None:
        """Return the environment if it is at hand. No code that a folder names is loaded for this."""
        if name in self._given or name in self.sources:
            return self._given.get(name)
        return installed(name)

    def given(self) -> "Environments":
        """Return a copy that holds only the environments that are loaded already."""
        copy = Environments()
        for name, env in self._given.items():
            copy.add(env, self.sources.get(name, FROM_PYTHON))
        return copy
