"""google-adk, on Gemini: an agent calls two others as tools, at once."""

from google.adk.agents import LlmAgent
from google.adk.runners import InMemoryRunner
from google.adk.tools.agent_tool import AgentTool
from google.genai import types
from shop import RULE, look_up_fee, look_up_order

MODEL = "gemini-2.5-flash"
prices = LlmAgent(name="order_clerk", model=MODEL, instruction="You are the order clerk.", tools=[look_up_order])
fees = LlmAgent(name="policy_clerk", model=MODEL, instruction="You are the policy clerk.", tools=[look_up_fee])
clerks = [AgentTool(prices), AgentTool(fees)]
desk = LlmAgent(name="front_desk", model=MODEL, instruction=f"Answer the customer. {RULE}", tools=clerks)
runner = InMemoryRunner(desk, app_name="shop")


async def answer(question):
    session = await runner.session_service.create_session(app_name="shop", user_id="customer")
    message = types.Content(role="user", parts=[types.Part(text=question)])
    events = [event async for event in runner.run_async(user_id="customer", session_id=session.id, new_message=message)]
    return events[-1].content.parts[0].text
