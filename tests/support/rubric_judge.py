"""Answers the rubric's judge's prompt, for a stand-in model."""

import json
import re


def is_asked_to_mark(prompt):
    return bool(re.search(r'^\{"marks_\w+"', prompt, re.MULTILINE))


def marks_for(prompt, is_met):
    """Return a judge's reply. `is_met(criterion, work)` gets the answer, or all that the assistant said."""
    key = re.search(r'^\{"(marks_\w+)"', prompt, re.MULTILINE)[1]
    work = "\n".join(map(json.loads, re.findall(r'^(?:Answer|Assistant): (".*")$', prompt, re.MULTILINE)))
    criteria = map(json.loads, re.findall(r'^\d+\. (".*")$', prompt, re.MULTILINE))
    entries = [
        {"criterion": number, "reason": f"I looked for {criterion}.", "met": is_met(criterion, work)}
        for number, criterion in enumerate(criteria, 1)
    ]
    return json.dumps({key: entries})
