import random

import pytest
from support.traces import TASK, recorded, request, user

from teamgap.programs.attribution.finder import SeatFinder
from teamgap.programs.attribution.seats import MOST_SEATS, Seats
from teamgap.programs.attribution.told import Told
from teamgap.store.metadata import Metadata
from teamgap.wire.request import Item, Request

RULES = "Work for Acme. Be brief, never guess, and cite the record that each of your claims rests on."


def prose(rng, count):
    return " ".join("".join(rng.choices("abcdefghijklmnop", k=6)) for _ in range(count))


def seat_of(finder, prompt, *items, tools=(), told=None):
    return finder.seat_of(prompt, request(*(items or [user("Go on.")]), system=prompt, tools=tools), told)


@pytest.mark.parametrize(
    ("name", "numbers", "names"),
    [
        ("autogen_team", [0, 1, 0, 1], ["assistant", "provide-constructive-feedback"]),
        ("crewai_crew", [0, 0, 1], ["website-scraper", "content-analyzer"]),
    ],
)
def test_real_recordings_give_their_agents(name, numbers, names):
    seats, calls = recorded(name)
    assert [call.seat for call in calls] == numbers
    assert [seat.name for seat in seats.all] == names
    assert seats.doubts() == []


@pytest.mark.parametrize(
    "templates",
    [
        ["You are the planner. Solve: {task}", "You are the checker. Solve: {task}"],
        ["You are the planner.\n{data}", "You are the checker.\n{data}"],
        ["{data}\nYou are the planner.", "{data}\nYou are the checker."],
        [RULES + " Argue for the motion.", RULES + " Argue against the motion."],
        [RULES + " Handle refunds.\nContext:\n{data}", RULES + " Handle parcels.\nContext:\n{data}"],
        [RULES + " Handle refunds. {data}", RULES + " Handle parcels. {data}"],
        ["You are Agent 1 on ticket {number}. " + RULES, "You are Agent 2 on ticket {number}. " + RULES],
        ["You are a helpful assistant. Draft a reply to {task}", "You are a helpful assistant. Check the draft."],
        ["You are an expert in {word}. Answer.", "You are helping {word} with a refund. Check the answer."],
    ],
)
def test_two_agents_stay_two_seats_whatever_their_prompts_hold(templates):
    rng, seats = random.Random(0), Seats([], {})
    for number in range(100):
        task, data = prose(rng, 8), prose(rng, 60)
        finder = SeatFinder(seats, task)
        prompts = [each.format(task=task, data=data, number=1000 + number, word=prose(rng, 1)) for each in templates]
        assert [seat_of(finder, prompt, user(task)) for prompt in prompts * 2] == [0, 1, 0, 1]
    assert len({seat.name for seat in seats.all}) == 2


def test_agents_without_a_system_prompt_are_told_apart_by_their_first_message():
    rng, seats = random.Random(0), Seats([], {})
    for _ in range(50):
        task = prose(rng, 8)
        finder = SeatFinder(seats, task)
        firsts = [f"Make a plan for {task}", f"Carry out these steps. {prose(rng, 30)}", prose(rng, 30)]
        assert [seat_of(finder, "", user(text)) for text in firsts] == [0, 1, 2]


def test_a_prompt_that_changes_between_calls_is_one_seat():
    rng, seats = random.Random(0), Seats([], {})
    for _ in range(5):
        finder, history, log = SeatFinder(seats, prose(rng, 8)), [user("Begin.")], ""
        for _ in range(4):
            assert seat_of(finder, f"You are the clerk. You feel {prose(rng, 2)}.", *history) == 0
            assert seat_of(finder, f"Read this talk.\n\n{log}\n\nNow choose who speaks next.") == 1
            history += [Item("assistant", prose(rng, 5)), user(prose(rng, 5))]
            log += prose(rng, 12) + "\n\n"


def test_one_prompt_with_other_tools_is_another_seat():
    seats = Seats([], {})
    finder = SeatFinder(seats, TASK)
    numbers = [seat_of(finder, "You are a helpful assistant.", tools=[tool]) for tool in ("get_invoice", "trackParcel")]
    assert numbers == [0, 1]
    assert [seat.name for seat in seats.all] == ["invoice", "track-parcel"]


@pytest.mark.parametrize(("prompt", "tool"), [("{}", "search"), ("You are a {} expert.", "search"), (RULES, "{}")])
def test_seats_are_bounded_when_nothing_repeats(prompt, tool):
    rng, seats = random.Random(0), Seats([], {})
    for _ in range(200):
        seat_of(SeatFinder(seats, prose(rng, 4)), prompt.format(prose(rng, 2)), tools=[tool.format(prose(rng, 1))])
    assert len({seat.name for seat in seats.all}) == len(seats.all) <= MOST_SEATS
    assert "`seats`" in seats.doubts()[-1]


@pytest.mark.parametrize(
    ("prompt", "name"),
    [
        ("You are the billing specialist. Be brief.", "billing-specialist"),
        ("You are part of a team.\nYou are Acme's C++ reviewer, and strict.", "c-reviewer"),
        ("You are a team supervisor managing two agents", "team-supervisor"),
        ("Role: Café Owner", "cafe-owner"),
        ("你是客服", "agent"),
    ],
)
def test_names(prompt, name):
    seats = Seats([], {})
    seat_of(SeatFinder(seats, TASK), prompt)
    assert seats.all[0].name == name


def test_stored_seats_keep_their_numbers():
    seats, prompts = Seats([], {"Boss": ["in charge"]}), ["You are the clerk. Order: 1", "Be in charge.", "Check it."]
    numbers = [seat_of(SeatFinder(seats, TASK), prompt) for prompt in prompts]
    stored = Metadata.model_validate_json(Metadata(seats={"app": seats.all}).model_dump_json()).seats["app"]
    again = Seats(stored, {"Boss": ["in charge"]})
    later = [seat_of(SeatFinder(again, "Another task"), prompt.replace("1", "2")) for prompt in reversed(prompts)]
    assert later[::-1] == numbers == [1, 0, 2]
    assert again.all == seats.all


def test_the_users_names_win_and_one_that_matches_nothing_is_reported():
    seats = Seats([], {"money": ["handle refunds"], "post": ["parcels"]})
    finder = SeatFinder(seats, "Where are my parcels?")
    assert seat_of(finder, "You handle\n refunds. Where are my parcels?", tools=["a"]) == 0
    assert seat_of(finder, "Now handle refunds.") == 0
    assert seats.doubts()[0] == "No request contained the text that `seats` gives for post."


def test_agents_that_share_a_prompt_raise_a_doubt():
    seats, draft = Seats([], {}), "Here is my first draft of the poem."
    finder = SeatFinder(seats, TASK)
    seat_of(finder, RULES, user(TASK))
    seat_of(finder, RULES, user(TASK), user(draft))
    seat_of(finder, RULES, user(TASK), Item("assistant", draft), user("Make it shorter."))
    assert "several agents" in seats.doubts()[0]


def test_an_agent_that_reflects_on_a_result_without_its_tools_is_the_same_seat():
    finder = SeatFinder(Seats([], {}), TASK)
    assert seat_of(finder, RULES, user(TASK), tools=["get_invoice"]) == 0
    assert seat_of(finder, RULES, user(TASK), Item("assistant", ""), Item("tool", "84.50")) == 0


def names_of(seats):
    return [seat.name for seat in seats.all]


def test_the_users_texts_are_found_anywhere_and_outrank_a_told_name():
    seats = Seats([], {"boss": ["Make a plan", "Sum up"], "post": ["track_parcel"]})
    finder, told = SeatFinder(seats, TASK), Told("lead", "program")
    assert seat_of(finder, "", user("Make a plan."), told=told) == 0
    assert seat_of(finder, RULES, user("Hello."), Item("assistant", "Hello."), user("Sum up.")) == 0
    assert seat_of(finder, RULES, tools=["track_parcel"]) == 1
    assert seats.doubts() == []
    seat_of(finder, "Make a plan.")
    assert "also in a request with another prompt" in seats.doubts()[0]


@pytest.mark.parametrize(("source", "calls"), [("program", 3), ("agent", 3), ("node", 1)])
def test_a_random_persona_does_not_split_a_named_agent(source, calls):
    rng, seats = random.Random(0), Seats([], {})
    for _ in range(20):
        finder = SeatFinder(seats, prose(rng, 8))
        for _ in range(calls):
            seat_of(finder, f"You are a {prose(rng, 1)}. {prose(rng, 9)}", told=Told("Story Teller", source))
    assert names_of(seats) == ["story-teller"] and seats.doubts() == []


@pytest.mark.parametrize(
    ("told", "tools", "names"),
    [
        (Told("agent", "agent"), ([], []), ["order-clerk", "policy-clerk"]),
        (Told("call_model", "node"), ([], []), ["order-clerk", "policy-clerk"]),
        (Told("worker", "node"), ([], []), ["order-clerk", "policy-clerk"]),
        (Told("worker", "node"), (["orders"], ["fees"]), ["order-clerk", "policy-clerk"]),
        (Told("clerk", "agent"), (["orders"], ["fees"]), ["clerk", "policy-clerk"]),
        (Told("clerk", "program"), (["orders"], ["fees"]), ["clerk"]),
    ],
)
def test_only_the_programs_own_header_makes_one_seat_of_two_agents(told, tools, names):
    seats, agents = Seats([], {}), list(zip(("order", "policy"), tools, strict=True))
    for step in (1, -1):
        finder = SeatFinder(seats, TASK)
        numbers = [seat_of(finder, f"You are the {kind} clerk.", tools=own, told=told) for kind, own in agents[::step]]
        assert numbers[::step] == [0, len(names) - 1]
    assert names_of(seats) == names


def test_a_tool_that_calls_a_model_is_not_its_agent():
    seats, told = Seats([], {}), Told("lead", "agent")
    finder = SeatFinder(seats, TASK)
    seat_of(finder, RULES, tools=["shorten"], told=told)
    seat_of(finder, "You are the summariser.", told=told)
    assert names_of(seats) == ["lead", "summariser"]


def test_names_set_apart_agents_that_share_a_prompt():
    seats = Seats([], {})
    finder = SeatFinder(seats, TASK)
    for number in range(20):
        assert seat_of(finder, RULES, told=Told(f"voter_{number}", "agent")) == number


@pytest.mark.parametrize("name", ["{city} guide", "guide {order}", "{topic} guide"])
def test_a_told_name_loses_the_tasks_data(name):
    seats = Seats([], {})
    for data in (("Paris", 4107, "old churches"), ("Rome", 4108, "street food")):
        city, order, topic = data
        finder = SeatFinder(seats, f"Tell me of {topic} in {city}, for order {order}.")
        seat_of(finder, RULES, told=Told(name.format(city=city, order=order, topic=topic), "agent"))
    assert names_of(seats) == ["guide"]


@pytest.mark.parametrize(
    ("prompt", "message", "name"),
    [
        ("You are an Outlook expert.", "Go on.", "expert"),
        ("Outlook crashes: write tests.", "Go on.", "write-tests"),
        ("", "Mail clients often fail at the start.", "agent"),
    ],
)
def test_a_guessed_name_holds_none_of_the_tasks_data(prompt, message, name):
    seats = Seats([], {})
    seat_of(SeatFinder(seats, "Why is it that Outlook crashes?"), prompt, user(message))
    assert names_of(seats) == [name]


def test_a_resumed_run_keeps_the_seats_that_were_guessed_for_it():
    seats = Seats([], {})
    seat_of(SeatFinder(seats, TASK), "You are the clerk. Order: 1")
    for order in (2, 3):
        seats = Seats(seats.all, {})
        assert seat_of(SeatFinder(seats, TASK), f"You are the clerk. Order: {order}", told=Told("desk", "agent")) == 0
    assert names_of(seats) == ["clerk"]


@pytest.mark.parametrize(
    ("task", "source"), [("Where is my Order 4107?", "agent"), ("Where is my Order?", "node"), ("Order", "program")]
)
def test_a_name_keeps_a_word_that_the_task_only_shares(task, source):
    seats = Seats([], {})
    seat_of(SeatFinder(seats, task), RULES, told=Told("order_clerk", source))
    assert names_of(seats) == ["order-clerk"]


@pytest.mark.parametrize("names", [(None, "pricer", None), ("pricer", None, "pricer")])
def test_an_agent_whose_name_comes_with_only_some_requests_is_one_seat(names):
    seats, request = Seats([], {}), Request("m", "You are the pricer.", (Item("user", "Quote it."),))
    for task, name in enumerate(names):
        SeatFinder(seats, f"task number {task}").seat_of(request.system, request, name and Told(name, "agent"))
    assert [seat.name for seat in seats.all] == ["pricer"]
