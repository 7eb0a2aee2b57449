"""Made-up results in the design of each example study, for any number of models. No game is played."""

from itertools import permutations
from random import Random

from teamgap import registry
from teamgap.core.grades import Grade
from teamgap.core.plan import Plan
from teamgap.core.results import Result
from teamgap.parsing.names import normalise_name
from teamgap.reporting.summary import Summary
from teamgap.reporting.wording import Names

_FAMILIES = ["lab:small", "lab:large-2.5-preview", "gateway:other-lab/medium-70b", "local:tiny"]
_SHARING = ["team", "auto-request", "auto-fulfill", "policy", "incentive", "limited-visibility"]
_DELIBERATION = ["team", "tools", "solo-full", "team-full"]


def _maze(models):
    strong, weak = models[:2]
    for model in models:
        for settings in ({}, {"size": 4}, {"size": 10}, {"size": 18}, {"density": 0.0}, {"density": 0.6}):
            yield "maze", "solo-full", (model,), {"settings": settings}
            yield "maze", "team", (model, model), {"settings": settings}
        yield "maze", "solo-split", (model,), {}
        yield "maze", "team", (model, model), {"settings": {"split": 0.9}}
    for pair in permutations(models, 2):
        yield "maze", "team", pair, {}
    for before, after in permutations([(strong, weak), (weak, weak)]):
        for cut in (2, 4, 6, 8):
            for team in (before, after):
                yield "maze", "team", team, {"cut": cut, "before": before}


def _sharing(models):
    for model in models:
        yield from (("sharing", condition, (model,) * 10, {}) for condition in _SHARING)
        for settings in ({"rounds": 10}, {"rounds": 30}, {"agents": 20}, {"pay": 100}, {"pay": 100000}):
            yield "sharing", "team", (model,) * 10, {"settings": settings}


def _deliberation(models):
    for env in ("menu", "menu-semantic", "allocation"):
        yield from ((env, condition, (model,) * 2, {}) for model in models for condition in _DELIBERATION)


def synthetic(paper, count):
    """Return a summary, and each model's capability."""
    models, rng = [f"{_FAMILIES[n % len(_FAMILIES)]}-{n}" for n in range(count)], Random(0)
    skill, results = {model: rng.uniform(0.3, 0.9) for model in models}, []
    for env, condition, team, plan in {"maze": _maze, "sharing": _sharing, "deliberation": _deliberation}[paper](
        models
    ):
        level = skill[team[0]] * rng.uniform(0.9 if len(team) == 1 else 0.5, 1)
        for instance in range(4):
            score = level + rng.uniform(-0.04, 0.04)
            metrics = dict.fromkeys(["paper_score", "success", "valid", "gini", "response_rate"], score)
            if "before" in plan:
                plan["parent"] = str(instance)
            grade = Grade(score, metrics | {"tasks": 200 * score})
            baselines = {} if paper == "sharing" else {"own view, no talk": 0.3}
            results.append(
                Result(Plan(env, str(instance), condition, team, **plan), "scored", grade, baselines=baselines)
            )
    environments = {name: registry.environment(name) for name in {result.plan.env for result in results}}
    capabilities = {normalise_name(model): rng.uniform(1200, 1450) for model in models}
    return Summary(results, environments, Names(models)), capabilities if paper == "sharing" else None
