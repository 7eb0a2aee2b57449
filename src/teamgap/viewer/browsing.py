"""What the viewer's pages share, and its small ones. Each is read when it is asked for, so a run may still be going."""

from collections import Counter
from collections.abc import Mapping
from urllib.parse import urlencode

from teamgap.core.errors import InputError
from teamgap.core.text import as_number
from teamgap.core.wording import counted
from teamgap.cost.spent import spending_in_words, spent_in_words, spent_so_far
from teamgap.reporting.document import run_report
from teamgap.reporting.pages import render
from teamgap.reporting.wording import Names
from teamgap.store.catalogue import Catalogue, version_of
from teamgap.store.reader import Store
from teamgap.store.status import status_of, was_killed

Query = Mapping[str, str]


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
    version, stored = version_of(store.folder), store.metadata
    is_outdated = bool(status_of(store.folder) and (stored.diagnoses or stored.improvements or stored.blames))
    if is_outdated:
        # A kill changes no file, and must take the notice away. No store has this version, so the page keeps asking.
        version += "-outdated"
    return page("summary.html", store, version, part=run_report(store), is_outdated=is_outdated)


def progress(catalogue: Catalogue) -> dict[str, object]:
    """Return whether a command holds a run, how far the run has got, and what it has spent."""
    version, status = version_of(catalogue.folder), status_of(catalogue.folder)
    statuses = Counter(episode.status for episode in catalogue.episodes() if not episode.is_reference)
    total = statuses.total()
    ended = total - statuses["pending"]
    with Store(catalogue.folder) as store:
        spend = spent_so_far(store)
    facts = [f"{ended:,} of {counted(total, 'episode')} ended"]
    if statuses["error"]:
        facts.append(counted(statuses["error"], "error"))
    counts = ", ".join([*facts, counted(spend.calls, "call")])
    if status and status.doing:
        text = f"Going: {status.doing}. {counts}, {spending_in_words(spend, status.budget)}"
    elif status:
        text = f"Going: {counts}, {spent_in_words(spend)}"
    elif ended < total or was_killed(catalogue.folder):
        text = f"Stopped: {counts}, {spent_in_words(spend)}"
    else:
        text = f"{counts}, {spent_in_words(spend)}"
    return {"version": version, "ended": ended, "total": total, "text": text}
