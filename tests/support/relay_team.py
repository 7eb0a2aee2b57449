"""A program whose twelve agents pass a note along twice, and a stand-in model for it."""

import json
from pathlib import Path

ROLES = "planner researcher librarian analyst statistician critic lawyer translator editor designer auditor publisher"
PROGRAM = """
import openai

client = openai.OpenAI()


def answer(question):
    note = "Begin."
    for role in {roles!r}.split() * 2:
        chat = [{{"role": "system", "content": f"You are the {{role}}."}}, {{"role": "user", "content": note}}]
        note = client.chat.completions.create(model="gpt-5.4-mini", messages=chat).choices[0].message.content
    return "Signed and sealed."
"""


def write_system():
    """No call holds the task, the answer or the expected one."""
    Path("relay.py").write_text(PROGRAM.format(roles=ROLES))
    Path("tasks.jsonl").write_text(json.dumps({"input": "Draft the almanac.", "expected": "a bound volume"}) + "\n")
    Path("relay.yaml").write_text(
        json.dumps({"system": "py:relay:answer", "tasks": "tasks.jsonl", "score": "contains"})
    )
    return "relay.yaml"


def respond(request):
    return f"I was told: {request.system} I have read the note, and I pass it on."
