"""`compare`: two runs on the instances that they share."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Any

from teamgap.analysis import wording
from teamgap.analysis.cells import Cell, Cells, by_variant, contrast, lineup
from teamgap.analysis.statistics import Interval, corrected, difference_interval
from teamgap.analysis.wording import CONTRAST_COLUMNS, Names
from teamgap.api.runs import PathLike, Run, folder_of
from teamgap.core.errors import InputError, StoreError
from teamgap.core.panels import Rows
from teamgap.core.plan import fingerprint
from teamgap.runner.archive import damage
from teamgap.runner.store import Store, instance_key_of


def compare(before: Run | PathLike, after: Run | PathLike, *, margin: float = 0.0) -> list[dict[str, Any]]:
    """One row for each condition that both runs played, `after` minus `before`.

    Its `verdict` is `worse` where the whole corrected interval lies below minus `margin`.
    """
    return comparison(before, after, margin).rows


@dataclass(frozen=True)
class Comparison:
    rows: list[dict[str, Any]]
    warnings: list[str]

    def table(self) -> Rows:
        names = Names(seat for row in self.rows for key in ("team_before", "team_after") for seat in row[key])
        rows = []
        for row in self.rows:
            teams = dict.fromkeys(names(tuple(row[key])) for key in ("team_before", "team_after"))
            found = Interval(row["difference"], row["low"], row["high"], row["instances"]) if row["instances"] else None
            rows.append(
                [
                    *(row["variant"], row["condition"], " \u2192 ".join(teams), row["before"], row["after"]),
                    *wording.difference_cells(found, row["missing_span"], row["missing"]),
                    row["verdict"],
                ]
            )
        columns = ["environment", "condition", "team", "before", "after", *CONTRAST_COLUMNS, "verdict"]
        return Rows("The second run minus the first", columns, rows)


@dataclass(frozen=True, eq=False)
class _Side:
    env: str
    variant: str
    cell: Cell


def comparison(before: Run | PathLike, after: Run | PathLike, margin: float) -> Comparison:
    if not 0 <= margin <= 1:
        raise InputError(f"--margin must be from 0 to 1, not {margin}")
    (first, old_versions), (second, new_versions) = _sides(before), _sides(after)
    pairs = [(old, new) for old, new in _matched(first, second) if contrast(new.cell, old.cell).extremes[0]]
    if not pairs:
        raise InputError(
            f"{folder_of(before)} and {folder_of(after)} share no condition on the same instances; "
            "play both with the same environment, conditions, settings and --seed"
        )
    warnings = []
    for old, new in pairs:
        if old_versions.get(old.env) != new_versions.get(old.env):
            warnings.append(f"The runs played different versions of {old.env}.")
        if {r.grader for r in old.cell.results} != {r.grader for r in new.cell.results}:
            warnings.append(f"The runs have different judges for {old.env}; name one --judge for both.")
        if old.variant != new.variant:
            warnings.append(f"{old.variant} is compared with {new.variant}, on the same instances.")
    if unmatched := len(first) + len(second) - 2 * len(pairs):
        warnings.append(f"Left out: {wording.counted(unmatched, 'cell')} with no counterpart in the other run.")
    rows = [_row(old, new, corrected(len(pairs)), margin) for old, new in pairs]
    return Comparison(rows, list(dict.fromkeys(warnings)))


def _sides(run: Run | PathLike) -> tuple[list[_Side], dict[str, int]]:
    """Each instance is renamed after its content, so that only the very same ones pair up."""
    with Store(folder_of(run)) as store:
        results = [
            replace(r, plan=replace(r.plan, seed=0, instance=fingerprint(store.instance(instance_key_of(r.plan)))))
            for r in store.results()
        ]
        if problems := damage(store):
            raise StoreError(problems[0])
        grouped = by_variant(results).items()
        sides = [_Side(own[0].plan.env, variant, cell) for variant, own in grouped for cell in Cells(own).all]
        return sides, store.meta("versions", {})


def _matched(first: Sequence[_Side], second: Sequence[_Side]) -> Iterator[tuple[_Side, _Side]]:
    """Like with like first. What is left pairs up where only its team or its settings differ, and that is clear."""
    keys: list[Callable[[_Side], object]] = [
        lambda side: (side.variant, lineup(side.cell.team), lineup(side.cell.before)),
        lambda side: side.variant,
        lambda side: (lineup(side.cell.team), lineup(side.cell.before)),
        lambda _: None,
    ]
    taken: set[_Side] = set()
    for key in keys:
        groups: dict[object, tuple[list[_Side], list[_Side]]] = defaultdict(lambda: ([], []))
        for place, sides in enumerate((first, second)):
            for side in sides:
                if side not in taken:
                    groups[side.env, side.cell.label, key(side)][place].append(side)
        for olds, news in groups.values():
            if len(olds) == len(news) == 1:
                taken |= {*olds, *news}
                yield olds[0], news[0]


def _row(old: _Side, new: _Side, alpha: float, margin: float) -> dict[str, Any]:
    change = contrast(new.cell, old.cell)
    found, common = change.interval(alpha), old.cell.scores.keys() & new.cell.scores.keys()
    if found and found.high < -margin:
        verdict = "worse"
    elif not found or difference_interval(change.extremes[0], alpha).high < -margin:
        verdict = "unclear"
    else:
        verdict = "better" if found.low > margin else "no change shown"
    return {
        "env": new.env,
        "variant": new.variant,
        "condition": new.cell.label,
        "team_before": list(old.cell.team),
        "team_after": list(new.cell.team),
        "before": fmean(old.cell.scores[each] for each in common) if common else None,
        "after": fmean(new.cell.scores[each] for each in common) if common else None,
        "difference": found and found.mean,
        "low": found and found.low,
        "high": found and found.high,
        "instances": len(common),
        "missing": change.missing,
        "missing_span": change.span(),
        "verdict": verdict,
    }
