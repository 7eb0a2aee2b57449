"""Words the search for the agent at fault, for a reader who has not seen the manual."""

from collections.abc import Iterator

from teamgap.core.patterns import HABITS
from teamgap.core.stored_programs.names import SIMULATED_USER
from teamgap.core.wording import counted
from teamgap.reporting.verdicts.failures import no_answer_in_words, not_measurable_in_words
from teamgap.reporting.verdicts.fixes import fix_in_words
from teamgap.reporting.verdicts.verdict import LIMITS, Tone, Verdict, in_points, meaning_of, points
from teamgap.reporting.wording import Names
from teamgap.stats.workflows.agents import is_at_fault
from teamgap.stats.workflows.diagnosis import NEGLIGIBLE, AgentLoss, Diagnosis, Repeats


def agent_verdict(diagnosis: Diagnosis, repeated: Repeats) -> Verdict:
    headline, tone = _headline(diagnosis, repeated)
    notes = [
        *_beside_the_program(diagnosis, repeated),
        *_cause(diagnosis),
        *_out_of_reach(diagnosis, repeated),
        *no_answer_in_words(diagnosis.crashes),
    ]
    if not diagnosis.fix:
        notes += _without_a_fix(diagnosis)
    if diagnosis.limit in ("calls", "stopped"):
        notes.append(LIMITS[diagnosis.limit])
    fix = ""
    if diagnosis.tried:
        fix = fix_in_words(diagnosis, repeated.score, "%" if repeated.is_all_or_nothing else "")
    example = diagnosis.examples[0] if diagnosis.examples else None
    return Verdict(_standing(diagnosis, repeated), headline, tone, _habit(diagnosis), example, fix, notes=notes)


def member_in_words(diagnosis: Diagnosis, names: Names) -> Iterator[str]:
    """Say which member of a mixed team loses a game."""
    if guilty := _shown_at_fault(diagnosis):
        yield f"The member to mend is {names.agent(guilty.name)}. {_loss_in_words(guilty)}"


def _likeliest(diagnosis: Diagnosis) -> AgentLoss | None:
    return next((each for each in diagnosis.seats if each.name != SIMULATED_USER), None)


def _losing_user(diagnosis: Diagnosis) -> AgentLoss | None:
    """Return the simulated user, if it is shown to be at fault and no agent loses more."""
    return next((each for each in diagnosis.seats[:1] if each.name == SIMULATED_USER and is_at_fault(each.loss)), None)


def _shown_at_fault(diagnosis: Diagnosis) -> AgentLoss | None:
    """Return the agent that was named for its own loss, and not only for a fix that worked on it."""
    first = _likeliest(diagnosis)
    if first is None or diagnosis.seat is None or not is_at_fault(first.loss):
        return None
    return first if isinstance(diagnosis.seat, int) or diagnosis.seat == first.name else None


def _loss_in_words(agent: AgentLoss) -> str:
    if agent.shown_by == "swap":
        return f"Another player in its place wins back {points(agent.loss)}."
    return f"Its replies lose {points(agent.loss)}."


def _standing(diagnosis: Diagnosis, repeated: Repeats) -> str:
    tasks = counted(repeated.tasks, "task")
    if not repeated.tasks:
        return f"{diagnosis.env} has no task that could be searched."
    if repeated.is_all_or_nothing:
        team, alone = f"wins {in_points(repeated.score)}% of {tasks}", f"wins {in_points(diagnosis.alone)}%"
    else:
        team = f"scores {in_points(repeated.score)} of 100 points on {tasks}"
        alone = f"scores {in_points(diagnosis.alone)}"
    if diagnosis.alone is None:
        return f"{diagnosis.env} {team}."
    return f"{diagnosis.env} {team}. One agent with all the tools {alone}."


def _headline(diagnosis: Diagnosis, repeated: Repeats) -> tuple[str, Tone]:
    if guilty := _shown_at_fault(diagnosis):
        return f"Mend {guilty.name}. {_loss_in_words(guilty)}", "loss"
    if diagnosis.seat is not None:
        return f"Mend {diagnosis.seat}. A change to it alone wins tasks back.", "loss"
    if user := _losing_user(diagnosis):
        return f"No agent is shown to be at fault. The simulated user loses most: {points(user.loss)}.", "open"
    if diagnosis.limit == "stopped":
        return "The diagnosis was stopped before it could name an agent.", "open"
    if not repeated.is_finished:
        return "The limit on calls came before an agent could be named.", "open"
    if repeated.is_gappy:
        return "No answer: too many plays have no score.", "open"
    if repeated.left_to_guess or _is_mostly_never_won(diagnosis, repeated):
        return "Replay cannot tell which agent is at fault.", "open"
    if not (first := _likeliest(diagnosis)):
        return "Too little is lost by chance to name an agent.", "open"
    return f"No agent is shown to be at fault. The likeliest, {first.name}, loses {points(first.loss)}.", "open"


def _is_mostly_never_won(diagnosis: Diagnosis, repeated: Repeats) -> bool:
    return (diagnosis.never_won_loss or 0) >= max(NEGLIGIBLE, (1 - repeated.score) / 2)


def _habit(diagnosis: Diagnosis) -> str:
    alike = [each for each in diagnosis.examples if each.pattern == diagnosis.pattern]
    if not alike:
        return ""
    replies = counted(len(diagnosis.examples), "deciding reply", "deciding replies")
    if diagnosis.pattern not in HABITS:
        return f"Its {replies} show no one pattern."
    habit = HABITS[diagnosis.pattern]
    if 2 * sum(each.left_out_of == "tool" for each in alike) > len(alike):
        habit = "It leaves out what its tool returned"
    return f"{habit}, in {len(alike)} of {replies}."


def _beside_the_program(diagnosis: Diagnosis, repeated: Repeats) -> Iterator[str]:
    if user := _losing_user(diagnosis):
        if diagnosis.seat is not None:
            yield f"The simulated user loses most: {points(user.loss)}."
        yield "That user is no part of your program. Word each task's `user` more exactly, or try another --user."
    if repeated.unscored:
        counts = ", ".join(f"{count:,} {status}" for status, count in repeated.unscored.items())
        yield f"Some plays got no score ({counts}). These figures leave them out, and any fault that lies in them."
    if repeated.unanswered:
        tasks = counted(repeated.unanswered, "task")
        yield f"The search left out {tasks}, where a play needed a tool's response that was not recorded."


def _cause(diagnosis: Diagnosis) -> Iterator[str]:
    """The ladder asks only about tool results, so what the deciding replies show goes before it."""
    if diagnosis.cause and diagnosis.pattern not in HABITS:
        yield f"The kind of loss is {diagnosis.cause}. {meaning_of(diagnosis.cause, diagnosis.team)}"


def _out_of_reach(diagnosis: Diagnosis, repeated: Repeats) -> Iterator[str]:
    """Say what replay could not place, and what to run for it."""
    guilty = _shown_at_fault(diagnosis)
    is_by_replay = guilty is not None and guilty.shown_by == "replay"
    if repeated.left_to_guess and diagnosis.seat is None:
        yield f"{repeated.left_to_guess} settles the lost plays, but an earlier agent had already spoilt them."
    elif (diagnosis.never_won_loss or 0) < NEGLIGIBLE or (diagnosis.seat is not None and not is_by_replay):
        return
    else:
        yield (
            f"On {len(diagnosis.never_won)} of the {repeated.tasks} tasks, no play got the full score. That is "
            f"{in_points(diagnosis.never_won_loss)} points. "
            "With no better play to compare with, no agent is blamed there."
        )
    if diagnosis.fix or diagnosis.seat is not None:
        return
    if repeated.best_swap is None:
        yield "To try a stronger model in each agent's place, run the same command with --strong MODEL."
    elif repeated.best_swap.mean is None:
        yield "The plays with a stronger model got no score."
    else:
        gain, tasks = points(repeated.best_swap), counted(repeated.best_swap.instances, "task")
        yield f"A stronger model in one place gained at best {gain} on {tasks}, which names no agent."
        yield "Read those tasks and their expected answers."


def _without_a_fix(diagnosis: Diagnosis) -> Iterator[str]:
    if diagnosis.seat is None:
        yield from not_measurable_in_words(diagnosis.not_measurable)
        return
    # The agent was named without them, so what could not be measured stands under the tables.
    if diagnosis.limit not in ("calls", "stopped"):
        yield (
            f"Next, edit the prompt or code of {diagnosis.seat} yourself, and test that with "
            "teamgap compare. Or let teamgap improve search for an instruction."
        )
