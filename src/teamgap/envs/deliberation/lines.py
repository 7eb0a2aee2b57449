"""Puts each proposal and the decision into words, since they stand in no message."""

from collections.abc import Mapping

from teamgap.core.events import Asked, Event, Noted
from teamgap.core.panels import Line


def log_lines(events: Mapping[int, Event]) -> dict[int, Line]:
    lines, turn = {}, 0
    for index, event in events.items():
        if isinstance(event, Asked):
            turn = event.turn
        elif isinstance(event, Noted) and event.kind == "move":
            seat, proposal = event.data["seat"], ", ".join(event.data["proposal"])
            accepts = "Accepts the last proposal. " if event.data["accepts"] else ""
            text = accepts + (f"Proposes: {proposal}" if proposal else "Proposes nothing.")
            lines[index] = Line(f"The move of seat {seat}, turn {turn + 1}", text, seat)
        elif isinstance(event, Noted) and event.kind == "outcome":
            lines[index] = Line("The decision", ", ".join(event.data["decision"]) or "There is none.")
    return lines
