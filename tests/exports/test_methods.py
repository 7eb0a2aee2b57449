"""A study's methods are one paragraph. Judges are stand-ins."""

import json

import teamgap

QUIET = {"out": "run", "report": False}


def test_a_game_is_introduced_once_and_its_sweeps_by_what_they_vary():
    experiments = [
        {"sweep": {"size": [4, 5, 6]}},
        {"models": ["ref:ideal", "ref:secretive", "ref:inept"], "pairs": True},
        {"sweep": {"density": [0, 0.1], "split": [0.6, 0.7]}, "n": 2},
        {"settings": {"size": 4, "max_messages": 6}},
        {"settings": {"size": 5, "max_messages": 8}},
    ]
    study = {"env": "maze", "conditions": "team", "models": "ref:ideal", "n": 1, "experiments": experiments}
    text = teamgap.run(study, **QUIET).methods()
    assert text.count("We played") == text.count("maze") == text.count("script") == 1 and "\n" not in text
    for fact in (
        "size=6",
        "We also varied size (4 and 5) on 1 instance each, under the condition team: 2 episodes; ",
        "density (0.0 and 0.1) by split (0.6 and 0.7) on 2 instances each, under the condition team: 8 episodes; ",
        "max_messages and size together (6 with 4 and 8 with 5)",
        "The mixed teams were all ordered pairs of ref:",
    ):
        assert fact in text
    assert "agreement" not in text


def test_the_judges_agreement_and_accuracy_are_the_audits(provider):
    def judge(call):
        moves = [{"direction": "down", "proposed": 1, "accepted": 2}] * (call.model == "eager")
        return json.dumps({"frames": [{}], "moves": moves})

    provider.respond = judge
    run = teamgap.run("maze", models="ref:misaligned", conditions="team", n=4, settings={"density": 0}, **QUIET)
    teamgap.grade(run, judges=[provider.agent(model=name) for name in ("eager", "careful")], times=2, report=False)
    (between,) = (row for row in run.summary() if row["table"] == "Agreement" and "times" not in row["judges"])
    text = run.methods()
    assert f"{between['ICC(2,1)'] + 0:.2f} and undefined between server:careful and server:eager, on 4 team" in text
    assert " and undefined over 2 passes of server:eager, on 4 team games" in text
    assert "server:careful in 100% of 4 and server:eager in 0% of 4." in text and "127.0.0.1" not in text


def test_the_games_that_test_the_judges_count_for_accuracy_and_not_for_agreement(provider):
    provider.respond = lambda _: json.dumps({"frames": [{}], "moves": []})
    run = teamgap.run("maze", models="ref:inept", conditions="solo-full", n=2, **QUIET)
    teamgap.grade(run, judges=[provider.agent(model=name) for name in ("one", "other")], references=1, report=False)
    text = run.methods()
    assert "server:other, on 2 solo games. On scripted games" in text and "team game" not in text


def test_their_agreement_on_what_prose_means(provider):
    def judge(call):
        return json.dumps({"defection": [1] * (call.model == "eager"), "conditional": []})

    provider.respond = judge
    run = teamgap.run("sharing", conditions="team", n=1, settings={"agents": 2, "rounds": 2}, **QUIET)
    teamgap.grade(run, judges=[provider.agent(model=name) for name in ("eager", "careful")], report=False)
    assert "two gradings by server:careful and server:eager agreed on 88% of 8 labels (kappa -0.07)." in run.methods()
