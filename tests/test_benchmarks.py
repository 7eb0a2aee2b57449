"""The simulations stand in for parts of the engine. One diagnosis of each shows that they still fit it."""

import pytest

from benchmarks import agents, noisy

pytestmark = pytest.mark.slow


def test_the_simulated_game_is_diagnosed():
    (found,) = noisy.diagnoses((0.9, 0.9, 0.9, 0.3), count=1)
    assert found.cause == "sharing"


def test_the_simulated_program_is_diagnosed(monkeypatch):
    monkeypatch.setattr(agents, "DIAGNOSES", 3)
    assert agents.right(agents.diagnoses(20, agents.CALLS_TO_NAME)) > 0
