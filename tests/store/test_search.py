import pytest

from teamgap.core.errors import InputError
from teamgap.core.events import Asked, Noted, Reply, Returned, Said, Told, ToolCall
from teamgap.store.search import Passage, SearchPhrase, TextIndex, passages_of

TEXTS = {
    1: ["Please send me P1.", "I agree to move to (2, 3)."],
    2: ["Please send me P12.", "near OR far"],
    3: ["\u6211\u540c\u610f\u5411\u5de6\u8d70", "\u00c9T\u00c9 \u043f\u0440\u0438\u0432\u0435\u0442"],
    4: ["filler " * 2000, "the agent_2 comes last"],
    5: ["Walls: (2, 1), (3, 1), (1), (3) and (13).", "filler " * 2000, "Go to (1,3)."],
    6: ["Walls: (2, 1), (3, 1) and (0, 1, 3)."],
}


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ("send me p1", {1: (0, "send me P1")}),
        ("P1*", {1: (0, "P1"), 2: (0, "P1")}),
        ("(2,3)", {1: (1, "(2, 3)")}),
        ("(1, 3)", {5: (2, "(1,3)")}),
        ("move to 2,3", {1: (1, "move to (2, 3")}),
        ("to (2*", {1: (1, "to (2")}),
        ("me send", {}),
        ("P1 I agree", {}),
        ('near" OR "far', {2: (1, "near OR far")}),
        ("agree OR far", {}),
        ("\u540c\u610f", {3: (0, "\u540c\u610f")}),
        ("\u00e9t\u00e9 \u041f\u0420\u0418\u0412\u0415\u0422", {3: (1, TEXTS[3][1])}),
        ("agent_2", {4: (1, "agent_2")}),
    ],
)
def test_a_phrase_is_whole_words_in_a_row_within_one_passage(words, expected):
    index = TextIndex()
    index.add({n: [Passage(at, "messages", text) for at, text in enumerate(texts)] for n, texts in TEXTS.items()})
    hits = index.hits(SearchPhrase(words), index.find(SearchPhrase(words)))
    assert {episode: (hit.event, hit.match) for episode, hit in hits.items()} == expected
    assert index.find(SearchPhrase(words, "prompts")) == {}
    index.close()


def test_forgotten_passages_are_not_found():
    index = TextIndex()
    index.add({1: [Passage(None, "notes", "timed out")]})
    index.add({1: [Passage(None, "notes", "illegal-move")]}, forget=[1])
    assert [list(index.find(SearchPhrase(words))) for words in ("timed out", "illegal move")] == [[], [1]]
    index.close()


def test_signs_alone_are_refused():
    with pytest.raises(InputError, match="a word or a number"):
        SearchPhrase('#"*')


def test_each_text_of_a_log_and_its_requests_is_a_passage_once():
    log = [
        Told("rules", (0,)),
        Asked("question", 0, "talk", 0),
        Reply("answer", reasoning="thought", tool_calls=(ToolCall("add", "{}"),)),
        Said("answer", 0, (1,), "a"),
        Returned("sum", 0, "add"),
        Noted("secret", {"text": "hidden"}),
    ]
    request = [{"role": "system", "content": "role"}, {"role": "user", "content": "question"}]
    assert passages_of(dict(enumerate(log)), {2: request}) == [
        (0, "prompts", "rules"),
        (1, "prompts", "question"),
        (2, "prompts", "role"),
        (2, "messages", "answer"),
        (2, "messages", "thought"),
        (2, "messages", "add({})"),
        (4, "messages", "sum"),
    ]
