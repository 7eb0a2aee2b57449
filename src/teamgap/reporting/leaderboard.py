"""The leaderboard: the teams of several runs, ranked within each variant."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from teamgap.core.panels import Rows, Value
from teamgap.core.wording import dollars, number, with_span
from teamgap.reporting.archive import named_by_content, run_names
from teamgap.reporting.summary import Summary, without_empty
from teamgap.reporting.verdicts.failures import crashes_in_words
from teamgap.reporting.wording import CONTRAST_COLUMNS, Names, difference_values, statuses
from teamgap.stats.cells import Cell, Cells, Team, by_variant
from teamgap.stats.intervals import Interval
from teamgap.stats.report.ladder import team_gap
from teamgap.stats.report.leaderboard import rank
from teamgap.store.reader import Store

_COLUMNS = ("rank", "team", "run", "score", "minus the best", *CONTRAST_COLUMNS[1:], "gap", "cost", "episodes")
_NOTE = (
    "The gap is what the team loses by working together, and the cost is for one episode. Each team is paired with "
    "the first on the instances that both played. Those intervals hold for every pair of teams at once, so they allow "
    "for the best having been picked on the same data. A team is shown to be behind only if its interval is below 0."
)


@dataclass(frozen=True)
class _Terms:
    """What two scores must share to be ranked together."""

    version: int | None
    judges: tuple[str, ...]
    scorer: str
    """A hash of what a system file names as its `score`."""

    def __str__(self) -> str:
        parts = [f"judge {' and '.join(self.judges) or 'none'}"]
        if self.scorer:
            parts.append(f"scorer {self.scorer[:6]}")
        if self.version is not None:
            parts.append(f"version {self.version}")
        return ", ".join(parts)


@dataclass(frozen=True)
class _RankedTeam:
    """One team of one run."""

    run: str
    variant: str
    terms: _Terms
    cell: Cell
    by_content: Cell
    gap: Interval | None
    sized_by_diagnosis: bool


def leaderboards(stores: Sequence[Store], summaries: Sequence[Summary], fewest_teams: int = 1) -> list[Rows]:
    """Return a table for each variant with enough teams, or several where its runs differ in judge or version."""
    variants: dict[str, list[_RankedTeam]] = defaultdict(list)
    for run, store, summary in zip(run_names(stores), stores, summaries, strict=True):
        for entry in _entries(run, store, summary):
            variants[entry.variant].append(entry)
    aliases = {label: alias for summary in summaries for label, alias in summary.names.aliases.items()}
    names = Names((label for summary in summaries for label in summary.names.short), aliases)
    tables = []
    for variant, entries in variants.items():
        if len(entries) < fewest_teams:
            continue
        kinds = list(dict.fromkeys(entry.terms for entry in entries))
        for terms in kinds:
            title = f"Leaderboard: {variant}"
            own = [entry for entry in entries if entry.terms == terms]
            notes = [*_cautions(own), _NOTE]
            if len(kinds) > 1:
                title += f" ({terms})"
                notes.insert(0, "Teams with another judge or another version of the rules are ranked apart.")
            tables.append(
                Rows(
                    title, _COLUMNS, _rows(own, names.in_environment(own[0].cell.results[0].plan.env)), " ".join(notes)
                )
            )
    return [table for table in without_empty(tables) if isinstance(table, Rows)]


def _entries(run: str, store: Store, summary: Summary) -> Iterator[_RankedTeam]:
    for variant, results in by_variant(summary.results).items():
        env = results[0].plan.env
        cells, version = Cells(summary.without_confirmations(variant, results)), store.metadata.versions.get(env)
        scorer = store.metadata.definitions.get(env, {}).get("score", "")
        for cell in cells.whole:
            if cell.label != summary.shape(env).gap.below:
                continue
            judges = tuple(sorted({result.grader for result in cell.results if result.grader}))
            by_content = replace(cell, results=[named_by_content(store, result) for result in cell.results])
            gap = _gap(summary, variant, cells, cell.team)
            is_diagnosed = any(each.variant == variant for each in store.metadata.diagnoses)
            yield _RankedTeam(run, variant, _Terms(version, judges, scorer), cell, by_content, gap, is_diagnosed)


def _gap(summary: Summary, variant: str, cells: Cells, team: Team) -> Interval | None:
    """Return the gap as the run's own table of losses has it."""
    diagnoses = [each for each in summary.diagnoses if each.variant == variant]
    if summary.stands_as_diagnosed(variant):
        return next((each.gap.interval() for each in diagnoses if each.team == team and each.gap.measurable), None)
    gap = team_gap(cells, summary.shape(cells.all[0].results[0].plan.env), team)
    return gap.interval if gap else None


def _rows(entries: Sequence[_RankedTeam], names: Names) -> list[list[Value]]:
    rows: list[list[Value]] = []
    for place in rank([entry.cell.mean_score() for entry in entries], [entry.by_content for entry in entries]):
        entry = entries[place.entry]
        cell = entry.cell
        from_best = difference_values(place.from_best) if place.from_best else [""] * len(CONTRAST_COLUMNS)
        figures = [with_span(cell.interval()), *from_best, with_span(entry.gap), dollars(cell.cost()), statuses(cell)]
        rows.append([place.rank or number(None), names(cell.team), entry.run, *figures])
    return rows


def _cautions(entries: Sequence[_RankedTeam]) -> Iterator[str]:
    if len({frozenset(entry.by_content.scores) for entry in entries if entry.cell.scores}) > 1:
        yield "These teams were not all scored on the same instances, so trust the differences over the ranks."
    if any(entry.sized_by_diagnosis for entry in entries):
        yield "A diagnosis chose when to stop, so the intervals of scores and differences may be narrow."
    for entry in entries:
        yield from (f"In {entry.run}: {line}" for line in crashes_in_words([entry.cell]))
