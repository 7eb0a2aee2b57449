"""A system's tasks, conditions and scorer, as an environment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

from pydantic import ConfigDict

from teamgap.core.conditions import Condition
from teamgap.core.environment import BaseEnvironment, Settings
from teamgap.core.errors import InputError
from teamgap.core.fixes.built_in import BUILT_IN_FIXES
from teamgap.core.fixes.interventions import as_changes
from teamgap.core.grades import Finding, Game, Grade
from teamgap.core.plan import Plan
from teamgap.core.rules.judging import NoUsableAnswer
from teamgap.core.rules.table import Rules, Table
from teamgap.core.stored_programs.answer_judge import ANSWER_JUDGE_PROMPTS, CRITERIA, RUBRIC_JUDGE_PROMPTS
from teamgap.core.stored_programs.names import CHANGED, CRASHED, DID_NOT_END, SOLO, TOOL_RESULTS
from teamgap.core.stored_programs.rungs import RUNGS
from teamgap.core.text import as_text
from teamgap.engine.agent_pool import AgentPool
from teamgap.engine.player import Player
from teamgap.programs.attribution.finding_notes import FINDING_NOTES
from teamgap.programs.conditions import built_in_fix, fixes_of, ladder_of
from teamgap.programs.runtime.definition import definition_of
from teamgap.programs.scoring import judging
from teamgap.programs.scoring import rules as scoring
from teamgap.programs.system_file import TO_PLAY_AGAIN, System
from teamgap.programs.tasks import Task, load_tasks
from teamgap.secrets.keys import restore_keys_in, restore_keys_in_answer


class NoSettings(Settings):
    """A system has none. What its conditions change is read from the plan, by `Controls`."""

    model_config = ConfigDict(extra="ignore")


@dataclass(frozen=True, kw_only=True)
class SystemEnvironment(BaseEnvironment[Task, NoSettings]):
    system: System
    tasks: Mapping[str, Task]
    strong: str | None = None

    @cached_property
    def definition(self) -> dict[str, str]:
        return definition_of(self.system, self.strong)

    async def open_player(self, agent_pool: AgentPool) -> Player:
        # The proxy loads a web server, which `teamgap --help` can do without.
        from teamgap.programs.runtime.player import ProgramPlayer

        player = ProgramPlayer(self.system, agent_pool)
        await player.open(needs_a_user=any(task.user for task in self.tasks.values()))
        return player

    def condition(self, name: str, own: Mapping[str, Condition] | None = None) -> tuple[str, Condition]:
        """Combine conditions as a game does, those that name a seat too, such as `mute:critic`."""
        named = dict(own or {})
        for part in name.split("+"):
            kind, _, seat = part.strip().partition(":")
            if seat and kind in BUILT_IN_FIXES:
                named[part.strip()] = built_in_fix(kind, seat, self.strong)
        label, condition = super().condition(name, named)
        if label != "team":
            self.check_repeatable(label)
        return label, condition

    def plan_under(self, condition: Condition, plain: Plan) -> Plan:
        changes = {**condition.settings, **as_changes(condition.interventions)}
        return replace(plain, changes=changes, sight=condition.sight or "own")

    def newcomers(self, condition: Condition) -> list[str]:
        """The program makes every call itself."""
        return []

    def check_repeatable(self, what: str) -> None:
        """Refuse what would run a task's tools a second time, unless the user has allowed that."""
        if not self.system.tools:
            raise InputError(f"{what} plays each task again, which runs its tools again; {TO_PLAY_AGAIN}")


def system_environment(system: System, strong: str | None = None) -> SystemEnvironment:
    gap, losses = ladder_of(system)
    tasks = load_tasks(system)
    return SystemEnvironment(
        name=system.name,
        version=1,
        about="Your own program, on your own tasks.",
        settings=NoSettings,
        instance=Task,
        grade=partial(_grade_by_rule, system.score),
        seats=lambda _: 1,
        prompts=ANSWER_JUDGE_PROMPTS | RUBRIC_JUDGE_PROMPTS,
        conditions={name: rung for name, rung in RUNGS.items() if system.solo or name != "solo-full"}
        | fixes_of(system),
        losses=losses,
        gap=gap,
        finding_notes=FINDING_NOTES,
        load=lambda _: tasks,
        judge=partial(_judge, system.score),
        judging=lambda _: "needed" if system.score == "judge" else "none",
        answer=lambda _, grade: grade.detail.get("vote") or None,
        with_prerequisites=partial(_with_the_team, system),
        system=system,
        tasks=tasks,
        strong=strong,
    )


def _with_the_team(system: System, plan: Plan) -> Sequence[Plan]:
    """Put the team's own episode before one that draws on its recording, or would else be the play that is real."""
    if plan.condition == "team":
        return [plan]
    team = replace(plan, condition="team", sight="own", changes={})
    if plan.changes.get("who") == SOLO:
        return [team, plan] if system.tools == "recorded" and not plan.repeat else [plan]
    return [team, replace(plan, base=team.id)]


def _grade_by_rule(kind: str, game: Game[Task, NoSettings]) -> Grade:
    _, ending = next(game.notes("outcome"))
    if ending["failure"]:
        return _graded(kind, game, 0.0)
    if kind == "judge":
        return Grade(None, problem="this system is scored by a judge; name a model with --judge")
    if kind.startswith("py:"):
        return _graded(kind, game, next(game.notes("score"))[1]["score"])
    # A secret's placeholder could match what the secret does not, or hide what it does.
    task = game.instance.model_copy(update={"expected": restore_keys_in(game.instance.expected)})
    score = scoring.score(kind, restore_keys_in_answer(ending["answer"]), task)
    return Grade(None, problem=scoring.NO_ONE_READING) if score is None else _graded(kind, game, score)


def _judge(kind: str, table: Table, game: Game[Task, NoSettings]) -> Rules[Grade]:
    _, ending = next(game.notes("outcome"))
    if ending["failure"]:
        return _graded(kind, game, 0.0)
    try:
        marks = yield from judging.judge(table, game.instance, ending["answer"], ending.get("conversation") or ())
    except NoUsableAnswer as error:
        return Grade(None, problem=str(error))
    grade = _graded(kind, game, sum(mark.met for mark in marks) / len(marks))
    return replace(grade, detail=grade.detail | {CRITERIA: [mark._asdict() for mark in marks]})


def _graded(kind: str, game: Game[Task, NoSettings], score: float) -> Grade:
    index, ending = next(game.notes("outcome"))
    if ending["failure"] == "unrecorded":
        return Grade(None, problem=ending["problem"])
    findings = [Finding(**finding) for finding in ending["if_lost"]] if score < 1 else []
    if ending["failure"]:
        name = CRASHED if ending["failure"] == "raised" else DID_NOT_END
        findings = [Finding(name, [ending["final_call"] or index], ending["problem"])]
    elif flaw := ending.get("flaw"):
        findings.append(Finding(flaw["kind"], [ending["final_call"] or index], flaw["note"]))
    metrics: dict[str, float | bool | None] = {"program_failed": bool(ending["failure"])}
    # An episode of format 2 does not say whether its change took.
    if "changed" in ending:
        metrics |= {TOOL_RESULTS: len(ending["results"]), CHANGED: ending["changed"]}
    if "nearest_responses" in ending:
        metrics["nearest_responses"] = ending["nearest_responses"]
    detail: dict[str, Any] = {
        **ending["team"],
        "answer": ending["answer"],
        "expected": None if game.instance.expected is None else as_text(game.instance.expected),
        "vote": scoring.countable(kind, ending["answer"]),
    }
    return Grade(score, metrics, findings, detail)
