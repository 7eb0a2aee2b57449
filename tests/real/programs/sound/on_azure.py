"""`AzureOpenAI`, with its address in the code. LangChain's embeddings fetch the rule for the lead."""

import math

from langchain_openai import AzureOpenAIEmbeddings
from openai import AzureOpenAI
from shop import RULE, look_up_fee, look_up_order, order_in

AZURE = {"azure_endpoint": "https://shop.openai.azure.com", "api_version": "2024-10-21"}
client = AzureOpenAI(**AZURE)
embeddings = AzureOpenAIEmbeddings(model="text-embedding-3-small", check_embedding_ctx_length=False, **AZURE)


def ask(prompt, text):
    messages = [{"role": "system", "content": prompt}, {"role": "user", "content": text}]
    return client.chat.completions.create(model="gpt-4.1-mini", messages=messages).choices[0].message.content


def nearest(question, texts):
    wanted, *vectors = embeddings.embed_documents([question, *texts])
    return min(zip(texts, vectors, strict=True), key=lambda each: math.dist(wanted, each[1]))[0]


def answer(question):
    order = order_in(question)
    price = ask("You are the order clerk.", f"{question}\n{look_up_order(order)}")
    fee = ask("You are the policy clerk.", f"{question}\n{look_up_fee(order)}")
    rule = nearest(question, [RULE])
    return ask(f"You are the lead. {rule}", f"{question}\n{price}\n{fee}")
