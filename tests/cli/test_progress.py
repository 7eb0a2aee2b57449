import fcntl
import os
import pty
import re
import signal
import struct
import subprocess
import termios
from contextlib import suppress
from pathlib import Path

import pytest
from support.helpers import TEAMGAP, wait_until

from teamgap.cli import progress
from teamgap.core.results import Spend
from teamgap.cost.spent import spending_in_words

DIAGNOSE = ("diagnose", "hidden-profile", "-m", "ref:secretive", "--out", "run", "--no-report")
ONE_GAME = ("run", "maze", "-c", "team", "-n", 1, "--set", "max_messages=2", "--out", "run", "--no-report")
NOISY = """
import logging, os, subprocess, time, warnings
logging.basicConfig()
def reply(chat):
    time.sleep(0.3)
    print("[/bold] printed \\x1b[2J", os.environ["OPENAI_API_KEY"], end="", flush=True)
    print(" in two parts")
    logging.warning("logged")
    warnings.warn("warned")
    subprocess.run("echo from a child >&2", shell=True)
    return "Hello."
"""


class Terminal:
    """A command on a pseudo-terminal of 80 columns."""

    def __init__(self, *arguments):
        self.end, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        self.process = subprocess.Popen(
            [TEAMGAP, *map(str, arguments)],
            stdin=theirs,
            stdout=theirs,
            stderr=theirs,
            env={**os.environ, "TERM": "xterm", "OPENAI_API_KEY": "made-up-openai-key"},
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
        )
        os.close(theirs)
        self.written = b""

    def read_until(self, text):
        while text.encode() not in self.written:
            self.written += os.read(self.end, 65536)

    def finish(self):
        """Return all that was written, and the lines that are left on the screen."""
        with suppress(OSError):
            while more := os.read(self.end, 65536):
                self.written += more
        os.close(self.end)
        self.process.wait()
        lines, row = [""], 0
        for part in re.split(r"(\x1b\[[\d;?]*\w|\r|\n)", self.written.decode()):
            if part == "\n":
                row += 1
                lines += [""] * (row + 1 - len(lines))
            elif part == "\x1b[1A":
                row -= 1
            elif part == "\x1b[2K":
                lines[row] = ""
            elif not part.startswith(("\x1b", "\r")):
                lines[row] += part
        return self.written.decode(), "\n".join(lines).strip().splitlines()


@pytest.mark.slow
def test_on_a_terminal_a_diagnosis_leaves_only_its_plan_and_its_verdict():
    written, screen = Terminal(*DIAGNOSE, "--budget", 20).finish()
    for text in ("comparing the team with one agent (12 tasks)", "trying fixes"):
        assert text in written and text not in "\n".join(screen)
    assert written.count("$0 of $20") > 1 and sum("$0 of $20" in line for line in screen) == 1
    verdict = screen[screen.index("Run: run") :]
    assert " left" not in written and len(verdict) < 24 and any(line.startswith("The cause is") for line in verdict)


@pytest.mark.slow
def test_all_that_an_agent_writes_stands_above_the_display_as_text():
    Path("noisy.py").write_text(NOISY)
    written, screen = Terminal(*ONE_GAME, "-m", "py:noisy:reply").finish()
    assert "playing: 0 of 1 episode" in written and "made-up-openai-key" not in written
    calls = screen.count("from a child")
    assert calls == screen.count("WARNING:root:logged") >= 2
    assert sum(bool(re.fullmatch(r"\[/bold\] printed \\x1b\[2J .* in two parts", line)) for line in screen) == calls
    assert "teamgap: warning: warned" in screen and sum("elapsed" in line for line in screen) == 1


@pytest.mark.slow
def test_ctrl_c_takes_the_display_away_and_leaves_the_cursor():
    Path("hung.py").write_text("import time\ndef reply(chat):\n    open('called', 'w')\n    time.sleep(300)\n")
    terminal = Terminal(*ONE_GAME, "-m", "py:hung:reply")
    terminal.read_until("elapsed")
    wait_until(Path("called").exists)
    terminal.process.send_signal(signal.SIGINT)
    written, screen = terminal.finish()
    assert screen[-1].startswith("teamgap: stopped.") and not any("elapsed" in line for line in screen)
    assert written.rindex("\x1b[?25h") > written.rindex("\x1b[?25l") and not Path("run/.status").exists()


@pytest.mark.slow
def test_a_person_who_is_named_in_a_study_is_not_drawn_over():
    Path("study.yaml").write_text("env: maze\nmodels: human\nconditions: team\nn: 1\n")
    terminal = Terminal("run", "study.yaml", "--judge", "reader", "--no-report")
    terminal.read_until("Your reply")
    os.write(terminal.end, b"\x04")
    assert "elapsed" not in terminal.finish()[0]


def test_a_log_has_one_line_for_each_stage_however_many_looks_it_takes(cli):
    done = cli("diagnose", "hidden-profile", "-m", "ref:secretive,rate=0.5,noise=0.2", "--no-report")
    stages = re.findall(r"^hidden-profile: (.*) \(\d+ tasks\)$", done.err, re.MULTILINE)
    assert stages[:3] == ["comparing the team with one agent", "trying fixes", "testing reveal-first on fresh plays"]
    assert len(stages) == len(set(stages)) and "\x1b" not in done.err


def test_only_a_fixed_list_of_episodes_has_a_time_left(cli, monkeypatch):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LOG_LINES", -1)
    monkeypatch.setattr("teamgap.engine.loop._SECONDS_BETWEEN_TICKS", 0)
    assert re.search(r"playing: \d+ of 80 episodes, about \d+:\d\d left; ", cli("run", "maze", "--no-report").err)
    said = cli(*DIAGNOSE).err
    assert "elapsed" in said and " left" not in said


def test_a_resumed_run_counts_what_the_folder_has_spent_against_the_budget(cli, provider):
    arguments = (*ONE_GAME, "-m", provider.agent(options=",price=1/1"), "--judge", "reader", "--budget", 20)
    cli(*arguments)
    said = cli(*arguments, "-n", 2).err
    assert re.search(rf"in all: {len(provider.calls)} calls, \$0\.\d+ of \$20, ", said)


@pytest.mark.parametrize(
    ("spend", "budget", "words"),
    [
        (Spend(3, cost=0.42), 20, "$0.42 of $20"),
        (Spend(3, cost=0.42), None, "$0.42 spent, no budget"),
        (Spend(3, cost=None, unpriced=3), None, "cost unknown, no budget"),
        (Spend(3, cost=None, unpriced=1, priced_part=0.42), 2.5, "$0.42 of $2.50, and 1 call of unknown cost"),
    ],
)
def test_money_is_worded_with_what_is_not_known(spend, budget, words):
    assert spending_in_words(spend, budget) == words
