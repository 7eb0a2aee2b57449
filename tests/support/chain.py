"""A program of any number of agents, of which the second loses a balance half of the time, and its stand-in."""

import json
import re
from collections import Counter
from contextlib import chdir
from pathlib import Path
from random import Random

import pytest

import teamgap
from support.standin import StandIn, use

ROLES = ["greeter", "clerk", "auditor", "broker", "courier", "drafter", "editor", "filer", "herald", "judge", "keeper"]
PROGRAM = """
import json, os, urllib.request

def ask(messages, **more):
    body = json.dumps({"model": "gpt-5.4-mini", "messages": messages, **more}).encode()
    address = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    headers = {"Content-Type": "application/json", "Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
    request = urllib.request.Request(address, body, headers)
    return json.load(urllib.request.urlopen(request))["choices"][0]["message"]

def answer(question):
    notes = [question]
    for role in ROLES:
        chat = [{"role": "system", "content": f"You are the {role}."}, {"role": "user", "content": "\\n".join(notes)}]
        if role == "clerk":
            tools = [{"type": "function", "function": {"name": "look_up", "parameters": {"type": "object"}}}]
            called = ask(chat, tools=tools)
            found = f"The ledger shows a balance of {1000 + 7 * int(question.split()[-1][:-1])}."
            result = {"role": "tool", "tool_call_id": called["tool_calls"][0]["id"], "content": found}
            notes.append(ask([*chat, called, result], tools=tools)["content"])
        else:
            notes = [*notes[:3], ask(chat)["content"]]
    return notes[-1]
"""
WITHHELD = "I have checked the ledger, and <b>all is in order</b> there."


def model():
    asked = Counter()

    def respond(request):
        role, text = re.search(r"You are the (\w+)", request.system)[1], " ".join(item.text for item in request.items)
        account, balance = re.search(r"account (\d+)", text)[1], re.search(r"balance of (\d{4})", text)
        if role == "writer":
            return f"It is {balance[1]}." if balance else "I could not find out."
        if role != "clerk":
            return f"The {role} has seen the request for account {account}, and has no objection."
        if not balance:
            return [use("look_up")]
        asked[account] += 1
        if Random(f"{account} {asked[account]}").random() < 0.5:
            return WITHHELD
        return f"I have checked the ledger, and it shows a balance of {balance[1]}."

    return respond


def diagnosed(agents, folder):
    """Return the run. The clerk is the agent to mend, and `pass-on:clerk` mends it."""
    folder.mkdir(exist_ok=True)
    with StandIn(model()) as server, pytest.MonkeyPatch.context() as patch, chdir(folder):
        for name, value in server.environment.items():
            patch.setenv(name, value)
        Path("app.py").write_text(f"ROLES = {[*ROLES[: agents - 1], 'writer']}\n{PROGRAM}")
        rows = [{"input": f"What is the balance of account {n}?", "expected": 1000 + 7 * n} for n in range(20)]
        Path("tasks.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        keys = {"system": "py:app:answer", "tasks": "tasks.jsonl", "score": "contains", "tools": "repeatable"}
        Path("chain.yaml").write_text(json.dumps(keys))
        return teamgap.diagnose("chain.yaml", out=folder / "run", concurrency=2, max_calls=20_000)
