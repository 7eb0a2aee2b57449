from decimal import Decimal
from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from teamgap.programs.scoring.rules import countable, score
from teamgap.programs.tasks import Task

RIGHT = [
    ("exact", "Paris", ' **"paris."** \n'),
    ("exact", "Paris", "```text\nParis\n```"),
    ("exact", "Paris", "## Paris \u2705"),
    ("exact", "it's A-1", "It\u2019s\u00a0A\u20111"),
    ("exact", 12, r"$\boxed{12}$"),
    ("exact", 12.5, "12.50"),
    ("exact", 0, "0"),
    ("exact", True, "True"),
    ("exact", {"a": 1, "b": ["x"]}, '```json\n{"b":["X"],\n "a":1.0}\n```'),
    ("contains", 12, "There are **12**."),
    ("contains", 12, "- 12, I think"),
    ("contains", 12, "Well...12"),
    ("contains", 12, "It is \uff11\uff12"),
    ("contains", 12, "$12.00"),
    ("contains", 30, "a 30-day window"),
    ("contains", 1200, "1,200 or so"),
    ("contains", "1,200", "1\u202f200"),
    ("contains", -5, "\u2212$5"),
    ("contains", "approved", "_Approved_\u2014ship it"),
    ("contains", "New York.", "in new\nyork, then"),
    ("contains", "C++", "use c++."),
    ("contains", "東京", "答えは東京です"),
    ("number", 1234.5, "2 items cost **$1,234.50**."),
    ("number", "\u20ac1,234.50", "1.234,5 \u20ac"),
    ("number", 12.5, "12,5"),
    ("number", 7, "The answer is 7, after 3 steps."),
    ("number", 7, "Answer: 3 + 4 = 7. That took 2 steps."),
    ("number", 7, r"\boxed{7} in 3 steps"),
    ("number", 7, "7 for order A-1042 and B12"),
    ("number", -3, "It fell to \u22123."),
    ("number", 0.75, r"\frac{3}{4}"),
    ("number", 0.3, "0.30000000000000004"),
    ("number", 0.5, "about .5"),
    ("number", 1500, "1.5e3"),
    ("number", 0, "-0.0"),
    *[("number", 25, answer) for answer in ("25 m\u00b2", r"\boxed{25\text{ m}^2}", r"25^\circ", "25%", "the 25th")],
    *[("number", 1.25, answer) for answer in ("1 1/4", "1\u00bc", r"1\frac{1}{4}", "125%", "5/4 or 1.25")],
    ("number", 1234.5, "1 234,50 \u20ac"),
    *[("number", 500, answer) for answer in ("Rs.500", "INR 500", "5 hundred", r"5 \times 10^{2}", "$0.5k")],
    ("number", 68, "Answer: 68\nWorking: 80 - 12 = 68, and 3 * 4 = 12"),
    ("number", 68, "Answer: 68 (since 3 * 4 = 12)"),
    ("number", 68, "The total is 68 (80 - 12)."),
    ("number", 68, '{"answer": 68, "confidence": 0.9}'),
    ("number", "1.8 billion", "1,800 million"),
    ("number", "5 km/h", "5 kilometres per hour"),
    ("number", "$18", "18"),
    ("number", "12 apples", "Of apples she has 12."),
    ("number", -5, "minus 5"),
    *[("number", 72, answer) for answer in ("That adds up to 72.", "It rose from 60 to 72.", "She sold 72 clips [1].")],
    *[("contains", 68, answer) for answer in ("Refund for order 4107 - $68", "It fell from $80 to $68.")],
    ("contains", "no", "No\n\nThe policy forbids it."),
    ("exact", "> 5", "> 5"),
    ("exact", "!!!", "**!!!**"),
    ("exact", "A*", "a*."),
    ("contains", "!!!", "The band is !!! (chk chk chk)."),
    ("contains", "3.10", "Python 3.10."),
    ("contains", "12.5", "It costs $12.50."),
    ("contains", 12.5, "The total is 12.50."),
    ("contains", "5 km", "It is 5 kilometres away."),
    *[("contains", "no", answer) for answer in ("No, it is not.", "The answer is **no**.", "No\nThey differ.")],
    *[("contains", "approved", answer) for answer in ('{"approved": true}', '{"status": "approved"}', "Approved: yes")],
    *[("contains", "approved", answer) for answer in ("Approved: no issues", "It is not late, so it is approved")],
    ("contains", "Rome", "It is not Milan but Rome."),
    ("contains", "5 pears", "Here is the answer:\n- 12 apples\n- 5 pears"),
    *[(kind, 68, "Here is the answer:\n1. 68") for kind in ("contains", "number")],
    ("number", 68, "Here is the answer:\n1. Refund: 68\n2. It is paid by card"),
    ("number", 68, "Steps:\n1. Price: 80\n2. Fee: 12\nAnswer: 68"),
]
WRONG = [
    ("exact", "Paris", "Paris, France"),
    ("exact", "007", "7"),
    ("exact", 5, "-5"),
    ("exact", 5, ".5"),
    ("exact", 100, "1"),
    ("exact", [1, 2], "[2, 1]"),
    *[("contains", 12, answer) for answer in ("120", "112", "1.12", "12.5", ".12", "12,000", "-12", "-$12", "A12")],
    *[("contains", 12, answer) for answer in ("12:30", "1/12", "2024-12-01", "10\u201312", "~~12~~ 13", "")],
    ("contains", 102, "10\u00b2"),
    ("contains", "approved", "unapproved"),
    ("contains", "refundable", "non-refundable"),
    ("contains", "can", "I can\u2019t"),
    ("contains", "C", "C++"),
    ("number", 7, "7 at first, but 8"),
    ("number", 7, "-7"),
    ("number", 7, "5-7"),
    ("number", 7, "7.0001"),
    ("number", 0, "no idea"),
    ("number", 0, "0/0"),
    ("number", 10**20, str(10**20 + 1)),
    ("number", 1, "1e99999999"),
    ("number", 1, "1" * 5000),
    ("number", "1.8 billion", "1.8 million"),
    ("number", "1.8 billion", "1.8"),
    ("number", "$5", "\u20ac5"),
    *[("number", "5 km", answer) for answer in ("5 m", "5 miles", "5", "5 km/h", "5 km\u00b2", "5 square km")],
    ("number", "12 apples", "12 oranges"),
    ("number", 0.5, "0.5%"),
    ("number", "50%", "50"),
    ("number", 2.75, r"1\frac{1}{4}"),
    ("number", 23, "2**3"),
    ("number", 7, "I counted 7. The answer is unknown."),
    ("exact", "> 5", "5"),
    ("exact", "5", "> 5"),
    ("exact", "3.10", "3.1"),
    ("exact", "3.1", "3.10"),
    ("exact", "A*", "A"),
    ("exact", "5!", "5"),
    *[(kind, "!!!", answer) for kind in ("exact", "contains") for answer in ("", "?", "Great!!!")],
    ("contains", "3.10", "Python 3.1"),
    ("contains", 3.1, "Python 3.10"),
    ("contains", "Python 3.1", "Python 3.10"),
    ("contains", "5 apples", "more than 5 apples"),
    ("contains", "3-5", "3-5 million"),
    ("contains", r"\sqrt{2}", r"4\sqrt{2}"),
    *[("contains", "no", answer) for answer in ("I found no information", "No idea.", "Yes or no?", "Yes. No.")],
    ("contains", "A", "That is a hard one: B."),
    *[("contains", "approved", answer) for answer in ("It has not been approved.", "It is approved or denied.")],
    *[("contains", "approved", answer) for answer in ('{"approved": false}', "{'approved': False}", "Approved: no")],
    *[("contains", "approved", answer) for answer in ("not fully approved", '```json\n{"approved":null}\n```')],
    *[(kind, 2, "Here is the answer:\n1. Rome\n2. Milan") for kind in ("contains", "number")],
    *[(kind, 1, "Here is the answer:\n1. 68") for kind in ("contains", "number")],
    ("number", 70, "Here is the answer:\n- Price: 80\n- Refund: 68"),
]
OPEN = [
    *[("contains", "approved", answer) for answer in ("I don't think it is approved", '{"approved": "pending"}')],
    ("contains", "approved", '{"approved": false, "why": "only managers get approved"}'),
    *[("number", expected, "Here is the answer:\n- Price: 80\n- Refund: 68") for expected in (68, 80)],
    ("number", 80, "**Answer:**\n\n1. The price is 80.\n2. The refund is 68."),
]


@pytest.mark.parametrize(("kind", "expected", "answer"), OPEN)
def test_an_answer_with_no_one_reading_has_no_score(kind, expected, answer):
    assert score(kind, answer, Task(input="q", expected=expected)) is None


@pytest.mark.parametrize(("kind", "expected", "answer"), RIGHT)
def test_right_answers(kind, expected, answer):
    assert score(kind, answer, Task(input="q", expected=expected)) == 1


@pytest.mark.parametrize(("kind", "expected", "answer"), WRONG, ids=lambda value: str(value)[:20])
def test_wrong_answers(kind, expected, answer):
    assert score(kind, answer, Task(input="q", expected=expected)) == 0


PARTS = [
    *(
        "{a}\\sqrt{{{b}}}",
        "{a}\u221a{b}",
        "sqrt({a})",
        "the square root of {a}",
        "{a}\\pi",
        "{a}\u03c0",
        "{a}x",
        "{a}i",
    ),
    *(
        "{a}^{b}",
        "{a}^{{{b}}}",
        "{a}\u00b2",
        "{a} squared",
        "{a} * {b}",
        "{a} + {b}",
        "{a} - {b}",
        "x + {a}",
        "\\ln {a}",
    ),
    *(
        "\\frac{{{a}}}{{x}}",
        "\\frac{{x}}{{{a}}}",
        "{a} / {b}",
        "{a} and a half",
        "{a} 1/3",
        "{a} thirds",
        "half of {a}",
    ),
    *("{a} million", "{a}k", "${a}M", "{a} lakh", "{a}\u4e07", "{a} dozen", "{a} million {b} thousand", "{a}e3"),
    *("-{a}", "negative {a}", "\u00b1{a}", "{a} \u00b1 {b}", "> {a}", "x < {a}", "\\le {a}", "at least {a}", "{a}+"),
    *("{a} or more", "not {a}", "{a} to {b}", "{a}\u2013{b}", "between {a} and {b}", "{a} or {b}", "{a}.{b}.1"),
    *("{a} hours {b} minutes", "{a} hours and {b} minutes", "{a}:{b}"),
]


@pytest.mark.parametrize(("a", "b"), [(2, 50), (17, 93)])
def test_a_part_never_stands_for_the_whole(a, b):
    frames = ("{}", "So it is {}.", "Answer: {}", "$\\boxed{{{}}}$")
    for part, frame, expected, kind in product(PARTS, frames, (a, b), ("number", "contains", "exact")):
        answer = frame.format(part.format(a=a, b=b))
        assert score(kind, answer, Task(input="q", expected=expected)) == 0, (kind, answer)
        assert score(kind, str(expected), Task(input="q", expected=answer)) == 0, (kind, answer)


@settings(max_examples=50, derandomize=True, deadline=None)
@given(st.integers(-(10**12), 10**12), st.sampled_from([",", " ", "\u202f", "'", ""]))
def test_a_number_is_read_in_any_grouping(cents, mark):
    value = Decimal(cents).scaleb(-2)
    answer = f"After 2 steps, it is **{f'{value:,}'.replace(',', mark)}** euros."
    assert score("number", answer, Task(input="q", expected=float(value))) == 1
    assert score("number", answer, Task(input="q", expected=float(value + 1))) == 0


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from([*"019 .,-/e%$k{}^\n\u0663\u0130\u017f", "mil", "\\boxed{", "answer:"])).map("".join))
def test_any_answer_gets_a_score(answer):
    for kind in ("number", "contains", "exact"):
        assert score(kind, answer, Task(input="q", expected=7)) == 0


def test_a_unit_that_the_question_names_may_be_left_out():
    assert score("number", "5", Task(input="How many kilometres is it?", expected="5 km")) == 1
    assert score("number", "50", Task(input="What percentage is left?", expected="50%")) == 1


def test_votes_for_one_answer_are_counted_together():
    assert {countable("number", answer) for answer in ("1200", "So, **1,200.00**.", "1.2e3")} == {"1200"}
    assert {countable("contains", answer) for answer in ("Yes.", "**yes**", "no")} == {"yes", "no"}
    assert countable("number", "No idea!") == "no idea"
