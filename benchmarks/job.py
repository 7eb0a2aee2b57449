"""One job in four harnesses: 64 two-seat dialogues of 50 messages, all at once. Prints its CPU seconds.

A warm-up dialogue comes first, so that no harness is charged for its imports.
"""

import asyncio
import sys
import tempfile
import time

DIALOGUES, MESSAGES = 64, 50
BRIEFING = "You and a partner have to get through a maze together. " * 20


def bare(url: str, dialogues: int, _: str) -> None:
    import aiohttp

    async def dialogue(session: aiohttp.ClientSession) -> None:
        chats = [[{"role": "system", "content": BRIEFING}] for _ in range(2)]
        text = "You write first."
        for turn in range(MESSAGES):
            chat = chats[turn % 2]
            chat.append({"role": "user", "content": text})
            async with session.post(f"{url}/chat/completions", json={"model": "stand-in", "messages": chat}) as reply:
                text = (await reply.json())["choices"][0]["message"]["content"]
            chat.append({"role": "assistant", "content": text})

    async def everything() -> None:
        async with aiohttp.ClientSession() as session:
            await asyncio.gather(*(dialogue(session) for _ in range(dialogues)))

    asyncio.run(everything())


def _teamgap(agent: str, dialogues: int, folder: str) -> None:
    import teamgap

    teamgap.run("maze", models=agent, conditions="team", n=dialogues, judge="reader", concurrency=64, out=folder)


def server(url: str, dialogues: int, folder: str) -> None:
    _teamgap(f"server:stand-in,url={url}", dialogues, folder)


def hosted(url: str, dialogues: int, folder: str) -> None:
    _teamgap(f"openai:gpt-4.1-mini,url={url}", dialogues, folder)


def inspect(url: str, dialogues: int, folder: str) -> None:
    from inspect_ai import Task, eval
    from inspect_ai.dataset import Sample
    from inspect_ai.model import ChatMessageSystem, ChatMessageUser, get_model
    from inspect_ai.solver import Generate, Solver, TaskState, solver

    @solver
    def dialogue() -> Solver:
        async def solve(state: TaskState, _: Generate) -> TaskState:
            chats = [[ChatMessageSystem(content=BRIEFING)] for _ in range(2)]
            text = "You write first."
            for turn in range(MESSAGES):
                chat = chats[turn % 2]
                chat.append(ChatMessageUser(content=text))
                output = await get_model().generate(chat)
                chat.append(output.message)
                text = output.completion
            return state

        return solve

    task = Task(dataset=[Sample(input="maze") for _ in range(dialogues)], solver=dialogue())
    model = {"model": "openai/gpt-4.1-mini", "model_base_url": url, "model_args": {"responses_api": False}}
    (log,) = eval(task, **model, log_dir=folder, display="none", max_connections=64, max_samples=64)
    assert log.status == "success", log.error


if __name__ == "__main__":
    harness = {"bare": bare, "server": server, "hosted": hosted, "inspect": inspect}[sys.argv[1]]
    for dialogues in (1, DIALOGUES):
        with tempfile.TemporaryDirectory() as folder:
            started = time.process_time()
            harness(sys.argv[2], dialogues, folder)
            seconds = time.process_time() - started
    print(seconds)
