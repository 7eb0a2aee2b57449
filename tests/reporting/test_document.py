import re
from pathlib import Path

from matplotlib.figure import Figure

import teamgap


def test_the_charts_come_as_figures_that_can_be_restyled():
    run = teamgap.run("maze", models="ref:secretive", n=2, out="run", report=False)
    (figure,) = run.figures().values()
    assert list(run.figures()) == ["maze: The ladder"] and isinstance(figure, Figure)
    figure.axes[0].set_xlim(-1, 1)
    figure.savefig("ladder.png")
    assert Path("ladder.png").read_bytes().startswith(b"\x89PNG")


def test_two_runs_with_the_same_episodes_each_link_to_their_own():
    run = teamgap.run("maze", models="ref:secretive", n=4, out="run", report=False)
    page = teamgap.report(run, run, out="both.html").read_text()
    ids = re.findall(r' id="([^"]+)"', page)
    first, second = re.findall(r'href="#([^"]+)">task', page)[:: page.count('">task') // 2]
    assert len(ids) == len(set(ids))
    assert page.index(f'id="{first}"') < page.index("<h1>run (2)") < page.index(f'id="{second}"')


def test_long_replies_full_of_markup_leave_the_report_small():
    def rambles(_):
        return '"<&' * 6000

    run = teamgap.run("maze", models=rambles, conditions="team", n=1, judge="reader", out="run")
    page = (run.folder / "report.html").read_text()
    episode = page[page.index('<details class="episode">') :]
    assert "more entries are in the viewer" in episode and 36 * len(episode) < 8e6
