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
        help="Seat copies of an agent, such as openai:gpt-5.4. Repeat to add pairs.",
    ),
]
TeamsOption = Annotated[list[str] | None, Option("--team", metavar="A+B", help="Name each seat: A+B, or 3*A+7*B.")]
Conditions = Annotated[
    list[str] | None,
    Option("-c", "--condition", metavar="CONDITION", help="By default, the ladder. Combine with +."),
]
Judge = Annotated[str | None, Option(metavar="AGENT|reader", help="Who grades. By default, the first model named.")]
User = Annotated[str | None, Option(metavar="AGENT", help="The model that plays the `user` of a system's tasks.")]
StoredJudge = Annotated[
    str | None,
    Option("--judge", metavar="AGENT|reader", help="Use the grades of this judge, from `teamgap grade`."),
]
SettingsOption = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="A setting; see `teamgap list`.")
]
InstancesOption = Annotated[Path | None, Option(metavar="FILE", help="Play the instances in this file.")]
Seed = Annotated[int | None, Option(help="Fixes the instances. By default 0.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="The run's folder. The same folder resumes.")]
Concurrency = Annotated[int, Option(help="The most calls at once, for each model.")]
BudgetOption = Annotated[float | None, Option(metavar="USD", help="Never spend more than this in the folder.")]
DryRun = Annotated[bool, Option("--dry-run", help="Show episodes, calls, tokens and cost. Make no call.")]
PilotOption = Annotated[
    Path | None, Option(metavar="RUN", help="With --dry-run: go by this run's real calls, lengths and noise.")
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
