"""What makes a system the same one, so that a folder never mixes two."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from teamgap.core.plan import fingerprint
from teamgap.core.stored_programs.names import RECORDED_TOOLS
from teamgap.programs.runtime.workers import Files
from teamgap.programs.system_file import System

_MOST_CODE_BYTES = 2**22
_MOST_DATA_FILES = 200


def definition_of(system: System, strong: str | None) -> dict[str, str]:
    """Return hashes of those keys of the system file that must stay as they are."""
    parts = {"system": system.system, "solo": system.solo, "score": system.score, "--strong": strong}
    parts |= {"reset": system.reset, RECORDED_TOOLS: system.tools if system.tools == "recorded" else None}
    named = {name: fingerprint(value) for name, value in parts.items() if value}
    if system.score == "judge":
        named["rubric"] = fingerprint(list(system.rubric))
    return named | {f"fix {name}": fingerprint(fix.model_dump(exclude={"about"})) for name, fix in system.fixes.items()}


class Sources:
    """Hashes of the user's files that a program has run, or read and not written. They are part of its definition."""

    def __init__(self, system: System) -> None:
        self._system = system
        self._not_sources = {self._name(system.tasks)} if isinstance(system.tasks, Path) else set()

    def edited(self, definition: Mapping[str, str]) -> list[str]:
        return [name for name, stored in definition.items() if self._hash(name) not in (None, stored)]

    def updated(self, definition: Mapping[str, str], files: Files) -> dict[str, str]:
        """Return a definition with the files of one more play, as they are now."""
        self._not_sources.update(map(self._name, files.written))
        hashes = dict(definition)
        for name in map(self._name, files.read):
            # A file such as `.env` holds keys, which may be replaced.
            is_data = not name.endswith(".py")
            if Path(name).name.startswith(".") or (is_data and (name in hashes or len(hashes) > _MOST_DATA_FILES)):
                continue
            if now := self._hash(name):
                hashes[name] = now
        return {name: each for name, each in hashes.items() if name not in self._not_sources}

    def _name(self, path: str | Path) -> str:
        return os.path.relpath(Path(path).resolve(), self._system.folder.resolve())

    def _hash(self, name: str) -> str | None:
        file = self._system.folder / name
        with suppress(OSError, ValueError):
            if file.is_file() and file.stat().st_size < _MOST_CODE_BYTES:
                return fingerprint(file.read_bytes().hex())
        return None
