"""strands' Graph: a pricer's quote goes through an auditor to the mailer."""

from agency import look_up
from openai import AsyncOpenAI
from strands import Agent, tool
from strands.models.openai import OpenAIModel
from strands.multiagent import GraphBuilder

DUTIES = {
    "pricer": "Look up the rates, and quote the trip.",
    "auditor": "Check the quote, and pass on the right total.",
    "mailer": "Write to the customer with the total.",
}
model = OpenAIModel(client=AsyncOpenAI(), model_id="gpt-4.1-mini")
tools = {"pricer": [tool(look_up("flight")), tool(look_up("hotel"))]}


async def answer(question):
    builder = GraphBuilder()
    for name, duty in DUTIES.items():
        prompt = f"You are the {name}. {duty}"
        builder.add_node(
            Agent(model, name=name, system_prompt=prompt, tools=tools.get(name), callback_handler=None), name
        )
    builder.add_edge("pricer", "auditor")
    builder.add_edge("auditor", "mailer")
    builder.set_max_node_executions(len(DUTIES))
    result = await builder.build().invoke_async(question)
    return str(result.results["mailer"].result).strip()
