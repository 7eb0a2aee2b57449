from teamgap.core.events import REJECTED, Asked, Reply, Said, ToolCall
from teamgap.core.plan import Plan
from teamgap.reporting.transcript import condition_in_words, entries

LOG = dict(
    enumerate(
        [
            Asked(None, 0, "call", 0),
            Reply("", 0, tool_calls=(ToolCall("look_up", "{}"),)),
            Asked(None, 0, "call", 1),
            Reply("Found.", 0),
            Said("Found.", 0, (1,), "clerk"),
            Asked(None, 1, "call", 2),
            Reply("", 1, reasoning="HTTP 400: no such tool", finish=REJECTED),
        ]
    )
)


def test_a_reply_goes_by_its_turn_alone():
    headings = [entry.heading for entry in entries(LOG, 2, names=["clerk", "writer"])]
    assert headings[:2] == ["clerk calls a tool, turn 1", "clerk to writer, turn 2"]
    again = Plan("e", "0", "team", ("p",), parent="x", before=("p",), cut_event=3)
    assert condition_in_words(again, LOG, None) == "team, played again from turn 2"


def test_a_providers_error_is_shown_as_one_and_not_as_reasoning():
    error = entries(LOG, 2, names=["clerk", "writer"])[-1]
    assert (error.kind, error.text, error.reasoning) == ("said", "HTTP 400: no such tool", "")
    assert error.heading == "The provider's error for writer, turn 3"
