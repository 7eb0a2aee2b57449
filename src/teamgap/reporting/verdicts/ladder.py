"""Words a diagnosis that rests on its ladder: does the team lose against one agent, to what, and what mends it."""

from collections.abc import Iterator

from teamgap.core.traits import traits_of
from teamgap.core.wording import counted
from teamgap.reporting.verdicts.agents import member_in_words
from teamgap.reporting.verdicts.control import control_in_words
from teamgap.reporting.verdicts.failures import no_answer_in_words, not_measurable_in_words
from teamgap.reporting.verdicts.fixes import fix_in_words
from teamgap.reporting.verdicts.verdict import LIMITS, Tone, Verdict, in_points, meaning_of, points, subject_of
from teamgap.reporting.wording import Names
from teamgap.stats.shape import Shape
from teamgap.stats.workflows.diagnosis import NEGLIGIBLE, Amount, Diagnosis

_NEGLIGIBLE = f"{in_points(NEGLIGIBLE)} points"


def ladder_verdict(diagnosis: Diagnosis, names: Names, shape: Shape) -> Verdict:
    headline, tone = _headline(diagnosis)
    if diagnosis.limit == "stopped":
        headline = _stopped_headline(diagnosis, headline)
    has_loss = diagnosis.cause or diagnosis.team_loss == "shown" or diagnosis.outcome in ("spread", "unplaced")
    notes = [*_gap(diagnosis), *no_answer_in_words(diagnosis.crashes), *_other_losses(diagnosis)]
    habit = [meaning_of(diagnosis.cause, diagnosis.team)]
    notes += _open_ends(diagnosis)
    if traits_of(diagnosis.team).is_seated_by_user:
        habit += member_in_words(diagnosis, names)
    else:
        notes += _of_a_program(diagnosis, shape)
    if diagnosis.limit and (_is_open(diagnosis) or (has_loss and not diagnosis.fix)):
        notes.append(LIMITS[diagnosis.limit])
    notes += control_in_words(diagnosis.control)
    fix = fix_in_words(diagnosis, diagnosis.together) if has_loss else ""
    return Verdict(_standing(diagnosis, names), headline, tone, " ".join(habit).strip(), fix=fix, notes=notes)


def _standing(diagnosis: Diagnosis, names: Names) -> str:
    who = subject_of(names, diagnosis.team, diagnosis.env, diagnosis.variant)
    if diagnosis.together is None:
        return f"{who} has no score yet."
    team = f"{who} scores {in_points(diagnosis.together)} of 100 points on {counted(diagnosis.gap.instances, 'task')}."
    if diagnosis.alone is None:
        return team
    if diagnosis.best_member:
        return (
            f"{team} Its best member, {names.agent(diagnosis.best_member)}, scores {in_points(diagnosis.alone)} alone."
        )
    return f"{team} {traits_of(diagnosis.team).lone_agent} scores {in_points(diagnosis.alone)}."


def _headline(diagnosis: Diagnosis) -> tuple[str, Tone]:
    if diagnosis.cause:
        cause = f"The cause is {diagnosis.cause}, which loses {points(diagnosis.losses[diagnosis.cause])}."
        if _fails_alone(diagnosis):
            # A game with no solo form has only rungs on which the teamwork is done for the agents.
            how = "at the task itself" if diagnosis.alone is None else "alone"
            return f"It fails {how}. {cause}", "loss"
        if diagnosis.team_loss == "open":
            return f"Too few tasks to tell whether the team loses. So far it shows only {diagnosis.cause}.", "open"
        if diagnosis.team_loss == "none":
            return f"{_little_loss(diagnosis)} {cause}", "loss"
        return cause, "loss"
    gap = f"{in_points(diagnosis.gap.mean)} points"
    if diagnosis.outcome == "missing" and diagnosis.team_loss == "shown":
        return "The team loses. Too many episodes have no score to tell to what.", "loss"
    if diagnosis.outcome == "too-small" and diagnosis.team_loss == "none":
        return f"{_little_loss(diagnosis)} Too few tasks to tell whether it falls short on the task itself.", "open"
    if diagnosis.outcome == "unplaced" and diagnosis.team_loss != "shown":
        return f"The program falls {gap} short of a full score. The cause was not found.", "loss"
    if diagnosis.outcome == "unplaced" and diagnosis.not_measurable.keys() & diagnosis.losses.keys():
        return f"The team loses {gap}. To what could not be measured.", "loss"
    headlines: dict[str, tuple[str, Tone]] = {
        "no-gap": ("No gap: working as a team loses little or nothing.", "clear"),
        "spread": (f"The team loses {gap}, to no single cause.", "loss"),
        "unplaced": (f"The team loses {gap}. To what is not yet clear.", "loss"),
        "missing": ("No answer: too many episodes have no score.", "open"),
        "too-small": ("The run was too small to tell.", "open"),
    }
    return headlines[diagnosis.outcome]


def _stopped_headline(diagnosis: Diagnosis, so_far: str) -> str:
    if diagnosis.outcome == "too-small" and diagnosis.team_loss != "none":
        return "The diagnosis was stopped before it could tell."
    return f"The diagnosis was stopped early. {so_far}"


def _little_loss(diagnosis: Diagnosis) -> str:
    if diagnosis.alone is None:
        return f"No loss to teamwork reaches {_NEGLIGIBLE}."
    return f"The team loses less than {_NEGLIGIBLE} against one agent."


def _fails_alone(diagnosis: Diagnosis) -> bool:
    return any(not each.measurable and name not in diagnosis.not_measurable for name, each in diagnosis.losses.items())


def _gap(diagnosis: Diagnosis) -> Iterator[str]:
    is_said = diagnosis.cause and diagnosis.team_loss == "shown" and diagnosis.losses[diagnosis.cause] == diagnosis.gap
    if diagnosis.gap.mean is None or is_said:
        return
    against = "the best score" if diagnosis.alone is None else "one agent"
    yield f"In all, the team is {points(diagnosis.gap)} behind {against}."
    if not diagnosis.cause or diagnosis.team_loss != "shown":
        return
    has_a_gain = any((each.mean or 0) < 0 for each in diagnosis.losses.values())
    if has_a_gain and in_points(diagnosis.losses[diagnosis.cause].mean) > in_points(diagnosis.gap.mean):
        yield "That is less than the cause loses, since another step from one agent to a team came out as a gain."


def _other_losses(diagnosis: Diagnosis) -> Iterator[str]:
    if diagnosis.cause and diagnosis.team_loss == "open" and not _fails_alone(diagnosis):
        yield f"The loss to {diagnosis.cause} is {points(diagnosis.losses[diagnosis.cause])}."
    for name in diagnosis.causes:
        if name != diagnosis.cause:
            meaning = meaning_of(name, diagnosis.team)
            yield f"It also loses {points(diagnosis.losses[name])} to {name}. {meaning}".strip()
    if _fails_alone(diagnosis):
        yield "So little is left that the other losses are not measurable."
    elif diagnosis.not_measurable.keys() & diagnosis.losses.keys():
        return
    elif diagnosis.team_loss == "none" or diagnosis.outcome in ("no-gap", "spread"):
        yield f"Each loss to teamwork is under {_NEGLIGIBLE}."


def _of_a_program(diagnosis: Diagnosis, shape: Shape) -> Iterator[str]:
    if diagnosis.seat is not None:
        yield f"The agent to mend is {diagnosis.seat}."
    yield from not_measurable_in_words(diagnosis.not_measurable)
    if diagnosis.outcome == "unplaced" and "solo-full" not in shape.bases:
        yield "A `solo` in the system file would tell hard tasks from bad teamwork."


def _is_open(diagnosis: Diagnosis) -> bool:
    if diagnosis.outcome in ("unplaced", "missing", "too-small"):
        return True
    return diagnosis.team_loss == "open" and not _fails_alone(diagnosis)


def _open_ends(diagnosis: Diagnosis) -> Iterator[str]:
    """Say what is not known yet, and what it would take."""
    if not _is_open(diagnosis):
        return
    if diagnosis.outcome == "missing":
        yield "The missing episodes could overturn the answer. The warnings say why they are missing."
    elif not diagnosis.instances and diagnosis.limit == "stopped":
        yield "Too little was played to say anything."
    elif not diagnosis.instances:
        yield "Too little was played to say anything. A clear answer takes about 12 to 90 tasks."
    elif diagnosis.team_loss not in ("shown", "none") and diagnosis.outcome != "unplaced":
        yield f"That is not the same as no gap: {_what_could_be_lost(diagnosis.gap)}."
    if diagnosis.more_instances:
        yield f"About {counted(diagnosis.more_instances, 'more task')} would settle it."


def _what_could_be_lost(gap: Amount) -> str:
    if gap.high is None or gap.missing:
        return "episodes with no score could hide a loss"
    if gap.high < NEGLIGIBLE:
        return "a gain at one step from one agent to a team could hide a loss at another"
    return f"the team could be losing as much as {in_points(gap.high)} points"
