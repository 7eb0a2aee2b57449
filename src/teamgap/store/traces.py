"""Reads an episode's trace. A program's requests were stored as they were sent, and a game's follow from its log."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from teamgap.core.events import Asked, Event, Reply
from teamgap.core.fixes.interventions import interventions_of, reaching
from teamgap.core.plan import Plan
from teamgap.core.rules.chat import Chats, Message, defuse, parsed_arguments, reply_message, with_system
from teamgap.core.stored_programs.names import SIMULATED_USER
from teamgap.core.trace import CONVERSATION, ModelCall, Trace
from teamgap.store.reader import Store
from teamgap.wire.formats import FORMATS
from teamgap.wire.held import HeldState, HeldTurn


def trace_of(store: Store, plan: Plan) -> Trace:
    names, events = store.metadata.seat_names(plan.env), store.events(plan.id)
    if not names:
        return Trace(names, list(_asked_by_rules(events, plan, store.metadata.system_prompts)))
    calls: list[ModelCall] = []
    for call in stored_requests(store, plan, events):
        earlier = [each for each in calls if each.agent == call.agent and each.is_answered]
        calls.append(replace(call, follows=_followed(call.messages, earlier)))
    return Trace(names, calls)


def stored_requests(store: Store, plan: Plan, events: Mapping[int, Event] | None = None) -> list[ModelCall]:
    """Return the calls that the log alone does not show: all of a program's, and none of a game's.

    Only `trace_of` works out which call each one follows.
    """
    names = store.metadata.seat_names(plan.env)
    exchanges = store.exchanges(plan.id) if names else {}
    if events is None:
        events = store.events(plan.id, prompt_at=-1) if exchanges else {}
    held, interventions = HeldState(), interventions_of(plan)
    calls: list[ModelCall] = []
    for index, reply in events.items():
        if not isinstance(reply, Reply) or index not in exchanges or reply.seat >= len(names):
            continue
        body, facts = exchanges[index].request, exchanges[index].facts
        with store.guarded():
            wire = FORMATS[facts["format"]]
            request = held.read(wire, body)
        held.add(HeldTurn(wire, exchanges[index], request, reply))
        call = ModelCall(
            index,
            request.messages(),
            request.tools,
            reply,
            said=reply_message(reply.text, reply.tool_calls),
            is_answered=facts.get("status") == 200,
            model=request.model,
            settings=wire.settings(body),
            interventions=reaching(names[reply.seat], () if names[reply.seat] == SIMULATED_USER else interventions),
        )
        calls.append(call)
    return calls


def _followed(messages: list[Message], earlier: Sequence[ModelCall]) -> int | None:
    """Return the latest call whose chat and reply open these messages."""
    for call in reversed(earlier):
        before = [*call.messages, call.said]
        if len(before) <= len(messages) and all(
            map(_says_the_same, reversed(before), reversed(messages[: len(before)]))
        ):
            return call.index
    return None


def _says_the_same(one: Message, other: Message) -> bool:
    """Frameworks write a call's id and arguments anew when they send it back."""

    def calls_in(message: Message) -> Iterator[object]:
        for call in message.get("tool_calls", ()):
            yield call["function"]["name"], parsed_arguments(call["function"]["arguments"])

    return (one["role"], one["content"], *calls_in(one)) == (other["role"], other["content"], *calls_in(other))


def _asked_by_rules(events: Mapping[int, Event], plan: Plan, system_prompts: Mapping[str, str]) -> Iterator[ModelCall]:
    chats, interventions = Chats(), interventions_of(plan)
    asked: dict[int, Asked] = {}
    last: dict[int, ModelCall] = {}
    in_conversation: dict[int, int] = {}
    for index, event in events.items():
        chats.add(event)
        if isinstance(event, Asked):
            asked[event.seat] = event
        if not isinstance(event, Reply):
            continue
        question, seat = asked[event.seat], event.seat
        *messages, said = chats.shown(question)[0]
        if not event.tool_calls:
            # An empty reply stays as it was, and not as the placeholder that a model is shown later.
            said = {"role": "assistant", "content": defuse(event.text)}
        options = event.author.split(",")
        if own := next((text for name, text in system_prompts.items() if f"system={name}" in options), None):
            messages = with_system(messages, own)
        call = ModelCall(index, messages, question.tools, event, said, interventions=reaching(seat, interventions))
        if question.after_tools:
            call = replace(call, step=last[seat].step, follows=last[seat].index)
        elif question.text is None:
            call = replace(call, follows=in_conversation.get(seat))
        else:
            call = replace(call, step=question.step)
        if call.step == CONVERSATION:
            in_conversation[seat] = index
        last[seat] = call
        yield call
