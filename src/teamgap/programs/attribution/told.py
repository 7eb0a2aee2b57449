"""The name that a request comes with, and how far it can be trusted to stand for one agent."""

from dataclasses import dataclass
from typing import Literal

from teamgap.core.stored_programs.seats import Seat
from teamgap.programs.attribution.handoffs import is_plumbing
from teamgap.programs.attribution.templates import related, template_of


@dataclass(frozen=True, slots=True)
class Told:
    name: str
    source: Literal["program", "agent", "node"]
    """The program's own header; a framework's agent; or a step of a graph, in which any agent may run."""

    def covers_both(self, known: Seat, new: Seat, are_apart: bool) -> bool:
        """Say whether two requests with this name are plainly of two agents.

        They `are_apart` if one episode has both, in separate conversations. Short of that, another prompt may be no
        more than another persona.
        """
        if self.source == "program":
            return False
        old_prompt, new_prompt = template_of(known.prompt), template_of(new.prompt)
        old_tools, new_tools = own_tools(known), own_tools(new)
        if old_tools and new_tools and set(old_tools).isdisjoint(new_tools):
            return self.source == "node" or old_prompt != new_prompt
        if not (are_apart and known.has_system_prompt and new.has_system_prompt):
            return False
        if self.source == "node":
            return old_prompt.role != new_prompt.role or not related(old_prompt, new_prompt)
        # A tool that calls a model of its own accord does so in its agent's name.
        return known.tools != new.tools and not related(old_prompt, new_prompt)


def own_tools(seat: Seat) -> list[str]:
    return [tool for tool in seat.tools if not is_plumbing(tool)]
