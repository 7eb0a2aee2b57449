"""Every prompt of a run, for an appendix."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from teamgap.core.behaviours import analysis_of
from teamgap.core.events import Asked, Told
from teamgap.core.fixes.instructions import templates_in
from teamgap.core.fixes.interventions import AddInstructions, interventions_of, only, title_of
from teamgap.core.plan import Plan
from teamgap.core.results import Result
from teamgap.core.stored_programs.answer_judge import ANSWER_JUDGE_PROMPTS, RUBRIC_JUDGE_PROMPTS
from teamgap.core.traits import traits_of
from teamgap.reporting.provenance import listed
from teamgap.stats.workflows.improvement import CHOOSE, PROPOSE
from teamgap.store.reader import Store
from teamgap.store.traces import stored_requests


class Prompt(NamedTuple):
    section: str
    name: str
    about: str
    text: str


def prompts(store: Store) -> list[Prompt]:
    """Return each environment's prompts and those of its fixes, then those of agents and of advising models."""
    # The drafts of a search for instructions are in the report.
    results = [result for result in store.results() if result.stage not in (PROPOSE, CHOOSE)]
    found: list[Prompt] = []
    for name in dict.fromkeys(result.plan.env for result in results):
        own = [result for result in results if result.plan.env == name]
        found += _of_game(store, own) if traits_of(own[0].plan.team).is_seated_by_user else _of_program(store, own)
    for name, text in store.metadata.system_prompts.items():
        found.append(Prompt("Agents' own system prompts", name, "It stands before the game's briefing.", text))
    advice: dict[str, Prompt] = {}
    for name in store.side_names():
        if isinstance(asked := store.events(None, name).get(0), Asked):
            prompt = Prompt("Calls outside the episodes", asked.step, "The first such call, as sent.", asked.text or "")
            advice.setdefault(asked.step, prompt)
    return [*found, *advice.values()]


def as_markdown(found: Iterable[Prompt]) -> str:
    lines = ["# Prompts", ""]
    for section, own in groupby(found, key=lambda prompt: prompt.section):
        lines += [f"## {_heading(section)}", ""]
        for prompt in own:
            fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", prompt.text))])
            lines += [f"### {_heading(prompt.name)}", "", _heading(prompt.about), ""]
            lines += [f"{fence}text", prompt.text.strip("\n"), fence, ""]
    return "\n".join(lines)


def _heading(text: str) -> str:
    return re.sub(r"[\\`*<\[]", r"\\\g<0>", " ".join(text.split()))


def _of_game(store: Store, results: Sequence[Result]) -> Iterator[Prompt]:
    plans = [result.plan for result in results]
    name = plans[0].env
    env, version = store.environment(name), store.metadata.versions.get(name)
    section = f"{name}, version {version}"
    if env and env.version == version:
        for key, text in env.prompts.items():
            if any(key not in plan.prompts for plan in plans):
                yield Prompt(section, key, "A Jinja template of the game.", text)
    else:
        warnings.warn(
            f"the templates of {section} are not at hand, so one filled-in example of each step is given", stacklevel=1
        )
        yield from _as_sent(store, section, results)
    conditions: dict[tuple[str, str], list[str]] = {}
    for plan in plans:
        for item in templates_in(plan.prompts).items():
            conditions.setdefault(item, []).append(plan.condition)
    for (key, text), used_in in conditions.items():
        yield Prompt(section, key, f"It replaces the game's template in {listed(used_in)}.", text)
    yield from _added(section, plans)


def _as_sent(store: Store, section: str, results: Sequence[Result]) -> Iterator[Prompt]:
    """Yield, from one game of each condition, the first briefing and the first prompt of each step."""
    for condition, result in {result.plan.condition: result for result in results if result.status == "scored"}.items():
        steps: dict[str, str] = {}
        for grader in ("", result.grader, *store.analyses()):
            reader = f"{analysis_of(grader) or 'judge'} " if grader else ""
            for event in store.events(result.plan.id, grader).values():
                if isinstance(event, Told):
                    steps.setdefault(f"{reader}{'briefing' if event.system else 'message'}", event.text)
                elif isinstance(event, Asked) and event.text:
                    steps.setdefault(event.step, event.text)
        yield from (Prompt(section, step, f"As sent in one game of {condition}.", text) for step, text in steps.items())


def _of_program(store: Store, results: Sequence[Result]) -> Iterator[Prompt]:
    plans = [result.plan for result in results]
    section = plans[0].env
    seats = store.metadata.seats.get(section, [])
    sent = _first_prompts(
        store, [plan for plan in plans if not only(AddInstructions, interventions_of(plan))], len(seats)
    )
    for number, seat in enumerate(seats):
        kind = "system prompt" if seat.has_system_prompt else "first message"
        if number in sent:
            yield Prompt(section, seat.name, f"This agent's {kind}, as sent in its first task.", sent[number])
        elif seat.prompt:
            yield Prompt(section, seat.name, f"This agent's {kind}, with ids, times and the task masked.", seat.prompt)
    yield from _added(section, plans)
    for key, text in _judges_templates(store, results).items():
        yield Prompt(section, key, "A Jinja template of the judge.", text)


def _judges_templates(store: Store, results: Sequence[Result]) -> dict[str, str]:
    """Return the templates of each kind of judging whose briefing was sent."""
    one_a_task = {each.plan.instance: each for each in results if each.judging.calls}
    logs = (store.events(each.plan.id, each.grader) for each in one_a_task.values())
    briefings = {event.text for log in logs for event in log.values() if isinstance(event, Told)}
    used = [each for each in (ANSWER_JUDGE_PROMPTS, RUBRIC_JUDGE_PROMPTS) if briefings.intersection(each.values())]
    return {key: text for each in used for key, text in each.items()}


def _added(section: str, plans: Sequence[Plan]) -> Iterator[Prompt]:
    """Yield each text that a fix adds to the instructions."""
    conditions: dict[tuple[str, str], list[str]] = {}
    for plan in plans:
        for added in only(AddInstructions, interventions_of(plan)):
            conditions.setdefault((title_of(added.agent), added.text), []).append(plan.condition)
    for (who, text), used_in in conditions.items():
        yield Prompt(section, f"added for {who}", f"It is added to the instructions in {listed(used_in)}.", text)


def _first_prompts(store: Store, plans: Sequence[Plan], seats: int) -> dict[int, str]:
    found: dict[int, str] = {}
    for plan in plans:
        if len(found) == seats:
            break
        for call in stored_requests(store, plan):
            opening = (message["content"] for message in call.messages if message["role"] in ("system", "user"))
            found.setdefault(call.agent, next(opening, ""))
    return found
