"""The stored calls that an episode may be answered from."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from teamgap.core.events import Event, Reply
from teamgap.core.plan import Plan
from teamgap.core.stored_programs.exchange import Exchange
from teamgap.programs.replay.masking import Masker, Split, continues_history, digest
from teamgap.programs.replay.renaming import NotFresh, Pair, Readings, Renaming
from teamgap.programs.replay.turns import Turns
from teamgap.secrets.keys import can_restore
from teamgap.store.reader import Store
from teamgap.wire.format import Format
from teamgap.wire.formats import FORMATS
from teamgap.wire.request import Body
from teamgap.wire.rewriting import Edit, rewritten

_CLOCK = "clock"
"""The fact of an exchange that holds its request's `Readings`. Only the play that made it knows its own span."""


@dataclass(frozen=True)
class Recorded:
    index: int
    reply: Reply
    exchange: Exchange

    @property
    def wire(self) -> Format:
        return FORMATS[self.exchange.facts["format"]]


@dataclass(frozen=True)
class RecordingMatch:
    """The recorded call that a request repeats."""

    original: Recorded
    replayed: Recorded | None
    """The call with its reply in this play's terms, unless the reply must be asked for anew."""


class Recording:
    """A request is answered by the first unused call that is the same but for its fresh values."""

    def __init__(
        self, calls: Iterable[Recorded], masker: Masker, task_text: str, withheld: Recorded | None = None
    ) -> None:
        """The request of the call that is `withheld` is recognised, and not answered."""
        self._masker, self._renaming, self.withheld = masker, Renaming(masker, task_text), withheld
        self.may_rename = True
        self.has_renamed = False
        self.refusal = ""
        """Why the last request was not answered, if a call had its shape."""
        self._unused: dict[str, list[tuple[Recorded, Split]]] = defaultdict(list)
        usable = [call for call in calls if call.exchange.response]
        self.turns = Turns({call.index: call.reply for call in usable})
        for call in filter(None, [*usable, withheld]):
            split = masker.split(call.wire, call.exchange.request)
            self._unused[digest(call.wire, split.shape)].append((call, split))
            self._renaming.note_recorded([*split.values, *masker.values(_said(call.reply))], _readings(call))

    def take(self, wire: Format, body: Body) -> RecordingMatch | None:
        """Return the call that a request repeats, and use it up. The request holds no API key."""
        self.refusal = ""
        if not any(self._unused.values()):
            return None
        split = self._masker.split(wire, body)
        now = self._renaming.readings(split.values)
        self._renaming.note_played(split.values, now)
        alike = self._unused[digest(wire, split.shape)]
        for place, (call, recorded) in enumerate(alike):
            try:
                pairs = self._renaming.bind(recorded.values, split.values, _readings(call), now)
            except NotFresh as refusal:
                self.refusal = self.refusal or str(refusal)
                continue
            del alike[place]
            if call is self.withheld or not can_restore(call.exchange.response):
                self.refusal = "a reply was stored without a secret that it held"
                return RecordingMatch(call, None)
            if _is_bound_to_another(call, body):
                self.refusal = "the model's signed reasoning is bound to the very request of the first play"
                return RecordingMatch(call, None)
            if continues_history(wire, body):
                pairs = [*self._renaming.pairs, *pairs]
            if not any(pair.differs for pair in pairs):
                return RecordingMatch(call, call)
            self.has_renamed = True
            return RecordingMatch(call, self._in_new_terms(call, pairs) if self.may_rename else None)
        return None

    def take_nearest(self, distance: Callable[[Body], int]) -> Recorded | None:
        """Use up the call whose request's shape is at the least distance. Its reply is no answer to trust."""
        unused = [(call, split, alike) for alike in self._unused.values() for call, split in alike]
        if not unused:
            return None
        call, split, alike = min(unused, key=lambda each: (distance(each[1].shape), each[0].index))
        alike.remove((call, split))
        return call

    def note_reply(self, match: RecordingMatch | None, given: Recorded | None) -> None:
        """Take in the stored reply that the program gets, if any, where the recorded play got that of `match`."""
        if match:
            self.turns.give(match.original.index)
        if not (match and match.replayed and given and _is_same(match.replayed, given)):
            self._renaming.has_diverged = True
            self.turns.end()

    def renamed(self, text: str) -> str:
        """Return a text of the recorded play, with this play's fresh values in place of its own."""
        return self._renaming.renamed(text, self._renaming.pairs)

    def with_readings(self, exchange: Exchange, body: Body) -> Exchange:
        """Return an exchange of this play as it is stored, so that a later play can tell its clock from its data."""
        facts = {name: value for name, value in exchange.facts.items() if name != _CLOCK}
        if readings := self._renaming.readings(self._masker.split(FORMATS[facts["format"]], body).values):
            facts[_CLOCK] = readings
        return replace(exchange, facts=facts)

    def unused(self) -> list[Recorded]:
        return sorted((call for alike in self._unused.values() for call, _ in alike), key=lambda call: call.index)

    def _in_new_terms(self, call: Recorded, pairs: Sequence[Pair]) -> Recorded | None:
        """Return a call with its reply renamed. If that would leave an old value in it, note why, and return None."""
        if call.exchange.facts.get("rejected"):
            return call
        said, raw = _said(call.reply), call.exchange.response.encode()
        if stale := self._renaming.stale_part(said, pairs):
            self.refusal = f"a reply holds {stale!r}, which may stem from an id or a time of the first play"
            return None
        has_new_name = any(pair.differs and not pair.old.is_time for pair in pairs)
        is_changed = bool(self._renaming.changes(f"{said}\n{call.reply.reasoning}", pairs))
        if (has_new_name or is_changed) and call.wire.volatile.sealed.search(call.exchange.response):
            self.refusal = "the model's signed or hidden reasoning may hold an id or a time of the first play"
            return None
        if not is_changed:
            return call

        def edits(text: str) -> list[Edit]:
            return [(value.start, value.end, new) for value, new in self._renaming.changes(text, pairs)]

        read, response = call.wire.read_response, rewritten(raw, edits, call.wire.volatile.pieces)
        if _said(read(response)[0]) != _said(self._renamed_reply(read(raw)[0], pairs)):
            self.refusal = "a reply holds an id or a time of the first play in a form that cannot be replaced"
            return None
        exchange = replace(call.exchange, response=response.decode())
        return Recorded(call.index, self._renamed_reply(call.reply, pairs), exchange)

    def _renamed_reply(self, reply: Reply, pairs: Sequence[Pair]) -> Reply:
        def renamed(text: str) -> str:
            return self._renaming.renamed(text, pairs)

        calls = tuple(replace(call, arguments=renamed(call.arguments)) for call in reply.tool_calls)
        return replace(reply, text=renamed(reply.text), reasoning=renamed(reply.reasoning), tool_calls=calls)


def _readings(call: Recorded) -> Readings:
    return dict(call.exchange.facts.get(_CLOCK, {}))


def _is_bound_to_another(call: Recorded, body: Body) -> bool:
    wire = call.wire
    is_bound = wire.volatile.bound.search(call.exchange.response)
    return bool(is_bound) and digest(wire, body) != digest(wire, call.exchange.request)


def _said(reply: Reply) -> str:
    return "\n".join([reply.text, *(f"{call.name}\n{call.arguments}" for call in reply.tool_calls)])


def _is_same(one: Recorded, other: Recorded) -> bool:
    return one.exchange.response == other.exchange.response


def recorded_calls(store: Store, episode_id: str, events: Mapping[int, Event] | None = None) -> list[Recorded]:
    """Return an episode's calls in the order in which they ended."""
    events = store.events(episode_id, prompt_at=-1) if events is None else events
    exchanges = store.exchanges(episode_id) if events else {}
    return [
        Recorded(index, reply, exchanges[index])
        for index, reply in events.items()
        if isinstance(reply, Reply) and index in exchanges
    ]


def inherited_calls(calls: list[Recorded], plan: Plan) -> tuple[list[Recorded], Recorded | None]:
    """Return those of its source's calls that a plan may be answered from, and the first that a fork leaves out."""
    if plan.parent is None:
        return calls, None
    if plan.cut_event:
        kept = [call for call in calls if call.index < plan.cut_event or call.index in plan.also_kept]
    else:
        kept = calls[: plan.cut]
    indices = {call.index for call in kept}
    return kept, next((call for call in calls if call.index not in indices), None)
