"""Says by rule what went wrong in a lost episode of a program, and sums up each seat's part in it."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any

from teamgap.core.grades import Finding
from teamgap.core.stored_programs.seats import Seat
from teamgap.programs.attribution.calls import Call
from teamgap.programs.attribution.flow import Flow, final_call
from teamgap.programs.attribution.handoffs import is_plumbing
from teamgap.programs.attribution.omissions import part_left_out
from teamgap.programs.attribution.quoting import plain
from teamgap.programs.attribution.tool_results import tool_calls_of

_REPEATS = 3
_THOUSANDS_MARK = re.compile(r",(?<=\d,)(?=\d{3}\b)")
_TRAILING_ZEROS = re.compile(r"(\.\d*?[1-9])0+ |\.0+ ")
_ANYWHERE = frozenset({"yes", "no", "true", "false", "none", "null", "ok", "unknown"})
"""Answers that turn up in a text by chance."""


def findings(flow: Flow, seats: Sequence[Seat], expected: str, score: float, answer: str = "") -> list[Finding]:
    """Return what the rules find in an episode that lost points. The first event of each is the faulty seat's.

    `answer` shows which seat answered. Without it, that is the seat of the last call.
    """
    final = final_call(flow.calls, answer)
    if final is None or score >= 1:
        return []
    episode = _LostEpisode(flow, seats, expected, final)
    found = [*episode.not_passed_on(), *episode.told_and_lost(), *episode.never_called()]
    # A part left out is the weakest lead, so it is given only where nothing else explains the loss.
    return [*(found or episode.partly_passed_on()), *episode.repeated()]


def seat_summary(flow: Flow, seats: Sequence[Seat]) -> dict[str, Any]:
    """Return plain data on the seats that made calls: what each used, and who told whom."""
    calls = flow.calls
    fetched = Counter(call.seat for call, _ in flow.fetched)
    rows = []
    for seat, own in sorted(_by_seat(calls).items()):
        costs = [call.reply.cost for call in own if call.reply.cost is not None]
        rows.append(
            {
                "name": seats[seat].name,
                "model": Counter(call.reply.model or call.request.model for call in own).most_common(1)[0][0],
                "calls": len(own),
                "cost": sum(costs) if len(costs) == len(own) else None,
                "input_tokens": sum(call.reply.usage.get("input", 0) for call in own),
                "output_tokens": sum(call.reply.usage.get("output", 0) for call in own),
                "tool_results": fetched[seat],
            }
        )
    seat_of = {call.index: call.seat for call in calls}
    told = Counter((seat_of[index], seat) for index, reached in flow.audiences().items() for seat in reached)
    return {
        "seats": rows,
        "told": [[seats[source].name, seats[to].name, count] for (source, to), count in sorted(told.items())],
    }


def _by_seat(calls: Sequence[Call]) -> dict[int, list[Call]]:
    own: dict[int, list[Call]] = {}
    for call in calls:
        own.setdefault(call.seat, []).append(call)
    return own


@lru_cache(maxsize=1024)
def _values(text: str) -> str:
    """Return a text's words with numbers in one spelling, so that 1,200.50 is 1200.5."""
    words = plain(_THOUSANDS_MARK.sub("", text))
    if "." not in words:
        return words
    return _TRAILING_ZEROS.sub(r"\1 ", words)


def _figures(words: str) -> set[str]:
    """Return the numbers and codes among some words, but for single digits."""
    return {word for word in _numbers(words) if len(word) > 1}


def _numbers(words: str) -> set[str]:
    return {word for word in words.split() if not word.isalpha() and re.search(r"\d", word)}


def _said(calls: Sequence[Call]) -> str:
    texts = [text for call in calls for text in (call.reply.text, *(each.arguments for each in call.reply.tool_calls))]
    return "|".join(map(_values, texts))


def _spoken(calls: Sequence[Call]) -> str:
    """Return what was said to other seats, and not to tools."""
    return _said([call for call in calls if all(is_plumbing(asked.name) for asked in tool_calls_of(call))])


def _sent(calls: Sequence[Call]) -> str:
    texts = {call.request.system for call in calls} | {item.text for call in calls for item in call.request.items}
    return "|".join(map(_values, texts))


class _LostEpisode:
    def __init__(self, flow: Flow, seats: Sequence[Seat], expected: str, final: Call) -> None:
        self.flow, calls = flow, flow.calls
        self.own = _by_seat(calls)
        self.names = [seat.name for seat in seats]
        self.final = final
        self.expected = _values(expected)
        self.given = _sent(calls[:1])
        self.reached_final = _sent([call for call in self.own[final.seat] if call.index <= final.index])
        bare = self.expected.strip()
        self.traceable = len(bare) > 1 and bare not in _ANYWHERE and self.expected not in self.given

    def has_answer(self, words: str) -> bool:
        return self.traceable and self.expected in words

    def not_passed_on(self) -> Iterator[Finding]:
        if self.has_answer(self.reached_final):
            return
        fetched = [(call, result, _values(result.item.text)) for call, result in self.flow.fetched]
        answer_was_fetched = any(self.has_answer(words) for _, _, words in fetched)
        for seat, own in self.own.items():
            results = [(call, result, words) for call, result, words in fetched if call.seat == seat]
            if seat == self.final.seat or not results or self.has_answer(_said(own)):
                continue
            if answer_was_fetched:
                lost = [(call, result) for call, result, words in results if self.has_answer(words)]
                what = "the expected answer"
            else:
                lost = [(call, result) for call, result, words in results if self._kept_figures(own, words)]
                what = "figures"
            if lost:
                call, result = lost[0]
                note = (
                    f"{self.names[seat]} got {what} from {result.asked.name}, "
                    f"which never reached {self.names[self.final.seat]}"
                )
                yield Finding("result-not-passed-on", list(dict.fromkeys([own[-1].index, call.index])), note)

    def _kept_figures(self, own: Sequence[Call], result: str) -> bool:
        """Say whether the answer is a figure, and a seat that fetched figures gave none, not even one worked out."""
        known = _figures(self.given) | _figures(_sent(own[:1]))
        figures = _figures(result) - known
        if not self.traceable or not _figures(self.expected):
            return False
        if not figures or figures & _figures(self.reached_final):
            return False
        return not _numbers(_spoken(own)) - known

    def partly_passed_on(self) -> Iterator[Finding]:
        if self.has_answer(self.reached_final):
            return
        for seat, own in self.own.items():
            spoken = _spoken(own)
            # A number of the seat's own may have been worked out from the part that it did not repeat.
            if seat == self.final.seat or _numbers(spoken) - _numbers(_sent(own)):
                continue
            for call, result in self.flow.fetched:
                if call.seat == seat and (part := part_left_out(result.item.text, spoken, self.reached_final)):
                    note = (
                        f'{self.names[seat]} got "{part}" from {result.asked.name}, '
                        f"which never reached {self.names[self.final.seat]}"
                    )
                    yield Finding("result-not-passed-on", list(dict.fromkeys([own[-1].index, call.index])), note)
                    break

    def told_and_lost(self) -> Iterator[Finding]:
        tellers = {call.index: call for call in self.flow.calls if self.has_answer(_values(call.reply.text))}
        audiences = self.flow.audiences()
        for seat, own in self.own.items():
            answered = seat == self.final.seat
            last = self.final if answered else own[-1]
            told = [tellers[index] for index in sorted(self.flow.heard[last.index] & tellers.keys())]
            told = [call for call in told if call.seat != seat]
            if not told or self.has_answer(_said([last])) or not self.has_answer(_sent([last])):
                continue
            if answered or (audiences[last.index] and not self.has_answer(self.reached_final)):
                teller = self.names[told[-1].seat]
                note = f"{self.names[seat]} passed on something else after {teller} had named the expected answer"
                yield Finding("told-and-lost", [last.index, told[-1].index], note)

    def never_called(self) -> Iterator[Finding]:
        # Once the team has the answer, a tool left unused is not what lost it.
        if self.has_answer(_sent(self.flow.calls)):
            return
        fetchers = {call.seat for call, _ in self.flow.fetched}
        for seat, own in self.own.items():
            tools = sorted({tool.name for call in own for tool in call.request.tools if not is_plumbing(tool.name)})
            used = [asked.name for call in own for asked in tool_calls_of(call)]
            only_routes = bool(used) and not any(call.reply.text for call in own) and seat != self.final.seat
            relies_on_others = seat == self.final.seat and bool(fetchers)
            has_called = not set(used).isdisjoint(tools) or any(call.hosted for call in own)
            if tools and not has_called and not only_routes and not relies_on_others:
                note = f"{self.names[seat]} replied without calling {' or '.join(tools[:3])}"
                yield Finding("tool-never-called", [own[-1].index], note)

    def repeated(self) -> Iterator[Finding]:
        for seat, own in self.own.items():
            made: dict[tuple[str, str], list[int]] = {}
            for call in own:
                for asked in tool_calls_of(call):
                    made.setdefault((asked.name, "".join(asked.arguments.split())), []).append(call.index)
            for (tool, _), indices in made.items():
                if len(indices) >= _REPEATS and not is_plumbing(tool):
                    note = f"{self.names[seat]} called {tool} {len(indices)} times with the same arguments"
                    yield Finding("repeated-call", sorted(set(indices)), note)
