from hypothesis import given
from hypothesis import strategies as st

from teamgap.reporting.leads.differences import differences

TEXTS = st.lists(st.sampled_from(["order", "opened", "4123", "a", " ", "\n", ".", "模型"]), max_size=40).map("".join)


def marked(spans):
    return [span.text for span in spans if span.differs]


@given(TEXTS, TEXTS)
def test_both_texts_come_back_whole_and_what_is_not_marked_is_shared(one, other):
    left, right = differences(one, other)
    assert ["".join(span.text for span in side) for side in (left, right)] == [one, other]
    assert [span for span in left if not span.differs] == [span for span in right if not span.differs]
    assert bool(marked(left) or marked(right)) == (one != other)


def test_a_changed_word_is_marked_whole():
    left, right = differences("We refund $194 to your card.", "We refund $145 to your card. Thanks")
    assert (marked(left), marked(right)) == (["194"], ["145", " Thanks"])


def test_one_word_in_the_middle_of_a_long_text_is_not_shortened_away():
    filler = "All is as it was. " * 20_000
    left, right = differences(f"{filler}opened {filler}", f"{filler}unused {filler}")
    assert (marked(left), marked(right)) == (["opened"], ["unused"])
    assert sum(len(span.text) for span in left) < 2000 and "characters left out" in left[0].text
