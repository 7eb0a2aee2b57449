"""Results that a code agent gets, in the messages that smolagents sends."""

from teamgap.core.events import Reply
from teamgap.programs.attribution.calls import Call
from teamgap.programs.attribution.flow import Flow
from teamgap.wire.request import Item, Request

SYSTEM = 'def look_up_fee(order: int) -> str:\n    """Finds it."""\ndef clerk(task: str) -> str:\ndef final_answer(x):'
TASK = Item("user", "What is my refund?")
PRICE, FEE = "The price of order 7 was 80 dollars.", '{"fee": 12}'


def flow_of(code, printed, *between):
    said = f"Thought: I will look.\n<code>\n{code}\n"
    retold = [{"id": "call_1", "type": "function", "function": {"name": "python_interpreter", "arguments": code}}]
    step = (
        Item("assistant", f"{said}</code>\nCalling tools:\n{retold}"),
        Item("user", f"Observation:\nExecution logs:\n{printed}\nLast output from code snippet:\nNone"),
    )
    last = Call(9, 0, Request("m", SYSTEM, (TASK, *step)), Reply("<code>final_answer(68)"))
    return Flow([Call(1, 0, Request("m", SYSTEM, (TASK,)), Reply(said)), *between, last])


def fetched(flow):
    return [(seat, item.tool, item.text) for seat, item in flow.fetched_results()]


def test_a_tool_that_code_calls_gives_a_result():
    assert fetched(flow_of("print(look_up_fee(order=7))", FEE)) == [(0, "look_up_fee", FEE)]


def test_code_that_calls_no_tool_fetches_nothing():
    assert fetched(flow_of("print(80 - 12)", "68")) == []


def test_a_delegate_s_words_are_told_from_a_result_of_the_same_step():
    clerk = Call(5, 1, Request("m", "You are the clerk.", (Item("user", "Price?"),)), Reply(PRICE))
    printed = f"Here is the final answer from your managed agent 'clerk':\n{PRICE}\n{FEE}"
    flow = flow_of("print(clerk(task='Price?'))\nprint(look_up_fee(order=7))", printed, clerk)
    assert fetched(flow) == [(0, "look_up_fee", FEE)]
    assert (flow.audiences()[1], flow.audiences()[5]) == ((1,), (0,))
