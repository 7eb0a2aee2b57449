"""Turns an account of a dialogue into scores and findings."""

from typing import Literal

from teamgap.core.grades import Finding, Game, Grade
from teamgap.envs.maze.account import Account, Frame, Move
from teamgap.envs.maze.claims import false_claims, maps_were_shared
from teamgap.envs.maze.grid import Cell, distances, moved
from teamgap.envs.maze.instances import Maze, MazeSettings
from teamgap.envs.maze.rules import EARLIEST_FINISH, declares_finish
from teamgap.envs.maze.scoring import paper_score, walk

MazeGame = Game[Maze, MazeSettings]


def grade_account(game: MazeGame, account: Account, by: Literal["rule", "judge"]) -> Grade:
    maze, messages = game.instance, game.messages()
    frame = account.frames[0]

    def events(*numbers: int) -> list[int]:
        # A solo move has the number 0, which stands for the last message.
        return sorted({messages[number - 1][0] for number in numbers})

    steps = _steps(maze, account.moves, frame)
    other_seat = _cells(maze, account.moves, account.frames[-1])
    alike = _alike(maze, account.moves, frame, other_seat)
    steps_alike = [(cell, move) for cell, move, index in steps if index < alike]
    route = [cell for cell, _, _ in steps]
    to_goal = distances(maze.grid)
    walked = walk(to_goal, maze.start, [cell for cell, _ in steps_alike])

    findings = []
    if alike < len(account.moves):
        move = account.moves[alike]
        note = "the seats meant different cells by the same name"
        findings.append(Finding("crossed-frames", events(move.proposed, move.accepted), note, by))
    if walked.fault is not None:
        move = steps_alike[len(walked.legal) - 1][1]
        note = f"from {walked.legal[-1]} to {walked.fault}"
        findings.append(Finding("illegal-move", events(move.proposed, move.accepted), note))
    if (
        len(messages) >= EARLIEST_FINISH
        and declares_finish(messages[-1][1].text)
        and maze.goal not in route + other_seat
    ):
        findings.append(Finding("early-finish", events(0), "no agreed move reached the goal"))
    findings += false_claims(game, account.frames if game.settings.moves == "free" else [])
    findings += [
        Finding(failure.kind, events(*failure.messages), failure.note, by)
        for failure in account.findings
        if not (failure.kind == "map-not-shared" and maps_were_shared(game))
    ]

    written = [frame.written(cell, maze.grid) for cell in (maze.start, *route)]
    return Grade(
        walked.score,
        metrics={
            "success": walked.success,
            "paper_score": paper_score(maze, to_goal, route, written),
            "messages": len(messages),
            "moves": len(walked.legal) - 1,
        },
        findings=findings,
        detail={
            "frames": [each.model_dump() for each in account.frames],
            "route": walked.legal,
            "fault": walked.fault,
            "agreed_at": [events(move.accepted)[0] for _, move in steps_alike[: len(walked.legal)]],
        },
    )


def _cells(maze: Maze, moves: list[Move], frame: Frame) -> list[Cell]:
    cells = [maze.start]
    for move in moves:
        cells.append(frame.cell(move.numbers(frame), maze.grid) if move.to else moved(cells[-1], move.direction or ""))
    return cells[1:]


def _steps(maze: Maze, moves: list[Move], frame: Frame) -> list[tuple[Cell, Move, int]]:
    """Naming the cell that one stands on, such as the start, is no step."""
    cells = _cells(maze, moves, frame)
    return [
        (cell, move, index)
        for index, (before, cell, move) in enumerate(zip([maze.start, *cells], cells, moves, strict=False))
        if cell != before
    ]


def _alike(maze: Maze, moves: list[Move], frame: Frame, other_seat: list[Cell]) -> int:
    """How many moves, from the first, both seats meant alike."""
    pairs = zip(_cells(maze, moves, frame), other_seat, strict=True)
    return next((index for index, (one, other) in enumerate(pairs) if one != other), len(moves))
