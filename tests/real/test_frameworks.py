"""The programs in programs/, unchanged, each in an environment without teamgap. The model is a stand-in."""

import re
import subprocess
from collections import Counter

import pytest
from support.programs import CLOUDS, CREWAI, FRAMEWORKS, episodes, replay_differences, seats_of, write_system
from support.standin import Raw, StandIn, use

pytestmark = [pytest.mark.real, pytest.mark.usefixtures("quiet_and_apart")]

ALONE, SIDE_BY_SIDE = {"clerk": 2, "writer": 1}, {"clerk": 2, "auditor": 2, "writer": 1}
CALLS_BY_SEAT = {
    "with_langgraph:supervisor": {"clerk": 2, "writer": 2},
    "with_langgraph:parallel": SIDE_BY_SIDE,
    "with_agents_sdk:handoff": {"receptionist": 1, "clerk": 2, "writer": 2},
    "with_agents_sdk:chained": {"clerk": 3, "writer": 1},
    "with_autogen:answer": ALONE,
    "with_crewai:answer": ALONE,
    "with_pydantic_ai:answer": {"clerk": 2, "writer": 2},
    "with_openai:answer": SIDE_BY_SIDE,
    "with_anthropic:answer": SIDE_BY_SIDE,
    "with_node.cjs": ALONE,
}
# The stand-in's clerk reports the balance of account 0, and withholds that of account 1.
SCORES = {
    "team": [1, 0],
    "team-pooled": [1, 1],
    "solo-split": [1, 1],
    "pass-on:clerk": [1, 1],
    "mute:clerk": [0, 0],
}


class Bank:
    """Writes the stand-in's replies. While `is_down`, the writer's last call meets an outage."""

    is_down = False

    def __call__(self, request):
        text = " ".join(item.text for item in request.items)
        account = int(re.search(r"account (\d+)", text)[1])
        balance = re.search(r"balance of (\d{4})", text)
        called = {call.name for item in request.items for call in item.tool_calls}
        if unused := [tool.name for tool in request.tools if tool.name not in called]:
            arguments = {"read": {"account": account}, "ask": {"input": f"What is in account {account}?"}}
            return [use(unused[0], **arguments.get(unused[0].partition("_")[0], {}))]
        if "fees" in request.system:
            return "I went through the tariff, and the usual monthly fee applies."
        if "Look up balances" in request.system and account == 1:
            return "I have checked the ledger, and all is in order there."
        if "Look up balances" in request.system:
            return f"I found a balance of {balance[1]} in the ledger."
        if self.is_down:
            return Raw(503)
        return f"Your account holds {balance[1]}." if balance else "I could not find out."


@pytest.mark.parametrize("environment", [FRAMEWORKS, CREWAI, CLOUDS], ids=["frameworks", "crewai", "clouds"])
def test_the_programs_environments_lack_teamgap(environment):
    done = subprocess.run([environment / "bin/python", "-c", "import teamgap"], capture_output=True, text=True)
    assert "No module named 'teamgap'" in done.stderr


@pytest.mark.parametrize("program", CALLS_BY_SEAT)
def test_a_program_resumes_takes_its_controls_and_replays(program, cli, monkeypatch):
    monkeypatch.setattr("teamgap.engine.calls.ATTEMPTS", 1)
    rows = [{"input": f"What is the balance of account {n}?", "expected": 1000 + 7 * n} for n in range(2)]
    arguments = ["run", write_system(program, rows), "--out", "run", "--concurrency", 1, "--no-report"]
    bank, calls = Bank(), CALLS_BY_SEAT[program]
    with StandIn(bank) as standin:
        for name, value in standin.environment.items():
            monkeypatch.setenv(name, value)
        bank.is_down = True
        interrupted = cli(*arguments, "-c", "team")
        assert Counter(call.status for call in standin.calls)[503], interrupted.err
        assert [row["score"] for row in episodes(cli).values()] == [None, None]
        bank.is_down = False
        done = cli(*arguments, *(f"--condition={name}" for name in SCORES))
        assert done.status == 0, done.err

    played = episodes(cli)
    assert {name: [played[name, n]["score"] for n in range(2)] for name in SCORES} == SCORES
    seats, told = seats_of(played["team", 0])
    assert seats == calls and ("clerk", "writer") in told
    # The resume paid for no call twice, and a control pays only from the first call that it changes.
    assert Counter(call.status for call in standin.calls).keys() == {200, 503}
    assert Counter(call.status for call in standin.calls)[200] == sum(row["calls"] for row in played.values())
    assert [played["team", n]["calls"] for n in range(2)] == [sum(calls.values())] * 2
    assert [played[name, 1]["calls"] for name in ("solo-split", "pass-on:clerk", "mute:clerk")] == [1, 1, 1]
    assert replay_differences({"team", "pass-on:clerk", "mute:clerk"}) == [None] * 6
