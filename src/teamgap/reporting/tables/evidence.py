"""The tables and the chart behind a diagnosis."""

from collections.abc import Sequence

from teamgap.core.panels import Chart, Point, Rows
from teamgap.core.stored_programs.names import SHORTFALL
from teamgap.core.wording import dollars, number, span
from teamgap.reporting.verdicts.failures import not_measurable_in_words
from teamgap.reporting.wording import CONTRAST_COLUMNS, NOT_MEASURABLE, Names, between, difference_values
from teamgap.stats.cells import Difference
from teamgap.stats.shape import Shape
from teamgap.stats.workflows.diagnosis import Amount, Diagnosis


def _amount_values(amount: Amount) -> list[str]:
    if not amount.measurable:
        return [NOT_MEASURABLE, span(None), number(None), ""]
    return difference_values(Difference(amount.interval(), amount.missing, amount.missing_span))


def losses_chart(diagnoses: Sequence[Diagnosis], names: Names) -> Chart:
    points = []
    for diagnosis in diagnoses:
        for name, loss in diagnosis.losses.items():
            if interval := loss.interval():
                points.append(Point(names(diagnosis.team), name, interval.mean, interval.low, interval.high))
    note = "A loss counts only if its whole interval is above 0."
    return Chart("Where the score goes", "ranks", "", "loss", points, {"no loss": 0}, note)


def losses_table(diagnoses: Sequence[Diagnosis], shape: Shape, names: Names) -> Rows:
    rows = []
    for diagnosis in diagnoses:
        if not diagnosis.instances:
            continue
        gap = SHORTFALL if shape.gap.above in diagnosis.not_measurable else shape.gap
        for loss in (gap, *shape.losses):
            amount = diagnosis.gap if loss is gap else diagnosis.losses.get(loss.name)
            if amount:
                rows.append([loss.name, names(diagnosis.team), between(loss), *_amount_values(amount)])
    note = (
        "Paired by task. A negative loss is a gain, and the ceiling is the best possible score. "
        "The intervals are widened, since several losses were "
        "tested, and tested again as the sample grew."
    )
    reasons = [reason for each in diagnoses for reason in not_measurable_in_words(each.not_measurable)]
    return Rows("What is lost", ["loss", "team", "between", *CONTRAST_COLUMNS], rows, " ".join([note, *reasons]))


def fixes_table(diagnoses: Sequence[Diagnosis], names: Names) -> Rows:
    rows = []
    for diagnosis in diagnoses:
        trials = [("screening", trial) for trial in diagnosis.tried]
        if diagnosis.confirmation:
            trials.append(("confirmation", diagnosis.confirmation))
        for stage, trial in trials:
            gain = _amount_values(trial.gain)
            rows.append([trial.fix, names(diagnosis.team), stage, *gain, number(trial.calls), dollars(trial.cost)])
    note = (
        "The score with the fix on, minus with it off. A short screening picks one fix, perhaps by luck, so only "
        "its confirmation on fresh plays is evidence. Calls and cost are for one episode with the fix on."
    )
    return Rows("What each fix gains", ["fix", "team", "stage", *CONTRAST_COLUMNS, "calls", "cost"], rows, note)


def tried_table(diagnoses: Sequence[Diagnosis]) -> Rows:
    about = {trial.fix: trial.about for diagnosis in diagnoses for trial in diagnosis.tried}
    return Rows("What each fix does", ["fix", "what it does"], list(about.items()))
