"""A run with many kinds of table, and readers for the tables of a page and of a LaTeX document."""

import html
import re

import teamgap
from support.echo import ECHO, mute, repeats

AWKWARD = (
    "=1+1 & 50% #1 $x$ a_b {c} ~^ \\input{missing} \\end{longtable} [x](y) *b* `c` <b>|</b> http://127.0.0.1:9/ "
    "www.a.example -- \u00e9\u0127\u4e2d\U0001f600 \x1b[2J\n\n# next"
)
FIGURE = re.compile(r"[-+]?\$?\d[\d,]*(?:\.\d+)?")


def varied_run(out="run"):
    """Three environments, mixed pairs and a relay."""
    experiments = [
        {"env": "maze", "pairs": True, "conditions": ["solo-full", "team"]},
        {"env": "sharing", "settings": {"agents": 3, "rounds": 2}},
        {"env": "menu", "conditions": ["solo-full", "team"]},
    ]
    run = teamgap.run({"experiments": experiments}, models=["ref:secretive", "ref:ideal"], n=3, out=out, report=False)
    episode = next(row for row in run.episodes() if row["env"] == "maze" and row["condition"] == "team")
    return teamgap.fork(run, episode["id"], at=1, seats={0: "ref:ideal"}, report=False)


def awkward_run(out="awkward", text=AWKWARD):
    """An environment whose own table holds a text in every place."""
    table = teamgap.Rows(
        AWKWARD, [AWKWARD, "table"], [[text, -1 / 3], ["[first]", None], ["*", float("nan")]], f"- {text}"
    )
    measures = [teamgap.Measure(AWKWARD)]
    exhibits = [
        teamgap.ModelTable(AWKWARD, AWKWARD * 2, measures),
        teamgap.ModelChart("../up", AWKWARD, "$x_", measures),
    ]
    own = {"run_panels": lambda results, name: [table], "paper": teamgap.Paper(AWKWARD[:20], exhibits)}
    env = teamgap.Environment(**vars(ECHO) | own)
    return teamgap.run(env, models=[repeats, mute], conditions="team", n=2, out=out, report=False)


def page_tables(page):
    """Return each table of a report as rows of cells, with its heading first."""
    page = re.sub(r' <span class="soft">\(\w+\)</span>', "", page)
    return [
        [
            [
                html.unescape(re.sub("<.*?>", "", cell)).strip()
                for cell in re.findall(r"(?s)<t[hd]\b[^>]*>(.*?)</t[hd]>", row)
            ]
            for row in re.findall(r"(?s)<tr.*?</tr>", table)
        ]
        for table in re.findall(r"(?s)<table.*?</table>", page)
    ]
