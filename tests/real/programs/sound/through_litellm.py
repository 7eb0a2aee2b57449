"""LiteLLM: two clerks at once, on two providers, and then a lead that blocks and streams."""

import asyncio

import litellm
from shop import RULE, look_up_fee, look_up_order, order_in


def chat(prompt, *texts):
    return [{"role": "system", "content": prompt}, {"role": "user", "content": "\n".join(texts)}]


async def answer(question):
    order = order_in(question)
    replies = await asyncio.gather(
        litellm.acompletion("gpt-5.4-mini", chat("You are the order clerk.", question, look_up_order(order))),
        litellm.acompletion("claude-haiku-4-5", chat("You are the policy clerk.", question, look_up_fee(order))),
    )
    reports = [reply.choices[0].message.content for reply in replies]
    stream = litellm.completion("gpt-5.4-mini", chat(f"You are the lead. {RULE}", question, *reports), stream=True)
    return "".join(chunk.choices[0].delta.content or "" for chunk in stream)
