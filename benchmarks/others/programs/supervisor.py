"""langgraph-supervisor: a supervisor hands the conversation to each agent, and gets back its last message."""

from agency import look_up, pricing
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langgraph_supervisor import create_supervisor

PROMPT = "You are the supervisor. Have each part of the trip priced, and then give the customer the total."
model = ChatOpenAI(model="gpt-4.1-mini")
agents = [
    create_agent(model, [look_up(item)], name=f"{item}_agent", system_prompt=pricing(item))
    for item in ("flight", "hotel")
]
app = create_supervisor(agents, model=model, prompt=PROMPT).compile()


def answer(question):
    return app.invoke({"messages": [{"role": "user", "content": question}]})["messages"][-1].content
