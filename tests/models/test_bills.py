"""A stand-in keeps its own bill and reports it in each provider's shape. The run must show that bill."""

import json
from dataclasses import dataclass

import pytest
from support.provider import wire

import teamgap
from teamgap.models.pricing.prices import Price
from teamgap.models.spec import parse_agent
from teamgap.wire.billing.usage import bill_in

# Dollars for a million tokens: fresh input, output, cache reads, cache writes.
GIVEN = (2, 10, 0.5, 2.5)
PRICE = ",price=2/10/0.5"
LUNA = (0.1, 0.5, 0.01, 0.125)
HAIKU = (1, 5, 0.1, 1.25)
GEMINI = (1.5, 9, 0.15, 0)


@dataclass
class Work:
    """What one call really took."""

    fresh: int
    cached: int
    written: int
    said: int
    thought: int

    @property
    def prompt(self):
        return self.fresh + self.cached + self.written

    @property
    def output(self):
        return self.said + self.thought

    @property
    def total(self):
        return self.prompt + self.output

    def dollars(self, rates):
        counts = (self.fresh, self.output, self.cached, self.written)
        return sum(count * rate for count, rate in zip(counts, rates, strict=True)) / 1e6


def openai(w):
    return {
        "prompt_tokens": w.prompt,
        "completion_tokens": w.output,
        "total_tokens": w.total,
        "prompt_tokens_details": {"cached_tokens": w.cached, "cache_write_tokens": w.written},
        "completion_tokens_details": {"reasoning_tokens": w.thought},
    }


def reasoning_beside_the_output(w):
    return openai(w) | {"completion_tokens": w.said}


def reasoning_only_in_the_total(w):
    return without(reasoning_beside_the_output(w), "completion_tokens_details")


def reasoning_beside_with_no_total(w):
    return without(reasoning_beside_the_output(w), "total_tokens")


def no_output_count(w):
    return without(openai(w), "completion_tokens", "completion_tokens_details")


def null_output_count(w):
    return openai(w) | {"completion_tokens": None, "completion_tokens_details": None}


def no_input_count(w):
    return without(openai(w), "prompt_tokens")


def counts_as_text(w):
    return openai(w) | {"prompt_tokens": str(w.prompt), "completion_tokens": float(w.output)}


def deepseek(w):
    cache = {"prompt_cache_hit_tokens": w.cached, "prompt_cache_miss_tokens": w.fresh}
    return without(openai(w), "prompt_tokens_details") | cache


def moonshot(w):
    return without(openai(w), "prompt_tokens_details") | {"cached_tokens": w.cached}


def mistral(w):
    return without(openai(w), "prompt_tokens_details") | {"num_cached_tokens": w.cached}


def anthropic_cache(w):
    return {"cache_read_input_tokens": w.cached, "cache_creation_input_tokens": w.written}


def anthropic(w):
    return {"input_tokens": w.fresh, "output_tokens": w.output, "service_tier": "standard", **anthropic_cache(w)}


def anthropic_for_an_hour(w):
    return anthropic(w) | {"cache_creation": {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": w.written}}


def gateway_with_the_cache_inside(w):
    return without(openai(w), "prompt_tokens_details") | anthropic_cache(w)


def gateway_with_the_cache_beside(w):
    return gateway_with_the_cache_inside(w) | {"prompt_tokens": w.fresh}


def responses(w):
    return {
        "input_tokens": w.prompt,
        "output_tokens": w.output,
        "total_tokens": w.total,
        "input_tokens_details": {"cached_tokens": w.cached, "cache_write_tokens": w.written},
        "output_tokens_details": {"reasoning_tokens": w.thought},
    }


def gemini(w):
    return {
        "promptTokenCount": w.prompt,
        "cachedContentTokenCount": w.cached,
        "candidatesTokenCount": w.said,
        "thoughtsTokenCount": w.thought,
        "totalTokenCount": w.total,
    }


def times(factor, rates):
    return tuple(factor * rate for rate in rates)


def stated_cost(w):
    return openai(w) | {"cost": w.dollars(times(2, GIVEN))}


def stated_fee_beside_the_maker_s_bill(w):
    upstream = w.dollars(GIVEN)
    return openai(w) | {"cost": upstream / 20, "is_byok": True, "cost_details": {"upstream_inference_cost": upstream}}


def stated_ticks(w):
    return reasoning_beside_the_output(w) | {"cost_in_usd_ticks": round(w.dollars(times(2, GIVEN)) * 10**10)}


def without(usage, *names):
    return {name: value for name, value in usage.items() if name not in names}


@dataclass
class Seller:
    """Reasons for up to 1,000 tokens, within the cap if it was sent under the one name that this seller reads."""

    agent: str
    shape: object
    rates: tuple = GIVEN
    cap: str = "max_tokens"
    tier: str = ""
    writes: bool = True

    def __str__(self):
        return f"{self.agent.split(',')[0]}-{self.shape.__name__}-{self.tier}"

    def answer(self, call, bill):
        cap = (call.body | call.body.get("generationConfig", {})).get(self.cap) or 100_000
        prompt = len(json.dumps(call.body)) // 4
        written = prompt // 5 if self.writes else 0
        work = Work(prompt - prompt // 3 - written, prompt // 3, written, said=10, thought=min(1000, cap - 10))
        bill.append(work.dollars(self.rates))
        body = wire(call, "Fine.")
        body["usageMetadata" if "usageMetadata" in body else "usage"] = self.shape(work)
        return body | {"service_tier": self.tier or "default"}


SERVER = "server:m,url={url}/v1" + PRICE
SELLERS = [
    Seller(SERVER, openai),
    Seller(SERVER, reasoning_beside_the_output),
    Seller(SERVER, reasoning_only_in_the_total),
    Seller(SERVER, reasoning_beside_with_no_total),
    Seller(SERVER, no_output_count),
    Seller(SERVER, null_output_count),
    Seller(SERVER, no_input_count),
    Seller(SERVER, counts_as_text),
    Seller(SERVER, moonshot, writes=False),
    Seller(SERVER, gateway_with_the_cache_inside),
    Seller(SERVER, gateway_with_the_cache_beside),
    Seller(SERVER, stated_cost, times(2, GIVEN)),
    Seller("openai:m,url={url}/v1" + PRICE, reasoning_only_in_the_total),
    Seller("openai:gpt-6-luna", openai, LUNA, "max_completion_tokens"),
    Seller("openai:gpt-6-luna", openai, times(2, LUNA), "max_completion_tokens", "priority"),
    Seller("openai:gpt-6-luna", openai, times(0.5, LUNA), "max_completion_tokens", "flex"),
    Seller("openai-responses:gpt-6-luna", responses, LUNA, "max_output_tokens"),
    Seller("anthropic:claude-haiku-4-5,url={url}", anthropic, HAIKU),
    Seller("anthropic:claude-haiku-4-5,url={url},timeout=900", anthropic, HAIKU),
    Seller("anthropic:claude-haiku-4-5,url={url}", anthropic_for_an_hour, (1, 5, 0.1, 2)),
    Seller("google:gemini-3.5-flash,url={url}", gemini, GEMINI, "maxOutputTokens", writes=False),
    Seller("openrouter:openai/gpt-6-luna,url={url}/v1" + PRICE, stated_cost, times(2, GIVEN)),
    Seller("openrouter:a/b,url={url}/v1" + PRICE, stated_fee_beside_the_maker_s_bill, times(1.05, GIVEN)),
    Seller("deepseek:m,url={url}/v1" + PRICE, deepseek, writes=False),
    Seller("azure:m,url={url}" + PRICE, openai, cap="max_completion_tokens"),
    Seller("groq:m,url={url}" + PRICE, openai),
    Seller("mistral:m,url={url}" + PRICE, mistral, writes=False),
    Seller("xai:m,url={url}" + PRICE, stated_ticks, times(2, GIVEN)),
]


@pytest.fixture
def buy(provider, monkeypatch):
    """Plays more than the budget allows. Returns the run and the seller's bill for each call."""
    monkeypatch.setenv("OPENAI_BASE_URL", f"{provider.url}/v1")

    def play(seller, budget, options=""):
        bill = []
        provider.respond = lambda call: seller.answer(call, bill)
        agent = seller.agent.format(url=provider.url) + options
        settings = {"moves": "declared", "max_messages": 4}
        return teamgap.run("maze", models=agent, conditions="team", n=12, settings=settings, budget=budget), bill

    return play


def shown(run):
    return sum(row["cost"] or 0 for row in run.episodes())


@pytest.mark.parametrize("seller", SELLERS, ids=str)
def test_the_cost_shown_is_the_bill_and_the_budget_holds(seller, buy):
    # Enough for 12,000 output tokens, and the games would take 48,000.
    budget = 12_000 * seller.rates[1] / 1e6
    run, bill = buy(seller, budget, ",max_tokens=900" if seller.rates[:2] == HAIKU[:2] else ",max_tokens=2500")
    assert shown(run) == pytest.approx(sum(bill), rel=1e-6)
    assert budget / 3 < sum(bill) <= budget
    assert "budget" in run.stops[0]


@pytest.mark.parametrize("shape", [reasoning_beside_the_output, reasoning_only_in_the_total])
def test_hidden_reasoning_does_not_pass_a_budget_with_no_cap_given(shape, buy):
    run, bill = buy(Seller(SERVER, shape), 0.15)
    assert 0 < sum(bill) <= 0.15 and shown(run) == pytest.approx(sum(bill))


@pytest.mark.parametrize("usage", [None, {}, {"prompt_tokens": 100}, {"prompt_tokens": 0, "completion_tokens": 0}])
@pytest.mark.filterwarnings("ignore:.*did not report its tokens")
def test_with_counts_missing_the_cost_is_unknown_and_the_budget_still_holds(usage, buy):
    run, bill = buy(Seller(SERVER, lambda _: usage), 0.1, ",max_tokens=1010")
    assert 0 < sum(bill) <= 0.1
    assert {row["cost"] for row in run.episodes() if row["calls"]} == {None}


@pytest.mark.parametrize("details", [{}, {"completion_tokens_details": {"reasoning_tokens": 1000}}])
def test_tokens_that_only_the_total_shows_are_output(details):
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 1110, **details}
    assert bill_in({"usage": usage}, wrote=True).usage["output"] == 1010


def test_openai_s_prices_are_not_assumed_at_another_address():
    assert Price(parse_agent("openai:gpt-6-luna")).known
    assert not Price(parse_agent("openai:gpt-6-luna,url=http://127.0.0.1:1/v1")).known


def test_a_tier_with_no_listed_price_is_not_priced_as_standard():
    assert Price(parse_agent("openai:gpt-6-luna")).cost({"input": 1, "output": 1}, tier="novel") is None


def test_a_seller_that_ignores_the_cap_is_billed_truly_and_warned_of(buy):
    with pytest.warns(UserWarning, match="times what was reserved"):
        run, bill = buy(Seller(SERVER, openai, cap="no such name"), 0.3, ",max_tokens=20")
    assert shown(run) == pytest.approx(sum(bill)) and sum(bill) <= 0.3 and "budget" in run.stops[0]


@pytest.mark.filterwarnings("ignore")
def test_a_fragment_that_was_billed_is_in_the_cost_shown(provider):
    endings = iter(["abort", "stop"])
    provider.respond = lambda call: wire(call, "Fine.", next(endings), tokens=(1000, 100))
    settings = {"moves": "declared", "max_messages": 1}
    run = teamgap.run("maze", models=provider.agent(options=PRICE), conditions="team", n=1, settings=settings)
    assert shown(run) == pytest.approx(2 * (1000 * 2 + 100 * 10) / 1e6)
