"""LangGraph: a supervisor that hands off, and sub-agents that run side by side."""

import operator
from typing import Annotated, TypedDict

from bank import MODEL, TOOLS, instructions
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from langgraph.graph import START, StateGraph
from langgraph_supervisor import create_supervisor

model = ChatOpenAI(model=MODEL)
streaming_model = ChatOpenAI(model=MODEL, streaming=True)


def supervisor(question):
    clerk = create_agent(model, [TOOLS["clerk"]], system_prompt=instructions("clerk"), name="clerk")
    team = create_supervisor([clerk], model=model, prompt=instructions("writer"), supervisor_name="writer")
    return team.compile().invoke({"messages": [("user", question)]})["messages"][-1].content


class State(TypedDict):
    question: str
    reports: Annotated[list[str], operator.add]
    answer: str


def specialist(role):
    async def report(state):
        agent = create_agent(streaming_model, [TOOLS[role]], system_prompt=instructions(role))
        done = await agent.ainvoke({"messages": [("user", state["question"])]})
        return {"reports": [done["messages"][-1].content]}

    return report


async def write(state):
    notes = "\n".join([state["question"], *state["reports"]])
    reply = await streaming_model.ainvoke([("system", instructions("writer")), ("user", notes)])
    return {"answer": reply.content}


async def parallel(question):
    graph = StateGraph(State).add_node("writer", write)
    for role in TOOLS:
        graph.add_node(role, specialist(role)).add_edge(START, role)
    graph.add_edge(list(TOOLS), "writer")
    return (await graph.compile().ainvoke({"question": question}))["answer"]
