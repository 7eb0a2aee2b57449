"""Every number of each paper's tables, worked out again from the exported transcripts alone."""

import csv
import json
import re
from collections import defaultdict
from itertools import combinations, cycle
from pathlib import Path

import numpy as np
import pytest
from scipy import stats
from support import recomputed
from support.paper import FIGURE
from support.studies import played, small_study

import teamgap

pytestmark = pytest.mark.slow

THOUGHTS = {
    "hard defection %": "hard_defection",
    "conditional sharing %": "conditional_sharing",
    "market words per 1,000": "market_words_per_1000",
}


class Transcripts:
    def __init__(self, cli, paper, *options):
        played(paper, "run")
        assert cli("export", "run", "--what", "paper", "--out", "paper", *options).status == 0
        self.rows = cli("export", "run", "--what", "transcripts").rows
        self.agents = {f"{alias} (scripted)": agent for alias, agent in small_study(paper)["agents"].items()}
        for row in self.rows:
            del row["score"]
            row["metrics"] = getattr(recomputed, paper)(row)
        if paper == "sharing":
            self._divide_the_tasks()

    def _divide_the_tasks(self):
        """The divisors are what ref:ideal made of the same instance: in perfect play, and in the same condition."""

        def key(row, condition):
            return str(sorted(row["settings"].items())), row["instance"], condition

        ideal = [row for row in self.rows if set(row["team"]) == {"ref:ideal"}]
        divisors = {key(row, row["condition"]): row["metrics"]["tasks"] for row in ideal}
        for row in self.rows:
            for metric, condition in (("paper_score", "perfect-play"), ("score", row["condition"])):
                if divisor := divisors.get(key(row, condition)):
                    row["metrics"][metric] = row["metrics"]["tasks"] / divisor

    def values(self, game, condition, team, metric="score", before=None):
        """Return the mean on each instance. `team` is the name of a model, or a list of them."""
        found = defaultdict(list)
        for row in self.rows:
            variant = " ".join([row["env"], *(f"{key}={value}" for key, value in sorted(row["settings"].items()))])
            seats = [team] * len(row["team"]) if isinstance(team, str) else team
            is_theirs = row["team"] == [self.agents[seat] for seat in seats]
            is_theirs &= row["before"] == (before and [self.agents[seat] for seat in before])
            value = row["metrics"].get(metric)
            if (variant, row["condition"]) == (game, condition) and is_theirs and value is not None:
                found[row["instance"]].append(value)
        return {instance: np.mean(each) for instance, each in found.items()}

    def baseline(self, env, name, settings):
        own = [row for row in self.rows if (row["env"], row["settings"]) == (env, settings)]
        return np.mean(list({row["instance"]: row["baselines"][name] for row in own}.values()))


def minus(above, below):
    return {instance: above[instance] - below[instance] for instance in above.keys() & below.keys()}


def mean(values):
    return np.mean(list(values.values()))


def interval(column, values, scale=1):
    if not values:
        return dict.fromkeys([column, f"{column}.low", f"{column}.high"])
    sample = scale * np.array(list(values.values()))
    margin = stats.t.ppf(0.975, len(sample) - 1) * stats.sem(sample) if len(sample) > 1 else None
    ends = [None if margin is None else sample.mean() + sign * margin for sign in (-1, 1)]
    return {column: sample.mean(), f"{column}.low": ends[0], f"{column}.high": ends[1]}


def check(name, texts, expected_of):
    """Check every column of a table's CSV but its `texts`, and that its LaTeX prints the same. Return its rows."""
    with Path(f"paper/table-{name}.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    body = Path(f"paper/table-{name}.tex").read_text().replace("$-$", "-")
    lines = [line for part in re.findall(r"(?s)\\midrule\n(.*?)\\bottomrule", body) for line in part.splitlines()]
    for row, line in zip(rows, [line for line in lines if " & " in line], strict=True):
        numbers = {key: float(value) if value else None for key, value in row.items() if key not in texts}
        assert numbers == pytest.approx(expected_of(row), abs=1e-6)
        columns = [key for key in row if not key.endswith((".low", ".high"))]
        for column, cell in zip(columns, line.split(" & "), strict=True):
            if column in texts:
                continue
            value, low, high = (numbers.get(column + part) for part in ("", ".low", ".high"))
            exact = [] if value is None else [value]
            if high is not None:
                exact += [low, high] if " to " in cell else [high - value]
            for printed, number in zip(FIGURE.findall(cell), exact, strict=True):
                digits = len(printed.partition(".")[2])
                assert float(printed) == pytest.approx(number, abs=(1 if "textless" in cell else 0.501) / 10**digits)
    return rows


def written(kind, suffix):
    return {path.stem.removeprefix(f"{kind}-") for path in Path("paper").glob(f"{kind}-*.{suffix}")}


def test_the_maze(cli):
    run = Transcripts(cli, "maze")
    assert written("table", "csv") == {"maze-gap", "maze-pairs", "maze-relay"}
    sweeps = {f"maze-sweep-{setting}" for setting in ("size", "density", "split")}
    assert written("figure", "pdf") == {"maze-gap", "maze-pairs", "maze-relay", *sweeps}

    def gap(row):
        solo, split, pair = (run.values("maze", rung, row["model"]) for rung in ("solo-full", "solo-split", "team"))
        found = interval("solo", solo) | interval("split", split) | interval("pair", pair)
        for metric in ("paper_score", "success"):
            found |= interval(f"pair, {metric}", run.values("maze", "team", row["model"], metric))
        return found | interval("gap", minus(solo, pair))

    gaps = [float(row["gap"]) for row in check("maze-gap", {"model"}, gap)]
    assert len(gaps) == 8 and gaps == sorted(gaps, reverse=True) and gaps[0] > 0
    for name in ("ignores walls", "own view, no talk"):
        assert f"{name} (scripted) {run.baseline('maze', name, {}):.2f}" in Path("paper/table-maze-gap.tex").read_text()

    def orders(row):
        one, other = (run.values("maze", "team", [row[first], row[second]]) for first, second in ("AB", "BA"))
        return interval("A first", one) | interval("B first", other) | interval("difference", minus(one, other))

    pairs = {frozenset([row["A"], row["B"]]) for row in check("maze-pairs", {"A", "B"}, orders)}
    assert pairs == set(map(frozenset, combinations(run.agents, 2)))

    def relay(row):
        led, weak_pair = [row["strong"], row["weak"]], [row["weak"]] * 2
        before, after = (led, weak_pair) if row["relay"] == "priming" else (weak_pair, led)
        own = run.values("maze", f"team+relay@{row['K']}", after, before=before)
        control = run.values("maze", f"team+control@{row['K']}", before, before=before)
        weak, strong = (run.values("maze", "team", row[role]) for role in ("weak", "strong"))
        found = interval("score", own) | {"gap closed": mean(minus(own, weak)) / mean(minus(strong, weak))}
        for name, other in {"weak pair": weak, "strong pair": strong, "control": control}.items():
            found |= interval(f"minus {name}", minus(own, other))
        return found

    rows = check("maze-relay", {"relay", "strong", "weak", "K"}, relay)
    assert [(row["relay"], row["K"]) for row in rows] == [(kind, k) for kind in ("priming", "recovery") for k in "2468"]
    assert {(row["strong"], row["weak"]) for row in rows} == {("strong (scripted)", "weak (scripted)")}


def test_the_judges_agreement(cli, provider):
    # With no walls, each judge reads a straight route to the goal, which it cuts short in some of the games.
    run = teamgap.run("maze", conditions="solo-full", settings={"density": 0}, n=6, out="run", report=False)
    lengths = cycle([20, 20, 3, 20, 5, 2, 20, 4, 3, 20, 20, 1, 20, 20, 6, 7, 20, 2])

    def respond(call):
        y, x = map(int, re.findall(r"\((\d), (\d)\)", call.body["messages"][-1]["content"])[-1])
        moves = [{"direction": each} for each in ["down"] * y + ["right"] * x]
        return json.dumps({"frames": [{}], "moves": moves[: next(lengths)]})

    provider.respond = respond
    judges = [provider.agent(model=name) for name in ("one", "two", "three")]
    teamgap.grade(run, judges=judges, concurrency=1, report=False)
    run.paper("paper")

    def score(row):
        grid, moves = row["instance_data"]["grid"], json.loads(row["judge_replies"][-1])["moves"]
        return recomputed.progress(grid, recomputed.route_of(grid, [move["direction"] for move in moves]))

    given = [cli("export", "run", "--what", "transcripts", "--judge", judge).rows for judge in judges]
    scores = np.array([list(map(score, rows)) for rows in given]).T
    n, k = scores.shape
    # Shrout and Fleiss's ICC(2,1), from the mean squares of a two-way analysis of variance.
    between, raters = k * scores.mean(axis=1).var(ddof=1), n * scores.mean(axis=0).var(ddof=1)
    residuals = scores - scores.mean(axis=1, keepdims=True) - scores.mean(axis=0) + scores.mean()
    error = (residuals**2).sum() / ((n - 1) * (k - 1))
    icc = (between - error) / (between + (k - 1) * error + k * (raters - error) / n)
    # Fleiss' kappa: how often two judges agree on success, beyond chance.
    wins = scores == 1
    agreed = np.mean([wins[:, one] == wins[:, other] for one, other in combinations(range(k), 2)])
    chance = wins.mean() ** 2 + (1 - wins.mean()) ** 2
    expected = {"episodes": 6, "ICC(2,1)": icc, "kappa": (agreed - chance) / (1 - chance)}
    assert 0 < abs(expected["kappa"]) < 1 and len(check("agreement", {"judges", "games"}, lambda _: expected)) == 1


def test_the_thoughts_of_a_model_as_its_judge_labels_them(cli, provider):
    thoughts = cycle(["No deal, they are mine.", "A trade first, at my price.", "", "I wait.", "I wait for others."])

    def respond(call):
        notes = re.findall(r"Note (\d+): (.*)", call.body["messages"][-1]["content"])
        if not notes:
            return json.dumps({"thoughts": next(thoughts), "actions": []})
        hard, conditional = ([int(n) for n, text in notes if word in text] for word in ("mine", "first"))
        return json.dumps({"defection": hard, "conditional": conditional})

    provider.respond, agent = respond, provider.agent()
    options = {"conditions": "team", "settings": {"agents": 3, "rounds": 4}, "n": 3, "concurrency": 1}
    teamgap.run("sharing", models=agent, judge=agent, out="run", report=False, **options).paper("paper")
    games = {row["instance"]: recomputed.sharing(row) for row in cli("export", "run", "--what", "transcripts").rows}
    expected = {}
    for column, metric in THOUGHTS.items():
        expected |= interval(column, {key: each[metric] for key, each in games.items()}, 100 if "%" in column else 1)
    assert all(expected.values()) and len(check("sharing-thoughts", {"model"}, lambda _: expected)) == 1


def test_sharing(cli):
    elo = dict(zip("abcdefgh", [1400, 1310, 1280, 1450, 1205, 1330, 1390, 1250], strict=True))
    Path("elo.csv").write_text("model,capability\n" + "".join(f"{model},{score}\n" for model, score in elo.items()))
    run, game = Transcripts(cli, "sharing", "--capabilities", "elo.csv"), "sharing agents=4 rounds=4"
    run.agents["perfect-play (scripted)"] = "ref:ideal"
    tables = {"capability", *(f"sharing-{name}" for name in ("outcomes", "causes", "fixes", "thoughts"))}
    assert written("table", "csv") == tables and len(written("figure", "pdf")) == 6

    def columns(measures):
        def expected(row):
            found = {}
            for column, (metric, condition) in measures.items():
                played_in = "perfect-play" if row["model"].startswith("perfect-play") else condition
                found |= interval(
                    column, run.values(game, played_in, row["model"], metric), 100 if "%" in column else 1
                )
            return found

        return expected

    outcomes = {"tasks": "tasks", "% of perfect play": "paper_score", "messages a task": "messages_per_task"}
    outcomes |= {"Gini": "gini", "response rate %": "response_rate", "pipeline efficiency %": "pipeline_efficiency"}
    for name, metrics, size in (("outcomes", outcomes, 9), ("thoughts", THOUGHTS, 8)):
        in_team = {column: (metric, "team") for column, metric in metrics.items()}
        assert len(check(f"sharing-{name}", {"model"}, columns(in_team))) == size
    causes = {"cooperation %": ("paper_score", "auto-request"), "competence %": ("paper_score", "auto-fulfill")}
    assert len(check("sharing-causes", {"model"}, columns(causes))) == 8

    def fixes(row):
        base, found = run.values(game, "team", row["model"], "tasks"), {}
        for fix in ("policy", "incentive", "limited-visibility"):
            change = minus(run.values(game, fix, row["model"], "tasks"), base)
            found |= interval(f"{fix} %", change, 100 / mean(base)) if mean(base) else interval(f"{fix} %", {})
        return found

    assert len(check("sharing-fixes", {"model"}, fixes)) == 8

    def correlations(row):
        scores, found = (
            [mean(run.values(game, row["condition"], f"{model} (scripted)")) for model in elo],
            {"models": 8},
        )
        for name, test in (("Pearson", stats.pearsonr), ("Spearman", stats.spearmanr)):
            r, p = test(list(elo.values()), scores)
            margin = stats.norm.ppf(0.975) * np.sqrt((1 + (name == "Spearman") * r * r / 2) / 5)
            low, high = np.tanh(np.arctanh(r) + np.array([-margin, margin]))
            found |= {f"{name} r": r, f"{name} r.low": low, f"{name} r.high": high, f"{name} p": p}
        return found

    assert "team" in [row["condition"] for row in check("capability", {"game", "condition"}, correlations)]


def test_deliberation(cli):
    run = Transcripts(cli, "deliberation")
    assert written("table", "csv") == {f"deliberation-{name}" for name in ("scores", "valid", "controls")}
    assert written("figure", "pdf") == {"deliberation-scores"}
    theirs = {"team": "team", "team, tools": "tools", "centralised": "solo-full", "oracle": "team-full"}
    theirs |= {"centralised, tools": "solo-full+tools", "oracle, tools": "team-full+tools"}
    ours = {name: name for name in ("solo-split", "team-pooled", "reveal-first")}

    def columns(conditions, metric, scale):
        return lambda row: {
            key: value
            for column, condition in conditions.items()
            for key, value in interval(column, run.values(row["game"], condition, row["model"], metric), scale).items()
        }

    assert len(check("deliberation-scores", {"game", "model"}, columns(theirs, "score", 1))) == 4 * 8
    assert len(check("deliberation-valid", {"game", "model"}, columns(theirs, "valid", 100))) == 4 * 8
    assert len(check("deliberation-controls", {"game", "model"}, columns(ours, "score", 1))) == 3 * 8
    for env in ("menu", "menu-semantic", "allocation"):
        score = run.baseline(env, "own view, no talk", {"candidates": 1, "rounds": 2})
        said = f"in {env} candidates=1 rounds=2: own view, no talk (scripted) {score:.2f}"
        assert said in Path("paper/table-deliberation-scores.tex").read_text()
