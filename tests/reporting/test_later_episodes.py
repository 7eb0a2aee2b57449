"""What joins a run after its diagnosis changes none of the tables that the verdict rests on."""

import shutil

import pytest

import teamgap

pytestmark = pytest.mark.slow
SCRIPTED = {"models": "ref:secretive", "settings": {"rounds": 1}, "out": "run", "report": False}


def evidence(run, section="hidden-profile rounds=1"):
    tables = {}
    for row in run.summary():
        if row.get("section") == section:
            tables.setdefault(row["table"], []).append(row)
    return tables


def test_forks_references_and_further_games_leave_the_scores_and_the_losses():
    run = teamgap.diagnose("hidden-profile", **SCRIPTED)
    rows, before = run.episodes(), evidence(run)
    assert any(row["stage"] == "confirmation" for row in rows) and "Scores" in before

    teamgap.grade(run, references=1, report=False)
    assert evidence(run) == before

    # The fork of a confirmation's game is no confirmation itself.
    parent = next(row for row in rows if (row["stage"], row["condition"]) == ("confirmation", "team"))
    teamgap.fork(run, parent["id"], at=1, say="Hello", report=False)
    assert evidence(run).keys() > before.keys()
    teamgap.fork(run, at=1, seats={0: "ref:ideal"}, report=False)
    shutil.copytree("run", "copy")
    kept = [title for title in before if title.startswith(("Scores", "Loss", "Fix"))]
    for forked in (run, teamgap.merge("run", "copy", out="merged", report=False)):
        after = evidence(forked)
        assert all([row | {"run": "run"} for row in after[title]] == before[title] for title in kept), kept
        assert not any("may be narrow" in row.get("warning", "") for row in forked.summary())

    teamgap.run("hidden-profile", conditions="team", n=1, **SCRIPTED | {"models": "ref:ideal"})
    assert evidence(run) == before
    assert "ref:ideal" in str(evidence(run, "hidden-profile rounds=1: with later episodes")["Scores"])
    assert any("may be narrow" in row.get("warning", "") for row in run.summary())
