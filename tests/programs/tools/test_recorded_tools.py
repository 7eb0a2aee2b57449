import json
import sqlite3
import sys
import zlib
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest
from support import bookings as service
from support.internet import Internet
from support.programs import CLOUDS
from support.tiny import write_tiny

import teamgap
from teamgap.core.errors import InputError

pytestmark = pytest.mark.slow
FIXED = ["team", "four-steps"]


def write(body, tasks=1, **keys):
    write_tiny(body, tasks, **{"tools": "recorded"} | keys)
    Path("app.py").write_text(Path("app.py").read_text() + service.CLIENT)


def answers(rows):
    return {(row["condition"], row["instance"]): row["answer"] for row in rows}


def plain_or_fixed(plain, fixed):
    return lambda request: plain if request.system == "You are the clerk." else fixed


def all_that_is_stored():
    with closing(sqlite3.connect("run/run.sqlite")) as db:
        tables = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        cells = [cell for table in tables for row in db.execute(f"SELECT * FROM {table}") for cell in row]
    return repr([zlib.decompress(cell) if isinstance(cell, bytes) and cell[:2] == b"x^" else cell for cell in cells])


def test_later_plays_get_the_recording_even_at_the_same_time(play, bookings):
    write('ask(task)\nreturn tool("/slots") + tool("/bookings", {"who": task}) + tool("/slots")', 3)
    found = answers(play(conditions=FIXED, concurrency=4))
    assert sorted(each["who"] for each in bookings.booked) == ["t0", "t1", "t2"]
    assert len(bookings.requests) == 9
    assert all(found["team", task] == found["four-steps", task] for task in "012")


def test_a_new_read_is_sent_once_and_a_new_write_never(upstream, play, bookings):
    upstream.respond = plain_or_fixed("Monday", "Friday")
    body = 'day = ask(task)\ntool("/slots?day=" + day)\ntool("/search", {"day": day})\n'
    write(body + 'return tool("/bookings", {"day": day})', reads="POST /search")
    rows = play(conditions=[*FIXED, "check-before-ending:clerk"])
    assert bookings.booked == [{"day": "Monday"}]
    assert [path for _, path, body in bookings.requests if "Friday" in f"{path}{body}"] == [
        "/slots?day=Friday",
        "/search",
    ]
    assert json.loads(answers(rows)["four-steps", "0"]) == {"code": "B101", "day": "Friday"}
    assert [row["metrics"]["nearest_responses"] for row in rows] == [0, 1, 1]


def test_a_write_like_none_that_was_recorded_leaves_no_score(upstream, play, bookings):
    upstream.respond = plain_or_fixed("/bookings", "/refunds")
    write('tool(ask(task), {"who": task})\nreturn "ok"')
    team, fixed = play(conditions=FIXED)
    assert (team["score"], fixed["score"]) == (1, None)
    assert f"no response to POST {bookings.url}/refunds, which was not sent" in fixed["problem"]
    assert len(bookings.requests) == 1


def test_tasks_with_a_play_that_has_no_score_are_left_out_of_the_search(upstream, bookings, cli):
    asked = Counter()

    def respond(request):
        """A third of the tasks pay at their second play, which no first play did."""
        task = request.items[0].text
        if not task[1:].isdigit():
            return "ok"
        asked[task] += 1
        if int(task[1:]) % 3:
            return "ok"
        return "pay" if asked[task] == 2 else "no"

    upstream.respond = respond
    write('said = ask(task)\nif said == "pay": tool("/payments", {})\nreturn said', 12)
    ran = cli("diagnose", "tiny.yaml", "--out", "run", "--concurrency", 1, "--no-report")
    assert "The search left out 4 tasks" in " ".join(ran.out.split()), ran.out
    assert (teamgap.Run("run").diagnoses()[0]["seat"], bookings.requests) == (None, [])


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_a_client_that_ignores_proxies_is_diverted(play, bookings, host):
    client = f'import http.client\nc = http.client.HTTPConnection("{host}", {bookings.server_port})\n'
    write(client + 'c.request("POST", "/bookings", "{}")\nc.getresponse().read()\nreturn ask(task)')
    assert [row["score"] for row in play(conditions=FIXED)] == [1, 1]
    assert len(bookings.requests) == 1


@pytest.mark.real
def test_a_client_on_uvloop_is_diverted(play, bookings):
    body = f"""
import asyncio, uvloop
async def book():
    reader, writer = await asyncio.open_connection("127.0.0.1", {bookings.server_port})
    writer.write(b"POST /bookings HTTP/1.0\\r\\nContent-Length: 2\\r\\n\\r\\n{{}}")
    await reader.read()
uvloop.run(book())
return ask(task)
"""
    write(body, python=str(CLOUDS))
    assert [row["score"] for row in play(conditions=FIXED)] == [1, 1]
    assert len(bookings.requests) == 1


def test_a_connection_that_cannot_be_read_is_only_for_the_first_play(play, bookings):
    # With a blank before it, the proxy does not take this for HTTP. The server does.
    raw = rb" POST /bookings HTTP/1.0\r\nContent-Length: 2\r\n\r\n{}".decode()
    client = f'import socket\ns = socket.create_connection(("127.0.0.1", {bookings.server_port}))\n'
    write(f'said = ask(task)\n{client}s.sendall(b"{raw}")\ns.recv(99)\nreturn said')
    team, fixed = play(conditions=FIXED)
    assert (team["score"], fixed["score"], len(bookings.booked)) == (1, None, 1)
    assert f"direct: [127.0.0.1:{bookings.server_port}]" in fixed["problem"]


def test_tools_over_https_are_recorded(upstream, play, bookings, monkeypatch):
    upstream.respond = plain_or_fixed("Monday", "Friday")
    write('day = ask(task)\ntool("/slots")\nreturn tool("/bookings", {"day": day})')
    with Internet({"clinic.test": bookings.url}) as internet:
        for name, value in (internet.environment | {"BOOKINGS": "https://clinic.test"}).items():
            monkeypatch.setenv(name, value)
        rows = play(conditions=FIXED)
    assert [json.loads(row["answer"])["day"] for row in rows] == ["Monday", "Friday"]
    assert bookings.requests == [("GET", "/slots", None), ("POST", "/bookings", {"day": "Monday"})]


def test_a_read_that_met_a_busy_server_is_fetched_anew(play, bookings):
    bookings.busy_at = {1}
    write('said = ask(task)\ntool("/slots")\nreturn said')
    assert [row["score"] for row in play(conditions=FIXED)] == [0, 1]


@pytest.mark.parametrize(("tasks", "score"), [(1, None), (2, 1)])
def test_a_write_that_met_a_busy_server_gets_anothers_success_or_no_score(play, bookings, tasks, score):
    bookings.busy_at = {1}
    write('said = ask(task)\ntool("/bookings", {"who": task})\nreturn said', tasks)
    play()
    (fixed,) = (row for row in play(conditions=FIXED) if (row["condition"], row["instance"]) == ("four-steps", "0"))
    assert (fixed["score"], len(bookings.requests)) == (score, tasks)
    assert score or "busy or failing in the first play" in fixed["problem"]


def test_a_response_that_may_confirm_the_old_booking_leaves_no_score(upstream, play, bookings):
    upstream.respond = plain_or_fixed("101", "7")
    write('tool("/bookings", {"room": int(ask(task))})\nreturn "ok"')
    team, fixed = play(conditions=FIXED)
    assert (team["score"], fixed["score"]) == (1, None)
    assert "may confirm another `room`" in fixed["problem"]


def test_a_tool_at_an_exporters_path_is_still_a_tool(play, bookings):
    body = 'said = ask(task)\ntool("/v1/traces", {"resourceSpans": []})\n'
    write(body + 'return tool("/v1/logs", {"q": 1}) + tool("/v1/metrics", {"resourceMetrics": 1})', reads="/v1/metrics")
    team, fixed = play(conditions=FIXED)
    assert fixed["answer"] == team["answer"]
    assert [path for _, path, _ in bookings.requests] == ["/v1/traces", "/v1/logs", "/v1/metrics"]


def test_init_and_the_command_that_it_prints_book_each_task_once(upstream, bookings, cli):
    write('tool("/bookings", {"who": task})\nreturn ask(task)', 8)
    printed = cli("init", "--name", "tiny", "--yes").out.splitlines()[-1].split()[2:]
    for command in (
        ["diagnose", "tiny.yaml"],
        ["run", "tiny.yaml"],
        ["improve", "tiny.yaml", "--cheaper", "gpt-5.4-nano"],
    ):
        assert "go on with --out runs/tiny," in " ".join(cli(*command).err.split())
    assert cli(*printed, "--concurrency", 1, "--no-report").status == 0
    assert cli("init", "--name", "tiny", "--yes").status == 0
    assert sorted(each["who"] for each in bookings.booked) == [f"t{n}" for n in range(8)]


def test_a_default_folder_resumes_and_another_must_be_named(upstream, bookings, cli):
    write('tool("/bookings", {"who": task})\nreturn ask(task)')
    run = ("run", "tiny.yaml", "-c", "team", "--no-report")
    assert (cli(*run).status, cli(*run).status, cli("init", "--name", "tiny", "--yes").status) == (0, 0, 2)
    assert (cli(*run, "--out", "runs/again").status, len(bookings.booked)) == (0, 2)


def test_a_write_on_import_is_not_sent(play, bookings):
    write("return ask(task)")
    Path("app.py").write_text(Path("app.py").read_text() + 'try: tool("/bookings", {})\nexcept OSError: pass\n')
    with pytest.warns(UserWarning, match="tried to send POST .*/bookings outside a task"):
        play()
    assert not bookings.requests


@pytest.mark.parametrize("reads", [None, "/oauth/token"])
def test_no_key_cookie_or_login_is_stored(upstream, play, bookings, reads):
    secrets = ["hunter2", "Qk7Vd2Lp9Xs4Tb6Nw1Ze", "queryK3y0f8d7s6a5", service.TOKEN, service.COOKIE]
    write(
        f"""
login = tool("/oauth/token", {{"user": "ann", "password": "{secrets[0]}"}}, headers={{"X-Api-Key": "{secrets[1]}"}})
page = ask(login)
token = json.loads(login)["access_token"]
tool("/account/" + page + "?key={secrets[2]}", headers={{"Authorization": "Bearer " + token}})
return "ok " + login
""",
        reads=reads,
    )
    upstream.respond = plain_or_fixed("orders", "bills")
    assert [row["score"] for row in play(conditions=FIXED)] == [1, 1]
    stored = all_that_is_stored()
    assert "access_token" in stored
    assert [secret for secret in secrets if secret in stored] == []


def test_a_login_that_a_resume_cannot_restore_leaves_no_score(upstream, play, bookings, monkeypatch):
    login = 'token = json.loads(tool("/oauth/token", {}))["access_token"]\n'
    write(login + 'tool("/account/" + ask(task), headers={"Authorization": "Bearer " + token})\nreturn "ok"')
    upstream.respond = plain_or_fixed("orders", "bills")
    play()
    monkeypatch.setattr("teamgap.secrets.keys._secrets", teamgap.secrets.keys._Secrets())
    _, fixed = play(conditions=FIXED)
    assert fixed["score"] is None
    assert "list the login under `reads`" in fixed["problem"]


def test_a_folder_whose_plays_were_not_recorded_is_refused(play, bookings):
    body = 'tool("/bookings", {})\nreturn ask(task)'
    write(body, tools=None)
    play()
    write(body)
    with pytest.raises(InputError, match="began without `tools: recorded`"):
        play(conditions=FIXED)


def test_reset_runs_before_each_play_in_the_programs_own_process(play):
    write('STATE.append(task)\nask(task)\nreturn "ok" if STATE == ["new", task] else STATE', 2, reset="py:app:anew")
    Path("app.py").write_text(Path("app.py").read_text() + 'STATE = []\ndef anew(): STATE[:] = ["new"]\n')
    assert [row["score"] for row in play(conditions=FIXED, concurrency=4)] == [1] * 4


def test_a_commands_reset_gets_the_task_and_may_write(play, bookings):
    write("return ask(task)", system=[sys.executable, "main.py"], reset="py:app:anew")
    Path("main.py").write_text("from app import *\nprint(answer(input()))")
    Path("app.py").write_text(Path("app.py").read_text() + 'def anew(task): tool("/reset", task["input"] and {})\n')
    assert play()[0]["score"] == 1
    assert [path for _, path, _ in bookings.requests] == ["/reset"]


def test_a_reset_that_fails_stops_the_command(upstream):
    write("return ask(task)", reset="py:app:anew")
    Path("app.py").write_text(Path("app.py").read_text() + "def anew(): 1 / 0\n")
    run = teamgap.run("tiny.yaml", conditions="team", out="run", report=False)
    assert run.stops[0].startswith("py:app:anew raised ZeroDivisionError")
    assert not upstream.calls
