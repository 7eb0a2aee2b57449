"""Tells hidden values apart. The salt is kept outside every run, so that no store lets a short password be guessed."""

import hmac
import os
from contextlib import suppress
from functools import cache
from pathlib import Path

_SALT_BYTES = 32


def salted_digest(value: str) -> str:
    return hmac.new(_salt(), value.encode(errors="replace"), "sha256").hexdigest()[:16]


@cache
def _salt() -> bytes:
    """Where none can be kept, each process has its own, and takes the values of an earlier one for others."""
    fresh = os.urandom(_SALT_BYTES)
    with suppress(OSError, RuntimeError):
        file = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "teamgap", "salt")
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch(mode=0o600)
        # Of two processes that come at once, both read what the first appended.
        if file.stat().st_size < _SALT_BYTES:
            with file.open("ab") as salt:
                salt.write(fresh)
        return file.read_bytes()[:_SALT_BYTES]
    return fresh
