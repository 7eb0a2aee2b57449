"""What a user sees of their own program, command by command. The model is a stand-in."""

import csv
import json
import re
from pathlib import Path

import pytest
from pyarrow.parquet import read_table
from support.desk import model, write_system
from support.standin import serving

from teamgap.store.reader import Store
from teamgap.viewer.episode_view import episode_page

FEW = ("--concurrency", 1, "--no-report")


@pytest.fixture
def standin(monkeypatch):
    with serving(monkeypatch, model(withholds=lambda account: account % 2)) as server:
        yield server


def flat(text):
    return " ".join(text.split())


def test_seats_are_named_and_costed_in_every_output(cli, standin):
    system = write_system(tasks=2, prices={"gpt-5.4-mini": "1000/5000"})
    done = cli("run", system, "-c", "team", "--out", "run", "--concurrency", 1)
    clerk = [call for call in standin.calls if "clerk" in call.request.system]
    cost = sum(call.input * 1000 + call.output * 5000 for call in clerk) / 1e6
    tokens = sum(call.input + call.output for call in clerk)
    assert re.search(rf"clerk +gpt-5.4-mini +4 +{tokens} +\${cost:.2f}", done.out), done.out + done.err

    rows = cli("export", "run", "--what", "transcripts").rows
    assert sum(row["seat_cost"]["clerk"] for row in rows) == pytest.approx(cost)
    assert [(row["answer"], row["expected"]) for row in rows] == [
        ("It is 1000.", "1000"),
        ("I could not find out.", "1007"),
    ]
    assert [(said["name"], said["to_names"]) for said in rows[0]["messages"]] == [("clerk", ["writer"]), ("writer", [])]
    assert cli("export", "run", "--out", "rows.csv").status == 0
    assert next(csv.DictReader(Path("rows.csv").read_text().splitlines()))["seat_calls.clerk"] == "2"

    chats = cli("export", "run", "--what", "training", "--min-score", 1).rows
    assert [(chat["name"], [message["role"] for message in chat["messages"]]) for chat in chats] == [
        ("clerk", ["system", "user", "assistant", "tool", "assistant"]),
        ("writer", ["system", "user", "assistant"]),
    ]

    assert cli("export", "run", "--what", "training", "--min-score", 1, "--out", "chats.parquet").status == 0
    stored = read_table("chats.parquet").to_pylist()[0]
    assert json.loads(stored["tools"]) == chats[0]["tools"]
    assert list(map(json.loads, stored["messages"][2]["tool_calls"])) == chats[0]["messages"][2]["tool_calls"]

    with Store(Path("run")) as store:
        page = episode_page(store, {"id": rows[1]["id"]})
        assert "Result of look_up" not in episode_page(store, {"id": rows[1]["id"], "seat": "1"})
    for html in (page, Path("run/report.html").read_text()):
        assert (
            "clerk to writer" in html
            and re.search(r">expected</td> <td[^>]*>1007</td>", flat(html))
            and "Seat 0" not in html
        )
    compared = cli("compare", "run", "run")
    assert compared.status == 0
    assert "tasks" in compared.out
    assert "instances" not in compared.out


@pytest.mark.slow
def test_a_program_is_estimated_only_from_tasks_that_it_played(cli, standin):
    system = write_system(tasks=10, prices={"gpt-5.4-mini": "1/5"})
    for command in ("run", "diagnose"):
        done = cli(command, system, "--dry-run")
        assert "-n 3" in done.out and not re.search(r"free|\b0 calls|calls: 0", done.out), done.out
    assert "--tasks" in cli("power", system).err and not standin.calls

    assert cli("run", system, "-n", 3, "--out", "pilot", *FEW).status == 0
    # A task takes 3 calls as a team, and one on each other rung.
    assert "model calls: 50 to 50" in cli("run", system, "--dry-run", "--pilot", "pilot").out
    assert "model calls: 35 to 35" in cli("run", system, "--dry-run", "--out", "pilot").out
    assert "the first step takes 50 calls" in cli("diagnose", system, "--dry-run", "--pilot", "pilot").out
    assert cli("power", "pilot").status == 0 and len(standin.calls) == 15


@pytest.mark.slow
def test_controls_name_a_seat_and_a_wrong_name_is_refused(cli, standin):
    arguments = ("run", write_system(tasks=2), "--out", "run", *FEW)
    done = cli(*arguments, "-c", "mute:clark")
    assert done.status == 2 and "seats of desk are: clerk, writer" in done.err
    conditions = ("-c", "mute:clerk", "-c", "pass-on:clerk", "-c", "strong:writer", "-c", "solo-vote")
    done = cli(*arguments, *conditions, "--strong", "openai:gpt-5.4")
    assert done.status == 0, done.err
    scores = {}
    for row in cli("export", "run").rows:
        scores.setdefault(row["condition"], []).append(row["score"])
    assert (scores["mute:clerk"], scores["pass-on:clerk"], scores["solo-vote"]) == ([0, 0], [1, 1], [1, 1])
    assert [call.request.system for call in standin.calls if call.request.model == "gpt-5.4"] == [
        "You are the writer."
    ] * 2
    assert cli("run", "maze", "-m", "ref:ideal", "--strong", "gpt-5.4").status == 2


@pytest.mark.slow
def test_with_no_solo_the_verdict_speaks_of_no_one_agent_and_an_unmatched_seat_is_named(cli, standin):
    standin.respond = model(withholds=lambda account: True)
    done = cli("diagnose", write_system(tasks=12, seats={"auditor": "You audit."}), "--out", "run", *FEW)
    said = flat(done.out)
    assert "desk wins 0% of 12 tasks. Mend clerk." in said, said
    assert "one agent" not in said.lower() and "competence" not in said
    assert "No request contained the text that `seats` gives for auditor." in said
    assert done.err.index("paid tasks come first") < done.err.index("the first step takes 60 to 108 calls")


@pytest.mark.slow
def test_a_confirmed_fix_names_its_seat_and_the_change_to_the_code(cli, standin):
    standin.respond = model(withholds=lambda account: True)
    said = flat(cli("diagnose", write_system(tasks=40), *FEW).out)
    assert "Mend clerk." in said and "no agent is blamed there" not in said
    assert "To use it: In your code, where the reply of clerk is handed to another agent" in said


@pytest.mark.slow
def test_a_rung_that_cannot_apply_has_its_reason(cli, standin):
    standin.respond = lambda request: "I do not know."
    system = write_system(tasks=2)
    for command in ("run", "diagnose"):
        assert "sharing, because no tool result was seen" in flat(cli(command, system, *FEW).out)


def test_a_stopped_diagnosis_says_so_and_starts_no_further_round(cli, standin):
    done = cli("diagnose", write_system(tasks=20, prices={"gpt-5.4-mini": "1000/5000"}), "--budget", 0.01, *FEW)
    assert done.status == 3 and "budget" in done.err and not standin.calls
    assert "The diagnosis was stopped before it could tell." in flat(done.out) and "too small" not in done.out
    assert "trying the program" in done.err and "comparing the team" not in done.err
