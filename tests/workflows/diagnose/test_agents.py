"""The search for the agent at fault, through the proxy, against a script with a planted fault."""

import json
import re
from pathlib import Path
from random import Random

import pytest
from support.standin import Raw, serving
from support.tiny import write_tiny

import teamgap
from teamgap.stats.workflows.diagnosis import Diagnosis

pytestmark = pytest.mark.slow

PROGRAM = """
plan = ask(task, seat="planner")
kit = ask(plan, seat="packer")
return ask(kit, seat="writer")
"""
STRONG = "gpt-5.4"


def write_packers(tasks):
    write_tiny(PROGRAM)
    rows = ({"input": f"Pack t{number} for a wet day.", "expected": "ok"} for number in range(tasks))
    Path("tasks.jsonl").write_text("\n".join(map(json.dumps, rows)))


def model(drops):
    """The planner drops a constraint whenever `drops` says so. Whoever hears of the wet day packs for it."""
    rng = Random(0)

    def respond(request):
        text = " ".join(item.text for item in request.items)
        task = re.search(r"t\d+", text)[0]
        if "planner" in request.system:
            return f"Please pack a bag for {task}" + ("." if drops(request, rng) else " on a wet day.")
        if "packer" in request.system:
            return f"The bag for {task} holds " + ("a coat." if "wet" in text else "a hat.")
        return "ok" if "coat" in text else "sorry"

    return respond


def diagnose(cli, *more):
    outcome = cli("diagnose", "tiny.yaml", "--out", "run", "--concurrency", 1, "--no-report", *more)
    assert outcome.status == 0
    return Diagnosis.model_validate(teamgap.Run("run").diagnoses()[0]), " ".join(outcome.out.split())


def test_an_agent_that_drops_a_constraint_is_named_and_mended_and_a_resume_pays_nothing_twice(cli, monkeypatch):
    write_packers(16)
    with serving(monkeypatch, model(lambda request, rng: rng.random() < 0.5)) as server:
        early, said = diagnose(cli, "--max-calls", 150)
        assert early.seat is None and "The limit on calls came before an agent could be named." in said
        assert said.count("Raise --max-calls") == 1
        found, said = diagnose(cli)
        assert found.calls == len(server.calls)
        assert diagnose(cli)[0].model_dump() == found.model_dump() and found.calls == len(server.calls)
        assert diagnose(cli, "--max-calls", 150)[0] == found
    assert (found.seat, found.pattern, found.fix) == ("planner", "leaves-out", "pass-task:planner")
    losses = {agent.name: agent.loss for agent in found.seats}
    assert losses["planner"].low < 0.5 < losses["planner"].high + 0.05
    assert losses["packer"].mean == losses["writer"].mean == 0
    assert all("wet" in each.won.text and "wet" not in each.lost.text for each in found.examples)
    assert re.search(r"tiny wins \d+% of 16 tasks\. Mend planner\. Its replies lose \d+ points", said)
    assert re.search(r"lost Please pack a bag for t\d+\. won Please pack a bag for t\d+ on a wet day\. Fix: ", said)
    rows = teamgap.Run("run").episodes()
    shown = {task for task in map(str, range(16)) if f"Pack t{task} " in _examples_text(server)}
    assert len(shown) == 2 and not shown & {row["instance"] for row in rows if row["condition"] == "examples:planner"}


def _examples_text(server):
    return next(call.request.system for call in server.calls if "good replies" in call.request.system)


def test_an_agent_that_is_always_wrong_needs_a_stronger_model_to_be_found(cli, monkeypatch):
    write_packers(12)
    with serving(monkeypatch, model(lambda request, rng: request.model != STRONG)):
        found, said = diagnose(cli)
        assert (found.seat, len(found.never_won)) == (None, 12)
        assert "Replay cannot tell which agent is at fault." in said and "with --strong MODEL" in said
        found, said = diagnose(cli, "--strong", STRONG)
    assert (found.seat, found.seats[0].shown_by, found.fix) == ("planner", "swap", "strong:planner")
    assert "Mend planner. Another player in its place wins back 100 points" in said


def test_a_vote_takes_the_commonest_reply_and_bills_them_all(monkeypatch):
    write_tiny("return ask(task, stream=True)")
    replies = iter(["The sum is 7.", "It is 9, ok.", "It is 8.", "So it makes 9, ok.", "ok 9", "It is 7."])
    with serving(monkeypatch, lambda request: next(replies)) as server:
        run = teamgap.run("tiny.yaml", conditions="vote:clerk", out="run", report=False)
    team, voted = run.episodes()
    assert (team["calls"], voted["calls"], len(server.calls)) == (1, 5, 6)
    assert "9" in "".join(re.findall(r'"content": ?"(.*?)"', voted["answer"]))
    assert team["output_tokens"] + voted["output_tokens"] == server.bill["output"]


def test_tasks_can_be_named_beside_the_system(monkeypatch):
    write_tiny("return ask(task)")
    Path("other.jsonl").write_text(json.dumps({"id": "new", "input": "t9", "expected": "ok"}))
    with serving(monkeypatch):
        run = teamgap.run("tiny.yaml", instances="other.jsonl", conditions="team", out="run", report=False)
    assert [row["instance"] for row in run.episodes()] == ["new"]


def test_plays_with_no_score_are_stated_and_never_read_as_a_sound_team(cli, monkeypatch):
    write_packers(12)
    rng, sound = Random(0), model(lambda request, rng: False)

    def respond(request):
        if "packer" in request.system and rng.random() < 0.4:
            return Raw(400, "This model's maximum context length is 8192 tokens.")
        return "sorry" if "writer" in request.system and "t1 " in request.items[0].text else sound(request)

    with serving(monkeypatch, respond):
        found, said = diagnose(cli, "--max-calls", 900)
    assert found.seat is None and "No answer: too many" in said and "overflow" in said


def test_an_agent_that_is_left_to_guess_is_passed_over_for_the_one_that_left_it(cli, monkeypatch):
    write_packers(16)
    rng, dropping = Random(1), model(lambda request, rng: rng.random() < 0.6)

    def respond(request):
        reply = dropping(request)
        return rng.choice(["ok", "sorry"]) if reply == "sorry" else reply

    with serving(monkeypatch, respond):
        found, _ = diagnose(cli, "--max-calls", 2000)
    assert (found.repeated.left_to_guess, found.seat) == ("writer", "planner")
