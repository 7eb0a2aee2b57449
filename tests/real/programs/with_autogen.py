"""AutoGen: two agents that take turns in a group chat."""

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.teams import RoundRobinGroupChat
from autogen_ext.models.openai import OpenAIChatCompletionClient
from bank import DUTIES, clock, instructions, read_ledger

client = OpenAIChatCompletionClient(model="gpt-4.1-mini")


async def answer(question):
    # Its prompt does not say who this agent is.
    unnamed = f"{DUTIES['clerk']} {clock()}"
    clerk = AssistantAgent("clerk", client, tools=[read_ledger], system_message=unnamed, reflect_on_tool_use=True)
    writer = AssistantAgent("writer", client, system_message=instructions("writer"), model_client_stream=True)
    done = await RoundRobinGroupChat([clerk, writer], max_turns=2).run(task=question)
    return done.messages[-1].content
