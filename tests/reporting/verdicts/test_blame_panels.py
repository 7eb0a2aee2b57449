import re
from contextlib import closing

from support.lost_word import SLIP, blamed_run

import teamgap
from teamgap.reporting.verdicts.blame import blame_verdict
from teamgap.reporting.verdicts.blame_panels import BLAMED, blame_panels, run_panels
from teamgap.stats.workflows.blame import Blame
from teamgap.store.catalogue import Catalogue
from teamgap.store.reader import Store
from teamgap.viewer import episode_view
from teamgap.viewer.episode_list import list_page


def test_the_curve_marks_the_blamed_reply_and_both_pages_link_to_the_better_one():
    run, _ = blamed_run()
    with Store(run.folder) as store:
        (blame,) = store.metadata.blames
        curve = blame_panels(blame, store.events(blame.id))[0]
        viewed = episode_view.episode_page(store, {"id": blame.id})
    with closing(Catalogue(run.folder)) as catalogue:
        listed, forks = list_page(catalogue, {}), list_page(catalogue, {"parent": blame.id})
    assert [(point.x, point.y) for point in curve.points if point.series == BLAMED] == [(2, 1), (3, 0)]
    report, better = teamgap.report(run).read_text(), blame.alternative.episode
    for page in (report, viewed):
        (entry,) = re.findall(r'<div class="entry[^"]* blamed".*?(?=<div class="entry)', page, re.DOTALL)
        assert "I forget." in entry and "went on to score 100 points" in entry
        assert SLIP not in page and "replies kept</text>" in page
    (anchor,) = re.findall(rf'href="#(e{better}-\d+)">Read that play', report)
    assert f'id="{anchor}"' in report and f"/episode?id={better}" in viewed
    assert listed.count("/episode?id=") == 1 and "1 of 1 episodes match" in listed
    assert len(set(re.findall(r"/episode\?id=(\w+)", forks)) - {blame.id}) == blame.continuations


def test_seats_and_turns_are_counted_out_of_all_that_were_searched():
    common = {"id": "a", "env": "maze", "condition": "team", "team": ("m",), "instance": "0", "score": 0, "replies": 20}
    blames = [
        Blame(**common, outcome="found", seat_name=f"seat {seat}", turn=turn - 1, turn_name=f"turn {turn}")
        for seat, turn in ((0, 10), (1, 9), (1, 9))
    ]
    counts = run_panels([*blames, Blame(**common, outcome="no-single-message")])[1]
    assert [row[1:] for row in counts.rows] == [
        ["seat 1", "2 of 4"],
        ["seat 0", "1 of 4"],
        ["turn 9", "2 of 4"],
        ["turn 10", "1 of 4"],
    ]


def test_a_search_that_was_too_small_is_not_said_to_have_found_nothing():
    common = {"id": "a", "env": "maze", "condition": "team", "team": ("m",), "instance": "0", "score": 0, "replies": 20}
    verdict = blame_verdict([Blame(**common, outcome="too-small", reason="limit")])
    assert "In 1, too little was played to tell." in verdict.standing and "--max-continuations" in verdict.notes[0]
