import socket
import sys
from pathlib import Path

import pytest


def test_a_run_prints_its_plan_and_the_paired_gap(cli):
    done = cli("run", "maze", "-m", "ref:misaligned", "-n", 5, "--out", "run")
    assert done.status == 0
    assert "Plan: 20 episodes" in done.err and "playing\nin all: " in done.err
    gap = next(line for line in done.out.splitlines() if line.startswith("collaboration gap"))
    assert "+1.00" in gap and "(scripted)" in gap
    page = Path("run/report.html").read_text()
    assert all(text in page for text in ("<svg", "ignores walls", "own view, no talk", "can you confirm"))
    row = cli("export", "run", "--what", "transcripts").rows[-1]
    assert {
        "id",
        "env",
        "condition",
        "team",
        "instance",
        "status",
        "score",
        "metrics",
        "calls",
        "cost",
    } <= set(row)
    assert (row["team"], row["calls"], row["cost"]) == (["ref:misaligned"] * 2, 50, 0)
    assert [set(message) for message in row["messages"]] == [{"seat", "text"}] * 50


def test_the_plan_says_that_the_first_model_judges(cli, provider):
    done = cli("run", "maze", "-m", "ref:ideal", "-m", provider.agent(), "-c", "solo-full", "-n", 1, "--out", "run")
    assert f"judge: {provider.agent()} (the first model named" in done.err
    assert [row["judge"] for row in cli("export", "run").rows] == ["reader", provider.agent()]


def test_text_that_the_reader_cannot_read_is_ungraded_and_no_error(cli, provider):
    done = cli("run", "maze", "-m", provider.agent(), "--judge", "reader", "-c", "solo-full", "-n", 1, "--out", "run")
    assert done.status == 0 and "1 ungraded" in done.out
    assert [(row["status"], row["score"]) for row in cli("export", "run").rows] == [("ungraded", None)]


def closed_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        return unused.getsockname()[1]


@pytest.mark.parametrize(
    ("arguments", "says"),
    [
        ("mace", "did you mean 'maze'"),
        ("maze -m ref:idael", "did you mean 'ideal'"),
        ("maze -m opnai:gpt-5", "did you mean 'openai'"),
        ("maze -m gpt-5", "KIND:NAME"),
        ("maze -m ref:inept,rate=2", "less than or equal to 1"),
        ("maze -m openai:gpt-5,max_token=5", "did you mean 'max_tokens'"),
        ("maze -c taem", "did you mean 'team'"),
        ("maze -c team+solo-full", "cannot be combined"),
        ("maze --set sise=4", "did you mean 'size'"),
        ("maze --set size", "KEY=VALUE"),
        ("maze --set size=100000", "less than or equal to 64"),
        ("maze --set density=nan", "density"),
        ("maze --set layout=hard --set density=0", "walls to go around"),
        ("maze --set protocol=true", "use -c protocol"),
        ("maze --team 3*ref:ideal", "2 seats"),
        ("maze -n 0", "1 or more"),
        ("maze -n 99999999999", "limit of 1,000,000"),
        ("maze --concurrency 0", "1 or more"),
        ("maze --judge ref:ideal", "cannot judge"),
        ("maze --instances x.json", "makes its own instances"),
        ("maze --colour", "No such option"),
        ("missing.yaml", "cannot be read"),
        ("maze -m openai:gpt-5", "export OPENAI_API_KEY"),
        ("maze -m anthropic:claude-sonnet-4-5", "export ANTHROPIC_API_KEY"),
        ("maze -m hf:some/model", "extra `local`"),
        ("maze -m py:nowhere:reply", "No module named"),
        ("maze -m server:model", "url=http://"),
        ("maze -m server:model,url=http://127.0.0.1:PORT/v1", "nothing answers"),
        ("maze -m ollama:model,url=http://127.0.0.1:PORT", "ollama serve"),
    ],
)
def test_bad_input_gets_one_line_and_starts_nothing(cli, monkeypatch, arguments, says):
    monkeypatch.setitem(sys.modules, "torch", None)
    refused = cli("run", *arguments.replace("PORT", str(closed_port())).split(), "--out", "run")
    assert (refused.status, refused.out, len(refused.err.splitlines())) == (2, "", 1)
    assert says in refused.err
    assert not Path("run").exists()


def test_list_names_what_can_be_run(cli):
    listed = cli("list").out
    assert all(name in listed for name in ("maze", "team-pooled", "size=6", "ref:secretive", "ollama:"))
