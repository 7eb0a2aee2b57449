"""One team's diagnosis in one environment: why it loses, which agent loses it, and what mends that."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from statistics import fmean

from teamgap.core.fixes.built_in import TeamProfile, Weakness
from teamgap.experiment.plays import from_the_start
from teamgap.experiment.rounds import Procedure
from teamgap.experiment.sampling import Account, Sample
from teamgap.experiment.screening import MOST_SCREENED, Trials
from teamgap.experiment.subject import Subject
from teamgap.experiment.vote import control_of
from teamgap.stats.cells import Cell
from teamgap.stats.measurable import not_measurable
from teamgap.stats.sequential import Looks
from teamgap.stats.shape import Shape
from teamgap.stats.vote import AnswerOf
from teamgap.stats.workflows.diagnosis import NEGLIGIBLE, Amount, Diagnosis, Repeats
from teamgap.stats.workflows.reading import Ladder
from teamgap.targets.continuations import LogOf
from teamgap.targets.target import AnyTarget, Approach
from teamgap.workflows.diagnose.agents import REPEAT, SWAP, AgentSearch
from teamgap.workflows.diagnose.patterns import deciding_requests
from teamgap.workflows.diagnose.stage import Stage

STAGES = ("diagnosis", "ladder", REPEAT, SWAP, "screening", "confirmation", "control")
"""Format 1 told only whether an episode belonged to a diagnosis."""
_FEW_INSTANCES = 30
_KEPT_FROM_THE_FIRST_LOOK = 0.1
_GAP_IN_SIGHT = 0.075
_KEPT_FROM_A_RIVAL = 0.6
"""The share of the calls that is left for fixes where a cause is shown and another loss might still be."""


@dataclass(frozen=True)
class Inquiry:
    """What one team's diagnosis starts from."""

    target: AnyTarget
    subject: Subject
    account: Account
    strong: str | None = None
    earlier: Diagnosis | None = None
    """What an earlier command found. This one goes at least as far."""


def diagnosis_of(
    inquiry: Inquiry, team: TeamProfile, log_of: LogOf, answer_of: AnswerOf | None = None
) -> Procedure[Diagnosis]:
    """Diagnose a team. With `answer_of`, which reads a game's answer, the calls that are left go on `solo-vote`."""
    target, subject, account, earlier = inquiry.target, inquiry.subject, inquiry.account, inquiry.earlier
    if earlier and _is_final(earlier, account):
        return earlier
    diagnosis = Diagnosis(env=subject.env.name, team=subject.team, variant=subject.variant)
    earlier = earlier or diagnosis.model_copy()
    # These outlive a command that confirms nothing: their error is spent, and their plays are no longer fresh.
    diagnosis.attempts = earlier.attempts
    diagnosis.fresh_instances = earlier.fresh_instances if earlier.attempts else []

    sample = Sample(account, "ladder", ladder_plays(subject.available, target.approach), _looks_of(earlier))
    ladder = yield from _climb(subject, sample, target.approach)
    diagnosis.limit = sample.limit
    if ladder is None:
        diagnosis.losses = {loss.name: Amount() for loss in subject.env.losses}
    else:
        _note_ladder(diagnosis, ladder, sample, Shape.of(subject.env))
        is_losing = bool(diagnosis.cause or ladder.is_losing)
        places: Sequence[int] = range(min(MOST_SCREENED, subject.available or MOST_SCREENED))
        if ladder.falls_short and target.may_differ(subject, team):
            stage = Stage(account, target.approach.search_share)
            search = AgentSearch(target, subject, stage, log_of, target.swaps(subject, team, inquiry.strong))
            yield from search.run()
            _note_search(diagnosis, search, account)
            team, places = replace(team, weakness=_weakness(diagnosis)), search.losing_places or places
            is_losing = is_losing or bool(search.named) or (diagnosis.never_won_loss or 0) >= NEGLIGIBLE
        if is_losing and (candidates := target.candidates(subject, team, inquiry.strong)):
            trials = Trials(subject, account, earlier, places)
            yield from trials.run(candidates)
            _note_trials(diagnosis, trials)
    # Only the user's own one agent can stand for what the team's cost would buy.
    if answer_of and ladder and (ladder.shape.solo or not ladder.shape.is_partial):
        diagnosis.control = yield from control_of(
            subject.env, subject.team, sample.cells, account, answer_of, earlier.control
        )
        if diagnosis.control.outcome == "not-played" and earlier.control:
            diagnosis.control = earlier.control
    diagnosis.episodes, diagnosis.calls, diagnosis.cost = account.episodes, account.calls, account.cost
    return diagnosis


def ladder_plays(available: int | None, approach: Approach) -> int | None:
    """Return the most plays of each rung. A small file is gone through several times."""
    if available is None or available >= _FEW_INSTANCES:
        return available
    return available * approach.ladder_passes


def _is_final(earlier: Diagnosis, account: Account) -> bool:
    """Whether an earlier answer stands: it took more calls than are allowed now, or its path cannot be taken again."""
    if account.most_calls < earlier.calls:
        return True
    is_format_1 = bool(earlier.instances) and not earlier.looks.sizes
    return is_format_1 and (earlier.limit is None or account.most_calls == earlier.calls)


def _looks_of(earlier: Diagnosis) -> Looks:
    """Return the ladder's earlier looks. Format 1 stored only the last."""
    if earlier.instances and not earlier.looks.sizes:
        return Looks(sizes=(earlier.instances,))
    return earlier.looks


def _climb(subject: Subject, sample: Sample, approach: Approach) -> Procedure[Ladder | None]:
    """Play the ladder look by look. A rung is left out once the losses on both sides of it are settled."""
    kept_for_fixes = sample.account.most_calls * approach.kept_from_the_ladder
    keep = sample.account.most_calls * _KEPT_FROM_THE_FIRST_LOOK
    shape, rungs = Shape.of(subject.env), subject.env.ladder
    has_solo = any(rung in shape.solo for rung in rungs)
    about = "comparing the team with one agent" if has_solo else "scoring the team"
    ladder = None
    while (yield from sample.grow(about, partial(from_the_start, subject, conditions=rungs), keep)):
        ladder = Ladder.of(sample.cells, shape, subject.team, sample.looks)
        if ladder.is_settled:
            keep = max(kept_for_fixes, sample.account.most_calls * _KEPT_FROM_A_RIVAL)
            if not (sample.is_behind or ladder.has_rival):
                break
        elif _is_mostly_missing(ladder) and not sample.is_behind:
            break
        else:
            needed = {rung for loss in ladder.open_losses for rung in (loss.above, loss.below)}
            if ladder.team_loss != "none":
                needed |= {ladder.shape.gap.above, ladder.shape.gap.below, *ladder.shape.solo}
            needed -= not_measurable(shape, sample.cells).keys()
            # A rung can come back: a mixed team's losses change with its best member.
            rungs = [rung for rung in subject.env.ladder if rung in needed]
            # With no gap in sight there will be nothing to mend, so the ladder may have the last calls too.
            gap = ladder.interval(ladder.shape.gap)
            may_show = gap is not None and gap.mean > _GAP_IN_SIGHT and sample.size < sample.looks.horizon
            may_name = approach.replay_leads and ladder.falls_short
            keep = kept_for_fixes if may_show or may_name or ladder.is_losing else 0
    return ladder


def _is_mostly_missing(ladder: Ladder) -> bool:
    is_gappy = any(contrast.missing > ladder.looks.last / 2 for contrast in ladder.contrasts.values())
    return is_gappy and ladder.more_instances() is None


def _note_ladder(diagnosis: Diagnosis, ladder: Ladder, sample: Sample, whole: Shape) -> None:
    shape, cells, team = ladder.shape, sample.cells, diagnosis.team
    diagnosis.outcome, diagnosis.cause = ladder.reading()
    diagnosis.causes, diagnosis.team_loss = [loss.name for loss in ladder.causes], ladder.team_loss
    amounts = ladder.amounts()
    diagnosis.losses = {loss.name: amounts.get(loss.name, Amount(measurable=False)) for loss in whole.losses}
    diagnosis.gap, diagnosis.not_measurable = ladder.amount(shape.gap), not_measurable(whole, cells)
    diagnosis.instances, diagnosis.looks = len({each.plan.instance for each in sample.results}), sample.looks
    if together := cells.get(shape.gap.below, team):
        diagnosis.together, diagnosis.crashes = together.mean_score(), dict(together.failures())
    if shape.solo:
        best = cells.best_alone(team, shape.solo[0])
        diagnosis.alone = _mean(cells.get(shape.solo[0], best))
        diagnosis.best_member = best[0] if len(set(team)) > 1 else None
    if ladder.is_settled:
        diagnosis.limit = None
        return
    diagnosis.more_instances = ladder.more_instances()
    has_missing = any(contrast.missing for contrast in ladder.contrasts.values())
    if diagnosis.outcome == "too-small" and diagnosis.more_instances is None and has_missing:
        diagnosis.outcome = "missing"


def _note_search(diagnosis: Diagnosis, search: AgentSearch, account: Account) -> None:
    scores, diagnosis.seats = search.scores, search.losses
    played = [each for each in search.stage.results.values() if each.stage != SWAP]
    unscored = [each for each in played if each.score is None]
    if played:
        diagnosis.repeated = Repeats(
            tasks=len(scores),
            plays=search.plays_of_each,
            score=fmean([fmean(own[: search.plays_of_each or None]) for own in scores.values()] or [0]),
            is_all_or_nothing=all(score in (0, 1) for own in scores.values() for score in own),
            is_finished=search.is_finished,
            best_swap=search.best_swap,
            unscored=Counter(each.status for each in unscored),
            is_gappy=not scores or len(unscored) > NEGLIGIBLE * len(played),
            left_to_guess=search.left_to_guess,
            unanswered=len(search.unanswered),
        )
    if scores and search.plays_of_each > 1:
        diagnosis.never_won = [task for task, own in scores.items() if max(own) < 1]
        diagnosis.never_won_loss = search.never_won_loss
    if not search.is_finished:
        diagnosis.limit = "stopped" if account.halted else "calls"
    elif search.target.approach.replay_leads and diagnosis.limit != "stopped":
        diagnosis.limit = None  # The ladder had only its share, and the answer does not rest on it.
    if search.named:
        diagnosis.seat = search.target.seat_of(search.subject, search.named)
        own = [pair for pair in search.pairs if pair.credit.agent == search.named]
        diagnosis.examples = deciding_requests(own, diagnosis.seat)
        diagnosis.pattern = diagnosis.examples[0].pattern if diagnosis.examples else None


def _weakness(diagnosis: Diagnosis) -> Weakness | None:
    if diagnosis.seat is None:
        return None
    alike = [each for each in diagnosis.examples if each.pattern == diagnosis.pattern]
    return Weakness(
        diagnosis.seat, diagnosis.pattern, [(each.task, each.won.episode, each.won.event) for each in alike]
    )


def _note_trials(diagnosis: Diagnosis, trials: Trials) -> None:
    diagnosis.tried, diagnosis.screening, diagnosis.screened = trials.tried, trials.screening, trials.screening.last
    diagnosis.confirmation, diagnosis.attempts = trials.confirmation, trials.attempts
    diagnosis.fresh_instances = list(dict.fromkeys([*diagnosis.fresh_instances, *trials.fresh_instances]))
    diagnosis.limit = diagnosis.limit or trials.limit
    diagnosis.not_measurable |= trials.not_measurable
    if fix := trials.confirmed:
        diagnosis.fix, diagnosis.carry = fix.label, fix.carry
        # Where replay could have named an agent and did not, one passed test among several is too little.
        is_beyond_replay = diagnosis.never_won_loss is None or diagnosis.never_won_loss >= NEGLIGIBLE
        if diagnosis.seat is None and (is_beyond_replay or diagnosis.cause):
            diagnosis.seat = fix.seat


def _mean(cell: Cell | None) -> float | None:
    return cell.mean_score() if cell else None
