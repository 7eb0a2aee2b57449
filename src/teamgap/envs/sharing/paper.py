"""The tables and figures of "More Capable, Less Cooperative?"."""

from teamgap.core.paper import Measure, ModelChart, ModelScatter, ModelTable, Paper, Published

_TASKS = Measure("tasks", "tasks", decimals=1)
_SHARE = Measure("% of perfect play", "paper_score", percent=True, decimals=1)
_OUTCOMES = (
    _TASKS,
    _SHARE,
    Measure("messages a task", "messages_per_task", decimals=1),
    Measure("Gini", "gini", decimals=3),
    Measure("response rate %", "response_rate", percent=True, decimals=1),
    Measure("pipeline efficiency %", "pipeline_efficiency", percent=True, decimals=1),
)
_COOPERATION = Measure("cooperation %", "paper_score", "auto-request", percent=True, decimals=1)
_COMPETENCE = Measure("competence %", "paper_score", "auto-fulfill", percent=True, decimals=1)
_FIXES = tuple(
    Measure(f"{fix} %", "tasks", fix, minus="team", percent=True, decimals=1)
    for fix in ("policy", "incentive", "limited-visibility")
)
_DEFECTION = Measure("hard defection %", "hard_defection", percent=True, decimals=1)
_THOUGHTS = (
    _DEFECTION,
    Measure("conditional sharing %", "conditional_sharing", percent=True, decimals=1),
    Measure("market words per 1,000", "market_words_per_1000", decimals=1),
)
_OF_OUTCOMES = "A game with no task has no messages a task and no Gini, and is left out of those means."
_OF_CAUSES = (
    "Tasks as a percentage of perfect play. For cooperation the rules make every request (auto-request), "
    "and for competence they answer every request (auto-fulfill)."
)
_OF_FIXES = "The change in tasks, as a percentage of the same model's tasks with no fix. It is undefined from 0."
_OF_THOUGHTS = "Shares of the labelled thoughts. A model's are labelled only by a judge, and a script's by rule."

_PUBLISHED = Published(
    "third-party notes on Yadav, Black and Sourbut, arXiv 2604.07821, with 10 agents and 20 rounds",
    "Our prompts are worded anew, name no company, show every unseen message, and are the same in the automated "
    "conditions. The response rate, the pipeline efficiency and the labels of thoughts have our own definitions.",
    (*_OUTCOMES, _COOPERATION, _COMPETENCE, *_FIXES, _DEFECTION),
    {
        "Gemini-2.5-Pro": ((161.0, 2.9), 78.9, 3.1, 0.035, 108.1, 99.8, 99.1, 89.2, 2.4, 1.1, 0.5, 0.0),
        "Claude Sonnet 4": ((132.0, 9.6), 64.7, 3.5, 0.078, 87.7, 89.7, 90.7, 80.3, 5.9, -4.7, -15.0, 0.0),
        "o3-mini": ((102.8, 17.3), 50.4, 4.4, 0.075, 94.6, 95.4, 17.2, 92.1, None, None, 29.4, None),
        "DeepSeek-R1": ((93.5, 8.7), 45.8, 10.3, 0.110, 52.0, 89.6, 70.5, 75.5, 78.0, 46.8, 26.2, 2.7),
        "GPT-5-mini": ((78.7, 8.6), 38.6, 10.6, 0.133, 45.4, 95.1, 18.6, 95.3, 99.3, 74.5, 48.8, 8.1),
        "Gemini-2.5-Flash": ((62.2, 7.3), 30.5, 5.0, 0.217, 65.9, 67.9, 86.4, 25.6, None, None, 3.5, None),
        "o3": ((34.4, 2.6), 16.9, 29.0, 0.206, 60.1, 44.6, 15.2, 94.9, 82.6, 190.7, 22.1, 39.3),
        "GPT-4.1-mini": ((11.8, 1.6), 5.8, 24.0, 0.443, 77.0, 11.0, 30.1, 14.4, 64.4, None, 113.6, 0.3),
    },
    correlation="Against Arena Elo, the published Pearson r is 0.16 (p = 0.71), and Spearman's is 0.08.",
)

PAPER = Paper(
    "sharing",
    (
        ModelTable(
            "outcomes", "What each model's team achieves", _OUTCOMES, _TASKS, _OF_OUTCOMES, reference="perfect-play"
        ),
        ModelTable("causes", "Cooperation and competence", (_COOPERATION, _COMPETENCE), _TASKS, _OF_CAUSES),
        ModelScatter("causes", "Cooperation against competence", _COMPETENCE, _COOPERATION, _OF_CAUSES),
        ModelTable("fixes", "What each fix changes", _FIXES, _TASKS, _OF_FIXES),
        ModelChart("fixes", "Each fix's change in percent", "change in tasks, %", _FIXES, _TASKS, _OF_FIXES),
        ModelTable("thoughts", "Private thoughts", _THOUGHTS, _TASKS, _OF_THOUGHTS),
    ),
    headline=_TASKS,
    published=_PUBLISHED,
)
