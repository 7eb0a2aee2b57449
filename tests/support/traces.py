"""Episodes of programs, written by hand in the shapes that frameworks send."""

import json

import yaml

from support.helpers import shared
from teamgap.core.events import Reply, Tool, ToolCall
from teamgap.core.stored_programs.seats import Seat
from teamgap.programs.attribution.calls import Call
from teamgap.programs.attribution.finder import SeatFinder
from teamgap.programs.attribution.seats import Seats
from teamgap.wire.apis.chat import Chat
from teamgap.wire.request import Item, Request

TASK = "How much is refunded for order A-1042?"
INVOICE = '{"order": "A-1042", "refund": 84.50}'
LEAD, BILLING, SHIPPING = range(3)
SEATS = [Seat(name=name) for name in ("lead", "billing", "shipping")]


def user(text):
    return Item("user", text)


def request(*items, system="", tools=()):
    return Request("model", system, tuple(items), tuple(Tool(name, "", {}) for name in tools))


class Trace:
    """Adds calls one by one. Their indices are 10, 20 and so on, so that none is its place in the list."""

    def __init__(self):
        self.calls = []

    def say(self, seat, history, text, tools=()):
        self._add(seat, history, tools, Reply(text))
        return Item("assistant", text)

    def use(self, seat, history, tool, result, **arguments):
        """Add a call that uses a tool, and return the two items that go into a history."""
        asked = ToolCall(tool, json.dumps(arguments), f"call_{len(self.calls)}")
        self._add(seat, history, [tool], Reply("", tool_calls=(asked,)))
        return [Item("assistant", "", tool_calls=(asked,)), Item("tool", result, tool, call_id=asked.id)]

    def _add(self, seat, history, tools, reply):
        self.calls.append(Call(10 * (len(self.calls) + 1), seat, request(*history, tools=tools), reply))


def agents_as_tools(report, answer="The refund is 10 dollars.", fetches=True):
    trace, task, own = Trace(), [user(TASK)], [user("Look up the invoice for A-1042")]
    asked = trace.use(LEAD, task, "ask_billing", report, input=own[0].text)
    if fetches:
        own += trace.use(BILLING, own, "get_invoice", INVOICE, order="A-1042")
    trace.say(BILLING, own, report, tools=["get_invoice"])
    trace.say(LEAD, task + asked, answer, tools=["ask_billing"])
    return trace.calls


def supervisor():
    """A supervisor that hands off, over one shared history."""
    trace, history = Trace(), [user(TASK)]
    history += trace.use(LEAD, history, "transfer_to_billing", "Successfully transferred to billing")
    history += trace.use(BILLING, history, "get_invoice", INVOICE, order="A-1042")
    history.append(trace.say(BILLING, history, "The invoice shows a refund of 84.50."))
    back = ToolCall("transfer_back_to_supervisor", "{}", "made-up")
    history.append(Item("assistant", "Transferring back to supervisor", tool_calls=(back,)))
    history.append(Item("tool", "Successfully transferred back to supervisor", back.name, call_id=back.id))
    trace.say(LEAD, history, "You get 84.50 back.")
    return trace.calls


def recorded(name):
    """Return the seats and the calls of a real recording."""
    seats, calls = Seats([], {}), []
    finder = SeatFinder(seats, "a task that no prompt holds")
    for index, each in enumerate(yaml.safe_load(shared(f"recorded-calls/{name}.yaml").read_text())["interactions"]):
        sent = Chat().read_request(json.loads(each["request"]["body"]))
        reply, _ = Chat().read_response(each["response"]["body"]["string"].encode())
        calls.append(Call(index, finder.seat_of(sent.system, sent), sent, reply))
    return seats, calls
