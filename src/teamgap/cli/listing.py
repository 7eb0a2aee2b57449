"""What `teamgap list` prints."""

from collections.abc import Iterator, Mapping

from teamgap.core.conditions import Condition
from teamgap.core.environment import AnyEnvironment
from teamgap.core.errors import InputError
from teamgap.core.fixes.built_in import BUILT_IN_FIXES
from teamgap.models.kinds import KINDS
from teamgap.planning.voting import voting_rung
from teamgap.registry import environment, environment_names
from teamgap.stats.vote import SOLO_VOTE

_EXAMPLES_A_LINE = 3
_VOTE = {SOLO_VOTE: Condition("one agent's commonest answer, at the team's cost")}


def listing() -> Iterator[str]:
    """Yield the lines that describe each installed environment, and then the kinds of agent."""
    for name in environment_names():
        try:
            env = environment(name)
        except InputError as error:
            yield f"{name}: {error}\n"
            continue
        yield f"{name} (version {env.version}): {env.about}"
        yield from _environment_lines(env)
        yield ""
    yield "SYSTEM.yaml: your own program, on your own tasks. See docs/systems.md."
    yield from _system_lines()
    yield ""
    yield "Agents, as KIND:NAME[,option=value]..."
    examples = [kind.example for kind in KINDS.values() if kind.example]
    for start in range(0, len(examples), _EXAMPLES_A_LINE):
        yield "  " + "   ".join(examples[start : start + _EXAMPLES_A_LINE])


def _system_lines() -> Iterator[str]:
    from teamgap.core.stored_programs.rungs import RUNGS

    fixes = {f"{name}:SEAT": fix.condition("SEAT", "the --strong model") for name, fix in BUILT_IN_FIXES.items()}
    yield from _condition_lines("conditions", RUNGS)
    yield from _condition_lines("controls and fixes", fixes | _VOTE)


def _environment_lines(env: AnyEnvironment) -> Iterator[str]:
    fixes = {label: each for label, each in env.conditions_with().items() if each.sight is None}
    rungs = {label: each for label, each in env.conditions.items() if label not in fixes}
    yield from _condition_lines("conditions", rungs)
    yield from _condition_lines("fixes", fixes)
    if voting_rung(env):
        yield from _condition_lines("controls", _VOTE)
    if env.own_settings:
        yield "  settings:"
    for key in env.own_settings:
        field = env.settings.model_fields[key]
        setting = key if field.default is None else f"{key}={field.default}"
        yield f"    {setting:<24} {field.description or ''}"
    yield f"  reference agents (scripted): {', '.join(f'ref:{each}' for each in env.references)}"
    if env.prompts:
        yield f"  prompts: {', '.join(sorted(env.prompts))}"


def _condition_lines(title: str, conditions: Mapping[str, Condition]) -> Iterator[str]:
    if conditions:
        yield f"  {title}:"
    for label, condition in conditions.items():
        yield f"    {label:<24} {condition.about}"
