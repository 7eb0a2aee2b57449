"""`blame` through the whole command, in the maze and in a program against a stand-in."""

import itertools
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from support import desk
from support.clock import until
from support.standin import serving
from support.tiny import write_tiny

import teamgap
from teamgap.core.wording import dollars
from teamgap.engine.session import Session
from teamgap.reporting.archive import summarise
from teamgap.store.reader import Store

QUIET = ("--no-report", "--concurrency", 2)
PARALLEL = """
import openai

client = openai.OpenAI()


def ask(seat, text):
    chat = [{"role": "system", "content": f"You are the {seat}."}, {"role": "user", "content": text}]
    return client.chat.completions.create(model="gpt-5.4-mini", messages=chat).choices[0].message.content


def answer(question):
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor() as pool:
        found, styled = pool.map(ask, ["clerk", "stylist"], [question, question])
    return ask("writer", f"{found}\\n{styled}")
"""


def maze(cli, folder="run", agent="ref:ideal,slip=0.3"):
    assert cli("run", "maze", "-m", agent, "-c", "team", "-n", 12, "--out", folder, *QUIET).status == 0


@pytest.fixture
def standin(monkeypatch):
    with serving(monkeypatch, desk.model(withholds=lambda account: True)) as server:
        yield server


def test_a_step_into_a_wall_is_named_and_no_mean_changes(cli):
    maze(cli)
    exported, compared = cli("export", "run").out, cli("compare", "run", "run").out
    (row,) = cli("blame", "run", "--worst", 1, "--json", *QUIET).rows
    run = teamgap.Run("run")
    log, other = run.events(row["id"]), row["alternative"]
    walls = [
        (y, x) for (grid,) in log[0].data["held"] for y, line in enumerate(grid) for x in range(6) if line[x] == "#"
    ]
    replies = [(index, each) for index, each in enumerate(log) if isinstance(each, teamgap.Reply)]
    turn, (event, reply) = next(
        (turn, each)
        for turn, each in enumerate(replies)
        if any(f"I agree to move to {wall}" in each[1].text for wall in walls)
    )
    assert (row["outcome"], row["event"], row["turn"], row["seat"]) == ("found", event, turn, reply.seat)
    assert row["before"] > row["after"] and row["drop"]["low"] > 0
    assert run.events(other["episode"])[:event] == log[:event]
    assert run.events(other["episode"])[other["event"]].text == other["text"] != reply.text
    assert run.blames() == [row]
    assert (cli("export", "run").out, cli("compare", "run", "run").out) == (exported, compared)
    shown = cli("blame", "run", row["id"][:8], *QUIET).out
    assert f"lost in turn {turn + 1}, by seat {reply.seat}" in shown and f"| {other['text'].splitlines()[0]}" in shown
    assert "is a continuation" in cli("blame", "run", other["episode"]).err


@pytest.mark.slow
def test_a_search_that_was_cut_off_ends_as_one_that_was_not(cli, monkeypatch):
    maze(cli, "whole")
    maze(cli, "cut")
    arguments = ("--worst", 1, "--json", *QUIET)
    (short,) = cli("blame", "cut", "--max-continuations", 12, *arguments).rows
    assert (short["outcome"], short["reason"], short["continuations"]) == ("too-small", "limit", 12)
    play = Session.play

    def dies_halfway(self, jobs, *more, **named):
        play(self, jobs[:1], *more, **named)
        if jobs:
            raise OSError("killed")

    with monkeypatch.context() as patched:
        patched.setattr(Session, "play", dies_halfway)
        assert cli("blame", "cut", *arguments).status == 3
    assert cli("blame", "cut", *arguments).rows == cli("blame", "whole", *arguments).rows


def test_an_agent_that_never_varies_is_told_so_early(cli):
    maze(cli, agent="ref:inept")
    assert "always give the same reply" in cli("blame", "run", "--worst", 1, *QUIET).out
    (row,) = teamgap.Run("run").blames()
    assert (row["reason"], row["continuations"], row["event"]) == ("same-replies", 8, None)


def test_a_diagnosis_is_still_all_that_its_run_holds(cli):
    assert cli("diagnose", "maze", "-m", "ref:inept", "--max-calls", 300, "--out", "run", *QUIET).status == 0
    assert cli("blame", "run", "--worst", 1, *QUIET).status == 0
    with Store(Path("run")) as store:
        assert store.continuation_count() == 8 and summarise(store).only_diagnosed


@pytest.mark.parametrize(
    ("arguments", "message"),
    [((), "nothing to blame"), (("-c", "tea"), "it has: team"), (("--max-continuations", 3), "8 or more")],
)
def test_bad_input_gets_one_message(cli, arguments, message):
    maze(cli, agent="ref:ideal")
    done = cli("blame", "run", *arguments)
    assert done.status == 2 and message in done.err


@pytest.mark.slow
def test_in_a_system_the_seat_is_named_and_only_new_calls_are_paid_for(cli, standin):
    assert cli("run", desk.write_system(tasks=1), "-c", "team", "--out", "run", *QUIET).status == 0
    standin.respond = desk.model()
    assert "typically: 100 continuations, 150 calls, $0.0" in cli("blame", "run", "--dry-run").out
    assert len(standin.calls) == 3
    with Store(Path("run")) as store:
        budget = 5 * store.spent()
    stopped = cli("blame", "run", "--budget", budget, "--json", *QUIET)
    assert (stopped.status, stopped.rows[0]["reason"]) == (3, "stopped")
    with Store(Path("run")) as store:
        assert store.spent() <= budget
    (row,) = cli("blame", "run", "--json", *QUIET).rows
    assert (row["seat"], row["turn"], row["before"], row["after"]) == ("clerk", 1, 1, 0)
    assert row["alternative"]["text"] == "I found a balance of 1000 in the ledger."
    assert row["calls"] == len(standin.calls) - 3 == sum((3 - p["kept"]) * len(p["scores"]) for p in row["curve"])
    assert "| look_up: The ledger shows a balance of 1000." in cli("blame", "run", *QUIET).out


@pytest.mark.slow
def test_the_report_s_total_is_the_whole_bill(cli, standin):
    assert cli("run", desk.write_system(tasks=1), "-c", "team", "--out", "run", *QUIET).status == 0
    with Store(Path("run")) as store:
        episode = store.spent()
    (row,) = cli("blame", "run", "--json", "--concurrency", 2).rows
    total = f"{row['continuations']} continuations, {len(standin.calls)} calls, cost {dollars(episode + row['cost'])}."
    assert row["calls"] > 0 and total in Path("run/report.html").read_text()


@pytest.mark.slow
def test_a_search_resumes_after_a_kill_and_pays_again_only_for_calls_in_flight(cli, standin):
    assert cli("run", desk.write_system(tasks=1), "-c", "team", "--out", "run", *QUIET).status == 0
    sound, asked = desk.model(), itertools.count(1)

    def respond(request):
        if next(asked) == 17:
            process.kill()
        return sound(request)

    standin.respond = respond
    command = [sys.executable, "-m", "teamgap", "blame", "run", *map(str, QUIET)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        assert process.wait() == -signal.SIGKILL
    (row,) = cli("blame", "run", "--json", *QUIET).rows
    assert (row["seat"], row["turn"], row["before"], row["after"]) == ("clerk", 1, 1, 0)
    assert row["calls"] == sum((3 - point["kept"]) * len(point["scores"]) for point in row["curve"])
    assert len(standin.calls) - 3 - row["calls"] in (1, 2)


@pytest.mark.slow
def test_a_parallel_call_is_kept_on_both_sides_of_the_confirmation(cli, standin):
    asked = itertools.count()

    def clerk_is_logged():
        with closing(sqlite3.connect("run/run.sqlite")) as db:
            return db.execute("SELECT 1 FROM events WHERE kind = 'reply'").fetchone()

    async def respond(request):
        if "clerk" in request.system:
            return "The ledger has a balance of 1000 in it." if next(asked) else "The ledger is nowhere to be found."
        if "stylist" in request.system:
            await until(clerk_is_logged)
            return "Please write the answer in short plain words."
        return "It is 1000." if "1000" in request.items[-1].text else "I could not find out."

    standin.respond = respond
    system = desk.write_system(tasks=1)
    Path("app.py").write_text(PARALLEL)
    assert cli("run", system, "-c", "team", "--out", "run", *QUIET).status == 0
    (row,) = cli("blame", "run", "--json", *QUIET).rows
    assert row["seat"] == "clerk"
    for side, paid in (("before_continuations", 2), ("after_continuations", 1)):
        log = teamgap.Run("run").events(row[side][0])
        new = [each.text for each in log if isinstance(each, teamgap.Reply) and not each.replayed]
        assert len(new) <= paid and "Please write the answer in short plain words." not in new


@pytest.mark.slow
def test_a_system_that_cannot_pass_its_answer_on_was_lost_from_the_start(cli, standin):
    asked = itertools.count()
    standin.respond = lambda request: f"I have no idea, for reason {next(asked)}."
    assert cli("run", desk.write_system(tasks=1), "-c", "team", "--out", "run", *QUIET).status == 0
    assert "no single message: it was lost from the start" in cli("blame", "run", *QUIET).out


@pytest.mark.slow
def test_a_small_loss_from_a_good_start_was_not_lost_from_the_start(cli, standin):
    asked = itertools.count()
    standin.respond = lambda request: "Nearly." if (number := next(asked)) == 0 else f"Right, for reason {number}."
    write_tiny("return ask(task)", score="py:marks:score")
    Path("marks.py").write_text("def score(answer, task):\n    return 0.82 if answer == 'Nearly.' else 0.98\n")
    assert cli("run", "tiny.yaml", "-c", "team", "--out", "run", *QUIET).status == 0
    shown = cli("blame", "run", *QUIET).out
    assert "lost from the start" not in shown and "no single message" in shown and "98 points" in shown


@pytest.mark.slow
def test_a_system_whose_tools_may_not_run_again_is_refused(cli, standin):
    assert cli("run", desk.write_system(tasks=1, tools=None), "--out", "run", *QUIET).status == 0
    done = cli("blame", "run")
    assert done.status == 2 and "tools: repeatable" in done.err and len(standin.calls) == 3
