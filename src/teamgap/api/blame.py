"""`blame`: the message at which an episode was lost."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate

from teamgap.api.runs import PathLike, Run
from teamgap.api.shared.arguments import Agents, agent_names
from teamgap.api.shared.spending import finish, reopen, spending
from teamgap.core.errors import InputError
from teamgap.core.results import CONTINUATION, Result, Spend
from teamgap.cost.preview import Preview, Quote, preview_of
from teamgap.engine.options import DEFAULT_CONCURRENCY, Options
from teamgap.engine.session import Session
from teamgap.experiment.rounds import run_procedures
from teamgap.stats.workflows.drops import TYPICAL_CONTINUATIONS, Draw
from teamgap.store.reader import Store
from teamgap.targets.choosing import target_of
from teamgap.targets.continuations import Case
from teamgap.workflows.blame.procedure import FEWEST_CONTINUATIONS, blame_of

DEFAULT_WORST = 3
DEFAULT_MAX_CONTINUATIONS = 250


@spending
def blame(
    run: Run | PathLike,
    *episodes: str,
    worst: int = DEFAULT_WORST,
    condition: str | None = None,
    max_continuations: int = DEFAULT_MAX_CONTINUATIONS,
    allow: Agents = (),
    concurrency: int = DEFAULT_CONCURRENCY,
    budget: float | None = None,
    dry_run: bool = False,
    report: bool = True,
) -> Run | Preview:
    """Find the message at which each episode was lost, by playing on from its points. `Run.blames()` has the answers.

    Args:
        run: A `Run`, or its folder.
        episodes: Ids, or their starts.
        worst: How many of the lowest-scoring episodes to take, where none is named.
        condition: The condition to take them from. By default `team`, if the run has it.
        max_continuations: The most times that one episode is played on. A larger limit goes on from a smaller one.
        allow: Agents, or environments as `MODULE:NAME`, that the folder names and that you trust.
        concurrency: The most calls at once, for each model.
        budget: The most dollars that the folder may ever spend.
        dry_run: Call no model, write nothing, and return a `Preview`.
        report: Whether to write `report.html` at the end.
    """
    (allowed,) = agent_names(allow)
    if worst < 1:
        raise InputError(f"--worst must be 1 or more, not {worst}")
    most = max_continuations
    if most < FEWEST_CONTINUATIONS:
        raise InputError(f"--max-continuations must be {FEWEST_CONTINUATIONS} or more, not {most}")
    with reopen("blame", run, allowed, Options(concurrency, budget, dry_run, report)) as session:
        store = session.store
        session.setup.settle_judge(())
        cases = [_case(session, result) for result in _chosen(store, episodes, worst, condition)]
        preview = _preview(session, cases, most)
        if dry_run:
            return preview
        procedures = [blame_of(case, most, lambda episode: store.events(episode, prompt_at=-1)) for case in cases]
        outcomes = run_procedures(session, procedures, preview)
        # An episode's new record takes the place of its old one, unless a lower limit has cut it short.
        latest = {each.id: each for each in store.metadata.blames}
        for each in outcomes.answers:
            if each.id not in latest or each.outcome != "too-small" or latest[each.id].outcome == "too-small":
                latest[each.id] = each
        session.writer.update(blames=list(latest.values()))
        return finish(session, outcomes.jobs, outcomes.answers)


def _chosen(store: Store, episodes: Sequence[str], worst: int, condition: str | None) -> list[Result]:
    """Return the episodes that are named, or else the worst of a condition."""
    if episodes:
        return [store.result(each, detail=False) for each in dict.fromkeys(map(store.full_id, episodes))]
    games = [result for result in store.results() if not result.plan.parent]
    conditions = list(dict.fromkeys(result.plan.condition for result in games))
    if condition is None and "team" in conditions:
        condition = "team"
    if condition and condition not in conditions:
        raise InputError(f"{store.folder} has no episode of {condition}; it has: {', '.join(conditions) or 'none'}")
    lost = [
        result
        for result in games
        if condition in (None, result.plan.condition) and result.score is not None and result.score < 1
    ]
    if not lost:
        among = f" of {condition}" if condition else ""
        raise InputError(f"no scored episode{among} in {store.folder} has less than 1, so there is nothing to blame")
    return sorted(lost, key=lambda result: result.score or 0.0)[:worst]


def _case(session: Session, result: Result) -> Case:
    """Check that an episode was lost and can be played on from, and return it."""
    setup, plan = session.setup, result.plan
    if result.stage == CONTINUATION:
        raise InputError(f"episode {plan.id} is a continuation; blame its parent, {plan.parent}")
    if result.score is None:
        raise InputError(f"episode {plan.id} has no score to explain: its status is {result.status}")
    if result.score >= 1:
        raise InputError(f"episode {plan.id} has the full score, so there is nothing to blame")
    target = target_of(session, plan.env)
    target.check_replay("blame")
    case = Case(target, result, result.score, session.store.events(plan.id, prompt_at=-1))
    if not case.steps:
        raise InputError(f"episode {plan.id} has no reply that was played here, so there is no point to play on from")
    for label in plan.team:
        setup.cast.recall(label)
        if setup.cast.specs[label].kind == "human":
            raise InputError(f"a person played in episode {plan.id}, and would have to play it on a hundred times")
    ((grader, _),) = setup.new_job(case.continuation(Draw(0), 0)).gradings
    if grader != result.grader:
        raise InputError(
            f"episode {plan.id} was graded by {result.grader}, and its continuations would be graded by {grader}; "
            "play it again with a new --out"
        )
    return case


def _preview(session: Session, cases: Sequence[Case], most: int) -> Preview:
    jobs = [session.setup.new_job(case.continuation(Draw(0), 0)) for case in cases]
    quotes = [_quote(case, most) for case in cases]
    return replace(preview_of(session.setup, session.options.budget, jobs), title="Blame", quotes=quotes)


def _quote(case: Case, most: int) -> Quote:
    """Return what a search takes, if each continuation costs what the rest of the episode did."""
    replies = (Spend.of(step.reply) for step in reversed(case.steps))
    rests = list(accumulate(replies, initial=case.result.judging))
    whole, summed = rests[-1], sum(rests, Spend())
    typical = min(most, TYPICAL_CONTINUATIONS)
    dollars = None
    if summed.cost is not None and whole.cost is not None:
        dollars = (typical * summed.cost / len(rests), most * whole.cost)
    calls = (round(typical * summed.calls / len(rests)), most * whole.calls)
    return Quote(case.result.plan.id, case.result.plan.variant, case.score, (typical, most), calls, dollars)
