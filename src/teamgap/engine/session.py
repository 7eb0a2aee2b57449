"""One command's hold on a run folder. It checks what is to be played, stores the plans, and plays them."""

import warnings
from collections import Counter
from collections.abc import Callable, Coroutine, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from teamgap.core.errors import InputError
from teamgap.core.events import Reply
from teamgap.core.plan import Plan
from teamgap.core.results import REFERENCE
from teamgap.core.wording import counted
from teamgap.cost.estimate import estimate
from teamgap.cost.spent import spent_so_far
from teamgap.engine.agent_pool import AgentPool
from teamgap.engine.loop import Loop
from teamgap.engine.options import Options
from teamgap.engine.progress import Activity, Progress
from teamgap.engine.registration import note_command, register
from teamgap.engine.scheduler import Scheduler
from teamgap.engine.worker import JobWorker
from teamgap.models.kinds import HUMAN
from teamgap.planning.jobs import Allowance, Job, SideCall
from teamgap.planning.setup import Setup
from teamgap.registry import Environments
from teamgap.secrets.keys import load_keys, scrub
from teamgap.stats.workflows.improvement import STAGES as SEARCH_STAGES
from teamgap.store.file import FILE
from teamgap.store.folder import check_folder
from teamgap.store.reader import Store
from teamgap.store.status import Status
from teamgap.store.writer import Writer

T = TypeVar("T")
_MOST_PROBLEMS = 3


@contextmanager
def open_session(command: str, folder: Path, environments: Environments, options: Options) -> Iterator["Session"]:
    """Open a folder for a command. A dry run only reads it, and a new folder is made only by the first `play`."""
    load_keys()
    check_folder(folder)
    store: Store | None = None
    if (folder / FILE).exists() and not options.dry_run:
        store = Writer(folder, environments)
    elif (folder / FILE).exists() and (folder / FILE).stat().st_size:
        store = Store(folder, environments)
    with ExitStack() as closing:
        if store:
            closing.enter_context(store)
        closing.enter_context(options.watcher.during_command())
        yield Session(command, Setup(folder, store, environments), options, closing)


class Session:
    def __init__(self, command: str, setup: Setup, options: Options, closing: ExitStack) -> None:
        self.setup, self.options = setup, options
        self._command, self._closing = command, closing
        self.agent_pool, self._progress = AgentPool(setup, options, lambda: self.writer), Progress(options.budget)
        self._is_noted = False
        self._loop: Loop | None = None
        self._worker: JobWorker | None = None
        self._warned_of: set[str] = set()

    @property
    def store(self) -> Store:
        """The folder's store, which must exist."""
        if self.setup.store is None:
            raise InputError(f"{self.setup.folder} holds no teamgap run; give the folder that `teamgap run` printed")
        return self.setup.store

    @property
    def writer(self) -> Writer:
        """The folder's store, which is made if it is new."""
        if self.setup.store is None:
            store = self._closing.enter_context(Writer(self.setup.folder, self.setup.environments))
            if store.metadata.study:
                raise InputError(f"another process has just begun a run in {store.folder}; run the command again")
            self.setup.instances.store = store
        assert isinstance(self.setup.store, Writer), "a dry run writes nothing"
        return self.setup.store

    @property
    def stops(self) -> list[str]:
        """Why play has ended early, if it has."""
        return [*self.agent_pool.stops, *(self._worker.side_problems if self._worker else ())]

    @property
    def has_played(self) -> bool:
        return self._worker is not None

    def check_agents(self, needed: Iterable[tuple[str, str]]) -> None:
        """Refuse any (environment, agent) that could never be called. Nothing is spent or written."""
        pairs = sorted(set(needed))
        self.setup.check_trust(label for _, label in pairs)
        if self.options.budget is not None:
            self.setup.check_prices(label for _, label in pairs)

        self._progress.has_human |= any(self.setup.cast.specs[label].endpoint == HUMAN for _, label in pairs)

        async def prepare() -> None:
            for env_name, label in pairs:
                await self.agent_pool.prepare(env_name, label)

        self.run(prepare())

    def play(
        self, jobs: Sequence[Job], announce: Callable[[], None] = lambda: None, activities: Sequence[Activity] = ()
    ) -> None:
        """Check the agents, store the plans, `announce` them, and do the jobs. A procedure gives its `activities`."""
        self.check_agents((job.plan.env, label) for job in jobs for label in job.agents)
        # A user's template that cannot be filled in must fail before anything is paid for.
        estimate(self.setup, [job for job in jobs if job.plan.prompts])
        for problem in sorted(set(self.setup.instances.left_out.values()) - self._warned_of):
            self._warned_of.add(problem)
            warnings.warn(f"{problem}. It is left out.", stacklevel=1)
        worker = self._begin(jobs)
        announce()
        likely = {}
        if self.agent_pool.budget:
            likely = {cell: bill.dollars for cell, bill in estimate(self.setup, jobs).high_by_cell.items()}
        if activities:
            self._report(activities)
        elif jobs:
            self._report([Activity("playing" if any(job.play for job in jobs) else "grading")], len(jobs))
        self.run(Scheduler(worker, self.options.concurrency, self.agent_pool.budget, likely).run(jobs))

    def claim(self, plans: Iterable[Plan], stage: str = "") -> None:
        """Give the stored episodes of a search or an audit to the stage that now asks for them, so that they count."""
        if self.setup.store:
            aside = (REFERENCE,) if stage in SEARCH_STAGES else (REFERENCE, *SEARCH_STAGES)
            self.writer.restage((plan.id for plan in plans), aside, stage)

    def ask(self, call: SideCall, activity: Activity, allowance: Allowance | None = None) -> Reply | None:
        """Return the reply to a call that belongs to no episode, or None if there is none to be had."""
        self.check_agents([("", call.agent)])
        worker = self._begin([])
        self._report([activity])
        return self.run(worker.ask(call, allowance))

    def unfinished(self, jobs: Iterable[Job]) -> list[str]:
        """Return why jobs that were tried are still to do, beyond the stops that are known already."""
        problems, is_stopped = Counter[str](), bool(self.stops)
        for job in jobs:
            # A game that was played may have taken over its parent's grader.
            gradings: Sequence[tuple[str | None, int]] = [(None, 0)] if job.play else job.gradings
            for grading in gradings:
                result = self.store.result(job.plan.id, *grading, detail=False)
                if result.status == "error" or (result.status == "pending" and not is_stopped):
                    problems[result.problem or "not played yet"] += 1
        return [f"{counted(count, 'episode')}: {problem}" for problem, count in problems.most_common(_MOST_PROBLEMS)]

    def _begin(self, jobs: Sequence[Job]) -> JobWorker:
        """Store the jobs' plans, and return the worker that does them."""
        register(self.writer, self.setup, jobs)
        if jobs and not self._is_noted:
            self._is_noted = True
            note_command(self.writer, self._command)
        self.agent_pool.open()
        if self._worker is None:
            self._progress.spend = spent_so_far(self.writer)
            self._worker = JobWorker(self.setup, self.writer, self.agent_pool, self._progress)
        return self._worker

    def _report(self, activities: Sequence[Activity], total: int | None = None) -> None:
        """Tell the watcher, and any viewer, what is done next."""
        self._progress.activities, self._progress.total, self._progress.finished = activities, total, 0
        doing = "; ".join(dict.fromkeys(each.in_words() for each in activities))
        self.writer.status.write(Status(doing=scrub(doing), budget=self.options.budget))
        self.options.watcher.progress(self._progress)

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Run work on the command's event loop."""
        if self._loop is None:
            self._loop = Loop()
            self._closing.callback(self._loop.close, self.agent_pool.closing.aclose)
        return self._loop.run(work, lambda: self.options.watcher.progress(self._progress))
