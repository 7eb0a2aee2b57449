"""How often `improve --reflect` finds a planted instruction, and how often it recommends a useless one.

The game and both stand-ins are in tests/support/handover.py. The rates come from the real search, prompt and
confirmation, with the games played in memory. A few searches also go through `teamgap.improve` and its store.
"""

import sys
import tempfile
from pathlib import Path
from random import Random
from statistics import median

import teamgap
from benchmarks.harness import target
from teamgap.api.shared.arguments import StudyOverrides, study_from
from teamgap.core.events import Reply, Said
from teamgap.core.fixes.instructions import instructions_for
from teamgap.core.grades import Game
from teamgap.core.results import Result, Spend
from teamgap.experiment.rounds import Played
from teamgap.experiment.sampling import Account
from teamgap.experiment.subject import subjects_of
from teamgap.planning.setup import Setup
from teamgap.registry import Environments
from teamgap.workflows.improve.evidence import Evidence
from teamgap.workflows.improve.reflect import search_texts
from teamgap.workflows.improve.search import Search, instance_sets
from tests.support.handover import SEATS, THINGS, Fault, environment, grade, note_of, reflector

SEARCHES, THROUGH_THE_STORE, MOST_CALLS = 200, 3, 5000


class InMemory(Evidence):
    """Plays the games without a store, and shows them as the real evidence does."""

    def __init__(self, setup, search, fault):
        super().__init__(setup, search)
        self.fault, self.logs, self.results = fault, {}, {}

    def _events(self, result):
        return dict(enumerate(self.logs[result.plan.id]))

    def play(self, plan):
        if plan.id not in self.results:
            log = self.logs[plan.id] = []
            for seat in range(SEATS):
                note = note_of(seat, instructions_for(seat, plan.prompts), self.fault, Random(f"{plan.id} {seat}"))
                log += [Reply(note, seat), Said(note, seat, (), "")]
            self.results[plan.id] = Result(plan, "scored", grade(Game(None, None, log, SEATS)), play=Spend(SEATS))
        return self.results[plan.id]


def fault_of(seed, is_curable):
    rng = Random(seed)
    return Fault(rng.randrange(SEATS), rng.choice(THINGS), is_curable)


def simulated(seed, fault):
    """Return the record of one search, and its calls."""
    environments = Environments()
    setup = Setup(Path("unused"), None, environments)
    (subject,) = subjects_of(
        setup, setup.adopt(study_from(environment(fault), StudyOverrides(seed=seed), environments))
    )
    search = Search(subject, range(SEATS), instance_sets(subject), Account(MOST_CALLS))
    games = InMemory(setup, search, fault)
    procedure, played = search_texts(search, games, "stand-in"), None
    while True:
        try:
            round_ = procedure.send(played)
        except StopIteration as end:
            return end.value[1], search.account.calls
        replies = [Reply(reflector(call.messages)) for call in round_.calls]
        played = Played([games.play(plan) for plan in round_.plans], replies, 0, False)


def mends(texts, fault):
    return f"include the {fault.thing}" in texts.get(str(fault.seat), "")


def main(searches=SEARCHES):
    for is_curable in (True, False):
        faults = [fault_of(seed, is_curable) for seed in range(searches)]
        records, calls = zip(*(simulated(seed, fault) for seed, fault in enumerate(faults)), strict=True)
        confirmed = [(each, fault) for each, fault in zip(records, faults, strict=True) if each.outcome == "confirmed"]
        print(
            f"{searches} searches where {'one' if is_curable else 'no'} text helps; medians: "
            f"{median(len(each.proposals) for each in records):.0f} texts, {median(calls):.0f} calls, "
            f"{median(each.gain.instances for each in records):.0f} instances to confirm; "
            f"{sum(each.outcome == 'too-small' for each in records)} too small"
        )
        if is_curable:
            found = sum(mends(each.chosen, fault) for each, fault in confirmed)
            useless = sum(len(each.chosen) > mends(each.chosen, fault) for each, fault in confirmed)
            print(f"  with a text that was left out: {sum(bool(each.left_out) for each, _ in confirmed)}")
            target("found and confirmed", found / searches, at_least=0.85)
            target("of those confirmed, with a useless text", useless / max(1, len(confirmed)), at_most=0.05)
        else:
            target("a gain claimed where no text helps", len(confirmed) / searches, at_most=0.05)
    with tempfile.TemporaryDirectory() as folder:
        same = 0
        for seed in range(THROUGH_THE_STORE):
            fault = fault_of(seed, True)
            run = teamgap.improve(
                environment(fault), reflect=reflector, seed=seed, out=f"{folder}/{seed}", report=False
            )
            (row,) = run.improvements()
            same += row["outcome"] == "confirmed" and mends(row["prompts"], fault)
        print(f"through the store: found and confirmed in {same} of {THROUGH_THE_STORE}")


if __name__ == "__main__":
    main(int(sys.argv[1]))
