import json
import shutil
from collections import Counter
from itertools import count
from pathlib import Path

import pytest
import yaml
from support.helpers import ROOT
from support.provider import JUDGE_ANSWER, Raw

import teamgap


@pytest.fixture
def fresh(provider):
    """Every reply differs from every other, as a sampled one would."""
    numbers = count()
    provider.respond = lambda call: JUDGE_ANSWER if call.is_judge else f"{call.model} says {next(numbers)}"
    return provider


def played(provider):
    return Counter(call.model for call in provider.calls if not call.is_judge)


def test_a_fork_makes_no_call_for_its_prefix(fresh, cli):
    weak, strong = fresh.agent(model="weak"), fresh.agent(model="strong")
    cli("run", "maze", "-m", weak, "-c", "team", "-c", "solo-full", "-n", 2, "--set", "max_messages=6", "--out", "run")
    fresh.calls.clear()
    for _ in range(2):
        assert cli("fork", "run", "--at", 4, "--seat", f"0={strong}").status == 0
        assert played(fresh) == {"strong": 2, "weak": 2 + 4}
    rows = {row["id"]: row for row in cli("export", "run", "--what", "transcripts").rows}
    forks = [row for row in rows.values() if row["parent"]]
    assert Counter(row["condition"] for row in forks) == {"team+relay@4": 2, "team+control@4": 2}
    for fork in forks:
        parent = rows[fork["parent"]]["messages"]
        assert fork["messages"][:4] == parent[:4] and fork["messages"][4] != parent[4]
        assert (len(fork["messages"]), fork["calls"]) == (6, 2)
    newcomer = next(call for call in fresh.calls if call.model == "strong").body["messages"]
    assert newcomer[2]["role"] == "assistant" and newcomer[2]["content"].startswith("weak says")


def test_a_game_that_ended_before_the_cut_keeps_its_result_at_no_cost(fresh):
    run = teamgap.run("maze", conditions="team", n=2)
    parent = run.episodes()[1]
    rows = teamgap.fork(run, parent["id"][:6], at=40, seats={1: fresh.agent()}).episodes()
    assert [(row["parent"], row["score"], row["calls"]) for row in rows[2:]] == [(parent["id"], 1, 0)] * 2
    assert fresh.calls == []


def test_a_study_runs_priming_and_recovery_with_controls(fresh):
    agents = {name: fresh.agent(model=name) for name in ("big", "small")}
    relay = {"strong": "big", "weak": "small", "at": [2, 4]}
    run = teamgap.run({"agents": agents, "env": "maze", "n": 1, "settings": {"max_messages": 6}, "relay": relay})
    # Three whole games, then four arms for each cut.
    assert played(fresh).total() == 3 * 6 + 4 * 4 + 4 * 2
    assert Counter(row["status"] for row in run.episodes()) == {"scored": 11}
    assert "Relay: score against K" in (run.folder / "report.html").read_text()


def test_a_refused_prefix_is_refused_in_every_arm(provider):
    provider.respond = lambda _: Raw(400, {"error": {"code": "content_filter"}})
    relay = {"strong": "ref:ideal", "weak": provider.agent(), "at": 2, "kinds": "recovery"}
    rows = teamgap.run({"env": "maze", "n": 1, "relay": relay}).episodes()
    assert [row["status"] for row in rows if row["parent"]] == ["refused"] * 2 and len(provider.calls) == 1


def test_who_speaks_first_is_crossed_with_who_holds_which_view(fresh):
    teamgap.run(
        "maze", models=[fresh.agent(model=name) for name in "ab"], conditions="team", n=1, settings={"max_messages": 1}
    )
    openings = Counter((call.model, call.body["messages"][1]["content"]) for call in fresh.calls if not call.is_judge)
    assert sorted(openings.values()) == [1, 1, 2, 2] and len({view for _, view in openings}) == 2


def test_a_folder_from_elsewhere_runs_none_of_its_code(cli, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    Path("sent_along.py").write_text(f"def reply(chat):\n    open('ran', 'w').close()\n    return {JUDGE_ANSWER!r}\n")
    cli("run", "maze", "-m", "py:sent_along:reply", "-c", "team", "-n", 1, "--set", "max_messages=4", "--out", "made")
    shutil.copytree("made", "sent")
    Path("ran").unlink()
    fork = ("fork", "sent", "--at", 2, "--seat", "0=ref:ideal")
    assert [
        cli(*each).status for each in (("report", "sent"), ("export", "sent"), ("grade", "sent", "--times", 2), fork)
    ] == [0, 0, 2, 2]
    assert not Path("ran").exists()
    assert cli(*fork, "--allow", "py:sent_along:reply").status == 0


def test_regrading_keeps_every_grade_and_audits_the_judges(provider, cli):
    def judge(call):
        moves = [{"direction": "down", "proposed": 1, "accepted": 2}] * (call.model == "eager")
        return json.dumps({"frames": [{}], "moves": moves})

    provider.respond = judge
    cli("run", "maze", "-m", "ref:misaligned", "-c", "team", "-n", 4, "--set", "density=0", "--out", "run")
    judges = ("--judge", provider.agent(model="eager"), "--judge", provider.agent(model="careful"))
    for _ in range(2):
        done = cli("grade", "run", *judges, "--times", 3)
        assert len(provider.calls) == 4 * 2 * 3
    lines = [line.split() for line in done.out.splitlines()]
    assert ["server:careful", "1", "4", "1.00", "(0.51", "to", "1.00)"] in lines
    assert ["server:eager", "1", "4", "0.00", "(0.00", "to", "0.49)"] in lines
    assert all(title in done.out for title in ("ICC(2,1)", "One judge against another", "Disputed episodes"))
    assert {row["score"] for row in cli("export", "run").rows} == {0}
    assert min(row["score"] for row in cli("export", "run", "--judge", "server:eager").rows) >= 0.1
    assert len(cli("grade", "run", *judges, "--references", 1, "--json").rows) == 2 * (4 + 4)


@pytest.mark.parametrize("file", sorted((ROOT / "examples").glob("*-study.yaml")), ids=lambda file: file.stem)
def test_the_example_studies_run_with_reference_agents(file, cli):
    study = yaml.safe_load(file.read_text())
    smaller = {"rounds": [2, 3], "agents": [3, 10], "size": [4, 8]}
    for experiment in study["experiments"]:
        experiment["sweep"] = {key: smaller.get(key, values) for key, values in experiment.get("sweep", {}).items()}
    Path("study.yaml").write_text(yaml.safe_dump(study))
    done = cli("run", "study.yaml", "-n", 1, *["--set", "rounds=3"] * (study.get("env") != "maze"), "--out", "run")
    assert done.status == 0, done.err
    rows = cli("export", "run").rows
    assert len(rows) > 20 and {row["status"] for row in rows} == {"scored"}
    assert "of which" in cli("run", "run/study.yaml", "--out", "run", "--dry-run").out


def test_a_judge_s_overflow_or_unusable_pass_is_not_final(provider, cli):
    provider.respond = lambda _: Raw(400, {"error": "maximum context length"})
    arguments = ("run", "maze", "-c", "team", "-n", 1, "--judge", provider.agent(), "--out", "run")
    assert cli(*arguments).status == 0 and "context is full" in cli("export", "run").rows[0]["problem"]
    provider.respond = lambda _: "Hm."
    cli(*arguments)
    assert (len(provider.calls), cli("export", "run").rows[0]["status"]) == (4, "ungraded")
    provider.respond = lambda _: JUDGE_ANSWER
    cli("grade", "run", "--times", 2)
    assert cli("export", "run").rows[0]["status"] == "scored"


def test_grading_files_resumes_without_being_told_where(provider, cli):
    for name in "ab":
        Path(f"{name}.json").write_text(json.dumps({"maze": ["@*"], "messages": [{"seat": 0, "text": name}]}))
    answers = iter([JUDGE_ANSWER, Raw(402, "pay"), JUDGE_ANSWER])
    provider.respond = lambda _: next(answers)
    statuses = [
        cli("grade", "a.json", "b.json", "--judge", provider.agent(), "--concurrency", 1).status for _ in range(2)
    ]
    assert (statuses, len(provider.calls)) == ([3, 0], 3)
    assert "played elsewhere" in cli("run", "maze", "--out", next(Path("runs").iterdir())).err
