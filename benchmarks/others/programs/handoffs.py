"""The OpenAI Agents SDK's hand-offs: triage gives the customer to one of two desks, which have different rates."""

from agency import look_up
from agents import Agent, Runner, function_tool
from agents.extensions.handoff_prompt import prompt_with_handoff_instructions


def agent(role, duty, **more):
    instructions = prompt_with_handoff_instructions(f"You are the {role}. {duty}")
    return Agent(name=role.replace(" ", "_"), instructions=instructions, model="gpt-4.1-mini", **more)


def desk(role, company):
    tools = [function_tool(look_up(item, company)) for item in ("flight", "hotel")]
    return agent(role, "Look up the rates, and quote the trip.", tools=tools)


desks = [desk("leisure desk", company=False), desk("business desk", company=True)]
triage = agent("triage agent", "Trips for work go to the business desk, and others to leisure.", handoffs=desks)


def answer(question):
    return Runner.run_sync(triage, question).final_output
