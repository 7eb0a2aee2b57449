"""Loads the program, and runs it on each request."""

from __future__ import annotations

import asyncio
import fcntl
import importlib
import inspect
import json
import os
import select
import shutil
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import IO, Any, NoReturn

from .answers import answer_in
from .guards import go_under_guard
from .service import ServiceProgram
from .traces import Activities, FileWatcher, is_the_users, stamps_in

MOST_ANSWER_BYTES = 4 * 2**20


class FunctionProgram:
    """A program given as `py:MODULE:FUNCTION`. A folder may stand before the module."""

    def __init__(self, reference: str, reset: str | None) -> None:
        self.files = FileWatcher()
        self.loop = asyncio.new_event_loop()
        asyncio.set_event_loop(self.loop)
        self.function = _function_at(reference)
        self.reset_function: Any = reset and _function_at(reset)

    def run(self, arguments: list[Any]) -> dict[str, Any]:
        return self._call(self.function, arguments, answer_in) | {"files": self.files.since_last_asked()}

    def reset(self, task: dict[str, Any]) -> dict[str, Any]:
        """Restore the program's state. The function gets the task if it needs an argument."""
        parameters = inspect.signature(self.reset_function).parameters.values()
        reply = self._call(self.reset_function, [task] * any(p.default is p.empty for p in parameters), lambda _: None)
        # What it leaves running may be the very state, such as a server.
        return reply | {"spent": False}

    def _call(self, function: Any, arguments: list[Any], value_of: Callable[[Any], Any]) -> dict[str, Any]:
        if self.loop.is_closed():
            self.loop = asyncio.new_event_loop()
        # The loop is set but not running, so a plain function can run it, or one of its own.
        asyncio.set_event_loop(self.loop)
        before = Activities(self.loop)
        # A worker is spent if what its task left running could make its calls during the next one.
        try:
            result = function(*arguments)
            if inspect.isawaitable(result):
                result = self.loop.run_until_complete(result)
            return {"value": value_of(result), "spent": before.may_call_later()}
        except BaseException as error:
            return {"error": _describe(error), "spent": before.has_new()}


def _function_at(reference: str) -> Any:
    location, _, name = reference.removeprefix("py:").rpartition(":")
    module = Path(location.removesuffix(".py"))
    sys.path[:0] = dict.fromkeys([str(module.parent.absolute()), str(Path.cwd())])
    sys.argv = [module.name]
    function = reduce(getattr, name.split("."), importlib.import_module(module.name))
    if not callable(function):
        raise TypeError(f"{name} is a {type(function).__name__}; name a function that calls it")
    return function


class CommandProgram:
    """A program that is run once for each task."""

    def __init__(self, words: list[str]) -> None:
        self.words = words

    def run(self, arguments: list[Any]) -> dict[str, Any]:
        before = stamps_in(Path.cwd())
        reply = self._run(arguments)
        written = [file for file, stamp in stamps_in(Path.cwd()).items() if stamp != before.get(file)]
        named = [str(Path(word).absolute()) for word in self.words]
        return reply | {"files": {"read": named, "written": written, "scratch": written}}

    def _run(self, arguments: list[Any]) -> dict[str, Any]:
        (given,) = arguments
        text = given if isinstance(given, str) else json.dumps(given, ensure_ascii=False)
        process = subprocess.Popen(self.words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, preexec_fn=os.setpgrp)
        assert process.stdin and process.stdout
        threading.Thread(target=_feed, args=(process.stdin, text), daemon=True).start()
        with process.stdout:
            printed = _printed_by(process, process.stdout.fileno())
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)
        status = process.wait()
        if len(printed) > MOST_ANSWER_BYTES:
            return {"error": f"printed more than the limit of {MOST_ANSWER_BYTES // 2**20} MiB for an answer"}
        if status:
            return {"status": status, "printed": printed[-16_000:].decode(errors="replace")}
        return {"value": printed.decode(errors="replace").strip()}


def _feed(pipe: IO[bytes], text: str) -> None:
    with suppress(OSError), pipe:
        pipe.write(text.encode(errors="replace"))


def _printed_by(process: subprocess.Popen[bytes], output: int) -> bytearray:
    """Read until the process ends, even if one that it started still holds the pipe open."""
    printed = bytearray()
    while len(printed) <= MOST_ANSWER_BYTES:
        has_ended = process.poll() is not None
        if select.select([output], [], [], 0 if has_ended else 0.05)[0]:
            if not (chunk := os.read(output, 2**16)):
                process.wait()
                break
            printed += chunk
        elif has_ended:
            break
    return printed


def _describe(error: BaseException) -> str:
    """Name an exception, and the last line of the user's own code that it passed through."""
    while inner := getattr(error, "exceptions", None):
        if not isinstance(inner, tuple) or not isinstance(inner[0], BaseException):
            break
        error = inner[0]
    where = ""
    for frame in traceback.extract_tb(error.__traceback__):
        file = Path(frame.filename)
        if file.is_relative_to(Path.cwd()) and is_the_users(frame.filename):
            where = f" at {file.relative_to(Path.cwd())}, line {frame.lineno}"
    return f"raised {type(error).__name__}{where}: {str(error)[:16_000]}".removesuffix(": ")


def _load(
    program: Any, variables: dict[str, str], reset: str | None
) -> FunctionProgram | CommandProgram | ServiceProgram:
    if isinstance(program, str):
        return FunctionProgram(program, reset)
    os.environ.update(variables)
    words = program if isinstance(program, list) else program["start"]
    if shutil.which(words[0]) is None:
        raise FileNotFoundError(f"{words[0]!r} is not found, or may not be run; give each word as one list item")
    return CommandProgram(words) if isinstance(program, list) else ServiceProgram(**program)


def serve(channel: int) -> None:
    """Load the program that the first request names, and then run it on each request."""
    pid = os.getpid()
    program: FunctionProgram | CommandProgram | ServiceProgram | None = None
    for line in os.fdopen(channel, "rb", closefd=False):
        request = json.loads(line)
        try:
            if program is None:
                program = _load(**request)
                reply: dict[str, Any] = {"value": None}
            elif isinstance(request, dict) and isinstance(program, FunctionProgram):
                reply = program.reset(request["reset"])
            else:
                reply = program.run(request)
        except BaseException as error:
            reply = {"error": _describe(error)}
        if os.getpid() != pid:
            return  # The program forked, and only the original may reply.
        if len(json.dumps(reply, ensure_ascii=False)) > 2 * MOST_ANSWER_BYTES:
            reply = {"error": f"returned more than the limit of {MOST_ANSWER_BYTES // 2**20} MiB for an answer"}
        with os.fdopen(channel, "wb", closefd=False) as replies:
            replies.write(json.dumps(reply).encode() + b"\n")


def main() -> NoReturn:
    go_under_guard()
    # A high descriptor that is not inherited is out of the way of whatever the program writes to.
    channel = fcntl.fcntl(int(sys.argv[1]), fcntl.F_DUPFD_CLOEXEC, 100)
    os.close(int(sys.argv[1]))
    serve(channel)
    os._exit(0)
