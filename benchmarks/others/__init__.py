"""`diagnose` on programs whose orchestration other people designed, each with a fault in one agent.

A script answers their calls, so this checks no model. It needs root, for a network namespace. CASES names the cases to
run, with commas between them. MAX_CALLS limits each diagnosis, FIRST_SEED fixes the script's draws, and RUNS names a
folder in which the runs are kept.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory

from benchmarks.harness import HERE, TEAMGAP, target

sys.path.append(str(HERE.parent / "tests"))
from support.apart import QUIET, network_of_its_own

from benchmarks.others.cases import BOOKINGS, CASES
from benchmarks.others.model import STRONG, AgencyModel

MAX_CALLS = int(os.environ.get("MAX_CALLS", 5000))
COLUMNS = ("case", "program", "planted", "in", "named", "pattern", "confirmed fix", "calls", "seconds")


def teamgap(name, folder, command, *options):
    """Run a command on a case's program, with nothing to reach but the script. Return the finished process."""
    case = CASES[name]
    folder.mkdir(parents=True)
    arguments = [TEAMGAP, command, case.lay_out(folder).name, "--out", "run", "--no-report", "--concurrency", "1"]
    seed = f"{name} {os.environ.get('FIRST_SEED', 0)}"
    with network_of_its_own(), AgencyModel(case.fault, BOOKINGS, seed) as model:
        gemini = {"GOOGLE_GEMINI_BASE_URL": model.url, "GOOGLE_API_KEY": "stand-in-key"}
        environment = os.environ | QUIET | model.environment | gemini | {"HOME": str(folder)}
        # Without its bytecode, a framework takes many times as long to import.
        environment.pop("PYTHONDONTWRITEBYTECODE", None)
        done = subprocess.run([*arguments, *options], cwd=folder, env=environment, capture_output=True, text=True)
    (folder / "stdout.log").write_text(done.stdout)
    (folder / "stderr.log").write_text(done.stderr)
    return done


def diagnose(name, runs):
    """Print a case's row, and return its diagnosis. A command that fails has named nobody."""
    case, started = CASES[name], time.perf_counter()
    strong = ["--strong", f"openai:{STRONG}"] if case.strong else []
    done = teamgap(name, runs / name, "diagnose", "--json", "--max-calls", str(MAX_CALLS), *strong)
    row = json.loads(done.stdout) if done.stdout.strip() else dict.fromkeys(("seat", "pattern", "fix", "calls"))
    cells = [name, case.program, case.fault and case.fault.kind, case.seat, row["seat"], row["pattern"], row["fix"]]
    print_row([*cells, row["calls"], round(time.perf_counter() - started)])
    if done.returncode:
        print(f"  It ended with status {done.returncode}: {done.stderr[-500:]}", flush=True)
    return row


def print_row(cells):
    print(f"| {' | '.join('none' if cell is None else str(cell) for cell in cells)} |", flush=True)


def main():
    names = os.environ["CASES"].split(",") if os.environ.get("CASES") else list(CASES)
    if unknown := [name for name in names if name not in CASES]:
        sys.exit(f"unknown case {unknown[0]!r}; choose from: {', '.join(CASES)}")
    print(f"{len(BOOKINGS)} tasks, and at most {MAX_CALLS:,} calls.\n")
    print_row(COLUMNS)
    print("|---" * len(COLUMNS) + "|")
    with TemporaryDirectory() as scratch:
        runs = Path(os.environ.get("RUNS", scratch)).resolve()
        results = [(CASES[name], diagnose(name, runs)) for name in names]
    if planted := [(case, row) for case, row in results if case.pattern]:
        target("the right agent", fmean(row["seat"] == case.seat for case, row in planted), at_least=0.85)
        target("the right pattern", fmean(row["pattern"] == case.pattern for case, row in planted), at_least=0.75)
    target("a wrong agent", fmean(row["seat"] not in (None, case.seat) for case, row in results), at_most=0.05)
    if strong := [row["seat"] == case.seat for case, row in results if case.strong]:
        target("an agent that is always wrong, with --strong", fmean(strong), at_least=1)
