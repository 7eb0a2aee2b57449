"""Compiles the summary and the paper with pdflatex."""

import subprocess
from pathlib import Path

import pytest
from support.paper import AWKWARD, awkward_run, varied_run
from support.studies import played
from support.synthetic import synthetic

from teamgap.api.runs import open_store
from teamgap.exports.latex import latex
from teamgap.exports.paper import write_exhibits
from teamgap.exports.summary import summary_tables
from teamgap.reporting.paper.selection import exhibits

pytestmark = pytest.mark.real


def compiled(*runs):
    """Return the log of the second pass, by which the columns have their widths."""
    stores = [open_store(run) for run in runs]
    Path("tables.tex").write_text(latex(summary_tables(stores)), encoding="utf-8")
    for store in stores:
        store.close()
    return log_of(Path("tables.tex"))


def log_of(document):
    for _ in range(2):
        command = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", document.name]
        done = subprocess.run(command, capture_output=True, text=True, errors="replace", cwd=document.parent)
        assert done.returncode == 0, done.stdout[-2000:]
    return document.with_suffix(".log").read_text(errors="replace")


def assert_fit_to_print(document):
    log = log_of(document)
    assert not [each for each in ("Overfull", "too large", "Missing character", "multiply defined") if each in log]


def test_every_table_compiles_and_fits_the_page():
    log = compiled(varied_run(), awkward_run())
    assert r"Overfull \hbox" not in log and "Missing character" not in log


def test_any_character_compiles():
    every = " ".join(map(chr, [*range(1, 0x200), *range(0x2000, 0x2030), 0x20AC, 0x2192, 0x2212]))
    assert "Missing character" not in compiled(awkward_run(text=AWKWARD + every))


@pytest.mark.parametrize("paper", ["maze", "sharing", "deliberation"])
def test_each_example_study_compiles_with_no_overfull_box(cli, paper):
    played(paper, "run")
    assert cli("export", "run", "--what", "paper", "--published", "--out", "paper").status == 0
    assert_fit_to_print(Path("paper/main.tex"))


@pytest.mark.parametrize("paper", ["maze", "sharing", "deliberation"])
def test_a_paper_of_32_models_compiles(paper):
    summary, capabilities = synthetic(paper, 32)
    assert_fit_to_print(write_exhibits(Path("paper"), exhibits(summary, True, capabilities), "Methods.", []))


def test_a_paper_with_awkward_text_compiles():
    assert_fit_to_print(awkward_run().paper("paper"))
