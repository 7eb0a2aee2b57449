"""Refuses a condition that names a seat which a user's program does not have."""

from collections.abc import Sequence
from dataclasses import replace

from teamgap.core.errors import InputError
from teamgap.core.fixes.interventions import named_agents
from teamgap.core.plan import Plan
from teamgap.cost.preview import preview_plans
from teamgap.engine.session import Session
from teamgap.experiment.sampling import FIRST_LOOK


def find_seats(session: Session, plans: Sequence[Plan]) -> None:
    """Play the team's first tasks if the plans name a seat that has not been seen, and refuse one that stays unseen."""
    setup, options = session.setup, session.options
    if options.dry_run or options.pilot or not _unseen(session, plans):
        return
    jobs = setup.jobs([plan for plan in plans if plan.label == "team"][:FIRST_LOOK])
    preview = preview_plans(setup, options.budget, [job.plan for job in jobs], jobs)
    if jobs:
        session.play(jobs, lambda: options.watcher.planned(replace(preview, title="First, to find the agents")))
    if not session.stops:
        check_seats(session, plans)


def check_seats(session: Session, plans: Sequence[Plan]) -> None:
    for plan, seat in _unseen(session, plans):
        if names := session.setup.metadata.seat_names(plan.env):
            raise InputError(
                f"{plan.condition} names the seat {seat}, but the seats of {plan.env} are: {', '.join(names)}. "
                "If it plays only in later tasks, name it under `seats` in the system file. "
                f"The tasks played so far are kept in {session.setup.folder}"
            )


def _unseen(session: Session, plans: Sequence[Plan]) -> list[tuple[Plan, str]]:
    """Return the seats that conditions name and no stored call has, each with a plan that names it."""
    samples = {(plan.env, plan.condition): plan for plan in plans}
    return [
        (plan, seat)
        for plan in samples.values()
        for seat in sorted(named_agents(plan))
        if seat not in session.setup.metadata.seat_names(plan.env)
    ]
