import json
import sys
from pathlib import Path

import pytest
from support.tiny import write_tiny

import teamgap
from teamgap.core.errors import InputError
from teamgap.core.events import Reply
from teamgap.programs.system_file import System
from teamgap.programs.tasks import load_tasks

CHAT = 'return ask(" | ".join(each["role"][0] + ":" + each["content"] for each in task))'


def write_chat(*tasks, body=CHAT, **keys):
    write_tiny(body, **keys)
    Path("tasks.jsonl").write_text("".join(json.dumps({"expected": "ok", **task}) + "\n" for task in tasks))


def task_of(record, **keys):
    return load_tasks(System(system="py:app:answer", tasks=[{"expected": "ok", **record}], **keys))["0"]


def conversation(row):
    events = teamgap.Run("run").events(row["id"])
    return [each["content"] for each in events[-1].data["conversation"]]


@pytest.fixture
def user(upstream):
    """A user who says two things, beside a program's model that says `ok`."""

    def respond(request):
        return ["Hello", "Tuesday", "[DONE]"][len(request.items) // 2] if request.model == "caller" else "ok"

    upstream.respond = respond
    return f"server:caller,url={upstream.url}/v1,key=OPENAI_API_KEY,price=1/1"


@pytest.mark.parametrize(
    ("record", "turns", "goal"),
    [
        ({"turns": ["a", "b"]}, ["a", "b"], ""),
        ({"turns": '["a", 2]'}, ["a", "2"], ""),
        ({"turns": [{"role": "user", "content": "a"}, {"role": "assistant", "content": "x"}]}, ["a"], ""),
        ({"input": "a", "turns": ["a", "b"]}, ["a", "b"], ""),
        ({"input": "a", "user": "Get a refund."}, ["a"], "Get a refund."),
        ({"user": "Get a refund."}, [], "Get a refund."),
        ({"input": "a", "user": "alice_7", "turns": 3}, [], ""),
    ],
)
def test_what_makes_a_task_a_conversation(record, turns, goal):
    task = task_of(record)
    assert (task.turns, task.user) == (turns, goal)


def test_a_task_that_is_no_conversation_is_stored_as_before():
    stored = '{"input":"a b","expected":"ok","fields":{}}'
    assert task_of({"user": "a b"}, columns={"input": "user"}).model_dump_json() == stored
    assert not task_of({"input": "a", "user": "Ann Lee"}, columns={"user": "none"}).is_conversation


def test_a_table_needs_no_input_column():
    Path("tasks.csv").write_text("goal,expected,max_turns\nGet a refund.,ok,3\n")
    (task,) = load_tasks(System(system="py:app:answer", tasks="tasks.csv", columns={"user": "goal"})).values()
    assert (task.user, task.max_turns) == ("Get a refund.", 3)


@pytest.mark.parametrize("record", [{"turns": "hello"}, {"turns": []}, {"user": "Get it.", "max_turns": 0}])
def test_a_bad_key_is_named(record):
    with pytest.raises(InputError, match=r"record 1: `(max_)?turns` must be"):
        task_of(record)


@pytest.mark.slow
def test_the_function_gets_the_chat_so_far(upstream, play):
    write_chat({"turns": ["Hello", "Tuesday"]})
    (row,) = play()
    assert [call.request.items[0].text for call in upstream.calls] == ["u:Hello", "u:Hello | a:ok | u:Tuesday"]
    assert (row["answer"], conversation(row)) == ("ok", ["Hello", "ok", "Tuesday", "ok"])


@pytest.mark.slow
def test_a_command_gets_the_chat_as_json(upstream, play):
    write_chat({"turns": ["Hello", "Tuesday"]}, system=[sys.executable, "main.py"])
    Path("main.py").write_text("from app import *\nprint(answer(json.load(sys.stdin)))")
    play()
    assert upstream.calls[-1].request.items[0].text == "u:Hello | a:ok | u:Tuesday"


@pytest.mark.slow
def test_the_user_plays_until_done_or_max_turns_and_is_paid_for(upstream, play, user):
    write_chat({"user": "Get a slot."}, {"user": "Get a slot soon.", "max_turns": 1})
    whole, cut = play(user=user, budget=1)
    assert (conversation(whole), conversation(cut)) == (["Hello", "ok", "Tuesday", "ok"], ["Hello", "ok"])
    assert whole["seat_calls"] == {"simulated-user": 3, "clerk": 2}
    assert (whole["calls"], whole["seat_cost"]["simulated-user"] > 0) == (5, True)


@pytest.mark.slow
def test_a_fix_leaves_the_user_alone_and_never_shows_its_goal(upstream, play, user):
    write_chat({"user": "Get a secret slot."}, body=f"ask(ask(task[-1]['content']) + ' then', 'lead')\n{CHAT}")
    play(user=user, conditions=["team", "four-steps", "pass-task:clerk", "solo-split"])
    assert sum(call.model == "caller" for call in upstream.calls) == 3
    assert not any(b"secret slot" in call.raw for call in upstream.calls if call.model != "caller")
    with pytest.raises(InputError, match="no part of the program"):
        play(user=user, conditions="mute:simulated-user")


@pytest.mark.slow
def test_a_fork_remembers_the_user_and_can_put_words_in_its_mouth(upstream, play, user):
    write_chat({"user": "Get a slot."})
    (row,) = play(user=user)
    events = teamgap.Run("run").events(row["id"])
    second = next(index for index, each in enumerate(events) if isinstance(each, Reply) and each.text == "Tuesday")
    run = teamgap.fork("run", row["id"], event=second, say="Friday", report=False)
    (forked,) = [each for each in run.episodes() if "rewrite" in each["condition"]]
    assert (conversation(forked), forked["calls"]) == (["Hello", "ok", "Friday", "ok"], 2)
    with pytest.raises(InputError, match="began with --user"):
        play(user=user.replace("caller", "other"))


def test_a_goal_needs_a_user_and_a_game_takes_none(play):
    write_chat({"user": "Get a slot."})
    with pytest.raises(InputError, match="name the model with --user"):
        play()
    with pytest.raises(InputError, match="a game has none"):
        teamgap.run("maze", models="ref:ideal", user="openai:gpt-5.4")


@pytest.mark.slow
def test_blame_can_name_the_user(upstream, play, user):
    days = iter(["Sunday"])

    def respond(request):
        if request.model == "caller":
            return next(days, "Tuesday") if len(request.items) == 1 else "[DONE]"
        return "closed" if "Sunday" in request.items[0].text else "ok"

    upstream.respond = respond
    write_chat({"user": "Get a slot."})
    (row,) = play(user=user)
    (found,) = teamgap.blame("run", row["id"], concurrency=1, report=False).answers
    assert (found["seat"], found["text"]) == ("simulated-user", "Sunday")
