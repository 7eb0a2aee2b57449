from teamgap.core.traits import PROGRAM
from teamgap.stats.power import Outlook
from teamgap.targets.approaches import approach_of
from teamgap.workflows.diagnose import search_forecast
from teamgap.workflows.diagnose.agents import Effort
from teamgap.workflows.diagnose.forecast import looks_within, reach_of
from teamgap.workflows.diagnose.search_forecast import ProgramForecast

OF_A_GAME, OF_A_PROGRAM = approach_of(("a", "a")), approach_of((PROGRAM,))


def program(tasks=20, calls=8):
    return ProgramForecast(OF_A_PROGRAM, tasks, calls, 2 * calls)


def test_a_programs_ladder_gets_only_its_share_but_always_its_first_look():
    share = 1 - OF_A_PROGRAM.kept_from_the_ladder
    assert looks_within(500, OF_A_GAME, 5000, 20).last == 250
    assert looks_within(500, OF_A_PROGRAM, 5000, 20).last == int(5000 * share / 20)
    assert [looks_within(500, OF_A_PROGRAM, limit, 20).last for limit in (100, 400)] == [5, 12]


def test_a_small_file_of_a_game_is_gone_through_again_and_a_programs_is_not():
    outlook = Outlook(0.05 / 3, 0.45, (10, 10), None, available=15)
    again, once = (reach_of(outlook, approach, 5000) for approach in (OF_A_GAME, OF_A_PROGRAM))
    assert (again.instances, again.passes, once.instances, once.passes) == ((15, 15), 3, (15, 15), 1)
    # However often they are played, fifteen instances cannot rule out an unseen one that goes the other way.
    assert 0.28 <= again.loss[0] < once.loss[0]


def test_more_tasks_or_calls_name_a_smaller_loss():
    assert program(40).reach(5000).loss < program(20).reach(5000).loss < program(20).reach(2000).loss
    assert program(20).reach(600).loss is None and program(1).reach(5000).loss is None
    assert program(400).reach(5000).tasks == 40


def test_the_advised_limit_has_the_power_and_leaves_calls_for_a_fix():
    limit = program().calls_needed(0.3, 0.8)
    assert program().chance(0.3, limit) >= 0.8 and program().reach(limit).calls <= limit
    assert program().reach(limit - 100).calls > limit - 100
    assert program().calls_needed(0.05, 0.8) is None


def test_the_forecast_follows_the_searchs_own_efforts(monkeypatch):
    before = program().reach(5000)
    monkeypatch.setattr(search_forecast, "EFFORTS", (Effort(1600, 2, 10, 1),))
    after = program().reach(5000)
    assert after.plays == 10 and after.search_calls > before.search_calls
