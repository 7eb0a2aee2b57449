"""A sound program is never told that it is broken.

The programs in programs/sound are built as their frameworks' manuals build them, and are always right. The model is a
stand-in. Change neither to suit teamgap.
"""

import os
import re
from collections import defaultdict

import pytest
from support.helpers import command
from support.shop_model import ShopModel
from support.sound_programs import TASKS, lay_out

import teamgap

pytestmark = [pytest.mark.real, pytest.mark.usefixtures("quiet_and_apart")]

PROGRAMS = [
    "supervisor",
    "handoffs",
    "hierarchical_crew",
    "group_chat",
    "code_agent",
    "structured_output",
    "parallel_calls",
    "records_in_prompts",
    "verifier",
]
RUNGS = ("solo-split", "team-pooled", "team")


@pytest.mark.parametrize("program", PROGRAMS)
def test_a_sound_program_is_not_told_that_it_is_broken(program, cli):
    lay_out(program, TASKS, tools="repeatable")
    arguments = ["diagnose", "mine.yaml", "--out", "run", "--concurrency", 2, "--no-report"]
    with ShopModel() as model:
        done = command(*arguments, env=os.environ | model.environment)
    assert done.returncode == 0, done.stderr
    (diagnosis,) = teamgap.Run("run").diagnoses()
    verdict = " ".join(done.stdout.split())
    assert [diagnosis[key] for key in ("cause", "causes", "seat", "fix")] == [None, [], None, None], verdict
    assert not re.findall(r"one agent|\balone\b|competence", verdict, re.IGNORECASE), verdict
    assert {loss["mean"] for loss in diagnosis["losses"].values()} <= {0, None}, verdict

    scores = defaultdict(set)
    for episode in cli("export", "run").rows:
        scores[episode["condition"]].add(episode["score"])
    not_measurable = diagnosis["not_measurable"]
    assert "team" not in not_measurable and all(not_measurable.values())
    measured = [rung for rung in RUNGS if rung not in not_measurable]
    assert {rung: scores[rung] for rung in measured} == {rung: {1} for rung in measured}, verdict
