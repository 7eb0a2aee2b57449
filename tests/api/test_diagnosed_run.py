"""What the other commands make of a program's diagnosis, with its repeats and continuations."""

import json
import shutil
from pathlib import Path
from random import Random

import pytest
from support.provider import wire
from support.tiny import write_tiny

import teamgap

pytestmark = pytest.mark.slow
FEW = {"concurrency": 1, "report": False}


@pytest.fixture
def system(provider, monkeypatch):
    """The clerk drops the word in half of its replies, and the writer passes that on in words of its own."""
    rng = Random(0)

    def respond(call):
        sent = call.body["messages"][-1]["content"]
        if "clerk" in call.body["messages"][0]["content"]:
            return wire(call, f"{sent} is ok" if rng.random() < 0.5 else f"{sent} is unknown")
        return wire(call, f"{sent} (note {len(provider.calls)})")

    provider.respond = respond
    monkeypatch.setenv("OPENAI_BASE_URL", f"{provider.url}/v1")
    write_tiny('return ask(ask(task), "writer")', tasks=24)
    return "tiny.yaml"


def test_a_diagnosis_is_counted_once_exported_merged_blamed_and_improved_on(system, provider, cli):
    run = teamgap.diagnose(system, out="run", max_calls=520, concurrency=1)
    (found,), rows = run.diagnoses(), run.episodes()
    continuations = found["episodes"] - len(rows)
    assert found["seat"] == "clerk" and continuations > len(found["examples"]) > 0
    assert found["calls"] == len(provider.calls) and not any(row["parent"] for row in rows)
    totals = f"{len(rows)} episodes and {continuations} continuations, {found['calls']:,} calls"
    assert totals in Path("run/report.html").read_text()
    methods = run.methods()
    assert f"{len(rows)} episodes, with up to" in methods and f" {continuations} continuations were" in methods
    assert "the team played 24 tasks 4 times each" in methods and "An agent's loss has a t interval" in methods

    pairs = cli("export", "run", "--what", "preferences").rows
    worded = [(row["chosen"][0]["content"], row["rejected"][0]["content"]) for row in pairs]
    assert worded == list(dict.fromkeys((each["won"]["text"], each["lost"]["text"]) for each in found["examples"]))
    assert all(row["chosen"][0]["content"] == row["prompt"][-1]["content"] + " is ok" for row in pairs)
    assert {(row["seat"], row["condition"], row["found_by"]) for row in pairs} == {("clerk", "team", "diagnose")}

    shutil.copytree("run", "copy")
    assert cli("merge", "run", "copy", "--out", "merged", "--no-report").status == 0
    merged = teamgap.Run("merged")
    assert (merged.diagnoses(), merged.preferences(), merged.methods()) == ([found], pairs, methods)

    lost = next(
        row for row in rows if (row["instance"], row["condition"], row["score"]) == (pairs[0]["instance"], "team", 0)
    )
    blamed = teamgap.blame("run", lost["id"], **FEW)
    assert blamed.blames()[0]["seat"] == "clerk"
    assert [row["found_by"] for row in blamed.preferences()] == ["blame", *["diagnose"] * (len(pairs) - 1)]

    prompts = []

    def reading(messages):
        prompts.append(messages[0]["content"])
        return "No idea."

    teamgap.improve(system, reflect=reading, out="run", max_calls=200, **FEW)
    assert "one agent, clerk" in prompts[0] and "This request to clerk decided a game" in prompts[0]
    assert not [task for task in range(6, 24) if f"t{task}" in json.dumps(prompts)]


def test_power_and_the_dry_run_say_what_it_takes_to_name_an_agent(system, cli):
    teamgap.run(system, conditions="team", n=3, out="pilot", **FEW)
    assert "give --tasks" in cli("power", "pilot").out
    (need,) = teamgap.power("pilot", loss=0.3, tasks=24)
    assert (need["instances"], need["limit"], need["search"]["plays"]) == (24, 5000, 4)
    assert f"24 tasks, --max-calls {need['max_calls']}" in cli("power", "pilot", "--loss", 0.3, "--tasks", 24).out
    assert "--noise belongs to" in cli("power", "pilot", "--noise", 0.3).err

    def planned(limit):
        return " ".join(cli("diagnose", system, "--dry-run", "--pilot", "pilot", "--max-calls", limit).out.split())

    assert f"an agent that loses about {100 * need['search']['loss']:.0f} points or more can be named" in planned(5000)
    assert "24 tasks played 4 times" in planned(5000) and "calls covers that" in planned(need["max_calls"])
    assert "covers the search, and not the fix" in planned(need["max_calls"] - 150)
    assert "does not cover the search" in planned(150) and "chance of naming an agent is under" in planned(150)
