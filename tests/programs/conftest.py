import pytest
from support.bookings import Bookings
from support.standin import serving

import teamgap
from teamgap.engine import calls


@pytest.fixture
def upstream(monkeypatch):
    """A stand-in for both providers, which says `ok` until it is given another `respond`."""
    monkeypatch.setattr(calls, "FIRST_WAIT", 0.0001)
    # A busy machine must not pass for a queue of ours.
    monkeypatch.setattr("teamgap.programs.proxy.upstream._NOTICEABLE_SECONDS", 60)
    with serving(monkeypatch, key="made-up-key-0123456789") as server:
        yield server


@pytest.fixture
def play(upstream):
    """Run tiny.yaml's team, and return its rows in the tasks' order."""

    def run(what="tiny.yaml", **options):
        options = {"conditions": "team", "out": "run", "concurrency": 1, "report": False} | options
        return teamgap.run(what, **options).episodes()

    return run


@pytest.fixture
def bookings(monkeypatch):
    with Bookings() as service:
        monkeypatch.setenv("BOOKINGS", service.url)
        yield service
