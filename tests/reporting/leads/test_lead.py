import re
import sqlite3
from contextlib import closing
from dataclasses import replace
from html import unescape
from statistics import fmean

import pytest
from support import chain, handover

import teamgap
from teamgap.cli.verdicts import lines_of
from teamgap.reporting.document import run_report
from teamgap.store.reader import Store

pytestmark = pytest.mark.slow


def leads_of(run):
    with Store(run.folder) as store:
        return run_report(store).leads


def marked(sides):
    return "".join(span.text for side in sides if side for span in side.spans if span.differs)


def boxes(run):
    page = (run.folder / "report.html").read_text()
    return [unescape(text) for text in re.findall(r"<textarea[^>]*>\n(.*?)</textarea>", page, re.DOTALL)]


def test_a_programs_report_leads_from_the_agent_to_its_request_to_the_fix_at_work(tmp_path):
    run = chain.diagnosed(3, tmp_path / "chain")
    (lead,), (row,) = leads_of(run), run.diagnoses()
    assert list(lead.headings) == ["losses", "request", "change", "edits"]
    assert lead.request.request[0] == ("system", "You are the clerk.")
    assert "all is in order" in marked([lead.request.lost]) and "balance of" in marked([lead.request.won])

    without, fixed = lead.change.pair
    assert (without.score, fixed.score, fixed.plan.label) == (0, 1, "pass-on:clerk")
    assert without.plan.instance == fixed.plan.instance and fixed.stage == "confirmation"
    balance = f"The ledger shows a balance of {dict(lead.change.task)['Expected']}."
    assert balance in marked(each.fixed for each in lead.change.rows)
    assert balance not in marked(each.without for each in lead.change.rows)
    assert lead.change.pairs == row["confirmation"]["plays"] and boxes(run) == [row["carry"]]

    # The plays that are listed are those of the verdict's score.
    listed = [mean for _, _, mean, *_ in lead.losses[-1].rows]
    assert len(listed) == 20 and fmean(listed) == pytest.approx(100 * row["repeated"]["score"], abs=0.5)
    lines = list(lines_of(lead.verdict, 80))
    assert len(lines) < 20 and max(map(len, lines)) <= 80

    with closing(sqlite3.connect(run.folder / "run.sqlite")) as db, db:
        db.execute("UPDATE exchanges SET facts = '{}'")
    page = teamgap.report(run).read_text()
    assert "A deciding request\u201d cannot be shown" in page and "Its requests cannot be shown" in page


def test_a_games_report_gives_one_figure_for_the_team_and_shows_its_fix():
    run = teamgap.diagnose("hidden-profile", models="ref:secretive,rate=0.5", settings={"rounds": 1}, out="run")
    (lead,), (row,) = leads_of(run), run.diagnoses()
    with Store(run.folder) as store:
        panels = [panel for section in run_report(store).sections for panel in section.all_panels]
    scores = {each[0]: each[2] for panel in panels if panel.title == "Scores" for each in panel.rows}
    assert "reveal-first" not in scores and scores["team"] == f"{row['together']:.2f}"
    assert f"scores {round(100 * float(scores['team']))} of 100 points" in lead.verdict.standing
    assert lead.change.rows[-1].fixed.heading == "The final votes" and marked([lead.change.rows[-1].fixed])
    assert len(list(lines_of(lead.verdict, 80))) < 20


def test_the_text_that_improve_found_comes_first_exactly_and_with_an_episode():
    text = "Always include the gate code.\n\n    -  and <keep>\tthis"

    def reflector(_):
        return f"```\n{text}\n```"

    run = teamgap.improve(handover.CERTAIN, reflect=reflector, out="run")
    (lead,) = leads_of(run)
    assert boxes(run)[0] == text and text in "\n".join(lines_of(lead.verdict, 80))
    assert [result.score for result in lead.change.pair] == [0, 1]
    assert "gate code" in marked([lead.change.rows[0].fixed]) + marked([lead.change.rows[1].fixed])
    long = replace(lead.verdict, edits=[replace(lead.verdict.edits[0], text="word " * 1000)])
    assert len(list(lines_of(long, 80))) < 20
