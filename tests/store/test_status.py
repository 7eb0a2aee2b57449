import fcntl
import os
import signal
from contextlib import closing
from pathlib import Path

import pytest
from support.helpers import start, wait_until

import teamgap
from teamgap.store.catalogue import Catalogue
from teamgap.store.reader import Store
from teamgap.store.status import STATUS, Status, status_of
from teamgap.store.writer import Writer
from teamgap.viewer.browsing import progress, summary_page

RUN = Path("run")
NOTICE = "The verdicts below are an earlier command's"
FORKS_AND_HANGS = """
import os, pathlib, time
def reply(chat):
    if not os.fork():
        pathlib.Path("child").write_text(str(os.getpid()))
    time.sleep(300)
"""


def state():
    with closing(Catalogue(RUN)) as catalogue:
        return progress(catalogue)


def summary():
    with Store(RUN) as store:
        return summary_page(store, {})


def test_a_run_is_going_exactly_while_it_is_held_and_nothing_is_left_behind():
    teamgap.run("maze", conditions="team", n=1, out=RUN, report=False)
    files, at_rest = set(RUN.iterdir()), state()["text"]
    assert at_rest.startswith("1 of 1 episode ended")
    with Writer(RUN) as writer:
        assert state()["text"] == f"Going: {at_rest}" and NOTICE not in summary()
        writer.status.write(Status(doing="trying fixes", budget=20))
        assert state()["text"].startswith("Going: trying fixes. 1 of 1") and state()["text"].endswith("$0 of $20")
    assert state()["text"] == at_rest and set(RUN.iterdir()) == files and RUN / STATUS not in files


def test_earlier_verdicts_are_marked_until_the_command_ends():
    teamgap.diagnose("hidden-profile", models="ref:secretive", max_calls=100, out=RUN, report=False)
    with Writer(RUN):
        assert NOTICE in summary() and f'data-version="{state()["version"]}"' not in summary()
    assert NOTICE not in summary() and f'data-version="{state()["version"]}"' in summary()


def test_a_reader_that_is_testing_an_old_status_is_not_in_a_commands_way():
    RUN.mkdir()
    (RUN / STATUS).write_text("{}\n")
    with (RUN / STATUS).open() as old:
        fcntl.flock(old, fcntl.LOCK_SH)
        assert status_of(RUN) is None
        with Writer(RUN):
            assert status_of(RUN) == Status()


@pytest.mark.slow
def test_a_killed_run_is_stopped_at_once_though_a_forked_child_lives_on():
    Path("hung.py").write_text(FORKS_AND_HANGS)
    with start("run", "maze", "-m", "py:hung:reply", "-c", "team", "-n", 1, "--out", RUN) as process:
        try:
            wait_until(lambda: Path("child").exists() and Path("child").read_text())
            assert state()["text"] == "Going: playing. 0 of 1 episode ended, 0 calls, $0 spent, no budget"
            process.kill()
            process.wait()
            assert state()["text"].startswith("Stopped: 0 of 1 episode ended")
        finally:
            process.kill()
            os.kill(int(Path("child").read_text()), signal.SIGKILL)
