"""Writes a folder that holds a paper's tables, figures and methods, and one document that compiles them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from teamgap.core.errors import InputError, StoreError
from teamgap.core.panels import Plate, Rows
from teamgap.exports.floats import figure_float, main_document, prose, table_floats
from teamgap.exports.methods import methods
from teamgap.exports.methods_agents import short_name
from teamgap.exports.summary import PlacedTable, named_table, records, summary_tables
from teamgap.exports.tables import write_flat_csv, write_text
from teamgap.reporting.archive import damage, summarise
from teamgap.reporting.cautions import warnings_of
from teamgap.reporting.charts.saving import pdf
from teamgap.reporting.destinations import check_destination
from teamgap.reporting.paper.exhibit import Exhibit, sentences
from teamgap.reporting.paper.selection import AGREEMENT, exhibits
from teamgap.reporting.wording import Names
from teamgap.store.reader import Store

MAIN = "main.tex"


def write_paper(
    store: Store,
    out: Path,
    judge: str | None,
    with_published: bool,
    capabilities: Mapping[str, float] | None,
    tables: Sequence[str],
) -> Path:
    """Write the folder, and return its main document. `tables` name more of the report's tables."""
    check_destination(out, "--out", [store.folder])
    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file; --what paper writes a folder, so give --out one")
    summary = summarise(store, judge)
    found = exhibits(replace(summary, names=_without_addresses(store, summary.names)), with_published, capabilities)
    has_t_intervals = any(each.name != AGREEMENT for each in found)
    paragraph = sentences(methods(store, judge, has_t_intervals), _aliases(store, summary.names))
    found += _other_tables(store, judge, tables, found)
    main = write_exhibits(out, found, paragraph, warnings_of(summary))
    if problems := damage(store):
        raise StoreError(problems[0])
    return main


def _without_addresses(store: Store, names: Names) -> Names:
    """Name agents as the methods do, unless only their servers' addresses tell them apart."""
    plain = {label: short_name(store, label) for label in names.short}
    uses = Counter(plain.values())
    renamed = {label: name for label, name in plain.items() if names.short[label] == label and uses[name] == 1}
    return Names(names.short, {**names.aliases, **renamed})


def _aliases(store: Store, names: Names) -> str:
    """The methods name a model in full, and the tables by the study's name for it."""
    pairs = [f"{names.aliases[each]} is {short_name(store, each)}" for each in names.short if names.aliases.get(each)]
    return f"In the tables and figures, {'; '.join(pairs)}." if pairs else ""


def write_exhibits(out: Path, found: Sequence[Exhibit], paragraph: str, warnings: Sequence[str]) -> Path:
    try:
        out.mkdir(parents=True, exist_ok=True)
        write_text(prose(paragraph) + "\n", _cleared(out / "methods.tex"))
        inputs = [_write_table(out, each.name, each.panel) for each in found if isinstance(each.panel, Rows)]
        inputs += [_write_figure(out, each.name, each.panel) for each in found if isinstance(each.panel, Plate)]
        write_text(main_document(inputs, warnings), _cleared(out / MAIN))
    except OSError as error:
        raise InputError(f"cannot write {out}: {error.strerror}; choose another --out") from None
    return out / MAIN


def _other_tables(store: Store, judge: str | None, names: Sequence[str], found: Sequence[Exhibit]) -> list[Exhibit]:
    """Return the tables that were named. A run that calls for no table of its players gets its Scores."""
    taken = {each.name for each in found if isinstance(each.panel, Rows)}
    has_results = bool(taken - {AGREEMENT})
    if has_results and not names:
        return []
    every = summary_tables([store], judge)
    chosen = [] if has_results else [each for each in every if each.rows.title == "Scores"]
    by_name = {each.name: each for each in [*chosen, *(named_table(every, name) for name in names)]}
    return [
        Exhibit(f"{name}--report" if name in taken else name, _as_in_the_report(each)) for name, each in by_name.items()
    ]


def _as_in_the_report(table: PlacedTable) -> Rows:
    note = table.rows.note
    if any(column == "95% interval" for column in table.rows.columns):
        note = sentences(note, "The intervals are the report's, which are not the ordinary t intervals.")
    return replace(table.rows, title=table.caption, note=note)


def _write_table(out: Path, name: str, table: Rows) -> str:
    write_text(table_floats(name, table), _cleared(out / f"table-{name}.tex"))
    rows = [{key: value for key, value in row.items() if key != "table"} for row in records([PlacedTable(table)])]
    write_flat_csv(rows, _cleared(out / f"table-{name}.csv"))
    return f"table-{name}"


def _write_figure(out: Path, name: str, plate: Plate) -> str:
    _cleared(out / f"figure-{name}.pdf").write_bytes(pdf(plate, titled=False))
    write_text(figure_float(name, plate), _cleared(out / f"figure-{name}.tex"))
    return f"figure-{name}"


def _cleared(path: Path) -> Path:
    """A link of that name is replaced, not followed."""
    path.unlink(missing_ok=True)
    return path
