"""The records of an episode's log. An event is cited by its index in the log."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

USER = "user"
"""The author of a reply that a user wrote for a fork."""
MUTED_AUTHOR = "muted"
"""The author of the neutral reply that stands in for a muted seat's."""
REJECTED = "rejected"
"""The `finish` of a request that the provider turned away. The reply's `reasoning` holds the error."""


@dataclass(frozen=True, slots=True)
class Told:
    """Text from the rules. With `system`, it is the audience's fixed briefing."""

    text: str
    to: tuple[int, ...]
    system: bool = False


@dataclass(frozen=True, slots=True)
class Said:
    """A seat's message to other seats. With `scripted`, the rules wrote it in the seat's name."""

    text: str
    seat: int
    to: tuple[int, ...]
    name: str
    scripted: bool = False


@dataclass(frozen=True, slots=True)
class Tool:
    """A function that a seat is offered."""

    name: str
    about: str
    parameters: dict[str, Any]
    """A JSON Schema of its arguments."""


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A model's request to run a tool."""

    name: str
    arguments: str
    """JSON, as the model wrote it. It may be malformed."""
    id: str = ""
    """The provider's own id."""


@dataclass(frozen=True, slots=True)
class Asked:
    """A question to a seat: a fresh prompt, or with no text, the next turn of its conversation."""

    text: str | None
    seat: int
    step: str
    turn: int
    tools: tuple[Tool, ...] = ()
    after_tools: bool = False
    """It goes on with the seat's last question, now that its tool calls have their results."""
    instructions: str = ""
    """What fixes tell a seat that the rules have not briefed. It is the seat's system message from here on."""


@dataclass(frozen=True, slots=True)
class Reply:
    """A seat's answer. `answers` is the hash of everything that the seat had in front of it."""

    text: str
    seat: int = 0
    answers: str = ""
    author: str = ""
    reasoning: str = ""
    finish: str = "stop"
    """`stop`, `length` (the model ran out of tokens) or `oversize` (cut off on arrival)."""
    usage: dict[str, int] = field(default_factory=dict)
    """Tokens, where reported: `input`, `output`, and of those `cached`, `cache_write`, `reasoning`, `input_audio` and
    so on. Uses of a provider's own tools, such as `web_searches`, are here too."""
    cost: float | None = None
    seconds: float = 0.0
    sent: dict[str, Any] = field(default_factory=dict)
    """The sampling settings that really went to the model."""
    context_lost: bool = False
    """The history grew and the server's count of prompt tokens did not."""
    model: str = ""
    """The model that the provider says answered."""
    at: float = 0.0
    """When the reply arrived, in seconds since 1970."""
    tier: str = ""
    """The service tier that the provider says it billed, unless that is the standard one."""
    altered: dict[str, str] = field(default_factory=dict)
    """For each setting that did not go out as it was asked for, what became of it, such as `was not sent`."""
    tool_calls: tuple[ToolCall, ...] = ()
    replayed: bool = False
    """It was taken from another episode's recording, and nothing was paid for it here."""
    iterations: list[dict[str, Any]] = field(default_factory=list)
    """Where the provider ran models several times for it, each run's `model` and `usage`. `usage` is their sum."""


@dataclass(frozen=True, slots=True)
class Returned:
    """What a tool gave back to the seat that called it. Results come in the order of the calls."""

    text: str
    seat: int
    tool: str


@dataclass(frozen=True, slots=True)
class Noted:
    """A fact that the rules record for graders. No seat sees it."""

    kind: str
    data: dict[str, Any]


Event = Told | Said | Asked | Reply | Returned | Noted


def written_by_user(events: Mapping[int, Event]) -> set[int]:
    """Return the indices of the replies that a user wrote, and of the messages that pass them on."""
    found, authors = set(), {}
    for index, event in events.items():
        if isinstance(event, Reply):
            authors[event.seat] = event.author
        elif not isinstance(event, Said) or event.scripted:
            continue
        if authors.get(event.seat) == USER:
            found.add(index)
    return found


def seen_by(event: Event, seat: int) -> bool:
    """Return whether `seat` wrote or was sent this event."""
    if isinstance(event, Noted):
        return False
    if isinstance(event, Told):
        return seat in event.to
    return event.seat == seat or (isinstance(event, Said) and seat in event.to)


def wording_of(reply: Reply) -> str:
    """Return what a reply says and which tools it calls, without the ids that differ from one call to the next."""
    calls = [f"{call.name}({call.arguments})" for call in reply.tool_calls]
    return "\n".join(filter(None, [reply.text, *calls]))


def is_passed_on(reply: Reply, following: Event | None) -> bool:
    """Return whether the next event is this reply as a message, with nothing of it left over."""
    is_same = isinstance(following, Said) and (following.seat, following.text) == (reply.seat, reply.text)
    return is_same and not reply.tool_calls
