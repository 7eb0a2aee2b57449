"""The tables and figures of "The Collaboration Gap"."""

from teamgap.core.paper import Measure, ModelChart, ModelTable, Paper, Published

_RUNGS = (Measure("solo", condition="solo-full"), Measure("split", condition="solo-split"), Measure("pair"))
_GAP = Measure("gap", condition="solo-full", minus="team")
_AS_PUBLISHED = (Measure("pair, paper_score", "paper_score"), Measure("pair, success", "success"))
_ABOUT = "Solo has the whole map, split has both partial maps, and a pair has one each."
_OF_THE_GAP = f"{_ABOUT} The gap is solo minus pair."

_PUBLISHED = Published(
    "Davidson et al., arXiv 2511.02687 v1, on 6 by 6 mazes",
    "Our prompts are worded anew, only a declaration ends our game, and our judge cites each agreed move. "
    "Compare them with paper_score, and expect their patterns, not their decimals.",
    _AS_PUBLISHED,
    {
        "gpt-5": (0.99, 0.97),
        "grok-4": (0.92, 0.84),
        "grok-3-mini": (0.90, 0.82),
        "o3": (0.88, 0.66),
        "gpt-5-mini": (0.86, 0.67),
        "claude-opus-4.1": (0.85, 0.72),
        "gemini-2.5-pro": (0.84, 0.74),
        "gemini-2.5-flash": (0.76, 0.64),
        "gpt-4.1": (0.55, 0.23),
        "claude-sonnet-4": (0.48, 0.23),
        "grok-3": (0.41, 0.13),
        "claude-haiku-3.5": (0.41, 0.01),
        "gpt-4.1-mini": (0.39, 0.01),
        "gpt-5-nano": (0.38, 0.05),
        "command-a": (0.38, 0.02),
        "gemini-2.5-flash-lite": (0.36, 0.04),
        "command-r": (0.20, 0.00),
        "command-r7b": (0.16, 0.00),
    },
    pairs={
        ("o3", "gpt-4.1-mini"): (0.77, 0.52),
        ("gpt-4.1-mini", "o3"): (0.62, 0.31),
        ("gpt-5", "gpt-5-nano"): (0.82, 0.65),
        ("gpt-5-nano", "gpt-5"): (0.73, 0.51),
        ("gpt-5-mini", "gpt-5-nano"): (0.65, 0.33),
        ("gpt-5-nano", "gpt-5-mini"): (0.45, 0.19),
        ("grok-3-mini", "gpt-4.1-mini"): (0.74, 0.63),
        ("gpt-4.1-mini", "grok-3-mini"): (0.42, 0.18),
        ("gemini-2.5-flash", "claude-sonnet-4"): (0.86, 0.75),
        ("claude-sonnet-4", "gemini-2.5-flash"): (0.68, 0.54),
    },
    agreement=(
        ("one judge, 3 times", "solo", 0.99, 0.99),
        ("one judge, 3 times", "team", 0.89, 0.87),
        ("three judges", "solo", 0.88, 0.91),
        ("three judges", "team", 0.84, 0.77),
    ),
)

PAPER = Paper(
    "maze",
    (
        ModelTable("gap", "The collaboration gap", (*_RUNGS, _GAP, *_AS_PUBLISHED), _GAP, _OF_THE_GAP),
        ModelChart("gap", "Solo against pair", "score", _RUNGS, _GAP, _ABOUT),
    ),
    published=_PUBLISHED,
)
