"""The OpenAI Agents SDK's agents as tools, two deep: a concierge asks a ground lead, who asks two agents."""

from agency import look_up, pricing
from agents import Agent, Runner, function_tool


def agent(name, instructions, tools):
    return Agent(name=name, instructions=instructions, model="gpt-4.1-mini", tools=tools)


def asking(item):
    priced = agent(f"{item}_agent", pricing(item), [function_tool(look_up(item))])
    return priced.as_tool(f"ask_{item}_agent", f"Prices the {item}.")


ground = agent("ground_lead", "You are the ground lead. Have each part priced.", [asking("hotel"), asking("car")])
concierge = agent(
    "concierge",
    "You are the concierge. Have the trip priced, and give the customer the total.",
    [ground.as_tool("ask_ground_lead", "Prices all arrangements on the ground.")],
)


def answer(question):
    return Runner.run_sync(concierge, question).final_output
