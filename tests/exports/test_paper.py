"""`export --what paper` and `--table`. test_paper_numbers.py checks the numbers."""

import csv
import re
from dataclasses import replace
from pathlib import Path

import pytest
from support.echo import ECHO, mute, repeats
from support.paper import awkward_run, page_tables

import teamgap


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    out = tmp_path_factory.mktemp("paper") / "run"
    return teamgap.run("maze", models="ref:secretive", n=3, out=out, report=False)


def table(name):
    with Path(f"paper/table-{name}.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def test_the_main_document_takes_in_each_labelled_table_and_the_methods(cli, run):
    assert "paper/main.tex" in cli("export", run.folder, "--what", "paper", "--out", "paper").out
    assert r"\input{table-maze-gap}" in Path("paper/main.tex").read_text()
    assert r"\label{tab:maze-gap}" in Path("paper/table-maze-gap.tex").read_text()
    methods = Path("paper/methods.tex").read_text()
    assert "ordinary 95\\% t intervals" in methods and "bootstrap" not in methods
    assert [row["model"] for row in table("maze-gap")] == ["ref:secretive (scripted)"]


@pytest.mark.slow
def test_the_report_opens_with_the_same_table(run):
    run.paper("paper")
    head, row = page_tables(teamgap.report(run).read_text())[0]
    assert head[:5] == ["model", "solo", "split", "pair", "gap"]
    assert " & ".join(row[1:]) in Path("paper/table-maze-gap.tex").read_text()


def test_published_figures_are_marked_with_their_source_and_how_we_differ(run):
    run.paper("paper", published=True)
    (row,) = [row for row in table("maze-gap") if row["model"] == "o3 (published)"]
    assert (row["pair, paper_score"], row["pair, success"], row["pair"]) == ("0.88", "0.66", "")
    text = Path("paper/table-maze-gap.tex").read_text()
    assert "arXiv 2511.02687" in text and "Our prompts are worded anew" in text


def caption(name):
    return re.search(r"\\caption\{(.*)\}\\label", Path(f"paper/{name}.tex").read_text())[1]


@pytest.mark.slow
def test_a_caption_names_the_variant_and_counts_only_the_instances_that_are_shown():
    experiments = [{"sweep": {"size": [4, 5]}}, {"settings": {"size": 5}, "pairs": True, "n": 2}]
    study = {"env": "maze", "conditions": "team", "pairs": False, "n": 3, "experiments": experiments}
    teamgap.run(study, models=["ref:ideal", "ref:secretive"], out="run", report=False).paper("paper")
    assert caption("figure-maze-sweep-size").endswith("intervals, over 3 instances.")
    assert "Means over 2 to 3 instances." in caption("figure-maze-pairs")
    assert "In maze size=5." in caption("figure-maze-gap") and "gap" not in caption("figure-maze-gap")


def test_one_instance_is_not_said_to_have_an_interval():
    teamgap.run("maze", n=1, out="run", report=False).paper("paper")
    assert "Means over 1 instance." in caption("table-maze-gap")


def test_a_gap_says_that_it_is_over_the_instances_that_both_sides_have():
    experiments = [{"conditions": "solo-full", "n": 4}, {"conditions": "team", "n": 2}]
    run = teamgap.run({"env": "maze", "experiments": experiments}, models="ref:inept", out="run", report=False)
    run.paper("paper")
    scores = {(row["condition"], row["instance"]): row["score"] for row in run.episodes()}
    gaps = [scores["solo-full", instance] - score for (rung, instance), score in scores.items() if rung == "team"]
    (row,) = table("maze-gap")
    assert float(row["gap"]) == pytest.approx(sum(gaps) / 2) != float(row["solo"]) - float(row["pair"])
    assert "instances that both sides have" in caption("table-maze-gap")


def test_the_methods_and_the_tables_name_each_model_alike_and_with_no_address(provider):
    provider.respond = lambda _: "MOVE: down"
    cold, warm = (provider.agent(options=f",temperature={value}") for value in (0, 1))
    study = {"env": "maze", "agents": {"best": "ref:ideal"}, "models": ["best", cold, warm], "conditions": "solo-full"}
    teamgap.run(study, settings={"moves": "declared"}, n=1, out="run", report=False).paper("paper")
    methods, names = Path("paper/methods.tex").read_text(), [row["model"] for row in table("maze-gap")]
    assert names == ["best (scripted)", "server:stand-in,temperature=0", "server:stand-in,temperature=1"]
    assert "best is ref:ideal." in methods and names[1] in methods and names[2] in methods


def test_a_second_judge_does_not_displace_the_scores(provider):
    provider.respond = lambda _: '{"frames": [{}], "moves": []}'
    run = teamgap.run("maze", conditions="protocol", n=2, out="run", report=False)
    teamgap.grade(run, judges=[provider.agent(model=name) for name in ("one", "other")], report=False)
    run.paper("paper")
    assert table("agreement") and table("maze-scores")
    assert "t intervals" not in Path("paper/methods.tex").read_text()


def test_a_table_is_picked_by_name(cli, run):
    rows = cli("export", run.folder, "--table", "What is lost").rows
    assert rows == [row for row in run.summary() if row["table"] == "What is lost"] != []
    assert r"\label{tab:maze-scores}" in cli("export", run.folder, "--table", "maze-scores", "--format", "latex").out
    assert cli("export", run.folder, "--what", "paper", "--table", "scores", "--out", "paper").status == 0
    assert len(table("maze-scores")) == 4 and table("maze-gap")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--what", "paper"], "--out DIR"),
        (["--what", "paper", "--out", "kept.csv"], "is a file"),
        (["--what", "paper", "--out", "paper", "--format", "csv"], "no --format"),
        (["--what", "paper", "--out", "paper", "--table", "absent"], "maze-scores"),
        (["--published"], "belong to --what paper"),
        (["--what", "methods", "--table", "scores"], "--table belongs"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(cli, run, arguments, cause):
    Path("kept.csv").write_text("mine")
    done = cli("export", run.folder, *arguments)
    assert done.status == 2 and cause in done.err
    assert Path("kept.csv").read_text() == "mine" and not Path("paper").exists()


def own_run(paper, models=(repeats, mute)):
    env = replace(ECHO, paper=paper)
    return teamgap.run(env, models=list(models), conditions=["solo-full", "team"], n=2, out="run", report=False)


@pytest.mark.slow
def test_a_game_declares_its_own_table_and_what_was_not_played_is_left_out():
    together = teamgap.Measure("together %", percent=True)
    measures = [together, teamgap.Measure("unplayed", condition="team-full"), teamgap.Measure("unknown", "absent")]
    own_run(teamgap.Paper("mine", [teamgap.ModelTable("main", "Main", measures, together)]), (mute, repeats)).paper(
        "paper"
    )
    assert [list(row.values())[1:] for row in table("mine-main")] == [["100.0"] * 3, ["0.0"] * 3]


@pytest.mark.slow
def test_a_game_that_declares_nothing_gets_its_ladder_by_model():
    own_run(None).paper("paper")
    assert {"model", "solo-full", "team"} <= table("echo-scores")[0].keys()
    assert Path("paper/figure-echo-scores.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.slow
def test_a_faulty_declaration_costs_only_itself():
    page = teamgap.report(own_run(teamgap.Paper("mine", [teamgap.ModelTable("main", "Main", ["score"])]))).read_text()
    assert "The paper of echo could not be drawn" in page and "What is lost" in page


@pytest.mark.slow
def test_text_stays_text_and_files_stay_in_the_folder():
    awkward_run().paper("paper")
    assert sorted(path.name for path in Path().iterdir()) == ["awkward", "paper"]
    for path in Path("paper").glob("[tf]*.tex"):
        assert r"\input" not in path.read_text() and r"\end{longtable}" not in path.read_text()
    for file in Path("paper").glob("*.csv"):
        with file.open(newline="") as opened:
            assert not any(cell.startswith("=") for row in csv.reader(opened) for cell in row)
