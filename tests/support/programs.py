"""Makes a system of a program in tests/real/programs, and reads the run that it leaves in run/."""

import json
from pathlib import Path

from support.helpers import ROOT
from teamgap.engine.options import Options
from teamgap.engine.session import open_session
from teamgap.programs.environment import system_environment
from teamgap.programs.runtime.rehearsal import Departures, StoredPlay
from teamgap.programs.system_file import load_system
from teamgap.registry import Environments

PROGRAMS = ROOT / "tests" / "real" / "programs"
FRAMEWORKS, CREWAI, CLOUDS = ROOT / ".venv-frameworks", ROOT / ".venv-crewai", ROOT / ".venv-clouds"


def write_system(program, rows, python=FRAMEWORKS):
    Path("tasks.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    keys = {"tasks": "tasks.jsonl", "score": "contains", "tools": "repeatable"}
    if program.endswith(".cjs"):
        keys["system"] = ["node", str(PROGRAMS / program)]
    else:
        keys |= {"system": f"py:{program}", "python": str(CREWAI if "crewai" in program else python)}
        for file in ("bank.py", program.partition(":")[0] + ".py"):
            Path(file).write_text((PROGRAMS / file).read_text())
    Path("bank.yaml").write_text(json.dumps(keys))
    return "bank.yaml"


def episodes(cli):
    return {(row["condition"], int(row["instance"])): row for row in cli("export", "run").rows}


def replay_differences(conditions, system_file="bank.yaml"):
    """Play the stored episodes again from their recordings alone, and return what differed in each."""
    with open_session("run", Path("run"), Environments(), Options()) as session:
        env = system_environment(load_system(Path(system_file)))
        session.setup.environments.add(env)
        player = session.run(env.open_player(session.agent_pool))
        session.agent_pool.open()
        plans = [each.plan for each in session.store.results() if each.plan.condition in conditions]
        stored = [
            StoredPlay.stored(session.store, plan.id, session.setup.instances.of(env, plan), env.system.system)
            for plan in plans
        ]
        found = [session.run(player.stage.rehearse([episode]))[0] for episode in stored]
    return [each if each.exceed(Departures()) else None for each in found]


def seats_of(episode):
    with open_session("run", Path("run"), Environments(), Options()) as session:
        detail = session.store.result(episode["id"]).grade.detail
    return {seat["name"]: seat["calls"] for seat in detail["seats"]}, {(a, b) for a, b, _ in detail["told"]}
