"""What happens to every reply on arrival, whichever agent wrote it."""

import re
from dataclasses import replace

from teamgap.agents.keys import hide_keys
from teamgap.core.events import Reply
from teamgap.core.text import sendable

MOST_CHARACTERS = 1_000_000

_OPENING = re.compile(r"<think(?:ing)?>", re.IGNORECASE)
_CLOSING = re.compile(r"</think(?:ing)?>", re.IGNORECASE)


def shows_inline_reasoning(text: str) -> bool:
    return "<" in text and bool(_CLOSING.search(text) or _OPENING.search(text))


def split_reasoning(text: str, cut_off: bool, reasons_inline: bool) -> tuple[str, str]:
    """(message, private reasoning). In doubt, text is private: a leak cannot be taken back."""
    if not shows_inline_reasoning(text):
        return ("", text) if cut_off and reasons_inline else (text, "")
    *closed, tail = _CLOSING.split(text)
    public, private = [], []
    for part in closed:
        before, *thoughts = _OPENING.split(part)
        # With no opening tag, the chat template opened it.
        public += [before] if thoughts else []
        private += thoughts or [before]
    before, *unclosed = _OPENING.split(tail)
    return "".join([*public, before]).strip(), "\n".join(private + unclosed).strip()


def received(reply: Reply, reasons_inline: bool) -> Reply:
    """The reply as it is stored and passed on."""
    # Where the server has split the reasoning off, what is left is the message.
    text, inline = split_reasoning(reply.text, reply.finish != "stop", reasons_inline and not reply.reasoning)
    reasoning = "\n".join(filter(None, (reply.reasoning, inline)))
    return replace(
        reply,
        text=sendable(hide_keys(text)[:MOST_CHARACTERS]),
        reasoning=sendable(hide_keys(reasoning)[:MOST_CHARACTERS]),
        finish="oversize" if len(text) > MOST_CHARACTERS else reply.finish,
    )
