"""Reads `KIND:NAME[,option=value]...`."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, field_validator

from teamgap.core.errors import InputError
from teamgap.core.plan import fingerprint
from teamgap.core.schema import Strict, choose, validate
from teamgap.datasets.text import read_text
from teamgap.models.extras import is_extra, read_extra, split_options
from teamgap.models.kinds import KINDS, Kind, kind_named
from teamgap.secrets.keys import key_in, scrub
from teamgap.secrets.urls import check_url, public_url

DEFAULT_OUTPUT_CAP = 8192
"""A budget needs a cap on the output. This one is sent where the user gave none."""

_SAMPLING = {"max_tokens", "temperature", "top_p"}
# These do not change what a model writes, so a resumed run may change them.
_OPERATIONAL = {"key", "price", "timeout", "num_ctx", "service_tier", "was"}
_FLEX_TIMEOUT = 900.0


class AgentOptions(Strict):
    """What may follow an agent's name, as `option=value`."""

    url: str | None = None
    effort: Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None = None
    max_tokens: int | None = Field(None, ge=1)
    temperature: float | None = Field(None, ge=0)
    top_p: float | None = Field(None, gt=0, le=1)
    rate: float = Field(1.0, ge=0, le=1)
    noise: float = Field(0.0, ge=0, le=1)
    """The chance that a script plays a whole episode badly."""
    slip: float = Field(0.0, ge=0, le=1)
    """The chance that one reply of a script is a bad one."""
    reasoning: Literal["inline"] | None = None
    system: str | None = None
    key: str | None = None
    price: tuple[float, float, float] | None = None
    """Dollars for a million input, output and cached input tokens."""
    timeout: float = Field(600.0, gt=0)
    num_ctx: int = Field(16384, ge=1)
    service_tier: Literal["flex", "default"] | None = None
    """`flex` is slower, and billed at batch prices."""
    was: str | None = None
    """The address at which a run first knew this agent, if it has moved."""

    @field_validator("price", mode="before")
    @classmethod
    def _rates(cls, text: Any) -> Any:
        rates = ["0", "0"] if text == "0" else str(text).split("/")
        if len(rates) not in (2, 3) or not all(re.fullmatch(r"\d*\.?\d+", rate) for rate in rates):
            raise ValueError("write dollars for a million tokens as INPUT/OUTPUT or INPUT/OUTPUT/CACHED, or 0")
        return [*rates, rates[0]][:3]


_MISSING_COMMA = re.compile(
    rf"(?:[^\s,]\s+|[;&|]\s*)(?:api[_-]?key|token|{'|'.join(AgentOptions.model_fields)})\s*="
    r"|[^\s,](?:api[_-]?)?key\s*=|[^\s,]\s+(?:sk|gsk|xai|hf)[-_]",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class AgentSpec:
    """An agent's name, parsed."""

    kind: str
    name: str
    options: AgentOptions
    label: str
    """Names the agent in plans and results."""
    stored: str
    """The label with the options that a resumed run may change. It holds no secret."""
    system: str = ""
    budgeted: bool = False
    """A budget must know the most that a call can cost."""
    given: dict[str, str] = field(default_factory=dict, repr=False)
    """The options as they were written."""
    served_at: str = ""
    """Where a program sends its calls to this model."""

    @cached_property
    def traits(self) -> Kind:
        return kind_named(self.kind)

    @property
    def scripted(self) -> bool:
        return self.traits.player == "script"

    @property
    def extras(self) -> dict[str, str]:
        """The JSON of each `extra.NAME`, by that name."""
        return _extras_in(self.given)

    @property
    def is_flex(self) -> bool:
        return self.options.service_tier == "flex"

    @property
    def output_cap(self) -> int | None:
        """The user's `max_tokens` or, under a budget, a generous default."""
        if self.options.max_tokens is None and self.budgeted:
            return DEFAULT_OUTPUT_CAP
        return self.options.max_tokens

    @property
    def endpoint(self) -> str:
        """The model and its address. Agents with one endpoint share its concurrency and its outages."""
        head = _head(self.kind, self.name)
        if self.options.url:
            return f"{head} at {public_url(self.options.url)}"
        return head

    def identity(self, with_address: bool = True) -> str:
        """Return the label in its one spelling, so that `temperature=1.0` and `temperature=1` are equal."""
        options = self.options.model_dump(exclude=_OPERATIONAL | {"url"}, exclude_defaults=True)
        if with_address and self.options.url:
            options = {"url": public_url(self.options.was or self.options.url), **options}
        spelt = {name: str(value).removesuffix(".0") for name, value in options.items()}
        return _spelling(_head(self.kind, self.name), spelt | self.extras)

    def with_options(self, given: Mapping[str, str]) -> "AgentSpec":
        """Return this agent with other options."""
        return spec_from(self.kind, self.name, given, self.system if "system" in given else "")

    @property
    def needs_naming_again(self) -> bool:
        """Whether its URL has a login or a query, which are never stored."""
        return any(mark in (self.options.url or "") for mark in "@?")

    def sampling(self) -> dict[str, Any]:
        """Return the sampling settings that the user asked for, and a budget's cap. No other is ever sent."""
        asked = self.options.model_dump(include=_SAMPLING) | {"max_tokens": self.output_cap}
        return {name: value for name, value in asked.items() if value is not None}

    def named_key(self) -> str | None:
        if self.options.key is None:
            return None
        if not (value := key_in(self.options.key)):
            raise InputError(f"{self.label}: {self.options.key} is not set; export it or put it in a .env file")
        return value


def is_scripted(label: str) -> bool:
    """Return whether a label names a script."""
    kind = KINDS.get(label.partition(":")[0])
    return kind is not None and kind.player == "script"


def parse_agent(text: str, system_prompts: Mapping[str, str] | None = None) -> AgentSpec:
    """Read an agent's name. `system_prompts` holds the texts that a stored run knows, so their files need not exist."""
    head, *pairs = split_options(text)
    without_extras = ",".join([head, *(pair for pair in pairs if not is_extra(pair))])
    if _MISSING_COMMA.search(re.sub(r"\?[^\s,;]*", "", without_extras)):
        # Nothing is echoed: what follows may be a key.
        raise InputError("an agent's options are separated by commas, as in server:MODEL,url=URL,key=NAME")
    kind, _, name = (part.strip() for part in head.partition(":"))
    kind = kind.lower()
    needs_name = kind not in KINDS or KINDS[kind].named
    if bool(name) != needs_name:
        raise InputError(f"{scrub(head)!r} is no agent; write KIND:NAME, as in ollama:qwen3:8b or ref:ideal, or human")
    traits = kind_named(kind)
    if traits.player == "script":
        name = name.lower()
    head = _head(kind, name)
    allowed = traits.options
    if "url" in allowed:
        allowed |= {"was"}
    given = {}
    for pair in filter(None, pairs):
        option, has_value, value = pair.partition("=")
        if not has_value:
            raise InputError(f"{scrub(head)}: write each option as option=value, with commas only between options")
        if is_extra(option) and traits.takes_extras:
            option, value = read_extra(scrub(head), option, value)
            given[option] = value
        else:
            given[choose(f"{kind} option", option, sorted(allowed))] = value.strip()
    _check_access(scrub(head), traits, given)
    system = ""
    if "system" in given:
        given["system"], system = _system_prompt(given["system"], system_prompts or {})
    return spec_from(kind, name, given, system)


def spec_from(kind: str, name: str, given: Mapping[str, str], system: str) -> AgentSpec:
    """Build a spec from its options as they were written."""
    head = _head(kind, name)
    options = validate(AgentOptions, {option: value for option, value in given.items() if not is_extra(option)}, head)
    if options.service_tier == "flex" and "timeout" not in given:
        options = options.model_copy(update={"timeout": _FLEX_TIMEOUT})
    shown = {option: given[option] for option in AgentOptions.model_fields if option in given} | _extras_in(given)
    for option in shown.keys() & {"url", "was"}:
        shown[option] = public_url(shown[option])
    named = {option: value for option, value in shown.items() if option not in _OPERATIONAL}
    if "was" in shown:
        named["url"] = shown["was"]
    return AgentSpec(kind, name, options, _spelling(head, named), _spelling(head, shown), system, given=dict(given))


def _extras_in(given: Mapping[str, str]) -> dict[str, str]:
    return {option: given[option] for option in sorted(given) if is_extra(option)}


def _head(kind: str, name: str) -> str:
    return f"{kind}:{name}" if name else kind


def _spelling(head: str, options: Mapping[str, object]) -> str:
    return ",".join([head, *(f"{option}={value}" for option, value in options.items())])


def _check_access(head: str, traits: Kind, given: dict[str, str]) -> None:
    key = given.get("key")
    # The value is never echoed: it may be the key itself.
    if key is not None and not (key in os.environ or re.fullmatch(r"[A-Z][A-Z0-9_]*", key)):
        raise InputError(f"{head}: key= takes the name of an environment variable, as in key=MY_KEY, not the key")
    if (traits.needs_url or "was" in given) and "url" not in given:
        raise InputError(f"{head}: give the server's address, as in server:MODEL,url=http://127.0.0.1:8000/v1")
    for option in given.keys() & {"url", "was"}:
        check_url(head, option, given[option], sends_key=bool(key) or traits.own_key)


def _system_prompt(reference: str, known: Mapping[str, str]) -> tuple[str, str]:
    """Return a system prompt's label and text. The label holds a hash, so an edited prompt makes another agent."""
    if reference in known:
        return reference, known[reference]
    text = read_text(Path(reference)).strip()
    return f"{Path(reference).name}#{fingerprint(text)[:8]}", text
