"""A user's program as a target. Only playing it shows its agents and its cost."""

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from statistics import fmean

from teamgap.core.errors import InputError, TeamgapError
from teamgap.core.events import Event, Reply
from teamgap.core.fixes.built_in import BUILT_IN_FIXES, TeamProfile
from teamgap.core.fixes.interventions import AgentId
from teamgap.core.plan import Plan
from teamgap.core.results import Result, Spend
from teamgap.core.stored_programs.names import ONE_CALL, SIMULATED_USER
from teamgap.cost.estimate import Rate
from teamgap.cost.pilot import Pilot
from teamgap.cost.preview import Preview
from teamgap.experiment.rounds import Procedure, run_procedures
from teamgap.experiment.sampling import FIRST_LOOK, Account
from teamgap.experiment.screening import Candidate
from teamgap.experiment.subject import Subject
from teamgap.models.pricing.prices import Price
from teamgap.models.spec import spec_from
from teamgap.programs.conditions import built_in_fix, fixes_of, model_name
from teamgap.programs.environment import SystemEnvironment
from teamgap.stats.workflows.seating import Downgrade
from teamgap.targets.examples import examples_fix
from teamgap.targets.named_agents import check_seats
from teamgap.targets.target import COUNTED_IN_TOKENS, Approach, Target, as_candidates
from teamgap.wire.formats import PROVIDERS

PILOT_TASKS = 3
_CALLS_OF_A_TASK = 12
"""Assumed where a limit must be set before any task is played."""


class ProgramTarget(Target[SystemEnvironment]):
    approach = Approach(replay_leads=True, kept_from_the_ladder=0.85, search_share=1, ladder_passes=1)

    def check_replay(self, what: str) -> None:
        self.env.check_repeatable(what)

    def model_named(self, name: str) -> str:
        if "," in name or name.startswith(("py:", "ref:", "server:")):
            raise InputError(
                f"in a system, {name} must be the name of a model at the provider that the program calls, such as "
                "gpt-5.4-nano, with no options; give its price under `prices` in the system file"
            )
        return model_name(name)

    def survey(self, subject: Subject, account: Account, preview: Callable[[], Preview]) -> TeamProfile:
        """Play a few tasks, show `preview` again with their figures, and go on to those of the ladder's first look."""
        before = preview()
        (pilot,) = run_procedures(self.session, [_team_on(subject, account, PILOT_TASKS)], before).answers
        played = [result for result in pilot if result.status in ("scored", "ungraded")]
        if not played and any(result.status != "pending" for result in pilot):
            raise TeamgapError(f"none of the first {len(pilot)} tasks could be played: {pilot[0].problem}")
        estimate = (
            replace(preview(), title=f"Estimate for the {before.title.lower()}")
            if played and not before.pilot
            else None
        )
        if not account.halted:
            run_procedures(self.session, [_team_on(subject, account, FIRST_LOOK)], estimate)
        stored = [plan for plan in _team_plans(subject, FIRST_LOOK) if self.session.store.number(plan.id)]
        details = [self.session.store.result(plan.id).grade.detail for plan in stored]
        calls = Counter[str]()
        for seat in (seat for detail in details for seat in detail.get("seats", [])):
            calls[seat["name"]] += seat["calls"]
        del calls[SIMULATED_USER]
        return TeamProfile(
            [name for name, _ in calls.most_common()],
            {seat["name"] for detail in details for seat in detail.get("seats", []) if seat["tool_results"]},
            {told[0] for detail in details for told in detail.get("told", [])},
        )

    def check_fixes(self, subject: Subject, team: TeamProfile, strong: str | None) -> None:
        if team.agents:
            own = self.env.system.fixes
            check_seats(self.session, [plan for fix in own for plan in subject.under(fix, subject.samples[0])])

    def candidates(self, subject: Subject, team: TeamProfile, strong: str | None) -> list[Candidate]:
        """Return the fixes that suit the agent at fault or, where none is known, each agent's plainest."""
        weakness, fixes = team.weakness, fixes_of(self.env.system)
        if weakness:
            own = self.env.system.fixes
            fixes = {name: fix for name, fix in fixes.items() if name in own and fix.seat in (None, weakness.agent)}
        for agent in [weakness.agent] if weakness else self._all_agents(team):
            for name, fix in BUILT_IN_FIXES.items():
                if fix.suits(agent, team) and (strong or not fix.needs_strong):
                    fixes[f"{name}:{agent}"] = built_in_fix(name, str(agent), strong)
        candidates = as_candidates(subject, fixes)
        if weakness and weakness.winning_replies:
            candidates.append(examples_fix(self.session.store, subject, weakness))
        return candidates

    def may_differ(self, subject: Subject, team: TeamProfile) -> bool:
        return bool(team.agents)

    def swaps(self, subject: Subject, team: TeamProfile, strong: str | None) -> dict[str, Candidate]:
        agents = self._all_agents(team) if strong else []
        fixes = {f"strong:{agent}": built_in_fix("strong", agent, strong) for agent in agents}
        return dict(zip(agents, as_candidates(subject, fixes), strict=True))

    def member(self, plan: Plan, seat: int) -> str:
        return self.agent_title(seat)

    def seat_of(self, subject: Subject, member: str) -> AgentId:
        return member

    def _all_agents(self, team: TeamProfile) -> list[str]:
        """Return those of the first tasks, and any that a later task has called."""
        later = (
            seat
            for result in self.session.store.results(detail=True)
            if result.plan.label == "team"
            for seat in result.grade.detail.get("seats", [])
        )
        return list(
            dict.fromkeys([*map(str, team.agents), *sorted({seat["name"] for seat in later} - {SIMULATED_USER})])
        )

    def downgrades(self, subject: Subject, agents: Sequence[AgentId], models: Sequence[str]) -> list[Downgrade]:
        options: list[str | None] = [*models, None] if len(agents) > 1 else [*models]
        return [Downgrade(seat=str(agent), model=model) for agent in agents for model in options]

    def own_pilot(self) -> Pilot | None:
        return Pilot(self.setup.store) if self.setup.store else None

    def fixes_to_price(self, subject: Subject, strong: str | None) -> list[Plan]:
        return []

    def rate(
        self, subject: Subject, conditions: Sequence[str], fixes: Sequence[Plan], pilot: Pilot | None
    ) -> Rate | None:
        """A call is priced at the mean of the cheapest condition that has played, and of the dearest."""
        if pilot is None:
            return None
        spends: dict[str, list[Spend]] = {}
        for result in pilot.results.get(subject.variant, ()):
            spends.setdefault(result.plan.label, []).append(result.play + result.judging)
        calls = {label: fmean(spend.calls for spend in own) for label, own in spends.items()}
        if not calls.get(subject.plain):
            return None
        # A condition that has not played takes from one call to as many as the team.
        fewest = sum(calls.get(each, 1) for each in conditions)
        most = sum(calls.get(each, calls[subject.plain]) for each in conditions)
        totals = [sum(own, Spend()) for own in spends.values()]
        a_call = [(total.cost or 0.0) / total.calls for total in totals if total.calls]
        unpriced = list(subject.team) if any(total.cost is None for total in totals) else []
        return Rate((fewest, most), (min(a_call), max(a_call)), unpriced)

    def usual_calls(self, subject: Subject) -> float:
        return _CALLS_OF_A_TASK

    def check_cheaper(self, subject: Subject, models: Sequence[str]) -> list[str]:
        for model in models:
            prices = (Price(spec_from(provider, model, {}, "")) for provider in PROVIDERS)
            is_listed = any(price.known and not price.free for price in prices)
            if model in self.env.system.prices or is_listed:
                continue
            remedy = f"in the system file, add prices: {{{model}: INPUT/OUTPUT}}, in dollars for a million tokens"
            if self.session.options.budget is not None:
                raise InputError(f"--budget needs the price of {model}, which is unknown; {remedy}")
            return [f"the price of {model} is unknown, {COUNTED_IN_TOKENS}; {remedy}"]
        return []

    def check_fork(self, parent: Plan, reseated: Collection[int]) -> None:
        if reseated:
            raise InputError(f"{parent.env} is a program, which chooses its own models; fork it with --say or --repeat")
        if parent.changes.get("who") == ONE_CALL:
            raise InputError(f"{parent.condition} holds a request of teamgap's own; fork the team's episode")
        self.check_replay("a fork")

    def own_replies(self, fork: Plan, log: Mapping[int, Event]) -> list[int]:
        return [index for index, event in log.items() if isinstance(event, Reply) and not event.replayed]

    def agent_id(self, seat: int) -> AgentId:
        return self.agent_title(seat)

    def agent_title(self, seat: int) -> str:
        return self.setup.metadata.seat_names(self.env.name)[seat]


def _team_plans(subject: Subject, tasks: int) -> list[Plan]:
    return subject.plans(range(min(tasks, subject.available or tasks)), [subject.plain])


def _team_on(subject: Subject, account: Account, tasks: int) -> Procedure[Sequence[Result]]:
    plans = _team_plans(subject, tasks)
    played = yield from account.play("trying the program", "ladder", plans)
    return played.results
