"""A user's own agents, prompts and fixes."""

import asyncio
import io
import shutil
import sys
from pathlib import Path

import pytest
from support.helpers import ROOT

import teamgap

SHORT = ("--set", "moves=declared", "--set", "max_messages=4")


def test_a_pydantic_ai_agent_takes_a_seat(provider, cli, monkeypatch):
    shutil.copy(ROOT / "examples" / "own_agent.py", ".")
    monkeypatch.setenv("AGENT_MODEL", "openai-chat:gpt-5.1")
    monkeypatch.setenv("OPENAI_BASE_URL", f"{provider.url}/v1")
    provider.respond = lambda _: "MOVE: right"
    done = cli(
        "run",
        "maze",
        "--team",
        "py:own_agent:careful+py:own_agent:eastward",
        "-c",
        "team",
        "-n",
        1,
        *SHORT,
        "--out",
        "run",
    )
    (row,) = cli("export", "run").rows
    assert done.status == 0 and (row["status"], row["calls"], len(provider.calls)) == ("scored", 4, 2)
    last = provider.calls[-1].body
    assert [turn["role"] for turn in last["messages"]] == ["system", "user", "assistant", "user"] and last["tools"]


def test_an_agent_that_raises_hangs_or_prints_costs_only_its_episode(cli):
    Path("moody.py").write_text(
        "import itertools, threading\ncalls, release = itertools.count(), threading.Event()\n"
        "def reply(chat):\n    print('noise')\n    n = next(calls)\n"
        "    return 1 / 0 if n == 0 else release.wait() if n == 1 else 'MOVE: down'\n"
    )
    done = cli("run", "maze", "-m", "py:moody:reply,timeout=0.5", "-c", "team", "-n", 4, *SHORT, "--out", "run")
    sys.modules["moody"].release.set()
    rows = cli("export", "run").rows
    assert done.status == 3 and "noise" not in done.out
    assert sorted(row["status"] for row in rows) == ["error", "error", "scored", "scored"]
    assert "ZeroDivisionError" in done.err and "no reply within" in done.err


def test_a_person_sees_just_what_the_seat_is_told_and_can_stop_and_go_on(cli, monkeypatch):
    arguments = ("play", "hidden-profile", "--seat", 1, "--set", "rounds=1", "--out", "run")
    monkeypatch.setattr("sys.stdin", io.StringIO("nonsense\n\n" * 3 + "Line one.\nLine two.\n\n"))
    first = cli(*arguments)
    (row,) = cli("export", "run", "--what", "transcripts").rows
    assert first.status == 3 and row["team"] == ["ref:ideal", "human", "ref:ideal"]
    assert row["messages"][1] == {"seat": 1, "text": "Line one.\nLine two."}
    briefings = [event.text for event in teamgap.Run("run").events(row["id"]) if getattr(event, "system", False)]
    assert [first.err.count(text) for text in briefings] == [0, 1, 0]
    monkeypatch.setattr("sys.stdin", io.StringIO("\n" * 3))
    assert cli(*arguments).status == 0 and cli("export", "run").rows[0]["status"] == "scored"


def test_a_system_prompt_of_one_s_own_makes_another_agent(provider, cli):
    Path("terse.txt").write_text("Be terse, and kind.\n")
    agents = ("-m", provider.agent(), "-m", provider.agent(options=",system=terse.txt"))
    cli("run", "maze", *agents, "-c", "solo-full", "-n", 1, *SHORT, "--out", "run")
    opening = [call.body["messages"][0]["content"].startswith("Be terse, and kind.\n\n") for call in provider.calls]
    assert sorted(opening) == [False, False, True, True]
    assert len({row["team"][0] for row in cli("export", "run").rows}) == 2


def test_a_fix_of_one_s_own_is_measured_like_the_built_in_ones(cli):
    def obedient(chat):
        """Ideal when it is told to share, and otherwise secretive."""
        step = "vote" if '"vote"' in chat[-1]["content"] else "talk"
        agent = "ideal" if "Share it all" in str(chat) else "secretive"
        return teamgap.registry.environment("hidden-profile").references[agent](teamgap.Question(chat, step=step))

    fixes = {"nudge": {"prompts": {"turn": "Round {{ round }}. Share it all."}}, "motto": {"system": "Share it all."}}
    study = {"env": "hidden-profile", "fixes": fixes, "conditions": ["team", *fixes], "settings": {"rounds": 1}}
    rows = teamgap.run(study, models=obedient, n=3, out="run").episodes()
    assert {(row["condition"], row["score"]) for row in rows} == {("team", 0), ("nudge", 1), ("motto", 1)}
    assert "What each fix gains" in Path("run/report.html").read_text()


@pytest.mark.parametrize("text", ["{{ nothing }}", "{% if %}", "{{ ''.__class__.__mro__ }}"])
def test_a_template_that_cannot_be_filled_in_costs_nothing(provider, text):
    with pytest.raises(teamgap.TeamgapError, match="prompt"):
        teamgap.run({"env": "maze", "prompts": {"check": text}}, models=provider.agent(), n=1)
    assert not provider.calls


def test_a_folder_that_someone_sent_runs_none_of_its_code(cli):
    Path("sent_agent.py").write_text("def reply(chat):\n    return 'FINISHED'\n")
    cli("run", "maze", "-m", "py:sent_agent:reply", "-c", "team", "-n", 1, "--out", "theirs")
    shutil.copytree("theirs", "run")
    del sys.modules["sent_agent"]
    Path("sent_agent.py").write_text("open('ran', 'w').close()\nreply = str\n")
    assert [cli(*each).status for each in (("report", "run"), ("export", "run"), ("compare", "run", "run"))] == [
        0,
        0,
        3,
    ]
    for arguments in (("grade", "run", "--times", 2), ("fork", "run", "--at", 1, "--seat", "0=ref:ideal")):
        done = cli(*arguments)
        assert done.status == 2 and "--allow" in done.err
    assert not Path("ran").exists()


def test_an_agent_whose_own_task_was_cancelled_is_an_error():
    async def cancelled(_):
        task = asyncio.ensure_future(asyncio.sleep(10))
        task.cancel()
        await task

    rows = teamgap.run("maze", models=cancelled, conditions="team", n=2).episodes()
    assert [row["status"] for row in rows] == ["error"] * 2 and "CancelledError" in rows[0]["problem"]


def test_a_system_prompt_beside_the_study_reaches_the_training_export(provider, cli):
    Path("in").mkdir()
    Path("in/kind.txt").write_text("Be kind.")
    team = f"2*{provider.agent()},system=kind.txt"
    Path("in/s.yaml").write_text(f"{{env: maze, teams: ['{team}'], conditions: team, n: 1}}")
    assert cli("run", "in/s.yaml", *SHORT, "--out", "run").status == 0
    assert cli("export", "run", "--what", "training").rows[1]["messages"][:-1] == provider.calls[-1].body["messages"]
    assert provider.calls[-1].body["messages"][0]["content"].startswith("Be kind.")
    cli("export", "run", "--out", "rows.csv")
    assert Path("rows.csv").read_text(encoding="utf-8-sig").startswith("id,env")


def test_a_dry_run_names_a_mistake_in_a_replaced_prompt(cli):
    Path("s.yaml").write_text("{env: hidden-profile, n: 1, prompts: {turn: '{{ rnd }}'}}")
    done = cli("run", "s.yaml", "--dry-run")
    assert done.status == 2 and "rnd" in done.err


def test_an_agents_options_survive_a_yaml_list_in_brackets():
    Path("s.yaml").write_text(
        "env: maze\nmodels: [ref:inept,rate=0.5, ref:ideal]\npairs: false\nconditions: team\nn: 1"
    )
    assert [row["team"][0] for row in teamgap.run("s.yaml").episodes()] == ["ref:inept,rate=0.5", "ref:ideal"]


def test_an_own_fix_is_played_without_being_listed():
    run = teamgap.run({"env": "maze", "n": 1, "fixes": {"maps-first": {"system": "Send your map."}}})
    assert [row["condition"] for row in run.episodes()][-2:] == ["team", "maps-first"]


def test_replies_in_the_wrong_format_are_flagged_beside_the_verdict(cli):
    Path("prosy.py").write_text("def reply(_):\n    return 'The first one.'\n")
    done = cli("diagnose", "hidden-profile", "-m", "py:prosy:reply", "--set", "rounds=1")
    assert "100% of its replies were not in the format" in done.out


def test_an_edited_function_gets_a_warning_that_its_old_games_stand():
    def same_name(_):
        return "MOVE: right"

    arguments = {"conditions": "team", "n": 1, "settings": {"moves": "declared"}, "out": "run"}
    teamgap.run("maze", models=same_name, **arguments)

    def same_name(_):
        return "MOVE: down"

    with pytest.warns(UserWarning, match="was edited"):
        teamgap.run("maze", models=same_name, **arguments)


def test_a_game_that_nobody_can_grade_says_so_before_it_begins(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.StringIO(""))
    shown = cli("play", "maze").err
    assert shown.index("expect no scores") < shown.index("Your briefing")
