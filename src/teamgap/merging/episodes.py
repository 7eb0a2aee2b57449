"""Chooses which shard's copy of each episode, grading and side call is kept."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import orjson

from teamgap.core.plan import fingerprint
from teamgap.core.stored_programs.seats import Seat
from teamgap.merging.conflicts import conflict
from teamgap.merging.seats import new_numbers, renumbered
from teamgap.store.copying import Snapshot, StoredEpisode, StoredLog
from teamgap.store.logs import PLAY
from teamgap.store.reader import instance_key_of

# An error or an overflow is tried again on resume. To prefer a game over a refusal would raise the mean.
_FINAL = ("done", "refused")


@dataclass
class Choice:
    """What is kept of one episode."""

    shard: Snapshot
    stage: str
    gradings: dict[tuple[str, int], Snapshot] = field(default_factory=dict)
    """Where each (grader, pass) comes from."""


class Selection:
    """Reads every episode once, and writes nothing."""

    def __init__(self, shards: Sequence[Snapshot]) -> None:
        self.shards = shards
        self.choices: dict[str, Choice] = {}
        self.shared = 0
        """Episodes that more than one shard holds."""
        self.differing = 0
        """Those of them whose replies differ."""
        self.orphans = 0
        """Episodes that are left out, since each copy draws on a game that was not kept."""
        self.replaced: dict[Snapshot, dict[str, str]] = {shard: {} for shard in shards}
        """For each shard, the episodes whose play is not the one that is kept, each with its environment."""
        self.empty_replies: Counter[str] = Counter()
        """By author, in what is kept."""
        self._instances: dict[str, tuple[Snapshot, str]] = {}
        holders = defaultdict(list)
        for shard in shards:
            for episode_id in shard.episode_ids():
                holders[episode_id].append(shard)
        for episode_id, holding in holders.items():
            self._choose(episode_id, {shard: shard.episode(episode_id) for shard in holding})
        self.side_logs = self._choose_side_logs()

    def episodes(self, seats: Mapping[str, Sequence[Seat]]) -> Iterator[StoredEpisode]:
        """Yield what is kept, with these numbers for programs' seats."""
        for episode_id, choice in self.choices.items():
            copies = {shard: shard.episode(episode_id) for shard in {choice.shard, *choice.gradings.values()}}
            kept = copies[choice.shard]
            numbers = new_numbers(choice.shard, kept.plan.env, seats)
            logs = [renumbered(log, numbers) for log in kept.logs if log.grader == PLAY]
            logs += [_logs_by_key(copies[shard])[key] for key, shard in choice.gradings.items()]
            yield replace(kept, stage=choice.stage, logs=logs)

    def _choose(self, episode_id: str, copies: Mapping[Snapshot, StoredEpisode]) -> None:
        self.shared += len(copies) > 1
        for shard, copy in copies.items():
            self._check_instance(shard, copy)
        plan = next(iter(copies.values())).plan
        usable = [shard for shard in copies if self.replaced[shard].keys().isdisjoint((plan.parent, plan.base))]
        for shard in copies.keys() - set(usable):
            self.replaced[shard][episode_id] = plan.env
        if not usable:
            self.orphans += 1
            return
        # Of equals, `max` takes the first.
        best = max(usable, key=lambda shard: _progress(copies[shard]))
        # A fork of format 1 repeats its parent's events, and a later one does not.
        start = max(copy.inherited for copy in copies.values())
        replies = {shard: _replies(copy, start) for shard, copy in copies.items()}
        differing = [
            shard
            for shard, copy in copies.items()
            if not replies[shard].items() <= replies[best].items() or _ending(copy) not in (None, _ending(copies[best]))
        ]
        self.differing += bool(differing)
        for shard in differing:
            self.replaced[shard][episode_id] = plan.env
        # What a plain run asked for counts in its means, whatever a procedure in another shard made of it.
        stage = copies[best].stage if all(copy.stage for copy in copies.values()) else ""
        choice = self.choices[episode_id] = Choice(best, stage)
        logs = _logs_by_key(copies[best])
        choice.gradings = {key: best for key in logs if key[0] != PLAY}
        for shard in usable:
            if replies[shard] != replies[best] or _ending(copies[best]) != "done":
                continue
            for key, log in _logs_by_key(copies[shard]).items():
                if key[0] != PLAY and (key not in logs or _is_further(log, logs[key])):
                    logs[key], choice.gradings[key] = log, shard
        for log in logs.values():
            self._count_empty_replies(log)

    def _check_instance(self, shard: Snapshot, episode: StoredEpisode) -> None:
        plan, digest = episode.plan, fingerprint(orjson.loads(episode.instance[0]))
        first, was = self._instances.setdefault(instance_key_of(plan), (shard, digest))
        if was != digest:
            raise conflict(first, shard, f"instance {plan.instance} of {plan.variant}")

    def _choose_side_logs(self) -> list[StoredLog]:
        kept: dict[str, StoredLog] = {}
        for shard in self.shards:
            for log in shard.side_logs():
                if log.grader not in kept or _is_further(log, kept[log.grader]):
                    kept[log.grader] = log
        for log in kept.values():
            self._count_empty_replies(log)
        return list(kept.values())

    def _count_empty_replies(self, log: StoredLog) -> None:
        for kind, text, _, stored in log.events.values():
            if kind == "reply" and not (text or "").strip() and "tool_calls" not in (data := orjson.loads(stored)):
                self.empty_replies[data.get("author", "")] += 1


def _logs_by_key(episode: StoredEpisode) -> dict[tuple[str, int], StoredLog]:
    return {(log.grader, log.pass_): log for log in episode.logs}


def _ending(episode: StoredEpisode) -> str | None:
    """Return how its play ended, or None if a resume would go on with it."""
    return next((log.state for log in episode.logs if log.grader == PLAY and log.state in _FINAL), None)


def _is_further(log: StoredLog, other: StoredLog) -> bool:
    if other.state in _FINAL:
        return False
    return log.state in _FINAL or len(log.events) > len(other.events)


def _progress(episode: StoredEpisode) -> tuple[int, int]:
    """Return how far an episode has got: nothing left to do, only its grading, or so many events of its play."""
    logs = _logs_by_key(episode)
    play, grading = logs.get((PLAY, 0)), logs.get((episode.grader, 0))
    if play is None:
        return 0, 0
    if play.state not in _FINAL:
        return 1, max(play.events, default=0)
    if play.state == "done" and (grading is None or grading.state not in _FINAL):
        return 2, 0
    return 3, 0


def _replies(episode: StoredEpisode, start: int) -> dict[int, object]:
    """Return what the seats and their tools said from an index on, without times, costs or providers' ids."""
    play = _logs_by_key(episode).get((PLAY, 0))
    said: dict[int, object] = {}
    if play is None:
        return said
    for seq, (kind, text, _, data) in play.events.items():
        if seq >= start and kind in ("reply", "returned"):
            calls = orjson.loads(data).get("tool_calls", [])
            said[seq] = (text, [(call["name"], call["arguments"]) for call in calls])
    return said
