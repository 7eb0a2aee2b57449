"""What the check before the spending adds to a default diagnosis, of a clerk and a writer that a script plays."""

import os
import sys
from contextlib import chdir
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from unittest.mock import patch

import teamgap
from benchmarks.harness import HERE, target

sys.path.append(str(HERE.parent / "tests"))
from support import desk
from support.standin import StandIn


def shares(tasks: int, withholds: float) -> tuple[float, float]:
    """Return the share of the model's calls, and of the program's plays, that belong to no episode."""
    rng = Random(0)
    with (
        TemporaryDirectory() as folder,
        chdir(folder),
        StandIn(desk.model(lambda account: rng.random() < withholds)) as model,
        patch.dict(os.environ, model.environment),
    ):
        (row,) = teamgap.diagnose(desk.write_system(tasks), out="run", concurrency=2, report=False).diagnoses()
        calls, plays = len(model.calls), len(Path("runs.log").read_text().splitlines())
    extra_calls, extra_plays = calls - row["calls"], plays - row["episodes"]
    print(f"| {tasks} | {withholds:.0%} | {extra_calls} of {calls} | {extra_plays} of {plays} |", flush=True)
    return extra_calls / calls, extra_plays / plays


def main() -> None:
    print("| tasks | the clerk withholds in | the check's calls | its plays of the program |\n|---|---|---|---|")
    calls, plays = zip(*(shares(tasks, withholds) for tasks in (24, 100) for withholds in (0, 0.4)), strict=True)
    target("the check's share of the calls", max(calls), at_most=0.1)
    # A rehearsal does run the tools, and any embeddings in them are paid for.
    target("its share of the program's plays", max(plays), at_most=0.1)
