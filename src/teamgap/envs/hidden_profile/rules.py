"""A private vote, rounds of short turns, and a private vote again. An agent alone votes once."""

from collections.abc import Sequence
from itertools import product

from teamgap.core.schema import by_folded_name, fold
from teamgap.core.table import Rules, Table
from teamgap.core.text import as_text, last_json
from teamgap.envs.hidden_profile.tasks import ProfileSettings, Task

ATTEMPTS = 3
LONGEST_MESSAGE = 1000


def play(table: Table, task: Task, settings: ProfileSettings) -> Rules[None]:
    def shuffled(items: Sequence[str], purpose: str) -> list[str]:
        return table.rng(purpose).sample(items, len(items))

    solo, options = len(table.seats) == 1, shuffled(task.options, "options")
    sheets = [shuffled([*task.shared, fact], f"sheet {seat}") for seat, fact in enumerate(task.hidden)]
    held = table.deal(sheets, shuffled([*task.shared, *task.hidden], "all facts"))
    for seat in table.seats:
        table.note("held", seat=seat, facts=[fact for fact in task.hidden if any(fact in each for each in held[seat])])
        shown = {"description": task.description, "sheets": held[seat], "options": options}
        table.brief(table.prompt("briefing", solo=solo, seat=seat, seats=len(table.seats), **shown), to=[seat])
    if not solo:
        yield from _vote(table, "before", options)
        yield from _talk(table, held, settings)
    yield from _vote(table, "after", options)


def _talk(table: Table, held: Sequence[Sequence[Sequence[str]]], settings: ProfileSettings) -> Rules[None]:
    for seat in table.seats if settings.reveal_first else ():
        # A scripted message opens with a turn for the seat to answer, as any other does.
        table.tell(table.prompt("reveal"), to=[seat])
        facts = dict.fromkeys(fact for sheet in held[seat] for fact in sheet)
        table.say(seat, "\n".join(f"- {fact}" for fact in facts), to=table.others(seat), scripted=True)
    for number, seat in product(range(1, settings.rounds + 1), table.seats):
        table.tell(table.prompt("turn", round=number, longest=LONGEST_MESSAGE), to=[seat])
        message = yield from table.ask(seat)
        table.say(seat, message[:LONGEST_MESSAGE], to=table.others(seat))
        if len(message) > LONGEST_MESSAGE:
            table.note("overlong", seat=seat)


def _vote(table: Table, when: str, options: Sequence[str]) -> Rules[None]:
    votes: list[str | None] = [None for _ in table.seats]
    for attempt in range(ATTEMPTS):
        if waiting := [seat for seat in table.seats if votes[seat] is None]:
            shown = {"before": when == "before", "solo": len(table.seats) == 1, "again": attempt > 0}
            table.tell(table.prompt("vote", options=options, **shown), to=waiting)
            for seat, reply in zip(waiting, (yield from table.ask_all(waiting, step="vote")), strict=True):
                votes[seat] = read_vote(reply, options)
    table.note("votes", when=when, votes=votes)


def read_vote(reply: str, options: Sequence[str]) -> str | None:
    """The option in the reply's JSON, or a reply that is just an option's name. Prose is never guessed from."""
    block, names = last_json(reply, ["vote"]), by_folded_name(options)
    named = as_text(block["vote"]) if block else reply
    return names.get(fold(named)) or names.get(fold(named.strip().strip("*`\"'.")))
