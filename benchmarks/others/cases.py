"""The programs, their tasks, and the fault that is planted in each case."""

import json
import shutil
from dataclasses import dataclass
from pathlib import Path
from random import Random

from benchmarks.others import wording
from benchmarks.others.model import Fault
from benchmarks.others.programs.agency import TRIP, rates

PROGRAMS = Path(__file__).with_name("programs")
ROOT = Path(__file__).parents[2]
BOOKINGS = range(7100, 7172, 3)
NEED_CLOUDS = ("graph", "fan_out")
ITEMS = {"agents_as_tools": ("hotel", "car"), "fan_out": TRIP}
PATTERNS = {
    "wrong route": "wrong-choice",
    "early stop": "stops-early",
    "loop": "repeats",
    "dropped constraint": "leaves-out",
    "dropped result": "leaves-out",
    "overturned answer": "changes-answer",
}


@dataclass(frozen=True)
class Case:
    program: str
    fault: Fault | None
    strong: bool = False

    @property
    def seat(self):
        return self.fault and self.fault.role.replace(" ", "-")

    @property
    def pattern(self):
        return self.fault and PATTERNS.get(self.fault.kind)

    def task(self, booking):
        rng = Random(booking)
        tariff, for_work = rng.choice(["flexible", "premium"]), rng.random() < 0.5
        purpose = "a trip for work" if for_work else "a family holiday"
        company = for_work and self.program == "handoffs"
        items = ITEMS.get(self.program, ("flight", "hotel"))
        return {
            "input": rng.choice(wording.TASKS).format(booking=booking, tariff=tariff, purpose=purpose),
            "expected": sum(rates(item, booking, company)[tariff] for item in items),
        }

    def lay_out(self, folder):
        """Write what a user has: the program, its tasks and its system file. Return the last."""
        shutil.copy(PROGRAMS / f"{self.program}.py", folder / "app.py")
        shutil.copy(PROGRAMS / "agency.py", folder)
        (folder / "tasks.jsonl").write_text("".join(json.dumps(self.task(booking)) + "\n" for booking in BOOKINGS))
        python = ROOT / (".venv-clouds" if self.program in NEED_CLOUDS else ".venv-frameworks") / "bin/python"
        keys = {"system": "py:app:answer", "python": str(python), "tasks": "tasks.jsonl"}
        system = folder / f"{self.program}.yaml"
        system.write_text(json.dumps(keys | {"score": "contains", "tools": "repeatable"}))
        return system


CASES = {
    "route-first": Case("handoffs", Fault("triage agent", "wrong route")),
    "overturn-middle": Case("graph", Fault("auditor", "overturned answer")),
    "constraint-first": Case("delegation", Fault("lead", "dropped constraint")),
    "stop-middle": Case("supervisor", Fault("supervisor", "early stop")),
    "loop-lead": Case("managed", Fault("manager", "loop")),
    "result-of-twelve": Case("fan_out", Fault("insurance agent", "dropped result")),
    "route-middle": Case("swarm", Fault("flight agent", "wrong route")),
    "overturn-late": Case("reflection", Fault("critic", "overturned answer")),
    "constraint-middle": Case("agents_as_tools", Fault("ground lead", "dropped constraint")),
    "stop-late": Case("swarm", Fault("hotel agent", "early stop")),
    "loop-worker": Case("delegation", Fault("hotel agent", "loop")),
    "result-early": Case("supervisor", Fault("flight agent", "dropped result")),
    "always": Case("delegation", Fault("hotel agent", "always wrong")),
    "always-strong": Case("delegation", Fault("hotel agent", "always wrong"), strong=True),
    "sound": Case("reflection", None),
}
