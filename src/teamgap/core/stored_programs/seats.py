"""What a run keeps of each seat of a user's program."""

from pydantic import BaseModel


class Seat(BaseModel, frozen=True):
    """One agent of a program, as its requests show it."""

    name: str
    prompt: str = ""
    """Its first system prompt, with ids, times and the task masked. Empty for a seat that the user named."""
    tools: tuple[str, ...] = ()
    """The names of its tools, sorted."""
    has_system_prompt: bool = True
    """If it has none, `prompt` is its first message."""
    named: bool = False
    """The system file's `seats` says which requests are its."""
    told: str = ""
    """The name that its requests come with, from the program or its framework."""
    provisional: bool = False
    """No episode with it has ended yet, so its name may still change."""
