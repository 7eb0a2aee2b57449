"""Searches for texts to add to the seats' instructions, and has the best confirmed."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from statistics import fmean

from teamgap.core.fixes.interventions import AddInstructions
from teamgap.core.results import Result
from teamgap.core.wording import counted
from teamgap.experiment.rounds import CutShort, Procedure
from teamgap.planning.jobs import SideCall
from teamgap.stats.cells import Cell, contrast
from teamgap.stats.workflows.diagnosis import MATTERS
from teamgap.stats.workflows.improvement import CHOOSE, PROPOSE, Fate, Proposal, Sizes, TextSearch
from teamgap.workflows.improve.changes import Interventions
from teamgap.workflows.improve.confirming import cell_of, confirm_each
from teamgap.workflows.improve.evidence import Evidence
from teamgap.workflows.improve.leaks import AnswerKey, holds_an_answer
from teamgap.workflows.improve.optimiser import SeatTexts, optimise
from teamgap.workflows.improve.reflection import proposed_text, reflection_prompt
from teamgap.workflows.improve.search import Search

MOST_STEPS = 12
FIRST_GAMES = 6
_SHARE_FOR_SEARCHING = 0.5
_FEWEST_CHOOSING, _MOST_CHOOSING = 8, 40
_SMALLEST_BATCH, _BATCHES = 4, 4
_ABOUT = {PROPOSE: "trying new instructions", CHOOSE: "choosing among the new instructions"}
_GAMES_SHOWN = 3


def search_texts(
    search: Search, evidence: Evidence, reflector: str, share: float = 1
) -> Procedure[tuple[Interventions, TextSearch]]:
    """Return the confirmed texts, if any, and the record of the search. It takes at most this `share` of the calls."""
    account, record = search.account, TextSearch(reflector=reflector)
    keep = account.left * (1 - share)
    climb = _Climb(search, evidence, record, account.left * (1 - share * _SHARE_FOR_SEARCHING))
    with suppress(CutShort):
        yield from climb.run()
    best = climb.best()
    if best and not account.halted:
        with suppress(CutShort):
            best = yield from climb.by_worth(best)
    if account.halted:
        record.limit = "stopped"
    elif best:
        return (yield from confirm_each(search, best, record, keep)), record
    elif climb.has_looked_enough():
        record.outcome = "none"
    elif climb.has_scores:
        record.limit = "calls"
    return (), record


@dataclass
class _Climb:
    """The problem that the optimiser works on. It plays only the instances that propose and that choose."""

    search: Search
    evidence: Evidence
    record: TextSearch
    keep: float
    """The calls that it leaves unspent."""
    steps: int = 0
    has_scores: bool = True
    kept: list[tuple[Interventions, float]] = field(default_factory=list)
    """Each change that was played on the instances that choose, with its mean gain there."""
    _is_perfect: bool = False
    _calls_a_step: float = 0
    _keys: Sequence[AnswerKey] = ()
    _turns: Sequence[str] = ()

    def run(self) -> Procedure[None]:
        first, _ = yield from self._play((), PROPOSE, range(FIRST_GAMES))
        self.has_scores = bool(first.scores)
        if not self.has_scores:
            return
        a_game = max(1.0, fmean(result.calls for result in first.results))
        sizes = self.record.sizes = self._sizes(a_game)
        self._calls_a_step = a_game * (2 * sizes.batch + sizes.choosing) + 1
        if self.search.account.left - self.keep < a_game * sizes.choosing + self._calls_a_step:
            return
        self._keys = self.evidence.keys(sizes.proposing)
        seats = list(map(str, self.search.seats))
        suspects = self.evidence.suspects(_lost(first))
        # The likeliest seat gets two steps in each pass, and every other seat one.
        self._turns = [*suspects[:1], *dict.fromkeys([*suspects, *seats])]
        yield from optimise(self, seats, sizes.proposing, sizes.batch, sizes.choosing)

    def _sizes(self, a_game: float) -> Sizes:
        """Return sizes that leave room for several steps. A larger limit keeps those of an earlier command."""
        earlier, sets = self.search.earlier, self.search.sets
        if earlier and earlier.text_search and earlier.text_search.sizes and earlier.text_search.proposals:
            return earlier.text_search.sizes
        games = (self.search.account.left - self.keep) / a_game
        choosing = min(len(sets[CHOOSE]), _MOST_CHOOSING, max(_FEWEST_CHOOSING, int(games / 8)))
        batch = max(_SMALLEST_BATCH, choosing // 3)
        return Sizes(proposing=min(len(sets[PROPOSE]), batch * _BATCHES), batch=batch, choosing=choosing)

    def is_over(self, steps: int) -> bool:
        self.steps = steps
        return steps >= MOST_STEPS or self._is_perfect or self.search.account.left - self.keep < self._calls_a_step

    def has_looked_enough(self) -> bool:
        """Whether finding nothing is an answer: every seat has had a step, or no game was lost."""
        return self._is_perfect or self.steps >= min(MOST_STEPS, len(self._turns) or 1)

    def next_seat(self) -> str:
        return self._turns[self.steps % len(self._turns)]

    def gains(self, texts: SeatTexts, stage: str, numbers: Sequence[int]) -> Procedure[list[float]]:
        change = self._change(texts)
        if stage == CHOOSE:
            self._settle("no-better", "kept")
        plain, changed = yield from self._play(change, stage, numbers)
        if stage == PROPOSE:
            self._settle("unfinished", "no-better")
        else:
            self._is_perfect = bool(changed.scores) and not _lost(changed)
            if change:
                self.kept.append((change, _mean_gain(changed, plain)))
        before, after = (_scores_by_instance(cell) for cell in (plain, changed))
        gains = []
        for number in numbers:
            name = self.search.subject.name_at(self.search.sets[stage][number])
            # An episode with no score says nothing for the texts, and nothing against them.
            gains.append(after[name] - before[name] if name in before and name in after else 0.0)
        return gains

    def propose(self, texts: SeatTexts, seat: str, numbers: Sequence[int]) -> Procedure[str | None]:
        _, played = yield from self._play(self._change(texts), PROPOSE, numbers)
        games = [self.evidence.game(result) for result in _lost(played)[:_GAMES_SHOWN]]
        if not games:
            return None
        prompt = reflection_prompt(
            seat, self.evidence.team(), self.evidence.found(), games, texts, self.record.proposals
        )
        call = SideCall(self.record.reflector, [{"role": "user", "content": prompt}], "reflection")
        answered = yield from self.search.account.play("asking a model for better instructions", PROPOSE, calls=[call])
        if answered.halted:
            raise CutShort
        (reply,) = answered.replies
        text = proposed_text(reply.text) if reply else None
        fate = self._fate(texts, seat, text)
        self.record.proposals.append(Proposal(seat=seat, text=text or "", fate=fate))
        return text if fate == "unfinished" else None

    def best(self) -> Interventions:
        """Return the change that gained most where it was chosen, without the texts that added little to it."""
        leader, most = max(self.kept, key=lambda each: each[1], default=((), 0.0))
        if most <= 0:
            return ()
        near = [change for change, gain in self.kept if gain > max(0, most - MATTERS)]
        within = [change for change in near if set(change) <= set(leader)]
        return min(within, key=len)

    def by_worth(self, change: Interventions) -> Procedure[Interventions]:
        """Put first the text without which a change does worst on the instances that choose."""
        if len(change) == 1:
            return change
        assert self.record.sizes
        without = {}
        for text in change:
            others = tuple(each for each in change if each != text)
            plain, changed = yield from self._play(others, CHOOSE, range(self.record.sizes.choosing))
            without[text] = _mean_gain(changed, plain)
        return tuple(sorted(change, key=without.__getitem__))

    def _fate(self, texts: SeatTexts, seat: str, text: str | None) -> Fate:
        if text is None:
            return "unreadable"
        if holds_an_answer(text, self._keys):
            return "holds-an-answer"
        if self._change({**texts, seat: text}) in [change for change, _ in self.kept]:
            return "repeated"
        return "unfinished"

    def _settle(self, was: Fate, now: Fate) -> None:
        """Note how far the latest proposal has come."""
        if self.record.proposals and self.record.proposals[-1].fate == was:
            self.record.proposals[-1].fate = now

    def _change(self, texts: SeatTexts) -> Interventions:
        return tuple(AddInstructions(seat, texts[str(seat)]) for seat in self.search.seats if texts[str(seat)])

    def _play(self, change: Interventions, stage: str, numbers: Sequence[int]) -> Procedure[tuple[Cell, Cell]]:
        """Return the games of the plain team and of the changed one."""
        search = self.search
        plans = search.plans(stage, numbers, [(), change])
        about = _ABOUT[stage] if change else "playing the team as it is"
        played = yield from search.account.play(about, stage, plans, size=counted(len(set(numbers)), "task"))
        if played.halted or any(result.status == "pending" for result in played.results):
            raise CutShort
        return cell_of(search, (), played.results), cell_of(search, change, played.results)


def _mean_gain(changed: Cell, plain: Cell) -> float:
    return fmean(contrast(changed, plain, cap=1).differences or [0])


def _lost(cell: Cell) -> list[Result]:
    """Return the games that fell short of a full score, the worst first."""
    lost = [result for result in cell.results if result.score is not None and result.score < 1]
    return sorted(lost, key=lambda result: result.score or 0)


def _scores_by_instance(cell: Cell) -> dict[str, float]:
    return {result.plan.instance: min(1, result.score) for result in cell.results if result.score is not None}
