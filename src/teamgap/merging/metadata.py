"""Joins what shards store beside their episodes. They are known not to conflict."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any, TypeVar

from teamgap.core.grades import READER
from teamgap.core.stored_programs.seats import Seat
from teamgap.merging.episodes import Selection
from teamgap.merging.seats import new_numbers
from teamgap.models.record import AgentRecord
from teamgap.planning.resume import stored_study, without_repeats
from teamgap.planning.study_file import Experiment
from teamgap.reporting.archive import is_as_diagnosed
from teamgap.stats.cells import base_team
from teamgap.stats.vote import Vote
from teamgap.stats.workflows.blame import Blame
from teamgap.stats.workflows.diagnosis import Diagnosis
from teamgap.stats.workflows.improvement import Improvement
from teamgap.store.metadata import Metadata

T = TypeVar("T")
Verdict = TypeVar("Verdict", Diagnosis, Improvement)


def joined_metadata(selection: Selection, seats: dict[str, list[Seat]]) -> Metadata:
    parts = [shard.metadata for shard in selection.shards]
    # A shard whose default judge has graded nothing must not choose it for the others.
    judging = [shard.metadata for shard in selection.shards if shard.own_graders() - {READER}]
    judges = (part.default_judge for part in (*judging, *parts))
    is_only_diagnosed = not any(selection.replaced.values()) and all(
        is_as_diagnosed(shard, list(shard.results())) for shard in selection.shards
    )
    commands = {command.model_dump_json(): command for part in parts for command in part.commands}
    return Metadata(
        commands=sorted(commands.values(), key=lambda command: command.at),
        study=_study(selection),
        versions=_first_wins(part.versions for part in parts),
        sources=_first_wins(part.sources for part in parts),
        definitions=_joined((part.definitions for part in parts), _first_wins),
        shapes=_first_wins(part.shapes for part in parts),
        seats=seats,
        seat_doubts=_joined((part.seat_doubts for part in parts), _each_once),
        agents=_first_wins(part.agents for part in parts),
        agent_records=_records(selection),
        default_judge=next(filter(None, judges), None),
        functions=_first_wins(part.functions for part in parts),
        inline_reasoners=_each_once(part.inline_reasoners for part in parts),
        routes=_first_wins(part.routes for part in parts),
        shortened_urls=_each_once(part.shortened_urls for part in parts),
        votes=_votes(parts),
        answers=_answers(selection),
        diagnoses=_verdicts(selection, lambda part: part.diagnoses),
        episodes_when_diagnosed=len(selection.choices) if is_only_diagnosed else None,
        improvements=_verdicts(selection, lambda part: part.improvements),
        blames=_blames(selection, seats),
        labels=_labels(selection),
    )


def _labels(selection: Selection) -> dict[str, float]:
    """A label is of one play, so it goes with the shard whose play is kept."""
    return {
        episode: label
        for shard in selection.shards
        for episode, label in shard.metadata.labels.items()
        if (choice := selection.choices.get(episode)) and choice.shard is shard
    }


def _first_wins(mappings: Iterable[Mapping[str, T]]) -> dict[str, T]:
    return _joined(mappings, lambda values: values[0])


def _joined(mappings: Iterable[Mapping[str, T]], join: Callable[[list[T]], T]) -> dict[str, T]:
    values: dict[str, list[T]] = {}
    for mapping in mappings:
        for key, value in mapping.items():
            values.setdefault(key, []).append(value)
    return {key: join(each) for key, each in values.items()}


def _each_once(lists: Iterable[Sequence[str]]) -> list[str]:
    return list(dict.fromkeys(item for items in lists for item in items))


def _study(selection: Selection) -> dict[str, Any] | None:
    studies = [study for shard in selection.shards if (study := stored_study(shard))]
    if not studies:
        return None
    joined = studies[0].model_copy(
        update={
            "judge": next(filter(None, (each.judge for each in studies)), None),
            "user": next(filter(None, (each.user for each in studies)), None),
            "agents": _first_wins(each.agents for each in studies),
            "groups": _first_wins(each.groups for each in studies),
            "fixes": _first_wins(each.fixes for each in studies),
            "system_prompts": _first_wins(each.system_prompts for each in studies),
            "experiments": _without_seams(without_repeats(one for each in studies for one in each.experiments)),
        }
    )
    return joined.model_dump(mode="json", exclude_defaults=True)


def _without_seams(experiments: Sequence[Experiment]) -> list[Experiment]:
    """Make one experiment of those that differ only in their stretch of instances, where the stretches meet."""
    kept: list[Experiment] = []
    for each in sorted(experiments, key=lambda experiment: experiment.skip):
        for place, earlier in enumerate(kept):
            is_alike = earlier.model_dump(exclude={"n", "skip"}) == each.model_dump(exclude={"n", "skip"})
            if is_alike and earlier.n and each.n and each.skip <= earlier.skip + earlier.n:
                kept[place] = earlier.model_copy(update={"n": max(earlier.n, each.skip + each.n - earlier.skip)})
                break
        else:
            kept.append(each)
    return kept


def _records(selection: Selection) -> dict[str, AgentRecord]:
    records = _joined((shard.metadata.agent_records for shard in selection.shards), _record)
    # The replies of a shared episode count once.
    return {
        label: record.model_copy(update={"empty": min(record.empty, selection.empty_replies[label])})
        for label, record in records.items()
    }


def _record(records: Sequence[AgentRecord]) -> AgentRecord:
    costs = [record.unanswered_cost for record in records]
    return AgentRecord(
        served=_each_once(record.served for record in records),
        rerouted=any(record.rerouted for record in records),
        altered=_first_wins(record.altered for record in records),
        empty=sum(record.empty for record in records),
        unanswered=sum(record.unanswered for record in records),
        unanswered_cost=None if None in costs else sum(cost or 0.0 for cost in costs),
        uncounted=any(record.uncounted for record in records),
        overrun=max(record.overrun for record in records),
    )


def _votes(parts: Sequence[Metadata]) -> list[Vote]:
    """Join the votes of one size. Of two sizes, the one on more instances stays, as it does on resume."""
    kept: dict[object, Vote] = {}
    for vote in (vote for part in parts for vote in part.votes):
        key = vote.variant, base_team(vote.team)
        known = kept.setdefault(key, vote)
        if (known.voter, known.votes, known.measure) == (vote.voter, vote.votes, vote.measure):
            weights = [len(each.instances) or 1 for each in (known, vote)]
            ratio = fmean([known.cost_ratio, vote.cost_ratio], weights)
            instances = _each_once([known.instances, vote.instances])
            kept[key] = known.model_copy(update={"instances": instances, "cost_ratio": ratio})
        elif len(vote.instances) > len(known.instances):
            kept[key] = vote
    return list(kept.values())


def _answers(selection: Selection) -> dict[str, str | None]:
    answers = {}
    for shard in selection.shards:
        for key, answer in shard.metadata.answers.items():
            episode_id, _, grader = key.partition(" ")
            choice = selection.choices.get(episode_id)
            if choice and choice.gradings.get((grader, 0)) is shard:
                answers[key] = answer
    return answers


def _verdicts(selection: Selection, listed: Callable[[Metadata], Sequence[Verdict]]) -> list[Verdict]:
    """Return for each team the verdict that rests on most episodes, of those whose episodes are all kept."""
    kept: dict[object, Verdict] = {}
    for shard in selection.shards:
        changed = set(selection.replaced[shard].values())
        for verdict in listed(shard.metadata):
            key = verdict.variant, base_team(verdict.team)
            if verdict.env not in changed and (key not in kept or verdict.episodes > kept[key].episodes):
                kept[key] = verdict
    return list(kept.values())


def _blames(selection: Selection, seats: Mapping[str, Sequence[Seat]]) -> list[Blame]:
    kept: dict[str, Blame] = {}
    for shard in selection.shards:
        for blame in shard.metadata.blames:
            episodes = [blame.id, *blame.before_continuations, *blame.after_continuations]
            episodes += [episode for point in blame.curve for episode in point.continuations]
            if not selection.replaced[shard].keys().isdisjoint(episodes):
                continue
            numbers = new_numbers(shard, blame.env, seats)
            if numbers and blame.seat_number is not None:
                blame = blame.model_copy(update={"seat_number": numbers[blame.seat_number]})
            kept.setdefault(blame.id, blame)
    return list(kept.values())
