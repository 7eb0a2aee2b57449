import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from teamgap.core.errors import InputError
from teamgap.datasets.labels import label_in, read_labels


def read(tmp_path, text, name="labels.csv", column="label"):
    (tmp_path / name).write_text(text)
    return read_labels(tmp_path / name, column, {"a", "b", "c"})


def test_words_and_scores_are_labels_and_a_blank_is_none(tmp_path):
    assert read(tmp_path, "ID,score,My Mark\na,0,Pass\nb,1,0.5\nc,1,\n", column="my mark") == {"a": 1, "b": 0.5}
    rows = '{"id": "a", "label": false}\n{"id": "b", "label": null}\n{"id": "c", "label": 1}'
    assert read(tmp_path, rows, "labels.jsonl") == {"a": 0, "c": 1}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,label\na,4\n", "line 2: '4' is no label"),
        ("id,label\na,yes\na,no\n", "line 3: episode a has another label"),
        ("id,label\n,yes\n", "needs one `id`"),
        ("id,mark\na,yes\n", "no row has a `label`.*--label-column"),
        ("episode,label\na,yes\n", "not found: id"),
        ("id,label\nz,yes\n", "such as z; take them from `teamgap export`"),
    ],
)
def test_a_bad_file_gets_one_message(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_an_id_that_the_run_lacks_is_named(tmp_path):
    with pytest.warns(UserWarning, match="such as z"):
        assert read(tmp_path, "id,label\nz,yes\na,no\n") == {"a": 0}


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.text(max_size=8) | st.floats().map(str))
def test_any_text_is_a_score_or_no_label(text):
    assert 0 <= (label_in(text) or 0) <= 1
