"""The small model solves nothing. These tests show that real replies travel, and that bad play is counted."""

import asyncio

import pytest
from support.helpers import ROOT
from support.programs import CLOUDS, episodes, replay_differences, seats_of, write_system

import teamgap
from teamgap.core.rules.table import Question
from teamgap.models.providers.local import Local
from teamgap.models.spec import parse_agent

pytestmark = pytest.mark.real


@pytest.mark.parametrize("kind", ["hf", "ollama"])
def test_the_maze_is_played_and_reported(kind, request, cli):
    agent = f"{request.getfixturevalue(kind)},max_tokens=16"
    done = cli("run", "maze", "-m", agent, "-n", 2, "-c", "team", "--set", "max_messages=3", "--out", "run")
    assert done.status == 0, done.err
    for row in cli("export", "run", "--what", "transcripts").rows:
        assert row["status"] in ("scored", "ungraded") and row["judge_calls"]
        assert len(row["messages"]) == row["calls"] == 3 and any(message["text"] for message in row["messages"])
        assert row["input_tokens"] > 600 and 0 < row["output_tokens"] <= 48 and row["context_lost"] == 0


def test_calls_that_wait_together_are_one_batch_with_the_same_replies(hf, monkeypatch):
    agent, batches = Local(parse_agent(f"{hf},max_tokens=8")), []
    generate = agent._generate
    monkeypatch.setattr(
        agent, "_generate", lambda prompts, room: batches.append(len(prompts)) or generate(prompts, room)
    )
    questions = [Question([{"role": "user", "content": text}]) for text in ("Hi", "Name three colours of the rainbow.")]

    async def together_then_alone():
        return await asyncio.gather(*map(agent, questions)), [await agent(question) for question in questions]

    together, alone = asyncio.run(together_then_alone())
    assert batches == [2, 1, 1]
    assert together == alone


def test_a_model_that_ollama_lacks_is_refused(ollama):
    with pytest.raises(teamgap.TeamgapError, match="ollama pull absent"):
        teamgap.run("maze", models=ollama.replace("smol", "absent"))


@pytest.mark.parametrize(
    ("env", "settings"),
    [
        ("sharing", {"agents": 2, "rounds": 2}),
        ("menu", {"rounds": 1, "dishes": 5}),
        ("menu-semantic", {"rounds": 1, "dishes": 5}),
        ("allocation", {"rounds": 1, "tasks": 2, "agents": 2}),
    ],
)
def test_a_small_game_is_played_to_its_end_and_bad_play_is_scored(ollama, env, settings):
    (row,) = teamgap.run(env, models=f"{ollama},max_tokens=8", conditions="team", n=1, settings=settings).episodes()
    assert row["status"] == "scored" and row["calls"] >= 4 and row["output_tokens"]
    assert row["metrics"]["unreadable_share"] > 0.5


def test_a_hidden_profile_is_played_to_its_end(ollama):
    tasks, settings = ROOT / "examples" / "tasks.yaml", {"rounds": 1}
    run = teamgap.run(
        "hidden-profile", models=f"{ollama},max_tokens=8", conditions="team", n=1, instances=tasks, settings=settings
    )
    (row,) = run.transcripts()
    assert row["status"] == "scored" and len(row["messages"]) == 3 and row["output_tokens"]


def test_ollama_overflows_cleanly_and_goes_on_with_a_larger_window(ollama):
    def play(window):
        agent = f"{ollama},max_tokens=4,num_ctx={window}"
        settings = {"moves": "declared", "max_messages": 2}
        return teamgap.run("maze", models=agent, conditions="team", n=1, settings=settings, out="run").episodes()

    (small,) = play(256)
    assert small["status"] == "overflow" and "num_ctx" in small["problem"]
    assert [row["status"] for row in play(2048)] == ["scored"]


def test_llama_cpp_under_more_load_than_its_context_holds_and_past_it(llama_cpp):
    def statuses(**settings):
        settings = {"moves": "declared", "max_messages": 2, **settings}
        run = teamgap.run("maze", models=f"{llama_cpp},max_tokens=16", conditions="team", n=4, settings=settings)
        return {row["status"] for row in run.episodes()}

    assert statuses(size=14) == {"scored"}
    assert statuses(size=64) == {"overflow"}


def test_a_program_on_the_small_model_is_recorded_and_replayed(llama_cpp, cli, monkeypatch):
    """The model samples, so the writer's request matches only if the researcher's words are replayed exactly."""
    url = llama_cpp.partition("url=")[2]
    monkeypatch.setenv("OPENAI_BASE_URL", url)
    monkeypatch.setenv("OPENAI_API_KEY", "made-up-key")
    capitals = {"France": "Paris", "Japan": "Tokyo"}
    rows = [{"input": f"What is the capital of {land}?", "expected": city} for land, city in capitals.items()]
    system = write_system("on_small_model:answer", rows)
    done = cli("run", system, "-c", "team", "--out", "run", "--concurrency", 1, "--no-report")
    assert done.status == 0, done.err
    for episode in episodes(cli).values():
        assert episode["status"] == "scored" and episode["output_tokens"] > 0
        assert seats_of(episode)[0] == {"researcher": 1, "writer": 1}
    monkeypatch.setenv("OPENAI_BASE_URL", f"{url}/nothing-here")
    assert replay_differences({"team"}) == [None, None]


def test_a_program_on_ollamas_own_client_is_counted_and_replayed(ollama, cli, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", ollama.partition("url=")[2])
    system = write_system("on_ollama:answer", [{"input": "Name the capital of France.", "expected": "Paris"}], CLOUDS)
    done = cli("run", system, "-c", "team", "--out", "run", "--no-report")
    assert done.status == 0, done.err
    (episode,) = episodes(cli).values()
    assert episode["status"] == "scored" and episode["input_tokens"] > 40 and 0 < episode["output_tokens"] <= 24
    assert seats_of(episode)[0] == {"researcher": 1, "writer": 1}
    monkeypatch.setenv("OLLAMA_HOST", f"{ollama.partition('url=')[2]}/nothing-here")
    assert replay_differences({"team"}) == [None]
