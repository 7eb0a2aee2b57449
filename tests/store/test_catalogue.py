import shutil
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

import teamgap
from teamgap.core.errors import InputError
from teamgap.store import catalogue
from teamgap.store.catalogue import Catalogue
from teamgap.store.reader import Store
from teamgap.store.search import SearchPhrase
from teamgap.store.writer import Writer

RUN = Path("run")


def maze(n):
    return teamgap.run("maze", conditions="team", n=n, out=RUN, report=False).episodes()


def test_the_list_and_the_index_follow_a_run_and_leave_its_folder_alone(monkeypatch):
    monkeypatch.setattr("teamgap.store.writer._SECONDS_FOR_READERS", 60)
    maze(1)
    with closing(Catalogue(RUN)) as listed:
        assert len(listed.episodes()) == 1
        rows = maze(3)
        files = {file.name: file.read_bytes() for file in RUN.iterdir()}
        assert [(each.id, each.score, each.calls) for each in listed.episodes()] == [
            (row["id"], row["score"], row["calls"]) for row in rows
        ]
        assert listed.unindexed(wait=60) == 0 and set(listed.find(SearchPhrase("I agree"))) == {1, 2, 3}
        assert listed.replacements == 0
    assert {file.name: file.read_bytes() for file in RUN.iterdir()} == files and "run.sqlite-wal" not in files


@pytest.mark.parametrize("later", [1, 2])
def test_a_new_run_in_the_folder_takes_the_old_one_s_place(later):
    word = "alpha"

    def agent(messages):
        return word

    def play(n):
        options = {"settings": {"agents": 2, "rounds": 2}, "conditions": "team", "report": False}
        teamgap.run("sharing", models=agent, n=n, out="next", **options)
        shutil.rmtree(RUN, ignore_errors=True)
        Path("next").rename(RUN)

    play(2)
    with closing(Catalogue(RUN)) as listed:
        old = [each.id for each in listed.episodes()]
        assert listed.unindexed(wait=60) == 0 and set(listed.find(SearchPhrase("alpha"))) == {1, 2}
        # A command's time is stored in whole seconds.
        time.sleep(1)
        word = "beta"
        play(later)
        assert [each.id for each in listed.episodes()] == old[:later] and listed.replacements == 1
        assert not listed.find(SearchPhrase("alpha")) and listed.unindexed(wait=60) == 0
        assert not listed.find(SearchPhrase("alpha")) and len(listed.find(SearchPhrase("beta"))) == later


def test_without_an_index_the_list_works_and_a_search_says_why_it_cannot(monkeypatch):
    def refuse():
        raise sqlite3.OperationalError("no such module: fts5")

    monkeypatch.setattr(catalogue, "TextIndex", refuse)
    maze(1)
    with closing(Catalogue(RUN)) as listed:
        assert len(listed.episodes()) == 1 and listed.unindexed(wait=60) == 1
        with pytest.raises(InputError, match="no such module: fts5"):
            listed.find(SearchPhrase("agree"))


def test_a_run_that_ends_during_a_read_is_left_as_one_file(monkeypatch):
    maze(1)
    writer = Writer(RUN)
    writer.update(default_judge="reader")
    reader = Store(RUN)
    # The read ends once the writer has begun to wait for it.
    monkeypatch.setattr(
        "teamgap.store.writer.time", SimpleNamespace(monotonic=lambda: 0, sleep=lambda _: reader.close())
    )
    writer.close()
    assert not list(RUN.glob("run.sqlite-*"))
