"""The most that one call can be billed, which a budget sets aside before the call is made."""

import json
from collections import Counter
from dataclasses import replace

from teamgap.core.events import Reply
from teamgap.core.rules.chat import tool_schemas
from teamgap.core.rules.table import Question
from teamgap.models.pricing.prices import Price
from teamgap.wire.billing.surcharges import Surcharges
from teamgap.wire.fields import count_in

# What a chat template adds to each message, and to a request, at most.
_TOKENS_A_MESSAGE, _TOKENS_A_REQUEST = 16, 128
# Providers add hidden instructions to a request that offers tools. Anthropic lists several hundred tokens.
_TOKENS_FOR_TOOLS = 1024
# No request bounds what a provider's own tools bring back, so these are allowances.
_TOKENS_A_RESULT = 10_000
_MOST_ROUNDS = 10
_ADVICE_TOKENS = 8192


class Unpriced(Exception):
    """A request asks for something that has no known price. The message names it."""


def worst_case(price: Price, question: Question, surcharges: Surcharges, max_tokens: int) -> float:
    """Return a bound on a call's cost, or raise Unpriced."""
    fees = Counter[str]()
    for tool in surcharges.tools:
        if tool.fee:
            if price.cost({"input": 0, "output": 0, tool.fee: 1}) is None:
                raise Unpriced(f"its tool {tool.name}")
            fees[tool.fee] += tool.uses
    runs = _runs(_most_input_tokens(question) + surcharges.input_tokens, max_tokens, surcharges)
    costs = []
    for dearer in ((), *surcharges.dearer_kinds):
        priced = [{"model": model, "usage": _with_all_of(dearer, usage)} for model, usage in runs]
        bill = Reply("", usage=dict(fees), iterations=priced)
        if (cost := price.of_reply(bill)) is None:
            media = [kind for kind in ("audio", "image") if kind in "".join(dearer)]
            raise Unpriced(f"its {media[0]}" if media else "another model that it may call on")
        costs.append(cost)
        if surcharges.tier:
            costs.append(price.of_reply(replace(bill, tier=surcharges.tier)) or 0.0)
    return max(costs)


def _runs(prompt: int, max_tokens: int, surcharges: Surcharges) -> list[tuple[str, dict[str, int]]]:
    """Return the model and the tokens of each run. After each use of a tool, the model reads everything again."""
    rounds = min(sum(tool.uses for tool in surcharges.tools), _MOST_ROUNDS)
    runs = [("", {"input": prompt + done * _TOKENS_A_RESULT, "output": 0}) for done in range(rounds)]
    longest = prompt + rounds * _TOKENS_A_RESULT
    whole = {"input": longest, "output": max_tokens}
    runs.append(("", whole))
    if surcharges.may_compact:
        runs.append(("", {"input": longest, "output": max(max_tokens, _ADVICE_TOKENS)}))
    runs += [(model, whole) for model in surcharges.fallbacks]
    for tool in surcharges.tools:
        if tool.name == "advisor":
            advice = {"input": longest, "output": count_in(tool.settings.get("max_tokens")) or _ADVICE_TOKENS}
            runs += [(str(tool.settings.get("model") or ""), advice)] * min(tool.uses, _MOST_ROUNDS)
    return runs


def _with_all_of(kinds: tuple[str, ...], usage: dict[str, int]) -> dict[str, int]:
    return usage | {kind: usage["output" if kind.startswith("output") else "input"] for kind in kinds}


def _most_input_tokens(question: Question) -> int:
    """Return a bound on a prompt's tokens: no tokenizer makes more than a token of each byte."""
    tokens = _TOKENS_A_REQUEST
    for message in question.messages:
        tokens += len(message["content"].encode()) + _TOKENS_A_MESSAGE
        for call in message.get("tool_calls", ()):
            # A template wraps both a call and its result in markup, with the tool's name and the call's id.
            tokens += 2 * (len(json.dumps(call)) + _TOKENS_A_MESSAGE)
    if question.tools:
        # Some templates indent the schemas.
        tokens += _TOKENS_FOR_TOOLS + len(json.dumps(tool_schemas(question.tools), indent=4))
    return tokens
