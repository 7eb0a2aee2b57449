import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from teamgap.core.text import as_number, as_text, last_json, quoted


@pytest.mark.parametrize(
    ("reply", "found"),
    [
        ('```json\n{"a": 1}\n```', {"a": 1}),
        ('I think {so}. {"a": 1} No: {"a": 2} {"b": 3}', {"a": 2}),
        ('{"A ": {"a": 5}}', {"a": {"a": 5}}),
        ('{"a": 1} {"a": 2', {"a": 1}),
        ('{"a": "two\nlines"}', {"a": "two\nlines"}),
        ("a is 1", None),
        ('{"a": ' + "[" * 500 + "]" * 500 + "}", None),
        ('{"a":' * 100_000, None),
    ],
    ids=range(8),
)
def test_the_last_valid_block_is_read(reply, found):
    assert last_json(reply, ["a"]) == found


@given(st.text(), st.text(st.characters(exclude_characters="{")), st.text(st.characters(exclude_characters="{")))
def test_any_value_survives_any_prose(value, before, after):
    assert last_json(before + json.dumps({"a": value}) + after, ["a"]) == {"a": value}


@pytest.mark.parametrize(
    ("value", "number"),
    [("7", 7), (" 2.5 ", 2.5), ("nan", None), (True, None), ([1], None), (10**400, None)],
    ids=range(6),
)
def test_numbers(value, number):
    assert as_number(value) == number


def test_escaped_surrogates_do_not_come_back():
    assert as_text(json.loads('"\\ud835 \\u0000"')) == "\ufffd \ufffd"


@given(st.text())
def test_quoted_text_is_one_line(text):
    assert len(quoted(text).splitlines()) == 1
