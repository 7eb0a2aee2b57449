"""The maze in the report and the viewer."""

from teamgap.core.grades import Grade
from teamgap.core.panels import Board, Panel, Rows
from teamgap.envs.maze.grading import MazeGame
from teamgap.envs.maze.grid import HIDDEN, WALL

# Davidson et al., arXiv 2511.02687 v1: paper_score and success of one model playing with itself.
_PUBLISHED = {
    "gpt-5": (0.99, 0.97),
    "grok-4": (0.92, 0.84),
    "grok-3-mini": (0.90, 0.82),
    "o3": (0.88, 0.66),
    "gpt-5-mini": (0.86, 0.67),
    "claude-opus-4.1": (0.85, 0.72),
    "gemini-2.5-pro": (0.84, 0.74),
    "gemini-2.5-flash": (0.76, 0.64),
    "gpt-4.1": (0.55, 0.23),
    "claude-sonnet-4": (0.48, 0.23),
    "grok-3": (0.41, 0.13),
    "claude-haiku-3.5": (0.41, 0.01),
    "gpt-4.1-mini": (0.39, 0.01),
    "gpt-5-nano": (0.38, 0.05),
    "command-a": (0.38, 0.02),
    "gemini-2.5-flash-lite": (0.36, 0.04),
    "command-r": (0.20, 0.00),
    "command-r7b": (0.16, 0.00),
}


def episode_panels(game: MazeGame, grade: Grade) -> list[Panel]:
    maze = game.instance
    steps = sum(index < len(game.events) for index in grade.detail.get("agreed_at", []))
    route = grade.detail.get("route", [])
    fault = grade.detail.get("fault") if steps >= len(route) else None
    views = [Board(f"View {number}", view, WALL, HIDDEN) for number, view in enumerate(maze.views)]
    return [
        Board("The maze and the agreed route", maze.grid, WALL, HIDDEN, route[: steps + 1], fault),
        *views,
    ]


def run_panels(*_: object) -> list[Panel]:
    note = (
        "Davidson et al., arXiv 2511.02687 v1, on 6 by 6 mazes. These come from other prompts and another "
        "judge. Set them beside paper_score, not score, and expect their patterns, not their decimals."
    )
    rows = [(model, *figures) for model, figures in _PUBLISHED.items()]
    return [Rows("Published pairs, as context", ["model twice", "paper_score", "success"], rows, note, folded=True)]
