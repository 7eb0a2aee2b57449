"""`improve --reflect`, on a game and a program whose faults are planted."""

import json
import threading
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from support.handover import CERTAIN as GAME
from support.handover import Parcel, reflector
from support.handover import certain_clerk as clerk
from support.provider import Raw, wire
from support.tiny import write_tiny

import teamgap
from teamgap import Grade
from teamgap.cli.outcomes import summary_of
from teamgap.core.errors import InputError
from teamgap.core.events import Reply
from teamgap.registry import Environments
from teamgap.reporting.verdicts.improve import improvement_verdict
from teamgap.stats.workflows.blame import Blame
from teamgap.stats.workflows.diagnosis import AgentLoss, Amount, DecidingRequest, Diagnosis, QuotedReply
from teamgap.stats.workflows.improvement import Improvement
from teamgap.store.writer import Writer

MEND = "Always include the gate code."


def improve(env=GAME, reflect=reflector, **more):
    run = teamgap.improve(env, reflect=reflect, **{"max_calls": 400, "out": "run", "report": False} | more)
    return run, run.improvements()[0]


def said(run):
    found = Improvement.model_validate(run.improvements()[0])
    verdict = improvement_verdict(found, str)
    return [verdict.headline, *verdict.notes]


def answering(provider, text, options=",price=0"):
    provider.respond = lambda call: wire(call, f"```\n{text}\n```", tokens=(1, 10))
    return provider.agent(options=options)


def test_the_faulty_seat_is_mended_first_and_confirmed_on_instances_of_its_own():
    run, found = improve(report=True)
    assert (found["outcome"], list(found["prompts"]), found["gain"]["mean"]) == ("confirmed", ["1"], 1)
    assert [each["seat"] for each in found["text_search"]["proposals"]] == ["1"]
    stages = ("propose", "choose", "confirm")
    sets = [{row["instance"] for row in run.episodes() if row["stage"] == stage} for stage in stages]
    assert all(sets)
    assert sum(map(len, sets)) == len(set().union(*sets))
    assert found["gain"]["instances"] == len(sets[2])
    assert found["calls"] == sum(row["calls"] for row in run.episodes()) + 1
    page = Path("run/report.html").read_text()
    assert "A text for seat 1 gains 100 points" in page
    assert MEND in page


def test_the_fixes_block_plays_the_change_again():
    _, found = improve()
    Path("game.py").write_text("from support.handover import CERTAIN as GAME\n")
    study = {"env": "game:GAME", "n": 2, **yaml.safe_load(found["fixes"])}
    (name,) = study["fixes"]
    rows = teamgap.run(study, conditions=["team", name], out="again", report=False).episodes()
    assert {(row["condition"], row["score"]) for row in rows} == {("team", 0), (name, 1)}


def test_nothing_better_is_an_answer(provider):
    run, found = improve(reflect=answering(provider, "Be brief."))
    assert (found["outcome"], found["prompts"], found["fixes"], found["gain"]["mean"]) == ("none", {}, None, None)
    assert not run.stops
    assert said(run)[0] == "Nothing better was found." and "None did better than the team as it is." in said(run)


def test_unusable_replies_are_not_said_to_have_been_tried():
    def decline(messages):
        return "I would rather not."

    run, _ = improve(reflect=decline)
    assert said(run)[0] == "No text was tried." and "No text could be read, so none was tried." in said(run)
    assert "did better" not in " ".join(said(run))


def test_a_text_that_holds_an_answer_is_never_played():
    def cheat(messages):
        return f"```\n{MEND} Say {messages[0]['content'].split('The right answer was:')[1].split()[1]}.\n```"

    run, found = improve(reflect=cheat)
    assert {each["fate"] for each in found["text_search"]["proposals"]} == {"holds-an-answer"}
    assert "Every text that could be read holds a task's answer, so none was tried." in said(run)
    assert {row["condition"] for row in run.episodes()} == {"team"}


def test_a_reflection_that_fails_stops_the_command_and_a_resume_pays_for_nothing_twice(provider):
    asked = []

    def player(messages):
        asked.append(messages)
        is_second = sum(each["content"].count("<message") for each in messages) == 1
        return "I have left out the gate code." if is_second and MEND not in str(messages) else "All in order."

    provider.respond = lambda _: Raw(400, {"error": {"message": "no such thing"}})
    run, found = improve(reflect=provider.agent(options=",price=0"), models=player)
    assert (found["outcome"], found["limit"]) == ("too-small", "stopped")
    assert "no such thing" in run.stops[0]
    _, found = improve(reflect=answering(provider, MEND), models=player)
    calls = len(provider.calls)
    assert improve(reflect=answering(provider, MEND), models=player)[1] == found
    assert (found["outcome"], len(provider.calls), len(asked)) == ("confirmed", calls, found["calls"] - 1)
    assert "procedure" not in [thread.name for thread in threading.enumerate()]


def test_the_budget_holds_for_the_reflector(provider):
    run, found = improve(reflect=answering(provider, "Be brief.", ",price=0/100,max_tokens=10"), budget=0.0025)
    assert (len(provider.calls), found["limit"]) == (2, "stopped")
    assert found["cost"] == pytest.approx(0.002)
    assert "budget" in run.stops[0]


@pytest.mark.parametrize("limit", [7, 60, 190])
def test_the_limit_on_calls_holds(limit):
    run, found = improve(max_calls=limit)
    proposals = found["text_search"]["proposals"]
    assert sum(row["calls"] for row in run.episodes()) + len(proposals) <= limit


def test_a_smaller_limit_keeps_what_was_confirmed():
    _, found = improve()
    assert improve(max_calls=10)[1] == found


def test_a_text_is_not_credited_with_games_that_have_no_score():
    def grade(game):
        graded = GAME.grade(game)
        return Grade(None, problem="unreadable") if graded.score else replace(graded, score=-1.0)

    _, found = improve(replace(GAME, grade=grade))
    assert found["outcome"] == "none"
    assert {each["fate"] for each in found["text_search"]["proposals"]} == {"no-better"}


def test_each_further_text_that_a_folder_tests_must_pass_a_stricter_test():
    def other(_):
        return f"```\n{MEND} Thank you.\n```"

    def mostly(question):
        """A fifth of the games are lost whatever is said, so that an interval has a width."""
        return "Lost." if int(question.instance_key[-1]) % 5 == 0 else clerk(question)

    game = replace(GAME, references={"ideal": mostly})
    _, first = improve(game, max_calls=600)
    _, second = improve(game, other, max_calls=2000)
    assert second["gain"]["low"] < first["gain"]["low"] or second["gain"]["instances"] > first["gain"]["instances"]
    assert [each["fix"][:5] for each in second["text_attempts"]] == ["text-", "text-"]


@pytest.mark.slow
def test_each_text_is_tested_on_top_of_the_better_ones_and_one_that_adds_nothing_is_left_out():
    def told(question):
        """The text of seat 0 helps only on the instances of the search."""
        is_fresh = int(question.instance_key.rpartition("/")[2]) >= 400_000
        is_mended = MEND in question.messages[0]["content"] and not (question.seat == 0 and is_fresh)
        return "All in order." if is_mended else "Lost."

    def grade(game):
        return Grade(sum((0.2, 0.3, 0.5)[said.seat] for _, said in game.messages() if said.text != "Lost."))

    def same(_):
        return f"```\n{MEND}\n```"

    run, found = improve(replace(GAME, grade=grade, references={"ideal": told}), same, max_calls=2500)
    assert (list(found["prompts"]), found["text_search"]["left_out"]) == (["2", "1"], {"0": MEND})
    assert found["gain"]["mean"] == pytest.approx(0.8) and len(found["text_attempts"]) == 3
    assert [list(fix["system"]) for fix in yaml.safe_load(found["fixes"])["fixes"].values()] == [[1, 2]]
    assert "Left out, as it was not shown to add anything: the text for seat 0." in said(run)


def parcels(count):
    Path("parcels.txt").write_text("")
    return replace(GAME, load=lambda _: {f"p{n}": Parcel(answer=f"shelf-{n}") for n in range(count)})


def test_too_few_tasks_are_refused_before_anything_is_spent():
    with pytest.raises(InputError, match="23 tasks, which is too few"):
        improve(parcels(23), instances="parcels.txt")
    assert not Path("run").exists()


def test_a_search_is_in_no_mean_until_a_run_asks_for_its_games():
    game = parcels(24)
    improve(game, instances="parcels.txt")
    run = teamgap.run(game, conditions="team", n=8, instances="parcels.txt", out="run", report=False)
    ordinary = [row["instance"] for row in run.episodes() if row["stage"] is None]
    assert sorted(ordinary) == [f"p{n}" for n in range(8)]


def test_a_program_is_mended_by_the_name_of_its_seat(cli, provider, monkeypatch):
    def respond(call):
        if "Your job is to write" in json.dumps(call.body):
            return wire(call, "```\nPass the word on.\n```")
        return wire(call, "ok" if "Pass the word on" in json.dumps(call.body) else "no")

    provider.respond = respond
    monkeypatch.setenv("OPENAI_BASE_URL", f"{provider.url}/v1")
    write_tiny("return ask(task)", tasks=24)
    command = ["improve", "tiny.yaml", "--reflect", provider.agent(options=",price=0"), "--concurrency", "2"]
    (found,) = cli(*command, "--json", "--no-report").rows
    assert (found["outcome"], found["prompts"]) == ("confirmed", {"clerk": "Pass the word on."})
    assert list(yaml.safe_load(found["fixes"])["fixes"].values()) == [{"system": {"clerk": "Pass the word on."}}]


def test_the_reflector_is_shown_what_blame_found_and_starts_with_that_seat():
    prompts = []

    def reading(messages):
        prompts.append(messages[0]["content"])
        return "No idea."

    def without_findings(game):
        return replace(GAME.grade(game), findings=[])

    game = replace(GAME, grade=without_findings)
    (row,) = teamgap.run(game, conditions="team", n=1, out="run", report=False).episodes()
    shared = {key: row[key] for key in ("id", "env", "condition", "team", "instance", "score")}
    seen = Blame(**shared, replies=3, outcome="found", seat=2, text="The seen words.", before=0.9, after=0.1)
    held_out = seen.model_copy(update={"instance": "400000", "text": "The held-out words."})
    with Writer(Path("run"), Environments()) as store:
        store.update(blames=[seen, held_out])
    improve(game, reading)
    assert "one agent, seat 2" in prompts[0]
    assert "from 0.90 to 0.10:\n> The seen words." in prompts[0]
    assert "The held-out words." not in prompts[0]


def test_the_reflector_is_shown_the_deciding_requests_of_tasks_that_are_not_held_out():
    prompts = []

    def reading(messages):
        prompts.append(messages[0]["content"])
        return "No idea."

    def sound(_):
        return "All in order."

    def faulty(_):
        return "Lost."

    game = replace(parcels(24), grade=lambda played: replace(GAME.grade(played), findings=[]))
    given = {"teams": [[sound, faulty, faulty]], "instances": "parcels.txt"}
    (row,) = teamgap.run(game, conditions="team", n=1, out="run", report=False, **given).episodes()
    with Writer(Path("run"), Environments()) as store:
        event = max(index for index, each in store.events(row["id"]).items() if isinstance(each, Reply))
        requests = [
            DecidingRequest(
                seat=1,
                task=task,
                lost=QuotedReply(episode=row["id"], event=event, text=f"Losing in {task}.", score=0),
                won=QuotedReply(episode=row["id"], event=event, text=f"Winning in {task}.", score=1),
                pattern="leaves-out",
            )
            for task in ("p6", "p23", "p0")
        ]
        loss = AgentLoss(name=row["team"][1], loss=Amount(mean=0.4, low=0.2, high=0.6))
        plan = store.result(row["id"]).plan
        found = Diagnosis(env=plan.env, team=plan.team, variant=plan.variant, seat=1, seats=[loss])
        store.update(diagnoses=[found.model_copy(update={"examples": requests, "pattern": "leaves-out"})])
    _, improved = improve(game, reading, **given)
    assert [each["seat"] for each in improved["text_search"]["proposals"]][:4] == ["1", "1", "2", "0"]
    assert "loses 0.40 of its score through seat 1, seat 2." in prompts[0] and "It leaves out" in prompts[0]
    assert "This request to seat 2 decided a game:\n> " in prompts[0]
    assert "scored 0.00:\n> Losing in p0.\nAfter this one, it scored 1.00:\n> Winning in p0." in prompts[0]
    assert not any("in p6" in prompt or "in p23" in prompt for prompt in prompts)


def test_a_diagnosis_shares_its_folder_and_what_it_found_and_keeps_its_tables():
    prompts = []

    def reading(messages):
        prompts.append(messages[0]["content"])
        return "No idea."

    diagnosed = teamgap.diagnose("hidden-profile", models="ref:secretive", max_calls=900, report=False)
    before = summary_of(diagnosed).sections(full=False)
    run = teamgap.improve("hidden-profile", models="ref:secretive", reflect=reading, max_calls=1500, report=False)
    assert run.folder == diagnosed.folder
    assert "A diagnosis found a sharing loss" in prompts[0]
    assert summary_of(run).sections(full=False) == before
