"""The watch tells the proxy which agent is running. Here the framework is a mock; tests/real has the true ones."""

from pathlib import Path

import pytest
from support.programs import seats_of
from support.tiny import write_tiny

FRAMEWORK = """
import asyncio
from concurrent.futures import ThreadPoolExecutor

POOL = ThreadPoolExecutor(1)


class MultiStepAgent:
    def __init__(self, name=None):
        self.name = name

    def run(self, work):
        return work()

    def run_in_pool(self, work):
        return POOL.submit(work).result()

    async def run_in_task(self, work):
        await asyncio.sleep(0)
        return await asyncio.create_task(asyncio.to_thread(work))


class Changed(MultiStepAgent):
    name = property(lambda self: 1 / 0, lambda self, name: None)
"""
START = """
import asyncio, smolagents
global planner
Agent, planner = smolagents.MultiStepAgent, smolagents.MultiStepAgent()
call = lambda: ask(task)
other = lambda: ask(task, seat="scribe")
async def at_once():
    return (await asyncio.gather(Agent("one").run_in_task(call), Agent("two").run_in_task(call)))[0]
"""


@pytest.mark.parametrize(
    ("work", "calls"),
    [
        ("asyncio.run(at_once())", {"one": 1, "two": 1}),
        ("Agent('lead').run(lambda: asyncio.run(at_once()) and call())", {"one": 1, "two": 1, "lead": 1}),
        ("Agent('Отдел').run_in_pool(call) and smolagents.POOL.submit(other).result()", {"отдел": 1, "scribe": 1}),
        ("Agent('lead').run(lambda: planner.run_in_pool(call) and Agent().run(other))", {"planner": 1, "scribe": 1}),
        ("Agent('lead').run(lambda: ask(task, headers={'X-Teamgap-Agent': 'Front%20Desk'}))", {"front-desk": 1}),
        ("smolagents.Changed().run(call)", {"clerk": 1}),
    ],
)
def test_a_call_has_the_name_of_the_agent_that_makes_it(play, upstream, work, calls):
    Path("smolagents.py").write_text(FRAMEWORK)
    write_tiny(f"{START}return {work}", tools=None)
    (row,) = play()
    assert row["score"] == 1 and seats_of(row)[0] == calls
    assert not [name for call in upstream.calls for name in call.headers if "teamgap" in name]
