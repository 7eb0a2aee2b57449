"""The manual's reference tables against the code. tests/real/test_docs.py runs its examples."""

import dataclasses
import inspect
import re

import pytest
from support.helpers import ROOT

import teamgap
from teamgap.core.results import CONTINUATION, REFERENCE
from teamgap.stats.workflows import improvement
from teamgap.store.metadata import Metadata
from teamgap.workflows.diagnose import procedure as diagnose

FUNCTIONS = [name for name in teamgap.__all__ if inspect.isfunction(getattr(teamgap, name))]


def page(name):
    return (ROOT / "docs" / name).read_text()


def row_names(page_name, heading):
    """Return the names that stand as code in the first column of the tables under a heading."""
    section = re.split(r"^#+ ", page(page_name).split(f"# {heading}\n")[1], flags=re.MULTILINE)[0]
    first_cells = re.findall(r"^\| (`.*?) \|", section, re.MULTILINE)
    return {name for cell in first_cells for name in re.findall(r"`(\w+)[`(]", cell)}


def test_every_field_of_an_environment_has_a_row():
    fields = {field.name for field in dataclasses.fields(teamgap.Environment)}
    assert row_names("extending.md", "The fields of `Environment`") == fields


def test_every_key_of_the_metadata_has_a_row():
    assert row_names("run-folder.md", "Metadata") == set(Metadata.model_fields)


def test_every_stage_has_a_row():
    assert row_names("run-folder.md", "Stages") == {*diagnose.STAGES, *improvement.STAGES, CONTINUATION, REFERENCE}


def test_every_public_name_and_method_of_a_run_is_listed():
    methods = [name for name in dir(teamgap.Run) if not name.startswith("_")]
    listed = set(re.findall(r"`(\w+)[`(]", page("python.md")))
    assert {*teamgap.__all__, *methods} - listed == set()


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_is_listed_with_its_arguments(name):
    listed = re.search(rf"^\| `{name}\((.*?)\)`", page("python.md"), re.MULTILINE)[1]
    assert re.findall(r"\w+", listed) == list(inspect.signature(getattr(teamgap, name)).parameters)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_functions_docstring_has_each_of_its_arguments(name):
    function = getattr(teamgap, name)
    assert re.findall(r"^    (\w+): ", inspect.getdoc(function), re.MULTILINE) == list(
        inspect.signature(function).parameters
    )


def test_every_file_that_the_architecture_names_exists():
    paths = re.findall(r"\b\w+/[\w/]+\.(?:py|sql)\b", page("architecture.md"))
    assert paths
    assert [path for path in paths if not (ROOT / path).exists() and not (ROOT / "src/teamgap" / path).exists()] == []
