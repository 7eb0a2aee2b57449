"""The programs in tests/real/programs/sound, their tasks, and what their owners call their agents."""

import json
import shutil
from pathlib import Path

from support.programs import CLOUDS, CREWAI, FRAMEWORKS, PROGRAMS

CLERKS = {"order-clerk", "policy-clerk"}
FINDERS = {"price-finder", "fee-finder", "front-desk"}
AGENTS = {
    "supervisor": CLERKS | {"supervisor"},
    "handoffs": {"triage-agent", "order-clerk", "refund-agent"},
    "hierarchical_crew": CLERKS | {"crew-manager"},
    "group_chat": CLERKS | {"planner", "selector"},
    "code_agent": {"manager", "order-clerk"},
    "structured_output": CLERKS | {"support"},
    "parallel_calls": CLERKS | {"orchestrator", "writer"},
    "records_in_prompts": CLERKS | {"decide"},
    "verifier": CLERKS | {"manager", "reviewer"},
    "magentic_one": CLERKS | {"orchestrator"},
    "on_azure": CLERKS | {"lead"},
    "on_bedrock": FINDERS,
    "on_gemini": CLERKS | {"front-desk"},
    "through_litellm": CLERKS | {"lead"},
    "mixed_providers": CLERKS | {"front-desk"},
    "vercel_ai": CLERKS | {"lead"},
    "service": FINDERS,
}
ENVIRONMENTS = {
    "hierarchical_crew": CREWAI,
    **dict.fromkeys(("on_bedrock", "on_gemini", "through_litellm", "mixed_providers", "service"), CLOUDS),
}
# These return the bare number and are scored `exact`, so that a reply which they would have trimmed does not pass.
EXACT = ("code_agent", "structured_output", "records_in_prompts")
REFUNDS = [135, 141, 147, 153, 159, 165, 171, 177, 183, 198, 204, 210]
TASKS = [{"input": f"What is my refund for order {4100 + n}?", "expected": due} for n, due in enumerate(REFUNDS)]


def lay_out(program, tasks, **more):
    """Write what a user has: the program, its tasks, and mine.yaml. Return the keys of that."""
    (source,) = (PROGRAMS / "sound").glob(f"{program}.*")
    shutil.copy(source, f"app{source.suffix}")
    shutil.copy(PROGRAMS / "sound" / "shop.py", ".")
    Path("tasks.jsonl").write_text("".join(json.dumps(task) + "\n" for task in tasks))
    keys = _how_to_run(program) | {"tasks": "tasks.jsonl", "score": "exact" if program in EXACT else "contains"} | more
    Path("mine.yaml").write_text(json.dumps(keys))
    return keys


def _how_to_run(program):
    commands = ENVIRONMENTS.get(program, FRAMEWORKS) / "bin"
    if program == "vercel_ai":
        return {"system": ["node", "app.cjs"]}
    if program == "service":
        start = [str(commands / "uvicorn"), "app:app", "--port", "{port}"]
        return {"system": {"start": start, "url": "http://127.0.0.1:{port}/ask", "answer": "answer"}}
    return {"system": "py:app:answer", "python": str(commands / "python")}
