"""Holds a task's conversation with a program."""

from dataclasses import replace

from teamgap.core.rules.chat import Message
from teamgap.core.text import as_text
from teamgap.programs.conversation.user import SimulatedUser
from teamgap.programs.proxy.task_run import TaskRun
from teamgap.programs.runtime.workers import Files, ProgramOutcome, Worker
from teamgap.programs.tasks import Task
from teamgap.secrets.keys import restore_keys_in


async def talk(worker: Worker, run: TaskRun, task: Task, user: SimulatedUser | None, seconds: float) -> ProgramOutcome:
    """Call the program for each turn, and return what came of the last. `run.chat` gets what is said."""
    outcome, files = ProgramOutcome(), Files()
    while not outcome.failure and not run.interruption.done():
        try:
            message = await _next_message(run, task, user, run.chat)
        except Exception as error:
            run.interrupt(error)
            break
        if message is None:
            break
        run.hear(message)
        outcome = await worker.call([restore_keys_in(run.chat)], seconds, run.stopwatch.sleep)
        files += outcome.files
        if not outcome.failure:
            run.chat.append({"role": "assistant", "content": as_text(outcome.value)})
    return replace(outcome, files=files)


async def _next_message(run: TaskRun, task: Task, user: SimulatedUser | None, chat: list[Message]) -> str | None:
    turn = len(chat) // 2
    if turn < len(task.turns):
        return task.turns[turn]
    if user is None or not task.user or turn >= task.max_turns:
        return None
    return await user.next_message(run, task.user, chat)
