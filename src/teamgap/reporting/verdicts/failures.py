"""Words what must be said beside a program's scores: its crashes, and what could not be measured."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from teamgap.core.wording import counted
from teamgap.reporting.provenance import listed
from teamgap.stats.cells import Cell

_MOST_NAMED = 3


def crashes_in_words(cells: Sequence[Cell]) -> Iterator[str]:
    """Count the scored episodes in which the program gave no answer, by condition, and name their exceptions."""
    failing = [cell for cell in cells if cell.failures()]
    if failing:
        where = ", ".join(f"{cell.label} {cell.failures().total()} of {cell.statuses()['scored']}" for cell in failing)
        failures = sum((cell.failures() for cell in failing), Counter[str]())
        yield f"Episodes that ended with no answer, and score 0: {where}. {failures_in_words(failures)}"


def no_answer_in_words(crashes: Mapping[str, int]) -> Iterator[str]:
    if crashes:
        tasks = counted(sum(crashes.values()), "task")
        yield f"The program gave no answer in {tasks}, for a score of 0. {failures_in_words(crashes)}"


def failures_in_words(failures: Mapping[str, int]) -> str:
    ranked = Counter(failures).most_common()
    sentences = [f"In {count:,}, {failure.rstrip('.')}." for failure, count in ranked[:_MOST_NAMED]]
    if rest := sum(count for _, count in ranked[_MOST_NAMED:]):
        sentences.append(f"{counted(rest, 'more episode')} failed in other ways.")
    return " ".join(sentences)


def not_measurable_in_words(reasons: Mapping[str, str]) -> Iterator[str]:
    """Give each reason once, with the conditions or losses that it holds for."""
    names = defaultdict(list)
    for name, reason in reasons.items():
        names[reason].append(name)
    for reason, own in names.items():
        yield f"Not measurable: {listed(own)}, because {reason.rstrip('.')}."
