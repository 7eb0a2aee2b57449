"""Writes teams, losses and differences as every table shows them. Numbers and money are in core/wording.py."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby, takewhile

from teamgap.core.conditions import Loss
from teamgap.core.panels import Alert, Cite, Value
from teamgap.core.traits import PROGRAM
from teamgap.core.wording import Figure, counted, number, span, whole
from teamgap.stats.cells import Cell, Difference, Team

CONTRAST_COLUMNS = ("difference", "95% interval", "instances", "with missing at worst, at best")
_WORTH_LEAVING_OUT = 40
NOT_MEASURABLE = Figure("not measurable", value=None, measurable=False)


def statuses(cell: Cell) -> str:
    """Count a cell's episodes by status, as in `8 scored, 2 error`."""
    counts = cell.statuses()
    others = [f"{count} {status}" for status, count in sorted(counts.items()) if status != "scored"]
    failed = cell.failures().total()
    scored = f"{counts['scored']} scored ({failed} crashed)" if failed else f"{counts['scored']} scored"
    text = ", ".join([scored, *others])
    return Figure(text, value=counts.total(), **{"scored": 0, **counts})


def between(loss: Loss) -> str:
    """Name the two rungs that a loss lies between."""
    return f"{loss.above or 'ceiling'} \u2212 {loss.below}"


def difference_values(difference: Difference) -> list[str]:
    """Return a row's values for CONTRAST_COLUMNS."""
    with_missing = ""
    if difference.missing_span:
        worst, best = difference.missing_span
        text = f"{number(worst)} to {number(best)} ({difference.missing} missing)"
        with_missing = Figure(text, at_worst=worst, at_best=best, missing=difference.missing)
    interval = difference.interval
    mean = interval.mean if interval else None
    return [number(mean, signed=True), span(interval), whole(difference.instances), with_missing]


def cell_text(value: Value) -> str:
    """Return the text of a table's cell."""
    if isinstance(value, str):
        return value
    if isinstance(value, Cite | Alert):
        return value.text
    if isinstance(value, int):
        return whole(value)
    return number(value)


class Names:
    """Gives agents and teams short names. A script is marked as one wherever it is shown."""

    def __init__(self, labels: Iterable[str], aliases: Mapping[str, str] | None = None) -> None:
        self.aliases = aliases or {}
        models = {label: label.partition(",")[0] for label in labels}
        agents_of_model = Counter(models.values())
        self.short: dict[str, str] = {}
        for label, model in models.items():
            if self.aliases.get(label):
                self.short[label] = self.aliases[label]
            elif agents_of_model[model] == 1 and not _is_script(label):
                self.short[label] = model
            else:
                self.short[label] = label

    def __call__(self, team: Team) -> str:
        """Name a team, as in `a+3*b`. A team of one model has that model's name."""
        blocks = [(self.short.get(label, label), len(list(seats))) for label, seats in groupby(team)]
        name = "+".join(short if count == 1 or len(blocks) == 1 else f"{count}*{short}" for short, count in blocks)
        if all(map(_is_script, team)):
            return f"{name} (scripted)"
        if any(map(_is_script, team)):
            return f"{name} (partly scripted)"
        return name

    def in_environment(self, env_name: str) -> "Names":
        """Return these names, with a user's program called after its system."""
        if PROGRAM not in self.short:
            return self
        return Names(self.short, {**self.aliases, PROGRAM: env_name})

    def agent(self, label: str) -> str:
        """Name one agent."""
        return self((label,))

    def reference(self, cell: Cell) -> str:
        """Name a cell whose condition seats its own agent."""
        return f"{cell.label} (scripted)" if all(map(_is_script, cell.team)) else f"{cell.label}: {self(cell.team)}"

    def of(self, cell: Cell) -> str:
        """Name a cell's team, after the team that it took over from."""
        if cell.before and cell.before != cell.team:
            return f"{self(cell.before)}, then {self(cell.team)}"
        return self(cell.team)


def _is_script(label: str) -> bool:
    return label.startswith("ref:")


def around_the_difference(one: str, other: str, most: int) -> tuple[str, str]:
    """Return two texts on a line each, cut to the same stretch: that in which they first differ."""
    texts = [" ".join(text.split()) or "(nothing)" for text in (one, other)]
    start = 0
    if max(map(len, texts)) > most:
        start = max(0, shared_start(texts[0], texts[1]) - most // 3)
    return _stretch(texts[0], start, most), _stretch(texts[1], start, most)


def shared_start(one: Sequence[str], other: Sequence[str]) -> int:
    """Count the characters, or the words, with which both begin."""
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False)))


def _stretch(text: str, start: int, length: int) -> str:
    shown = text[start : start + length]
    if start:
        shown = f"\u2026{shown}"
    if len(text) > start + length:
        shown += "\u2026"
    return shown


def without_its_middle(text: str, most: int) -> str:
    """Shorten a long text, and say so. Its end stays, since a reply often ends with what was decided."""
    half = most // 2
    if len(text) <= most + _WORTH_LEAVING_OUT:
        return text
    return f"{text[:half]}\n[{counted(len(text) - 2 * half, 'character')} left out]\n{text[-half:]}"
