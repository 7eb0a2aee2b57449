"""The chart of a diagnosis: the score falling down the ladder, and what the fix wins back."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from teamgap.core.conditions import Condition
from teamgap.core.panels import Chart, Point, Rows
from teamgap.core.results import Result
from teamgap.core.traits import traits_of
from teamgap.core.wording import counted, number
from teamgap.reporting.examples import rung_cell
from teamgap.stats.cells import Cell, Cells
from teamgap.stats.report.ladder import without_confirmations
from teamgap.stats.shape import Shape
from teamgap.stats.workflows.diagnosis import Diagnosis


def on_the_ladder(results: Sequence[Result]) -> list[Result]:
    """Leave out the later stages. They play the team again, and its score must match the loss beside it."""
    return [result for result in results if result.stage not in ("repeat", "swap", "screening")]


def steps_chart(diagnosis: Diagnosis, results: Sequence[Result], shape: Shape, team: str) -> Chart:
    """Return a bar for each rung, and one for the confirmed fix. `results` are all those of the variant."""
    on_ladder = without_confirmations(results, [diagnosis])
    cells = Cells(on_the_ladder(on_ladder))
    rungs = dict.fromkeys(rung for loss in shape.losses for rung in (loss.above, loss.below) if rung)
    played = {rung: cell for rung in rungs if (cell := rung_cell(cells, shape, diagnosis.team, rung)) and cell.scores}
    common = set.intersection(*(set(cell.scores) for cell in played.values())) if played else set()
    points = list(_rung_points(diagnosis, shape, played, common, team)) if common else []
    note = f"Mean scores on the {counted(len(common), 'task')} that every rung scored; 0.25 is 25 points."
    note += " A hollow end is lost at that rung, and a green one gained."
    if any(score > 1 for cell in played.values() for score in cell.scores.values()):
        note += " A score above 1 counts as 1."
    if diagnosis.repeated and not traits_of(diagnosis.team).is_seated_by_user:
        note += " The verdict's score is from more plays, and is the one to quote."
    used = {result.plan.id for result in on_ladder}
    fresh = Cells(result for result in results if result.plan.id not in used)
    mended = next((cell for cell in fresh.all if cell.label == diagnosis.fix and cell.scores), None)
    gain = diagnosis.confirmation.gain if diagnosis.confirmation else None
    if points and mended and gain and gain.mean is not None:
        score = fmean(min(1, each) for each in mended.scores.values())
        label = f"wins back {number(gain.mean)}, from {number(score - gain.mean)}"
        points.append(Point(team, f"with {mended.label}", score, label=label, start=score - gain.mean))
        note += " The last bar is from fresh plays, on which the team without the fix has a score of its own."
    return Chart(f"Down the ladder: {team}", "steps", "", "score", points, note=note)


def _rung_points(
    diagnosis: Diagnosis, shape: Shape, played: dict[str, Cell], common: set[str], team: str
) -> Iterator[Point]:
    means = {rung: fmean(min(1, cell.scores[key]) for key in common) for rung, cell in played.items()}
    drawn = set()
    for loss in shape.losses:
        if loss.below not in means:
            continue
        if loss.above in means and loss.above not in drawn:
            yield Point(team, loss.above, means[loss.above])
        drawn |= {loss.above, loss.below}
        amount, score = diagnosis.losses.get(loss.name), means[loss.below]
        if amount is None or amount.mean is None or not amount.measurable:
            yield Point(team, loss.below, score, label=f"{loss.name}: not measurable")
            continue
        if loss.above is None:
            ceilings = played[loss.below].per_instance(lambda result: result.baselines.get("ceiling", 1.0))
            start = fmean(ceilings[key] for key in common)
        else:
            start = means.get(loss.above, score)
        change = f"gains {number(-amount.mean)}" if round(amount.mean, 2) < 0 else f"loses {number(amount.mean)}"
        yield Point(team, loss.below, score, label=f"{loss.name} {change}", start=start)


def steps_table(conditions: Mapping[str, Condition], shape: Shape) -> Rows:
    """Say what each bar of the chart stands for."""
    rows = []
    loss_at = {loss.below: loss.name for loss in shape.losses}
    for rung in dict.fromkeys(rung for loss in shape.losses for rung in (loss.above, loss.below)):
        if rung and rung in conditions:
            rows.append([rung, conditions[rung].about, loss_at.get(rung, "")])
    note = "Each rung adds one difficulty to the one above it."
    return Rows("From one agent to the team", ["rung", "who plays", "a drop here is due to"], rows, note)
