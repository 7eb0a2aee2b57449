"""Picks the commonest decision among several replies to one request."""

import re
from collections.abc import Sequence

from teamgap.core.events import Reply


def commonest(replies: Sequence[Reply]) -> int:
    """Return the place of the reply that is most like the others: first in its tools, then its numbers and words."""
    tools = [sorted(call.name for call in reply.tool_calls) for reply in replies]
    texts = [" ".join([reply.text, *(call.arguments for call in reply.tool_calls)]).casefold() for reply in replies]
    numbers = [set(re.findall(r"\d+(?:\.\d+)?", text)) for text in texts]
    words = [set(re.findall(r"\w+", text)) for text in texts]

    def support(place: int) -> tuple[int, int, float]:
        overlap = sum(len(words[place] & other) / (len(words[place] | other) or 1) for other in words)
        return tools.count(tools[place]), numbers.count(numbers[place]), overlap

    return max(range(len(replies)), key=support)
