"""Reads what a provider says that it billed. A count that it left out stays out: it is never taken for 0.

Gateways pass OpenAI's and Anthropic's names on in each other's formats, so one table holds them all. A format with
names of its own puts its counts under these.
"""

import math
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from teamgap.core.events import Reply
from teamgap.wire.fields import count_in, found_at, objects_in, string, token_counts
from teamgap.wire.request import Body

_STANDARD_TIERS = {"", "default", "standard", "auto", "on_demand", "unspecified", "traffic_type_unspecified"}
_TICKS_A_DOLLAR = 10**10

# Each count, in every spelling that we know of. A dot leads into an inner object.
_SPELLINGS = {
    "input": ("prompt_tokens", "input_tokens"),
    "output": ("completion_tokens", "output_tokens"),
    "total": ("total_tokens",),
    "reasoning": (
        "completion_tokens_details.reasoning_tokens",
        "output_tokens_details.reasoning_tokens",
        "output_tokens_details.thinking_tokens",
        "reasoning_tokens",
    ),
    "cached": (
        "prompt_tokens_details.cached_tokens",
        "input_tokens_details.cached_tokens",
        "prompt_cache_hit_tokens",
        "cache_read_input_tokens",
        "cached_tokens",
        "num_cached_tokens",
    ),
    "written": (
        "prompt_tokens_details.cache_write_tokens",
        "input_tokens_details.cache_write_tokens",
        "prompt_tokens_details.cache_creation_tokens",
        "prompt_tokens_details.cache_creation_input_tokens",
        "cache_creation_input_tokens",
        "cache_write_tokens",
    ),
    "written for minutes": ("cache_creation.ephemeral_5m_input_tokens",),
    "written for an hour": (
        "cache_creation.ephemeral_1h_input_tokens",
        "prompt_tokens_details.cache_creation_token_details.ephemeral_1h_input_tokens",
    ),
    "not cached": ("prompt_cache_miss_tokens",),
    "input_audio": ("prompt_tokens_details.audio_tokens", "input_token_details.audio_tokens"),
    "output_audio": ("completion_tokens_details.audio_tokens",),
    "input_image": ("input_tokens_details.image_tokens",),
    "output_image": ("output_tokens_details.image_tokens",),
    "audio_seconds": ("seconds",),
    "web_searches": ("server_tool_use.web_search_requests", "num_search_queries"),
}
_AS_STATED = ("input_audio", "output_audio", "input_image", "output_image", "audio_seconds", "web_searches")
FEES = ("web_searches", "file_searches", "unlisted_fees")
"""The counts that are billed by the use."""
_OWN_RUNS = ("message", "fallback_message")
_COUNT_AT = {path: name for name, paths in _SPELLINGS.items() for path in paths}
_INNER_OBJECTS = {path.rpartition(".")[0] for path in _COUNT_AT}


def bill_in(body: Body, wrote: bool, fees: Mapping[str, int] | None = None, more_runs: Sequence[Body] = ()) -> Reply:
    """Return an empty reply with the body's tokens, stated cost, tier and model.

    Where the model `wrote` something, an output count of 0 is a server's placeholder. `fees` and `more_runs` are the
    uses of tools, and the runs of other models, that the body's `usage` leaves out.
    """
    usage = body.get("usage") or found_at(body, "x_groq.usage")
    counts = _tokens(usage, wrote) | dict(fees or {})
    iterations = _iterations([*objects_in(found_at(body, "usage.iterations")), *more_runs], counts)
    if iterations:
        counts |= sum((Counter(each["usage"]) for each in iterations), Counter())
    model = string(body.get("model"))[:200]
    return Reply("", usage=counts, cost=_stated_cost(usage), tier=_tier(body), model=model, iterations=iterations)


def _iterations(runs: Sequence[Body], counts: dict[str, int]) -> list[dict[str, Any]]:
    """Return each run of a model, if there were others than the reply's own: a compaction, an adviser, a painter."""
    if not runs:
        return []
    own: list[dict[str, Any]] = []
    others: list[dict[str, Any]] = []
    for run in runs:
        if run.get("input_tokens") is not None:
            usage = {"input": 0, "output": 0} | _tokens(run, wrote=False)
            group = own if run.get("type") in _OWN_RUNS else others
            group.append({"model": str(run.get("model") or "")[:200], "usage": usage})
    if len(own) <= 1 and not others:
        return []
    if any(sum(run["usage"][name] for run in own) < counts.get(name, 1) for name in ("input", "output")):
        # The list leaves out some of what the top level counts.
        own = [{"model": "", "usage": {name: count for name, count in counts.items() if name not in FEES}}]
    return own + others


def _counts_in(usage: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, int]]:
    """Yield our name and the value of each count in an object, and in those inside it."""
    for key, value in usage.items():
        path = f"{prefix}{key}"
        if path in _COUNT_AT and (count := count_in(value)) is not None:
            yield _COUNT_AT[path], count
        elif path in _INNER_OBJECTS and isinstance(value, dict):
            yield from _counts_in(value, f"{path}.")


def _tokens(usage: Any, wrote: bool) -> dict[str, int]:
    if not isinstance(usage, dict):
        return {}
    stated: dict[str, int] = {}
    for name, count in _counts_in(usage):
        # Gateways fill the spellings that they do not use with 0.
        stated[name] = max(count, stated.get(name, 0))
    total, reasoning = stated.get("total"), stated.get("reasoning", 0)
    cached, for_an_hour = stated.get("cached", 0), stated.get("written for an hour", 0)
    written = max(stated.get("written", 0), for_an_hour + stated.get("written for minutes", 0))
    output = stated.get("output")
    if wrote and not output:
        output = None
    if output is not None and reasoning > output:
        output += reasoning
    prompt = _prompt(usage, stated, cached + written, output)
    if prompt and total and total >= prompt:
        # Some providers show reasoning only in the total.
        rest = total - prompt
        if output is not None:
            output = max(output, rest)
        elif rest or not wrote:
            output = rest
    counts = token_counts(
        input=prompt, output=output, cached=cached, cache_write=written, cache_write_1h=for_an_hour, reasoning=reasoning
    )
    if prompt and output == 0:
        counts["output"] = 0
    return counts | {name: stated[name] for name in _AS_STATED if stated.get(name)}


def _prompt(usage: dict[str, Any], stated: dict[str, int], in_cache: int, output: int | None) -> int | None:
    """Return all the input tokens, with those read from the cache or written to it."""
    prompt, total = stated.get("input"), stated.get("total")
    # Anthropic counts the cache beside the input, and some gateways pass that on under OpenAI's names.
    anthropic_names = "cache_read_input_tokens" in usage or "cache_creation_input_tokens" in usage
    if prompt is not None and anthropic_names:
        adds_up = output is not None and total == prompt + in_cache + output
        if "prompt_tokens" not in usage or in_cache > prompt or adds_up:
            return prompt + in_cache
    if prompt:
        return prompt
    if "not cached" in stated:
        return stated["not cached"] + in_cache
    if total and output is not None and total > output:
        return total - output
    return None


def _stated_cost(usage: Any) -> float | None:
    if not isinstance(usage, dict):
        return None
    if (ticks := _amount(found_at(usage, "cost_in_usd_ticks"))) is not None:
        return ticks / _TICKS_A_DOLLAR
    amounts = (_amount(found_at(usage, path)) for path in ("cost", "cost.total_cost", "estimated_cost"))
    cost = next((amount for amount in amounts if amount is not None), None)
    if cost is None or not usage.get("is_byok"):
        return cost
    # With the user's own key, `cost` is only OpenRouter's fee. The model's maker bills the rest.
    upstream = _amount(found_at(usage, "cost_details.upstream_inference_cost"))
    return None if upstream is None else cost + upstream


def _amount(value: Any) -> float | None:
    if value is None:
        return None
    try:
        amount = float(str(value))
    except ValueError:
        return None
    return amount if math.isfinite(amount) and amount >= 0 else None


def _tier(body: dict[str, Any]) -> str:
    for place in ("service_tier", "usage.speed", "usage.service_tier"):
        tier = found_at(body, place)
        if isinstance(tier, str) and tier.lower() not in _STANDARD_TIERS:
            return tier.lower()[:40]
    return ""
