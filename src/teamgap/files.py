"""The one reader of users' files, however they were saved."""

import codecs
import csv
import io
import json
import re
from collections.abc import Collection, Hashable, Iterable, Sequence
from contextlib import suppress
from functools import cache
from importlib import resources
from pathlib import Path
from typing import Any

import yaml

from teamgap.core.errors import InputError
from teamgap.core.schema import fold
from teamgap.core.text import sendable

MOST_BYTES = 32 * 2**20
MOST_YAML_BYTES = 2**20
MOST_DEPTH = 32
MOST_YAML_NODES = 200_000

_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def templates(package: str) -> dict[str, str]:
    """The prompt templates in a package's `prompts` folder, by name."""
    folder = resources.files(package) / "prompts"
    return {file.name.removesuffix(".jinja"): file.read_text(encoding="utf-8") for file in folder.iterdir()}


@cache
def catalogue(package: str, name: str) -> Any:
    """A YAML file that a package ships."""
    return yaml.safe_load((resources.files(package) / f"{name}.yaml").read_text(encoding="utf-8"))


def read_text(path: Path, most_bytes: int = MOST_BYTES) -> str:
    try:
        with path.open("rb") as file:
            raw = file.read(most_bytes + 1)
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}; check the path") from None
    if len(raw) > most_bytes:
        raise InputError(f"{path}: is larger than the limit of {most_bytes // 2**20} MiB; split it")
    text = _decode(raw).lstrip("\ufeff").rstrip("\x1a")
    if "\0" in text:
        raise InputError(f"{path}: is not a text file; save it as UTF-8 text")
    if not text.strip():
        raise InputError(f"{path}: is empty")
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\xa0", " ")


def _decode(raw: bytes) -> str:
    encoding = next((name for bom, name in _BOMS.items() if raw.startswith(bom)), "utf-8")
    if encoding == "utf-8" and b"\0" in raw[:2]:
        encoding = "utf-16-be" if raw[0] == 0 else "utf-16-le"
    try:
        return raw.decode(encoding)
    except UnicodeDecodeError:
        return raw.decode("cp1252", errors="replace")


def read_data(path: Path) -> Any:
    """A YAML, JSON or JSON Lines file, as plain data."""
    is_yaml = path.suffix.lower() in (".yaml", ".yml")
    text = read_text(path, MOST_YAML_BYTES if is_yaml else MOST_BYTES)
    try:
        return _plain(_yaml(text) if is_yaml else _json(text), MOST_DEPTH)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise InputError(f"{path}: line {line}: not valid YAML: {error.problem}") from None
    except json.JSONDecodeError as error:
        raise InputError(f"{path}: line {error.lineno}, column {error.colno}: not valid JSON: {error.msg}") from None
    except RecursionError:
        raise InputError(f"{path}: is nested deeper than the limit of {MOST_DEPTH} levels") from None
    except (ValueError, yaml.YAMLError) as error:
        raise InputError(f"{path}: {str(error).splitlines()[0]}") from None


def read_records(path: Path) -> list[Any]:
    """A file that holds a list, a list under its only key, or one record."""
    data = read_data(path)
    if isinstance(data, dict) and len(data) == 1 and isinstance(inner := next(iter(data.values())), list):
        data = inner
    if not data:
        raise InputError(f"{path}: holds no records")
    return data if isinstance(data, list) else [data]


def record_id(record: Any) -> str | None:
    given = {fold(key): value for key, value in record.items()}.get("id") if isinstance(record, dict) else None
    return None if given is None else str(given).strip()


def records_by_id(path: Path, records: Iterable[Any] | None = None) -> dict[str, Any]:
    """A record with no `id` gets its position, from 0."""
    found = {}
    for position, record in enumerate(read_records(path) if records is None else records):
        if (name := record_id(record) or str(position)) in found:
            raise InputError(f"{path}: the id {name} is given twice; give each instance its own")
        found[name] = record
    return found


def _plain(data: Any, depth: int) -> Any:
    if depth < 0:
        raise RecursionError
    if isinstance(data, dict):
        return {sendable(str(key)).strip(): _plain(value, depth - 1) for key, value in data.items()}
    if isinstance(data, list):
        return [_plain(item, depth - 1) for item in data]
    return sendable(data) if isinstance(data, str) else data


def _unique(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {key!r} is given twice; keep one")
        found[key] = value
    return found


def _json(text: str) -> Any:
    decoder, space = json.JSONDecoder(object_pairs_hook=_unique), re.compile(r"\S")
    documents, position = [], 0
    while start := space.search(text, position):
        document, position = decoder.raw_decode(text, start.start())
        documents.append(document)
    return documents[0] if len(documents) == 1 else documents


class _Loader(yaml.SafeLoader):
    """Refuses repeated keys. Leaves dates and words like `no` as text, for the schema to read."""

    yaml_implicit_resolvers = {  # noqa: RUF012
        first: [(tag, pattern) for tag, pattern in resolvers if not tag.endswith(("bool", "timestamp"))]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    problem = f"the key {key.value!r} is given twice"
                    raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)

    def construct_number(self, node: yaml.ScalarNode) -> int | float | str:
        """`9:30`, `010` and `3.10` may be names, so they too stay text."""
        with suppress(ValueError):
            number = (int if node.tag.endswith("int") else float)(node.value)
            if str(number) == node.value:
                return number
        return str(node.value)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_number)
_Loader.add_constructor("tag:yaml.org,2002:float", _Loader.construct_number)
_Loader.add_implicit_resolver("tag:yaml.org,2002:bool", re.compile(r"^(?:true|false)$", re.I), list("tTfF"))


def _yaml(text: str) -> Any:
    _check_expansion(text)
    documents = [document for document in yaml.load_all(text, _Loader) if document is not None]
    return documents[0] if len(documents) == 1 else documents


def _check_expansion(text: str) -> None:
    """Count what the aliases would expand to, before anything is built."""
    total = 0
    sizes: dict[str | None, int] = {}
    open_nodes: list[tuple[str | None, int]] = []
    for event in yaml.parse(text, _Loader):
        if isinstance(event, yaml.CollectionStartEvent):
            open_nodes.append((event.anchor, total))
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = open_nodes.pop()
            sizes[anchor] = total - start
        elif isinstance(event, yaml.AliasEvent):
            total += sizes.get(event.anchor, 0)
        elif isinstance(event, yaml.ScalarEvent):
            # A long text counts as many values, or a few aliases of it could still fill the memory.
            sizes[event.anchor] = len(event.value) // 100
            total += sizes[event.anchor]
        total += 1
        if len(open_nodes) > MOST_DEPTH:
            raise RecursionError
        if total > MOST_YAML_NODES:
            raise ValueError(f"its aliases expand past the limit of {MOST_YAML_NODES:,} values")


def read_table(path: Path, columns: Collection[Sequence[str]]) -> list[tuple[int, list[tuple[str, str]]]]:
    """A CSV file's rows as (line, [(folded column name, cell)]).

    The header is the first row that has, for each entry of `columns`, a name that starts with one of
    that entry's spellings. Whatever stands above it is a title.
    """
    text, lacking = read_text(path), [spellings[0] for spellings in columns]
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        except csv.Error as error:
            raise InputError(f"{path}: line {reader.line_num}: not valid CSV: {error}") from None
        for position, (_, header) in enumerate(rows[:20]):
            names = [fold(cell) for cell in header]
            if sum(map(bool, names)) < len(columns):
                continue
            absent = [each[0] for each in columns if not any(name.startswith(tuple(each)) for name in names)]
            lacking = min(lacking, absent, key=len)
            if not absent:
                _check_quotes(path, text, delimiter, rows[position - 1][0] if position else 0)
                return _under_header(path, names, rows[position + 1 :])
    raise InputError(f"{path}: needs a header row with these columns, which were not found: {', '.join(lacking)}")


def _check_quotes(path: Path, text: str, delimiter: str, title_lines: int) -> None:
    """A quote that is never closed would swallow the rows below it."""
    lines = io.StringIO(re.sub(r'" +', '"', text)).readlines()[title_lines:]
    reader, line = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True), 0
    try:
        for _ in reader:
            line = reader.line_num
    except csv.Error:
        where = f"{path}: line {title_lines + line + 1}"
        raise InputError(
            f'{where}: a cell opens with a quote and does not end with one; write "" for a quote'
        ) from None


def _under_header(
    path: Path, names: list[str], rows: list[tuple[int, list[str]]]
) -> list[tuple[int, list[tuple[str, str]]]]:
    table = []
    for line, cells in rows:
        if any(cells[len(names) :]):
            raise InputError(f"{path}: line {line}: more cells than columns; quote cells that hold the separator")
        if any(cells) and [fold(cell) for cell in cells] != names:
            table.append((line, list(zip(names, cells + [""] * len(names), strict=False))))
    if not table:
        raise InputError(f"{path}: has a header and no rows")
    return table


def read_capabilities(path: Path) -> dict[str, float]:
    """A table of models and their capability scores, by folded name."""
    columns = (("model", "agent", "name"), ("capability", "score", "elo", "arena", "rating"))
    table = read_table(path, columns)
    model_at, score_at = (column_index(path, table[0][1], spellings) for spellings in columns)
    rows = [(line, cells[model_at][1], cells[score_at][1]) for line, cells in table]
    scores: dict[str, float] = {}
    for (line, model, _), score in zip(rows, _numbers(path, [(line, text) for line, _, text in rows]), strict=True):
        if not model or scores.setdefault(fold(model), score) != score:
            raise InputError(f"{path}: line {line}: {f'{model} has two scores' if model else 'the model has no name'}")
    return scores


def column_index(path: Path, cells: Sequence[tuple[str, str]], spellings: Sequence[str]) -> int:
    """The column named by the earliest spelling, or else the only one that starts like any of them."""
    names = [name for name, _ in cells]
    exact = next((spelling for spelling in spellings if spelling in names), None)
    found = [name for name in names if (name == exact if exact else name.startswith(tuple(spellings)))]
    if len(found) > 1:
        raise InputError(f"{path}: the columns {' and '.join(found)} could each be meant; name just one {spellings[0]}")
    return names.index(found[0])


def _numbers(path: Path, cells: Sequence[tuple[int, str]]) -> list[float]:
    """A column of numbers. Its unambiguous cells settle whether the decimal mark is a point or a comma."""

    def read(text: str, mark: str) -> float | None:
        text = re.sub(r"[\s'\u2019%]", "", text).replace("\u2212", "-")
        group = "," if mark == "." else "."
        whole = rf"(?:[1-9]\d{{0,2}}(?:\{group}\d{{3}})+|\d*)"
        if re.fullmatch(rf"[+-]?(?=\D?\d){whole}(?:\{mark}\d*)?(?:[eE][+-]?\d{{1,2}})?", text) and len(text) < 40:
            return float(text.replace(group, "").replace(mark, "."))
        return None

    readings = {mark: [read(text, mark) for _, text in cells] for mark in ".,"}
    complete = [numbers for numbers in readings.values() if None not in numbers]
    for (line, text), point, comma in zip(cells, *readings.values(), strict=True):
        if point is None and comma is None:
            raise InputError(f"{path}: line {line}: {text!r} is not a number")
        if not complete and point is None:
            raise InputError(f"{path}: line {line}: {text!r} has a decimal comma, and other lines a point; use one")
    whole_numbers = any(text.isdigit() for _, text in cells)
    for (line, text), point, comma in zip(cells, *readings.values(), strict=True) if len(complete) == 2 else ():
        if point != comma and ("," in text or (whole_numbers and (point or 0) >= 1)):
            raise InputError(f"{path}: line {line}: {text!r} could be {point:g} or {comma:g}; write no thousands mark")
    return [number or 0.0 for number in complete[0]]
