"""A game as a target. Its seats are known, and its rules can be rehearsed."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import partial

from teamgap.core.conditions import Condition
from teamgap.core.environment import AnyEnvironment
from teamgap.core.errors import InputError
from teamgap.core.events import Event
from teamgap.core.fixes.built_in import TeamProfile
from teamgap.core.fixes.interventions import AgentId, SwapModel
from teamgap.core.plan import Plan, fingerprint
from teamgap.cost.estimate import Rate, estimate
from teamgap.cost.pilot import Pilot
from teamgap.cost.preview import Preview
from teamgap.experiment.sampling import Account
from teamgap.experiment.screening import Candidate
from teamgap.experiment.subject import Subject
from teamgap.models.pricing.prices import Price
from teamgap.models.scripted import script
from teamgap.models.spec import is_scripted
from teamgap.planning.cuts import reply_turns
from teamgap.planning.planner import forks
from teamgap.stats.workflows.seating import Downgrade
from teamgap.targets.target import COUNTED_IN_TOKENS, Approach, Target, as_candidates

RELAY_ROUNDS = (1, 2)
"""A relay hands over after every seat has had this many turns."""


class GameTarget(Target[AnyEnvironment]):
    approach = Approach(replay_leads=False, kept_from_the_ladder=0.1, search_share=0.5, ladder_passes=3)

    def check_replay(self, what: str) -> None:
        """Rules do no I/O, so they can always be played again."""

    def model_named(self, name: str) -> str:
        label = self.setup.cast.agent(name)
        self.setup.settle_judge([label])
        if is_scripted(label):
            script(self.setup.cast.specs[label], self.env)
        return label

    def survey(self, subject: Subject, account: Account, preview: Callable[[], Preview]) -> TeamProfile:
        return TeamProfile(range(len(subject.team)))

    def check_fixes(self, subject: Subject, team: TeamProfile, strong: str | None) -> None:
        plans = (plan for each in _candidates(subject, strong) for plan in each.plans(subject.samples[0]))
        self.session.check_agents((plan.env, agent) for plan in plans for agent in plan.team)

    def candidates(self, subject: Subject, team: TeamProfile, strong: str | None) -> list[Candidate]:
        return _candidates(subject, strong)

    def may_differ(self, subject: Subject, team: TeamProfile) -> bool:
        return len(set(subject.team)) > 1

    def swaps(self, subject: Subject, team: TeamProfile, strong: str | None) -> dict[str, Candidate]:
        """With no strong agent, a member's seats go to the next member."""
        members, swaps = list(dict.fromkeys(subject.team)), {}
        for number, member in enumerate(members):
            other = subject.spelling(strong or members[(number + 1) % len(members)])
            changes = tuple(SwapModel(seat, other) for seat, each in enumerate(subject.team) if each == member)
            fix = Condition(f"{other} plays in place of {member}", interventions=changes)
            name = f"swap-{fingerprint([member, other])[:6]}"
            (swaps[member],) = as_candidates(subject, {subject.add_fix(name, fix): fix})
        return swaps

    def member(self, plan: Plan, seat: int) -> str:
        return plan.team[seat]

    def seat_of(self, subject: Subject, member: str) -> AgentId:
        return subject.team.index(member)

    def downgrades(self, subject: Subject, agents: Sequence[AgentId], models: Sequence[str]) -> list[Downgrade]:
        self.session.check_agents((self.env.name, model) for model in models)
        team, downgrades = subject.team, []
        for model in models:
            seats = [seat for seat, present in enumerate(team) if present != model]
            downgrades += [Downgrade(seat=str(seat), model=model) for seat in seats]
            if seats:
                downgrades += [Downgrade(model=model, after=rounds * len(team)) for rounds in RELAY_ROUNDS]
        return downgrades

    def own_pilot(self) -> Pilot | None:
        return None

    def fixes_to_price(self, subject: Subject, strong: str | None) -> list[Plan]:
        plans = (plan for fix in _candidates(subject, strong) for plan in fix.plans(subject.samples[0]))
        return [plan for plan in plans if not plan.parent]

    def rate(self, subject: Subject, conditions: Sequence[str], fixes: Sequence[Plan], pilot: Pilot | None) -> Rate:
        setup = self.setup
        usual = [setup.new_job(plan) for plan in subject.plans([subject.first], conditions)]
        # Only a fix that brings in another agent can change the cost of a call by much.
        dearer = [setup.new_job(plan) for plan in fixes if plan.team != subject.team]
        if pilot:
            with_dearer = [*usual, *filter(pilot.covers, dearer)]
            return Rate.between(*(pilot.estimate(setup, jobs, only_the_mean=True) for jobs in (usual, with_dearer)))
        # A user's template that cannot be filled in must fail before the ladder is paid for.
        estimate(setup, [setup.new_job(plan) for plan in fixes if plan.prompts])
        rehearsed = estimate(setup, usual)
        return Rate.between(rehearsed, estimate(setup, [*usual, *dearer]) if dearer else rehearsed)

    def usual_calls(self, subject: Subject) -> float:
        return estimate(self.setup, [self.setup.new_job(plan) for plan in subject.samples]).high.all_calls

    def check_cheaper(self, subject: Subject, models: Sequence[str]) -> list[str]:
        prices = {label: Price(self.setup.cast.specs[label]) for label in [*subject.team, *models]}
        if unknown := [label for label, price in prices.items() if not price.known]:
            return [f"the price of {unknown[0]} is unknown, {COUNTED_IN_TOKENS}; add ,price=INPUT/OUTPUT to it"]
        if all(prices[label].free for label in subject.team):
            return [f"{subject.team[0]} costs nothing, {COUNTED_IN_TOKENS}; add ,price=INPUT/OUTPUT to each agent"]
        return []

    def check_fork(self, parent: Plan, reseated: Collection[int]) -> None:
        if outside := [seat for seat in reseated if not 0 <= seat < len(parent.team)]:
            raise InputError(f"there is no seat {outside[0]}: {parent.env} has seats 0 to {len(parent.team) - 1}")

    def own_replies(self, fork: Plan, log: Mapping[int, Event]) -> list[int]:
        own = [index for index, turn in reply_turns(log).items() if index >= fork.cut_event and turn >= fork.cut]
        return own if fork.rewritten is None else own[1:]

    def agent_id(self, seat: int) -> AgentId:
        return seat

    def agent_title(self, seat: int) -> str:
        return self.env.seat_name(seat)


def _candidates(subject: Subject, strong: str | None) -> list[Candidate]:
    """Return the team's fixes and, with a `strong` agent, relays that it opens."""
    candidates = as_candidates(subject, subject.fixes())
    if strong is None or strong == subject.team[0]:
        return candidates
    for rounds in RELAY_ROUNDS:
        cut = len(subject.team) * rounds
        about = f"{strong} holds seat 0 for the first {cut} turns"
        carry = (
            f"Let {strong} play the first agent for the team's first {cut} turns. Then hand that agent's "
            f"history to {subject.team[0]}, as if it had written it."
        )
        candidates.append(Candidate(f"{subject.plain}+relay@{cut}", about, carry, partial(_relay, strong, cut), seat=0))
    return candidates


def _relay(strong: str, cut: int, plain: Plan) -> list[Plan]:
    """Return a game that the strong agent leads, and its hand-off to the plain team."""
    led = replace(plain, team=(strong, *plain.team[1:]))
    return [led, forks(led, cut, plain.team)[0]]
