"""Does one job: opens its logs, has it played and graded, and stores how each ended."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence

from teamgap.core.behaviours import analysis_of, judge_of
from teamgap.core.errors import StoreError
from teamgap.core.events import Asked, Event, Reply
from teamgap.core.grades import READER, checked_grade
from teamgap.core.results import Spend
from teamgap.core.rules.table import Question
from teamgap.engine import grade
from teamgap.engine.agent_pool import AgentPool
from teamgap.engine.play import RulesPlayer
from teamgap.engine.player import Player
from teamgap.engine.progress import Progress
from teamgap.engine.recorder import Recorder
from teamgap.planning.jobs import Allowance, BudgetSpent, Grading, Job, SideCall
from teamgap.planning.setup import Setup
from teamgap.store.logs import PLAY
from teamgap.store.writer import Writer
from teamgap.wire.faults import Fault


class JobWorker:
    def __init__(self, setup: Setup, store: Writer, agent_pool: AgentPool, progress: Progress) -> None:
        self._setup, self._store, self._agent_pool, self._progress = setup, store, agent_pool, progress
        self.side_problems: list[str] = []
        """Why calls that belong to no episode failed, where the same command would try them again."""
        self._players: dict[str, Player] = agent_pool.players
        self._judges: dict[str, asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(agent_pool.options.concurrency)
        )

    def endpoints(self, job: Job) -> frozenset[str]:
        """Return what the job's play waits for."""
        if not job.play:
            return frozenset()
        return self._player(job.plan.env).endpoints(job.plan)

    def cost(self, job: Job) -> float | None:
        """Return what a job cost, if it was played to a score and that is known."""
        result = self._store.result(job.plan.id, detail=False)
        if job.play and result.status == "scored":
            return (result.play + result.judging).cost
        return None

    async def play(self, rank: int, job: Job) -> Sequence[Event] | None:
        """Play the job's episode, and return its log if it reached its end."""
        plan = job.plan
        if not job.play or self._player(plan.env).is_stopped(plan):
            return None
        recorder = self._recorder(plan.id, (PLAY, 0), rank, job.allowance)
        try:
            instance = self._setup.instances.of(self._setup.environment(plan.env), plan)
            events = await self._player(plan.env).play(plan, instance, recorder)
        except StoreError:
            raise
        except (Exception, SystemExit) as error:
            recorder.close(error, "the rules")
            return None
        recorder.close()
        return events

    async def grade(self, rank: int, job: Job, events: Sequence[Event] | None) -> None:
        """Give a finished game the gradings that it lacks. Without `events`, its log is read back."""
        if events is not None or self._store.state(job.plan.id) == "done":
            await asyncio.gather(*(self._grade(rank, job, grading, events) for grading in job.gradings))
        self._progress.finished += 1

    async def ask(self, call: SideCall, allowance: Allowance | None) -> Reply | None:
        """Return the reply to a call that belongs to no episode, or None if there is none to be had."""
        if self._store.side_state(call.name) == "refused":
            return None  # As in an episode, a refusal is final. Asking again would be billed again.
        recorder = self._recorder(None, (call.name, 0), 0, allowance)
        recorder.add(0, Asked("\n\n".join(message["content"] for message in call.messages), 0, call.purpose, 0))
        try:
            reply = await recorder.reply(self._agent_pool.caller("", call.agent), Question(call.messages, slot=1))
        except (Fault, BudgetSpent) as error:
            recorder.close(error)
            if isinstance(error, Fault) and error.kind not in ("refused", "stop"):
                self.side_problems.append(f"the {call.purpose} failed: {error.message}")
            return None
        recorder.close()
        return reply

    async def _grade(self, rank: int, job: Job, grading: Grading, events: Sequence[Event] | None) -> None:
        plan, store, grader = job.plan, self._store, judge_of(grading[0])
        if grade.is_parents_game(store, plan):
            grade.inherit_grade(store, plan, grading)
            return
        judge = None if grader == READER else self._agent_pool.caller(plan.env, grader)
        if judge and judge.endpoint.stopped:
            return
        env = self._setup.environment(plan.env)
        async with self._judges[grader]:
            recorder = self._recorder(plan.id, grading, rank, job.allowance)
            try:
                game = env.game(plan, self._setup.instances.of(env, plan), events or self._setup.events(plan))
                if analysis := analysis_of(grading[0]):
                    given = await grade.analyse(env, analysis, game, judge, recorder)
                elif judge:
                    given = await grade.judge(env, plan, game, judge, recorder)
                else:
                    given = await grade.by_rule(env, game)
                store.settle(recorder.log, "done", grade=checked_grade(given))
            except StoreError:
                raise
            except (Exception, SystemExit) as error:
                recorder.close(error, "the grader")

    def _player(self, env_name: str) -> Player:
        if env_name not in self._players:
            self._players[env_name] = RulesPlayer(self._setup.game(env_name), self._agent_pool, self._store)
        return self._players[env_name]

    def _recorder(self, episode_id: str | None, grading: Grading, rank: int, allowance: Allowance | None) -> Recorder:
        log = self._store.open_log(episode_id, *grading)
        stored = {} if grading[0] == READER else self._store.events(episode_id, *grading)
        return Recorder(self._store, log, stored, rank, allowance, self._count)

    def _count(self, spend: Spend) -> None:
        self._progress.spend += spend
