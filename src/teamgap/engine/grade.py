"""Grades a finished game, by rule or by asking a judge."""

from typing import Any

from teamgap.core.behaviours import Observed
from teamgap.core.environment import AnyEnvironment
from teamgap.core.grades import Game, Grade
from teamgap.core.plan import Plan
from teamgap.core.traits import traits_of
from teamgap.engine.calls import Caller
from teamgap.engine.play import compute, step_to_end
from teamgap.engine.recorder import Recorder
from teamgap.planning.jobs import Grading
from teamgap.store.writer import Writer
from teamgap.wire.faults import Fault


async def judge(env: AnyEnvironment, plan: Plan, game: Game[Any, Any], caller: Caller, recorder: Recorder) -> Grade:
    """Return a model's grade. Where it gives none and the rules can, theirs stands."""
    episode = await compute(env, lambda: env.start_judging(game, plan.prompts))
    try:
        await step_to_end(env, episode, [caller], recorder)
    except Fault as fault:
        if fault.kind not in ("refused", "overflow"):
            raise
        if env.judging(game.settings) == "optional":
            return await by_rule(env, game)
        if fault.kind == "overflow":
            raise  # Shown as ungraded, and tried again once the judge has more room.
        return Grade(None, problem=f"the judge gave no answer: {fault}")
    recorder.flush()
    return episode.result


async def by_rule(env: AnyEnvironment, game: Game[Any, Any]) -> Grade:
    return await compute(env, lambda: env.grade(game))


async def analyse(
    env: AnyEnvironment, name: str, game: Game[Any, Any], caller: Caller | None, recorder: Recorder
) -> Grade:
    """Return what an analysis sees in a game. With no judge, or one that refuses, it is what rules can tell."""
    problem = ""
    if caller:
        episode = await compute(env, lambda: env.start_analysis(name, game))
        try:
            await step_to_end(env, episode, [caller], recorder)
        except Fault as fault:
            if fault.kind != "refused":
                raise
            problem = f"the judge gave no answer: {fault}"
        else:
            recorder.flush()
            return episode.result.as_grade()
    observed = await compute(env, lambda: env.analyses[name].by_rule(game))
    return Observed(observed.behaviours, problem or observed.problem).as_grade()


def is_parents_game(store: Writer, plan: Plan) -> bool:
    """Whether a fork is its parent's game over again, because that ended before the cut."""
    if plan.parent is None or plan.rewritten is not None or plan.cut_event:
        return False
    return traits_of(plan.team).is_fixed_by_its_calls and not store.result(plan.id, detail=False).play.calls


def inherit_grade(store: Writer, plan: Plan, grading: Grading) -> None:
    """Copy the parent's grade, so that the game keeps its result in every arm and is not judged again."""
    for grader, pass_ in {grading, (store.own_grader(plan.id), 0)}:
        if plan.parent and store.state(plan.parent, grader, pass_) == "done":
            grade = store.result(plan.parent, grader, pass_).grade
            store.settle(store.open_log(plan.id, grader, pass_), "done", grade=grade)
