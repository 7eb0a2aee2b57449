"""AutoGen's RoundRobinGroupChat: a writer drafts a quote, and revises it once unless a critic approves."""

from agency import look_up
from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.conditions import MaxMessageTermination, TextMentionTermination
from autogen_agentchat.teams import RoundRobinGroupChat
from autogen_ext.models.openai import OpenAIChatCompletionClient

client = OpenAIChatCompletionClient(model="gpt-4.1-mini")


async def answer(question):
    writer = AssistantAgent(
        "writer",
        client,
        tools=[look_up("flight"), look_up("hotel")],
        reflect_on_tool_use=True,
        system_message="You are the writer. Look up the rates, quote the trip, and act on feedback.",
    )
    critic = AssistantAgent("critic", client, system_message="You are the critic. Correct the quote, or say APPROVE.")
    ending = TextMentionTermination("APPROVE") | MaxMessageTermination(4)
    result = await RoundRobinGroupChat([writer, critic], termination_condition=ending).run(task=question)
    return next(message for message in reversed(result.messages) if message.source == "writer").to_text()
