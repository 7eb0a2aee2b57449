import pytest
from support.standin import serving
from support.tiny import write_tiny

import teamgap
from teamgap.core.fixes.interventions import TASK_AS_GIVEN
from teamgap.reporting.requests import changes_to
from teamgap.store.reader import Store
from teamgap.store.traces import trace_of


@pytest.mark.parametrize(
    ("own_words", "changed"), [("''", ["pass-task:planner"]), (f'"{TASK_AS_GIVEN}\\n\\n" + task', [])]
)
def test_a_text_that_the_program_adds_itself_is_no_change_of_the_team(own_words, changed, monkeypatch, tmp_path):
    write_tiny(f"return ask(ask(task, seat='planner') + {own_words}, seat='writer')")
    with serving(monkeypatch, lambda request: "Please pack a bag, ok?"):
        teamgap.run("tiny.yaml", conditions=["team", *changed], out=tmp_path / "run", report=False)
    with Store(tmp_path / "run") as store:
        plans = [result.plan for result in store.results()]
        shown = [plan.label for plan in plans for call in trace_of(store, plan).calls if changes_to(call, plan)]
    assert shown == changed
