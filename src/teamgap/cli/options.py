"""The options that commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from teamgap.core.errors import InputError

RunFolder = Annotated[Path, Argument(metavar="RUN", help="A run's folder.", show_default=False)]
Models = Annotated[
    list[str] | None,
    Option(
        "-m",
        "--model",
        metavar="AGENT",
        help="The model that plays every agent of a game, such as openai:gpt-5.4. Repeat it to mix models too.",
    ),
]
TeamsOption = Annotated[
    list[str] | None, Option("--team", metavar="A+B", help="A model for each agent: A+B, or 3*A+7*B.")
]
Conditions = Annotated[
    list[str] | None,
    Option(
        "-c",
        "--condition",
        metavar="CONDITION",
        help="A way to play, such as team or a fix; see `teamgap list`. Combine with +.",
    ),
]
Judge = Annotated[
    str | None,
    Option(
        metavar="AGENT|reader",
        help="The model that grades, or `reader` to grade by rule. By default, the first model named.",
    ),
]
User = Annotated[
    str | None,
    Option(metavar="AGENT", help="The model that plays the user, where a program's tasks are conversations."),
]
StoredJudge = Annotated[
    str | None,
    Option("--judge", metavar="AGENT|reader", help="Use the grades of this judge, from `teamgap grade`."),
]
SettingsOption = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="A setting; see `teamgap list`.")
]
InstancesOption = Annotated[Path | None, Option(metavar="FILE", help="Play the tasks in this file.")]
Seed = Annotated[int | None, Option(help="Decides which tasks a game generates. By default 0.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="The run's folder. The same folder resumes.")]
Concurrency = Annotated[int, Option(help="The most calls at once, for each model.")]
BudgetOption = Annotated[
    float | None, Option(metavar="USD", help="Never spend more than this on the run, with every resume.")
]
DryRun = Annotated[bool, Option("--dry-run", help="Show episodes, calls, tokens and cost. Make no call.")]
PilotOption = Annotated[
    Path | None, Option(metavar="RUN", help="With --dry-run: estimate from this small run's real calls and scores.")
]
Report = Annotated[bool, Option("--report/--no-report", help="Write report.html at the end.")]
Json = Annotated[bool, Option("--json", help="Print JSON Lines.")]
Allow = Annotated[
    list[str] | None,
    Option(
        metavar="AGENT",
        help="Trust an agent or a MODULE:NAME that a folder from elsewhere names, or give an agent a key or a price.",
    ),
]


def parse_seats(pairs: list[str]) -> dict[int, str]:
    seats = {}
    for pair in pairs:
        seat, has_agent, agent = pair.partition("=")
        if not has_agent or not seat.strip().isdecimal():
            raise InputError("write --seat as SEAT=AGENT, with seats numbered from 0, as in --seat 0=openai:gpt-5.4")
        seats[int(seat)] = agent
    return seats


def parse_settings(pairs: list[str] | None) -> dict[str, str]:
    settings = {}
    for pair in pairs or []:
        key, has_value, value = pair.partition("=")
        if not has_value:
            raise InputError(f"--set {pair}: write it as KEY=VALUE, as in --set size=8")
        settings[key.strip()] = value.strip()
    return settings
