"""What the viewer's pages share, and its small ones. Each is read when it is asked for, so a run may still be going."""

from collections import Counter
from collections.abc import Mapping
from urllib.parse import urlencode

from teamgap.core.errors import InputError
from teamgap.core.text import as_number
from teamgap.core.wording import counted, dollars
from teamgap.reporting.document import run_report
from teamgap.reporting.pages import render
from teamgap.reporting.wording import Names
from teamgap.store.catalogue import Catalogue, seconds_since_written, version_of
from teamgap.store.reader import Store

Query = Mapping[str, str]

_SECONDS_UNTIL_QUIET = 120


def address(path: str, query: Mapping[str, object]) -> str:
    """Return an address in the viewer. Values of None are left out."""
    given = {key: value for key, value in query.items() if value is not None}
    return f"{path}?{urlencode(given)}" if given else path


def link(episode: str, event: int | None = None, seat: int | None = None) -> str:
    return address("/episode", {"id": episode, "at": event, "seat": seat})


def page(template: str, store: Store, version: str | None, **values: object) -> str:
    """Render a page. With the `version` of the store that it was read from, it renews itself when that changes."""
    return render(template, run=store.folder.resolve().name, version=version, link=link, address=address, **values)


def team_name(names: Names, before: tuple[str, ...], team: tuple[str, ...]) -> str:
    """Name a team, after the one that it took over from."""
    return f"{names(before)}, then {names(team)}" if before and before != team else names(team)


def number_in(query: Query, key: str) -> float | None:
    if key in query and as_number(query[key]) is None:
        raise InputError(f"{key} must be a number")
    return as_number(query.get(key))


def whole_number_in(query: Query, key: str) -> int | None:
    number = number_in(query, key)
    return None if number is None else max(0, int(min(number, 10**12)))


def summary_page(store: Store, _: Query) -> str:
    version = version_of(store.folder)
    return page("summary.html", store, version, part=run_report(store))


def progress(catalogue: Catalogue) -> dict[str, object]:
    """Return how far a run has got, and what it has spent."""
    version, quiet = version_of(catalogue.folder), seconds_since_written(catalogue.folder)
    statuses = Counter(episode.status for episode in catalogue.episodes() if not episode.is_reference)
    total = statuses.total()
    ended = total - statuses["pending"]
    with Store(catalogue.folder) as store:
        calls, cost, unpriced = store.totals()
    facts = [f"{ended:,} of {counted(total, 'episode')} ended"]
    if statuses["error"]:
        facts.append(counted(statuses["error"], "error"))
    facts.append(counted(calls, "call"))
    if not unpriced:
        facts.append(f"{dollars(cost)} spent")
    elif cost:
        facts.append(f"{dollars(cost)} spent, and {counted(unpriced, 'call')} of unknown cost")
    else:
        facts.append("cost unknown")
    text = ", ".join(facts)
    if quiet is not None and quiet < _SECONDS_UNTIL_QUIET:
        text = f"Going: {text}"
    elif quiet is not None:
        text = f"Nothing new for {quiet // 60:,.0f} minutes: {text}"
    elif ended < total:
        text = f"Stopped: {text}"
    return {"version": version, "ended": ended, "total": total, "text": text}
