"""AutoGen's Magentic-One: an orchestrator with four prompts and no system prompt leads two clerks."""

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.teams import MagenticOneGroupChat
from autogen_ext.models.openai import OpenAIChatCompletionClient
from shop import RULE, look_up_fee, look_up_order


async def answer(question):
    client = OpenAIChatCompletionClient(model="gpt-4.1-mini")
    clerks = [
        AssistantAgent("order_clerk", client, tools=[look_up_order], system_message="You are the order clerk."),
        AssistantAgent("policy_clerk", client, tools=[look_up_fee], system_message="You are the policy clerk."),
    ]
    result = await MagenticOneGroupChat(clerks, client).run(task=f"{question} {RULE}")
    await client.close()
    return result.messages[-1].content
