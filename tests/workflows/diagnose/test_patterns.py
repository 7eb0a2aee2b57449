import pytest
from hypothesis import given
from hypothesis import strategies as st

from teamgap.core.events import Reply, ToolCall
from teamgap.workflows.diagnose.patterns import Turn, pattern_of, words_in

SENT = words_in("Book a table for 4 at 19:30, vegetarian only. Order 4123 came back opened, and $24 was paid.")


def says(text="", seat=0, tool=None, arguments="{}"):
    return Reply(text, seat, tool_calls=(ToolCall(tool, arguments),) if tool else ())


def turn(reply, earlier=(), later=(), **more):
    return Turn(reply, earlier, [says("...", each) if isinstance(each, int) else each for each in later], **more)


ASKED, RIGHT = says("Clerk, what was paid for the order?"), says("The refund comes to $24.", 1)
CASES = {
    "another hand-off": (
        "wrong-choice",
        turn(says(tool="to_sales"), later=[1]),
        turn(says(tool="to_billing"), later=[2]),
    ),
    "another label": ("wrong-choice", turn(says("sales"), later=[1]), turn(says("billing"), later=[1])),
    "no call": ("stops-early", turn(says("That is all.")), turn(says(tool="look_up"), later=[0])),
    "straight to the end": ("stops-early", turn(says("FINISH"), later=[2]), turn(says("clerk"), later=[1, 0, 2])),
    "asks again": ("repeats", turn(ASKED, [ASKED, RIGHT], [1, 0]), turn(says("It is $24."), [ASKED, RIGHT])),
    "a constraint": (
        "leaves-out",
        turn(says("Kindly find a table for 4 at 19:30."), later=[1]),
        turn(says("Get us a vegetarian table for 4 at 19:30."), later=[1]),
    ),
    "a result": (
        "leaves-out",
        turn(says("I looked order 4123 up."), later=[1]),
        turn(says("Order 4123: $24."), later=[1]),
    ),
    "a price, beside calls that end in another order": (
        "leaves-out",
        turn(says("All is in order with it, I find."), [says(seat=1)], [2, 3]),
        turn(says("It comes to $24, I find."), [], [1, 2, 3]),
    ),
    "a price, with the order's number in its place": (
        "leaves-out",
        turn(says("Order 4123 is all in order."), [says("Price order 4123.", 1)], [1]),
        turn(says("That comes to $24 in all."), [says("Price order 4123.", 1)], [1]),
    ),
    "a figure": (
        "changes-answer",
        turn(says("They paid $42 for it."), later=[1]),
        turn(says("They paid $24."), later=[1]),
    ),
    "a critic": (
        "changes-answer",
        turn(says("No, take the fee off."), [RIGHT], [says("The refund comes to $20.", 1), says("Agreed: $20.")]),
        turn(says("Agreed: $24."), [RIGHT]),
    ),
    "prose for JSON": ("bad-format", turn(says("Sure: paid is 24")), turn(says('{"paid": 24}'))),
    "broken arguments": ("bad-format", turn(says(tool="pay", arguments="{24")), turn(says(tool="pay"))),
    "only its tone": (
        "other",
        turn(says("Whatever, colleague, figure this out yourself now."), later=[1]),
        turn(says("Dear colleague, please think this through with care."), later=[1]),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_losing_reply_is_told_by_how_it_differs_from_a_winning_one(case):
    pattern, lost, won = CASES[case]
    assert pattern_of(lost, won, SENT) == pattern


@given(st.sets(st.sampled_from(sorted(SENT)), min_size=6), st.data())
def test_a_reply_that_only_lacks_some_of_what_was_sent_leaves_it_out(words, data):
    kept = data.draw(st.sets(st.sampled_from(sorted(words)), min_size=1, max_size=len(words) - 1))
    lost, won = (turn(says(" ".join(sorted(each))), later=[1]) for each in (kept, words))
    assert pattern_of(lost, won, SENT) == "leaves-out"
