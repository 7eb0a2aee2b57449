"""Diagnoses of a game in which a function gives each episode its score, at one call an episode."""

from collections import Counter
from dataclasses import replace
from pathlib import Path
from random import Random

import pytest

import teamgap
from teamgap.experiment.sampling import Account
from teamgap.stats.sequential import looked_interval
from teamgap.stats.workflows.diagnosis import Diagnosis
from teamgap.workflows.diagnose.procedure import Inquiry, diagnosis_of

RUNGS = {(1, "full"): "solo-full", (1, "pooled"): "solo-split", (2, "pooled"): "team-pooled", (2, "own"): "team"}


class Fixed(teamgap.Settings):
    fix: str = ""


class Numbered(teamgap.Instance):
    number: int


def play(table, instance, settings):
    score = yield from table.ask(0, f"{settings.fix or RUNGS[len(table.seats), table.sight]} {instance.number}")
    table.note("score", score=float(score))


GAME = teamgap.Environment(
    name="scored",
    version=1,
    about="Say your score.",
    settings=Fixed,
    instance=Numbered,
    load=lambda path: {line: Numbered(number=int(line)) for line in path.read_text().split()},
    play=play,
    grade=lambda game: teamgap.Grade(next(iter(game.notes("score")))[1]["score"]),
    conditions=teamgap.LADDER | {name: teamgap.Condition(name, settings={"fix": name}) for name in ("good", "idle")},
)


def diagnose(score, max_calls=5000, size=200):
    """Return the diagnosis and the episodes. `score` takes a condition and an instance's number."""

    def model(messages):
        condition, number = messages[-1]["content"].split()
        return str(score(condition, int(number)))

    Path("instances").write_text(" ".join(map(str, range(size))))
    # One call at a time, since a score may be drawn from one generator in the order of the calls.
    options = {"max_calls": max_calls, "concurrency": 1, "out": "run", "report": False}
    run = teamgap.diagnose(GAME, models=model, instances="instances", **options)
    return Diagnosis.model_validate(run.diagnoses()[0]), run.episodes()


def secretive(condition, number):
    return 0.2 if condition in ("team", "idle") else 1


def instances_of(episodes, *stages):
    return {int(each["instance"]) for each in episodes if each["stage"] in stages}


@pytest.mark.parametrize("size", [12, 20, 200])
def test_a_confirmation_takes_fresh_plays_from_the_end_of_a_file(size):
    found, episodes = diagnose(secretive, size=size)
    assert instances_of(episodes, "ladder", "screening") == set(range(12))
    assert instances_of(episodes, "confirmation") == set(range(size - 12, size))
    assert {each["repeat"] for each in episodes if each["stage"] == "confirmation"} == {1000}
    assert (found.fix, found.limit) == ("good", None)


@pytest.mark.parametrize(("size", "is_stricter"), [(16, True), (200, False)])
def test_a_team_that_never_varies_must_pass_a_stricter_test_on_instances_that_chose_its_fix(size, is_stricter):
    def score(condition, number):
        return (0.8, 1)[number % 2] if condition == "good" else secretive(condition, number)

    found, _ = diagnose(score, size=size)
    gains = [0.8, 0.6] * (found.confirmation.gain.instances // 2)
    share = len(found.tried) if is_stricter else 1
    level = found.attempts[0].looks.level(0.025 / share)
    assert found.confirmation.gain.high == pytest.approx(looked_interval(gains, level).high)


def test_a_fix_that_a_tiny_limit_could_not_see_is_found_with_a_larger_one():
    def late(condition, number):
        return 0.2 if condition == "good" and number < 3 else secretive(condition, number)

    small, _ = diagnose(late, max_calls=12 * 4 + 3 * 3)
    assert (small.cause, small.screened, small.fix, small.limit) == ("sharing", 3, None, "calls")
    large, _ = diagnose(late)
    assert large.fix == "good"
    assert diagnose(late, max_calls=small.calls)[0] == large


def test_attempts_outlive_a_command_that_tries_no_fix(monkeypatch):
    first, _ = diagnose(secretive)
    monkeypatch.setattr("teamgap.experiment.subject.Subject.fixes", lambda subject: {})
    second, _ = diagnose(secretive)
    assert not second.tried and first.attempts
    assert (second.attempts, second.fresh_instances) == (first.attempts, first.fresh_instances)


def test_a_gap_that_is_not_placed_still_gets_fixes_tried():
    def score(condition, number):
        lower_rungs = ("solo-split", "team-pooled", "team")[number % 3 :]
        return 0.2 if condition in (*lower_rungs, "idle") else 1

    found, _ = diagnose(score, size=12)
    assert (found.outcome, found.team_loss) == ("unplaced", "shown")
    gains = {each.fix: each.gain.mean for each in found.tried}
    assert (gains["good"], gains["idle"]) == pytest.approx((0.8, 0))


def test_a_settled_rung_is_no_longer_played():
    def score(condition, number):
        return (0.2, 1)[number % 2] if condition == "solo-full" else 0.6

    found, episodes = diagnose(score, max_calls=220)
    played = Counter(each["condition"] for each in episodes)
    assert played["team-pooled"] == found.losses["sharing"].instances < played["team"] == found.instances
    assert (found.team_loss, found.limit) == ("open", "calls")


@pytest.mark.parametrize(("limit", "max_calls"), [(None, 5000), ("calls", 300)])
def test_a_diagnosis_of_format_1_stands_if_it_is_finished_or_has_no_more_calls(limit, max_calls):
    earlier = Diagnosis(env="e", team=("a", "a"), variant="e", instances=12, calls=300, limit=limit)
    with pytest.raises(StopIteration) as end:
        next(diagnosis_of(Inquiry(None, None, Account(max_calls, earlier.calls), earlier=earlier), None, None))
    assert end.value.value is earlier


def test_a_small_file_is_gone_through_again_while_the_ladder_is_open():
    rng = Random(0)

    def score(condition, number):
        return float(rng.random() < (0.55 if condition in ("team", "idle") else 0.95))

    found, episodes = diagnose(score, size=14)
    assert (found.cause, found.instances, found.gap.instances) == ("sharing", 14, 14)
    assert any(each["repeat"] for each in episodes if each["stage"] == "ladder")


def test_a_fix_is_not_dropped_before_the_team_has_lost_enough_games_to_show_it():
    def score(condition, number):
        return 0 if number >= 8 and condition in ("team", "idle") else 1

    assert diagnose(score)[0].fix == "good"


def play_in_turn(table, instance, settings):
    said = []
    for seat in table.seats:
        said.append((yield from table.ask(seat, f"{table.sight} {len(table.seats)} {instance.number}")))
    table.note("score", score=float("slip" not in said))


def sound(messages):
    return "fine"


@pytest.mark.parametrize("seat", [0, 1])
def test_the_member_of_a_mixed_team_that_loses_a_game_is_named(seat):
    rng = Random(0)

    def careless(messages):
        return "slip" if messages[-1]["content"].startswith("own 2") and rng.random() < 0.7 else "fine"

    Path("instances").write_text(" ".join(map(str, range(20))))
    team = [sound, sound]
    team[seat] = careless
    game = replace(GAME, play=play_in_turn, conditions=teamgap.LADDER)
    run = teamgap.diagnose(game, teams=[team], instances="instances", concurrency=1, out="run", report=False)
    (found,) = run.diagnoses()
    assert found["seat"] == seat and "careless" in found["seats"][0]["name"]
    assert "The member to mend is" in Path(teamgap.report(run)).read_text()


@pytest.mark.parametrize(("max_calls", "is_cut_short"), [(100, True), (200, False)])
def test_a_fix_is_cut_short_only_if_the_calls_ran_out_before_its_test_could_rule(max_calls, is_cut_short):
    def worse_on_fresh_plays(condition, number):
        return 0 if condition == "good" and number >= 100 else secretive(condition, number)

    found, _ = diagnose(worse_on_fresh_plays, max_calls)
    assert (found.fix, found.confirmation.fix, found.confirmation.is_cut_short) == (None, "good", is_cut_short)
