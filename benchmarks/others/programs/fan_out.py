"""google-adk's SequentialAgent and ParallelAgent, with 12 agents: a planner, ten that price at once, and a cashier.

Code puts each one's rates into its prompt.
"""

import re

from agency import TRIP, pricing, rate_card
from google.adk.agents import LlmAgent, ParallelAgent, SequentialAgent
from google.adk.models import Gemini
from google.adk.runners import InMemoryRunner
from google.genai import types

model = Gemini(model="gemini-2.5-flash")
pricers = [LlmAgent(name=f"{item}_agent", model=model, instruction=f"{pricing(item)}\n{{{item}}}") for item in TRIP]
steps = [
    LlmAgent(name="planner", model=model, instruction="You are the planner. Brief the agents who price the trip."),
    ParallelAgent(name="pricers", sub_agents=pricers),
    LlmAgent(name="cashier", model=model, instruction="You are the cashier. Give the customer the total."),
]
runner = InMemoryRunner(SequentialAgent(name="agency", sub_agents=steps), app_name="agency")


async def answer(question):
    booking = int(re.search(r"\d{4}", question)[0])
    state = {item: rate_card(item, booking) for item in TRIP}
    session = await runner.session_service.create_session(app_name="agency", user_id="customer", state=state)
    message = types.Content(role="user", parts=[types.Part(text=question)])
    events = [event async for event in runner.run_async(user_id="customer", session_id=session.id, new_message=message)]
    return events[-1].content.parts[0].text
