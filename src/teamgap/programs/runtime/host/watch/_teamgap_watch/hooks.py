"""Ways to put the watch between a program and what it calls."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import suppress
from functools import wraps
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any


def around(owner: Any, name: str, hook: Callable[..., Any]) -> None:
    """Have `hook` called in place of a function, with that function as its first argument."""
    original = getattr(owner, name)

    @wraps(original)
    def hooked(*arguments: Any, **options: Any) -> Any:
        return hook(original, *arguments, **options)

    setattr(owner, name, hooked)


def after_import(name: str, prepare: Callable[[Any], None]) -> None:
    """Have `prepare` called with a module once it is imported. A program that does without it pays nothing."""
    if name in sys.modules:
        prepare(sys.modules[name])
    else:
        _FINDER.waiting.setdefault(name, []).append(prepare)


class _Finder:
    def __init__(self) -> None:
        self.waiting: dict[str, list[Callable[[Any], None]]] = {}

    def find_spec(self, name: str, path: Any = None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self.waiting:
            return None
        spec = PathFinder.find_spec(name, path, target)
        if spec and isinstance(spec.loader, SourceFileLoader):
            around(spec.loader, "exec_module", self._load)
        return spec

    def _load(self, original: Callable[[ModuleType], None], module: ModuleType) -> None:
        original(module)
        for prepare in self.waiting.pop(module.__name__, []):
            with suppress(AttributeError):  # Another version of it may lack what is hooked.
                prepare(module)


_FINDER = _Finder()
sys.meta_path.insert(0, _FINDER)
