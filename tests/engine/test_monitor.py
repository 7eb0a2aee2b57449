"""A result names the agent that really played, and how."""

import json
import re
import time
import warnings
from pathlib import Path

import pytest
from support.helpers import ROOT
from support.provider import wire

import teamgap
from teamgap.core.events import Reply
from teamgap.engine.monitor import Monitor
from teamgap.models.pricing.prices import deprecation
from teamgap.models.spec import parse_agent
from teamgap.store.writer import Writer

JUDGED = ("maze", "-c", "team", "--set", "max_messages=2", "-n", 1, "--out", "run")
SHORT = (*JUDGED, "--set", "moves=declared")


def test_each_reply_has_its_time_and_model_and_a_mix_is_reported(cli, provider):
    provider.respond = lambda call: wire(call, "MOVE: down") | {"model": f"served-{len(provider.calls)}"}
    began = time.time() - 1
    with pytest.warns(UserWarning, match="more than one model"):
        done = cli("run", *SHORT, "-m", provider.agent())
    run = teamgap.Run("run")
    replies = [event for event in run.events(run.episodes()[0]["id"]) if isinstance(event, Reply)]
    assert [reply.model for reply in replies] == ["served-1", "served-2"]
    assert all(began < reply.at < time.time() + 1 for reply in replies)
    assert "served-1, served-2" in done.out and "served-1, served-2" in Path("run/report.html").read_text()


def test_the_judge_does_not_take_a_player_s_context_size_away(cli, provider):
    cli("run", *JUDGED, "-m", provider.agent("ollama", options=",num_ctx=65536"), "--judge", provider.agent("ollama"))
    assert {call.body["options"]["num_ctx"] for call in provider.calls} == {65536}


@pytest.mark.parametrize(
    ("kind", "first", "second"), [("server", "?d=a", "?d=b"), ("ollama", ",num_ctx=1000", ",num_ctx=2000")]
)
def test_agents_that_a_label_cannot_tell_apart_are_refused(cli, provider, kind, first, second):
    done = cli("run", *SHORT, "-m", provider.agent(kind, options=first), "-m", provider.agent(kind, options=second))
    assert done.status == 2 and "named twice" in done.err and not provider.calls


def test_a_judge_cannot_narrow_a_player_s_window(cli, provider):
    done = cli(
        "run", *JUDGED, "-m", provider.agent("ollama"), "--judge", provider.agent("ollama", options=",num_ctx=99")
    )
    assert done.status == 2 and "num_ctx" in done.err


def test_the_default_judge_does_not_get_the_player_s_instructions(cli, provider):
    Path("own.txt").write_text("Speak like a pirate.")
    cli("run", *JUDGED, "-m", provider.agent(options=",system=own.txt"))
    assert {(call.is_judge, "pirate" in json.dumps(call.body)) for call in provider.calls} == {
        (False, True),
        (True, False),
    }


def test_empty_replies_are_warned_of(cli, provider):
    provider.respond = lambda call: wire(call, "", reasoning="MOVE: down")
    with pytest.warns(UserWarning, match="empty repl"):
        assert "2 empty replies" in cli("run", *SHORT, "-m", provider.agent()).out


def test_a_value_from_the_address_that_is_no_secret_stays_in_replies(cli, provider):
    provider.respond = lambda _: "The date is 2024-10-21."
    cli("run", *SHORT, "-m", provider.agent(options="?api-version=2024-10-21"))
    assert "The date is 2024-10-21." in cli("export", "run", "--what", "transcripts").out


@pytest.mark.parametrize("separator", [" ", ";", "\t", "\uff0c", "/"])
def test_a_key_after_a_missing_comma_is_refused_unechoed(cli, provider, separator):
    done = cli("run", *SHORT, "-m", provider.agent(options=f"{separator}key=sk-live-abc123"))
    assert done.status == 2 and "abc123" not in done.err + done.out and not Path("run").exists()


def test_a_plan_warns_of_a_deprecated_model(cli):
    plan = cli("run", *SHORT, "-m", "google:gemini-2.0-flash", "--dry-run").out
    assert "warning: google:gemini-2.0-flash is deprecated" in plan


def test_the_manual_the_help_and_the_examples_name_current_models():
    files = [
        ROOT / "README.md",
        *ROOT.glob("docs/*.md"),
        *ROOT.glob("examples/*.*"),
        *ROOT.glob("src/teamgap/cli/**/*.py"),
    ]
    pattern = r"\b(?:openai|anthropic|google|openrouter):[a-z][\w./-]*\w"
    names = {name for file in files for name in re.findall(pattern, file.read_text(encoding="utf-8"))}
    assert len(names) >= 3
    assert [notice for name in names if (notice := deprecation(parse_agent(name)))] == []


@pytest.mark.parametrize(
    ("served", "is_another"),
    [
        ("sha256-4d2396b16114669389d7", False),
        ("/models/smollm2", False),
        ("C:\\models\\smollm2", False),
        ("models/SmolLM2-Q4.gguf", False),
        ("meta/llama-3", True),
    ],
)
def test_a_file_s_name_is_not_taken_for_another_model(served, is_another):
    with Writer(Path("run")) as store, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        monitor = Monitor(parse_agent("openai:smollm2"), store)
        monitor.replied(Reply("Hello.", model=served), priced=False)
    assert monitor.record.served == [served]
    assert any("another model" in str(each.message) for each in caught) == is_another
