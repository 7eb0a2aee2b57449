"""What a command is about to do, as data. A dry run returns it, and the command line words it."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from teamgap.core.behaviours import judge_of
from teamgap.core.grades import READER
from teamgap.core.plan import Plan
from teamgap.core.traits import Traits, traits_of
from teamgap.cost.estimate import Estimate, Share
from teamgap.cost.pilot import Pilot
from teamgap.models.pricing.prices import deprecation
from teamgap.models.spec import is_scripted
from teamgap.planning.jobs import Job
from teamgap.planning.setup import Setup
from teamgap.stats.cells import Team, base_team
from teamgap.stats.power import USUAL_NOISE, Outlook, chance_at_one_size, least_loss
from teamgap.stats.shape import Shape


@dataclass(frozen=True)
class Reach:
    """The smallest loss that a plan shows with 80% power. Each pair is the least and the most."""

    instances: tuple[int, int]
    loss: tuple[float | None, float | None]
    """None where the instances are too few to show any loss."""
    noise: float
    """The standard deviation of a loss over instances that this assumes."""
    passes: int = 1
    """The most times that an instance is played."""


@dataclass(frozen=True)
class SearchReach:
    """What it takes to name a program's agent and to confirm its fix, and what a limit on calls can name."""

    tasks: int
    plays: int
    """Of each task, in the search's first effort."""
    ladder_calls: int
    """The most that the ladder takes first."""
    search_calls: int
    fix_calls: int
    loss: float | None
    """About the least loss of one agent that is named. None if no loss is named often enough."""

    @property
    def calls(self) -> int:
        return self.ladder_calls + self.search_calls + self.fix_calls


@dataclass(frozen=True)
class Group:
    """The episodes of one environment at one choice of settings."""

    variant: str
    episodes: int
    instances: int
    conditions: list[str]
    reach: Reach | None = None
    """None for forks, which measure no loss."""


@dataclass(frozen=True)
class Allotment:
    """What a procedure may spend on one team in one environment."""

    variant: str
    team: Team
    most_calls: int
    first_round: tuple[int, int] | None = None
    """The fewest and the most calls of its first round. None where there are no figures yet."""
    dollars: tuple[float, float] = (0.0, 0.0)
    """The least and the most that it costs, if all its calls are made."""
    unpriced: list[str] = field(default_factory=list)
    shares: list[Share] = field(default_factory=list)
    """Those dollars, split by model."""
    outlook: Outlook | None = None
    reach: Reach | None = None
    """Of its ladder."""
    search: SearchReach | None = None
    """For the diagnosis of a program."""


@dataclass(frozen=True)
class Quote:
    """What the search of one lost episode takes. Each pair is for a typical search, and for one at its limit."""

    episode: str
    variant: str
    score: float
    continuations: tuple[int, int]
    calls: tuple[int, int]
    dollars: tuple[float, float] | None
    """None where the episode's own cost is unknown."""


@dataclass(frozen=True)
class Preview:
    folder: Path
    title: str = "Plan"
    unit: str = "episode"
    """What `planned` and `done` count."""
    planned: int = 0
    done: int = 0
    others: int = 0
    """The folder's other episodes, which its tables count too."""
    groups: list[Group] = field(default_factory=list)
    teams: list[Team] = field(default_factory=list)
    allotments: list[Allotment] = field(default_factory=list)
    """For a procedure, which chooses its episodes as it goes."""
    quotes: list[Quote] = field(default_factory=list)
    """For `blame`, one for each episode."""
    most_votes: int = 0
    """With `solo-vote`, the most solo games on an instance. They are not among `planned`."""
    judges: list[str] = field(default_factory=list)
    default_judge: str | None = None
    budget: float | None = None
    warnings: list[str] = field(default_factory=list)
    estimate: Estimate | None = None
    """The calls, tokens and dollars of what is left to do. Only a dry run works it out."""
    pilot: Path | None = None
    """The run that the figures come from, if they were not rehearsed."""

    @property
    def traits(self) -> Traits:
        return traits_of(*self.teams, *(each.team for each in self.allotments))


def preview_of(setup: Setup, budget: float | None, jobs: Iterable[Job], pilot: Pilot | None = None) -> Preview:
    """Return the part of a preview that every command has: judges, budget and warnings."""
    graders: set[str] = set()
    warnings: list[str] = []
    seats_script_by_model = False
    for job in jobs:
        seats_script_by_model = seats_script_by_model or _seats_script_by_model(setup, job)
        graders |= {judge_of(grader) for grader, _ in job.gradings}
        if not warnings and _is_beyond_its_grader(setup, job):
            warnings.append("reader knows only the scripts' sentences, so expect no scores; name a model as --judge")
    if seats_script_by_model:
        warnings.append(
            "a ref: agent is a script that cannot understand free speech, so a model beside it may score low "
            "for how it words things; do not read that team's score as the model's skill"
        )
    warnings += [notice for notice in dict.fromkeys(map(deprecation, setup.cast.specs.values())) if notice]
    for name, version in setup.metadata.versions.items():
        env = setup.environments.find(name)
        if env and version in env.earlier_versions:
            warnings.append(
                f"this run goes on under version {version} of {name}, which it began with; "
                f"for the mended rules of version {env.version}, use a new --out"
            )
    preview = Preview(
        setup.folder, judges=sorted(graders), default_judge=setup.judges.default, budget=budget, warnings=warnings
    )
    if pilot:
        return replace(preview, pilot=pilot.folder, warnings=[*warnings, *pilot.warnings])
    return preview


def preview_plans(
    setup: Setup, budget: float | None, plans: Sequence[Plan], jobs: Sequence[Job], pilot: Pilot | None = None
) -> Preview:
    """Return the preview of a fixed list of plans, of which `jobs` are left to do."""
    by_variant = defaultdict(list)
    for plan in plans:
        by_variant[plan.variant].append(plan)
    groups = [_group(setup, own, pilot) for own in by_variant.values()]
    stored = sum(setup.store.number(plan.id) is not None for plan in plans) if setup.store else 0
    in_no_table = setup.store.continuation_count() + setup.store.reference_count() if setup.store else 0
    return replace(
        preview_of(setup, budget, jobs, pilot),
        planned=len(plans),
        done=len(plans) - len(jobs),
        others=max(0, setup.metadata.episodes - stored - in_no_table),
        groups=groups,
        teams=list({base_team(team): team for team in dict.fromkeys(plan.team for plan in plans)}.values()),
    )


def _group(setup: Setup, plans: Sequence[Plan], pilot: Pilot | None) -> Group:
    """Return the group of one variant's plans."""
    first, labels = plans[0], list(dict.fromkeys(plan.label for plan in plans))
    group = Group(first.variant, len(plans), len({plan.instance for plan in plans}), labels)
    if any(plan.parent for plan in plans):
        return group
    shape = Shape.of(setup.environment(first.env))
    noises = [pilot.noise(first.variant, shape, team) for team in {plan.team for plan in plans}] if pilot else []
    noise = max((each for each in noises if each is not None), default=USUAL_NOISE)
    comparisons = sum({loss.above or loss.below, loss.below} <= set(labels) for loss in shape.losses)
    played = defaultdict(set)
    for plan in plans:
        played[plan.label].add((plan.seed, plan.instance))
    size = min(map(len, played.values()))
    loss = least_loss(lambda loss: chance_at_one_size(loss, noise, size, comparisons))
    return replace(group, reach=Reach((size, size), (loss, loss), noise))


def _seats_script_by_model(setup: Setup, job: Job) -> bool:
    if not job.play or not any(map(is_scripted, job.plan.team)):
        return False
    specs = setup.cast.specs
    return any(label in specs and specs[label].traits.player == "model" for label in job.plan.team)


def _is_beyond_its_grader(setup: Setup, job: Job) -> bool:
    if not job.play or job.gradings[0][0] != READER or all(map(is_scripted, job.plan.team)):
        return False
    env = setup.environment(job.plan.env)
    return env.judging(env.settings_of(job.plan)) == "needed"
