"""strands, on Bedrock, streamed: an agent whose tools are agents, which run at once in threads."""

from shop import RULE, look_up_fee, look_up_order
from strands import Agent, tool
from strands.models import BedrockModel

model = BedrockModel(model_id="us.anthropic.claude-haiku-4-5-20251001-v1:0", region_name="us-east-1")


def ask(name, prompt, tools, question):
    return str(Agent(model, name=name, system_prompt=prompt, tools=tools, callback_handler=None)(question)).strip()


@tool
def ask_order_clerk(question: str) -> str:
    """Ask what an order cost."""
    return ask("Price Finder", "You are the order clerk.", [tool(look_up_order)], question)


@tool
def ask_policy_clerk(question: str) -> str:
    """Ask for an order's return fee."""
    return ask("Fee Finder", "You are the policy clerk.", [tool(look_up_fee)], question)


def answer(question):
    return ask("Front Desk", f"Answer the customer. {RULE}", [ask_order_clerk, ask_policy_clerk], question)
