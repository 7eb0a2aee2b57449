"""Gives a run's verdicts: those of its diagnoses, or else each team's gap."""

from dataclasses import replace
from typing import NamedTuple

from teamgap.core.conditions import Loss
from teamgap.core.stored_programs.names import SHORTFALL
from teamgap.core.traits import traits_of
from teamgap.core.wording import counted
from teamgap.reporting.summary import Summary
from teamgap.reporting.verdicts.agents import agent_verdict
from teamgap.reporting.verdicts.failures import crashes_in_words
from teamgap.reporting.verdicts.fixes import edits_for
from teamgap.reporting.verdicts.ladder import ladder_verdict
from teamgap.reporting.verdicts.verdict import Tone, Verdict, in_points, points, points_the_other_way, subject_of
from teamgap.stats.cells import Cells, Difference, Team, by_variant
from teamgap.stats.intervals import Interval
from teamgap.stats.measurable import measurable_part
from teamgap.stats.report.ladder import team_gap
from teamgap.stats.workflows.diagnosis import Diagnosis

_MOST_GAPS = 6


class GapVerdict(NamedTuple):
    variant: str
    team: Team
    verdict: Verdict


def diagnosis_verdict(diagnosis: Diagnosis, summary: Summary) -> Verdict:
    if diagnosis.repeated and not traits_of(diagnosis.team).is_seated_by_user:
        verdict = agent_verdict(diagnosis, diagnosis.repeated)
    else:
        verdict = ladder_verdict(diagnosis, summary.names, summary.shape(diagnosis.env))
    plans = (each.plan for each in summary.results if each.plan.variant == diagnosis.variant)
    fixed = next((plan for plan in plans if plan.label == diagnosis.fix), None)
    return replace(verdict, edits=edits_for(diagnosis.carry, fixed))


def gap_verdicts(summary: Summary) -> list[GapVerdict]:
    """Return a verdict for each team's gap, if there are only a few."""
    found = []
    for variant, results in by_variant(summary.results).items():
        cells, shape = Cells(results), summary.shape(results[0].plan.env)
        for team in cells.teams():
            gap, rungs = team_gap(cells, shape, team), measurable_part(shape, cells).gap
            if gap and gap.interval:
                headline, tone = _gap_headline(gap.interval, rungs)
                subject = subject_of(summary.names, team, results[0].plan.env, variant)
                standing = f"{subject} played {counted(gap.instances, 'task')}."
                notes = _gap_notes(rungs, gap)
                notes += crashes_in_words([cell for cell in cells.whole if cell.label == rungs.below])
                found.append(GapVerdict(variant, team, Verdict(standing, headline, tone, notes=notes)))
    return found if len(found) <= _MOST_GAPS else []


def _gap_headline(gap: Interval, rungs: Loss) -> tuple[str, Tone]:
    if rungs == SHORTFALL:
        return f"The program falls {points(gap)} short of a full score.", "open"
    if gap.low > 0:
        return f"Working together loses {points(gap)}.", "loss"
    if gap.high < 0:
        return f"Working together gains {points_the_other_way(gap)}.", "clear"
    return f"No gap is shown: working together loses {points(gap)}.", "open"


def _gap_notes(rungs: Loss, gap: Difference) -> list[str]:
    above = f"the score of {rungs.above}" if rungs.above else "the best score"
    notes = [f"That is {above} minus that of {rungs.below}."]
    if gap.missing_span:
        worst, best = map(in_points, gap.missing_span)
        notes.append(f"With {counted(gap.missing, 'episode')} missing, it could be anywhere from {worst} to {best}.")
    return notes
