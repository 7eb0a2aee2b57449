"""pydantic-ai's agent delegation: a lead asks two agents, each of which may make four requests."""

from agency import look_up, pricing
from pydantic_ai import Agent, UsageLimits

MODEL, LIMITS = "openai-chat:gpt-4.1-mini", UsageLimits(request_limit=4)
flights = Agent(MODEL, name="flight_agent", tools=[look_up("flight")], instructions=pricing("flight"))
hotels = Agent(MODEL, name="hotel_agent", tools=[look_up("hotel")], instructions=pricing("hotel"))
lead = Agent(MODEL, name="lead", instructions="You are the lead. Have each part priced, and give the total.")


@lead.tool_plain
async def ask_flight_agent(request: str) -> str:
    """Have the flight priced."""
    return (await flights.run(request, usage_limits=LIMITS)).output


@lead.tool_plain
async def ask_hotel_agent(request: str) -> str:
    """Have the hotel priced."""
    return (await hotels.run(request, usage_limits=LIMITS)).output


def answer(question):
    return lead.run_sync(question).output
