"""Chooses the episodes that the report holds, and the part of each that it has room for."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from teamgap.core.errors import StoreError
from teamgap.core.events import Asked, Event, Reply
from teamgap.core.grades import Finding
from teamgap.core.panels import Cite, Panel, Rows
from teamgap.core.results import Result
from teamgap.core.traits import traits_of
from teamgap.reporting.archive import stored_game
from teamgap.reporting.examples import is_lost
from teamgap.reporting.own_panels import own_panels
from teamgap.reporting.summary import Section, Summary, without_empty
from teamgap.reporting.tables.seats import answer_table, marks_table
from teamgap.reporting.transcript import Entry, entries
from teamgap.reporting.verdicts.blame_panels import blame_panels, marked
from teamgap.stats.cells import Cells, by_variant
from teamgap.store.reader import Store, instance_key_of

_MOST_FINDINGS, _MOST_ENTRIES = 10, 80
_CHARACTERS_AN_EPISODE, _CHARACTERS_AN_ENTRY, _CHARACTERS_PAST_THE_LIMIT = 24_000, 4000, 600


@dataclass(frozen=True)
class Flag:
    """A finding, shown at the message that it cites first."""

    finding: Finding
    why: str


@dataclass(frozen=True)
class Excerpt:
    """An episode as the report shows it."""

    result: Result
    team: str
    panels: Sequence[Panel]
    entries: Sequence[Entry]
    left_out: int
    places: Mapping[int, int]
    """For each event that can be linked to, the index of the entry that shows it."""
    flags: Mapping[int, Sequence[Flag]]
    """By the index of an entry."""


def excerpts(
    store: Store, summary: Summary, sections: Sequence[Section], needed: Sequence[Cite], room: int
) -> list[Excerpt]:
    """Return about `room` episodes. Those that are `needed` are among them; where those are more, each is shorter."""
    cites = [*needed, *_cites(panel for section in sections for panel in section.all_panels)]
    for blame in summary.blames:
        if blame.alternative:
            cites.append(Cite("", blame.alternative.episode, blame.alternative.event))
    cited = defaultdict(set)
    for cite in cites:
        cited[cite.episode].add(cite.event)
    by_id = {result.plan.id: result for result in summary.results}
    chosen = {cite.episode: by_id[cite.episode] for cite in needed if cite.episode in by_id}
    for result in _with_alternatives(store, summary, _worth_showing(summary, sections)):
        if len(chosen) >= room:
            break
        chosen.setdefault(result.plan.id, result)
    share = room / max(room, len(chosen))
    found = []
    for result in chosen.values():
        with suppress(StoreError):
            found.append(_excerpt(store, summary, result, cited[result.plan.id], share))
    return found


def episode_panels(store: Store, result: Result, events: Sequence[Event]) -> list[Panel]:
    """Return the environment's pictures of a game, as it stood after these events."""
    if not traits_of(result.plan.team).is_seated_by_user:
        return without_empty([answer_table(result, store.instance(instance_key_of(result.plan))), marks_table(result)])

    def make() -> Sequence[Panel]:
        env, game = store.environment(result.plan.env), stored_game(store, result.plan, events)
        return env.episode_panels(game, result.grade) if env and game else []

    return without_empty(own_panels(result.plan.env, make))


def _cites(panels: Iterable[Panel]) -> list[Cite]:
    tables = [panel for panel in panels if isinstance(panel, Rows)]
    return [value for table in tables for row in table.rows for value in row if isinstance(value, Cite)]


def _worth_showing(summary: Summary, sections: Sequence[Section]) -> Iterator[Result]:
    """Return the episodes that an open table cites, then each cell's worst, taking turns among variants."""
    tables = [panel for each in sections for panel in each.panels if isinstance(panel, Rows) and not panel.folded]
    cited = {cite.episode for cite in _cites(tables)}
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


def _with_alternatives(store: Store, summary: Summary, results: Iterable[Result]) -> Iterator[Result]:
    """Follow each blamed episode with the continuation that holds its better reply."""
    alternatives = {blame.id: blame.alternative for blame in summary.blames}
    for result in results:
        yield result
        if alternative := alternatives.get(result.plan.id):
            with suppress(StoreError):
                yield store.result(alternative.episode)


def _excerpt(store: Store, summary: Summary, result: Result, cited: set[int], share: float) -> Excerpt:
    plan = result.plan
    events = store.events(plan.id, prompt_at=-1)
    panels = episode_panels(store, result, list(events.values()))
    logged = entries(events, len(plan.team), names=store.metadata.seat_names(plan.env), env=store.environment(plan.env))
    everything = [entry for entry in logged if entry.kind != "prompt"]
    if blame := next((each for each in summary.blames if each.id == plan.id), None):
        panels = without_empty(blame_panels(blame, events)) + panels
        everything = marked(everything, blame)

    # The findings that the report links to come first, so that they are among those shown.
    findings = sorted(result.grade.findings, key=lambda each: cited.isdisjoint(each.events[:1]))
    listed = findings[:_MOST_FINDINGS]
    wanted = cited | {event for finding in listed for event in finding.events[:3]}
    own = [cite.event for cite in _cites(panels) if cite.episode == plan.id]
    places = _places(events, everything, wanted.union(own[:_MOST_ENTRIES]))
    kept = list(_shortened(everything, set(places.values()), share))

    notes, flags = summary.shape(plan.env).finding_notes, defaultdict(list)
    for finding in listed:
        if finding.events and finding.events[0] in places:
            why = notes[finding.kind].why if finding.kind in notes else ""
            flags[places[finding.events[0]]].append(Flag(finding, why))
    shown = replace(result, grade=replace(result.grade, findings=findings))
    team = summary.names.in_environment(plan.env)(plan.team)
    return Excerpt(shown, team, panels, kept, len(everything) - len(kept), places, dict(flags))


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
            short = replace(entry, text=_cut(entry.text, most), reasoning=_cut(entry.reasoning, most))
            size += len(short.text) + len(short.reasoning)
            yield short


def _cut(text: str, most: int) -> str:
    """Leave out the middle of a long text. A reply often ends with what was decided."""
    if len(text) <= most:
        return text
    return f"{text[: most // 2]} [\u2026] {text[-most // 2 :]}"
