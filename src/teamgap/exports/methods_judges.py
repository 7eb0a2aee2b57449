"""The sentences of a methods paragraph that say how far its judges can be trusted, from the grader audit."""

from collections.abc import Iterable, Iterator

from teamgap.core.grades import READER
from teamgap.core.traits import traits_of
from teamgap.core.wording import counted, number
from teamgap.exports.methods_agents import short_name
from teamgap.reporting.provenance import listed
from teamgap.reporting.summary import Summary
from teamgap.stats.report.audit import Agreement, Audit, label_agreement, scored_by_judges
from teamgap.store.reader import Store


def audit_sentences(store: Store, summary: Summary) -> Iterator[str]:
    """State each agreement that was measured, and the accuracy of the judges that the paragraph names."""
    studied = summary.studied_gradings
    agreements = [each for each in Audit(scored_by_judges(studied)).agreement() if READER not in each.judges]
    are_games = traits_of(*(result.plan.team for result in summary.results)).is_seated_by_user
    if agreements:
        clauses = "; ".join(_agreement(store, each, are_games) for each in agreements)
        yield f"The judges' agreement, as ICC(2,1) on the score and Fleiss' kappa on success, was: {clauses}."
    if pairs := label_agreement(studied):
        judges = listed(short_name(store, judge) for each in pairs for judge, _ in each.gradings)
        shares, labels = _range((each.share for each in pairs), ".0%"), _range((each.labels for each in pairs), ",")
        kappas = _range((each.kappa for each in pairs if each.kappa is not None), ".2f")
        kappa = f" (kappa {kappas})" if kappas else ""
        yield f"On what prose means, two gradings by {judges} agreed on {shares} of {labels} labels{kappa}."
    named = {result.grader for result in summary.played}.union(*(each.judges for each in agreements))
    accuracies, rates = Audit(scored_by_judges(summary.gradings)).accuracy(), []
    for judge in sorted(named):
        if own := [each for each in accuracies if each.grading[0] == judge]:
            shares, games = _range((each.rate.mean for each in own), ".0%"), max(each.episodes for each in own)
            rates.append(f"{short_name(store, judge)} in {shares} of {games:,}")
    if rates:
        yield f"On scripted games, whose scores are known, the right score was given by {listed(rates)}."


def _agreement(store: Store, agreement: Agreement, are_games: bool) -> str:
    names = listed(short_name(store, judge) for judge in agreement.judges)
    raters = f"between {names}" if len(agreement.judges) > 1 else f"over {agreement.raters} passes of {names}"
    kind = "episode"
    if are_games:
        kind = "solo game" if agreement.solo else "team game"
    icc, kappa = ("undefined" if value is None else number(value) for value in (agreement.icc, agreement.kappa))
    return f"{icc} and {kappa} {raters}, on {counted(agreement.episodes, kind)}"


def _range(values: Iterable[float], form: str) -> str:
    """Word the least and the greatest of some values, or one where they read alike."""
    ordered = sorted(values)
    return " to ".join(dict.fromkeys(format(value, form) for value in ordered[:1] + ordered[-1:]))
