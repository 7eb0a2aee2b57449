import os
from dataclasses import dataclass

import pytest
from hypothesis import settings
from support.clock import Clock
from support.helpers import json_lines
from support.provider import Provider

from teamgap.cli import invoke, progress
from teamgap.engine import calls
from teamgap.secrets import keys
from teamgap.viewer import episode_list

settings.register_profile("quick", max_examples=60, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")

os.environ.update(
    AWS_EC2_METADATA_DISABLED="true",
    NO_GCE_CHECK="true",
    HF_HUB_DISABLE_TELEMETRY="1",
    RAY_USAGE_STATS_ENABLED="0",
    OLLAMA_NO_CLOUD="1",
)


@pytest.fixture(autouse=True)
def own_folder_and_no_real_keys(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path.parent / "state"))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(keys, "_secrets", keys._Secrets())
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_BASE_URL", "_AUTH_TOKEN")):
            monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def same_output_on_a_busy_machine(monkeypatch):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LOG_LINES", 3600)
    monkeypatch.setattr(episode_list, "_SECONDS_FOR_THE_INDEX", 60)


@pytest.fixture
def clock(monkeypatch):
    return Clock(monkeypatch)


@pytest.fixture
def provider(monkeypatch):
    """A stand-in server, with made-up keys for it and short waits between attempts."""
    for kind in ("OPENAI", "ANTHROPIC", "GOOGLE", "OPENROUTER", "AZURE_OPENAI", "DEEPSEEK", "GROQ", "MISTRAL", "XAI"):
        monkeypatch.setenv(f"{kind}_API_KEY", f"made-up-{kind.lower()}-key")
    monkeypatch.setattr(calls, "FIRST_WAIT", 0.0001)
    server = Provider()
    yield server
    server.close()


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return json_lines(self.out)


@pytest.fixture
def cli(capsys):
    """The command line, in this process."""

    def call(*arguments):
        capsys.readouterr()
        status = invoke([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return call
