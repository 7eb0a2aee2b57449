"""The report: one offline HTML file that leads from each verdict to its evidence, an episode and a message."""

import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from teamgap.core.errors import StoreError
from teamgap.core.grades import READER
from teamgap.core.panels import Drawing, Panel
from teamgap.core.results import Spend
from teamgap.reporting.archive import damage, run_names, summarise
from teamgap.reporting.cautions import warnings_of
from teamgap.reporting.charts import saving as charts
from teamgap.reporting.excerpts import Excerpt, cites_in, excerpts
from teamgap.reporting.leaderboard import leaderboards
from teamgap.reporting.leads.lead import Lead, leads_of
from teamgap.reporting.pages import render
from teamgap.reporting.paper.capability import capability_panels
from teamgap.reporting.paper.selection import paper_sections
from teamgap.reporting.provenance import provenance
from teamgap.reporting.summary import Section, Summary, without_empty
from teamgap.reporting.tables.overview import overview_table
from teamgap.reporting.wording import Names
from teamgap.store.folder import write_atomically
from teamgap.store.reader import Store

MOST_EPISODES = 36


@dataclass(frozen=True)
class RunReport:
    """One run's share of a page."""

    name: str
    store: Store
    summary: Summary
    leads: Sequence[Lead]
    sections: Sequence[Section]
    spend: Spend
    """The whole bill, with the calls that are in no table."""
    continuations: int
    provenance: Sequence[str]

    @cached_property
    def warnings(self) -> list[str]:
        """Ask for them last: damage shows only as each part is read."""
        return damage(self.store) + warnings_of(self.summary)

    @property
    def judges(self) -> list[str]:
        graders = dict.fromkeys(result.grader for result in self.summary.played)
        return ["rule" if grader == READER else grader for grader in graders]


@dataclass(frozen=True)
class _Episodes:
    """The episodes that the report holds of one run."""

    shown: Mapping[str, Excerpt]
    suffix: str
    """Two runs can hold different games under one id, so this keeps their addresses apart."""

    def link(self, episode: str, event: int) -> str | None:
        """Return the address of a message, or with the event 0, of its episode. It is None if that is not here."""
        if episode not in self.shown:
            return None
        place = self.shown[episode].places.get(event) if event else "top"
        return None if place is None else f"#e{episode}{self.suffix}-{place}"


def run_report(store: Store, judge: str | None = None) -> RunReport:
    """Read all that a page shows of one run."""
    summary = summarise(store, judge)
    try:
        spend = store.total_spend()
    except StoreError:
        # What is left of a damaged run is still reported.
        spend = Spend(calls=sum(result.calls for result in summary.played), cost=None)
    name = store.folder.resolve().name
    made = provenance(store.metadata)
    sections = [*paper_sections(summary), *summary.sections()]
    leads = leads_of(store, summary, sections)
    return RunReport(name, store, summary, leads, sections, spend, store.continuation_count(), made)


def write_report(
    stores: Sequence[Store],
    path: Path,
    judge: str | None = None,
    chart_folder: Path | None = None,
    capabilities: Mapping[str, float] | None = None,
) -> None:
    """Write the report of these runs, and with `chart_folder`, each chart as SVG and PDF."""
    runs = [replace(run_report(store, judge), name=name) for store, name in zip(stores, run_names(stores), strict=True)]
    room = max(1, MOST_EPISODES // len(runs))
    parts = []
    for number, (store, run) in enumerate(zip(stores, runs, strict=True)):
        needed = [cite for lead in run.leads for cite in lead.cites()]
        wanted = cites_in(table for lead in run.leads for table in lead.tables)
        shown = {each.result.plan.id: each for each in excerpts(store, run.summary, run.sections, needed, wanted, room)}
        parts.append((run, _Episodes(shown, f"r{number + 1}" if number else "")))
    overview = _overview(runs, capabilities)
    leaders = leaderboards(stores, [run.summary for run in runs], fewest_teams=2) if len(runs) > 1 else []
    write_atomically(path, render("report.html", parts=parts, overview=overview, leaders=leaders))
    if chart_folder:
        _save_charts([Section("", overview), *(section for run in runs for section in run.sections)], chart_folder)


def named_charts(sections: Sequence[Section]) -> Iterator[tuple[str, Drawing]]:
    """Yield each chart with a name such as `maze: The ladder`."""
    for section in sections:
        for panel in section.all_panels:
            if isinstance(panel, Drawing):
                yield f"{section.title}: {panel.title}", panel


def _overview(runs: Sequence[RunReport], capabilities: Mapping[str, float] | None) -> list[Panel]:
    """Return the panels that span all runs and environments."""
    panels: list[Panel] = []
    if len(runs) > 1 or len(runs[0].summary.environments) > 1:
        panels.append(overview_table((run.name, run.summary) for run in runs))
    if capabilities:
        results = list({result.plan.id: result for run in runs for result in run.summary.played}.values())
        aliases = {label: alias for run in runs for label, alias in run.summary.names.aliases.items()}
        names = Names((seat for result in results for seat in result.plan.team), aliases)
        table, plate = capability_panels(results, names, capabilities)
        panels += [table, replace(plate, models=[names.agent(label) for label in names.short])]
    return without_empty(panels)


def _save_charts(sections: Sequence[Section], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for number, (title, chart) in enumerate(named_charts(sections), 1):
        name = f"{number:02}-" + re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")[:80]
        try:
            as_svg, as_pdf = charts.svg(chart), charts.pdf(chart)
        except Exception as error:
            warnings.warn(f"the chart {chart.title!r} could not be drawn: {error!r}", stacklevel=1)
            continue
        write_atomically(folder / f"{name}.svg", as_svg)
        pdf = folder / f"{name}.pdf"
        # A link of that name is replaced, not followed.
        pdf.unlink(missing_ok=True)
        pdf.write_bytes(as_pdf)
