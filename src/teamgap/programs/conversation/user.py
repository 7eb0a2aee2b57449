"""The simulated user. Its calls are stored as a program's are, so they are replayed, forked and blamed alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from teamgap.core.errors import InputError
from teamgap.core.rules.chat import Message
from teamgap.core.stored_programs.names import SIMULATED_USER
from teamgap.engine.agent_pool import AgentPool
from teamgap.engine.calls import Caller
from teamgap.models.spec import parse_agent
from teamgap.programs.proxy.responder import PendingCall
from teamgap.programs.proxy.task_run import TaskRun
from teamgap.programs.proxy.upstream import Transfer
from teamgap.wire.faults import Fault
from teamgap.wire.formats import FORMATS
from teamgap.wire.replies import REFUSED

END = "[DONE]"
_BRIEFING = """\
You play a person who is chatting with an assistant. This is what you want, and what you know:

{goal}

Write only that person's next message, in their own words and briefly. Never write the assistant's part.
Give a detail when it is needed or asked for, and make up none: if it is not above, say that you do not know.
Do not help the assistant more than such a person would.
Once you have what you want, or it is clear that you will not get it, reply with {end} and nothing else.
While the assistant still needs an answer from you, or has yet to do what it promised, do not write {end}."""
_OPENING = "The chat is open. Write your first message."
_SILENCE = "(The assistant says nothing.)"


@dataclass(frozen=True)
class SimulatedUser:
    model: str
    caller: Callable[[], Caller]
    """There is none until the store is open."""

    async def next_message(self, run: TaskRun, goal: str, chat: Sequence[Message]) -> str | None:
        """Return what the user says to the chat so far, or None if the user is done."""
        wire, body = FORMATS["chat"], {"model": self.model, "messages": _as_the_user_sees_it(goal, chat)}
        request, seat = wire.read_request(body), run.responder.shared.seats.named(SIMULATED_USER)
        transfer = Transfer(wire, None, body, request, body)
        reply = await run.ask(PendingCall(transfer, request, seat, caller=self.caller()))
        if reply.finish == REFUSED:
            raise Fault("refused", f"the simulated user: {reply.text or reply.reasoning}")
        is_done = END.lower() in reply.text.lower()
        if not reply.text.strip() or (is_done and not chat):
            raise Fault("error", "the simulated user had nothing to say; check the task's `user`, or change --user")
        return None if is_done else reply.text.strip()


async def simulated_user(agent_pool: AgentPool, system_name: str) -> SimulatedUser:
    """Return the user that this command or the folder names, or raise InputError. Nothing is spent."""
    setup = agent_pool.setup
    if not (setup.study and setup.study.user):
        raise InputError(
            f"tasks of {system_name} have a `user`, which is a goal for a model to play; name the model with --user. "
            "If that key holds something else, add `columns: {user: none}` to the system file"
        )
    label = setup.cast.recall(parse_agent(setup.study.user, setup.cast.system_prompts).label)
    setup.check_trust([label])
    if agent_pool.options.budget is not None:
        setup.check_prices([label])
    await agent_pool.prepare("", label)
    return SimulatedUser(setup.cast.specs[label].name, partial(agent_pool.caller, "", label))


def _as_the_user_sees_it(goal: str, chat: Sequence[Message]) -> list[Message]:
    """The model plays the user, so the roles change places."""
    messages: list[Message] = [
        {"role": "system", "content": _BRIEFING.format(goal=goal, end=END)},
        {"role": "user", "content": _OPENING},
    ]
    for each in chat:
        text = each["content"].strip() or _SILENCE
        messages.append({"role": "assistant" if each["role"] == "user" else "user", "content": text})
    return messages
