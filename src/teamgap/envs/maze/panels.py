"""The maze of one episode, in the report and the viewer."""

from teamgap.core.grades import Grade
from teamgap.core.panels import Board, Panel
from teamgap.envs.maze.claims import views_by_seat
from teamgap.envs.maze.grading import MazeGame
from teamgap.envs.maze.grid import GOAL, HIDDEN, OPEN, START, WALL, Grid


def episode_panels(game: MazeGame, grade: Grade) -> list[Panel]:
    maze = game.instance
    steps = sum(index < len(game.events) for index in grade.detail.get("agreed_at", []))
    route = grade.detail.get("route", [])
    fault = grade.detail.get("fault") if steps >= len(route) else None
    legend = {START: "start", GOAL: "goal", OPEN: "open", WALL: "wall", "path": "agreed route"}
    if fault:
        legend["fault"] = "illegal move"
    whole = Board("The maze and the agreed route", maze.grid, WALL, HIDDEN, route[: steps + 1], fault, legend)
    views = [Board(title, view, WALL, HIDDEN, legend={HIDDEN: "hidden"}) for title, view in _named_views(game)]
    return [whole, *views]


def _named_views(game: MazeGame) -> list[tuple[str, Grid]]:
    """Return the partial views that were dealt, each named by who held it."""
    held = views_by_seat(game)
    if not held:
        return [(f"View {number}", view) for number, view in enumerate(game.instance.views)]
    if len(held[0]) > 1:
        holders = "seat 0" if game.seats == 1 else "both seats"
        return [(f"View {number} of {len(held[0])}, held by {holders}", view) for number, view in enumerate(held[0], 1)]
    if held[0] == held[-1]:
        return []
    return [(f"The view of seat {seat}", view) for seat, (view,) in enumerate(held)]
