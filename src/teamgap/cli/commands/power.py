"""`teamgap power`."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from typer import Argument, Option

from teamgap.api.power import DEFAULT_LOSS, Aim, Need, needs_of
from teamgap.api.shared.arguments import StudyOverrides
from teamgap.cli import options as o
from teamgap.cli import terminal
from teamgap.cli.previews import between, search_lines
from teamgap.core.wording import counted, dollars, number
from teamgap.reporting.wording import Names
from teamgap.stats.power import POWER, USUAL_NOISE
from teamgap.stats.workflows.diagnosis import NEGLIGIBLE

_SOURCES = {"default": "the default; a pilot run gives the real one", "pilot": "the pilot's", "given": "as given"}


def power(
    what: Annotated[str, Argument(metavar="ENV|STUDY.yaml|RUN", help="What to diagnose, or a pilot run's folder.")],
    loss: Annotated[
        float, Option(help="The team's loss to show, or that of a program's agent, as a share of the score.")
    ] = DEFAULT_LOSS,
    power: Annotated[float, Option(help="The chance of showing it that is wanted.")] = POWER,
    max_calls: Annotated[int | None, Option(help="Also give the chance at this limit.")] = None,
    noise: Annotated[
        float | None,
        Option(help=f"The standard deviation of a loss over instances. By default the pilot's, or {USUAL_NOISE}."),
    ] = None,
    tasks: Annotated[
        int | None, Option(help="For a program: the tasks that its diagnosis will have. By default the pilot's.")
    ] = None,
    models: o.Models = None,
    teams: o.TeamsOption = None,
    judge: o.Judge = None,
    settings: o.SettingsOption = None,
    instances: o.InstancesOption = None,
    as_json: o.Json = False,
) -> None:
    """Work out the tasks, calls and dollars that a diagnosis needs. It makes no call."""
    given = StudyOverrides(
        models=models or (), teams=teams or (), settings=o.parse_settings(settings), instances=instances, judge=judge
    )
    needs = needs_of(what, given, Aim(loss, power, max_calls, noise, tasks))
    if as_json:
        terminal.show_rows(need.row() for need in needs)
    else:
        terminal.show(_lines(needs))


def _lines(needs: Sequence[Need]) -> Iterator[str]:
    if programs := [need for need in needs if need.search]:
        yield from _program_lines(programs)
    if games := [need for need in needs if not need.search]:
        yield from _game_lines(games)
    for warning in dict.fromkeys(warning for need in needs for warning in need.warnings):
        yield f"warning: {warning}"


def _program_lines(needs: Sequence[Need]) -> Iterator[str]:
    yield f"To name an agent that loses {needs[0].loss:g} with {needs[0].power * 100:g}% power, and try fixes:"
    for need in needs:
        assert need.search and need.limit
        tasks = counted(need.search.tasks, "task")
        if need.max_calls is None:
            yield f"  {need.variant}: no limit is enough with {tasks}"
        else:
            cost = f"about {dollars(need.dollars[0])}" if need.dollars else "cost unknown (add `prices` to its file)"
            yield f"  {need.variant}: {tasks}, --max-calls {need.max_calls}, {cost}"
        yield from _chance_lines(need)
        yield from (f"    {line}" for line in search_lines(need.search, need.limit, need.power))
    yield "This is for a fault that strikes in some plays. An agent that is always wrong is found only with --strong."


def _game_lines(needs: Sequence[Need]) -> Iterator[str]:
    names = Names(seat for need in needs for seat in need.team)
    yield f"To show a loss of {needs[0].loss:g} with {needs[0].power * 100:g}% power:"
    for need in needs:
        assert need.noise_from
        yield f"  {need.variant}, {names(need.team)}: {_size(need)}"
        yield f"    noise: {number(need.noise)} ({_SOURCES[need.noise_from]})"
        yield from _chance_lines(need)
    if limits := [need.max_calls for need in needs if need.max_calls]:
        yield f"Give diagnose --max-calls {max(limits)}. It stops sooner if the answer is clear."
        yield "Trying and confirming fixes takes calls beyond these."
    if any(len(set(need.team)) > 1 and need.max_calls for need in needs):
        yield "So does finding the member of a mixed team that loses."


def _chance_lines(need: Need) -> Iterator[str]:
    if need.chance:
        chance = between(f"{min(each, 0.99):.0%}" for each in need.chance)
        yield f"    the chance with --max-calls {need.limit}: {chance}"


def _size(need: Need) -> str:
    if need.instances is None or need.calls is None:
        if need.available is not None:
            return f"no limit is enough with the file's {counted(need.available, 'instance')}"
        if need.loss <= NEGLIGIBLE:
            return f"no limit is enough, since a diagnosis stops once a loss is shown to be under {number(NEGLIGIBLE)}"
        return "no limit is enough"
    cost = between(map(dollars, need.dollars)) if need.dollars else "cost unknown (add ,price=INPUT/OUTPUT to an agent)"
    size = counted(need.instances, "instance")
    if need.plays != need.instances:
        size = f"{need.plays} plays of {size}"
    return f"{size}, {between(f'{calls:,}' for calls in need.calls)} calls, {cost}"
