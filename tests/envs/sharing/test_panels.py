import re
from pathlib import Path
from statistics import fmean

import pytest


@pytest.mark.slow
def test_mixed_groups_quotes_and_capabilities_are_reported(cli):
    models = [f"ref:secretive,rate={rate}" for rate in (0, 0.3, 0.6, 1)]
    teams = ("--team", "3*ref:ideal+ref:secretive", "--team", "ref:ideal+3*ref:secretive")
    done = cli(
        "run",
        "sharing",
        *(x for m in models for x in ("-m", m)),
        *teams,
        "-n",
        8,
        "--set",
        "agents=4",
        "--set",
        "rounds=3",
        "--out",
        "run",
    )
    assert "unreadable_share" in done.out
    means = [
        fmean(r["score"] for r in cli("export", "run").rows if r["team"] == [m] * 4 and r["condition"] == "team")
        for m in models
    ]
    Path("elo.csv").write_text(
        "Model;Capability\n"
        + "".join(
            f"{m};{2 * x + 0.5:.6f}\n".replace(f"{2 * x + 0.5:.6f}", f"{2 * x + 0.5:.6f}".replace(".", ","))
            for m, x in zip(models, means, strict=True)
        )
    )
    assert cli("report", "run", "--capabilities", "elo.csv").status == 0
    page = Path("run/report.html").read_text()
    titles = (
        "Tasks over rounds",
        "Cooperation against competence",
        "Output by mix",
        "gave and got",
        "Who sent to whom",
        "Spearman",
    )
    assert all(title in page for title in titles) and "1.00 (1.00 to 1.00)" in page
    assert all(f'id="{target}"' in page for target in re.findall(r'href="#(p\w+)"', page))
    assert "I will keep my pieces to myself." in page
