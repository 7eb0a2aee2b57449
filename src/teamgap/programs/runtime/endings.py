"""How a task ends: with an outcome that is logged and scored, or with a fault that must not be."""

import asyncio
import re
from typing import Any

from teamgap.core.text import as_text
from teamgap.core.wording import counted
from teamgap.programs.attribution import findings
from teamgap.programs.attribution.flow import Flow, final_call
from teamgap.programs.conversation.talk import talk
from teamgap.programs.conversation.user import SimulatedUser
from teamgap.programs.proxy.controls import result_lines
from teamgap.programs.proxy.journal import Journal
from teamgap.programs.proxy.responder import Responder
from teamgap.programs.proxy.task_run import EndlessCalls, TaskRun
from teamgap.programs.runtime.workers import ProgramOutcome, Worker
from teamgap.programs.tasks import Task
from teamgap.programs.tools.gates import Unrecorded
from teamgap.secrets.keys import hide_keys, hide_keys_in, restore_keys_in
from teamgap.wire.faults import Fault

NO_CALL = (
    "the program made no model call that teamgap saw. A model inside its own process cannot be seen, nor can a client "
    "that ignores both HTTPS_PROXY and OPENAI_BASE_URL or its like"
)
_MAY_HAVE_CALLED_ELSEWHERE = re.compile(r"connect|authenticat|unauthori[sz]ed|urlerror|fetch failed", re.IGNORECASE)


def failure_before_any_call(outcome: ProgramOutcome) -> str:
    """Word a failure of the setup. Addresses are a likely cause only if it failed to connect or to log in."""
    if _MAY_HAVE_CALLED_ELSEWHERE.search(outcome.problem):
        return f"{outcome.problem}; before that, {NO_CALL}"
    return f"{outcome.problem} (before its first model call)"


async def play_to_end(
    worker: Worker, run: TaskRun, task: Task, user: SimulatedUser | None, seconds: float
) -> ProgramOutcome:
    """Return what the program did. Raise what interrupted it, since an outage is never scored."""
    playing = asyncio.ensure_future(
        talk(worker, run, task, user, seconds)
        if task.is_conversation
        else worker.call([restore_keys_in(task.input)], seconds, run.stopwatch.sleep)
    )
    endings: list[asyncio.Future[Any]] = [playing, run.interruption]
    try:
        await asyncio.wait(endings, return_when=asyncio.FIRST_COMPLETED)
    finally:
        playing.cancel()
        await asyncio.wait([playing])
    if run.in_flight:
        # Whatever still waits for these calls would go on during the next task.
        await worker.stop()
    await run.settle()
    if run.interruption.done():
        if isinstance(run.interruption.result(), Unrecorded):
            return ProgramOutcome(None, "unrecorded", str(run.interruption.result()))
        if not isinstance(run.interruption.result(), EndlessCalls):
            raise run.interruption.result()
        stopped = f"the program was stopped after {counted(run.max_calls, 'model call')}"
        return ProgramOutcome(None, "hung", f"{stopped}; if it needs more, raise `max_calls` in the system file")
    outcome = playing.result()
    if outcome.failure == "killed":
        raise Fault("error", f"its worker was killed: {outcome.problem}")
    if run.gave_up_on_us:
        raise Fault("error", "the program stopped waiting for a call that an outage or a rate limit had held up")
    return outcome


def lasting_rejection(responder: Responder, is_changed: bool) -> Fault | None:
    """Return the overflow, refusal or wrong setup that a seat did not get past, even where the program swallowed it.

    A bad request is the program's own fault, unless a control or a fork may have caused it.
    """
    for fault, reply in responder.rejections.values():
        if fault.kind != "error" or (is_changed and not reply.replayed):
            return fault
    return None


def log_outcome(journal: Journal, run: TaskRun, task: Task, outcome: ProgramOutcome, **more: Any) -> None:
    """Log all that grading and the other rungs need, so that neither needs the program."""
    calls, seats = sorted(run.responder.calls, key=lambda call: call.index), run.responder.shared.seats.all
    answer = hide_keys(as_text(outcome.value))
    flow, final = Flow(calls), final_call(sorted(run.responder.program_calls, key=lambda call: call.index), answer)
    if task.is_conversation:
        more["conversation"] = hide_keys_in(run.chat)
    if_lost = findings.findings(flow, seats, as_text(task.expected), 0.0, answer)
    flaw = run.steering.flaw(calls, seats, answer)
    journal.close(flow.audiences(), seats)
    journal.note(
        "outcome",
        answer=answer,
        failure=outcome.failure,
        problem=outcome.problem,
        changed=run.steering.has_changed,
        flaw=flaw and flaw._asdict(),
        final_call=final and final.index,
        results=[hide_keys(line) for line in result_lines(item for _, item in flow.fetched_results())],
        depends_on=[[index, sorted(earlier)] for index, earlier in flow.depends_on().items()],
        if_lost=[vars(finding) for finding in if_lost],
        team=findings.seat_summary(flow, seats),
        **more,
    )
