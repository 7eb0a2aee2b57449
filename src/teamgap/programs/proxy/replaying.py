"""Gathers the stored calls that an episode may be answered from."""

from collections.abc import Iterable

from teamgap.core.plan import Plan
from teamgap.core.text import as_text
from teamgap.programs.proxy.journal import Journal
from teamgap.programs.proxy.responder import EpisodeResponder, Shared
from teamgap.programs.replay.recording import Recorded, Recording, inherited_calls, recorded_calls
from teamgap.programs.tasks import Task
from teamgap.store.copies import Originals
from teamgap.store.reader import Store


def responder_for(shared: Shared, store: Store, plan: Plan, task: Task, journal: Journal) -> EpisodeResponder:
    task_text = as_text(task.input)

    def recording(calls: Iterable[Recorded], withheld: Recorded | None = None) -> Recording:
        # These cost nothing, and are made again: the model may have more room by now, or be there at last.
        usable = (call for call in calls if call.exchange.facts.get("rejected") not in ("overflow", "stop"))
        return Recording(usable, shared.masker, task.whole_text, withheld)

    source_calls = []
    if source := plan.parent or plan.base:
        source_log = store.events(source)
        source_calls = recorded_calls(store, source, source_log)
        journal.recorder.originals = Originals(source_log)
    own = recording(recorded_calls(store, plan.id, journal.events))
    return EpisodeResponder(
        shared, task_text, journal, own, recording(*inherited_calls(source_calls, plan)), plan.rewritten
    )
