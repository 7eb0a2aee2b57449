import resource
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
from support.helpers import command, outcomes
from support.standin import serving
from support.tiny import write_tiny

import teamgap
from teamgap.exports.game_record import RECORD_KEYS


@pytest.mark.slow
def test_a_full_disk_gets_a_clear_message_and_loses_nothing_stored():
    def little_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2_000_000, 2_000_000))

    arguments = ("run", "maze", "-c", "team", "-n", 40, "--out", "run")
    stopped = command(*arguments, preexec_fn=little_room)
    assert stopped.returncode == 3 and "disk is full" in stopped.stderr and "Traceback" not in stopped.stderr
    assert {row["status"] for row in teamgap.Run("run").episodes()} == {"scored", "pending"}
    assert outcomes(teamgap.run("maze", conditions="team", n=40, out="run")) == outcomes(
        teamgap.run("maze", conditions="team", n=40)
    )


@pytest.mark.parametrize("harm", ["cut short", "overwritten"])
def test_a_damaged_store_gives_up_what_is_readable(cli, harm):
    arguments = ("run", "maze", "-c", "team", "-n", 60, "--out", "run")
    cli(*arguments)
    whole = cli("export", "run", "--what", "transcripts").rows
    data = Path("run/run.sqlite").read_bytes()
    keep = len(data) * 3 // 4 // 4096 * 4096
    damaged = data[:keep] if harm == "cut short" else data[:keep] + b"\xff" * 20_000 + data[keep + 20_000 :]
    Path("run/run.sqlite").write_bytes(damaged)
    saved = cli("export", "run", "--what", "transcripts")
    assert saved.status == 3 and "damaged" in saved.err
    assert len(saved.rows) >= 10
    unread = [each | dict.fromkeys(["messages", *RECORD_KEYS]) for each in whole]
    assert all(row in whole or row in unread for row in saved.rows)
    assert "damaged" in cli(*arguments).err
    assert Path("run/run.sqlite").read_bytes() == damaged


def test_a_damaged_task_leaves_the_rest_of_the_report(cli, monkeypatch):
    write_tiny("return ask(task)")
    with serving(monkeypatch):
        teamgap.run("tiny.yaml", conditions="team", out="run", report=False)
    with closing(sqlite3.connect("run/run.sqlite")) as db, db:
        db.execute("UPDATE instances SET data = substr(data, 1, 9)")
    assert cli("report", "run").status == 0
    page = Path("run/report.html").read_text()
    assert "Scores" in page and "1 episode could not be read whole" in page
