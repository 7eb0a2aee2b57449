import json
from pathlib import Path

from support.provider import JUDGE_ANSWER, Raw

import teamgap
from teamgap.registry import environment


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


def test_reference_games_are_only_in_the_audit_until_the_user_asks_for_one(provider, cli):
    provider.respond = lambda _: JUDGE_ANSWER
    play = ("run", "maze", "-c", "team", "-n", 1, "--out", "run", "--no-report")
    cli(*play, "-m", "ref:secretive")
    run = teamgap.Run("run")

    def outside_the_audit():
        tables = [row for row in run.summary() if row.get("section") != "Grader audit"]
        return run.episodes(), tables, run.methods(), Path("run/study.yaml").read_text()

    before = outside_the_audit()
    assert cli("grade", "run", "--judge", provider.agent(), "--references", 1).status == 0
    assert outside_the_audit() == before and ">1 episode" in Path("run/report.html").read_text()
    (accuracy,) = (row for row in run.summary() if row["table"] == "Accuracy on reference dialogues")
    assert accuracy["episodes"] == len(environment("maze").references)
    cli(*play, "-m", "ref:ideal")
    assert [(row["team"][0], row["stage"]) for row in run.episodes()] == [("ref:secretive", None), ("ref:ideal", None)]
