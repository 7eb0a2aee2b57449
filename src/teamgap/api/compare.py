"""`compare`: two runs on the instances that they share."""

from typing import Any

from teamgap.api.runs import PathLike, Run, folder_of
from teamgap.core.errors import InputError, StoreError
from teamgap.models.spec import is_scripted
from teamgap.reporting.archive import damage, grader_named, named_by_content
from teamgap.stats.cells import Cells, by_variant
from teamgap.stats.measurable import measured
from teamgap.stats.report.compare import Change, Comparison, Side, compare_sides
from teamgap.stats.workflows.improvement import STAGES as SEARCH_STAGES
from teamgap.store.reader import Store
from teamgap.store.votes import is_extra_vote, tallies


def compare(
    before: Run | PathLike,
    after: Run | PathLike,
    *,
    margin: float = 0.0,
    strict: bool = False,
    judge: str | None = None,
) -> list[dict[str, Any]]:
    """Return one row for each condition and team of the first run, `after` minus `before`.

    Its `verdict` is `worse` where the whole corrected interval lies below minus `margin`. It is `unclear` where missing
    episodes could hide that, and where the second run has nothing to compare it with.

    Args:
        before: A `Run`, or its folder.
        after: Another, on the same instances.
        margin: A drop up to this size is no regression.
        strict: Give `unclear` unless the whole interval lies above minus `margin`, with the missing episodes set
            against the second run.
        judge: A judge that has graded both runs, in place of their own.
    """
    return comparison_rows(comparison(before, after, margin, strict, judge))


def comparison(
    before: Run | PathLike, after: Run | PathLike, margin: float, strict: bool = False, judge: str | None = None
) -> Comparison:
    """Read two runs, and compare them cell by cell."""
    if not 0 <= margin <= 1:
        raise InputError(f"--margin must be from 0 to 1, not {margin}")
    first, second = _sides(before, judge), _sides(after, judge)
    if not any(old.can_be_paired_with(new) for old in first for new in second):
        raise InputError(
            f"{folder_of(before)} and {folder_of(after)} share no condition on the same instances; "
            "play both with the same environment, conditions, settings and --seed, or the same tasks and the same name "
            "for the system file"
        )
    return compare_sides(first, second, margin, strict)


def comparison_rows(found: Comparison) -> list[dict[str, Any]]:
    """Return a comparison as the rows that `compare` gives."""
    return [_row(change) for change in found.changes]


def _row(change: Change) -> dict[str, Any]:
    interval = change.difference.interval
    return {
        "env": change.old.env,
        "variant": change.variant,
        "condition": change.old.cell.label,
        "team_before": list(change.team_before),
        "team_after": list(change.team_after),
        "before": change.before,
        "after": change.after,
        "difference": interval.mean if interval else None,
        "low": interval.low if interval else None,
        "high": interval.high if interval else None,
        "instances": change.difference.instances,
        "missing": change.difference.missing,
        "missing_span": change.difference.missing_span,
        "verdict": change.verdict,
        "more_instances": change.more_instances,
    }


def _sides(run: Run | PathLike, judge: str | None) -> list[Side]:
    """Return a run's cells. Each instance is renamed after its content, so that only the same ones pair up."""
    with Store(folder_of(run)) as store:
        results = []
        graded = measured(store.results(grader_named(store, judge)))
        stored = [each for each in graded if each.stage not in SEARCH_STAGES]
        for result in [*stored, *tallies(store, stored)]:
            if not is_extra_vote(store, result):
                results.append(named_by_content(store, result))
        if problems := damage(store):
            raise StoreError(problems[0])
        versions = store.metadata.versions
    sides = []
    for variant, own in by_variant(results).items():
        env = own[0].plan.env
        for cell in Cells(own).all:
            scripted = all(map(is_scripted, cell.team + cell.before))
            sides.append(Side(env, versions.get(env), variant, cell, scripted))
    return sides
