"""Cells, moves and distances on a grid of characters."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from random import Random

Cell = tuple[int, int]
Grid = Sequence[str]

START, GOAL, OPEN, WALL, HIDDEN = "@*.#?"
DIRECTIONS: dict[str, Cell] = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}


def find(grid: Grid, symbol: str) -> Cell:
    return divmod("".join(grid).index(symbol), len(grid[0]))


def at(grid: Grid, cell: Cell) -> str:
    """The symbol in a cell. All that lies off the grid is wall."""
    row, column = cell
    return grid[row][column] if 0 <= row < len(grid) and 0 <= column < len(grid[0]) else WALL


def moved(cell: Cell, direction: str) -> Cell:
    down, right = DIRECTIONS[direction]
    return cell[0] + down, cell[1] + right


def direction_of(origin: Cell, target: Cell) -> str:
    return next(direction for direction in DIRECTIONS if moved(origin, direction) == target)


def neighbours(cell: Cell) -> tuple[Cell, Cell, Cell, Cell]:
    row, column = cell
    return (row - 1, column), (row + 1, column), (row, column - 1), (row, column + 1)


def manhattan(a: Cell, b: Cell) -> int:
    return abs(a[0] - b[0]) + abs(a[1] - b[1])


def distances(grid: Grid, blocked: str = WALL) -> dict[Cell, int]:
    """The number of steps to the goal from each cell that can reach it."""
    free = {(r, c) for r, row in enumerate(grid) for c, symbol in enumerate(row) if symbol not in blocked}
    goal = find(grid, GOAL)
    found, queue = {goal: 0}, deque([goal])
    while queue:
        cell = queue.popleft()
        for neighbour in neighbours(cell):
            if neighbour in free and neighbour not in found:
                found[neighbour] = found[cell] + 1
                queue.append(neighbour)
    return found


def best_steps(to_goal: dict[Cell, int], cell: Cell) -> list[Cell]:
    options = [neighbour for neighbour in neighbours(cell) if neighbour in to_goal]
    nearest = min((to_goal[option] for option in options), default=0)
    return [option for option in options if to_goal[option] == nearest]


def random_shortest_route(to_goal: dict[Cell, int], start: Cell, rng: Random) -> list[Cell]:
    route = [start]
    while to_goal[route[-1]]:
        route.append(rng.choice(best_steps(to_goal, route[-1])))
    return route


def grids_in(text: str) -> Iterator[list[str]]:
    """Every whole map that a text draws, with or without spaces between the symbols."""
    for block in re.finditer(r"(?:^[ \t]*[@*.#?][@*.#? \t]*(?:\n|\Z)){2,}", text, re.MULTILINE):
        rows = ["".join(line.split()) for line in block[0].splitlines()]
        if len(set(map(len, rows))) == 1 and block[0].count(START) == block[0].count(GOAL) == 1:
            yield rows


def same_shape(a: Grid, b: Grid) -> bool:
    return (len(a), len(a[0])) == (len(b), len(b[0]))
