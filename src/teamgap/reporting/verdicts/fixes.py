"""Words what became of a diagnosis's fixes, and the edit that a confirmed one asks for."""

from teamgap.core.fixes.interventions import AddInstructions, interventions_of, only, title_of
from teamgap.core.plan import Plan
from teamgap.core.wording import counted
from teamgap.reporting.verdicts.verdict import Edit, in_points, signed_points
from teamgap.stats.workflows.diagnosis import Diagnosis, Trial
from teamgap.stats.workflows.trials import pick

_FAR_BELOW = 10
"""In points."""


def fix_in_words(diagnosis: Diagnosis, usual_score: float | None, unit: str = "") -> str:
    """`usual_score` is the team's score as the verdict has given it, and `unit` is the sign that follows a score."""
    trial = diagnosis.confirmation
    if trial and diagnosis.fix:
        return f"Fix: {trial.about.rstrip('.')} ({trial.fix}). {_gain(trial, usual_score, unit)}"
    if trial:
        tested = f"{_fresh_plays(trial)} ({signed_points(trial.gain)})"
        if trial.is_cut_short:
            return f"No fix is confirmed yet. {trial.fix} looked good, and its test was cut short after {tested}."
        return f"No fix is confirmed. {trial.fix} looked good, but was not shown to gain on {tested}."
    if picked := pick(diagnosis.tried):
        return f"No fix is confirmed. {picked.fix} looked best, and was not tested on fresh plays."
    played = [each for each in diagnosis.tried if each.gain.measurable]
    if unscored := [each.fix for each in played if each.gain.missing >= max(each.gain.instances, 1)]:
        return f"No fix is confirmed. Too many episodes have no score to judge {', '.join(unscored)}."
    if played:
        return f"No fix is confirmed. Tried: {', '.join(each.fix for each in played)}."
    if diagnosis.tried:
        return "No fix could be measured."
    return "No fix was tried." if diagnosis.limit else "No fix was tried, since none is on offer for this."


def _fresh_plays(trial: Trial) -> str:
    """A gain is a mean over tasks, which matters where some were played more than once."""
    plays = counted(trial.reach, "fresh play")
    if trial.reach > trial.gain.instances + trial.gain.missing:
        return f"{plays} of {counted(trial.gain.instances, 'task')}"
    return plays


def _gain(trial: Trial, usual_score: float | None, unit: str) -> str:
    measured = f"({signed_points(trial.gain)}), on {_fresh_plays(trial)}."
    if trial.score is None:
        return f"It raises the score {measured}"
    before, usual = in_points(trial.plain_score), in_points(usual_score)
    opening = "" if unit else "A score of "
    change = f"{opening}{before}{unit} becomes {in_points(trial.score)}{unit} {measured}"
    if usual_score is None or usual == before:
        return change
    if before < usual - _FAR_BELOW:
        return f"{change} The team did worse in those than its {usual}{unit} above, so expect a smaller gain."
    return f"{change} The {usual}{unit} above is from other plays."


def edits_for(carry: str | None, fixed: Plan | None) -> list[Edit]:
    """Set the texts that a fix adds apart from the rest of what `carry` says, so that each can be copied alone."""
    edits, rest = [], carry or ""
    for added in only(AddInstructions, interventions_of(fixed) if fixed else ()):
        if added.step() in rest:
            edits.append(adding(added))
            rest = rest.replace(added.step(), "")
    return edits + [Edit(line) for line in rest.splitlines() if line.strip()]


def adding(added: AddInstructions) -> Edit:
    return Edit(f"Add this to the instructions of {title_of(added.agent)}:", added.text)
