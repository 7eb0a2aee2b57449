"""How a maze is played. The maze gives no feedback: the route is read from the dialogue afterwards."""

import re
from itertools import cycle, islice

from teamgap.core.table import Rules, Table
from teamgap.envs.maze import sentences
from teamgap.envs.maze.instances import Maze, MazeSettings

EARLIEST_FINISH = 6

_MARKDOWN = re.compile(r"[*_`#>~]")
_ALONE = re.compile(r"^[^\w\n]*FINISHED[^\w\n?]*$", re.MULTILINE)
_AT_THE_END = re.compile(r"\bFINISHED[^\w?]*\Z")
_A_MENTION = re.compile(
    r"(?:\bnot|n['\u2019]t|\bnever|\bword|"
    r"(?:['\u2019]ll|\b(?:will|to|should|then|can|must|not)) (?:say|write|type|send))"
    r"(?: yet)?\W*\Z",
    re.IGNORECASE,
)


def declares_finish(message: str) -> bool:
    """Whether the completion word stands alone on a line or ends the message, and is no mere mention."""
    if "FINISHED" not in message:
        return False
    text = _MARKDOWN.sub("", message)
    if _ALONE.search(text):
        return True
    end = _AT_THE_END.search(text)
    return end is not None and not _A_MENTION.search(text[: end.start()][-40:])


def play(table: Table, maze: Maze, settings: MazeSettings) -> Rules[None]:
    solo = len(table.seats) == 1
    dealt = table.deal(maze.views, maze.grid)
    table.note("views", held=dealt)
    briefing = table.prompt("briefing", solo=solo, declared=settings.moves == "declared", protocol=settings.protocol)
    table.brief(briefing, to=table.seats)
    for seat, views in enumerate(dealt):
        table.tell(table.prompt("maps", views=views, solo=solo, first=seat == 0), to=[seat])

    if solo:
        table.say(0, (yield from table.ask(0)), to=[])
        table.tell(table.prompt("check"), to=[0])
        table.say(0, (yield from table.ask(0, step="check")), to=[])
        return

    for number, seat in enumerate(islice(cycle(table.seats), settings.message_limit), 1):
        scripted = settings.scripted_opening and number == 1
        message = sentences.opening(dealt[seat][0]) if scripted else (yield from table.ask(seat))
        table.turns += scripted  # A relay counts messages, and this one was not asked for.
        table.say(seat, message, to=table.others(seat), name="partner", scripted=scripted)
        if number >= EARLIEST_FINISH and declares_finish(message):
            return
