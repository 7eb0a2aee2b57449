"""Gives a program's seats one numbering. Each shard numbered them in the order in which it met them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import orjson

from teamgap.core.stored_programs.seats import Seat
from teamgap.merging.conflicts import conflict
from teamgap.programs.attribution.templates import related, template_of
from teamgap.store import codec
from teamgap.store.codec import Encoded
from teamgap.store.copying import StoredLog
from teamgap.store.reader import Store


def common_seats(shards: Sequence[Store]) -> dict[str, list[Seat]]:
    """Return the seats of each program. Results hold their names, so shards must agree on those."""
    found: dict[str, dict[str, tuple[Store, Seat]]] = {}
    for shard in shards:
        for env, seats in shard.metadata.seats.items():
            known = found.setdefault(env, {})
            for seat in seats:
                for first, other in known.values():
                    if first is shard:
                        continue
                    if other.name == seat.name and not _may_be_same(other, seat):
                        raise conflict(first, shard, f"which agent of {env} they call {seat.name}")
                    if other.name != seat.name and _is_same(other, seat):
                        raise conflict(first, shard, f"the name of a seat of {env} ({other.name} and {seat.name})")
                known.setdefault(seat.name, (shard, seat))
    return {env: [seat for _, seat in known.values()] for env, known in found.items()}


def new_numbers(shard: Store, env: str, seats: Mapping[str, Sequence[Seat]]) -> list[int]:
    """Return the common number of each of a shard's seats. It is empty for a game."""
    names = [seat.name for seat in seats.get(env, [])]
    return [names.index(name) for name in shard.metadata.seat_names(env)]


def renumbered(play: StoredLog, numbers: Sequence[int]) -> StoredLog:
    if list(numbers) == list(range(len(numbers))):
        return play
    return replace(play, events={seq: _renumbered(event, numbers) for seq, event in play.events.items()})


def _renumbered(event: Encoded, numbers: Sequence[int]) -> Encoded:
    kind, text, reasoning, stored = event
    data = orjson.loads(stored)
    if kind not in ("told", "noted"):
        data["seat"] = numbers[data.get("seat", 0)]
    if "to" in data:
        data["to"] = sorted(numbers[seat] for seat in data["to"])
    return kind, text, reasoning, codec.dumps(data)


def _is_same(one: Seat, other: Seat) -> bool:
    if one.named or other.named:
        return False
    return (one.told, one.prompt, one.tools) == (other.told, other.prompt, other.tools)


def _may_be_same(one: Seat, other: Seat) -> bool:
    """A seat keeps its first prompt, which may hold the data of a shard's first task."""
    if one.told and one.told == other.told:
        return True
    if (one.named, one.tools, one.has_system_prompt) != (other.named, other.tools, other.has_system_prompt):
        return False
    if one.prompt == other.prompt or not one.has_system_prompt:
        return True
    ours, theirs = template_of(one.prompt), template_of(other.prompt)
    return ours == theirs or (ours.role == theirs.role and related(ours, theirs))
