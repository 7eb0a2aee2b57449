import json
import re
from pathlib import Path

import pytest

import teamgap

MAZE = ("maze", "-m", "openai:gpt-5.4")


def need(cli, *flags):
    return json.loads(cli("power", *MAZE, "--json", *flags).out)


def test_the_advised_limit_has_the_power_and_its_plan_shows_that_loss(cli):
    found = need(cli, "--loss", 0.2)
    # A t test at one size, with a one-sided level of 0.05 / 3, needs (2.128 + 0.842)² * (0.45 / 0.2)² = 45.
    assert 45 <= found["instances"] <= 60 and found["noise"] == 0.45
    assert need(cli, "--loss", 0.2, "--max-calls", found["max_calls"])["chance"][0] == pytest.approx(0.81, abs=0.01)
    assert need(cli, "--loss", 0.2, "--max-calls", found["max_calls"] // 2)["chance"][0] < 0.6
    plan = cli("diagnose", *MAZE, "--max-calls", found["max_calls"], "--dry-run").out
    assert re.search(
        rf"{found['instances']} to \d+ tasks can show a loss of \d+ to 20 points \(with a chance of 80%", plan
    )
    assert "openai:gpt-5.4 as player" in plan and "openai:gpt-5.4 as judge" in plan
    assert f"--max-calls {found['max_calls']}" in cli("power", *MAZE, "--loss", 0.2).out
    assert teamgap.power("maze", models="openai:gpt-5.4", loss=0.2) == [found]
    assert not Path("runs").exists()


def test_teams_that_share_a_limit_each_get_their_part():
    alone = teamgap.power("maze", models="openai:gpt-5.4")[0]
    rows = teamgap.power("maze", teams=["openai:gpt-5.4+openai:gpt-5.4", "openai:gpt-5+openai:gpt-5"])
    assert [row["max_calls"] for row in rows] == [2 * alone["max_calls"]] * 2


def test_a_run_says_what_loss_its_instances_can_show(cli):
    small, large = (
        int(re.search(r"a loss of (\d+)", cli("run", *MAZE, "-n", n, "--dry-run").out)[1]) / 100 for n in (20, 80)
    )
    # A t test at 80 instances and a two-sided level of 0.05 / 4 shows (2.50 + 0.84) * 0.45 / sqrt(80) = 0.17.
    assert large == pytest.approx(0.17, abs=0.015) and small > 2 * large - 0.02


def test_what_cannot_be_known_is_said(cli):
    assert "no limit is enough" in cli("power", *MAZE, "--loss", 0.01).out
    assert "cost unknown" in cli("power", "maze", "-m", "openai:no-such-model").out
    assert "--tasks belongs to a program" in cli("power", *MAZE, "--tasks", 20).err


@pytest.mark.parametrize(
    "flags", [("--loss", 15), ("--loss", "nan"), ("--power", 1), ("--noise", -1), ("--max-calls", 0), ("--tasks", 0)]
)
def test_a_number_out_of_range_is_refused(cli, flags):
    result = cli("power", *MAZE, *flags)
    assert result.status == 2 and f"{flags[0]} must be" in result.err


def test_a_pilot_needs_the_whole_ladder_and_takes_no_model(cli):
    teamgap.run("maze", conditions="team", n=2, out="pilot", report=False)
    assert "every rung" in cli("power", "pilot").err
    assert "its own agents" in cli("power", "./pilot", "-m", "openai:gpt-5.4").err
    assert "holds no teamgap run" in cli("power", "runs/absent").err
