"""A system's ladder, controls and fixes, as conditions."""

from collections.abc import Mapping

from teamgap.core.conditions import GAP, Condition, Loss
from teamgap.core.errors import InputError
from teamgap.core.fixes.built_in import BUILT_IN_FIXES, team_fixes
from teamgap.core.fixes.interventions import EVERY_AGENT, AddInstructions, Intervention, Mute, SwapModel
from teamgap.core.stored_programs.names import SHORTFALL, SIMULATED_USER
from teamgap.programs.attribution.names import seat_name
from teamgap.programs.system_file import System, SystemFix
from teamgap.wire.formats import PROVIDERS


def ladder_of(system: System) -> tuple[Loss, list[Loss]]:
    """Return a system's gap, and the drop to each of its rungs.

    `solo-split` gets only what the team fetched, so it cannot stand for one agent where the user gives no `solo`.
    """
    losses = [Loss("coordination", "solo-split", "team-pooled"), Loss("sharing", "team-pooled", "team")]
    if not system.solo:
        return SHORTFALL, losses
    own = [Loss("competence", None, "solo-full"), Loss("retrieval", "solo-full", "solo-split")]
    return GAP, [*own, *losses]


def fixes_of(system: System) -> dict[str, Condition]:
    """Return the fixes that name no seat of their own accord: those for a whole team, and the system file's."""
    return team_fixes() | {name: _own_fix(name, fix) for name, fix in system.fixes.items()}


def _own_fix(name: str, fix: SystemFix) -> Condition:
    interventions: tuple[Intervention, ...] = (
        *(Mute(_agent(seat)) for seat in fix.mute),
        *(AddInstructions(seat, text, name) for seat, text in _by_seat(fix.system, fix.seat).items()),
        *(SwapModel(seat, model_name(model)) for seat, model in _by_seat(fix.model, fix.seat).items()),
    )
    carry = "\n".join(each.step() for each in interventions)
    return Condition(fix.about or "a fix from the system file", carry=carry, interventions=interventions)


def built_in_fix(name: str, seat: str, strong: str | None) -> Condition:
    """Return the condition `NAME:SEAT`."""
    fix = BUILT_IN_FIXES[name]
    if fix.needs_strong and strong is None:
        raise InputError(f"{name}:{seat} needs a model; name one with --strong, or write a fix with `seat` and `model`")
    return fix.condition(_agent(seat), model_name(strong or ""))


def model_name(text: str) -> str:
    """Return the name that a request gives a model. It goes to the provider that the seat calls already."""
    provider, _, name = text.partition(":")
    return name if name and provider in PROVIDERS else text


def _agent(seat: str | None) -> str | None:
    if seat and seat_name(seat) == SIMULATED_USER:
        raise InputError(f"{SIMULATED_USER} is no part of the program, so it takes no fix or control; name an agent")
    return None if not seat or seat == EVERY_AGENT else seat_name(seat)


def _by_seat(value: str | Mapping[str, str] | None, seat: str | None) -> Mapping[str | None, str]:
    if isinstance(value, Mapping):
        return {_agent(name): each for name, each in value.items()}
    return {_agent(seat): value} if value else {}
