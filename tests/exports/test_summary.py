import csv
import io
import re
from pathlib import Path
from statistics import fmean

import pytest
from markdown_it import MarkdownIt
from support.echo import ECHO
from support.handover import CERTAIN, reflector
from support.lost_word import blamed_run
from support.paper import AWKWARD, FIGURE, awkward_run, page_tables, varied_run
from support.tiny import write_tiny

import teamgap
from teamgap.api.runs import open_store
from teamgap.exports.latex import latex
from teamgap.exports.markdown import markdown
from teamgap.exports.summary import records, summary_tables
from teamgap.exports.tables import write_flat_csv
from teamgap.stats.intervals import mean_interval


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return varied_run(tmp_path_factory.mktemp("summary") / "run")


@pytest.fixture(scope="module")
def in_report(run):
    """The report's tables, without the overview, which repeats the scores, and those of single episodes."""
    page = teamgap.report(run).read_text()
    return page_tables(page[page.index('class="evidence"') :].partition('class="episode"')[0])


def rendered(text):
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text)


def tables_of(run):
    with open_store(run) as store:
        return summary_tables([store])


def test_markdown_holds_the_report_s_tables_cell_for_cell(cli, run, in_report):
    assert cli("export", run.folder, "--what", "summary", "--out", "tables.md").status == 0
    assert len(in_report) > 15
    assert sorted(page_tables(rendered(Path("tables.md").read_text()))) == sorted(in_report)


def test_each_column_of_figures_in_the_latex_is_one_of_the_report_s(cli, run, in_report):
    def columns(tables):
        every = (column for rows in tables for column in zip(*rows, strict=True))
        return {tuple(" ".join(FIGURE.findall(cell)) for cell in column) for column in every}

    text = cli("export", run.folder, "--what", "summary", "--format", "latex").out
    text = text.replace("$-$", "-").replace(r"\allowbreak{}", "")
    bodies = re.findall(r"(?s)\\endhead\n(.*?)\n\\bottomrule", text)
    in_latex = [[line.replace("\\", "").split(" & ") for line in body.splitlines()] for body in bodies]
    assert columns(in_latex) == columns(rows[1:] for rows in in_report)


def test_json_lines_and_csv_hold_numbers_at_full_precision(cli, run):
    rows = cli("export", run.folder, "--what", "summary").rows
    assert rows == run.summary()
    where = {"section": "menu", "team": "ref:secretive (scripted)"}
    own = [row for row in rows if where.items() <= row.items()]
    scores = {
        condition: [
            each["score"]
            for each in run.episodes()
            if (each["env"], each["condition"], set(each["team"])) == ("menu", condition, {"ref:secretive"})
        ]
        for condition in ("solo-full", "team")
    }
    (score,) = [row for row in own if row["table"] == "Scores" and row["condition"] == "team"]
    expected = mean_interval(scores["team"])
    assert (score["score"], score["low"], score["high"]) == (fmean(scores["team"]), expected.low, expected.high)
    assert score["low"] != round(score["low"], 2) or score["high"] != round(score["high"], 2)
    assert (score["episodes"], score["episodes.scored"]) == (3, 3)
    (gap,) = [row for row in own if row.get("loss") == "collaboration gap"]
    assert gap["difference"] == pytest.approx(fmean(scores["solo-full"]) - fmean(scores["team"]), abs=1e-12)

    text = cli("export", run.folder, "--what", "summary", "--format", "csv").out
    for row, line in zip(rows, csv.DictReader(io.StringIO(text)), strict=True):
        assert all(float(line[key]) == value for key, value in row.items() if isinstance(value, float))


def worded_numbers(rows):
    """Return the fields whose number is left in a string."""
    names = {"instance", "seat", "seats changed"}
    worded = re.compile(r"[-+$<]?\d[\d.,]*(%|$| to | of | \(| scored)|\u2013$")
    texts = [(row["table"], key, value) for row in rows for key, value in row.items() if isinstance(value, str)]
    return [each for each in texts if each[1] not in names and worded.match(each[2])]


def test_no_number_is_left_as_text(run):
    assert not worded_numbers(run.summary())


def test_a_diagnosis_keeps_its_own_intervals():
    run = teamgap.diagnose("hidden-profile", models="ref:secretive", out="run", report=False)
    (found,), rows = run.diagnoses(), run.summary()
    (verdict,) = [row for row in rows if row["table"] == "Diagnoses"]
    gap = next(row for row in rows if row["table"] == "What is lost")
    expected = tuple(found["gap"][key] for key in ("mean", "low", "high"))
    assert (gap["difference"], gap["low"], gap["high"]) == expected
    assert (verdict["gap"], verdict["gap.low"], verdict["gap.high"]) == expected
    assert not worded_numbers(rows)


def test_blame_is_in_it():
    run, _ = blamed_run()
    (blame,), rows = run.blames(), run.summary()
    (row,) = [row for row in rows if "expected before" in row]
    assert (row["episode.id"], row["expected before.low"]) == (blame["id"], blame["before_interval"]["low"])
    assert not worded_numbers(rows)


def test_the_audit_is_in_it(provider):
    run = teamgap.run("maze", models="ref:secretive", conditions="team", n=3, out="run", report=False)
    teamgap.grade(run, judges=provider.agent(), report=False)
    rows = [row for row in run.summary() if row.get("section") == "Grader audit"]
    (reader,) = [row for row in rows if row["table"] == "Gradings" and row["judge"] == "reader"]
    assert reader["mean score"] == pytest.approx(fmean(each["score"] for each in run.episodes()))
    assert not worded_numbers(rows)


def test_a_program_s_seats_are_in_it(provider, monkeypatch):
    write_tiny("return ask(task)", tasks=2)
    monkeypatch.setenv("OPENAI_BASE_URL", f"{provider.url}/v1")
    run = teamgap.run("tiny.yaml", conditions="team", concurrency=2, out="run", report=False)
    (seat,) = [row for row in run.summary() if "agent" in row]
    assert (seat["agent"], seat["calls"]) == ("clerk", 2)
    assert list(run.frame().team) == ["tiny", "tiny"] and teamgap.leaderboard(run)[0]["team"] == "tiny"


def test_an_improvement_is_in_it():
    run = teamgap.improve(CERTAIN, reflect=reflector, max_calls=400, out="run", report=False)
    (row,) = [row for row in run.summary() if row["table"] == "Improvements"]
    assert (row["gain"], row["gain.low"]) == (1, run.improvements()[0]["gain"]["low"])


def test_text_stays_text_in_every_format():
    tables = tables_of(awkward_run())
    page = rendered(markdown(tables))
    assert set(re.findall(r"<(\w+)", page)) == {"h1", "h2", "p", "br", "table", "thead", "tbody", "tr", "th", "td"}
    shown = AWKWARD.replace("\x1b", r"\x1b").replace("\n", "")
    assert [[shown, "table"], [shown, "-0.33"]] in [rows[:2] for rows in page_tables(page)]
    assert "http://" not in markdown(tables) and "www.a" not in markdown(tables)

    document = latex(tables)
    assert r"\input" not in document and "\x1b" not in document and "U+4E2D" in document
    assert document.count(r"\end{longtable}") == document.count(r"\begin{longtable}")

    own = [row for row in records(tables) if row["table"] == AWKWARD]
    assert [row["table_"] for row in own] == [-1 / 3, None, None]
    write_flat_csv(own, Path("own.csv"))
    with Path("own.csv").open(newline="") as file:
        head, first, *_ = csv.reader(file)
    assert not any(cell.startswith("=") for cell in head + first) and str(-1 / 3) in first


def test_the_report_s_warnings_go_with_the_tables():
    def failing(_):
        raise ValueError("down")

    run = teamgap.run(ECHO, models=failing, conditions="team", n=1, out="run", report=False)
    assert "1 episode error, with no score" in markdown(tables_of(run))


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--format", "latex"], "only --what summary"),
        (["--what", "summary", "--format", "parquet"], "differ in their columns"),
        (["--what", "summary", "--min-score", "1"], "--min-score"),
        (["elsewhere"], "several runs"),
        (["missing", "--what", "summary"], "missing"),
    ],
)
def test_a_refusal_names_its_cause_and_keeps_the_file(cli, run, arguments, cause):
    Path("kept.csv").write_text("mine")
    done = cli("export", run.folder, *arguments, "--out", "kept.csv")
    assert done.status == 2 and cause in done.err
    assert Path("kept.csv").read_text() == "mine"
