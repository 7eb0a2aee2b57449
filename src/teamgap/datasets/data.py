"""Reads YAML, JSON and JSON Lines as plain data."""

import json
import re
import warnings
from collections.abc import Hashable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml

from teamgap.core.errors import InputError
from teamgap.core.text import replace_unsendable
from teamgap.datasets.text import MOST_BYTES, read_text
from teamgap.parsing.names import normalise_name

MOST_YAML_BYTES = 2**20
MOST_DEPTH = 32
MOST_YAML_NODES = 200_000
# How unquoted text ends, and what follows it, where YAML may have cut it short.
_CUTS = [
    (r"", r" #(?:\S| [a-z].*\.\n)"),  # Ticket #88; The # of guests is 40.
    (r" ", r" #"),  # Book room # 4
    (r"\d$", r",\d{3}\b"),  # [$1,200]
    (r" .*[^.!?]$", r",[^,:\]\n]*[.!?][,\]]"),  # [In May, Anna is away.]
    (r"^[A-Z].* ", r", ?[a-z0-9]+ "),  # [The hall is cheap, but it floods]
    (r"", r",[^,:{}\[\]\n]+(?:\}|,[^,{}\[\]\n]*: )"),  # {input: Hello, world}
]


def read_data(path: Path) -> Any:
    """Read a YAML, JSON or JSON Lines file as plain data."""
    is_yaml = path.suffix.lower() in (".yaml", ".yml")
    text = read_text(path, MOST_YAML_BYTES if is_yaml else MOST_BYTES)
    try:
        return _plain(_yaml(path, text) if is_yaml else _json(text), MOST_DEPTH)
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
    """Read a file that holds a list, a list under its only key, or one record."""
    data = read_data(path)
    if isinstance(data, dict) and len(data) == 1 and isinstance(inner := next(iter(data.values())), list):
        data = inner
    if not data:
        raise InputError(f"{path}: holds no records")
    return data if isinstance(data, list) else [data]


def decoded(value: Any) -> Any:
    """Return the data in a text that holds JSON, however often it was encoded. Any other value stays as it is."""
    with suppress(ValueError, RecursionError):
        while isinstance(value, str) and value.lstrip().startswith(('"', "{", "[")):
            value = _plain(json.loads(value, parse_constant=lambda _: None), MOST_DEPTH)
    return value


def fields_of(record: Any) -> dict[str, Any]:
    """Return an object with `traceId`, `trace_id` and `Trace ID` all as `traceid`. Any other value has no fields."""
    if not isinstance(record, dict):
        return {}
    return {key.lower().replace("_", "").replace(" ", ""): value for key, value in record.items()}


def items_of(value: Any) -> list[Any]:
    """Return a list's items. Any other value has none."""
    return value if isinstance(value, list) else []


def record_id(record: Any) -> str | None:
    """Return a record's `id`, in whatever letter case its key is written."""
    if not isinstance(record, dict):
        return None
    given = {normalise_name(key): value for key, value in record.items()}.get("id")
    return None if given is None else str(given).strip()


def records_by_id(path: Path, records: Iterable[Any] | None = None) -> dict[str, Any]:
    """Return a file's records by id. A record with no `id` gets its position, from 0."""
    if records is None:
        records = read_records(path)
    found = {}
    for position, record in enumerate(records):
        if (name := record_id(record) or str(position)) in found:
            raise InputError(f"{path}: the id {name} is given twice; give each instance its own")
        found[name] = record
    return found


def _plain(data: Any, depth: int) -> Any:
    if depth < 0:
        raise RecursionError
    if isinstance(data, dict):
        return {replace_unsendable(str(key)).strip(): _plain(value, depth - 1) for key, value in data.items()}
    if isinstance(data, list):
        return [_plain(item, depth - 1) for item in data]
    return replace_unsendable(data) if isinstance(data, str) else data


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
        """Read a number. `9:30`, `010` and `3.10` may be names, so they stay text."""
        with suppress(ValueError):
            number = int(node.value) if node.tag.endswith("int") else float(node.value)
            if str(number) == node.value:
                return number
        return str(node.value)


_Loader.add_constructor("tag:yaml.org,2002:int", _Loader.construct_number)
_Loader.add_constructor("tag:yaml.org,2002:float", _Loader.construct_number)
_Loader.add_implicit_resolver("tag:yaml.org,2002:bool", re.compile(r"^(?:true|false)$", re.I), list("tTfF"))


def _yaml(path: Path, text: str) -> Any:
    events = list(_events_within_limits(text))
    documents = [document for document in yaml.load_all(text, _Loader) if document is not None]
    for line in _cut_lines(text, events)[:10]:
        warnings.warn(f"{path}: line {line}: a # or a comma ends a text; if it goes on, put it in quotes", stacklevel=1)
    return documents[0] if len(documents) == 1 else documents


def _cut_lines(text: str, events: Iterable[yaml.Event]) -> list[int]:
    """Return the lines on which unquoted text seems to go on past its end."""
    lines = set()
    for event in events:
        if isinstance(event, yaml.ScalarEvent) and not event.style and (end := event.end_mark):
            rest = text[end.index : end.index + 500]
            if any(re.match(after, rest) and re.search(before, event.value[-500:]) for before, after in _CUTS):
                lines.add(end.line + 1)
    return sorted(lines)


def _events_within_limits(text: str) -> Iterator[yaml.Event]:
    """Parse the text, and count what the aliases would expand to, before anything is built."""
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
        yield event
