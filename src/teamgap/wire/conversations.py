"""Reads what a request to OpenAI's Conversations API did to a conversation."""

import re
from dataclasses import dataclass

from teamgap.wire.apis.responses import Responses
from teamgap.wire.request import Body, Request

_PATH = re.compile(r"(?:.+/)?conversations(?:/(?P<id>[^/]+)/items(?P<item>/[^/]+)?)?")


@dataclass(frozen=True)
class ConversationChange:
    conversation: str
    added: Request | None
    """None if an item was deleted."""
    is_new: bool = False


def is_about_a_conversation(path: str) -> bool:
    return bool(_PATH.fullmatch(path))


def change_by(method: str, path: str, sent: Body, response: Body) -> ConversationChange | None:
    """Return the change that an accepted request made, if any."""
    address = _PATH.fullmatch(path)
    if address and method == "DELETE" and address["item"]:
        return ConversationChange(address["id"], None)
    if address and method == "POST":
        added = Responses().read_request({"input": sent.get("items")})
        return ConversationChange(address["id"] or str(response.get("id")), added, is_new=not address["id"])
    return None
