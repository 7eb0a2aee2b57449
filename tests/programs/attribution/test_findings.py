from dataclasses import replace

import pytest
from support.traces import BILLING, INVOICE, LEAD, SEATS, TASK, Trace, agents_as_tools, supervisor, user

from teamgap.programs.attribution.findings import findings, seat_summary
from teamgap.programs.attribution.flow import Flow


@pytest.mark.parametrize(
    ("calls", "expected", "kind", "events", "seat"),
    [
        (agents_as_tools("I looked, and all is fine."), "84.5", "result-not-passed-on", [30], "billing"),
        (agents_as_tools("The refund is 48.50."), "84.5", "result-not-passed-on", [30], "billing"),
        (agents_as_tools("I looked, and all is fine."), "169", "result-not-passed-on", [30], "billing"),
        (agents_as_tools("The refund is 84.50."), "$84.5", "told-and-lost", [40, 30], "lead"),
        (agents_as_tools("It is probably 10.", fetches=False), "84.5", "tool-never-called", [20], "billing"),
    ],
)
def test_each_fault_gets_one_finding_that_names_its_seat(calls, expected, kind, events, seat):
    found = findings(Flow(calls), SEATS, expected, 0)
    assert [(each.kind, each.events) for each in found] == [(kind, events)]
    assert found[0].note.startswith(seat)


@pytest.mark.parametrize(
    ("calls", "expected", "score"),
    [
        (agents_as_tools("I looked, and all is fine."), "84.5", 1),
        (agents_as_tools("Twice the refund is 169."), "170", 0),
        (agents_as_tools("It qualifies, so there is no problem."), "no", 0),
        (agents_as_tools("Order A-1042 is in order."), "A-1042", 0),
        (supervisor(), "84.5", 0),
        ([], "84.5", 0),
    ],
)
def test_no_finding_without_evidence(calls, expected, score):
    assert findings(Flow(calls), SEATS, expected, score) == []


CARRIER = "S100: transit 2 days, customs hold 3 days."
ORDER = "Order 4107: desk lamp, department kitchen, paid $80, came back opened."


@pytest.mark.parametrize(
    ("result", "report", "also_heard", "part"),
    [
        (CARRIER, "Carrier says S100: transit 2 days.", "Handling takes 3 days.", "customs hold 3 days"),
        (CARRIER.replace("3", "2"), "Transit is 2 days.", "", "customs hold 2 days"),
        (ORDER, "Order 4107 is from department kitchen, and they paid $80.", "", "came back opened"),
        (ORDER, "Order 4107 is from the kitchen, cost $80 and was opened.", "", None),
        (ORDER, "Order 4107 exists.", "", None),
        (CARRIER, CARRIER, "", None),
        (CARRIER, "It takes 2 days on the road and 3 at the border.", "", None),
        (CARRIER, "Transit takes 5 days in all.", "", None),
        (CARRIER, "Transit is 2 days.", "There is a customs hold of 3 days.", None),
    ],
)
def test_a_part_of_a_result_that_was_left_out_is_quoted(result, report, also_heard, part):
    trace, own = Trace(), [user(TASK)]
    own += trace.use(BILLING, own, "look_up", result)
    trace.say(BILLING, own, report)
    trace.say(LEAD, [user(f"{TASK}\n{report}\n{also_heard}")], "It is 4.")
    notes = [each.note for each in findings(Flow(trace.calls), SEATS, "8", 0)]
    assert notes == ([f'billing got "{part}" from look_up, which never reached lead'] if part else [])


def test_a_loop():
    trace, history = Trace(), [user(TASK)]
    for _ in range(3):
        history += trace.use(BILLING, history, "get_invoice", INVOICE, order="A-1042")
    assert [(each.kind, each.events) for each in findings(Flow(trace.calls), SEATS, "1", 0)] == [
        ("repeated-call", [10, 20, 30])
    ]
    assert findings(Flow(trace.calls[:2]), SEATS, "1", 0) == []


def test_summary():
    calls = [
        replace(call, reply=replace(call.reply, cost=cost, usage={"input": 7, "output": 2}, replayed=True))
        for call, cost in zip(agents_as_tools("The refund is 84.50."), [None, 0.25, 0.5, 1.0], strict=True)
    ]
    both = {"model": "model", "calls": 2, "input_tokens": 14, "output_tokens": 4}
    assert seat_summary(Flow(calls), SEATS) == {
        "seats": [
            {"name": "lead", "cost": None, "tool_results": 0, **both},
            {"name": "billing", "cost": 0.75, "tool_results": 1, **both},
        ],
        "told": [["lead", "billing", 1], ["billing", "lead", 1]],
    }
