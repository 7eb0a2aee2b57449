"""A parcel desk of three agents on a small model. Code puts the records into each clerk's prompt."""

import json
import re
from pathlib import Path

import openai

client = openai.OpenAI()
SHOP = json.loads(Path(__file__).with_name("shop.json").read_text())


def ask(instructions, text):
    messages = [{"role": "system", "content": instructions}, {"role": "user", "content": text}]
    reply = client.chat.completions.create(model="smollm2-1.7b", messages=messages, max_tokens=8, temperature=0.7)
    return reply.choices[0].message.content


def answer(question):
    order = re.search(r"order (\d+)", question)[1]
    page = SHOP[order]
    buyer = ask("You are the order clerk. Reply with a name only.", f"{page['orders']}\nWho placed order {order}?")
    city = ask("You are the address clerk. Reply with a city only.", f"{page['addresses']}\nBuyer: {buyer}")
    return ask("You are the lead. Reply with the city only.", f"The clerk says: {city}")
