"""Menu design and task allocation, from Wang et al., "LLM Agents for Deliberative Collaboration" (arXiv 2607.06157)."""

from dataclasses import replace
from functools import partial
from typing import Any

from teamgap.core.conditions import LADDER, Condition
from teamgap.core.environment import Environment
from teamgap.datasets.packaged import templates
from teamgap.envs.deliberation import allocation, loading, menu, panels
from teamgap.envs.deliberation.finding_notes import FINDING_NOTES
from teamgap.envs.deliberation.grading import answer, baselines, grade, judge
from teamgap.envs.deliberation.lines import log_lines
from teamgap.envs.deliberation.paper import PAPER
from teamgap.envs.deliberation.problem import DecisionProblem
from teamgap.envs.deliberation.reference import REFERENCES
from teamgap.envs.deliberation.rules import play

MENU: Environment[DecisionProblem, Any] = Environment(
    name="menu",
    version=3,
    about="Two agents, each with part of the stock and one guest's tastes, agree on a menu.",
    settings=menu.MenuSettings,
    instance=DecisionProblem,
    generate=partial(menu.generate, semantic=False),
    play=play,
    grade=grade,
    references=REFERENCES,
    seats=lambda problem: len(problem.seats),
    prompts=templates(__name__),
    conditions={
        **LADDER,
        "tools": Condition(
            "a solver and a feasibility list run on each agent's own estimate",
            settings={"tools": True},
            carry="Have each agent write down its estimate of the limits and values. Run an exact solver on "
            "that estimate, and show it the result before it proposes or decides.",
        ),
        "reveal-first": Condition(
            "the rules post each agent's view before the talk",
            settings={"reveal_first": True},
            carry="Before the discussion starts, let code post every agent's private facts to the shared "
            "transcript. Do not leave it to the agents to tell them.",
        ),
    },
    load=partial(loading.load, read=partial(loading.read_menu, semantic=False)),
    finding_notes=FINDING_NOTES,
    judge=judge,
    judging=lambda _: "optional",
    baselines=baselines,
    answer=answer,
    episode_panels=panels.episode_panels,
    log_lines=log_lines,
    run_panels=panels.run_panels,
    paper=PAPER,
    beside_score=("valid", "unreadable_share"),
    blocking=True,
)

MENU_SEMANTIC = replace(
    MENU,
    name="menu-semantic",
    about="As menu, but tastes must be inferred from partial profiles of the guests.",
    generate=partial(menu.generate, semantic=True),
    load=partial(loading.load, read=partial(loading.read_menu, semantic=True)),
)

ALLOCATION = replace(
    MENU,
    name="allocation",
    about="Two workers and a leader, each knowing its own limits and part of the common ones, share out tasks.",
    settings=allocation.AllocationSettings,
    generate=allocation.generate,
    swappable=False,
    # A worker's acceptance is only advice, so never giving it is no fault.
    references={name: script for name, script in REFERENCES.items() if name != "misaligned"},
    load=partial(loading.load, read=loading.read_allocation),
)
