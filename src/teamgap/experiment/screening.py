"""Screens candidates against the plain team, and confirms one on plays that had no part in that."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from statistics import fmean

from teamgap.core.plan import Plan
from teamgap.experiment.confirmation import Confirmation
from teamgap.experiment.plays import fresh, in_turn, plays_vary
from teamgap.experiment.rounds import Procedure
from teamgap.experiment.sampling import Account, Sample
from teamgap.experiment.subject import Subject
from teamgap.stats.cells import Cell, Cells, Contrast, contrast, paired_means
from teamgap.stats.intervals import ALPHA, Interval
from teamgap.stats.sequential import Looks
from teamgap.stats.workflows.diagnosis import MATTERS, Amount, Attempt, Diagnosis, Limit, Trial
from teamgap.stats.workflows.trials import pick, survivors

FIRST_SCREENED, FEWEST_SCREENED, MOST_SCREENED = 8, 3, 24
_SCREENING_STEP = 4
_FEWEST_LOST = 6
"""A fix that changes nothing is dropped only once the plain team has lost so many of the screened games."""
_SHARE_FOR_SCREENING = 0.5
_MOST_ATTEMPTS = 2
FRESH_PLAYS = 80
"""A small file is gone through until a confirmation has had so many plays."""


@dataclass(frozen=True)
class Candidate:
    """A change to the team that may mend it."""

    label: str
    """The label of its episodes."""
    about: str
    carry: str
    """What to take into one's own system."""
    plans: Callable[[Plan], list[Plan]]
    """Returns its plans on the instance of a plain game."""
    seat: int | str | None = None


@dataclass
class Trials:
    """One team's search for a fix."""

    subject: Subject
    account: Account
    earlier: Diagnosis
    """What an earlier command found. Its screening and its attempts are taken again, from what is stored."""
    places: Sequence[int]
    """The instances to screen on."""
    tried: list[Trial] = field(default_factory=list)
    screening: Looks = field(default_factory=Looks)
    attempts: list[Attempt] = field(default_factory=list)
    confirmation: Trial | None = None
    confirmed: Candidate | None = None
    fresh_instances: list[str] = field(default_factory=list)
    limit: Limit | None = None
    not_measurable: dict[str, str] = field(default_factory=dict)

    def run(self, candidates: Sequence[Candidate]) -> Procedure[None]:
        """Screen the candidates, and then try the best two afresh, in turn."""
        self.attempts = list(self.earlier.attempts)
        yield from self._screen(candidates)
        untried = list(self.tried)
        for _ in range(_MOST_ATTEMPTS):
            picked = pick(untried)
            if picked is None:
                return
            untried.remove(picked)
            yield from self._confirm(next(each for each in candidates if each.label == picked.fix))
            if self.confirmed or self.limit in ("calls", "stopped"):
                return

    def _screen(self, candidates: Sequence[Candidate]) -> Procedure[None]:
        """Play every candidate on a few instances, and only those that keep up on more."""
        sample = Sample(self.account, "screening", MOST_SCREENED, self.earlier.screening)
        a_game = max(1.0, self.account.usual_calls().get(self.subject.plain, 1.0))
        keep = self.account.left * (1 - _SHARE_FOR_SCREENING)
        affordable = int((self.account.left - keep) / a_game / len(candidates))
        if affordable < FIRST_SCREENED / 2:
            keep = 0  # Too little would be left to confirm anything, so it all goes on the screening.
            affordable = int(self.account.left / a_game / len(candidates))
        before = min((each.reach for each in self.earlier.tried), default=0)
        for_all = min(FIRST_SCREENED, max(FEWEST_SCREENED, affordable, before))
        alive, size, reached = list(candidates), for_all, dict[str, int]()
        while alive:
            if not (yield from sample.grow("trying fixes", partial(self._screened, alive), keep, size)):
                break
            reached |= {each.label: sample.size for each in alive}
            if sample.size < for_all:
                continue  # A smaller limit took this look. It is too few to drop a candidate on.
            cells = sample.cells
            gains = {each.label: self._gain(cells, each).differences for each in alive}
            # Patience is for where the calls would take every candidate that is left as far again as the first look.
            is_patient = self.account.left - keep >= a_game * len(alive) * min(sample.size, FIRST_SCREENED)
            best = self._going_on(sample, gains, is_patient)
            alive = [each for each in alive if each.label in best]
            size = min(MOST_SCREENED, sample.size + _SCREENING_STEP)
            has_a_winner = len(best) == 1 and fmean(gains[best[0]] or [0]) > MATTERS
            is_decided = has_a_winner or sample.size >= MOST_SCREENED or self.earlier.fix in best
            if is_decided and not sample.is_behind:
                break
        self.screening = sample.looks
        if sample.size:
            cells = sample.cells
            self.tried = [
                self._trial(cells, each, self._gain(cells, each).interval(ALPHA), reached[each.label])
                for each in candidates
            ]
            self.not_measurable = {cell.label: cell.not_measurable for cell in cells.all if cell.not_measurable}
        if pick(self.tried) is not None:
            return
        if sample.size < FIRST_SCREENED:
            self.limit = sample.limit or "calls"
        elif alive and sample.limit != "instances":
            self.limit = sample.limit

    def _going_on(self, sample: Sample, gains: dict[str, list[float]], is_patient: bool) -> list[str]:
        """Return the candidates that get more instances. What an earlier command decided stands, at any limit."""
        best = survivors(gains, is_patient)
        plain = sample.cells.get(self.subject.plain, self.subject.team)
        lost = sum(score < 1 for score in plain.scores.values()) if plain else 0
        if is_patient and not best and lost < _FEWEST_LOST:
            best = [name for name, each in gains.items() if each and not any(each)]
        if not sample.is_behind:
            return best
        reached = {each.fix: each.reach for each in self.earlier.tried}
        went_on = [name for name in gains if reached.get(name, 0) > sample.size]
        return went_on + [name for name in best if name not in reached]

    def _confirm(self, candidate: Candidate) -> Procedure[None]:
        test, available = Confirmation(self.attempts, candidate.label), self.subject.available
        sample = Sample(self.account, "confirmation", available and max(available, FRESH_PLAYS), test.earlier)
        tail = test.tail

        def gain() -> Contrast:
            test.tail = tail / len(self.tried) if self._repeats_the_screening(sample.size) else tail
            return self._gain(sample.cells, candidate)

        def plans_for(numbers: range) -> list[Plan]:
            return _with_candidates(fresh(self.subject, numbers), [candidate])

        decision = yield from test.of_a_gain(sample, plans_for, gain)
        self.limit = sample.limit
        if not sample.size:
            return
        self.confirmation = self._trial(sample.cells, candidate, test.interval(gain()), sample.size)
        self.confirmation.is_cut_short = decision is None and sample.limit in ("calls", "stopped")
        self.fresh_instances = list(dict.fromkeys([*self.fresh_instances, *(r.plan.instance for r in sample.results)]))
        if decision == "confirmed":
            self.confirmed, self.limit = candidate, None

    def _repeats_the_screening(self, fresh_plays: int) -> bool:
        """Whether a fix is tried on instances that chose it, by a team that always plays an instance the same way."""
        if self.subject.available is None or plays_vary(self.account.results, self.subject.plain):
            return False
        return self.subject.available - fresh_plays <= max(self.places[: self.screening.last])

    def _screened(self, candidates: Sequence[Candidate], numbers: range) -> list[Plan]:
        return _with_candidates(in_turn(self.subject, self.places, numbers, [self.subject.plain]), candidates)

    def _gain(self, cells: Cells, candidate: Candidate) -> Contrast:
        return contrast(_cell(cells, candidate), self._plain(cells), cap=1)

    def _plain(self, cells: Cells) -> Cell:
        return cells.get(self.subject.plain, self.subject.team) or Cell(self.subject.plain)

    def _trial(self, cells: Cells, candidate: Candidate, interval: Interval | None, plays: int) -> Trial:
        cell = _cell(cells, candidate)
        tokens = (cell.effort("input_tokens") or 0) + (cell.effort("output_tokens") or 0)
        score, plain_score = paired_means(cell, self._plain(cells), cap=1)
        gain = Amount.of(self._gain(cells, candidate), interval)
        gain.measurable = not cell.not_measurable
        return Trial(
            fix=candidate.label,
            about=candidate.about,
            gain=gain,
            calls=cell.effort("calls"),
            tokens=tokens or None,
            cost=cell.cost(),
            seat=candidate.seat,
            score=score,
            plain_score=plain_score,
            plays=plays,
        )


def _cell(cells: Cells, candidate: Candidate) -> Cell:
    return next((cell for cell in cells.all if cell.label == candidate.label), Cell(candidate.label))


def _with_candidates(plains: Sequence[Plan], candidates: Sequence[Candidate]) -> list[Plan]:
    plans = {}
    for plain in plains:
        for plan in (plain, *(plan for each in candidates for plan in each.plans(plain))):
            plans[plan.id] = plan
    return list(plans.values())
