"""What a program's calls cost, and that a budget neither is passed nor changes a score."""

from pathlib import Path

import pytest
from support.provider import wire
from support.standin import Raw, Say
from support.standin_bills import CHARGES, EMBEDS, Till
from support.tiny import write_tiny

import teamgap
from teamgap.store.reader import Store

QUICK = ("OpenAI's web search", "compaction", "audio in a chat", "embeddings")
GOES_ON = f"try:\n    {EMBEDS}\nexcept OSError:\n    pass\n"
NO_CREDIT = Raw(400, "Your credit balance is too low to access the API.")


def run(**options):
    return teamgap.run("tiny.yaml", **{"conditions": "team", "out": "run", "report": False, "concurrency": 1} | options)


def spend():
    with Store(Path("run")) as store:
        return store.total_spend()


def add_to_the_module(code):
    Path("app.py").write_text(f"{Path('app.py').read_text()}\n{code}\n")


def endings(done):
    return [(row["status"], row["score"]) for row in done.episodes()]


@pytest.mark.parametrize(
    "kind", [kind if kind in QUICK else pytest.param(kind, marks=pytest.mark.slow) for kind in CHARGES]
)
def test_the_cost_shown_is_the_bill_and_within_the_budget(upstream, kind):
    till, (program, budget) = Till(upstream), CHARGES[kind]
    write_tiny(program, tasks=12)
    done = run(budget=budget, concurrency=2)
    assert set(endings(done)) == {("scored", 1), ("pending", None)}
    assert spend().cost == pytest.approx(till.total) and till.total <= budget


def test_calls_of_unknown_cost_are_counted_beside_the_known_sum(upstream):
    write_tiny("return ask(task, model='our-own' if task == 't0' else 'gpt-5.4-mini')", tasks=3)
    known = sum(row["cost"] or 0 for row in run(report=True).episodes())
    assert f"3 calls, cost ${known:.6f}, and 1 call of unknown cost." in Path("run/report.html").read_text()


def test_a_games_reply_that_the_budgets_cap_cut_off_is_not_scored(provider):
    provider.respond = lambda call: wire(call, "Hi", "length")
    agent = provider.agent("openai", options=",price=1/1")
    done = teamgap.run("hidden-profile", models=agent, conditions="solo-full", n=1, budget=5, out="run", report=False)
    assert endings(done) == [("error", None)] and "max_tokens=" in done.episodes()[0]["problem"]


def test_audio_keeps_its_own_rates_beside_a_given_price(upstream):
    till = Till(upstream)
    write_tiny(CHARGES["audio in a chat"][0], prices={"gpt-audio": "2.5/10"})
    assert run().episodes()[0]["cost"] == pytest.approx(till.total)


def test_what_is_spent_on_import_and_by_a_scorer_is_billed_to_the_run_and_is_no_turn(upstream):
    till = Till(upstream)
    write_tiny(CHARGES["embeddings"][0], score="py:app:mark")
    add_to_the_module(f"{EMBEDS}\ndef mark(answer, task):\n    return float(ask(answer, max_tokens=20) == 'ok')")
    assert endings(run(budget=1)) == [("scored", 1)]
    assert (spend().calls, spend().cost) == (1, pytest.approx(till.total))


def test_an_import_cannot_pass_the_budget(upstream):
    till = Till(upstream)
    write_tiny("return ask(task, max_tokens=20)")
    add_to_the_module("for _ in range(20):\n    " + GOES_ON.replace("\n", "\n    "))
    assert endings(run(budget=0.03)) == [("pending", None)]
    assert 0 < till.total <= 0.03 and spend().cost == pytest.approx(till.total)


@pytest.mark.parametrize(
    ("call", "named"),
    [
        ("post('/videos', {'model': 'sora-2'})", "videos has no known price"),
        ("post('/embeddings', {'model': 'our-own', 'input': 'a'})", "prices: {our-own"),
        ("ask(task, tools=[{'type': 'code_interpreter'}])", "code_interpreter has no known price"),
    ],
)
def test_a_budget_refuses_what_has_no_price(upstream, call, named):
    write_tiny(f"return {call}")
    assert named in run(budget=10).stops[0] and not upstream.calls


@pytest.mark.parametrize(("refusal", "status"), [(Raw(429, "slow down"), "error"), (NO_CREDIT, "pending")])
def test_a_task_that_goes_on_without_its_embeddings_is_not_scored(upstream, refusal, status):
    upstream.other_paths["/v1/embeddings"] = lambda body: refusal
    write_tiny(GOES_ON + "return ask(task)")
    assert endings(run()) == [(status, None)]


def test_embeddings_are_tried_again_and_a_bad_request_is_the_programs_to_handle(upstream):
    refusals = [Raw(429, "slow down"), Raw(503), None, Raw(400, "dimensions is not supported")]
    upstream.other_paths["/v1/embeddings"] = lambda body: refusals.pop(0)
    write_tiny(f"{EMBEDS}\ntry:\n    {EMBEDS}\nexcept OSError as error:\n    return error.code == 400 and ask(task)")
    assert endings(run()) == [("scored", 1)] and not refusals


@pytest.mark.slow
def test_a_task_that_stops_waiting_for_held_up_embeddings_is_not_scored(upstream):
    refusals = [Raw(429, "slow down", {"retry-after": "3"}), None]
    upstream.other_paths["/v1/embeddings"] = lambda body: refusals.pop(0)
    write_tiny(GOES_ON.replace("})", "}, timeout=0.5)") + "return ask(task)")
    assert endings(run()) == [("error", None)]


@pytest.mark.parametrize("place", [GOES_ON, "def mark(answer, task):\n    " + GOES_ON.replace("\n", "\n    ")])
def test_nothing_is_scored_after_an_import_or_a_scorer_went_without_its_embeddings(upstream, place):
    upstream.other_paths["/v1/embeddings"] = lambda body: NO_CREDIT
    is_scorer = place.startswith("def")
    write_tiny("return ask(task)", score="py:app:mark" if is_scorer else "contains")
    add_to_the_module(place + "return 0" * is_scorer)
    done = run()
    assert endings(done) == [("pending", None)] and "credit balance" in done.stops[0]


def at_length(tokens):
    return lambda request: Say("x" * 4 * tokens + " ok")


@pytest.mark.parametrize(("setting", "calls"), [("reasoning_effort='high'", 1), ("n=1", 2)])
def test_a_long_reply_is_whole_where_the_budget_has_room(upstream, setting, calls):
    upstream.respond = at_length(20_000)
    write_tiny(f"return ask(task, {setting})")
    assert (endings(run(budget=0.3)), len(upstream.calls)) == ([("scored", 1)], calls)
    assert spend().cost == pytest.approx((0.75 * upstream.bill["input"] + 4.5 * upstream.bill["output"]) / 1e6)


def test_a_reply_that_the_budget_has_no_room_for_is_not_scored(upstream):
    upstream.respond = at_length(20_000)
    write_tiny("return ask(task, reasoning_effort='high')")
    done = run(budget=0.06)
    assert endings(done) == [("pending", None)] and "raise --budget" in done.stops[0]
    assert 0.05 < spend().cost <= 0.06


def test_a_stream_that_our_cap_cut_off_is_not_scored_and_gets_room_the_next_time(upstream):
    upstream.respond = at_length(8200)
    write_tiny("return 'ok' if '\"stop\"' in ask(task, stream=True) else 'cut'")
    assert endings(run(budget=5)) == [("error", None)]
    assert endings(run(budget=5)) == [("scored", 1)]


def test_the_programs_own_cap_is_its_own_affair(upstream):
    upstream.respond = at_length(100)
    write_tiny("return ask(task, max_tokens=50)")
    assert endings(run(budget=1)) == [("scored", 0)]


def test_a_cap_that_the_model_refuses_is_left_out(upstream):
    refusal = Raw(400, "max_tokens is too large: 8192. This model supports at most 4096 completion tokens.")
    upstream.respond = lambda request: refusal if request.max_tokens else "ok"
    write_tiny("return ask(ask(task))")
    assert (endings(run(budget=1)), len(upstream.calls)) == ([("scored", 1)], 3)


@pytest.mark.parametrize("name", ["pricePerDay", "set_temperature"])
def test_a_bad_request_about_a_tool_reaches_the_program(upstream, name):
    refusal = Raw(400, f"Invalid schema for function 'book': '{name}' must have a 'type' key.")
    upstream.respond = lambda request: refusal if request.items[0].text == "t0" else "ok"
    write_tiny("try:\n    return ask(task)\nexcept OSError:\n    return ask('without the tool')")
    assert endings(run()) == [("scored", 1)]
