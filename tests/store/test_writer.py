import ast
import os
import re
from pathlib import Path

from support.echo import ECHO
from support.helpers import ROOT, wait_until

import teamgap
from teamgap.core.events import Reply
from teamgap.core.stored_programs.exchange import Exchange
from teamgap.store import syncing
from teamgap.store.codec import encode_event
from teamgap.store.logs import PLAY
from teamgap.store.reader import Store
from teamgap.store.writer import LogAppend, Writer

SQL = re.compile(r"\bSELECT\b.+\bFROM\b|\b(INSERT|REPLACE)\b.*\bINTO\b|\bUPDATE \w+ SET\b|DELETE FROM|PRAGMA ", re.S)


def test_exchanges_come_back_as_sent_and_a_resent_history_is_stored_once():
    (row,) = teamgap.run(ECHO, conditions="team", n=1, out="run", report=False).episodes()
    history = [{"role": "user", "content": f"the message number {number}."} for number in range(5)]
    sent = {
        100 + count: Exchange(
            {"model": "m", "messages": history[:count], "tools": [], "stop": None, "options": {"é": [1.5]}},
            f"data: {count}\n\n",
            {"wire": "chat"},
        )
        for count in range(1, 6)
    }
    with Writer(Path("run")) as store:
        log = store.open_log(row["id"], PLAY)
        for index, exchange in sent.items():
            store.append(LogAppend(log, [(index, encode_event(Reply("Yes.")))], exchange=exchange))
    with Store(Path("run")) as store:
        assert store.exchanges(row["id"]) == sent
    assert Path("run/run.sqlite").read_bytes().count(b"the message number 0.") == 1


def has_sql(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and SQL.search(node.value):
            return True
        if isinstance(node, ast.Attribute) and node.attr in ("_db", "executescript", "executemany"):
            return True
    return False


def test_no_sql_stands_outside_the_store():
    source = ROOT / "src" / "teamgap"
    files = [*filter(has_sql, source.rglob("*.py")), *source.rglob("*.sql")]
    assert {file.relative_to(source).parts[0] for file in files} == {"store"}


def test_the_log_and_no_other_file_is_synced_while_the_run_goes_on(monkeypatch):
    synced = set()
    monkeypatch.setattr(syncing, "SECONDS_BETWEEN", 0.01)
    monkeypatch.setattr(os, "fsync", lambda file: synced.add(os.fstat(file).st_ino))
    with Writer(Path("run")) as store:
        log = store.open_log(None, "advice")
        store.append(LogAppend(log, [(0, encode_event(Reply("A paid reply.")))]))
        wait_until(lambda: synced)
        assert synced == {Path("run/run.sqlite-wal").stat().st_ino}
