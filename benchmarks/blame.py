"""How often `blame` names a planted slip, and at what cost: many searches in memory, a few through the engine."""

import json
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from random import Random
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import teamgap
from benchmarks.harness import HERE, target
from benchmarks.planted import GAME, SLIP
from teamgap.api.blame import DEFAULT_MAX_CONTINUATIONS
from teamgap.stats.workflows.drops import DropTest, search
from teamgap.store.file import FILE
from teamgap.workflows.blame.procedure import FIRST_DRAWS

SEARCHES, GAMES, TASKS, MAZES = 200, 80, 10, 20
Curve = Callable[[Random, int], tuple[list[float], set[int]]]
"""Draws the true expected score at each point of an episode with so many replies, and the replies to blame."""


def with_slips(count: int, drop: float) -> Curve:
    def curve(rng: Random, replies: int) -> tuple[list[float], set[int]]:
        slips, start = set(rng.sample(range(replies), count)), rng.uniform(count * drop, 1)
        return [start - drop * sum(slip < point for slip in slips) for point in range(replies + 1)], slips

    return curve


def noisiest_slip(rng: Random, replies: int) -> tuple[list[float], set[int]]:
    slip = rng.randrange(replies)
    return [0.75 if point <= slip else 0.25 for point in range(replies + 1)], {slip}


def rise_then_slip(rng: Random, replies: int) -> tuple[list[float], set[int]]:
    rise = rng.randrange(replies // 2)
    slip = rng.randrange(rise + replies // 4, replies)
    return [0.8 if rise < point <= slip else 0.3 for point in range(replies + 1)], {slip}


def simulated(name: str, curve: Curve) -> tuple[float, float, float]:
    """Return the shares of searches that name a right reply and a wrong one, and their mean continuations."""
    rng, right, wrong, undecided, used, first, last = Random(name), 0, 0, 0, 0, 0, 0
    for _ in range(SEARCHES):
        replies = rng.randint(24, 50)
        means, slips = curve(rng, replies)
        scores: list[list[float]] = [[] for _ in means]
        scores[0] = [float(rng.random() < means[0]) for _ in range(FIRST_DRAWS)]
        batches = search(scores, DEFAULT_MAX_CONTINUATIONS - FIRST_DRAWS)
        try:
            draws = next(batches)
            while True:
                draws = batches.send([float(rng.random() < means[draw.point]) for draw in draws])
        except StopIteration as end:
            if isinstance(end.value, DropTest):
                right += end.value.reply in slips
                wrong += end.value.reply not in slips
            else:
                undecided += end.value != "no-large-drop"
        used += sum(map(len, scores))
        first += 0 in slips
        last += replies - 1 in slips
    print(
        f"{name}, {SEARCHES} searches: right {right / SEARCHES:.1%}, wrong {wrong / SEARCHES:.1%}, "
        f"too-small {undecided / SEARCHES:.1%}, {used / SEARCHES:.0f} continuations; "
        f"guessing the first message {first / SEARCHES:.1%}, the last {last / SEARCHES:.1%}"
    )
    return right / SEARCHES, wrong / SEARCHES, used / SEARCHES


def in_memory() -> None:
    for name, curve in (("one slip of 0.5", with_slips(1, 0.5)), ("one slip from 0.75 to 0.25", noisiest_slip)):
        right, _, used = simulated(name, curve)
        target(f"{name}, found exactly", right, at_least=0.9)
        target(f"{name}, continuations", used, at_most=100)
    target("no slip, a message named", simulated("no slip", with_slips(0, 0))[1], at_most=0.05)
    target("two slips, one named", simulated("two slips of 0.45", with_slips(2, 0.45))[0], at_least=0.9)
    simulated("a rise, then a slip of 0.5", rise_then_slip)
    simulated("one slip of 0.3", with_slips(1, 0.3))


def blamed(name: str, run: teamgap.Run, episodes: int) -> None:
    """Blame a run's planted episodes, and check what was paid for."""
    size = (run.folder / FILE).stat().st_size
    blames = teamgap.blame(run, worst=episodes, concurrency=2, report=False)
    assert isinstance(blames, teamgap.Run) and not blames.stops
    rows = blames.blames()
    right, used = sum(row["text"] == SLIP for row in rows), fmean(row["continuations"] for row in rows)
    print(f"{name}: {right} of {len(rows)} found exactly, with {used:.0f} continuations on average")
    added = ((run.folder / FILE).stat().st_size - size) / (used * len(rows))
    print(f"{name}: {added / 1000:.0f} kB a continuation, and {size / len(run.episodes()) / 1000:.0f} kB an episode")
    whole = [row for row in rows if sum(len(point["scores"]) for point in row["curve"]) == row["continuations"]]
    extra = [
        row["calls"] - sum((row["replies"] - point["kept"]) * len(point["scores"]) for point in row["curve"])
        for row in whole
    ]
    target(f"{name}, calls paid for prefixes", max(extra), at_most=0)


def in_a_game() -> None:
    with TemporaryDirectory() as folder:
        with patch.dict(os.environ, PLANTING="1"):
            run = teamgap.run(GAME, models="ref:ideal", conditions=["team"], n=2 * GAMES, out=folder, report=False)
        blamed("a game", run, GAMES)


class _StandIn(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        turn, slip_at = request["messages"][-1]["content"].split()[-2:]
        is_slip = turn == slip_at and os.environ.get("PLANTING")
        text = SLIP if is_slip else f"My remark on this step has the number {Random().randrange(1000)}."
        choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
        usage = {"prompt_tokens": 20, "completion_tokens": 5}
        body = json.dumps({"id": "", "model": request["model"], "choices": [choice], "usage": usage}).encode()
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        pass


@contextmanager
def _stand_in() -> Iterator[None]:
    with ThreadingHTTPServer(("127.0.0.1", 0), _StandIn) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/v1"
        with patch.dict(os.environ, OPENAI_BASE_URL=url, OPENAI_API_KEY="made-up"):
            yield
        server.shutdown()


def in_a_system() -> None:
    rng = Random(0)
    sizes = [rng.randint(24, 50) for _ in range(3 * TASKS)]
    tasks = [{"input": f"{size} {rng.randrange(size)}", "expected": "won"} for size in sizes]
    with TemporaryDirectory() as name, _stand_in():
        folder = Path(name)
        (folder / "planted.py").write_text((HERE / "planted.py").read_text())
        (folder / "tasks.jsonl").write_text("".join(json.dumps(task) + "\n" for task in tasks))
        keys = {"system": "py:planted:program", "tasks": "tasks.jsonl", "score": "contains", "tools": "repeatable"}
        (folder / "talk.yaml").write_text(json.dumps(keys))
        with patch.dict(os.environ, PLANTING="1"):
            run = teamgap.run(
                folder / "talk.yaml", conditions=["team"], out=folder / "run", concurrency=2, report=False
            )
        blamed("a system", run, TASKS)


def first_step_into_a_wall(events: Sequence[teamgap.Event]) -> int | None:
    """Return the index of the first reply that agrees to enter a cell which either map shows as a wall."""
    views = next(event for event in events if isinstance(event, teamgap.Noted)).data["held"]
    walls = [
        f"I agree to move to ({row}, {column})."
        for (grid,) in views
        for row, cells in enumerate(grid)
        for column, cell in enumerate(cells)
        if cell == "#"
    ]
    for index, event in enumerate(events):
        if isinstance(event, teamgap.Reply) and any(wall in event.text for wall in walls):
            return index
    return None


def in_the_maze() -> None:
    with TemporaryDirectory() as folder:
        run = teamgap.run("maze", models="ref:ideal,slip=0.3", conditions=["team"], n=150, out=folder, report=False)
        teamgap.blame(run, worst=MAZES, report=False)
        rows = run.blames()
        named = [row for row in rows if row["outcome"] == "found"]
        right = sum(row["event"] == first_step_into_a_wall(run.events(row["id"])) for row in named)
        used = fmean(row["continuations"] for row in rows)
        print(f"the maze: {len(named)} of {len(rows)} named, {right} at the first step into a wall; {used:.0f} each")


def main() -> None:
    for part in (in_memory, in_a_game, in_a_system, in_the_maze):
        part()
        sys.stdout.flush()
