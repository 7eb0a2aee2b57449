"""What goes out in a request: the output cap, and what became of the settings that were asked for."""

from collections.abc import Mapping
from typing import Any

from teamgap.core.events import Reply
from teamgap.models.extras import with_extras
from teamgap.models.spec import AgentSpec
from teamgap.wire.apis.messages import ANTHROPIC_CAP
from teamgap.wire.format import NOT_SENT, Format

# Thinking counts towards a cap. This is the most that any provider sets aside for each effort.
_THINKING_ROOM = {"minimal": 1024, "low": 2048, "medium": 10_000, "high": 24_576, "xhigh": 32_768, "max": 32_768}


def hosted_cap(spec: AgentSpec) -> int | None:
    """Return the output cap for a hosted model. One that the user did not give leaves room for the whole effort."""
    if spec.options.max_tokens:
        return spec.options.max_tokens
    cap = ANTHROPIC_CAP if spec.traits.demands_cap else spec.output_cap
    if cap is None:
        return None
    return cap + _THINKING_ROOM.get(spec.options.effort or "", 0)


def with_own_fields(spec: AgentSpec, request: Mapping[str, Any]) -> dict[str, Any]:
    """Return a request with the user's service tier and extras."""
    result = with_extras(request, spec.extras)
    if spec.options.service_tier:
        result["service_tier"] = spec.options.service_tier
    return result


def altered(spec: AgentSpec, wire: Format, sent: Mapping[str, Any]) -> dict[str, str]:
    """Return what became of each setting that did not go out as it was asked for."""
    changes = {}
    for name in ("temperature", "top_p", "max_tokens"):
        asked, went = getattr(spec.options, name), wire.setting(name, sent)
        if asked is not None and went != asked:
            changes[name] = NOT_SENT if went is None else f"was sent as {went}"
    if spec.options.effort and (change := wire.effort_change(spec.options.effort, sent)):
        changes["effort"] = change
    return changes


def other_tier(spec: AgentSpec, reply: Reply) -> dict[str, str]:
    """Return the note for a reply whose service tier may cost more, or less, than the user expects."""
    if spec.is_flex and reply.tier != "flex":
        return {"service_tier": "was sent as flex, but a reply did not say that it was billed as flex"}
    if reply.tier and not spec.is_flex and reply.cost is None and any(spec.options.price or ()):
        return {"service_tier": f"was {reply.tier!r} at the provider; check that price= gives that tier's rates"}
    return {}
