"""What is shown of `improve`: a verdict for each team, and the tables behind it."""

from collections.abc import Sequence

from teamgap.core.fixes.interventions import AddInstructions, AgentId, title_of
from teamgap.core.panels import Panel, Rows
from teamgap.core.wording import counted
from teamgap.reporting.verdicts import savings
from teamgap.reporting.verdicts.fixes import adding
from teamgap.reporting.verdicts.verdict import Tone, Verdict, points, signed_points, subject_of
from teamgap.reporting.wording import Names
from teamgap.stats.workflows.improvement import Fate, Improvement, TextSearch

_FATES: dict[Fate, str] = {
    "kept": "went on to the set that chooses",
    "no-better": "did no better on the games that it was written from",
    "holds-an-answer": "rejected: it holds a task's answer",
    "unreadable": "the reply had no usable fenced block",
    "repeated": "the same as one that was kept",
    "unfinished": "its games were cut short",
}
_LIMITS = {
    "calls": "The limit on calls ended it; raise --max-calls to go on.",
    "instances": "It ran out of tasks to confirm on; give more, in a new --out.",
    "stopped": "It was stopped; run the same command to go on.",
    None: "None of the first games got a score.",
}


def improvement_verdict(found: Improvement, names: Names) -> Verdict:
    standing = f"{subject_of(names, found.team, found.env, found.variant)} was searched for improvements."
    tone: Tone = "clear" if found.outcome == "confirmed" else "open"
    edits = [adding(AddInstructions(_agent(seat), text)) for seat, text in found.prompts.items()]
    return Verdict(standing, _headline(found), tone, edits=edits, notes=_notes(found, names))


def _headline(found: Improvement) -> str:
    parts = []
    if found.prompts and found.text_search:
        parts.append(f"a text for {_seats(found.prompts)} gains {points(found.text_search.gain)}")
    if found.seating and found.seating_search:
        parts.append(savings.headline(found.seating_search))
    if parts:
        found_better = ", and ".join(parts)
        return f"{found_better[0].upper()}{found_better[1:]}."
    if found.outcome != "none":
        return "Too little was played to tell."
    if found.text_search and _why_none_was_tried(found.text_search):
        return "No text was tried, and no cheaper team was found." if found.seating_search else "No text was tried."
    return "Nothing better was found."


def _notes(found: Improvement, names: Names) -> list[str]:
    """Say what the searches did. Every figure is from the tasks that confirm."""
    said = _text_sentences(found.text_search) if found.text_search else []
    if search := found.seating_search:
        if found.prompts:
            said.append("Cheaper teams were set against the team with that text.")
        said += savings.sentences(search, names, len(found.team))
        if search.outcome == "too-small" and _LIMITS[search.limit] not in said:
            said.append(_LIMITS[search.limit])
    return said


def improvement_panels(improvements: Sequence[Improvement], names: Names) -> list[Panel]:
    """Return the tables of one variant's improvements."""
    changes, proposals, blocks = [], [], []
    seatings: list[Panel] = []
    for found in improvements:
        team = names(found.team)
        if found.seating_search:
            seatings += savings.panels(found.seating_search, names, team if len(improvements) > 1 else found.env)
        changes += [[team, seat, text] for seat, text in found.prompts.items()]
        if found.fixes:
            blocks.append([team, found.fixes])
        if found.text_search:
            proposals += [[team, each.seat, each.text, _FATES[each.fate]] for each in found.text_search.proposals]
    return [
        Rows("Confirmed texts", ["team", "seat", "text to add to its instructions"], changes),
        Rows("To play it again", ["team", "add to the study file or system file"], blocks),
        *seatings,
        Rows(
            "Every text that was proposed",
            ["team", "seat", "text", "what became of it"],
            proposals,
            "Their scores are not given: a search picks what was lucky as well as what is good.",
            folded=True,
        ),
    ]


def _text_sentences(search: TextSearch) -> list[str]:
    said = [f"{search.reflector} was asked for {counted(len(search.proposals), 'text')}."]
    if rejected := sum(each.fate == "holds-an-answer" for each in search.proposals):
        said.append(f"Rejected for holding a task's answer: {rejected}.")
    if unreadable := sum(each.fate == "unreadable" for each in search.proposals):
        said.append(f"Replies with no usable fenced block: {unreadable}.")
    if interval := search.gain.interval():
        tested = f"The best, for {_seats(search.chosen)}, was tested on {counted(interval.n, 'fresh task')}"
        said.append(f"{tested}." if search.outcome == "confirmed" else f"{tested} ({signed_points(interval)}).")
        if search.gain.missing:
            said.append(f"{counted(search.gain.missing, 'episode')} with no score counted against it in the test.")
        if search.left_out:
            said.append(f"Left out, as it was not shown to add anything: the text for {_seats(search.left_out)}.")
    elif why := _why_none_was_tried(search):
        said.append(f"{why}, so none was tried.")
    elif search.outcome == "none" and (rejected or unreadable):
        said.append("None that was tried did better than the team as it is.")
    elif search.outcome == "none" and search.proposals:
        said.append("None did better than the team as it is.")
    elif search.outcome == "none":
        said.append("The team lost none of the games that were read.")
    if search.outcome == "too-small" or search.limit:
        said.append(_LIMITS[search.limit])
    return said


def _why_none_was_tried(search: TextSearch) -> str | None:
    """Return a reason if the reflector answered, and no text of its was played."""
    fates = {each.fate for each in search.proposals}
    if not fates or not fates <= {"unreadable", "holds-an-answer"}:
        return None
    if "holds-an-answer" not in fates:
        return "No text could be read"
    return "Every text that could be read holds a task's answer"


def _agent(seat: str) -> AgentId:
    return int(seat) if seat.isdecimal() else seat


def _seats(texts: dict[str, str]) -> str:
    return " and ".join(title_of(_agent(seat)) for seat in texts)
