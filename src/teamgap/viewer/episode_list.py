"""The viewer's list of episodes: filters, search, order and pages."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, get_args

from teamgap.core.errors import InputError, unknown
from teamgap.core.grades import Status
from teamgap.reporting.archive import names_in
from teamgap.reporting.wording import Names
from teamgap.store.catalogue import Catalogue, Listed, version_of
from teamgap.store.reader import Store
from teamgap.store.search import PassageKind, SearchPhrase
from teamgap.viewer.browsing import Query, address, number_in, page, team_name, whole_number_in

_ROWS_A_PAGE = 100
_SECONDS_FOR_THE_INDEX = 0.1
# A shorter word or number is the start of some id by chance.
_SHORTEST_START_OF_AN_ID = 4

_FACTS: dict[str, Callable[[Listed], Sequence[str]]] = {
    "env": lambda episode: [episode.env],
    "condition": lambda episode: [episode.label],
    "agent": lambda episode: episode.team + episode.before,
    "finding": lambda episode: list(episode.findings),
    "status": lambda episode: [episode.status],
    "instance": lambda episode: [episode.instance],
    "parent": lambda episode: [episode.parent or ""],
}
_ORDERS: dict[str, Callable[[Listed], Any]] = {
    "episode": lambda episode: episode.number,
    "environment": lambda episode: episode.variant,
    "condition": lambda episode: episode.label,
    "team": lambda episode: episode.before + episode.team,
    "instance": lambda episode: (len(episode.instance), episode.instance),  # 9 comes before 10.
    "score": lambda episode: episode.score,
    "calls": lambda episode: episode.calls,
    "cost": lambda episode: episode.cost,
    "findings": lambda episode: len(episode.findings),
}
_KINDS: dict[str, PassageKind] = {kind: kind for kind in get_args(PassageKind)}


def list_page(catalogue: Catalogue, query: Query) -> str:
    """Return a page of the episodes that match the filters and the search."""
    version = version_of(catalogue.folder)
    everything = catalogue.episodes()
    named = _named_by_id(everything, query.get("q", ""))
    episodes = [each for each in everything if each.number in named or _is_listed(each, query)]
    matches = _filtered(episodes, query)
    phrase, problem, unindexed = None, "", 0
    found: dict[int, int] = {}
    if query.get("q", "").strip():
        try:
            phrase = SearchPhrase(query["q"], _KINDS.get(query.get("in", "")))
            unindexed = catalogue.unindexed(_SECONDS_FOR_THE_INDEX)
            found = catalogue.find(phrase)
        except InputError as error:
            problem, unindexed = str(error), 0
        matches = [each for each in matches if each.number in found or each.number in named]
    order = query.get("sort", "episode")
    matches = _sorted(matches, order)
    start = _start(matches, episodes, order, whole_number_in(query, "after"))
    shown = matches[start : start + _ROWS_A_PAGE]
    quoted = {each.number: found[each.number] for each in shown if each.number in found}
    hits = catalogue.hits(phrase, quoted) if phrase else {}

    def page_from(place: int) -> str:
        return address("/", {**query, "after": matches[place - 1].number if place > 0 else None})

    choices = {key: _choices(episodes, key) for key in ("env", "condition", "agent", "finding")}
    with Store(catalogue.folder) as store:
        return page(
            "list.html",
            store,
            "" if unindexed else version,
            query=query,
            choices=choices | {"status": get_args(Status)},
            kinds=list(_KINDS),
            columns=list(_ORDERS),
            order=order,
            team_name=partial(team_name, Names(choices["agent"], names_in(store, []).aliases)),
            shown=shown,
            hits=hits,
            start=start,
            matches=len(matches),
            total=len(episodes),
            unindexed=unindexed,
            problem=problem,
            earlier=page_from(start - _ROWS_A_PAGE) if start else None,
            later=page_from(start + _ROWS_A_PAGE) if start + _ROWS_A_PAGE < len(matches) else None,
        )


def _named_by_id(episodes: Sequence[Listed], text: str) -> set[int]:
    start = text.strip().removesuffix("*").lower()
    if len(start) < _SHORTEST_START_OF_AN_ID:
        return set()
    return {each.number for each in episodes if each.id.startswith(start)}


def _is_listed(episode: Listed, query: Query) -> bool:
    # A reference game is reached from the audit.
    # Continuations would bury the run's own episodes, so they are listed only among an episode's forks.
    return not episode.is_reference and ("parent" in query or not episode.is_continuation)


def _choices(episodes: Sequence[Listed], key: str) -> list[str]:
    return sorted({value for episode in episodes for value in _FACTS[key](episode)})


def _filtered(episodes: list[Listed], query: Query) -> list[Listed]:
    for key, facts in _FACTS.items():
        if key not in query:
            continue
        wanted = query[key].strip()
        if key == "condition" and "parent" in query:
            # Among forks alone, the condition that they were forked from is not mistaken for whole games.
            episodes = [each for each in episodes if wanted in (each.label, each.condition)]
        else:
            episodes = [each for each in episodes if wanted in facts(each)]
    if (low := number_in(query, "from")) is not None:
        episodes = [each for each in episodes if each.score is not None and each.score >= low]
    if (high := number_in(query, "to")) is not None:
        episodes = [each for each in episodes if each.score is not None and each.score <= high]
    return episodes


def _sorted(episodes: Sequence[Listed], order: str) -> list[Listed]:
    """Sort by a column, downwards if it has a `-` in front. Ties keep the run's order, and blanks come last."""
    column = order.removeprefix("-")
    if column not in _ORDERS:
        raise InputError(unknown("column", column, _ORDERS))
    value = _ORDERS[column]
    by_number = sorted(episodes, key=lambda each: each.number)
    known = sorted((each for each in by_number if value(each) is not None), key=value, reverse=order.startswith("-"))
    return known + [each for each in by_number if value(each) is None]


def _start(matches: Sequence[Listed], episodes: Sequence[Listed], order: str, after: int | None) -> int:
    """Return the place of the first match that follows the episode with the number `after`, which need not match."""
    if not after:
        return 0
    for place, episode in enumerate(matches):
        if episode.number == after:
            return place + 1
    for episode in episodes:
        if episode.number == after:
            return _sorted([*matches, episode], order).index(episode)
    return sum(episode.number < after for episode in matches)
