"""Real servers on loopback. A missing part fails the test: `make test-real` installs them all."""

import json
import os
import shutil
import socket
import subprocess
from contextlib import contextmanager
from urllib.request import urlopen

import pytest
from support.apart import QUIET, network_of_its_own
from support.helpers import ROOT, program, wait_until

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def free_port():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        return unused.getsockname()[1]


@contextmanager
def serving(arguments, health, **options):
    def answers():
        assert process.poll() is None, f"{arguments[0]} ended"
        try:
            return urlopen(health, timeout=2).status == 200
        except OSError:
            return False

    process = subprocess.Popen(arguments, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
    try:
        wait_until(answers, 120)
        yield
    finally:
        process.terminate()
        process.wait(30)


@pytest.fixture
def only_loopback(monkeypatch):
    # A thread stays in the namespace that it was started in.
    monkeypatch.setattr("teamgap.models.threads._idle", [])
    with network_of_its_own():
        yield


@pytest.fixture
def quiet_and_apart(only_loopback, monkeypatch, tmp_path):
    home = {"HOME": str(tmp_path), "XDG_DATA_HOME": str(tmp_path), "NODE_PATH": str(ROOT / ".tools/node/node_modules")}
    for name, value in (QUIET | home).items():
        monkeypatch.setenv(name, value)
    # Without its bytecode, a framework takes many times as long to import.
    for name in ("PYTHONPATH", "PYTHONDONTWRITEBYTECODE"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(scope="session")
def model_files():
    from huggingface_hub import snapshot_download

    return snapshot_download(MODEL, allow_patterns=["*.json", "*.safetensors", "merges.txt"])


@pytest.fixture(scope="session")
def hf(model_files):
    return f"hf:{MODEL}"


@pytest.fixture(scope="session")
def ollama_home(tmp_path_factory):
    return tmp_path_factory.mktemp("ollama")


@pytest.fixture(scope="session")
def ollama(model_files, ollama_home):
    host = f"127.0.0.1:{free_port()}"
    env = {
        **os.environ,
        "HOME": str(ollama_home),
        "OLLAMA_HOST": host,
        "OLLAMA_MODELS": str(ollama_home / "models"),
    }
    shutil.copytree(model_files, ollama_home / "weights")
    turns = "{{ range .Messages }}<|im_start|>{{ .Role }}\n{{ .Content }}<|im_end|>\n{{ end }}<|im_start|>assistant\n"
    (ollama_home / "Modelfile").write_text(f'FROM ./weights\nTEMPLATE """{turns}"""\nPARAMETER stop <|im_end|>\n')
    with serving([program("ollama"), "serve"], f"http://{host}/api/version", env=env):
        subprocess.run([program("ollama"), "create", "smol"], cwd=ollama_home, env=env, check=True, capture_output=True)
        yield f"ollama:smol,url=http://{host}"


@pytest.fixture(scope="session")
def llama_cpp(ollama, ollama_home):
    """Four slots that share a small context, on the weights that Ollama converted."""
    weights = max((ollama_home / "models" / "blobs").iterdir(), key=lambda blob: blob.stat().st_size)
    port = free_port()
    arguments = [
        program("llama-server"),
        "-m",
        weights,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
        "--offline",
    ]
    with serving([*arguments, "-c", "1024", "-np", "4", "--kv-unified", "-t", "2"], f"http://127.0.0.1:{port}/health"):
        assert json.load(urlopen(f"http://127.0.0.1:{port}/v1/models"))["data"]
        yield f"server:smol,url=http://127.0.0.1:{port}/v1"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"), args=["--disable-quic"])
