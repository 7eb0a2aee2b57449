"""The tables and figures of "LLM Agents for Deliberative Collaboration"."""

from dataclasses import replace

from teamgap.core.paper import Measure, ModelChart, ModelTable, Paper, Published

_CENTRALISED, _TEAM = Measure("centralised", condition="solo-full"), Measure("team")
_TOOLS, _ORACLE = Measure("team, tools", condition="tools"), Measure("oracle", condition="team-full")
_SCORES = (
    _TEAM,
    _TOOLS,
    _CENTRALISED,
    Measure("centralised, tools", condition="solo-full+tools"),
    _ORACLE,
    Measure("oracle, tools", condition="team-full+tools"),
)
_VALID = tuple(replace(each, metric="valid", percent=True, decimals=0) for each in _SCORES)
_OURS = tuple(Measure(name, condition=name) for name in ("solo-split", "team-pooled", "reveal-first"))
_BASELINES = "Centralised is one agent with every view (solo-full), and the oracle a team with every view (team-full)."

_PUBLISHED = Published(
    "a second-hand report of Wang et al., arXiv 2607.06157",
    "Our prompts are worded anew, our generated instances are not theirs, and we pay a repeated dish once.",
    (_TEAM, _CENTRALISED),
    {"GPT-5.1": (0.56, 0.91)},
    game="menu-semantic",
)

PAPER = Paper(
    "deliberation",
    (
        ModelTable("scores", "Reward as a share of the optimum", _SCORES, _TEAM, _BASELINES),
        ModelChart(
            "scores", "Deliberation against its baselines", "score", (_TEAM, _TOOLS, _CENTRALISED, _ORACLE), _TEAM
        ),
        ModelTable("valid", "Valid decisions, in percent", _VALID, _TEAM, "A valid one is feasible and not empty."),
        ModelTable("controls", "Further controls", _OURS, _TEAM, "Reward as a share of the optimum."),
    ),
    published=_PUBLISHED,
)
