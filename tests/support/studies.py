"""The example studies at small size, each with eight scripted models."""

import yaml

import teamgap
from support.helpers import ROOT

_OTHERS = {
    "quiet": "ref:secretive,rate=0.25",
    "careless": "ref:inept,rate=0.5",
    "muddled": "ref:muddled",
    "hazy": "ref:muddled,rate=0.5",
    "inept": "ref:inept",
    "silent": "ref:secretive,rate=0.75",
}


def small_study(paper):
    study = yaml.safe_load((ROOT / "examples" / f"{paper}-study.yaml").read_text())
    study["agents"] = dict([*study["agents"].items(), *_OTHERS.items()][:8])
    study |= {"models": list(study["agents"]), "n": 3}
    for experiment in study["experiments"]:
        if "n" in experiment:
            experiment["n"] = 2
        if paper == "maze" and "size" in experiment.get("sweep", {}):
            experiment["sweep"] = {"size": [4, 6, 8]}
        if paper == "sharing":
            _shrink_the_economy(experiment)
        if paper == "deliberation":
            experiment["settings"] = experiment.get("settings", {}) | {"candidates": 1, "rounds": 2}
    return study


def _shrink_the_economy(experiment):
    sweep = experiment.get("sweep", {})
    sweep |= {name: values for name, values in {"rounds": [2, 4, 6], "agents": [4, 6]}.items() if name in sweep}
    experiment["settings"] = {name: 4 for name in ("agents", "rounds") if name not in sweep}
    if "teams" in experiment:
        experiment["teams"] = ["3*a+g", "2*a+2*g", "a+3*g"]


def played(paper, out):
    return teamgap.run(small_study(paper), out=out, report=False)
