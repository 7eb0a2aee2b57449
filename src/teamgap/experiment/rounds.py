"""The one loop that runs every adaptive procedure.

A procedure is a generator. It yields a round of plans, gets their results, and in the end returns its answer.
Each round may depend only on the results before it. So the same command, on the same folder, takes the same path
through what is stored, and then goes on.
"""

from collections.abc import Generator, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Generic, TypeVar

from teamgap.core.events import Reply
from teamgap.core.plan import Plan
from teamgap.core.results import Result
from teamgap.cost.preview import Preview
from teamgap.engine.progress import Activity
from teamgap.engine.session import Session
from teamgap.planning.jobs import Allowance, Job, SideCall

T = TypeVar("T")


@dataclass(frozen=True)
class Round:
    about: str
    """What is done, in plain words, for the display of progress. It stays the same while a sample grows."""
    stage: str
    """It is stored with each new episode."""
    plans: Sequence[Plan] = ()
    calls: Sequence[SideCall] = ()
    most_calls: int | None = None
    """The most calls that its episodes may hold in all, with those that are stored."""
    allowance: Allowance | None = None
    """A wider limit that each new call counts against."""
    size: str = ""
    """How far the sample reaches with this round, as in `18 tasks`."""

    @property
    def activity(self) -> Activity:
        if not self.plans:
            return Activity(self.about, self.size)
        return Activity(self.about, self.size, self.plans[-1].env, self.plans[-1].studied_team)


@dataclass(frozen=True)
class Played:
    """What came of a round, in the order of its plans and calls."""

    results: Sequence[Result]
    replies: Sequence[Reply | None]
    new_calls: int
    """The calls of its episodes that were not stored before."""
    halted: bool
    """The budget is spent or a model has stopped, so nothing more can be played."""


Procedure = Generator[Round, Played, T]


class CutShort(Exception):
    """A limit, the budget or an outage left a round unfinished."""


@dataclass(frozen=True)
class Outcomes(Generic[T]):
    answers: list[T]
    """What each procedure returned."""
    jobs: list[Job]
    """The jobs that were tried, without those that a limit on calls cut short."""


def run_procedures(session: Session, procedures: Sequence[Procedure[T]], preview: Preview | None) -> Outcomes[T]:
    """Run procedures to their ends. They take their rounds together, so that they share a budget fairly."""
    answers: dict[int, T] = {}
    tried: dict[str, Job] = {}
    played: dict[int, Played | None] = dict.fromkeys(range(len(procedures)))
    unannounced = preview
    while True:
        rounds = {}
        for place, last in played.items():
            try:
                rounds[place] = next(procedures[place]) if last is None else procedures[place].send(last)
            except StopIteration as end:
                answers[place] = end.value
        if not rounds:
            break
        played = dict(zip(rounds, _play(session, list(rounds.values()), tried, unannounced), strict=True))
        unannounced = None
    ended = [job for job in tried.values() if session.store.result(job.plan.id, detail=False).status != "pending"]
    return Outcomes([answers[place] for place in range(len(procedures))], ended)


def _play(session: Session, rounds: Sequence[Round], tried: dict[str, Job], preview: Preview | None) -> list[Played]:
    """Play one round of each procedure."""
    stored = [_stored_calls(session, each.plans) for each in rounds]
    jobs, activities = [], []
    for each, calls in zip(rounds, stored, strict=True):
        session.claim(each.plans, each.stage)
        if own := _jobs(session, each, calls, tried):
            jobs += own
            activities.append(each.activity)

    def announce() -> None:
        if preview:
            session.options.watcher.planned(preview)

    if jobs or preview:
        session.play(jobs, announce, activities)
    played = []
    for each, before in zip(rounds, stored, strict=True):
        replies = [session.ask(call, each.activity, each.allowance) for call in each.calls]
        results = [session.store.result(plan.id, detail=False) for plan in each.plans]
        new_calls = sum(result.calls for result in results) - before
        played.append(Played(results, replies, new_calls, bool(session.stops)))
    return played


def _jobs(session: Session, round_: Round, stored_calls: int, tried: dict[str, Job]) -> list[Job]:
    """Return what is left to do in a round. What failed once in this command is not tried again by it."""
    allowance = round_.allowance
    if round_.most_calls is not None:
        allowance = Allowance(round_.most_calls - stored_calls, allowance)
    untried = {plan.id: plan for plan in round_.plans if plan.id not in tried}
    jobs = [replace(job, allowance=allowance, stage=round_.stage) for job in session.setup.jobs(untried.values())]
    tried |= {job.plan.id: job for job in jobs}
    return jobs


def _stored_calls(session: Session, plans: Iterable[Plan]) -> int:
    store = session.setup.store
    if store is None:
        return 0
    return sum(store.result(plan.id, detail=False).calls for plan in plans if store.number(plan.id))
