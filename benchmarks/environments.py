"""What each environment takes at its default size and at a large one."""

import threading
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import TEAMGAP, measured, target
from teamgap.registry import environment


def main() -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)

        def play(name: str, *flags: object) -> tuple[float, float, float]:
            """CPU seconds, MB of memory, and MB on disk."""
            usage = measured(TEAMGAP, "run", *flags, "-c", "team", "--out", folder / name)
            return usage.cpu, usage.megabytes, (folder / name / "run.sqlite").stat().st_size / 1e6

        cpu, _, disk = play("hundred", "sharing", "-n", 100)
        target("100 sharing games, CPU s", cpu, at_most=60)
        target("one game on disk, MB", disk / 100, at_most=1)
        target(
            "a sharing game of 100 agents, MB",
            play("crowd", "sharing", "-n", 1, "--set", "agents=100")[1],
            at_most=1000,
        )
        for size in (15, 30, 60):
            cpu, memory, disk = play(f"maze{size}", "maze", "-n", 5, "--set", f"size={size}")
            print(f"5 mazes of size {size}: {cpu:.1f} s of CPU, {memory:.0f} MB, {disk:.2f} MB on disk")

    for name in ("menu", "menu-semantic", "allocation"):
        env, started = environment(name), time.perf_counter()
        for number in range(60):
            env.make_instance(0, str(number), {})
        target(f"60 {name} instances, s", time.perf_counter() - started, at_most=30)

    large = {"tasks": 30, "agents": 5}
    solving = threading.Thread(target=environment("allocation").make_instance, args=(0, "0", large))
    solving.start()
    longest = 0.0
    while solving.is_alive():
        before = time.perf_counter()
        time.sleep(0.001)
        longest = max(longest, time.perf_counter() - before)
    target("longest stall of another thread while solving, ms", 1000 * longest, at_most=100)
