"""The preview of a procedure, which chooses its episodes as it goes: what its limit on calls may cost, and can show."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace

from teamgap.api.runs import open_store
from teamgap.core.errors import InputError
from teamgap.core.plan import Plan
from teamgap.cost.pilot import Pilot
from teamgap.cost.preview import Allotment, Preview, preview_of
from teamgap.engine.session import Session
from teamgap.experiment.subject import Subject
from teamgap.stats.power import USUAL_NOISE, Outlook
from teamgap.stats.shape import Shape
from teamgap.stats.workflows.reading import tail_for
from teamgap.targets.target import AnyTarget
from teamgap.workflows.diagnose.forecast import reach_of
from teamgap.workflows.diagnose.procedure import ladder_plays
from teamgap.workflows.diagnose.search_forecast import ProgramForecast


@dataclass(frozen=True)
class Scope:
    """What one team's procedure may play."""

    target: AnyTarget
    subject: Subject
    most_calls: int
    first_instances: int
    """The size of its first round."""
    climbs_ladder: bool = False
    """If not, it plays only the plain team and changes to it."""
    fixes: Sequence[Plan] = ()

    @property
    def conditions(self) -> Sequence[str]:
        return self.subject.env.ladder if self.climbs_ladder else [self.subject.plain]


def preview_procedures(session: Session, title: str, scopes: Sequence[Scope]) -> Preview:
    setup, named = session.setup, session.options.pilot
    with ExitStack() as stack:
        given = Pilot(stack.enter_context(open_store(named))) if named else None
        pilots = [given or scope.target.own_pilot() for scope in scopes]
        allotments = list(map(_allotment, scopes, pilots))
    unknown = [each.variant for each in allotments if each.first_round is None]
    if given and unknown:
        raise InputError(
            f"the pilot {given.folder} holds no finished task of {unknown[0]}; "
            "play one with `teamgap run SYSTEM.yaml -n 3`"
        )
    plans = [
        plan for each in scopes for plan in (*each.subject.plans([each.subject.first], each.conditions), *each.fixes)
    ]
    preview = preview_of(setup, session.options.budget, map(setup.new_job, plans), None if unknown else pilots[0])
    return replace(preview, title=title, allotments=allotments)


def _allotment(scope: Scope, pilot: Pilot | None) -> Allotment:
    subject, most_calls = scope.subject, scope.most_calls
    rate = scope.target.rate(subject, scope.conditions, scope.fixes, pilot)
    if rate is None:
        return Allotment(subject.variant, subject.team, most_calls)
    approach = scope.target.approach
    plays = ladder_plays(subject.available, approach) if scope.climbs_ladder else subject.available
    first = min(scope.first_instances, plays or scope.first_instances)
    fewest, most = (min(round(first * calls), most_calls) for calls in rate.calls)
    low, high = (most_calls * dollars for dollars in rate.dollars_a_call)
    allotment = Allotment(subject.variant, subject.team, most_calls, (fewest, most), (low, high), rate.unpriced)
    if not scope.climbs_ladder:
        return allotment
    shape = Shape.of(subject.env)
    noise = pilot.noise(subject.variant, shape, subject.team) if pilot else None
    outlook = Outlook(
        tail_for(shape, subject.team),
        USUAL_NOISE if noise is None else noise,
        rate.calls,
        rate.dollars,
        subject.available,
    )
    shares = [replace(share, low=most_calls * share.low, high=most_calls * share.high) for share in rate.shares]
    allotment = replace(allotment, shares=shares, outlook=outlook, reach=reach_of(outlook, approach, most_calls))
    if not approach.replay_leads:
        return allotment
    plain = scope.target.rate(subject, [subject.plain], (), pilot)
    assert plain and subject.available
    forecast = ProgramForecast(approach, subject.available, plain.calls[1], rate.calls[1])
    return replace(allotment, search=forecast.reach(most_calls))
