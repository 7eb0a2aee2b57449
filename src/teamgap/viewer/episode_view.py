"""The viewer's page of one episode, with its parent beside it if it is a fork."""

import json
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from teamgap.core.errors import InputError
from teamgap.core.events import Asked, Event, Noted, Told
from teamgap.core.panels import Panel
from teamgap.core.plan import Plan
from teamgap.core.results import Result
from teamgap.core.stored_programs.names import TOOL_RESULTS
from teamgap.reporting.archive import names_in
from teamgap.reporting.excerpts import episode_panels
from teamgap.reporting.summary import without_empty
from teamgap.reporting.transcript import Entry, condition_in_words, stored_entries
from teamgap.reporting.verdicts.blame_panels import blame_panels, marked
from teamgap.reporting.wording import Names
from teamgap.stats.measurable import measured
from teamgap.store.catalogue import version_of
from teamgap.store.reader import Store
from teamgap.viewer.browsing import Query, page, team_name, whole_number_in
from teamgap.viewer.timeline import ShownCall, calls_of

MOST_CHARACTERS_SENT = 8_000_000
"""Prompts and requests repeat the history. Beyond this much in an episode, each is a link, so the page stays usable."""


@dataclass(frozen=True)
class _ShownEpisode:
    """One whole episode on the page."""

    result: Result
    condition: str
    team: str
    before: Sequence[Entry]
    """The entries before the cut, in a fork and in its parent."""
    after: Sequence[Entry]
    current: Entry | None
    """The entry that the page opens at, if it is in this game."""
    picture: Sequence[Panel]
    blame: Sequence[Panel]
    cited: Mapping[int, Sequence[str]]
    """The kinds of finding that cite each entry."""
    calls: Mapping[int, ShownCall]
    lanes: Mapping[int, float]
    """In a program, how far across the page each event's seat stands, from 0 to 1."""
    shows_all_sent: bool


def episode_page(store: Store, query: Query) -> str:
    version = version_of(store.folder)
    result = store.result(store.full_id(query.get("id", "")))
    plan = result.plan
    if TOOL_RESULTS in result.grade.metrics and plan.label != "team":
        usable = next((each for each in measured(store.results()) if each.plan.id == plan.id), result)
        result = replace(result, status=usable.status, problem=usable.problem)
    seat, at = whole_number_in(query, "seat"), whole_number_in(query, "at")
    seats = _seat_labels(store, plan)
    if seat is not None and seat >= len(seats):
        raise InputError(f"this episode has no agent {seat}")
    results = [result]
    if plan.parent:
        results.append(store.result(plan.parent))
    names = names_in(store, results)
    opened = results[-1] if query.get("side") == "parent" else result
    games = [_game(store, each, plan, names, seat, at, is_opened=each is opened) for each in results]
    return page(
        "episode.html",
        store,
        version if result.status == "pending" else None,
        games=games,
        seats=seats,
        seat=seat,
        names=names,
        has_forks=store.has_forks(plan.id),
    )


def picture_part(store: Store, query: Query) -> str:
    """Return an episode's picture as it stood before the event `until`."""
    result = store.result(store.full_id(query.get("id", "")))
    picture = _picture(store, result, store.events(result.plan.id, prompt_at=-1), whole_number_in(query, "until"))
    return page("picture.html", store, None, picture=picture, episode=result.plan.id)


def sent_text(store: Store, query: Query) -> str:
    """Return one prompt, or the JSON body of the request behind one reply."""
    episode, at = store.full_id(query.get("id", "")), whole_number_in(query, "at") or 0
    event = store.events(episode, prompt_at=at).get(at)
    if isinstance(event, Asked) and event.text:
        return event.text
    if exchange := store.exchanges(episode).get(at):
        return json.dumps(exchange.request, indent=2, ensure_ascii=False)
    raise InputError(f"this episode has no prompt or request at {at}")


def _game(
    store: Store, result: Result, fork: Plan, names: Names, seat: int | None, at: int | None, is_opened: bool
) -> _ShownEpisode:
    plan, events = result.plan, store.events(result.plan.id)
    shown = stored_entries(store, plan, events, seat)
    blame = next((each for each in store.metadata.blames if each.id == plan.id), None)
    # Pictures, findings and blame show the truth, which no seat saw.
    if seat is not None:
        blame = None
    shown = marked(shown, blame)
    steps = [entry.index for entry in shown]
    cut = bisect_left(steps, _cut_event(fork, events)) if fork.parent else 0
    place = None
    if is_opened and steps and at is not None:
        place = _place_of(at, steps)
    elif is_opened and steps and fork.parent:
        place = min(cut, len(steps) - 1)
    until = steps[place + 1] if place is not None and place + 1 < len(steps) else None
    calls = {index: call for index, call in calls_of(store, plan, events).items() if seat in (None, call.reply.seat)}
    sent = sum(len(entry.text) for entry in shown if entry.kind == "prompt")
    sent += sum(len(text) for call in calls.values() for _, text in call.request)
    return _ShownEpisode(
        result=result,
        condition=condition_in_words(plan, events, store.environment(plan.env)),
        team=team_name(names, plan.before, plan.team),
        before=shown[:cut],
        after=shown[cut:],
        current=None if place is None else shown[place],
        picture=_picture(store, result, events, until) if seat is None else [],
        blame=without_empty(blame_panels(blame, events)) if blame else [],
        cited=_cited(result, steps) if seat is None and steps else {},
        calls=calls,
        lanes=_lanes(events, len(store.metadata.seat_names(plan.env))),
        shows_all_sent=sent <= MOST_CHARACTERS_SENT,
    )


def _seat_labels(store: Store, plan: Plan) -> list[str]:
    """Return each seat's name, or only its number where it has no other."""
    if names := store.metadata.seat_names(plan.env):
        return names
    env = store.environment(plan.env)
    return [env.seat_name(seat).removeprefix("seat ") if env else str(seat) for seat in range(len(plan.team))]


def _place_of(event: int, steps: Sequence[int]) -> int:
    """Return the step that shows an event. A reply that was passed on whole shows as the message that follows it."""
    return min(bisect_left(steps, event), len(steps) - 1)


def _picture(store: Store, result: Result, events: Mapping[int, Event], until: int | None) -> list[Panel]:
    return episode_panels(store, result, [event for index, event in events.items() if until is None or index < until])


def _lanes(events: Mapping[int, Event], seats: int) -> dict[int, float]:
    if not seats:
        return {}
    seated = {index: event.seat for index, event in events.items() if not isinstance(event, Told | Noted)}
    return {index: round(seat / max(1, seats - 1), 2) for index, seat in seated.items()}


def _cited(result: Result, steps: Sequence[int]) -> dict[int, list[str]]:
    kinds: dict[int, list[str]] = defaultdict(list)
    for finding in result.grade.findings:
        for event in finding.events:
            step = steps[_place_of(event, steps)]
            if finding.kind not in kinds[step]:
                kinds[step].append(finding.kind)
    return dict(kinds)


def _cut_event(fork: Plan, events: Mapping[int, Event]) -> int:
    """Return the index of the first event after a fork's cut, in its own log or its parent's."""
    if fork.cut_event:
        return fork.cut_event
    asked = (index for index, event in events.items() if isinstance(event, Asked) and event.turn >= fork.cut)
    return next(asked, max(events, default=0) + 1)
