"""AutoGen's Swarm: each agent does its part, and chooses who goes on."""

from agency import look_up, pricing
from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.conditions import MaxMessageTermination, TextMentionTermination
from autogen_agentchat.teams import Swarm
from autogen_ext.models.openai import OpenAIChatCompletionClient

CASHIER = "You are the cashier. Give the customer the total, and end with TERMINATE."
client = OpenAIChatCompletionClient(model="gpt-4.1-mini", parallel_tool_calls=False)
toolless = OpenAIChatCompletionClient(model="gpt-4.1-mini")


def agent(item, then, *others):
    return AssistantAgent(
        f"{item}_agent",
        client,
        tools=[look_up(item)],
        handoffs=[then, *others],
        system_message=f"{pricing(item)} Then hand over to {then}. TERMINATE ends the conversation.",
    )


async def answer(question):
    agents = [
        agent("flight", "hotel_agent", "hostel_agent"),
        agent("hotel", "cashier", "flight_agent"),
        agent("hostel", "cashier", "flight_agent"),
        AssistantAgent("cashier", toolless, system_message=CASHIER),
    ]
    team = Swarm(agents, termination_condition=TextMentionTermination("TERMINATE") | MaxMessageTermination(14))
    return (await team.run(task=question)).messages[-1].to_text().replace("TERMINATE", "").strip()
