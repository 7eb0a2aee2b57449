"""Chooses the episodes that the report holds, and the part of each that it has room for."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain

from teamgap.core.errors import StoreError
from teamgap.core.events import Asked, Event, Reply
from teamgap.core.grades import Finding
from teamgap.core.panels import Cite, Panel, Rows
from teamgap.core.plan import Plan
from teamgap.core.results import Result
from teamgap.core.text import as_text
from teamgap.core.traits import traits_of
from teamgap.reporting.archive import stored_game
from teamgap.reporting.examples import is_lost
from teamgap.reporting.own_panels import own_panels
from teamgap.reporting.requests import Part, entry_of, parts_of, shortened
from teamgap.reporting.summary import Section, Summary, without_empty
from teamgap.reporting.tables.seats import answer_table, marks_table
from teamgap.reporting.transcript import Entry, condition_in_words, stored_entries
from teamgap.reporting.verdicts.blame_panels import blame_panels, marked
from teamgap.reporting.wording import without_its_middle
from teamgap.stats.cells import Cells, by_variant
from teamgap.store.reader import Store
from teamgap.store.traces import trace_of

_MOST_FINDINGS, _MOST_ENTRIES = 10, 80
_CHARACTERS_AN_EPISODE, _CHARACTERS_AN_ENTRY, _CHARACTERS_PAST_THE_LIMIT = 24_000, 4000, 600
_CHARACTERS_OF_REQUESTS = 12_000


@dataclass(frozen=True)
class Flag:
    """A finding, shown at the message that it cites first."""

    finding: Finding
    why: str


@dataclass(frozen=True)
class Excerpt:
    """An episode as the report shows it. Its mappings are by the index of an entry, but for `places`."""

    result: Result
    condition: str
    team: str
    panels: Sequence[Panel]
    entries: Sequence[Entry]
    gaps: Mapping[int, int]
    """How many entries are left out before one."""
    left_out: int
    """After the last."""
    places: Mapping[int, int]
    """For each event that can be linked to, the index of the entry that shows it."""
    flags: Mapping[int, Sequence[Flag]]
    requests: Mapping[int, Sequence[Part]]


def excerpts(
    store: Store,
    summary: Summary,
    sections: Sequence[Section],
    needed: Sequence[Cite],
    wanted: Sequence[Cite],
    room: int,
) -> list[Excerpt]:
    """Return about `room` episodes: all that are `needed`, then `wanted` ones in half of the room, then others.

    Where the needed ones are more than `room`, each is shorter.
    """
    cites = [*needed, *wanted, *cites_in(panel for section in sections for panel in section.all_panels)]
    for blame in summary.blames:
        if blame.alternative:
            cites.append(Cite("", blame.alternative.episode, blame.alternative.event))
    cited = defaultdict(set)
    for cite in cites:
        cited[cite.episode].add(cite.event)
    chosen = dict.fromkeys(cite.episode for cite in needed)
    first = list(dict.fromkeys(cite.episode for cite in wanted))
    others = _with_alternatives(summary, _worth_showing(summary, sections))
    for episode in chain(first[: room // 2], others, first):
        if len(chosen) >= room:
            break
        chosen.setdefault(episode)
    share, known = room / max(room, len(chosen)), {result.plan.id: result for result in summary.played}
    found = []
    for episode in chosen:
        try:
            result = known.get(episode) or store.result(episode)
            found.append(_excerpt(store, summary, result, cited[episode], share))
        except StoreError:
            store.unreadable.add(episode)
    return found


def task_texts(store: Store, result: Result) -> list[Part]:
    """Return a program's task, and the answer that was expected. A game has neither."""
    if traits_of(result.plan.team).is_seated_by_user:
        return []
    task = store.instance_data(result.plan) or {}
    texts = {"The task": task.get("input"), "Expected": task.get("expected")}
    return shortened(
        [Part(title, as_text(text)) for title, text in texts.items() if text is not None], _CHARACTERS_AN_ENTRY
    )


def episode_panels(store: Store, result: Result, events: Sequence[Event]) -> list[Panel]:
    """Return the environment's pictures of a game, as it stood after these events."""
    if not traits_of(result.plan.team).is_seated_by_user:
        return without_empty([answer_table(result, store.instance_data(result.plan) or {}), marks_table(result)])

    def make() -> Sequence[Panel]:
        env, game = store.environment(result.plan.env), stored_game(store, result.plan, events)
        return env.episode_panels(game, result.grade) if env and game else []

    return without_empty(own_panels(result.plan.env, make))


def cites_in(panels: Iterable[Panel]) -> list[Cite]:
    tables = [panel for panel in panels if isinstance(panel, Rows)]
    return [value for table in tables for row in table.rows for value in row if isinstance(value, Cite)]


def _worth_showing(summary: Summary, sections: Sequence[Section]) -> Iterator[Result]:
    """Return the episodes that an open table cites, then each cell's worst, taking turns among variants."""
    tables = [panel for each in sections for panel in each.panels if isinstance(panel, Rows) and not panel.folded]
    cited = {cite.episode for cite in cites_in(tables)}
    blamed = {blame.id for blame in summary.blames if blame.outcome == "found"}
    ranked: list[tuple[int, Result]] = []
    for results in by_variant(summary.results).values():
        picks = [result for result in results if result.plan.id in cited]
        picks.sort(key=lambda result: (result.plan.id not in blamed, result.score or 0))
        ranked += enumerate([*picks, *_worst_of_each_cell(results, cited)])
    return (result for _, result in sorted(ranked, key=lambda pair: pair[0]))


def _worst_of_each_cell(results: Sequence[Result], cited: set[str]) -> list[Result]:
    """Leave out the cells that have an example already. Won episodes are shown only if nothing went wrong."""
    played = [result for result in results if result.play.calls]
    troubled = [result for result in played if is_lost(result) or result.score is None]

    def rank(result: Result) -> tuple[bool, float]:
        return result.score is None, result.score or 0

    worst = []
    for cell in Cells(troubled or played).all:
        if not any(result.plan.id in cited for result in cell.results):
            worst.append(min(cell.results, key=rank))
    return sorted(worst, key=rank)


def _with_alternatives(summary: Summary, results: Iterable[Result]) -> Iterator[str]:
    """Yield the ids, and follow each blamed episode with the continuation that holds its better reply."""
    alternatives = {blame.id: blame.alternative for blame in summary.blames}
    for result in results:
        yield result.plan.id
        if alternative := alternatives.get(result.plan.id):
            yield alternative.episode


def _excerpt(store: Store, summary: Summary, result: Result, cited: set[int], share: float) -> Excerpt:
    plan = result.plan
    events = store.events(plan.id, prompt_at=-1)
    panels = episode_panels(store, result, list(events.values()))
    everything = [entry for entry in stored_entries(store, plan, events) if entry.kind != "prompt"]
    if blame := next((each for each in summary.blames if each.id == plan.id), None):
        panels = without_empty(blame_panels(blame, events)) + panels
        everything = marked(everything, blame)

    # The findings that the report links to come first, so that they are among those shown.
    findings = sorted(result.grade.findings, key=lambda each: cited.isdisjoint(each.events[:1]))
    listed = findings[:_MOST_FINDINGS]
    wanted = cited | {event for finding in listed for event in finding.events[:3]}
    own = [cite.event for cite in cites_in(panels) if cite.episode == plan.id]
    places = _places(events, everything, wanted.union(own[:_MOST_ENTRIES]))
    kept = list(_shortened(everything, set(places.values()), share))

    notes, flags = summary.shape(plan.env).finding_notes, defaultdict(list)
    for finding in listed:
        if finding.events and finding.events[0] in places:
            why = notes[finding.kind].why if finding.kind in notes else ""
            flags[places[finding.events[0]]].append(Flag(finding, why))
    shown = replace(result, grade=replace(result.grade, findings=findings))
    team = summary.names.in_environment(plan.env)(plan.team)
    condition = condition_in_words(plan, events, store.environment(plan.env))
    gaps, left_out = _gaps(everything, kept)
    try:
        requests = _requests(store, plan, events, kept, set(places.values()), share)
    except StoreError as error:
        requests, shown = {}, replace(shown, problem=f"{shown.problem} Its requests cannot be shown: {error}".strip())
    return Excerpt(shown, condition, team, panels, kept, gaps, left_out, places, dict(flags), requests)


def _gaps(everything: Sequence[Entry], kept: Sequence[Entry]) -> tuple[dict[int, int], int]:
    indices, gaps, skipped = {entry.index for entry in kept}, {}, 0
    for entry in everything:
        if entry.index not in indices:
            skipped += 1
        elif skipped:
            gaps[entry.index], skipped = skipped, 0
    return gaps, skipped


def _requests(
    store: Store, plan: Plan, events: Mapping[int, Event], kept: Sequence[Entry], linked: set[int], share: float
) -> dict[int, list[Part]]:
    """Return the request behind each entry that is linked to, and behind the others while there is room."""
    calls = {entry_of(call, events): call for call in trace_of(store, plan).calls}
    requests, size = {}, 0
    for entry in sorted(kept, key=lambda each: each.index not in linked):
        has_room = size < share * _CHARACTERS_OF_REQUESTS
        if entry.index in calls and (has_room or entry.index in linked):
            most = _CHARACTERS_AN_ENTRY if has_room else _CHARACTERS_PAST_THE_LIMIT
            requests[entry.index] = shortened(parts_of(calls[entry.index]), most)
            size += sum(len(part.text) for part in requests[entry.index])
    return requests


def _places(events: Mapping[int, Event], shown: Sequence[Entry], wanted: set[int]) -> dict[int, int]:
    """Find the entry for each event. A prompt or a reply leads to the next one, and a note is about the last."""
    indices = [entry.index for entry in shown]
    places = {}
    for event in wanted:
        if event not in events or not indices:
            continue
        after = bisect_left(indices, event)
        is_shown = event in indices[after : after + 1]
        if after < len(indices) and (is_shown or isinstance(events[event], Asked | Reply)):
            places[event] = indices[after]
        else:
            places[event] = indices[max(0, after - 1)]
    return places


def _shortened(everything: Sequence[Entry], linked: set[int], share: float) -> Iterator[Entry]:
    """Yield the start of a long episode, and the entries that are linked to. The viewer has the rest."""
    size = 0
    for position, entry in enumerate(everything):
        has_room = size < share * _CHARACTERS_AN_EPISODE
        if (has_room and position < share * _MOST_ENTRIES) or entry.index in linked or entry.is_blamed:
            most = _CHARACTERS_AN_ENTRY if has_room else _CHARACTERS_PAST_THE_LIMIT
            short = replace(
                entry, text=without_its_middle(entry.text, most), reasoning=without_its_middle(entry.reasoning, most)
            )
            size += len(short.text) + len(short.reasoning)
            yield short
