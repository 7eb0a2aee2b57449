"""A run's result in plain sentences."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from teamgap.analysis.cells import Cells, by_variant
from teamgap.analysis.ladder import Shape
from teamgap.analysis.summary import Summary
from teamgap.analysis.wording import counted, number, span

_MOST_VERDICTS = 6


@dataclass(frozen=True)
class Verdict:
    subject: str
    headline: str
    sentences: Sequence[str] = ()
    tone: Literal["loss", "clear", "open"] = "open"
    fix: str = ""
    carry: str = ""


def plain_verdicts(summary: Summary) -> list[Verdict]:
    """For a run that is no diagnosis: each team's gap."""
    verdicts = []
    for variant, results in by_variant(summary.results).items():
        cells, shape = Cells(results), Shape.of(summary.environments[results[0].plan.env])
        for team in cells.teams():
            gap = cells.losses(team, [shape.gap], shape.solo).get(shape.gap.name)
            if gap is None or (interval := gap.interval()) is None:
                continue
            sentences = [
                f"That is {shape.gap.above or 'the ceiling'} minus {shape.gap.below} on "
                f"{counted(interval.n, 'instance')}, with a 95% interval of {span(interval)}."
            ]
            if extremes := gap.span():
                sentences.append(
                    f"With {counted(gap.missing, 'episode')} missing, it could be anywhere from "
                    f"{number(extremes[0])} to {number(extremes[1])}."
                )
            subject = f"{summary.names(team)} on {variant}"
            if interval.low > 0:
                verdicts.append(Verdict(subject, f"Working together loses {number(interval.mean)}.", sentences, "loss"))
            elif interval.high < 0:
                verdicts.append(
                    Verdict(subject, f"Working together gains {number(-interval.mean)}.", sentences, "clear")
                )
            else:
                verdicts.append(
                    Verdict(subject, f"No gap is shown: the estimate is {number(interval.mean)}.", sentences)
                )
    return verdicts if len(verdicts) <= _MOST_VERDICTS else []
