"""A methods paragraph, written from what a run stores and not from what its study asked for."""

from collections import Counter
from collections.abc import Iterator

from teamgap.core.grades import READER
from teamgap.core.plan import fingerprint
from teamgap.core.stored_programs.names import SCORERS
from teamgap.core.traits import instance_word
from teamgap.core.wording import counted
from teamgap.exports.methods_agents import agent_sentences
from teamgap.exports.methods_design import design_sentences
from teamgap.exports.methods_judges import audit_sentences
from teamgap.reporting.archive import damage, summarise
from teamgap.reporting.provenance import listed, period, software
from teamgap.reporting.summary import Summary
from teamgap.stats.workflows.agents import ORDINARY
from teamgap.stats.workflows.diagnosis import NEGLIGIBLE, Diagnosis
from teamgap.store.reader import Store

_MISSING = {
    "unmeasurable": "were played under a control or a fix that could not be measured",
    "ungraded": "could not be graded",
    "refused": "ended in a provider's refusal",
    "overflow": "overflowed a model's context",
    "error": "ended in an error",
    "pending": "had not finished",
}


def methods(store: Store, judge: str | None = None, has_t_intervals: bool = False) -> str:
    """Return the paragraph, for the grades of the run's own judge or of `judge`.

    With `has_t_intervals` it goes with a paper's tables, and otherwise with the report's.
    """
    summary, uses = summarise(store, judge, detail=False), store.agent_uses()
    times = [time for use in uses for time in (use.first, use.last) if time]
    opening = f"We used {software(store.metadata)}"
    sentences = [f"{opening}, {period(times)}." if times else f"{opening}."]
    sentences += design_sentences(store, summary)
    sentences += agent_sentences(store, summary, [use for use in uses if use.role == "player"])
    sentences += [_grading(summary), *_scorers(store)]
    graders = {result.grader for result in summary.played}
    others = [use for use in uses if use.role == "adviser" or (use.role == "judge" and use.author in graders)]
    sentences += [*agent_sentences(store, summary, others), *audit_sentences(store, summary)]
    sentences += [
        *_procedures(store, summary),
        *_statistics(summary, has_t_intervals),
        *_missing(summary),
        *damage(store),
    ]
    return " ".join(filter(None, sentences))


def _grading(summary: Summary) -> str:
    graders = Counter(result.grader for result in summary.played if result.status == "scored")
    ways = []
    for grader, count in graders.items():
        way = "by rule" if grader == READER else f"with {grader.partition(',')[0]} as the judge"
        ways.append(way if len(graders) == 1 else f"{way} ({count:,})")
    return f"Episodes were scored {listed(ways)}." if ways else ""


def _scorers(store: Store) -> Iterator[str]:
    """Name each program's scorer, of which a run stores a hash. A judge is named with the grading."""
    known = {fingerprint(name): name for name in SCORERS}
    for program, parts in store.metadata.definitions.items():
        if "score" not in parts:
            continue
        name = known.get(parts["score"])
        if name is None:
            yield f"The scorer of {program} was a Python function of our own."
        elif name != "judge":
            yield f"The scorer of {program} was teamgap's rule '{name}'."


def _control(summary: Summary) -> Iterator[str]:
    ways = [f"scored one agent's commonest answer among {vote.votes}" for vote in summary.votes]
    for control in (each.control for each in summary.diagnoses):
        if control is None or control.vote is None or control.score is None:
            continue
        if control.always_same:
            again = counted(control.vote.asked_again, "instance")
            ways.append(f"scored one agent's first answer, as it repeated every answer when asked again on {again}")
        else:
            ways.append(f"scored one agent's commonest answer among {control.vote.votes}")
    games = counted(len(summary.extra_votes), "further episode")
    if ways:
        yield f"The control solo-vote {', or '.join(dict.fromkeys(ways))}. It took {games}."
    elif summary.extra_votes:
        yield f"The control solo-vote took {games}, and was not finished."


def _agent_search(diagnosis: Diagnosis) -> Iterator[str]:
    if diagnosis.repeated is None:
        return
    unit, ways = instance_word(diagnosis.team), {each.shown_by for each in diagnosis.seats}
    tasks, plays = counted(diagnosis.repeated.tasks, unit), diagnosis.repeated.plays
    if plays > 1:
        yield (
            f"To find the agent at fault in {diagnosis.env}, the team played {tasks} {plays} times each, and a few "
            "times more where every play was lost."
        )
    if "replay" in ways:
        yield (
            f"Won and lost plays of one {unit} were played on from their replies, to find the reply that decided them, "
            f"and what each {unit} lost against its best play was split among the agents that gave those replies."
        )
    if "swap" in ways:
        yield "One agent's loss is what the team gained, on fresh plays, with another player in its place."


def _procedures(store: Store, summary: Summary) -> Iterator[str]:
    yield from _control(summary)
    yield from dict.fromkeys(sentence for each in summary.diagnoses for sentence in _agent_search(each))
    if confirmed := [each for each in summary.diagnoses if each.fresh_instances]:
        unit = instance_word(*(each.team for each in confirmed))
        tested = counted(sum(len(each.fresh_instances) for each in confirmed), unit)
        fixes = [attempt.fix for each in confirmed for attempt in each.attempts]
        fixes += [each.confirmation.fix for each in confirmed if each.confirmation]
        names, verb = listed(dict.fromkeys(fixes)), "was" if len(set(fixes)) == 1 else "were"
        yield f"Fixes were screened first, and {names} {verb} then tested on fresh plays of {tested}."
    if summary.searched:
        episodes = counted(len(summary.searched), "further episode")
        yield f"A search for a better or cheaper team took {episodes}, which enter no other mean."
    if len(summary.played) > len(summary.results):
        yield f"That makes {counted(len(summary.played), 'episode')} in all."
    if continuations := store.continuation_count():
        episodes = counted(continuations, "continuation")
        yield f"To find where episodes were lost, {episodes} were played from chosen points; they enter no other mean."


def _statistics(summary: Summary, has_t_intervals: bool) -> Iterator[str]:
    if not any(result.status == "scored" for result in summary.results):
        return
    yield (
        "The unit of analysis is the instance: repeats are averaged first, and differences between conditions are "
        "paired by instance."
    )
    if has_t_intervals:
        yield "Means and differences have ordinary 95% t intervals, with no correction for their number."
    else:
        yield (
            "Mean scores have 95% intervals from a Bayesian bootstrap, approximated by the beta distribution with the "
            "same two moments, with half an observation added at each end of the scale."
        )
    if summary.diagnoses:
        unit = instance_word(*(each.team for each in summary.diagnoses))
        yield (
            f"The diagnosis of {listed(each.env for each in summary.diagnoses)} chose its number of {unit}s "
            "sequentially, so its ladder's losses and its confirmed gains have t intervals at levels that allow for "
            "every look at the data. The other intervals do not."
        )
        if any(each.seats for each in summary.diagnoses):
            yield (
                f"An agent's loss has a t interval over {unit}s. It counts as shown if it is {NEGLIGIBLE:.2f} or more, "
                f"and the interval lies above {ORDINARY:.2f}."
            )
    elif summary.sized_by_diagnosis:
        yield "The number of instances was chosen sequentially, which these intervals do not allow for."
    if not (has_t_intervals or summary.only_diagnosed) and len({result.plan.label for result in summary.results}) > 1:
        yield (
            "Differences have intervals of the same bootstrap, with Bonferroni's correction among a team's losses, "
            "and among fixes."
        )


def _missing(summary: Summary) -> Iterator[str]:
    played = summary.played
    statuses = Counter(result.status for result in played if result.status != "scored")
    if statuses:
        causes = listed(f"{count:,} {_MISSING[status]}" for status, count in statuses.items())
        yield f"Of {counted(len(played), 'episode')}, {causes}. Episodes with no score are left out of every mean."
    else:
        yield "Every episode was scored."
    if cut_off := sum(result.play.cut_off for result in played):
        calls = sum(result.play.calls for result in played)
        yield f"A limit on length cut off {cut_off:,} of {calls:,} replies, which were played as they were."
    if lost := sum(1 for result in played if result.play.context_lost):
        yield f"In {counted(lost, 'episode')} the server may have dropped early turns."
