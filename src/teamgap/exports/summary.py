"""Gathers the report's tables, and turns their rows into records with exact numbers."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from teamgap.core.errors import InputError
from teamgap.core.panels import Alert, Cite, Rows, Value
from teamgap.core.wording import Figure
from teamgap.reporting.archive import run_names
from teamgap.reporting.document import run_report
from teamgap.reporting.leaderboard import leaderboards
from teamgap.reporting.paper.exhibit import slug
from teamgap.reporting.summary import Section, without_empty
from teamgap.reporting.tables.outcomes import diagnoses_table, improvements_table
from teamgap.reporting.wording import CONTRAST_COLUMNS
from teamgap.store.reader import Store

_COLUMNS_OF_PARTS = (CONTRAST_COLUMNS[1], CONTRAST_COLUMNS[3])
"""These have no number of their own, so their parts go by their bare names, such as `low`."""


@dataclass(frozen=True)
class PlacedTable:
    """A table, with where the report has it. A leaderboard belongs to no run."""

    rows: Rows
    run: str = ""
    section: str = ""

    @property
    def caption(self) -> str:
        return ": ".join(filter(None, [self.section, self.rows.title]))

    @property
    def name(self) -> str:
        """What `--table` takes, and what its label holds."""
        # The title is cut apart from the section, so that a long variant leaves it whole.
        return "-".join(slug(part) for part in (self.section, self.rows.title) if part)


def named_table(tables: Sequence[PlacedTable], name: str) -> PlacedTable:
    """Return the table that a user means, by its whole name or by a title that only one has."""
    wanted = re.sub(r"[^a-z0-9]+", "-", name.lower()).strip("-")
    found = [each for each in tables if each.name == wanted]
    found = found or [each for each in tables if slug(each.rows.title) == wanted]
    if len(found) == 1:
        return found[0]
    choices = ", ".join(dict.fromkeys(each.name for each in found or tables))
    raise InputError(
        f"{'several tables are' if found else 'no table is'} called {name!r}; give --table one of: {choices}"
    )


def summary_tables(stores: Sequence[Store], judge: str | None = None) -> list[PlacedTable]:
    """Return the leaderboard of several runs, and then each run's warnings, verdicts and tables."""
    reports = [run_report(store, judge) for store in stores]
    tables = []
    if len(stores) > 1:
        tables += [PlacedTable(rows) for rows in leaderboards(stores, [report.summary for report in reports])]
    for run, report in zip(run_names(stores), reports, strict=True):
        summary = report.summary
        opening = [
            Rows("Warnings", ["warning"], [[warning] for warning in report.warnings]),
            diagnoses_table(summary.diagnoses, summary.names),
            improvements_table(summary.improvements, summary.names),
        ]
        for section in [Section("", without_empty(opening)), *report.sections]:
            tables += [
                PlacedTable(panel, run, section.title) for panel in section.all_panels if isinstance(panel, Rows)
            ]
    return tables


def records(tables: Sequence[PlacedTable]) -> Iterator[dict[str, Any]]:
    """Yield a flat record for each row of each table."""
    for table in tables:
        place = {"run": table.run, "section": table.section, "table": table.rows.title}
        for row in table.rows.rows:
            record: dict[str, Any] = {key: text for key, text in place.items() if text}
            for column, value in zip(table.rows.columns, row, strict=False):
                for name, field in _fields(str(column), value).items():
                    # A column can be named after a user's model or metric, so its name may be taken.
                    while name in record:
                        name += "_"
                    record[name] = field
            yield record


def _fields(column: str, value: Value) -> dict[str, Any]:
    if isinstance(value, Cite):
        return _fields(column, value.text) | {f"{column}.id": value.episode}
    if isinstance(value, Alert):
        return _fields(column, value.text)
    if isinstance(value, Figure):
        return {_field_name(column, part): _json_number(number) for part, number in value.parts.items()}
    if isinstance(value, str):
        return {column: value} if value else {}
    return {column: _json_number(value)}


def _field_name(column: str, part: str) -> str:
    if part == "value":
        return column
    return part if column in _COLUMNS_OF_PARTS else f"{column}.{part}"


def _json_number(number: float | None) -> float | None:
    """Return a number that JSON can hold. A plugin's may be NumPy's, or not finite."""
    if number is None or isinstance(number, int):
        return number
    return float(number) if math.isfinite(number) else None
