"""Gathers for each verdict what a reader needs in order to believe it and to act on it."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from teamgap.core.errors import StoreError
from teamgap.core.fixes.interventions import AddInstructions, interventions_of, only, title_of
from teamgap.core.panels import Cite, Panel, Rows
from teamgap.core.results import Result
from teamgap.reporting.examples import Example, example_of_loss
from teamgap.reporting.leads import deciding
from teamgap.reporting.leads.before_after import BeforeAndAfter, before_and_after, pairs_among
from teamgap.reporting.leads.deciding import ShownRequest
from teamgap.reporting.leads.tasks import tasks_table
from teamgap.reporting.summary import BLAME_TITLE, Section, Summary, search_title
from teamgap.reporting.verdicts import blame as blame_words
from teamgap.reporting.verdicts.diagnosis import diagnosis_verdict, gap_verdicts
from teamgap.reporting.verdicts.improve import improvement_verdict
from teamgap.reporting.verdicts.verdict import Edit, Verdict
from teamgap.stats.cells import Cells, Team, base_team
from teamgap.stats.workflows.blame import Blame
from teamgap.stats.workflows.diagnosis import Diagnosis
from teamgap.stats.workflows.improvement import CONFIRM, Improvement
from teamgap.store.reader import Store

_HEADINGS = {
    "losses": "Where the points go",
    "request": "A deciding request",
    "change": "One task, before and after the fix",
    "edits": "The edit to make",
}


@dataclass(frozen=True)
class Lead:
    """A verdict, and what stands under it."""

    verdict: Verdict
    name: str
    """It tells the parts of several verdicts apart."""
    section: str
    """The title of the section that holds its tables."""
    losses: Sequence[Panel] = ()
    example: Example | None = None
    request: ShownRequest | None = None
    requests: Rows | None = None
    change: BeforeAndAfter | None = None
    edits: Sequence[Edit] = ()
    blamed: Cite | None = None

    def cites(self) -> Iterator[Cite]:
        """Yield what a report must hold for it."""
        if self.example:
            yield Cite("", self.example.result.plan.id, self.example.event)
        if self.blamed:
            yield self.blamed
        if self.request:
            yield from (self.request.lost.cite, self.request.won.cite)
        if self.change:
            yield from self.change.cites()

    @property
    def headings(self) -> dict[str, str]:
        """Those of the parts that it has, by field."""
        return {field: heading for field, heading in _HEADINGS.items() if getattr(self, field)}

    @property
    def tables(self) -> list[Panel]:
        return [*filter(None, [self.requests]), *self.losses]


def leads_of(store: Store, summary: Summary, sections: Sequence[Section]) -> list[Lead]:
    """Return a lead for each diagnosis, or else for each team's gap; then those of `improve` and `blame`."""
    leads = [_of_a_diagnosis(store, summary, each, sections) for each in summary.diagnoses]
    if not leads:
        for variant, team, verdict in gap_verdicts(summary):
            example = _example(summary, variant, team, None) if verdict.tone == "loss" else None
            leads.append(Lead(verdict, variant, variant, example=example))
    leads += [_of_an_improvement(store, summary, each) for each in summary.improvements]
    if summary.blames:
        leads.append(_of_blames(store, summary.blames))
    return leads


def _of_a_diagnosis(store: Store, summary: Summary, diagnosis: Diagnosis, sections: Sequence[Section]) -> Lead:
    verdict, variant = diagnosis_verdict(diagnosis, summary), diagnosis.variant
    is_one_of_several = sum(each.variant == variant for each in summary.diagnoses) > 1
    name = f"{variant}, {summary.names(diagnosis.team)}" if is_one_of_several else variant
    results = _of_team(summary.results, variant, diagnosis.team)
    losses = [panel for each in sections if each.title == variant for panel in each.by_team.get(diagnosis.team, ())]
    plain = _plain(summary, diagnosis.env)
    lead = Lead(verdict, name, variant, [*losses, *tasks_table(diagnosis, results, plain)], edits=verdict.edits)
    if verdict.tone == "loss" and not diagnosis.examples:
        lead = replace(lead, example=_example(summary, variant, diagnosis.team, diagnosis.cause))
    if diagnosis.examples:
        first = diagnosis.examples[0]
        lead = replace(lead, requests=deciding.requests_table(diagnosis.examples))
        lead = _reading(lead, "request", lambda: deciding.of_a_diagnosis(store, first, title_of(first.seat)))
    if diagnosis.fix:
        of_variant = [each for each in summary.results if each.plan.variant == variant]
        screened = {each.plan.id for each in summary.without_confirmations(variant, of_variant)}
        fresh = [each for each in results if each.stage == "confirmation" or each.plan.id not in screened]
        pairs = pairs_among(fresh, plain, lambda each: each.plan.label == diagnosis.fix)
        lead = _reading(lead, "change", lambda: before_and_after(store, pairs))
    return lead


def _reading(lead: Lead, part: str, read: Callable[[], Any]) -> Lead:
    """Add a part that is read from the store. What is left of a damaged run is still reported."""
    try:
        return replace(lead, **{part: read()})
    except StoreError as error:
        notes = [*lead.verdict.notes, f"\u201c{_HEADINGS[part]}\u201d cannot be shown: {error}"]
        return replace(lead, verdict=replace(lead.verdict, notes=notes))


def _of_an_improvement(store: Store, summary: Summary, found: Improvement) -> Lead:
    verdict = improvement_verdict(found, summary.names)
    edits = list(verdict.edits)
    if found.fixes:
        edits.append(Edit("To play it again, add this to the study file or system file:", found.fixes))
    lead = Lead(verdict, search_title(found.variant), search_title(found.variant), edits=edits)

    def has_the_texts(result: Result) -> bool:
        changes = interventions_of(result.plan)
        added = only(AddInstructions, changes)
        if not added or len(added) < len(changes) or result.plan.team != found.team or result.plan.parent:
            return False
        return {str(each.agent): each.text for each in added} == found.prompts

    fresh = [each for each in _of_team(summary.searched, found.variant, found.team) if each.stage == CONFIRM]
    pairs = pairs_among(fresh, _plain(summary, found.env), has_the_texts)
    return _reading(lead, "change", lambda: before_and_after(store, pairs))


def _of_blames(store: Store, blames: Sequence[Blame]) -> Lead:
    lead = Lead(blame_words.blame_verdict(blames), BLAME_TITLE, BLAME_TITLE)
    if not (clearest := blame_words.clearest_of(blames)):
        return lead
    lead = replace(lead, blamed=Cite("", clearest.id, clearest.event or 0))
    return _reading(lead, "request", lambda: deciding.of_a_blame(store, clearest))


def _plain(summary: Summary, env: str) -> str:
    return summary.shape(env).gap.below


def _of_team(results: Sequence[Result], variant: str, team: Team) -> list[Result]:
    own = base_team(team)
    return [each for each in results if each.plan.variant == variant and base_team(each.plan.studied_team) == own]


def _example(summary: Summary, variant: str, team: Team, cause: str | None) -> Example | None:
    results = [each for each in summary.results if each.plan.variant == variant]
    if not results:
        return None
    shape = summary.shape(results[0].plan.env)
    loss = next((each for each in shape.losses if each.name == cause), shape.gap)
    return example_of_loss(Cells(summary.without_confirmations(variant, results)), shape, team, loss)
