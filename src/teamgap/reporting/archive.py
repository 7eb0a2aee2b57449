"""A stored run, read whole."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from pydantic import ValidationError

from teamgap.core.behaviours import Observed
from teamgap.core.errors import InputError, StoreError, unknown
from teamgap.core.events import Event
from teamgap.core.grades import Game
from teamgap.core.plan import Plan, fingerprint
from teamgap.core.results import REFERENCE, Result
from teamgap.core.wording import counted
from teamgap.reporting.summary import Summary
from teamgap.reporting.wording import Names
from teamgap.stats.measurable import measured
from teamgap.stats.report.audit import Gradings
from teamgap.stats.workflows.improvement import STAGES as SEARCH_STAGES
from teamgap.store.file import FILE
from teamgap.store.reader import Store, instance_key_of
from teamgap.store.votes import is_extra_vote, tallies


def names_in(store: Store, results: Iterable[Result]) -> Names:
    """Return short names for the agents of these results, with the study's own aliases."""
    labels = {stored: label for label, stored in store.metadata.agents.items()}
    aliases = {labels.get(stored, stored): alias for alias, stored in store.metadata.aliases.items()}
    return Names((seat for result in results for seat in result.plan.team), aliases)


def summarise(store: Store, judge: str | None = None, detail: bool = True) -> Summary:
    """Read all of a run's results, as graded by its own judge or by `judge`."""
    judge, metadata = grader_named(store, judge), store.metadata
    # A program's seats are in its grades' detail.
    results = list(measured(store.results(judge, detail=detail or bool(metadata.seats))))
    # A diagnosis rests on the run's own judge.
    is_regraded = judge is not None and store.has_other_grader(judge)
    return Summary(
        [result for result in results if not is_extra_vote(store, result) and result.stage not in SEARCH_STAGES],
        {name: store.environment(name) for name in dict.fromkeys(result.plan.env for result in results)},
        names_in(store, results),
        groups=metadata.groups,
        gradings=_gradings(store),
        labels=metadata.labels,
        analyses=_analyses(store),
        diagnoses=[] if is_regraded else metadata.diagnoses,
        later=_later(store, results),
        sized_by_diagnosis=bool(metadata.diagnoses),
        notices=[
            *(line for label, record in metadata.agent_records.items() for line in record.warnings(label).values()),
            *(doubt for doubts in metadata.seat_doubts.values() for doubt in doubts),
        ],
        improvements=[] if is_regraded else metadata.improvements,
        searched=[result for result in results if result.stage in SEARCH_STAGES],
        shapes=metadata.shapes,
        votes=metadata.votes,
        tallies=tallies(store, results),
        blames=[] if is_regraded else metadata.blames,
        extra_votes=[result for result in results if is_extra_vote(store, result)],
    )


def is_as_diagnosed(store: Store, results: Sequence[Result]) -> bool:
    """Whether no whole episode has joined the run since its last diagnosis, searches apart."""
    if store.metadata.episodes_when_diagnosed is None:
        return False
    later = _later(store, results)
    return all(result.plan.parent for result in results if result.plan.id in later)


def _later(store: Store, results: Sequence[Result]) -> frozenset[str]:
    """Return the episodes that the run's diagnoses did not see. Where that is not known, it is all of them."""
    if not store.metadata.diagnoses:
        return frozenset()
    then = store.metadata.episodes_when_diagnosed or 0

    def is_later(result: Result) -> bool:
        # A merge numbers the episodes anew, so a user's fork is known by its lack of a stage.
        is_users_fork = store.format > 1 and result.plan.parent is not None and not result.stage
        return is_users_fork or (store.number(result.plan.id) or 0) > then

    return frozenset(result.plan.id for result in results if result.stage not in SEARCH_STAGES and is_later(result))


def _gradings(store: Store) -> Gradings:
    """Return what each judge made of the episodes that it was given, if any was graded twice or has a label."""
    try:
        is_audited = bool(store.metadata.labels) or store.is_graded_twice()
        audited = store.gradings() if is_audited else []
        found = {key: list(store.results(*key, detail=True, also=[REFERENCE])) for key in audited}
    except StoreError:
        return {}
    # A fork that made no call of its own only repeats its parent.
    return {
        key: {r.plan.id: r for r in each if r.status in ("scored", "ungraded") and (r.play.calls or not r.plan.parent)}
        for key, each in found.items()
    }


def _analyses(store: Store) -> dict[str, dict[str, Observed]]:
    """Return what each analysis saw, by its grader and then by episode."""
    try:
        return {
            grader: {r.plan.id: Observed.of(r.grade) for r in store.results(grader, 0, detail=True) if r.grade.detail}
            for grader in store.analyses()
        }
    except StoreError:
        return {}


def grader_named(store: Store, judge: str | None) -> str | None:
    """Return the stored grader that a user means. Its options may be left out where that is clear."""
    if judge is None:
        return None
    graders = list(dict.fromkeys(grader for grader, _ in store.gradings()))
    near = [grader for grader in graders if grader.partition(",")[0] == judge.partition(",")[0]]
    if judge in graders or len(near) == 1:
        return judge if judge in graders else near[0]
    raise InputError(f"{store.folder}: {unknown('judge', judge.partition(',')[0], graders)}")


def stored_game(store: Store, plan: Plan, events: Sequence[Event]) -> Game[Any, Any] | None:
    """Return a log as a game, or None where the environment is not at hand or no longer reads this instance."""
    if (env := store.environment(plan.env)) is None:
        return None
    try:
        return env.game(plan, env.instance.model_validate_json(store.instance(instance_key_of(plan)) or ""), events)
    except ValidationError:
        return None


def named_by_content(store: Store, result: Result) -> Result:
    """Rename a result's instance after its content, so that only the same instances of two runs pair up."""
    content = fingerprint(store.instance(instance_key_of(result.plan)))
    return replace(result, plan=replace(result.plan, seed=0, instance=content))


def run_names(stores: Sequence[Store]) -> list[str]:
    """Name runs after their folders, and number those that share a name."""
    names = [store.folder.resolve().name for store in stores]
    return [f"{name} ({place})" if names.count(name) > 1 else name for place, name in enumerate(names, 1)]


def damage(store: Store) -> list[str]:
    """Return a warning if any episode could not be read."""
    if not store.unreadable:
        return []
    return [f"{store.folder / FILE} is damaged: {counted(len(store.unreadable), 'episode')} could not be read whole."]
