import re
from html import unescape

import teamgap
from teamgap.core.panels import Cite
from teamgap.reporting.document import run_report
from teamgap.reporting.excerpts import excerpts
from teamgap.reporting.transcript import stored_entries
from teamgap.store.reader import Store


def page_of(run):
    return unescape((run.folder / "report.html").read_text())


def test_every_entry_of_a_long_episode_is_shown_or_counted_where_it_is_missing():
    settings = {"agents": 6, "rounds": 12}
    run = teamgap.run("sharing", models="ref:secretive", conditions="team", n=1, settings=settings, out="run")
    with Store(run.folder) as store:
        report = run_report(store)
        (result,) = report.summary.results
        everything = [
            each for each in stored_entries(store, result.plan, store.events(result.plan.id)) if each.kind != "prompt"
        ]
        late = everything[-5]
        (shown,) = excerpts(store, report.summary, [], [Cite("", result.plan.id, late.index)], [], room=1)
    assert late.index in shown.gaps
    assert len(shown.entries) + sum(shown.gaps.values()) + shown.left_out == len(everything)
    assert re.search(r"\d+ more entries are in the viewer", page_of(run))


def test_a_menus_proposal_stands_unfolded_and_each_reply_has_its_request():
    run = teamgap.run("menu", conditions="team", n=1, settings={"candidates": 1}, out="run")
    (row,) = run.transcripts()
    proposal = next(note["data"]["proposal"] for note in row["notes"] if note["kind"] == "move")
    page = page_of(run)
    assert re.search(rf'<div class="entry said".*Proposes: {re.escape(", ".join(proposal))}<', page)
    assert "The request that this answers" in page
