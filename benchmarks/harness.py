"""What the benchmarks share: a loopback server, measured processes, and targets."""

import os
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).parent
TEAMGAP = str(Path(sys.executable).with_name("teamgap"))
missed: list[str] = []


def target(name: str, value: float, *, at_least: float | None = None, at_most: float | None = None) -> None:
    holds = (at_least is None or value >= at_least) and (at_most is None or value <= at_most)
    wanted = f"at least {at_least:g}" if at_most is None else f"at most {at_most:g}"
    print(f"{name}: {value:.3g} (target: {wanted}){'' if holds else '  MISSED'}", flush=True)
    if not holds:
        missed.append(name)


@contextmanager
def server(delay: float = 0) -> Iterator[str]:
    process = subprocess.Popen([sys.executable, HERE / "server.py", str(delay)], stdout=subprocess.PIPE, text=True)
    try:
        assert process.stdout is not None
        yield f"http://127.0.0.1:{int(process.stdout.readline())}"
    finally:
        process.kill()
        process.wait()


@dataclass(frozen=True)
class Usage:
    wall: float
    cpu: float
    megabytes: float
    output: str


def measured(*command: object) -> Usage:
    """A whole process, from start to exit."""
    started = time.perf_counter()
    environment = {**os.environ, "OPENAI_API_KEY": "made-up"}
    process = subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=environment
    )
    assert process.stdout is not None
    output = process.stdout.read()
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{command} failed:\n{output[-2000:]}")
    peak = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    return Usage(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak, output)
