import subprocess
import sys


def test_help_loads_no_heavy_library():
    code = "import sys; from teamgap.cli import invoke; invoke(['--help']); print(*sys.modules, file=sys.stderr)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stderr.split()
    heavy = {
        "pydantic_ai",
        "openai",
        "anthropic",
        "google.genai",
        "aiohttp",
        "scipy",
        "numpy",
        "matplotlib",
        "torch",
        "ray",
    }
    assert "teamgap.cli" in loaded and not heavy & set(loaded)


def test_the_help_cuts_no_summary_and_gives_no_flag_a_value(cli):
    commands = " ".join(cli("--help").out.partition("Commands:")[2].split())
    assert "..." not in commands and "Find what a team loses and why, and confirm a fix." in commands
    assert "--json Print JSON Lines." in " ".join(cli("diagnose", "--help").out.split())
