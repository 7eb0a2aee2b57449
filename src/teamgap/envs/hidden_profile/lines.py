"""Puts the private votes into words, since they stand in no message."""

from collections.abc import Mapping

from teamgap.core.events import Event, Noted
from teamgap.core.panels import Line


def log_lines(events: Mapping[int, Event]) -> dict[int, Line]:
    lines = {}
    for index, event in events.items():
        if isinstance(event, Noted) and event.kind == "votes":
            votes = (f"seat {seat}: {vote or 'no vote'}" for seat, vote in enumerate(event.data["votes"]))
            heading = "The votes before the talk" if event.data["when"] == "before" else "The final votes"
            lines[index] = Line(heading, "\n".join(votes))
    return lines
