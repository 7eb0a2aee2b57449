"""Measure how much a team of agents loses, find why, and prove which fix wins it back.

The names below are the public API. Everything else may change.
"""

from teamgap.api.blame import blame
from teamgap.api.compare import compare
from teamgap.api.diagnose import diagnose
from teamgap.api.fork import fork
from teamgap.api.grade import grade
from teamgap.api.improve import improve
from teamgap.api.leaderboard import leaderboard
from teamgap.api.merge import merge
from teamgap.api.power import power
from teamgap.api.report import report
from teamgap.api.run import run
from teamgap.api.runs import Run
from teamgap.core.conditions import LADDER, Condition, Loss
from teamgap.core.environment import Environment, Instance, Settings
from teamgap.core.errors import TeamgapError
from teamgap.core.events import Asked, Event, Noted, Reply, Returned, Said, Told
from teamgap.core.grades import Finding, Game, Grade
from teamgap.core.panels import Board, Chart, Cite, Point, Rows
from teamgap.core.paper import Measure, ModelChart, ModelScatter, ModelTable, Paper, Published
from teamgap.core.rules.table import Question, Rules, Table
from teamgap.core.version import VERSION
from teamgap.cost.preview import Preview
from teamgap.programs.system_file import System

__version__ = VERSION

__all__ = [
    "LADDER",
    "Asked",
    "Board",
    "Chart",
    "Cite",
    "Condition",
    "Environment",
    "Event",
    "Finding",
    "Game",
    "Grade",
    "Instance",
    "Loss",
    "Measure",
    "ModelChart",
    "ModelScatter",
    "ModelTable",
    "Noted",
    "Paper",
    "Point",
    "Preview",
    "Published",
    "Question",
    "Reply",
    "Returned",
    "Rows",
    "Rules",
    "Run",
    "Said",
    "Settings",
    "System",
    "Table",
    "TeamgapError",
    "Told",
    "blame",
    "compare",
    "diagnose",
    "fork",
    "grade",
    "improve",
    "leaderboard",
    "merge",
    "power",
    "report",
    "run",
]
