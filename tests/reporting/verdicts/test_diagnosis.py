import pytest

from teamgap.reporting.summary import Summary
from teamgap.reporting.verdicts.diagnosis import diagnosis_verdict
from teamgap.stats.vote import Vote
from teamgap.stats.workflows.diagnosis import Amount, Attempt, Control, Diagnosis, Trial

WIDE = Amount(mean=0.1, low=-0.1, high=0.3, instances=20)
NARROW = Amount(mean=0, low=-0.05, high=0.05, instances=20)
CLEAR = Amount(mean=0.3, low=0.2, high=0.4, instances=20)
BEHIND = Amount(mean=-0.3, low=-0.4, high=-0.1, instances=20)
TRIAL = Trial(fix="talk", about="talk more", gain=CLEAR, calls=1, tokens=None, cost=None)
OWN = {"outcome": "cause", "cause": "competence", "causes": ["competence"]}


def verdict(**fields):
    usual = {"env": "e", "team": ("a", "a"), "variant": "e", "instances": 20, "alone": 0.8, "together": 0.7}
    diagnosis = Diagnosis(**usual | {"losses": {"competence": CLEAR, "sharing": CLEAR}} | fields)
    return diagnosis_verdict(diagnosis, Summary([], {"e": None}, str, diagnoses=[diagnosis]))


@pytest.mark.parametrize("fields", [{"outcome": "too-small"}, OWN])
@pytest.mark.parametrize(
    ("gap", "why"),
    [
        (WIDE, "as much as 30 points"),
        (NARROW, "a gain at one step"),
        (NARROW.model_copy(update={"missing": 5}), "no score could hide a loss"),
    ],
)
def test_too_few_to_tell_never_reads_as_no_gap(fields, gap, why):
    found = verdict(team_loss="open", gap=gap, limit="calls", **fields)
    text = " ".join(found.notes)
    assert found.tone == "open" and "to tell" in found.headline
    assert "not the same as no gap" in text and why in text and "Raise --max-calls" in text


@pytest.mark.parametrize("fields", [{"outcome": "too-small"}, OWN])
def test_no_team_loss_is_stated_with_its_margin(fields):
    found = verdict(team_loss="none", gap=NARROW, **fields)
    assert found.headline.startswith("The team loses less than 10 points against one agent.")
    assert "not the same as no gap" not in " ".join(found.notes)


def test_a_game_with_no_solo_form_is_not_compared_with_one_agent():
    assert "one agent" not in verdict(team_loss="none", gap=CLEAR, alone=None, **OWN).headline
    losses = {"competence": CLEAR, "sharing": Amount(measurable=False)}
    assert "alone" not in verdict(team_loss="open", gap=CLEAR, alone=None, losses=losses, **OWN).headline


@pytest.mark.parametrize("outcome", ["unplaced", "spread", "missing"])
def test_a_gap_without_a_cause_is_reported_with_its_fix(outcome):
    found = verdict(outcome=outcome, team_loss="shown", gap=CLEAR, fix="talk", confirmation=TRIAL)
    assert found.headline.startswith("The team loses") and found.tone == "loss"
    assert found.fix.startswith("Fix: talk more (talk)")


def test_a_second_choice_is_not_said_to_have_looked_best():
    attempts = [Attempt(fix="listen"), Attempt(fix="talk")]
    found = verdict(outcome="unplaced", team_loss="shown", gap=CLEAR, confirmation=TRIAL, attempts=attempts)
    assert found.fix.startswith("No fix is confirmed. talk looked good, but was not shown to gain on 20 fresh plays")


def test_a_limit_that_ended_the_ladder_is_not_said_to_have_cut_a_fix_short():
    found = verdict(outcome="unplaced", team_loss="shown", gap=CLEAR, confirmation=TRIAL, limit="calls")
    assert "was not shown to gain on 20 fresh plays" in found.fix


def test_a_fix_whose_test_was_cut_short_is_not_said_to_have_failed():
    cut_short = TRIAL.model_copy(update={"is_cut_short": True})
    found = verdict(outcome="unplaced", team_loss="shown", gap=CLEAR, confirmation=cut_short, limit="calls")
    assert "its test was cut short after 20 fresh plays" in found.fix and "Raise --max-calls" in " ".join(found.notes)


@pytest.mark.parametrize(("rung", "is_handed"), [("solo-split", True), ("solo-full", False)])
def test_the_control_says_what_its_agent_was_given_and_counts_each_claim(rung, is_handed):
    team, tasks = ("program",), list(map(str, range(20)))
    vote = Vote(
        variant="e", team=team, voter="program", rung=rung, votes=4, cost_ratio=4, measure="calls", instances=tasks
    )
    control = Control(outcome="vote-better", vote=vote, score=1, advantage=BEHIND, always_same=True)
    text = " ".join(verdict(team=team, control=control, **OWN).notes)
    assert "asked again on 12 tasks," in text
    assert ("beats the team by 30 points (10 to 40), on 20 tasks" in text) == is_handed
    assert ("one agent, handed the team's tool results," in text) == is_handed


@pytest.mark.parametrize(
    ("plain", "reason"),
    [
        (0.7, ""),
        (0.6, " The 70 above is from other plays."),
        (0.5, " The team did worse in those than its 70 above, so expect a smaller gain."),
    ],
)
def test_a_confirmed_fix_gives_both_scores_and_says_why_one_is_not_the_teams_usual(plain, reason):
    scored = TRIAL.model_copy(update={"score": 1.0, "plain_score": plain})
    said = f"A score of {100 * plain:.0f} becomes 100 (+30 points, 20 to 40), on 20 fresh plays.{reason}"
    assert verdict(fix="talk", confirmation=scored, **OWN).fix.endswith(said)


def test_a_record_with_no_scores_of_its_fix_gives_the_gain_alone():
    assert "It raises the score (+30 points, 20 to 40)" in verdict(fix="talk", confirmation=TRIAL, **OWN).fix
