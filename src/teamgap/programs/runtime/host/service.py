"""A program that answers over HTTP."""

from __future__ import annotations

import http.client
import json
import socket
import subprocess
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit


class ServiceProgram:
    def __init__(self, start: list[str], url: str, answer: str | None) -> None:
        """Start the service, and wait until it listens."""
        with socket.create_server(("127.0.0.1", 0)) as unused:
            self._port = unused.getsockname()[1]
        self._url, self._answer = urlsplit(url.replace("{port}", str(self._port))), answer
        self._process = subprocess.Popen([word.replace("{port}", str(self._port)) for word in start])
        # A word such as `app:api` names a module.
        modules = [word.partition(":")[0].replace(".", "/") + ".py" for word in start]
        self._named_files = [str(Path(word).absolute()) for word in (*start, *modules)]
        while not self._is_listening():
            if self._process.poll() is not None:
                raise ChildProcessError(f"the service ended with status {self._process.returncode} before it listened")
            time.sleep(0.05)

    def run(self, arguments: list[Any]) -> dict[str, Any]:
        try:
            reply = self._ask(*arguments)
        except (OSError, http.client.HTTPException) as error:
            reply = {"error": f"broke off its reply ({error})", "spent": True}
        return reply | {"files": {"read": self._named_files}}

    def _is_listening(self) -> bool:
        with suppress(OSError), socket.create_connection((self._url.hostname, self._port)):
            return True
        return False

    def _ask(self, given: Any) -> dict[str, Any]:
        target = self._url._replace(scheme="", netloc="").geturl() or "/"
        with closing(http.client.HTTPConnection(self._url.netloc)) as connection:
            connection.request("POST", target, json.dumps({"input": given}), {"Content-Type": "application/json"})
            response = connection.getresponse()
            text = response.read().decode(errors="replace")
        if response.status >= 300:
            return {"error": f"answered HTTP {response.status}: {text[:2000]}"}
        if self._answer is None:
            return {"value": _unquoted(text)}
        try:
            value = json.loads(text)
            for name in self._answer.split("."):
                value = value[int(name) if isinstance(value, list) else name]
        except (ValueError, LookupError, TypeError):
            return {"error": f"answered with no JSON field {self._answer!r}: {text[:2000]}"}
        return {"value": value}


def _unquoted(text: str) -> str:
    """A framework sends a text that a handler returns as JSON, in quotes."""
    with suppress(ValueError):
        if isinstance(value := json.loads(text), str):
            return value
    return text.strip()
