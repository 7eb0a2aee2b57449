"""What one command knows before it spends: the folder's contents, and what each name stands for."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from teamgap.core.environment import AnyEnvironment, AnyGame, Environment
from teamgap.core.errors import InputError
from teamgap.core.events import Event
from teamgap.core.grades import READER
from teamgap.core.plan import Plan
from teamgap.models.pricing.prices import Price
from teamgap.planning import resume
from teamgap.planning.agent_registry import AgentRegistry
from teamgap.planning.instances import Instances
from teamgap.planning.jobs import Job
from teamgap.planning.judges import Judges
from teamgap.planning.resolving import resolve
from teamgap.planning.study_file import Study
from teamgap.registry import Environments
from teamgap.store.metadata import Metadata
from teamgap.store.reader import Store


class Setup:
    """It only reads, so a dry run needs nothing else."""

    def __init__(self, folder: Path, store: Store | None, environments: Environments) -> None:
        self.folder, self.environments = folder, environments
        self.instances, self.judges = Instances(store), Judges()
        self.study = resume.stored_study(store) if store else None
        """The folder's study, with all that this command adds to it."""
        self.outside_logs: dict[str, Sequence[Event]] = {}
        """Games that were played elsewhere and are not stored yet, by episode id."""
        self.cast = AgentRegistry({}, self.metadata.system_prompts)
        self.cast.remember(self.metadata.agents)
        if store:
            resume.check_namesakes(store, environments)
        environments.recall(self.metadata.sources)

    @property
    def store(self) -> Store | None:
        """None until a new folder is made."""
        return self.instances.store

    @property
    def metadata(self) -> Metadata:
        return self.store.metadata if self.store else Metadata()

    def environment(self, name: str) -> AnyEnvironment:
        """Return an environment at the version that the run began with."""
        return self.environments[name].at_version(self.metadata.versions.get(name))

    def game(self, name: str) -> AnyGame:
        """Return an environment that must have rules."""
        env = self.environment(name)
        if not isinstance(env, Environment):
            raise InputError(f"{name} is a program, which chooses its own models; no other agent can play it")
        return env

    def adopt(self, study: Study) -> Study:
        """Check a study against the folder, settle its judge, and return it resolved."""
        self.cast.aliases = study.agents
        self.cast.system_prompts |= study.system_prompts
        resolved = resolve(study, self.cast, self.environments, self.study)
        self.study = resolved
        if self.store:
            resume.check_addresses(self.store, self.cast)
            self.study = resume.merged(self.store, resolved, self.environments)
            resume.check_versions(self.store, (self.environments[each.env] for each in resolved.experiments))
            # A changed rubric changes each task too, and this names the cause.
            resume.definitions(self.store, self.environments)
        players = [name for each in resolved.experiments for name in each.players()]
        self.settle_judge([self.cast.agent(name) for name in (*players, *resolved.fix_agents())])
        return resolved

    def settle_judge(self, players: Iterable[str]) -> None:
        """Choose the judge, if these players are the first models that the folder sees."""
        named = self.study.judge if self.study else None
        self.judges.settle(self.cast, named, self.metadata.default_judge, players)

    def new_job(self, plan: Plan) -> Job:
        """Return the job of playing and grading a plan from its start."""
        return Job(plan, True, ((self.judges.grader(self.environment(plan.env), plan), 0),))

    def jobs(self, plans: Iterable[Plan]) -> list[Job]:
        """Return what is left to do. A refusal is final; an overflow or an error is tried again."""
        jobs, store = [], self.store
        for plan in plans:
            if store is None or store.number(plan.id) is None:
                jobs.append(self.new_job(plan))
                continue
            played, grader = store.state(plan.id), store.own_grader(plan.id)
            if played != "refused" and store.state(plan.id, grader) != "done":
                jobs.append(Job(plan, played != "done", ((grader, 0),)))
                if grader != READER:
                    self.cast.recall(grader)
        return jobs

    def events(self, plan: Plan) -> Sequence[Event]:
        """Return the log of a game that is over."""
        if plan.id in self.outside_logs or self.store is None:
            return self.outside_logs[plan.id]
        return list(self.store.events(plan.id).values())

    def check_trust(self, labels: Iterable[str]) -> None:
        """Refuse an agent by which a folder from elsewhere would choose code to import, or where a key is sent."""
        how = "with -m, or in `grade`, `fork` and `blame` with --allow"
        for label in sorted(self.cast.recalled.intersection(labels)):
            spec = self.cast.specs[label]
            is_risky = not spec.traits.trusted or spec.options.key or spec.options.url or spec.extras
            if is_risky and self.store and not self.store.made_here:
                raise InputError(
                    f"{self.folder} was made elsewhere and names the agent {label}; if you trust it, name it {how}"
                )
            if label in self.metadata.shortened_urls:
                raise InputError(f"the login or query in the url of {label} was not stored; name it in full {how}")

    def check_prices(self, labels: Iterable[str]) -> None:
        """Refuse an agent that a budget could not count."""
        for label in labels:
            if not Price(self.cast.specs[label]).known:
                raise InputError(
                    f"--budget needs the price of {label}, which is unknown; add ,price=INPUT/OUTPUT to it, "
                    "in dollars for a million tokens, or ,price=0"
                )
