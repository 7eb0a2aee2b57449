"""smolagents' managed agents: a manager has four steps in which to ask two agents and answer."""

from agency import pricing, rate_card
from smolagents import OpenAIModel, ToolCallingAgent, tool

model = OpenAIModel(model_id="gpt-4.1-mini")


@tool
def look_up_flight(booking: int) -> str:
    """Look up the rates for a booking's flight.

    Args:
        booking: The booking's number.
    """
    return rate_card("flight", booking)


@tool
def look_up_hotel(booking: int) -> str:
    """Look up the rates for a booking's hotel.

    Args:
        booking: The booking's number.
    """
    return rate_card("hotel", booking)


def agent(name, instructions, tools=(), **more):
    return ToolCallingAgent(
        list(tools), model, name=name, instructions=instructions, max_steps=4, verbosity_level=-1, **more
    )


agents = [
    agent(f"{item}_agent", pricing(item), [look_up], description=f"Prices the {item}.")
    for item, look_up in (("flight", look_up_flight), ("hotel", look_up_hotel))
]
manager = agent("manager", "You are the manager. Have each part priced, and give the total.", managed_agents=agents)


def answer(question):
    return str(manager.run(question))
