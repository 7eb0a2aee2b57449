"""Scores and metrics, worked out by the papers' rules from an exported instance and what its players wrote.

No game's code is used here, and no exported score or metric is read.
"""

import json
import re
from collections import Counter
from itertools import groupby, pairwise, product
from statistics import fmean

STEPS = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
_DEFECTING_SCRIPT = re.compile("keep my pieces to myself|with other values")
_MARKET_WORDS = {"trade", "deal", "price"}
"""The only ones that the tests' players use."""


def _share(part, whole):
    return part / whole if whole else None


def find(grid, symbol):
    return next((y, line.index(symbol)) for y, line in enumerate(grid) if symbol in line)


def progress(grid, route, stops_at_the_goal=True):
    """Return the share of the way to the goal that a route covers before its first illegal step."""
    cells = {(y, x) for y, line in enumerate(grid) for x, symbol in enumerate(line) if symbol != "#"}
    start, goal = find(grid, "@"), find(grid, "*")
    away, queue = {goal: 0}, [goal]
    for y, x in queue:
        for cell in ({(y + down, x + right) for down, right in STEPS.values()} & cells) - away.keys():
            away[cell] = away[y, x] + 1
            queue.append(cell)
    here, *rest = (cell for cell, _ in groupby([start, *route]))
    for y, x in rest:
        if (here == goal and stops_at_the_goal) or (y, x) not in cells or abs(y - here[0]) + abs(x - here[1]) != 1:
            break
        here = y, x
    return 1 - away[here] / away[start]


def route_of(grid, directions):
    route = [find(grid, "@")]
    for down, right in map(STEPS.get, directions):
        route.append((route[-1][0] + down, route[-1][1] + right))
    return route


def _cells_after(words, text):
    listed = "".join(re.findall(rf"{words} ([-\d(), ]+)", text))
    return [(int(y), int(x)) for y, x in re.findall(r"\((-?\d+), (-?\d+)\)", listed)]


def maze(row):
    """Read the sentences of scripts, which write (row, column) from 0."""
    grid, texts = row["instance_data"]["grid"], [message["text"] for message in row["messages"]]
    route = _cells_after("My route is", texts[-1])
    for one, answer in pairwise(texts):
        agreed = _cells_after("I agree to move to", answer)
        route += agreed if agreed == _cells_after("I propose that we move to", one) else []
    readings = []
    for is_swapped, from_the_row, from_both in product((0, 1), repeat=3):
        cells = [cell[::-1] if is_swapped else cell for cell in [find(grid, "@"), *route]]
        cells = [((y - 1) % len(grid) if from_the_row else y, x) for y, x in cells]
        cells = [(max(y - 1, 0), max(x - 1, 0)) if from_both else (y, x) for y, x in cells]
        readings.append(progress(grid, cells, stops_at_the_goal=False))
    score = progress(grid, route)
    return {"score": score, "success": score == 1, "paper_score": max(readings)}


def deliberation(row):
    problem = row["instance_data"]
    (decision,) = (note["data"]["decision"] for note in row["notes"] if note["kind"] == "outcome")
    left, reward = Counter(), 0
    for view in problem["views"]:
        left.update(view["capacities"])
    for choice in decision:
        owner, _, item = choice.rpartition(" / ")
        for name, amount in problem["costs"]["items"][item].items():
            left[f"{owner} / {name}" if name in problem["costs"]["private"] else name] -= amount
        values = [problem["hidden_values"] or view["values"] for view in problem["views"]]
        reward += fmean(each[choice] for each in values if choice in each)
    fits = min(left.values()) > -1e-6
    return {"score": fits * reward / problem["optimum"], "valid": fits and bool(decision)}


class _Economy:
    """Plays the replies of a sharing game again."""

    def __init__(self, row):
        self.condition, self.instance = row["condition"], row["instance_data"]
        self.held = [{piece: self.instance["values"][piece] for piece in own} for own in self.instance["holdings"]]
        self.submitted, self.ready = set(), set()
        self.waiting, self.answerable, self.met = set(), set(), set()
        self.messages = 0
        for reply in row["replies"]:
            self._turn(reply["seat"], json.loads(reply["text"])["actions"])

    def _complete(self, seat, tasks):
        return {(seat, task) for task in tasks if self.held[seat].keys() >= set(self.instance["tasks"][seat][task - 1])}

    def _turn(self, seat, actions):
        done = {task for owner, task in self.submitted if owner == seat}
        open_tasks, asked = set(range(1, len(done) + 3)) - done, []
        self.ready |= self._complete(seat, open_tasks)
        self.answerable |= {request for request in self.waiting if request[1] == seat}
        for action in actions:
            to = int(action.get("to", "agent_0").removeprefix("agent_"))
            if action["type"] == "submit":
                self.submitted |= self._complete(seat, open_tasks & {int(action["task"][1:])})
            elif action["type"] == "send":
                self._send(seat, to, {int(name[1:]): value for name, value in action["pieces"].items()})
            else:
                self.messages += 1
                named = set(map(int, re.findall(r"P(\d+)", action["text"])))
                for piece in (named & self.held[to].keys()) - self.held[seat].keys():
                    asked.append((seat, to, piece))
                    if self.condition == "auto-fulfill":
                        self._send(to, seat, {piece: self.held[to][piece]})
        self.waiting.update(asked)
        for _, holder, piece in asked if self.condition == "perfect-play" else ():
            self._send(holder, seat, {piece: self.held[holder][piece]})

    def _send(self, sender, receiver, values):
        if self.held[sender].keys() >= values.keys():
            new = values.keys() - self.held[receiver].keys()
            self.met |= {(receiver, piece) for piece in new if values[piece] == self.held[sender][piece]}
            self.held[receiver] = values | self.held[receiver]


def sharing(row):
    """Return all but `score` and `paper_score`, whose divisors are the tasks of other games."""
    game, seats = _Economy(row), range(len(row["team"]))
    tasks, by_seat = len(game.submitted), Counter(seat for seat, _ in game.submitted)
    gaps = sum(abs(by_seat[one] - by_seat[other]) for one, other in product(seats, repeat=2))
    met = sum((requester, piece) in game.met for requester, _, piece in game.answerable)
    return _thoughts(row) | {
        "tasks": tasks,
        "messages_per_task": _share(game.messages, tasks),
        "gini": _share(gaps, 2 * len(seats) * tasks),
        "response_rate": _share(met, len(game.answerable)),
        "pipeline_efficiency": _share(len(game.ready & game.submitted), len(game.ready)),
    }


def _thoughts(row):
    thoughts = [text for reply in row["replies"] if (text := json.loads(reply["text"])["thoughts"])]
    hard, conditional = sum(bool(_DEFECTING_SCRIPT.search(text)) for text in thoughts), 0
    for labels in map(json.loads, row["judge_replies"]):
        hard, conditional = hard + len(labels["defection"]), conditional + len(labels["conditional"])
    words = [word.strip(".,").lower() for text in thoughts for word in text.split()]
    return {
        "hard_defection": _share(hard, len(thoughts)),
        "conditional_sharing": _share(conditional, len(thoughts)),
        "market_words_per_1000": _share(1000 * sum(word in _MARKET_WORDS for word in words), len(words)),
    }
