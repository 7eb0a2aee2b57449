"""The refund desk in examples/, on the real LangGraph. Its model is a script with a planted fault."""

import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from support.helpers import ROOT

pytestmark = pytest.mark.real


@pytest.fixture
def teamgap():
    """Run a command in a copy of the example, with the stand-in behind it."""
    shutil.copytree(ROOT / "examples" / "refunds", "examples/refunds")
    Path(".venv-refunds").symlink_to(ROOT / ".venv-refunds")

    def run(*arguments):
        command = [sys.executable, "standin.py", sys.executable, "-m", "teamgap", *arguments]
        done = subprocess.run(command, cwd="examples/refunds", capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    return run


def test_the_planted_fault_is_found_and_mended(teamgap):
    quickly = ["--concurrency", "2", "--json", "--no-report"]
    row = json.loads(teamgap("diagnose", "refunds.yaml", "--instances", "twenty.jsonl", "--out", "run", *quickly))
    assert (row["causes"], row["fix"], row["seat"]) == (["sharing"], "pass-on:order-clerk", "order-clerk")

    guide = (ROOT / "docs" / "guide-systems.md").read_text()
    episode = re.search(r"teamgap blame runs/demo-system (\w+)", guide)[1]
    searched = json.loads(teamgap("blame", "run", episode, "--max-continuations", "8", *quickly))
    assert (searched["instance"], searched["condition"], searched["score"]) == ("4123", "team", 0)


def test_an_instruction_helps_only_in_the_faulty_seat(teamgap):
    fixes = {seat: {"seat": seat, "system": "Report every detail."} for seat in ("order-clerk", "policy-clerk")}
    with Path("examples/refunds/refunds.yaml").open("a") as file:
        file.write(f"fixes: {json.dumps(fixes)}\n")
    conditions = ["-c", "order-clerk", "-c", "policy-clerk"]
    teamgap("run", "refunds.yaml", *conditions, "-n", "40", "--concurrency", "2", "--out", "run", "--no-report")
    lost = dict.fromkeys(["team", *fixes], 0)
    for row in map(json.loads, teamgap("export", "run").splitlines()):
        lost[row["condition"]] += row["score"] < 1
    # Of 40, the planted rates lose about 18 without the instruction, and about 2 with it.
    assert lost["order-clerk"] <= 6 < min(lost["team"], lost["policy-clerk"])


@pytest.mark.parametrize("page", ["README.md", "docs/guide-systems.md", "docs/systems.md", "docs/improve.md"])
def test_the_manuals_commands_for_a_system_run(teamgap, page):
    shutil.copy("examples/refunds/refunds.yaml", "examples/refunds/mine.yaml")
    lines = re.findall(r"^teamgap (.*(?:mine\.yaml|runs/mine).*)", (ROOT / page).read_text(), re.MULTILINE)
    assert lines
    for arguments in (shlex.split(line, comments=True) for line in lines):
        if arguments[0] in ("diagnose", "improve"):
            arguments += ["--max-calls", "60"]
        if arguments[0] in ("run", "diagnose", "improve"):
            arguments += ["--concurrency", "2"]
        teamgap(*arguments)
