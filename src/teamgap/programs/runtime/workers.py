"""A process that runs a user's program, one task at a time, and can be killed with all that it started.

Blocking work is done in threads, so a worker belongs to no event loop and its output is read even while none runs.
"""

import asyncio
import json
import os
import re
import selectors
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, suppress
from dataclasses import astuple, dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from teamgap.core.errors import InputError
from teamgap.core.text import escape_controls, replace_unsendable
from teamgap.programs.system_file import Program
from teamgap.secrets.keys import hide_keys, keep_keys_in, scrub

Failure = Literal["", "raised", "hung", "killed", "unrecorded"]
Sleep = Callable[[float], Awaitable[None]]

HOST = Path(__file__).parent / "host" / "launch.py"
START_SECONDS = 300.0
_STOP_SECONDS = 10.0
_KEPT_BYTES, _SHOWN_CHARACTERS = 32_000, 600
_MOST_REPLY_BYTES = 128 * 2**20
_IN_WORKER = "TEAMGAP_WORKER"
_FROM_OUTSIDE = ("SIGKILL", "SIGTERM")
# A program may read keys from files of its own, which we never see.
_LIKE_A_KEY = re.compile(r"\b(?:sk-|gsk_|xai-|hf_|AIza)[\w-]{16,}|(?<=Bearer )[\w.~+/=-]{16,}")
_COLOUR = re.compile(r"\x1b\[[\d;]*m")


@dataclass(frozen=True)
class Files:
    """The paths of the user's files that a program used in one task, and in loading before it."""

    read: Sequence[str] = ()
    written: Sequence[str] = ()
    scratch: Sequence[str] = ()
    """Those that it wrote, and may have read back."""

    def __add__(self, other: "Files") -> "Files":
        return Files(*(list(dict.fromkeys([*a, *b])) for a, b in zip(astuple(self), astuple(other), strict=True)))


@dataclass(frozen=True)
class ProgramOutcome:
    """What came of one call of a program."""

    value: Any = None
    """Text, or JSON data."""
    failure: Failure = ""
    """`raised` is the program's own exception, crash or exit, `hung` a timeout, and `killed` a signal from outside.
    `unrecorded` is a write that could be neither sent nor answered."""
    problem: str = ""
    """One line on the failure, with the end of what the program printed."""
    files: Files = field(default_factory=Files, compare=False)


class Worker:
    """Runs a program in `folder`. `environ` is laid over our own environment."""

    def __init__(
        self, program: Program, python: str | None, folder: Path, environ: Mapping[str, str], reset: str | None = None
    ) -> None:
        self._reset = reset
        self._program, self._python, self._folder, self._environ = program, python, folder.absolute(), dict(environ)
        self._host: _Host | None = None

    @property
    def alive(self) -> bool:
        """Whether the program is loaded and its process still runs."""
        return self._host is not None and self._host.running

    async def start(self) -> None:
        """Start the process and load the program, or raise an InputError that names the cause."""
        await self.stop()
        name = _name_of(self._program)
        if os.name != "posix":
            raise InputError("running a program of your own needs Linux or macOS; on Windows, use WSL")
        if _IN_WORKER in os.environ:
            raise InputError('importing the program starts teamgap again; put that under `if __name__ == "__main__":`')
        python = _interpreter(self._python, self._folder)
        try:
            self._host = _Host(python, self._folder, self._environment(python))
        except OSError as error:
            raise InputError(f"{python} cannot be started in {self._folder}: {error.strerror}") from None
        loading = {"program": self._program, "variables": self._environ, "reset": self._reset}
        outcome = await self._ask(self._host, loading, START_SECONDS)
        if outcome.failure:
            await self.stop()
            message = f"{name} cannot be loaded: {outcome.problem}"
            if "ModuleNotFoundError" in outcome.problem:
                message += f"; it was run by {python} in {self._folder}, and `python` can name another interpreter"
            raise InputError(scrub(message))

    async def call(self, arguments: list[Any], timeout: float, sleep: Sleep = asyncio.sleep) -> ProgramOutcome:  # noqa: ASYNC109
        """Run the program once. A worker that is not alive is started first. Cancelling the call kills the worker.

        `sleep` measures the `timeout`.
        """
        if not self.alive:
            await self.start()
        assert self._host
        return await self._ask(self._host, arguments, timeout, sleep)

    async def reset(self, task: Mapping[str, Any], seconds: float) -> ProgramOutcome:
        """Run the function that restores the program's state, in the program's own process."""
        assert self._host
        return await self._ask(self._host, {"reset": task}, seconds)

    async def stop(self) -> None:
        """Kill the process and all that it started, and wait until they are gone."""
        if host := self._host:
            host.cut_lifeline()
            await _in_thread(host.wait)

    def _environment(self, python: Path) -> dict[str, str]:
        environ = {**os.environ, "PYTHONUNBUFFERED": "1", "PYTHONIOENCODING": "utf-8:replace", _IN_WORKER: "1"}
        # Otherwise a set in a prompt has another order in each process, and the recording is missed.
        environ.setdefault("PYTHONHASHSEED", "0")
        path = environ.get("PATH", os.defpath)
        folders = [str(python.parent), path] if self._python else [path, str(python.parent)]
        environ["PATH"] = os.pathsep.join(folders)
        if isinstance(self._program, str):  # Otherwise the program has a process of its own, which gets them.
            environ |= self._environ
        keep_keys_in(environ)
        return environ

    async def _ask(self, host: "_Host", request: Any, seconds: float, sleep: Sleep = asyncio.sleep) -> ProgramOutcome:
        line = json.dumps(request).encode() + b"\n"
        answer, deadline = _in_thread(lambda: host.exchange(line)), asyncio.ensure_future(sleep(seconds))
        try:
            await asyncio.wait([answer, deadline], return_when=asyncio.FIRST_COMPLETED)
        finally:
            deadline.cancel()
            if answer.cancel():
                await self.stop()
        if answer.cancelled():
            return _failed("hung", f"gave no answer within {seconds:g} s", host.output.tail())
        reply = answer.result()
        if reply is None:
            await self.stop()
            return _ended(host.process.returncode, host.output.tail())
        if reply.get("spent"):
            await self.stop()
        if "value" in reply:
            outcome = ProgramOutcome(_clean(reply["value"]))
        elif "status" in reply:
            outcome = _ended(reply["status"], host.output.tail() or reply["printed"])
        else:
            outcome = _failed("raised", reply["error"], host.output.tail())
        return replace(outcome, files=Files(**reply.get("files", {})))


class _Host:
    """One run of the package `host`, and the pipes to it."""

    def __init__(self, python: Path, folder: Path, environ: Mapping[str, str]) -> None:
        self._channel, theirs = socket.socketpair()
        self._channel.settimeout(None)
        with theirs, ExitStack() as on_failure:
            on_failure.callback(self._channel.close)
            theirs.setblocking(True)
            self.process = subprocess.Popen(
                [python, HOST, str(theirs.fileno())],
                cwd=folder,
                env=environ,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                pass_fds=[theirs.fileno()],
                start_new_session=True,
                bufsize=0,
            )
            on_failure.pop_all()
        self.output = _Output(self.process)
        self._is_cut = False

    @property
    def running(self) -> bool:
        return not self._is_cut and self.process.poll() is None

    def exchange(self, request: bytes) -> dict[str, Any] | None:
        """Send a request and wait for its reply. Return None if the process ends first."""
        self.output.clear()
        with suppress(OSError, ValueError), self._channel.makefile("rb") as replies:
            self._channel.sendall(request)
            reply = json.loads(replies.readline(_MOST_REPLY_BYTES))
            if isinstance(reply, dict) and reply.keys() & {"value", "error", "status"}:
                return reply
        # The guards need a moment to pass on how the program ended.
        with suppress(subprocess.TimeoutExpired):
            self.process.wait(_STOP_SECONDS)
        return None

    def cut_lifeline(self) -> None:
        """Tell the guards to kill everything."""
        if not self._is_cut:
            self._is_cut = True
            assert self.process.stdin
            # Closing alone would not do if a fork of ours held the pipe too.
            with suppress(OSError), self.process.stdin as lifeline:
                lifeline.write(b"\n")

    def wait(self) -> None:
        """Wait for both guards, which hold the output open until all else is gone."""
        if not self.output.wait_for_end(_STOP_SECONDS) and self.process.poll() is None:
            with suppress(OSError):
                os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_RDWR)
        self._channel.close()


class _Output:
    """Reads all that a process prints, and keeps the end of it."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdout
        self._pipe = process.stdout
        os.set_blocking(self._pipe.fileno(), False)
        self._kept = b""
        self._lock = threading.Lock()
        self._reader = threading.Thread(target=self._read_to_end, daemon=True)
        self._reader.start()

    def tail(self) -> str:
        self._read()
        return self._kept.decode(errors="replace")

    def clear(self) -> None:
        self._read()
        self._kept = b""

    def wait_for_end(self, seconds: float) -> bool:
        self._reader.join(seconds)
        return not self._reader.is_alive()

    def _read_to_end(self) -> None:
        with selectors.DefaultSelector() as selector:
            selector.register(self._pipe, selectors.EVENT_READ)
            while selector.select() and self._read():
                # A program that prints without end must not take our CPU.
                time.sleep(0.001)
        with self._lock:
            self._pipe.close()

    def _read(self) -> bool:
        """Take what the pipe holds now, and return whether more can come."""
        with self._lock:
            if self._pipe.closed:
                return False
            try:
                chunk = os.read(self._pipe.fileno(), 2**16)
            except BlockingIOError:
                return True
            self._kept = (self._kept + chunk)[-_KEPT_BYTES:]
            return bool(chunk)


def _in_thread(work: Callable[[], Any]) -> "asyncio.Future[Any]":
    """Run blocking work in a thread of its own. A pool could be full of other workers' long tasks."""
    future: Future[Any] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return asyncio.wrap_future(future)


def _name_of(program: Program) -> str:
    if isinstance(program, str):
        return program
    return " ".join(program if isinstance(program, list) else program["start"])


def _interpreter(python: str | None, folder: Path) -> Path:
    """Find an interpreter by its path, its environment's folder or its name.

    No symlink is followed, since that would leave a virtual environment.
    """
    if not python:
        return Path(sys.executable)
    path = folder / Path(python).expanduser()
    for candidate in (path, path / "bin" / "python"):
        if candidate.is_file():
            return candidate
    if os.sep not in python and (found := shutil.which(python)):
        return Path(found).absolute()
    raise InputError(f"python: {path} is not found; give the interpreter of your program, such as .venv/bin/python")


def _ended(status: int, printed: str) -> ProgramOutcome:
    if status >= 0:
        return _failed("raised", f"exited with status {status}", printed)
    name = {number.value: number.name for number in signal.Signals}.get(-status, f"signal {-status}")
    if name in _FROM_OUTSIDE:
        return _failed("killed", f"was killed by {name}, from outside or for want of memory", printed)
    return _failed("raised", f"crashed with {name}", printed)


def _failed(failure: Failure, cause: str, printed: str) -> ProgramOutcome:
    # Keys are hidden before the text is cut, which could leave half of one.
    problem = f"the program {_one_line(cause)[:_SHOWN_CHARACTERS]}"
    if tail := _one_line(printed)[-_SHOWN_CHARACTERS:]:
        problem += f"; it last printed: {tail}"
    return ProgramOutcome(None, failure, problem)


def _one_line(text: str) -> str:
    text = _LIKE_A_KEY.sub("[hidden]", scrub(_COLOUR.sub("", text)))
    return escape_controls(" ".join(text.split()))


def _clean(value: Any) -> Any:
    """Return JSON data without keys, or characters that cannot be stored."""
    if isinstance(value, str):
        return replace_unsendable(hide_keys(value))
    if isinstance(value, list):
        return [_clean(item) for item in value]
    if isinstance(value, dict):
        return {_clean(key): _clean(item) for key, item in value.items()}
    return value
