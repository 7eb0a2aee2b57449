"""Tells the tool results that came from outside from those that only pass words or control between agents."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from teamgap.core.events import ToolCall
from teamgap.programs.attribution.calls import Call
from teamgap.programs.attribution.handoffs import is_answer, is_plumbing, is_receipt
from teamgap.programs.attribution.quoting import phrases, plain, quotes
from teamgap.programs.attribution.written_calls import observation_in, written_calls
from teamgap.wire.request import Item, Request

# smolagents puts this line before a delegate's words.
_FROM_A_DELEGATE = re.compile(r"Here is the final answer from your managed agent '(.*)':")


@dataclass(frozen=True, slots=True)
class ToolResult:
    item: Item
    asked: ToolCall
    caller: Call | None
    """The call whose reply asked for it. None if the framework made the tool call up."""


def tool_calls_of(call: Call) -> tuple[ToolCall, ...]:
    """Return the tools that a reply calls, also where the call is a part of its text."""
    return tuple(call.reply.tool_calls) or written_calls(call.reply.text, call.request.system)


def has_results(request: Request) -> bool:
    return any(_returned(request))


def _returned(request: Request) -> Iterator[tuple[Item, ToolCall]]:
    """Yield each result in a history with the tool call that it answers."""
    asked: dict[str, ToolCall] = {}
    actions: list[ToolCall] = []
    for item in request.items:
        if item.role == "tool":
            yield item, asked.get(item.call_id) or ToolCall(item.tool, "", item.call_id)
            continue
        for call in item.tool_calls:
            asked[call.id] = call
        if item.role == "assistant":
            actions = [each for each in written_calls(item.text, request.system) if not is_answer(each.name)]
        if actions and (seen := observation_in(item.text)) is not None:
            if seen:
                yield Item("tool", seen, ", ".join(dict.fromkeys(each.name for each in actions))), actions[0]
            actions = []


class ToolResults:
    """The tool results of one episode, as far as the calls that it has been given."""

    def __init__(self, calls: Sequence[Call]) -> None:
        self._calls = calls
        self._place = {call.index: place for place, call in enumerate(calls)}
        self._by_id: dict[str, list[tuple[Call, ToolCall]]] = {}
        self._by_name: dict[str, list[tuple[Call, ToolCall]]] = {}
        for call in calls:
            for asked in tool_calls_of(call):
                self._by_id.setdefault(asked.id, []).append((call, asked))
                self._by_name.setdefault(asked.name, []).append((call, asked))

    def caller(self, asked: ToolCall, seat: int, before: float) -> Call | None:
        """Return the call that made a tool call of a history. Servers reuse ids, and frameworks rewrite them."""
        same_id = self._by_id.get(asked.id, []) if asked.id else []
        made = [(call, own) for call, own in same_id if call.index < before and asked.name in ("", own.name)]
        if len(made) != 1:
            pool = made or self._by_name.get(asked.name, [])
            words = plain(asked.arguments)
            made = [(call, own) for call, own in pool if call.index < before and plain(own.arguments) == words] or made
        callers = [call for call, _ in made]
        return max(callers, key=lambda call: (call.seat == seat, call.index), default=None)

    def in_request(self, request: Request, seat: int, before: float) -> list[ToolResult]:
        """Return all the results in a request that a seat made before the given index."""
        results = (ToolResult(item, asked, self.caller(asked, seat, before)) for item, asked in _returned(request))
        return [part for result in results for part in self._parts(result)]

    def _parts(self, result: ToolResult) -> list[ToolResult]:
        """Take a delegate's words out of a result that several calls of one step share."""
        tools = result.item.tool.split(", ")
        if len(tools) == 1 or (delegate := self.delegate(result)) is None:
            return [result]
        said = [phrase.words for phrase in phrases(delegate.reply)]
        lines = result.item.text.splitlines()
        own = [line for line in lines if _FROM_A_DELEGATE.match(line) or any(plain(line) in each for each in said)]
        rest = [line for line in lines if line not in own]
        if not own or not rest:
            return [result]
        delegated = "\n".join(own)
        others = [tool for tool in tools if tool not in _FROM_A_DELEGATE.findall(delegated)] or tools
        outside = Item("tool", "\n".join(rest), ", ".join(others))
        return [
            replace(result, item=replace(result.item, text=delegated)),
            *self._parts(ToolResult(outside, replace(result.asked, name=others[0]), result.caller)),
        ]

    def delegate(self, result: ToolResult) -> Call | None:
        """Return the call of another seat whose words are the result, if it ran while the tool did."""
        if result.caller is None:
            return None
        speaker = None
        for place in range(self._place[result.caller.index] + 1, len(self._calls)):
            call = self._calls[place]
            if _holds(call.request, result.item):
                break
            if call.seat != result.caller.seat and _is_source(call, result):
                speaker = call
        return speaker

    def forwarded(self) -> list[ToolResult]:
        """Return the results that code passed on as a seat's message, with no further call of that seat between."""
        found = []
        for place, caller in enumerate(self._calls[:-1]):
            asked = [each for each in caller.reply.tool_calls if not is_plumbing(each.name)]
            later = self._calls[place + 1 :]
            if not asked or later[0].seat == caller.seat:
                continue
            in_shared_history = any(each.id == asked[0].id for _, each in _returned(later[0].request))
            text = self._next_message(caller, later)
            if text is None or in_shared_history:
                continue
            own = next((call.request for call in later if call.seat == caller.seat), None)
            held = [item.text for item, each in _returned(own) if each == asked[0]] if own else []
            if not held or held[-1] in text:
                found.append(ToolResult(Item("tool", text, asked[0].name), asked[0], caller))
        return found

    def _next_message(self, caller: Call, later: Sequence[Call]) -> str | None:
        """Return what follows a call's history in another seat's, if it is no model's words."""
        history = [item.text for item in caller.request.items if item.role == "user"]
        # A call that chooses the next speaker may come between.
        for call in later[:2]:
            texts = [item.text for item in call.request.items if item.role == "user"]
            if call.seat == caller.seat or not history or history[-1] not in texts[:-1]:
                continue
            text = texts[texts.index(history[-1]) + 1]
            said = (phrase for other in self._calls if other.index < call.index for phrase in phrases(other.reply))
            if not any(phrase.distinctive and quotes(text, phrase) for phrase in said):
                return text
        return None

    def is_outside(self, result: ToolResult, request: Request, seat: int) -> bool:
        """Say whether the seat that sent the request fetched the result, and from outside the team."""
        if result.caller is None:
            fetched = result.asked.name in {tool.name for tool in request.tools}
        else:
            fetched = result.caller.seat == seat
        return fetched and not is_receipt(result.item, result.asked.name) and self.delegate(result) is None


def _holds(request: Request, result: Item) -> bool:
    if result.call_id:
        return any(item.call_id == result.call_id and item.text == result.text for item in reversed(request.items))
    lines = set(result.text.splitlines())
    tools = set(result.tool.split(", "))
    held = (item for item, _ in _returned(request))
    return any(tools <= set(item.tool.split(", ")) and lines <= set(item.text.splitlines()) for item in held)


def _is_source(call: Call, result: ToolResult) -> bool:
    if any(not is_plumbing(asked.name) for asked in tool_calls_of(call)):
        return False
    if not any(quotes(result.item.text, phrase) for phrase in phrases(call.reply)):
        return False
    # A seat that ran beside this one may have used the same tool, and repeated what it got.
    return all(asked.name != result.asked.name for _, asked in _returned(call.request))
