"""A FastAPI service, which uvicorn runs on uvloop. Its two clerks, strands agents on OpenAI, work at once."""

import asyncio

from fastapi import FastAPI
from pydantic import BaseModel
from shop import RULE, look_up_fee, look_up_order
from strands import Agent, tool
from strands.models.openai import OpenAIModel

app = FastAPI()


class Question(BaseModel):
    input: str


async def ask(name, prompt, text, tools=()):
    model = OpenAIModel(model_id="gpt-5.4-mini")
    agent = Agent(model, name=name, system_prompt=prompt, tools=[tool(each) for each in tools], callback_handler=None)
    return str(await agent.invoke_async(text)).strip()


@app.post("/ask")
async def answer(question: Question):
    reports = await asyncio.gather(
        ask("Price Finder", "You are the order clerk.", question.input, [look_up_order]),
        ask("Fee Finder", "You are the policy clerk.", question.input, [look_up_fee]),
    )
    return {"answer": await ask("Front Desk", f"Answer the customer. {RULE}", "\n".join([question.input, *reports]))}
