"""A desk with hand-offs, turns, a simulated user, rubrics alone and a booking service, through the command line."""

from collections import Counter

import pytest
from support.helpers import command, json_lines, start
from support.support_desk import script, write_desk

import teamgap

pytestmark = pytest.mark.slow


def diagnosis(upstream, max_calls):
    caller, judge = (f"server:{name},url={upstream.url}/v1,key=OPENAI_API_KEY" for name in ("caller", "judge"))
    options = ["--max-calls", max_calls, "--concurrency", 2, "--out", "run", "--no-report"]
    return ["diagnose", "desk.yaml", "--user", caller, "--judge", judge, *options]


def test_the_planted_fault_is_named_and_nothing_is_booked_twice_even_after_a_kill(upstream, bookings):
    write_desk(24)
    upstream.respond = script()
    arguments = diagnosis(upstream, 2500)
    with start(*arguments) as first:

        def kill_before_the_fourth_is_confirmed():
            if len(bookings.booked) == 4:
                first.kill()
                first.wait()

        bookings.before_confirming = kill_before_the_fourth_is_confirmed
        _, errors = first.communicate()
    assert first.returncode == -9, errors
    bookings.before_confirming = lambda: None

    resumed = command(*arguments, "--json")

    assert resumed.returncode == 0, resumed.stderr
    (found,) = json_lines(resumed.stdout)
    assert (found["seat"], found["pattern"]) == ("receptionist", "wrong-choice")
    assert found["repeated"]["tasks"] == 24
    rows = teamgap.Run("run").episodes()
    first_plays = [row for row in rows if row["condition"] == "team" and row["repeat"] == 0]
    won_at_first = [f"P{700 + int(row['instance'])}" for row in first_plays if row["score"] == 1]
    # The kill may also have come between the note of another write and its sending.
    assert len(bookings.booked) >= len(won_at_first) - 1
    assert Counter(booking["patient"] for booking in bookings.booked) <= Counter(won_at_first)
    # These booked only in later plays, from other tasks' recordings.
    assert {row["instance"] for row in rows if row["score"] == 1} > {
        row["instance"] for row in first_plays if row["score"]
    }


def test_a_user_who_loses_the_tasks_is_not_the_agent_to_mend(upstream, bookings):
    write_desk(12)
    upstream.respond = script(misrouting=0, user_slips=0.4)

    ran = command(*diagnosis(upstream, 1900))

    said = " ".join(ran.stdout.split())
    assert "No agent is shown to be at fault. The simulated user loses most" in said, ran.stdout + ran.stderr
    assert teamgap.Run("run").diagnoses()[0]["seat"] is None
    assert not any("simulated-user" in row["condition"] for row in teamgap.Run("run").episodes())
    assert len(bookings.booked) == 12
