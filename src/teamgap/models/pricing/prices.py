"""What calls cost. An unknown price is None, never 0."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache, cached_property
from typing import Any

from teamgap.core.events import Reply
from teamgap.models.spec import AgentSpec
from teamgap.wire.billing.usage import FEES

# Some providers charge up to this much more for input that they write to their cache.
_CACHE_WRITE_PREMIUM = 1.25
# Anthropic charges this for a write that lasts an hour. teamgap asks for none, but a gateway may.
_HOUR_WRITE_PREMIUM = 2.0
_LISTED_FEES = {"web_searches": "web_searches_kcount", "file_searches": "storage_searches_kcount"}
# For each of our counts, the price list's name for it, and for the rate without which it has no price.
_OTHER_UNITS = {
    "input_audio": ("input_audio_tokens", "input_audio_mtok"),
    "output_audio": ("output_audio_tokens", "output_audio_mtok"),
    "input_image": ("input_image_tokens", "input_mtok"),
    "output_image": ("output_image_tokens", "output_mtok"),
    "audio_seconds": ("audio_seconds", "audio_hours"),
    "input_audio_seconds": ("input_audio_seconds", "audio_hours"),
    "characters": ("input_characters", "input_mchars"),
}


class Price:
    """Prices one agent's calls."""

    def __init__(self, spec: AgentSpec) -> None:
        self._spec = spec
        self._rates = spec.options.price
        if self._rates is not None:
            self.free = not any(self._rates)
        else:
            self.free = spec.traits.price == "free" and not _is_in_the_cloud(spec)

    @cached_property
    def known(self) -> bool:
        return self.cost({"input": 1, "output": 1}) is not None

    def cost(self, usage: Mapping[str, int], model: str = "", tier: str = "") -> float | None:
        """Return the dollars for this usage, as billed for the `model` that answered, in its service `tier`.

        Reasoning tokens are part of `output`, and cached ones of `input`.
        """
        if self.free:
            return 0.0
        return _total([self._of_tokens(usage, model, tier), self._of_fees(usage, model)])

    def of_reply(self, reply: Reply) -> float | None:
        """Return what a reply was billed. A cost that the provider stated wins over the price list."""
        if reply.cost is not None:
            return reply.cost
        if self.free or not reply.iterations:
            return self.cost(reply.usage, reply.model, reply.tier)
        runs = [self._of_run(run, reply) for run in reply.iterations]
        return _total([*runs, self._of_fees(reply.usage, reply.model)])

    def _of_run(self, run: Mapping[str, Any], reply: Reply) -> float | None:
        if run["model"] in ("", self._spec.name, reply.model):
            return self._of_tokens(run["usage"], run["model"] or reply.model, reply.tier)
        try:
            return _listed(run["usage"], run["model"], self._seller or self._spec.traits.provider, "")
        except LookupError:
            return None

    def _of_tokens(self, usage: Mapping[str, int], model: str, tier: str) -> float | None:
        if "input" not in usage or "output" not in usage:
            return None
        if self._rates is not None:
            return self._at_own_rates(usage, model or self._spec.name, self._rates)
        if self._seller is None:
            return None
        for name in filter(None, (model, self._spec.name)):
            with suppress(LookupError):
                return _listed(usage, name, self._seller, tier)
        return None

    def _at_own_rates(self, usage: Mapping[str, int], model: str, rates: Sequence[float]) -> float | None:
        """`price=` gives the rates for text. Audio is far dearer, so it goes by the list, where that has it."""
        if "characters" in usage or "audio_seconds" in usage:
            return None
        heard, spoken, of_audio = usage.get("input_audio", 0), usage.get("output_audio", 0), None
        if heard or spoken:
            audio = {"input": heard, "output": spoken, "input_audio": heard, "output_audio": spoken}
            with suppress(LookupError):
                of_audio = _listed(audio, model, self._spec.traits.provider, "")
        if of_audio is not None:
            usage = {**usage, "input": max(0, usage["input"] - heard), "output": max(0, usage["output"] - spoken)}
        cached, written, for_an_hour = _cache_counts(usage)
        writes = (written - for_an_hour) * _CACHE_WRITE_PREMIUM + for_an_hour * _HOUR_WRITE_PREMIUM
        inputs = usage["input"] - cached - written + writes
        return (inputs * rates[0] + usage["output"] * rates[1] + cached * rates[2]) / 1e6 + (of_audio or 0.0)

    def _of_fees(self, usage: Mapping[str, int], model: str) -> float | None:
        """Return the fees for a provider's own tools. `price=` is for tokens, so these always come from the list."""
        dollars = 0.0
        for name in FEES:
            if uses := usage.get(name):
                fee = _fee(name, model or self._spec.name, self._seller or self._spec.traits.provider)
                if fee is None:
                    return None
                dollars += uses * fee
        return dollars

    @cached_property
    def _seller(self) -> str | None:
        """The provider whose list prices apply, if any do."""
        spec = self._spec
        if spec.traits.price != "listed":
            return None
        own = spec.traits.provider
        address = spec.options.url or spec.served_at or os.environ.get(f"{own.upper()}_BASE_URL")
        if not address:
            return own
        from genai_prices.data import providers

        for provider in providers:
            if re.match(provider.api_pattern, address):
                return provider.id
        # Any server may speak OpenAI's API. Its own variable is taken for a proxy, except to its open models.
        if spec.traits.widely_copied and (spec.options.url or "gpt-oss" in spec.name):
            return None
        return own


def _is_in_the_cloud(spec: AgentSpec) -> bool:
    """Whether a model is paid for, though its kind is free."""
    suffix, address = spec.traits.paid_suffix, spec.traits.paid_address
    if suffix and spec.name.endswith(suffix):
        return True
    return bool(address) and (spec.options.url or spec.served_at).startswith(address)


def deprecation(spec: AgentSpec) -> str | None:
    """Return one sentence if the price list marks the model as deprecated."""
    if spec.traits.price == "listed":
        from genai_prices import Usage, calc_price

        with suppress(LookupError):
            if calc_price(Usage(), spec.name, provider_id=spec.traits.provider).model.deprecated:
                return f"{spec.kind}:{spec.name} is deprecated by its provider."
    return None


def _total(amounts: Iterable[float | None]) -> float | None:
    total = 0.0
    for amount in amounts:
        if amount is None:
            return None
        total += amount
    return total


def _cache_counts(usage: Mapping[str, int]) -> tuple[int, int, int]:
    """Return the tokens read from the cache, written to it, and written for an hour. None exceeds its whole."""
    cached = min(usage.get("cached", 0), usage["input"])
    written = min(usage.get("cache_write", 0), usage["input"] - cached)
    return cached, written, min(usage.get("cache_write_1h", 0), written)


@cache
def _fee(name: str, model: str, seller: str) -> float | None:
    """Return the fee for one use. For a model that the list gives none, it is the seller's, if that has only one."""
    from genai_prices import Usage, calc_price
    from genai_prices.data import providers

    if name not in _LISTED_FEES:
        return None
    sellers_models = [each.id for provider in providers if provider.id == seller for each in provider.models]
    for models in ([model], sellers_models):
        fees = set()
        for each in models:
            with suppress(LookupError):
                fees.add(getattr(calc_price(Usage(), each, provider_id=seller).model_price, _LISTED_FEES[name]))
        fees.discard(None)
        if len(fees) == 1:
            return float(fees.pop()) / 1000
    return None


def _listed(usage: Mapping[str, int], model: str, seller: str, tier: str) -> float | None:
    """Return the list price, or None for a tier or a unit that the list lacks. Raise LookupError for such a model."""
    from genai_prices import Usage, calc_price

    cached, written, for_an_hour = _cache_counts(usage)
    counts = {
        "input_tokens": usage["input"],
        "output_tokens": usage["output"],
        "cache_read_tokens": cached,
        "cache_write_tokens": written,
        "cache_write_1h_tokens": for_an_hour,
        "output_reasoning_tokens": min(usage.get("reasoning", 0), usage["output"]),
    }
    others = {name: units for name, units in _OTHER_UNITS.items() if usage.get(name)}
    counts |= {unit: usage[name] for name, (unit, _) in others.items()}
    for kind in ("audio", "image"):
        if f"input_{kind}" in others:
            # What came from the cache is taken to be text, as far as there is any.
            counts[f"cache_{kind}_read_tokens"] = max(0, cached + usage[f"input_{kind}"] - usage["input"])
    try:
        standard = calc_price(Usage(**counts), model, provider_id=seller)
    except ValueError:
        return None  # The parts exceed their whole.
    # The list would take what it has no rate for as text, or as free. Only Google bills audio as text.
    if seller != "google" and any(getattr(standard.model_price, rate) is None for _, rate in others.values()):
        return None
    # Groq's flex tier costs the same as its standard one.
    if not tier or (seller, tier) == ("groq", "flex"):
        return float(standard.total_price)
    context = {"service_tier": tier, "speed": tier, "processing": tier}
    billed = calc_price(Usage(**counts), model, provider_id=seller, price_context=context)
    return None if billed.model_price == standard.model_price else float(billed.total_price)
