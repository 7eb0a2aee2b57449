"""The fix `examples:SEAT`, which shows an agent its own winning replies to other tasks."""

from teamgap.core.conditions import Condition
from teamgap.core.events import wording_of
from teamgap.core.fixes.built_in import Weakness
from teamgap.core.fixes.interventions import AddInstructions
from teamgap.core.plan import Plan
from teamgap.core.trace import ModelCall
from teamgap.experiment.screening import Candidate
from teamgap.experiment.subject import Subject
from teamgap.store.reader import Store
from teamgap.store.traces import stored_requests

_SHOWN = 2
_MOST_CHARACTERS = 1200
_OPENING = "Here are good replies of yours to other tasks. Follow their manner, and take none of their facts."


def examples_fix(store: Store, subject: Subject, weakness: Weakness) -> Candidate:
    """It is fitted to the tasks that it shows, so it is never played on those."""
    shown = dict(list({task: (episode, event) for task, episode, event in weakness.winning_replies}.items())[:_SHOWN])
    calls = [_call_at(store, episode, event) for episode, event in shown.values()]
    added = AddInstructions(weakness.agent, "\n\n".join([_OPENING, *map(_as_example, calls)]), "examples")
    fix = Condition(f"{weakness.agent} is shown its own winning replies to other tasks", interventions=(added,))
    label = subject.add_fix(f"examples:{weakness.agent}", fix)

    def plans(plain: Plan) -> list[Plan]:
        return [] if plain.instance in shown else subject.under(label, plain)

    return Candidate(label, fix.about, added.step(), plans, weakness.agent)


def _call_at(store: Store, episode: str, event: int) -> ModelCall:
    plan = store.result(episode, detail=False).plan
    return next(call for call in stored_requests(store, plan) if call.index == event)


def _as_example(call: ModelCall) -> str:
    last = str(call.messages[-1]["content"] or "") if call.messages else ""
    return f"You were sent:\n{last[-_MOST_CHARACTERS:]}\nYou replied:\n{wording_of(call.reply)[:_MOST_CHARACTERS]}"
