"""Finds who told whom in an episode of a program, by looking for each reply's words in later requests."""

import math
import re
from collections.abc import Sequence
from dataclasses import replace

from teamgap.core.events import Reply, ToolCall
from teamgap.programs.attribution.calls import Call
from teamgap.programs.attribution.handoffs import is_handoff
from teamgap.programs.attribution.quoting import Phrase, phrases, plain, quotes
from teamgap.programs.attribution.tool_results import ToolResult, ToolResults, has_results
from teamgap.wire.request import Item, Request

_ROUTE = re.compile(r'"(next|route|goto|destination)\w*"\s*:')


def carries(request: Request, reply: Reply) -> bool:
    """Say whether a reply's words, or the arguments of its tool calls, are in a request."""
    texts = [request.system, *(item.text for item in request.items)]
    if any(quotes(text, phrase) for phrase in phrases(reply) for text in texts):
        return True
    made = {(call.name, plain(call.arguments)) for call in reply.tool_calls if plain(call.arguments).strip()}
    return any((call.name, plain(call.arguments)) in made for item in request.items for call in item.tool_calls)


def outside_results(call_request: Request, seat: int, earlier: Sequence[Call]) -> list[Item]:
    """Return the tool results in a request that this seat fetched from outside the team, each with its tool's name."""
    if not has_results(call_request):
        return []
    results = ToolResults(earlier)
    return [
        replace(result.item, tool=result.item.tool or result.asked.name)
        for result in results.in_request(call_request, seat, math.inf)
        if results.is_outside(result, call_request, seat)
    ]


def gave(reply: Reply, answer: str) -> bool:
    """Say whether a program's answer is a reply's words, a part of them, or made of its fields."""
    words, said = plain(answer), phrases(reply)
    if any(each.words == words or (each.whole and (words in each.words or quotes(answer, each))) for each in said):
        return True
    fields = [each.words for each in said if not each.whole]
    return bool(fields) and all(field in words for field in fields)


def final_call(calls: Sequence[Call], answer: str) -> Call | None:
    """Return the latest call that gave the program's answer, or else the last call."""
    return next((call for call in reversed(calls) if gave(call.reply, answer)), calls[-1] if calls else None)


class Flow:
    """What each call of an episode was told, and what each fetched."""

    def __init__(self, calls: Sequence[Call]) -> None:
        self.calls = calls
        self.heard: dict[int, set[int]] = {}
        """For each call, the earlier ones whose replies are in its request."""
        self.fetched: list[tuple[Call, ToolResult]] = []
        """Each result from outside, with the first call of its seat that held it, or else the one that asked."""
        self._results = ToolResults(calls)
        self._delegations: list[tuple[Call, Call]] = []
        self._spoken: list[tuple[Call, list[Phrase]]] = []
        self._sources: dict[int, set[int]] = {}
        self._seen_results: set[tuple[int, Item, ToolCall]] = set()
        self._outside: set[Item] = set()
        self._forwarded = {result.item.text: result for result in self._results.forwarded()}
        task = plain(" ".join(item.text for item in calls[0].request.items)) if calls else ""
        for call in calls:
            self._sort_results(call)
            self.heard[call.index] = self._hear(call)
            # Words of the task are in many requests, whoever repeats them.
            own = [each for each in phrases(call.reply) if each.words not in task or _is_short_reply(each)]
            self._spoken.append((call, own))
        held = {result.asked for _, result in self.fetched}
        for result in self._forwarded.values():
            if result.caller and result.asked not in held:
                self.fetched.append((result.caller, result))

    def fetched_results(self) -> list[tuple[int, Item]]:
        """Return every result from outside once, with the seat that fetched it, also one that it was never sent."""
        return [
            (call.seat, replace(result.item, tool=result.item.tool or result.asked.name))
            for call, result in self.fetched
        ]

    def depends_on(self) -> dict[int, set[int]]:
        """Return for each call the earlier ones whose replies it was sent, or that caused it to be made."""
        causes = self.causes()
        return {call.index: self.heard[call.index] | causes[call.index] for call in self.calls}

    def audiences(self) -> dict[int, tuple[int, ...]]:
        """Return for each call the other seats that its reply reached."""
        reached: dict[int, set[int]] = {call.index: set() for call in self.calls}
        for call in self.calls:
            for index in self.heard[call.index]:
                reached[index].add(call.seat)
        for caller, delegate in self._delegations:
            reached[caller.index].add(delegate.seat)
        return {call.index: tuple(sorted(reached[call.index] - {call.seat})) for call in self.calls}

    def causes(self) -> dict[int, set[int]]:
        """Return for each call the delegations, hand-offs and choices of a next speaker that led to it."""
        causes: dict[int, set[int]] = {call.index: set() for call in self.calls}
        for caller, delegate in self._delegations:
            first = delegate
            while own := [call for call in self._own_history(first) if call.index > caller.index]:
                first = own[0]
            causes[first.index].add(caller.index)
        passed_on = set().union(*self.heard.values())
        for place, call in enumerate(self.calls):
            hands_off = any(is_handoff(asked.name) for asked in call.reply.tool_calls)
            if hands_off or (call.index not in passed_on and _picks_a_speaker(call.reply)):
                following = next((later for later in self.calls[place + 1 :] if later.seat != call.seat), None)
                if following:
                    causes[following.index].add(call.index)
        return causes

    def _own_history(self, call: Call) -> list[Call]:
        return [other for other in self.calls if other.seat == call.seat and other.index in self.heard[call.index]]

    def _sort_results(self, call: Call) -> None:
        self.fetched += [(call, ToolResult(item, ToolCall(item.tool, ""), call)) for item in call.hosted]
        for result in self._results.in_request(call.request, call.seat, call.index):
            key = (call.seat, result.item, result.asked)
            if key in self._seen_results:
                continue
            self._seen_results.add(key)
            if self._results.is_outside(result, call.request, call.seat):
                self.fetched.append((call, result))
                self._outside.add(result.item)
            elif result.caller and (delegate := self._results.delegate(result)):
                self._delegations.append((result.caller, delegate))

    def _hear(self, call: Call) -> set[int]:
        items = call.request.items
        last_own = max((place for place, item in enumerate(items) if item.role == "assistant"), default=-1)
        heard: set[int] = set()
        history = call.seat
        for place, item in enumerate(items):
            history = hash((history, item.role, item.text, item.tool_calls))
            # A history is resent with each call, so its older part is searched only once.
            if place >= last_own or history not in self._sources:
                self._sources[history] = self._sources_of(item, call, heard)
            heard |= self._sources[history]
        for text, result in self._forwarded.items():
            if result.caller and result.caller.index < call.index and f": {text}" in call.request.system:
                heard.add(result.caller.index)
        return heard | self._quoted_in(call.request.system, heard, short=False)

    def _sources_of(self, item: Item, call: Call, heard: set[int]) -> set[int]:
        callers = [self._results.caller(asked, call.seat, call.index) for asked in item.tool_calls]
        if made := {caller.index for caller in callers if caller}:
            return made
        if item in self._outside:
            return set()
        forwarded = self._forwarded.get(item.text)
        if forwarded and forwarded.caller and forwarded.caller.index < call.index:
            return {forwarded.caller.index}
        if item.role == "assistant":
            for earlier, _ in reversed(self._spoken):
                if earlier.seat == call.seat and earlier.reply.text == item.text and earlier.index not in heard:
                    return {earlier.index}
        return self._quoted_in(item.text, heard, short=True)

    def _quoted_in(self, text: str, heard: set[int], short: bool) -> set[int]:
        """Return the calls that a text quotes. Words that several said go to the latest that is not yet `heard`."""
        left = plain(text)
        found = set()
        for already_heard in (False, True):
            for call, spoken in reversed(self._spoken):
                if (call.index in heard) != already_heard:
                    continue
                for phrase in spoken:
                    if phrase.words in left and (short or phrase.distinctive) and quotes(text, phrase):
                        left = left.replace(phrase.words, " | ", 1)
                        found.add(call.index)
        return found


def _is_short_reply(phrase: Phrase) -> bool:
    return phrase.whole and not phrase.distinctive


def _picks_a_speaker(reply: Reply) -> bool:
    """Say whether a reply looks like a router's: a bare name, or JSON that says who is next."""
    if any(_ROUTE.search(text) for text in (reply.text, *(call.arguments for call in reply.tool_calls))):
        return True
    return not reply.tool_calls and bool(re.fullmatch(r"\W*[^\W\d][\w-]*( \w+)?\W*", reply.text))
