import json
from pathlib import Path

import pytest
from support.desk import PROGRAM, model
from support.standin import serving

from teamgap.programs.starting.looking import functions_in, read_tasks
from teamgap.programs.system_file import load_system


@pytest.fixture
def server(monkeypatch):
    Path("app.py").write_text(PROGRAM)
    Path("package.json").write_text(json.dumps({"name": "desk"}))
    rows = [f"What is the balance of account {n}?,{1000 + 7 * n}" for n in range(3)]
    Path("evals.csv").write_text("\n".join(["Question,Answer", *rows]))
    with serving(monkeypatch, model()) as server:
        yield server


def test_it_writes_a_file_and_spends_nothing_unasked(cli, server):
    assert "Nothing was spent" in cli("init").out
    system = load_system("system.yaml")
    assert (system.system, system.tasks, system.score) == ("py:app:answer", Path("evals.csv"), "number")
    assert system.tools is None and not server.calls and not Path("runs.log").exists()


def test_it_plays_one_task_and_names_the_next_command(cli, server):
    lines = cli("init", "--yes", "--tools", "repeatable").out.splitlines()
    assert "Agents:   clerk (2 calls), writer (1 call)" in lines and "Messages: clerk \u2192 writer" in lines
    assert "Answer:   It is 1000." in lines and "Score:    100 of 100 points" in lines and len(server.calls) == 3
    assert cli(*lines[-1].split()[2:], "--dry-run").status == 0


def test_a_file_that_exists_is_kept_and_can_be_tried_again_after_an_edit(cli, server):
    cli("init", "--yes")
    edited = Path("system.yaml").read_text().replace('"number"', "exact")
    Path("system.yaml").write_text(edited)
    assert "system.yaml exists" in cli("init", "--score", "contains").err
    assert "choose another `score`" in cli("init", "--yes").out and Path("system.yaml").read_text() == edited


@pytest.mark.parametrize(
    ("flags", "told"),
    [
        (["--tools", "sometimes"], "tools"),
        (["--tasks", "package.json"], "package.json"),
        (["--score", "best"], "scorer"),
    ],
)
def test_a_bad_answer_leaves_no_file(cli, server, flags, told):
    outcome = cli("init", *flags)
    assert outcome.status == 2 and told in outcome.err and not Path("system.yaml").exists()


def test_tasks_with_no_answers_need_a_rubric(cli, server):
    Path("evals.csv").write_text("prompt\nWhat is the balance of account 1?\n")
    assert "--rubric" in cli("init").err
    assert cli("init", "--rubric", "It names a balance: a number.").status == 0
    assert load_system("system.yaml").score == "judge"


def test_tools_and_helpers_are_not_taken_for_the_program():
    Path("team.py").write_text(
        "@tool\ndef search(query): ...\ndef ask(text): ...\ndef plot(rows): ...\n"
        "async def run_team(question, verbose=False): return ask(question)\n"
        "if __name__ == '__main__':\n    run_team('hello')\n"
    )
    Path("broken.py").write_text("def answer(")
    assert functions_in(Path()) == ["py:team:run_team", "py:team:plot"]


@pytest.mark.parametrize(("answer", "score"), [("$20.40", "number"), ("Room 12", "contains"), ("word " * 30, "judge")])
def test_the_score_suits_the_answers(answer, score):
    Path("tasks.jsonl").write_text(json.dumps({"query": "Well?", "ground_truth": answer}))
    assert read_tasks(Path.cwd(), Path("tasks.jsonl")).likely_score == score


def test_columns_of_the_users_own_are_named_with_flags(cli, server):
    Path("evals.csv").write_text("Ticket,Customer message,Refund due\n1,What of account 1?,94.5\n")
    assert "--input and --expected" in cli("init").err
    assert cli("init", "--input", "Customer message", "--expected", "Refund due").status == 0
    system = load_system("system.yaml")
    assert (system.columns, system.score) == ({"input": "Customer message", "expected": "Refund due"}, "number")


def test_a_model_with_no_price_is_named_in_the_line_to_add(cli, server):
    Path("app.py").write_text(PROGRAM.replace("gpt-5.4-mini", "our-own"))
    lines = cli("init", "--yes", "--tools", "repeatable").out.splitlines()
    assert '  prices: {"our-own": "IN/OUT"}' in lines and lines[-1].endswith("--budget DOLLARS")
