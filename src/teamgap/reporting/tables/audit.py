"""The tables of the grader audit."""

from collections.abc import Sequence

from teamgap.core.panels import Cite, Rows, Value
from teamgap.core.traits import traits_of
from teamgap.core.wording import number, p_value, span, with_span
from teamgap.reporting.wording import Names
from teamgap.stats.report.audit import Audit, Gradings, PairedTest, label_agreement, scored_by_judges

_MOST_DISPUTED = 25
_TEST_COLUMNS = ("difference", "95% interval", "instances", "p")
_TEST_NOTE = "p is a paired t-test's, with Holm's correction."


def audit_tables(gradings: Gradings, players: Names) -> list[Rows]:
    """Return the audit's tables. There are none until some episode has been graded twice."""
    whole, audit = Audit(gradings), Audit(scored_by_judges(gradings))
    if not whole.has_regraded_episodes():
        return []
    judges = Names(judge for judge, _ in gradings)
    return [
        _coverage_table(whole, judges),
        _labels_table(gradings, judges),
        _agreement_table(audit, judges, _are_games(gradings)),
        _differences_table(audit, judges),
        favour_table(audit, judges, players),
        _accuracy_table(audit, judges),
        _disputes_table(audit, judges),
    ]


def judges_agreement(gradings: Gradings) -> Rows:
    judges = Names(judge for judge, _ in gradings)
    return _agreement_table(Audit(scored_by_judges(gradings)), judges, _are_games(gradings))


def _coverage_table(audit: Audit, judges: Names) -> Rows:
    rows: list[list[Value]] = []
    for each in audit.coverage():
        judge, pass_ = each.grading
        rows.append([judges.agent(judge), pass_ + 1, each.scored, each.unscored, each.mean_score])
    return Rows("Gradings", ["judge", "pass", "scored", "not scored", "mean score"], rows)


def _labels_table(gradings: Gradings, judges: Names) -> Rows:
    rows: list[list[Value]] = [
        [
            *(f"{judges.agent(judge)}, pass {pass_ + 1}" for judge, pass_ in each.gradings),
            each.labels,
            each.share,
            each.kappa,
        ]
        for each in label_agreement(gradings)
    ]
    note = "A label is a yes or no on one thought, fact, view or map. Kappa is not defined where nothing varies."
    return Rows("Agreement on labels", ["A", "B", "labels", "agreed", "kappa"], rows, note)


def _are_games(gradings: Gradings) -> bool:
    """A program's plan has one agent, and is no solo game for that."""
    return traits_of(*(each.plan.team for given in gradings.values() for each in given.values())).is_seated_by_user


def _agreement_table(audit: Audit, judges: Names, are_games: bool) -> Rows:
    rows: list[list[Value]] = []
    for each in audit.agreement():
        raters = ", ".join(map(judges.agent, each.judges))
        if len(each.judges) == 1:
            raters += f", {each.raters} times"
        games = "solo" if each.solo else "team"
        rows.append([raters, games if are_games else "all", each.episodes, each.icc, each.kappa])
    note = "ICC(2,1) on the score and Fleiss' kappa on success. Neither is defined where nothing varies."
    return Rows("Agreement", ["judges", "games", "episodes", "ICC(2,1)", "kappa"], rows, note)


def _differences_table(audit: Audit, judges: Names) -> Rows:
    rows = _test_rows(audit.differences(), judges, judges)
    return Rows("One judge against another", ["A", "B", *_TEST_COLUMNS], rows, f"A's score minus B's. {_TEST_NOTE}")


def favour_table(audit: Audit, judges: Names, players: Names) -> Rows:
    rows = _test_rows(audit.favour(), judges, players)
    note = "How far the judge stands above the other judges on this player's games, minus on other games."
    return Rows("Does a judge favour a player?", ["judge", "player", *_TEST_COLUMNS], rows, f"{note} {_TEST_NOTE}")


def _test_rows(tests: Sequence[PairedTest], judges: Names, others: Names) -> list[list[Value]]:
    return [
        [
            judges.agent(test.judge),
            others.agent(test.other),
            number(test.difference.mean, signed=True),
            span(test.difference),
            test.difference.n,
            p_value(test.p),
        ]
        for test in tests
    ]


def _accuracy_table(audit: Audit, judges: Names) -> Rows:
    rows: list[list[Value]] = []
    for each in audit.accuracy():
        judge, pass_ = each.grading
        rows.append([judges.agent(judge), pass_ + 1, each.episodes, with_span(each.rate)])
    note = "On dialogues whose route the reader knows exactly. An unusable answer counts as wrong."
    return Rows("Accuracy on reference dialogues", ["judge", "pass", "episodes", "right score"], rows, note)


def _disputes_table(audit: Audit, judges: Names) -> Rows:
    disputes = audit.disputes()
    rows: list[list[Value]] = []
    for dispute in disputes[:_MOST_DISPUTED]:
        plan = dispute.result.plan
        scores = "; ".join(f"{judges.agent(judge)}: {number(score)}" for (judge, _), score in dispute.scores.items())
        rows.append([Cite(plan.id, plan.id), plan.label, plan.instance, scores])
    note = f"The {len(rows)} widest of {len(disputes)}."
    return Rows("Disputed episodes", ["episode", "condition", "instance", "scores"], rows, note)
