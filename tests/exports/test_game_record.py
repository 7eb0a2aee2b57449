"""Every game's score, worked out again from its exported row alone. No game's code is used here."""

import json
import re
from collections import Counter
from itertools import product
from statistics import fmean

import pytest
from support import recomputed
from support.provider import JUDGE_ANSWER

import teamgap


@pytest.fixture
def exported(cli):
    def play(env, models, conditions="team", **options):
        options = {"n": 2, "pairs": False} | options
        teamgap.run({"env": env, "models": models, "conditions": conditions, **options}, out="run", report=False)
        return cli("export", "run", "--what", "transcripts").rows

    return play


def notes(row, kind):
    return [note["data"] for note in row["notes"] if note["kind"] == kind]


def progress(grid, directions):
    return recomputed.progress(grid, recomputed.route_of(grid, directions))


def test_a_maze_from_its_grid_and_the_moves_that_both_wrote(exported):
    rows = exported("maze", ["ref:ideal", "ref:secretive"], settings={"moves": "declared"}, n=3)
    for row in rows:
        agreed, proposed = [], []
        for message in row["messages"]:
            move = re.findall(r"^MOVE: (\w+)$", message["text"], re.MULTILINE)
            agreed, proposed = (agreed + move, []) if move == proposed else (agreed, move)
        assert row["score"] == pytest.approx(progress(row["instance_data"]["grid"], agreed))
    assert len({row["score"] for row in rows}) > 1


def test_a_maze_from_what_its_judge_read_in_the_pass_that_counts(provider):
    run = teamgap.run("maze", conditions="solo-full", n=1, out="run", report=False)
    (by_rule,) = run.transcripts()
    (y, x), (next_y, next_x) = by_rule["grade_detail"]["route"][:2]
    first = next(name for name, step in recomputed.STEPS.items() if step == (next_y - y, next_x - x))
    answers = iter([*["No idea."] * 3, json.dumps({"frames": [{}], "moves": [{"direction": first}]})])
    provider.respond = lambda _: next(answers)
    teamgap.grade(run, judges=provider.agent(), times=2, concurrency=1, report=False)
    (row,) = run.transcripts(judge="server:stand-in")
    read = [move["direction"] for move in json.loads(row["judge_replies"][-1])["moves"]]
    assert 0 < row["score"] == pytest.approx(progress(row["instance_data"]["grid"], read))
    assert by_rule["judge_replies"] == []


def test_a_fork_that_repeats_its_parent_has_what_the_judge_read_there(provider):
    provider.respond = lambda _: JUDGE_ANSWER
    run = teamgap.run("maze", conditions="team", n=1, judge=provider.agent(), out="run", report=False)
    teamgap.fork(run, at=1000, seats={0: "ref:secretive"}, report=False)
    assert [row["judge_replies"] for row in run.transcripts()] == [[JUDGE_ANSWER]] * 3 and len(provider.calls) == 1


def test_sharing_from_its_sends_submits_and_thoughts(exported):
    rows = exported("sharing", ["ref:ideal", "ref:ideal,noise=0.5"], settings={"agents": 3, "rounds": 4})
    ideal = {row["instance"]: row["metrics"]["tasks"] for row in rows if set(row["team"]) == {"ref:ideal"}}
    for row in rows:
        turns, economy = notes(row, "turn"), row["instance_data"]
        held, done = [set(pieces) for pieces in economy["holdings"]], Counter()
        for turn in turns:
            for _, receiver, piece, _ in turn["deliveries"]:
                held[receiver].add(piece)
            done[turn["seat"]] += len(turn["submitted"])
            assert done[turn["seat"]] <= sum(held[turn["seat"]] >= set(task) for task in economy["tasks"][turn["seat"]])
        tasks, metrics, detail = done.total(), row["metrics"], row["grade_detail"]
        assert row["score"] == tasks / sum(detail["ideal_by_round"]) == tasks / ideal[row["instance"]]
        assert metrics["paper_score"] == tasks / sum(detail["perfect_by_round"])
        if tasks:
            gaps = sum(abs(done[one] - done[other]) for one, other in product(range(3), repeat=2))
            assert metrics["gini"] == pytest.approx(gaps / (2 * 3 * tasks))
            assert metrics["messages_per_task"] == len(row["messages"]) / tasks
        assert metrics["thoughts"] == sum(bool(turn["thoughts"].strip()) for turn in turns)
        assert [turn["round"] for turn in turns] == sorted([1, 2, 3, 4] * 3)
        assert [(each["event"], each["seat"]) for each in row["replies"]] == [(t["reply"], t["seat"]) for t in turns]
    assert len({row["score"] for row in rows}) > 1


@pytest.mark.slow
@pytest.mark.parametrize("env", ["menu", "menu-semantic", "allocation"])
def test_a_deliberation_from_its_views_and_its_decision(exported, env):
    rows = exported(env, ["ref:ideal", "ref:secretive"], settings={"rounds": 2, "candidates": 1})
    for row in rows:
        expected = recomputed.deliberation(row)
        assert row["score"] == pytest.approx(expected["score"], abs=1e-6)
        assert row["metrics"]["valid"] == expected["valid"]
        assert all({"seat", "round", "proposal", "accepts"} <= move.keys() for move in notes(row, "move"))
        assert notes(row, "move") and "own view, no talk" in row["baselines"]
    assert len({row["score"] for row in rows}) > 1


def test_a_hidden_profile_from_its_votes(exported):
    rows = exported("hidden-profile", ["ref:ideal", "ref:secretive"], settings={"rounds": 1})
    for row in rows:
        answer = row["instance_data"]["answer"]
        before, after = (fmean(vote == answer for vote in each["votes"]) for each in notes(row, "votes"))
        assert (row["metrics"]["before"], row["score"], row["metrics"]["majority"]) == (before, after, after > 0.5)
        assert sum(reply["step"] == "vote" for reply in row["replies"]) == 2 * len(row["team"])
    assert len({row["score"] for row in rows}) > 1
