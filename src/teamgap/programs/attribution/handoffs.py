"""Knows the tools with which frameworks pass control between agents, and what those tools return."""

import re

from teamgap.wire.request import Item

_HANDOFF = re.compile(r"transfer_(back_)?to_|hand_?off|delegate_|ask_question_to_coworker", re.I)
_OUTPUT = re.compile(r"final_(result|answer|output)", re.I)
_RECEIPT = re.compile(
    r"(successfully )?(transferr(ed|ing)|handed (off|over)) (back )?to [\w -]+(\.?$|, adopting)"
    r'|\{"assistant": ?"[^"]*"\}$',
    re.I,
)


def is_handoff(tool: str) -> bool:
    """Say whether a tool's name is one that passes work to another agent."""
    return bool(_HANDOFF.match(tool))


def is_answer(tool: str) -> bool:
    """Say whether a tool takes the agent's own answer."""
    return bool(_OUTPUT.match(tool))


def is_plumbing(tool: str) -> bool:
    """Say whether a tool hands off or takes the agent's own answer, and so fetches nothing."""
    return is_handoff(tool) or is_answer(tool)


def is_receipt(result: Item, tool: str) -> bool:
    """Say whether a result only confirms a hand-off or an answer. `transfer_to_account` may well move money."""
    if _RECEIPT.match(result.text.strip()):
        return True
    return is_plumbing(tool) and not re.search(r"\d", result.text)
