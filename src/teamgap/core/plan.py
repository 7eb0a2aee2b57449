"""Plain data for one episode. Its hash is the episode's id."""

from dataclasses import MISSING, dataclass, field, fields
from functools import cached_property
from hashlib import blake2b
from typing import Any

import orjson

from teamgap.core.table import Sight


def fingerprint(data: object) -> str:
    return blake2b(orjson.dumps(data, option=orjson.OPT_SORT_KEYS), digest_size=8).hexdigest()


@dataclass(frozen=True)
class Plan:
    env: str
    instance: str
    condition: str
    team: tuple[str, ...]
    """Who sits where; in a fork, from the cut on."""
    seed: int = 0
    settings: dict[str, Any] = field(default_factory=dict)
    """The user's settings that differ from the defaults. With the seed, they fix the instance."""
    source: str = ""
    """The name of the file that the instance came from, if it was not generated."""
    wording: str = ""
    """Names the prompts that a study replaced in every condition, if any."""
    changes: dict[str, Any] = field(default_factory=dict)
    """What the condition sets on top of them."""
    prompts: dict[str, str] = field(default_factory=dict)
    sight: Sight = "own"
    swapped: bool = False
    repeat: int = 0
    parent: str | None = None
    cut: int = 0
    before: tuple[str, ...] = ()
    """In a fork, who played the first `cut` turns."""

    def data(self) -> dict[str, Any]:
        """The fields that are not at their default, so that a field added later changes no id."""
        return {name: value for name, default in _DEFAULTS if (value := getattr(self, name)) != default}

    @classmethod
    def from_data(cls, data: dict[str, Any]) -> "Plan":
        return cls(**{**data, "team": tuple(data["team"]), "before": tuple(data.get("before", ()))})

    @cached_property
    def id(self) -> str:
        return fingerprint(self.data())

    @property
    def instance_key(self) -> str:
        return f"{self.seed}/{self.env}/{self.instance}"

    @property
    def variant(self) -> str:
        """Episodes of one variant share their instances, so they can be compared in pairs."""
        parts = [f"{key}={value}" for key, value in sorted(self.settings.items())]
        parts += [f"from {self.source}"] * bool(self.source) + [f"with prompts {self.wording}"] * bool(self.wording)
        return " ".join([self.env, *parts])

    @property
    def label(self) -> str:
        """The condition as shown. A fork never shares a label with whole games."""
        if self.parent is None:
            return self.condition
        return f"{self.condition}+{'control' if self.team == self.before else 'relay'}@{self.cut}"


_DEFAULTS = [(f.name, f.default if f.default_factory is MISSING else f.default_factory()) for f in fields(Plan)]
