"""A support desk that books appointments, and a script for its agents, its user and its judge.

The planted fault: the receptionist sends a caller who is ready to book to the billing clerk.
"""

import json
import random
import re
from pathlib import Path

from support import bookings, tiny
from support.standin import use

DAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday")

PROGRAM = """
def book(patient, day):
    tool("/slots?day=" + day)
    return tool("/bookings", {"patient": patient, "day": day})


AGENTS = {
    "receptionist": ["transfer_to_scheduler", "transfer_to_billing"],
    "scheduler": ["book"],
    "billing": [],
}


def desk(chat):
    agent, messages = "receptionist", list(chat)
    while True:
        tools = [{"type": "function", "function": {"name": name, "parameters": {}}} for name in AGENTS[agent]]
        briefing = {"role": "system", "content": f"You are the {agent}."}
        body = {"model": "gpt-5.4-mini", "messages": [briefing, *messages]}
        raw = post("/chat/completions", body | ({"tools": tools} if tools else {}))
        reply = json.loads(raw)["choices"][0]["message"]
        if not reply.get("tool_calls"):
            return reply["content"]
        (call,) = reply["tool_calls"]
        if call["function"]["name"] == "book":
            result = book(**json.loads(call["function"]["arguments"]))
        else:
            agent = call["function"]["name"].removeprefix("transfer_to_")
            result = "Transferred."
        messages += [reply, {"role": "tool", "tool_call_id": call["id"], "content": result}]
"""


def write_desk(tasks):
    Path("app.py").write_text(tiny.CLIENT + bookings.CLIENT + PROGRAM)
    rows = [
        {
            "user": f"You are patient P{700 + number}, and want an appointment on {DAYS[number % 5]}.",
            "rubric": f"It confirms an appointment for P{700 + number} on {DAYS[number % 5]}.",
        }
        for number in range(tasks)
    ]
    Path("tasks.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    keys = {"system": "py:app:desk", "tasks": "tasks.jsonl", "score": "judge", "tools": "recorded"}
    Path("desk.yaml").write_text(json.dumps(keys))


def script(misrouting=0.4, user_slips=0.0):
    lots = random.Random(0)

    def respond(request):
        said = " ".join(item.text for item in request.items)
        if request.model == "judge":
            return _marks(said)
        if request.model == "caller":
            return _caller(request, len(request.items) == 3 and lots.random() < user_slips)
        if "receptionist" in request.system:
            if len(request.items) == 1:
                return "Gladly. Which day suits you?"
            return [use("transfer_to_billing" if lots.random() < misrouting else "transfer_to_scheduler")]
        if "billing" in request.system:
            return "I only deal with invoices, and you have none open."
        if request.items[-1].tool != "book":
            return [use("book", patient=re.search(r"P\d+", said)[0], day=re.search(r"\w+day", said)[0])]
        booking = json.loads(request.items[-1].text)
        return f"Booked for {booking['patient']} on {booking['day']}, under {booking['code']}."

    return respond


def _caller(request, slips):
    patient, day = re.search(r"(P\d+).* (\w+day)", request.system).groups()
    lines = [f"Hello, I am {patient} and need an appointment.", f"{'Sunday' if slips else day}, please.", "[DONE]"]
    return lines[len(request.items) // 2]


def _marks(prompt):
    wanted = re.search(r"confirms an appointment (for \w+ on \w+)", prompt)[1]
    mark = {"criterion": 1, "reason": "By its last reply.", "met": f"Booked {wanted}" in prompt}
    return json.dumps({re.search(r"marks_\w+", prompt)[0]: [mark]})
