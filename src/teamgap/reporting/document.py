"""The report: one offline HTML file that leads from each verdict to its evidence, an episode and a message."""

import re
import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from teamgap.core.errors import StoreError
from teamgap.core.panels import Cite, Drawing, Panel
from teamgap.core.results import Result, Spend
from teamgap.core.wording import counted
from teamgap.reporting.archive import damage, run_names, summarise
from teamgap.reporting.charts import saving as charts
from teamgap.reporting.examples import Example, example_of_loss
from teamgap.reporting.excerpts import Excerpt, excerpts
from teamgap.reporting.leaderboard import leaderboards
from teamgap.reporting.pages import render
from teamgap.reporting.paper.capability import capability_panels
from teamgap.reporting.paper.selection import paper_sections
from teamgap.reporting.provenance import provenance
from teamgap.reporting.summary import BLAME_TITLE, Section, Summary, without_empty
from teamgap.reporting.tables.overview import overview_table
from teamgap.reporting.verdicts import blame
from teamgap.reporting.verdicts.diagnosis import verdicts_of
from teamgap.reporting.verdicts.verdict import Verdict
from teamgap.reporting.wording import Names
from teamgap.stats.cells import Cells, by_variant
from teamgap.stats.workflows.blame import Blame
from teamgap.store.folder import write_atomically
from teamgap.store.reader import Store

MOST_EPISODES = 36


@dataclass(frozen=True)
class Lead:
    """A verdict, with the places that a reader can go on to."""

    verdict: Verdict
    example: Example | None = None
    blame: Blame | None = None

    def cites(self) -> Iterator[Cite]:
        if self.example:
            yield Cite("", self.example.result.plan.id, self.example.event)
        if self.blame:
            yield Cite("", self.blame.id, self.blame.event or 0)


@dataclass(frozen=True)
class RunReport:
    """One run's share of a page."""

    name: str
    summary: Summary
    leads: Sequence[Lead]
    warnings: Sequence[str]
    sections: Sequence[Section]
    spend: Spend
    """The whole bill, with the calls that are in no table."""
    continuations: int
    provenance: Sequence[str]

    @property
    def judges(self) -> list[str]:
        return list(dict.fromkeys(result.grader for result in self.summary.played))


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
    variants = by_variant(summary.results)
    leads = [_lead(verdict, summary, variants.get(verdict.section, [])) for verdict in verdicts_of(summary)]
    if summary.blames:
        leads.append(_blame_lead(summary.blames))
    cautions = damage(store) + summary.warnings()
    try:
        spend = store.total_spend()
    except StoreError:
        # What is left of a damaged run is still reported.
        spend = Spend(calls=sum(result.calls for result in summary.played), cost=None)
    name = store.folder.resolve().name
    made = provenance(store.metadata)
    sections = [*paper_sections(summary), *summary.sections()]
    return RunReport(name, summary, leads, cautions, sections, spend, store.continuation_count(), made)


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
        shown = {each.result.plan.id: each for each in excerpts(store, run.summary, run.sections, needed, room)}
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


def _lead(verdict: Verdict, summary: Summary, results: Sequence[Result]) -> Lead:
    if verdict.tone != "loss" or not results:
        return Lead(verdict)
    shape = summary.shape(results[0].plan.env)
    cells = Cells(summary.without_confirmations(verdict.section, results))
    loss = next((each for each in shape.losses if each.name == verdict.cause), shape.gap)
    return Lead(verdict, example_of_loss(cells, shape, verdict.team, loss))


def _blame_lead(blames: Sequence[Blame]) -> Lead:
    """Sum up what `blame` found, and lead to the reply with the largest drop."""
    found = [each for each in blames if each.outcome == "found"]
    headline = f"A reply is to blame in {len(found)} of {counted(len(blames), 'episode')} searched."
    if not found:
        return Lead(Verdict("blame", headline, section=BLAME_TITLE))
    clearest = max(found, key=lambda each: each.drop.mean if each.drop else 0)
    sentences = [f"In {clearest.env}, one was {blame.headline(clearest)}.", blame.sentences(clearest)[0]]
    return Lead(Verdict("blame", headline, sentences, "loss", section=BLAME_TITLE), blame=clearest)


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
