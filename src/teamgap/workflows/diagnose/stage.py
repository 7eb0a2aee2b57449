"""Plays the rounds of a search that may take only a part of a diagnosis's calls."""

from collections.abc import Sequence

from teamgap.core.plan import Plan
from teamgap.core.results import Result
from teamgap.experiment.rounds import CutShort, Procedure
from teamgap.experiment.sampling import Account


class Stage:
    def __init__(self, account: Account, share: float) -> None:
        self._account, self._keep = account, account.left * (1 - share)
        self.results: dict[str, Result] = {}
        """Those of its whole rounds, by id."""

    def play(self, about: str, stage: str, plans: Sequence[Plan]) -> Procedure[Sequence[Result]]:
        """Play a whole round, or raise CutShort. Going on with a part would send a resumed search another way."""
        if not plans:
            return []
        if self._account.halted or self._account.left <= self._keep:
            raise CutShort
        played = yield from self._account.play(about, stage, plans)
        if played.halted or any(result.status == "pending" for result in played.results):
            raise CutShort
        self.results |= {result.plan.id: result for result in played.results}
        return played.results
