"""Words a run's result in plain sentences."""

from collections.abc import Iterator
from dataclasses import replace

from teamgap.core.conditions import Loss
from teamgap.core.stored_programs.names import SHORTFALL
from teamgap.core.traits import instance_word, traits_of
from teamgap.core.wording import counted, number, span, with_span
from teamgap.reporting.summary import Summary, search_title
from teamgap.reporting.tables.vote import control_in_words
from teamgap.reporting.verdicts import improve
from teamgap.reporting.verdicts.agents import agent_verdict, member_in_words
from teamgap.reporting.verdicts.failures import crashes_in_words, failures_in_words, not_measurable_in_words
from teamgap.reporting.verdicts.verdict import LIMITS, MEANINGS, Tone, Verdict
from teamgap.reporting.wording import Names
from teamgap.stats.cells import Cells, Difference, Team, by_variant
from teamgap.stats.intervals import Interval
from teamgap.stats.measurable import measurable_part
from teamgap.stats.report.ladder import team_gap
from teamgap.stats.workflows.diagnosis import NEGLIGIBLE, Amount, Diagnosis
from teamgap.stats.workflows.improvement import Improvement
from teamgap.stats.workflows.trials import pick

_MOST_VERDICTS = 6


def verdicts_of(summary: Summary) -> list[Verdict]:
    """Return a verdict for each diagnosis, or else for each team's gap if there are only a few.

    Those of `improve` come last.
    """
    diagnosed = [_verdict_on(each, summary) for each in summary.diagnoses]
    improved = [improvement_verdict(each, summary.names) for each in summary.improvements]
    return (diagnosed or _gap_verdicts(summary)) + improved


def improvement_verdict(found: Improvement, names: Names) -> Verdict:
    subject = _subject(names, found.team, found.env, found.variant)
    tone: Tone = "clear" if found.outcome == "confirmed" else "open"
    return Verdict(
        subject, improve.headline(found), improve.sentences(found, names), tone, section=search_title(found.variant)
    )


def _subject(names: Names, team: Team, env: str, variant: str) -> str:
    return f"{names(team)} on {variant}" if traits_of(team).is_seated_by_user else env


def _verdict_on(diagnosis: Diagnosis, summary: Summary) -> Verdict:
    """Return a diagnosis's verdict, with what more there is to say of a user's program."""
    verdict = _diagnosis_verdict(diagnosis, summary.names)
    verdict = replace(verdict, section=diagnosis.variant, team=diagnosis.team, cause=diagnosis.cause)
    if traits_of(diagnosis.team).is_seated_by_user:
        return replace(verdict, sentences=[*verdict.sentences, *member_in_words(diagnosis, summary.names)])
    if diagnosis.repeated:
        return agent_verdict(diagnosis, diagnosis.repeated)
    sentences = [*verdict.sentences, *not_measurable_in_words(diagnosis.not_measurable)]
    if diagnosis.outcome == "unplaced" and "solo-full" not in summary.shape(diagnosis.env).bases:
        sentences.append("A `solo` in the system file would tell hard tasks from bad teamwork.")
    verdict = replace(verdict, subject=diagnosis.env, sentences=sentences)
    if diagnosis.seat is not None:
        return replace(verdict, headline=f"{verdict.headline} The seat to mend is {diagnosis.seat}.")
    return verdict


def _gap_verdicts(summary: Summary) -> list[Verdict]:
    verdicts = []
    for variant, results in by_variant(summary.results).items():
        cells, shape = Cells(results), summary.shape(results[0].plan.env)
        for team in cells.teams():
            gap, rungs = team_gap(cells, shape, team), measurable_part(shape, cells).gap
            if gap and gap.interval:
                headline, tone = _gap_headline(gap.interval)
                if rungs == SHORTFALL:
                    headline, tone = f"The program falls {number(gap.interval.mean)} short of a full score.", "open"
                subject = _subject(summary.names, team, variant, variant)
                sentences = _gap_sentences(rungs, gap, instance_word(team))
                sentences += crashes_in_words([cell for cell in cells.whole if cell.label == rungs.below])
                verdicts.append(Verdict(subject, headline, sentences, tone, section=variant, team=team))
    return verdicts if len(verdicts) <= _MOST_VERDICTS else []


def _gap_headline(gap: Interval) -> tuple[str, Tone]:
    if gap.low > 0:
        return f"Working together loses {number(gap.mean)}.", "loss"
    if gap.high < 0:
        return f"Working together gains {number(-gap.mean)}.", "clear"
    return f"No gap is shown: the estimate is {number(gap.mean)}.", "open"


def _gap_sentences(rungs: Loss, gap: Difference, unit: str) -> list[str]:
    sentences = [
        f"That is {rungs.above or 'the ceiling'} minus {rungs.below} on "
        f"{counted(gap.instances, unit)}, with a 95% interval of {span(gap.interval)}."
    ]
    if gap.missing_span:
        worst, best = gap.missing_span
        sentences.append(
            f"With {counted(gap.missing, 'episode')} missing, it could be anywhere from "
            f"{number(worst)} to {number(best)}."
        )
    return sentences


def _diagnosis_verdict(diagnosis: Diagnosis, names: Names) -> Verdict:
    """Answer in order: does the team lose against one agent, to what, and what mends it."""
    headline, tone = _headline(diagnosis)
    if diagnosis.limit == "stopped":
        headline = _stopped_headline(diagnosis, headline)
    sentences = [*_gap_in_words(diagnosis, names), _crashes_in_words(diagnosis)]
    sentences += [*_losses_in_words(diagnosis), *_open_ends(diagnosis)]
    sentences += control_in_words(diagnosis.control, instance_word(diagnosis.team))
    has_loss = diagnosis.cause or diagnosis.team_loss == "shown" or diagnosis.outcome in ("spread", "unplaced")
    fix = _fix_in_words(diagnosis) if has_loss else ""
    if diagnosis.limit and (limit := LIMITS[diagnosis.limit]) in sentences:
        fix = fix.removesuffix(limit).strip()
    subject = f"{names(diagnosis.team)} on {diagnosis.variant}"
    return Verdict(subject, headline, [each for each in sentences if each], tone, fix, diagnosis.carry or "")


def _headline(diagnosis: Diagnosis) -> tuple[str, Tone]:
    gap = number(diagnosis.gap.mean)
    if diagnosis.cause:
        cause = f"The cause is {diagnosis.cause}: a loss of {number(diagnosis.losses[diagnosis.cause].mean)}."
        if _fails_alone(diagnosis):
            # A game with no solo form has only rungs on which the teamwork is done for the agents.
            how = "at the task itself" if diagnosis.alone is None else "alone"
            return f"It fails {how}. {cause}", "loss"
        if diagnosis.team_loss == "open":
            return f"Too few to tell whether the team loses. So far it shows only {diagnosis.cause}.", "open"
        if diagnosis.team_loss == "none":
            return f"{_little_loss(diagnosis)} {cause}", "loss"
        if diagnosis.alone is not None and (diagnosis.gap.low or 0) > 0:
            return f"The team loses {gap} against one agent. {cause}", "loss"
        return cause, "loss"
    if diagnosis.outcome == "missing" and diagnosis.team_loss == "shown":
        return "The team loses. Too many episodes have no score to tell to what.", "loss"
    if diagnosis.outcome == "too-small" and diagnosis.team_loss == "none":
        return f"{_little_loss(diagnosis)} Too few to tell whether it falls short on the task itself.", "open"
    if diagnosis.outcome == "unplaced" and diagnosis.team_loss != "shown":
        return f"The program falls {gap} short of a full score. The ladder does not show why.", "loss"
    if diagnosis.outcome == "unplaced" and diagnosis.not_measurable.keys() & diagnosis.losses.keys():
        return f"The team loses {gap}. To what could not be measured.", "loss"
    headlines: dict[str, tuple[str, Tone]] = {
        "no-gap": ("No gap.", "clear"),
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
        return f"No loss to teamwork on the ladder reaches {NEGLIGIBLE:.2f}."
    return f"The team loses less than {NEGLIGIBLE:.2f} against one agent."


def _fails_alone(diagnosis: Diagnosis) -> bool:
    return any(not each.measurable and name not in diagnosis.not_measurable for name, each in diagnosis.losses.items())


def _crashes_in_words(diagnosis: Diagnosis) -> str:
    if not diagnosis.crashes:
        return ""
    tasks = counted(sum(diagnosis.crashes.values()), "task")
    return f"The program gave no answer in {tasks}, for a score of 0. {failures_in_words(diagnosis.crashes)}"


def _gap_in_words(diagnosis: Diagnosis, names: Names) -> Iterator[str]:
    if diagnosis.together is None:
        return
    gap, sample = with_span(diagnosis.gap.interval()), counted(diagnosis.gap.instances, instance_word(diagnosis.team))
    if diagnosis.alone is None:
        yield f"The team scores {number(diagnosis.together)}, which is {gap} below the ceiling, on {sample}."
        return
    who = traits_of(diagnosis.team).lone_agent
    if diagnosis.best_member:
        who = f"Its best member, {names.agent(diagnosis.best_member)},"
    yield f"{who} scores {number(diagnosis.alone)} alone. The team scores {number(diagnosis.together)}."
    yield f"The gap is {gap}, on {sample}."


def _losses_in_words(diagnosis: Diagnosis) -> Iterator[str]:
    # Format 1 stored only the largest.
    for name in dict.fromkeys([*filter(None, [diagnosis.cause]), *diagnosis.causes]):
        verb = "is" if name == diagnosis.cause else "is also shown, at"
        yield f"The loss to {name} {verb} {with_span(diagnosis.losses[name].interval())}."
        yield MEANINGS.get(name, "")
    if _fails_alone(diagnosis):
        yield "So little is left that the other losses are not measurable."
    elif diagnosis.not_measurable.keys() & diagnosis.losses.keys():
        return
    elif diagnosis.team_loss == "none" or diagnosis.outcome in ("no-gap", "spread"):
        yield f"Each of the team's losses is under {NEGLIGIBLE:.2f}."


def _open_ends(diagnosis: Diagnosis) -> Iterator[str]:
    """Say what is not known yet, and what it would take."""
    is_open = diagnosis.team_loss == "open" and not _fails_alone(diagnosis)
    if not is_open and diagnosis.outcome not in ("unplaced", "missing", "too-small"):
        return
    if diagnosis.outcome == "missing":
        yield "The missing episodes could overturn the answer. The warnings say why they are missing."
    elif not diagnosis.instances and diagnosis.limit == "stopped":
        yield "It finished no round."
    elif not diagnosis.instances:
        yield f"It finished no round. A clear answer takes about 12 to 90 {instance_word(diagnosis.team)}s."
    elif diagnosis.team_loss not in ("shown", "none") and diagnosis.outcome != "unplaced":
        yield f"That is not the same as no gap: {_what_could_be_lost(diagnosis.gap)}."
    if diagnosis.more_instances:
        yield f"About {diagnosis.more_instances:,} more would settle it."
    yield LIMITS[diagnosis.limit].format(unit=instance_word(diagnosis.team))


def _what_could_be_lost(gap: Amount) -> str:
    if gap.high is None or gap.missing:
        return "episodes with no score could hide a loss"
    if gap.high < NEGLIGIBLE:
        return "a gain on one rung could hide a loss on another"
    return f"the team could be losing as much as {number(gap.high)}"


def _fix_in_words(diagnosis: Diagnosis) -> str:
    unit = instance_word(diagnosis.team)
    trial, limit = diagnosis.confirmation, LIMITS[diagnosis.limit].format(unit=unit)
    if trial:
        gain, fresh = trial.gain.interval(), counted(trial.gain.instances, f"fresh {unit}")
        if diagnosis.fix:
            about = trial.about.rstrip(".")
            scores = ""
            if trial.score is not None:
                scores = (
                    f", where the team scores {number(trial.score)} with it and {number(trial.plain_score)} without"
                )
            return f"The fix is {trial.fix}: {about}. It wins back {with_span(gain)}, confirmed on {fresh}{scores}."
        rank = "was the last to be tried afresh" if len(diagnosis.attempts) > 1 else "looked best"
        return f"No fix is confirmed. {trial.fix} {rank}, and gained {with_span(gain)} on {fresh}. {limit}".strip()
    if picked := pick(diagnosis.tried):
        return f"No fix is confirmed. {picked.fix} looked best, and was not tried afresh. {limit}".strip()
    played = [each for each in diagnosis.tried if each.gain.measurable]
    unscored = [each.fix for each in played if each.gain.missing >= max(each.gain.instances, 1)]
    if unscored:
        return f"No fix is confirmed. Too many episodes have no score to judge {', '.join(unscored)}. {limit}".strip()
    if played:
        tried, sample = ", ".join(each.fix for each in played), counted(diagnosis.screened, unit)
        return f"No fix looked promising on {sample}. Tried: {tried}. {limit}".strip()
    if diagnosis.tried:
        return "No fix could be measured."
    return f"No fix was tried. {limit or 'This environment has none.'}"
