"""The texts that an episode's page shows, for the search to index beside those of its log."""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from teamgap.core.events import Event
from teamgap.core.panels import Rows
from teamgap.core.results import Result
from teamgap.reporting.excerpts import episode_panels
from teamgap.reporting.transcript import stored_entries
from teamgap.reporting.wording import cell_text
from teamgap.store.reader import Store
from teamgap.store.search import Passage


def notes_of(store: Store, result: Result, events: Mapping[int, Event]) -> list[Passage]:
    """Return each distinct text of the page, with the event that it first stands at."""
    first: dict[str, int | None] = {}
    for event, text in _texts(store, result, events):
        first.setdefault(text, event)
    return [Passage(event, "notes", text) for text, event in first.items() if text]


def _texts(store: Store, result: Result, events: Mapping[int, Event]) -> Iterator[tuple[int | None, str]]:
    plan, names = result.plan, store.metadata.seat_names(result.plan.env)
    yield None, f"{plan.variant}, {plan.label}"
    yield None, f"{', '.join(dict.fromkeys(plan.before + plan.team))}, task {plan.instance}"
    yield None, result.problem
    for finding in result.grade.findings:
        yield next(iter(finding.events), None), f"{finding.kind}: {finding.note}" if finding.note else finding.kind
    # A program's tables hold its task, answer and marks. A game's picture changes with each step, and has no one text.
    if names:
        for panel in episode_panels(store, result, []):
            if isinstance(panel, Rows):
                yield from ((None, cell_text(value)) for row in panel.rows for value in row)
    # An environment that fails to put one log into words must not end the search of the whole run.
    with suppress(Exception):
        for entry in stored_entries(store, plan, events):
            yield entry.index, entry.text
            yield entry.index, entry.heading
