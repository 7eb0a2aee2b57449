import pytest
from hypothesis import given
from hypothesis import strategies as st

from teamgap.stats.workflows.agents import Credit, agent_losses, share_due
from teamgap.stats.workflows.locating import Sounding, Whereabouts, weigh_together

SCORES = st.lists(st.floats(0, 1), min_size=1, max_size=4)


@given(SCORES, SCORES)
def test_a_share_changes_sign_with_its_sides_so_that_a_reply_without_effect_gets_none_on_average(one, other):
    assert -1 <= share_due(1, one, other) == -share_due(1, other, one) <= 1


def test_a_tasks_loss_by_chance_is_split_among_the_agents_that_decided_it():
    scores = {"always": [1, 1, 1, 1], "never": [0, 0, 0, 0], "half": [1, 0, 1, 0], "rarely": [0, 0, 0, 1]}
    credits = [Credit("half", "a", 1), Credit("half", "b", 0.5), Credit("rarely", "a", 1), Credit("rarely", None, 0)]
    losses = {each.name: each.loss.mean for each in agent_losses("abc", scores, credits)}
    assert losses == pytest.approx({"a": (0.25 + 0.375) / 4, "b": 0.125 / 4, "c": 0})


@pytest.mark.parametrize("reply", range(12))
@pytest.mark.parametrize(("before", "after"), [(0.9, 0.04), (0.1, 0.9)])
def test_a_sharp_change_is_found_in_a_few_draws(reply, before, after):
    place = Whereabouts(list("abc" * 4), 12, before, after)
    weigh_together([place])
    while (point := place.next_point()) is not None:
        place.draws += 1
        place.soundings.append(Sounding(point, point, round(before if point <= reply else after)))
        weigh_together([place])
    assert place.likeliest == reply and place.draws <= 8


def test_an_agent_that_only_ever_repeats_itself_is_cleared():
    place = Whereabouts(["clerk", "echo"], 2, 0.5, 0.04, [Sounding(1, 2, 0)] * 2)
    weigh_together([place])
    assert place.chances == pytest.approx([0.8, 0.2]) and place.next_point() is None
