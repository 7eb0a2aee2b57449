"""The system file, which names a user's own program, its tasks and how its answers are scored."""

import re
import sys
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, ValidationError, ValidationInfo, field_validator, model_validator

from teamgap.core.errors import InputError, unknown
from teamgap.core.schema import Strict, explain
from teamgap.core.stored_programs.names import SCORERS
from teamgap.datasets.data import read_data
from teamgap.models.spec import AgentOptions
from teamgap.parsing.names import normalise_name
from teamgap.programs.rubrics import criteria_in

COLUMNS = ("input", "expected", "rubric", "id", "turns", "user", "max_turns")
TO_PLAY_AGAIN = (
    "if that is safe, add `tools: repeatable` to the system file; if they act over HTTP, `tools: recorded` "
    "plays them from a recording"
)
_REFERENCE = re.compile(r"py:\s*(.+?)\s*:\s*([\w.]+)", re.IGNORECASE)
_SYSTEM_KEY = re.compile(rb"""^(?:\xef\xbb\xbf)?["']?system["']?\s*:""", re.IGNORECASE | re.MULTILINE)
_RATES = ("input", "output", "cached")


class SystemFix(Strict):
    """A change to try on a program, made between it and its models."""

    seat: str | None = None
    """The seat that `system` and `model` apply to. By default, all."""
    system: str | dict[str, str] = ""
    """Text to add to the system prompt, or such a text for each seat."""
    model: str | dict[str, str] | None = None
    """The model to use, or one for each seat."""
    mute: list[str] = Field(default_factory=list)
    """Seats whose messages are replaced by a neutral line."""
    about: str = ""

    @field_validator("mute", mode="before")
    @classmethod
    def _one_or_many(cls, given: Any) -> Any:
        return [given] if isinstance(given, str) else given

    @model_validator(mode="after")
    def _changes_something(self) -> Self:
        if not (self.system or self.model or self.mute):
            raise ValueError("changes nothing; give it a `system` text to add, a `model` to use or seats to `mute`")
        if self.seat and (isinstance(self.system, dict) or isinstance(self.model, dict)):
            raise ValueError("names its seats twice; leave out `seat`, or give one `system` text and one `model`")
        return self


class Service(Strict):
    """A program that answers over HTTP. teamgap starts a copy of it for each worker."""

    start: list[str] = Field(min_length=1)
    """The command that starts it. `{port}` stands for a free port."""
    url: str
    """Where `{"input": …}` is posted to."""
    answer: str | None = None
    """The field of its JSON reply that holds the answer, as `a.b` for the `b` in `a`. By default, the whole text."""

    @field_validator("start", mode="before")
    @classmethod
    def _words(cls, given: Any) -> Any:
        if not isinstance(given, list | tuple):
            raise ValueError('write the command as a list of words, such as [uvicorn, "app:app", --port, "{port}"]')
        # YAML reads {port} without quotes as a mapping.
        return ["{port}" if word == {"port": None} else str(word) for word in given]

    @field_validator("url")
    @classmethod
    def _on_this_machine(cls, url: str) -> str:
        if not re.match(r"http://(?:127\.0\.0\.1|localhost):\{port\}(?:/|$)", url):
            raise ValueError("must begin with http://127.0.0.1:{port}, since teamgap sees only a copy that it started")
        return url


Program = str | list[str] | dict[str, Any]
"""A function, a command, or the fields of a Service."""


class System(Strict):
    """A user's own multi-agent program, with its tasks and the way to score its answers.

    `system`, `solo`, `score` and `reset` also take a function that is defined at the top level of a module.
    """

    system: Program
    """`py:MODULE:FUNCTION`; a command that reads the input on standard input and prints the answer; or a service."""
    tasks: Path | list[dict[str, Any]]
    python: str | None = None
    """The interpreter of the program's own environment. By default, the one that runs teamgap."""
    columns: dict[str, str] = Field(default_factory=dict)
    """For `input`, `expected`, `rubric` and `id`, the name that the tasks use. `a.b` names the key `b` in `a`."""
    score: str = "exact"
    rubric: Sequence[str] = Field(default_factory=list)
    """What `score: judge` asks of every answer: a text, or a list of criteria. A task may add its own."""
    accept: Literal["any", "whole"] | None = None
    """Whether `any` item of an expected list is right, or only the `whole` value as it is written."""
    tools: Literal["repeatable", "recorded"] | None = None
    """The user's word that tools may run many times for one task, or that those which may not work over HTTP."""
    reads: list[str] = Field(default_factory=list)
    """With `tools: recorded`, regular expressions for requests that change nothing, though they are no GET."""
    reset: str | None = None
    """`py:MODULE:FUNCTION`, which restores the program's state before each play."""
    max_turns: int = Field(10, ge=1)
    """The most messages of a simulated user, where a task does not say."""
    solo: Program | None = None
    """One agent with all the tools, in the form of `system`."""
    seats: Mapping[str, Sequence[str]] = Field(default_factory=dict)
    """For each seat's name, a text that only its requests contain, or a list of texts of which each has one."""
    fixes: dict[str, SystemFix] = Field(default_factory=dict)
    ignore: list[str] = Field(default_factory=list)
    """Regular expressions that are masked before requests are compared."""
    direct: list[str] = Field(default_factory=list)
    """Hosts that serve no model, and that the program must reach without teamgap in between."""
    prices: dict[str, str] = Field(default_factory=dict)
    """For each model, dollars for a million tokens, as INPUT/OUTPUT or INPUT/OUTPUT/CACHED."""
    timeout: float = Field(600.0, gt=0)
    """Seconds for one task, or for one turn of a conversation."""
    max_calls: int = Field(200, ge=1)
    """Model calls for one task. A program that makes more is taken to be in an endless loop."""
    name: str = Field("system", min_length=1)
    folder: Path = Field(default_factory=Path.cwd)
    """What paths and modules are relative to."""

    def __init__(self, /, **fields: Any) -> None:
        try:
            super().__init__(**fields)
        except ValidationError as error:
            raise InputError(f"System: {explain(error)}") from None

    @field_validator("system", "solo", mode="before")
    @classmethod
    def _program(cls, given: Any, info: ValidationInfo) -> Any:
        if given is None and info.field_name == "solo":
            return None
        if callable(given):
            return _reference_to(given)
        if isinstance(given, str) and (reference := _reference_in(given)):
            return reference
        if isinstance(given, list | tuple) and given and all(map(_is_word, given)):
            return [str(word) for word in given]
        if isinstance(given, Mapping):
            try:
                return Service.model_validate(given).model_dump()
            except ValidationError as error:
                raise ValueError(explain(error)) from None
        raise ValueError("write py:MODULE:FUNCTION, or a command as a list of words, such as [node, app.js]")

    @field_validator("score", mode="before")
    @classmethod
    def _scorer(cls, given: Any) -> str:
        if callable(given):
            return _reference_to(given)
        if reference := _reference_in(str(given)):
            return reference
        if normalise_name(given) not in SCORERS:
            raise ValueError(unknown("scorer", str(given), [*SCORERS, "py:MODULE:FUNCTION"]))
        return normalise_name(given)

    @field_validator("rubric", mode="before")
    @classmethod
    def _criteria(cls, given: Any, info: ValidationInfo) -> list[str]:
        criteria = criteria_in(given)
        if criteria and info.data.get("score", "judge") != "judge":
            raise ValueError("only a judge reads it; set `score: judge`, or leave it out")
        return criteria

    @field_validator("reset", mode="before")
    @classmethod
    def _function(cls, given: Any) -> str | None:
        if callable(given):
            return _reference_to(given)
        if given is not None and not _reference_in(str(given)):
            raise ValueError("write py:MODULE:FUNCTION")
        return given and _reference_in(given)

    @field_validator("reads")
    @classmethod
    def _only_if_recorded(cls, reads: list[str], info: ValidationInfo) -> list[str]:
        if reads and info.data.get("tools", "recorded") != "recorded":
            raise ValueError("it has a meaning only with `tools: recorded`; set that, or leave it out")
        return reads

    @field_validator("tasks", mode="before")
    @classmethod
    def _path_or_records(cls, given: Any) -> Any:
        if isinstance(given, str | Path) and str(given).strip():
            return Path(str(given).strip())
        if isinstance(given, list | tuple) and given and all(isinstance(record, Mapping) for record in given):
            return [{str(key): value for key, value in record.items()} for record in given]
        raise ValueError("give the path of a file of tasks, or a list of mappings with `input` and `expected`")

    @field_validator("python", mode="before")
    @classmethod
    def _path_as_text(cls, given: Any) -> Any:
        return str(given) if isinstance(given, Path) else given

    @field_validator("tools", "accept", mode="before")
    @classmethod
    def _any_case(cls, given: Any) -> Any:
        return normalise_name(given) if isinstance(given, str) else given

    @field_validator("columns", "seats", "fixes", "prices", mode="before")
    @classmethod
    def _left_blank(cls, given: Any) -> Any:
        return {} if given is None else given

    @field_validator("columns")
    @classmethod
    def _ours_to_theirs(cls, given: dict[str, str]) -> dict[str, str]:
        """Read each pair either way round: `input: question` or `question: input`."""
        columns = {}
        for ours, theirs in given.items():
            if normalise_name(ours) not in COLUMNS and normalise_name(theirs) in COLUMNS:
                ours, theirs = theirs, ours
            if normalise_name(ours) not in COLUMNS:
                raise ValueError(unknown("column", ours, COLUMNS))
            if normalise_name(ours) in columns:
                raise ValueError(f"{ours} is given twice; keep one")
            columns[normalise_name(ours)] = theirs
        return columns

    @field_validator("seats", mode="before")
    @classmethod
    def _one_text_or_many(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        return {name: texts if isinstance(texts, list | tuple) else [texts] for name, texts in given.items()}

    @field_validator("seats")
    @classmethod
    def _distinct_texts(cls, seats: Mapping[str, Sequence[str]]) -> Mapping[str, Sequence[str]]:
        texts = [text.strip() for own in seats.values() for text in own]
        if not (all(seats.values()) and all(texts)) or len(set(texts)) < len(texts):
            raise ValueError("give each seat a text of its own, which only its requests contain")
        return seats

    @field_validator("ignore", "direct", "reads", mode="before")
    @classmethod
    def _one_or_many(cls, given: Any) -> Any:
        if given is None:
            return []
        return [given] if isinstance(given, str) else given

    @field_validator("ignore", "reads")
    @classmethod
    def _patterns(cls, patterns: list[str]) -> list[str]:
        for pattern in patterns:
            try:
                re.compile(pattern)
            except re.error as error:
                raise ValueError(f"{pattern!r} is not a regular expression: {error}") from None
        return patterns

    @field_validator("prices", mode="before")
    @classmethod
    def _prices_as_text(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        return {model: _price_text(model, rates) for model, rates in given.items()}

    @field_validator("folder")
    @classmethod
    def _absolute(cls, folder: Path) -> Path:
        if not folder.expanduser().is_dir():
            raise ValueError(f"{folder} is not a folder")
        return folder.expanduser().resolve()


def load_system(path: Path | str) -> System:
    """Read a system file. Nothing that it names is opened or run."""
    path = Path(path)
    data = read_data(path)
    if not isinstance(data, dict):
        raise InputError(f"{path}: should be a mapping with the keys `system` and `tasks`")
    for key in data:
        if normalise_name(key) in ("name", "folder"):
            raise InputError(f"{path}: {key} is taken from the file's own path; leave the key out")
    try:
        return System(**data, name=path.stem, folder=path.parent)
    except InputError as error:
        raise InputError(f"{path}: {str(error).removeprefix('System: ')}") from None


def is_system_file(path: Path | str) -> bool:
    """Return whether this is a YAML or JSON file with a top-level `system` key."""
    path = Path(path)
    try:
        if path.suffix.lower() not in (".yaml", ".yml", ".json") or not path.is_file():
            return False
        try:
            # Whoever loads the file gives its warnings.
            with warnings.catch_warnings(action="ignore"):
                data = read_data(path)
        except InputError:
            with path.open("rb") as file:
                return bool(_SYSTEM_KEY.search(file.read(2**20)))
    except OSError:
        return False
    return isinstance(data, dict) and "system" in map(normalise_name, data)


def _is_word(word: Any) -> bool:
    return isinstance(word, str | int | float | Path) and not isinstance(word, bool)


def _reference_in(text: str) -> str | None:
    match = _REFERENCE.fullmatch(text.strip())
    return f"py:{match[1]}:{match[2]}" if match else None


def _reference_to(function: Any) -> str:
    """Return `py:MODULE:FUNCTION` for a function, with the module's folder where a worker would not find it."""
    module = sys.modules.get(getattr(function, "__module__", ""))
    name = getattr(function, "__name__", "")
    file = getattr(module, "__file__", None)
    if module is None or not file or not Path(file).is_file() or getattr(module, name, None) is not function:
        raise ValueError("the function runs in another process, so define it with `def` at the top level of a .py file")
    path = Path(file).absolute()
    dotted = module.__spec__.name if module.__spec__ else path.stem
    root = path.parents[dotted.count(".")]
    if path.stem == "__init__":
        root = root.parent
    if root == Path.cwd() or root.name in ("site-packages", "dist-packages"):
        return f"py:{dotted}:{name}"
    return f"py:{root / dotted}:{name}"


def _price_text(model: object, rates: Any) -> str:
    if isinstance(rates, Mapping):
        by_name = {normalise_name(key): rate for key, rate in rates.items()}
        if set(by_name) not in (set(_RATES), set(_RATES[:2])):
            raise ValueError(f"{model}: give the keys `input` and `output`, and if you like `cached`")
        rates = [by_name[name] for name in _RATES if name in by_name]
    if not isinstance(rates, list | tuple):
        rates = [rates]
    text = re.sub(r"[\s$]", "", "/".join(map(str, rates)))
    try:
        AgentOptions.model_validate({"price": text})
    except ValidationError as error:
        raise ValueError(f"{model}: {explain(error).removeprefix('price: ')}") from None
    return text
