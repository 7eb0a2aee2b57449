from dataclasses import replace
from itertools import count
from pathlib import Path

import pytest
from support.helpers import ROOT

import teamgap
from teamgap.core.rules.table import Question
from teamgap.registry import environment
from teamgap.reporting.archive import summarise
from teamgap.stats.workflows.diagnosis import Diagnosis
from teamgap.store.reader import Store

QUICK = ("--set", "candidates=1")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("env", "agent", "cause"),
    [
        ("maze", "ref:inept", "competence"),
        ("maze", "ref:muddled", "integration"),
        ("maze", "ref:misaligned", "coordination"),
        ("sharing", "ref:secretive", "sharing"),
    ],
)
def test_a_planted_fault_is_named_and_no_wording_is_recommended(cli, env, agent, cause):
    done = cli("diagnose", env, "-m", agent, "--json", "--max-calls", 2600)
    (row,) = done.rows
    assert (done.status, row["env"], row["cause"]) == (0, env, cause)
    assert row["losses"][cause]["low"] > 0 and row["fix"] in (None, "scripted-opening")


@pytest.mark.slow
def test_a_fix_is_confirmed_on_instances_that_did_not_choose_it(cli):
    done = cli("diagnose", "menu", "-m", "ref:secretive", *QUICK, "--out", "run")
    (row,) = teamgap.Run("run").diagnoses()
    assert (row["cause"], row["fix"]) == ("sharing", "reveal-first") and row["confirmation"]["gain"]["low"] > 0
    episodes = teamgap.Run("run").episodes()
    screened = {each["instance"] for each in episodes if each["condition"] in ("tools", "solo-full")}
    assert row["fresh_instances"] and not screened & set(row["fresh_instances"])
    assert sum(each["calls"] for each in episodes) == row["calls"]
    for text in (done.out, Path("run/report.html").read_text()):
        assert "The cause is sharing" in text and "post every agent" in " ".join(text.split())
    assert done.err.index("at most 5,000 calls") < done.err.index("comparing the team with one agent")


@pytest.mark.slow
def test_a_strong_opener_is_tried_as_a_relay(cli):
    flags = ("-m", "ref:secretive", "--strong", "ref:ideal", "--json")
    (row,) = cli("diagnose", "maze", *flags, "--max-calls", 1500).rows
    gains = {trial["fix"]: trial["gain"]["mean"] for trial in row["tried"]}
    assert gains["team+relay@2"] > 0 and gains["protocol"] == 0


@pytest.mark.parametrize("most", [1, 40, 300])
def test_the_limit_on_calls_holds_against_a_server_that_counts(provider, cli, most):
    done = cli("diagnose", "maze", "-m", provider.agent(), "--set", "max_messages=6", "--max-calls", most, "--json")
    assert done.status == 0 and 0 < len(provider.calls) <= most
    assert done.rows[0]["cause"] == ("competence" if most == 300 else None)


@pytest.mark.slow
def test_too_small_says_how_many_more_and_a_higher_limit_goes_on(cli):
    arguments = ("diagnose", "maze", "-m", "ref:ideal", "--out", "run")
    small = cli(*arguments, "--max-calls", 600)
    assert (
        small.status == 0 and "too small" in small.out and "more tasks would settle it" in " ".join(small.out.split())
    )
    (before,), played = teamgap.Run("run").diagnoses(), teamgap.Run("run").episodes()
    (after,) = cli(*arguments, "--json").rows
    assert (after["outcome"], after["cause"], after["fix"], after["tried"]) == ("no-gap", None, None, [])
    assert after["instances"] == pytest.approx(before["instances"] + before["more_instances"], abs=6)
    assert teamgap.Run("run").episodes()[:40] == played[:40]


@pytest.mark.slow
def test_a_stopped_diagnosis_resumes_to_the_same_answer_and_repeats_no_call(provider, cli):
    from support.provider import Raw, by_hash

    arguments = ("diagnose", "maze", "-m", provider.agent(), "--set", "max_messages=4", "--json")
    (whole,), needed = cli(*arguments, "--out", "whole").rows, len(provider.calls)
    provider.calls.clear()
    provider.respond = lambda call: Raw(402, {"error": "no credit"}) if len(provider.calls) > 50 else by_hash(call)
    stopped = cli(*arguments, "--out", "run")
    assert stopped.status == 3 and stopped.rows[0]["limit"] == "stopped" and stopped.rows[0]["cause"] is None
    provider.respond, provider.calls = by_hash, []
    assert cli(*arguments, "--out", "run").rows == [whole] and len(provider.calls) == needed - 50


def test_a_judge_that_grades_nothing_gives_no_cause_and_ends_early(provider, cli):
    provider.respond = lambda _: "Hm."
    (row,) = cli("diagnose", "maze", "-m", provider.agent(), "--set", "max_messages=2", "--json").rows
    assert (row["outcome"], row["cause"], row["instances"]) == ("missing", None, 12)


def test_the_cost_is_shown_with_no_call_and_no_folder(provider, cli):
    done = cli("diagnose", "-m", provider.agent(options=",price=1/2"), *QUICK, "--dry-run")
    assert [line.split()[0].strip(",") for line in done.out.splitlines() if ": at most " in line] == [
        "maze",
        "sharing",
        "menu",
        "allocation",
    ]
    assert "agents=4 rounds=8" in done.out and "$" in done.out and not provider.calls and not Path("runs").exists()


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (("mase",), "maze"),
        (("maze", "--set", "sise=4"), "size"),
        (("maze", "--strong", "openai:gpt-5.1"), "OPENAI_API_KEY"),
        (("--instances", ROOT / "examples" / "tasks.yaml"), "one environment"),
        (("maze", "--max-calls", 0), "max-calls"),
    ],
)
def test_bad_input_starts_nothing(cli, arguments, named):
    done = cli("diagnose", *arguments, "--out", "run")
    assert done.status == 2 and named in done.err and len(done.err.splitlines()) == 1 and not Path("run").exists()


def secretive_but_for(failing):
    """A model that plays as ref:secretive, and raises on the calls whose numbers are `failing`."""
    script, calls = environment("maze").references["secretive"], count()

    def model(chat):
        if next(calls) in failing:
            raise ConnectionError
        return script(Question(chat))

    return model


@pytest.mark.slow
def test_mended_errors_lose_no_evidence_and_pass_no_limit():
    def diagnosed(failing):
        run = teamgap.diagnose("maze", models=secretive_but_for(failing), judge="reader", max_calls=1500, out="run")
        return run.diagnoses()[0], run.episodes()

    first, _ = diagnosed(range(200, 460, 40))
    second, episodes = diagnosed(())
    assert second["instances"] >= first["instances"] > 16
    assert sum(row["calls"] for row in episodes) == second["calls"] <= 1500
    assert "error" not in {row["status"] for row in episodes}


def test_fixes_that_never_got_a_score_are_not_said_to_fail():
    teamgap.diagnose("maze", models=secretive_but_for(range(553, 10**6)), judge="reader", max_calls=1500, out="run")
    assert "Too many episodes have no score to judge protocol" in Path("run/report.html").read_text()


@pytest.mark.slow
def test_a_lower_limit_or_naming_the_judge_keeps_a_finished_diagnosis(cli):
    arguments = ("diagnose", "hidden-profile", "-m", "ref:secretive", "--set", "rounds=1", "--json", "--out", "run")
    (whole,) = cli(*arguments).rows
    assert whole["fix"] == "reveal-first" and cli(*arguments, "--max-calls", 10).rows == [whole]
    cli("report", "run", "--judge", "reader")
    assert "before the talk (reveal-first)." in Path("run/report.html").read_text()


@pytest.mark.slow
def test_one_teams_confirmation_hides_no_other_teams_ladder():
    teams = ["3*ref:secretive", "ref:ideal+2*ref:secretive"]
    run = teamgap.diagnose("hidden-profile", teams=teams, settings={"rounds": 1}, out="run")
    first, second = (Diagnosis.model_validate(row) for row in run.diagnoses())
    with Store(Path("run")) as store:
        summary = summarise(store)
    overlapping = first.model_copy(update={"fresh_instances": ["0"]})
    summary = replace(summary, diagnoses=[overlapping, second])
    staged = summary.without_confirmations(first.variant, summary.results)
    assert staged == [each for each in summary.results if each.stage != "confirmation"] != summary.results
    as_format_1 = [replace(each, stage="") for each in summary.results if each.stage != "swap"]
    kept = summary.without_confirmations(first.variant, as_format_1)
    assert {each.plan.team for each in kept if each.plan.instance == "0" and len(each.plan.team) > 1} == {second.team}
