"""The split-map maze of Davidson et al., "The Collaboration Gap" (arXiv 2511.02687)."""

from teamgap.core.conditions import LADDER, Condition
from teamgap.core.environment import Environment
from teamgap.datasets.packaged import templates
from teamgap.envs.maze import grading, panels, reader
from teamgap.envs.maze.finding_notes import FINDING_NOTES
from teamgap.envs.maze.instances import Maze, MazeSettings, generate
from teamgap.envs.maze.judge import judge
from teamgap.envs.maze.outside import load_game
from teamgap.envs.maze.paper import PAPER
from teamgap.envs.maze.reference import REFERENCES
from teamgap.envs.maze.rules import play
from teamgap.envs.maze.scoring import baselines
from teamgap.envs.maze.strategies import STRATEGIES

MAZE = Environment(
    name="maze",
    version=4,
    about="Two agents, each with half of a map, talk their way through a maze.",
    settings=MazeSettings,
    instance=Maze,
    generate=generate,
    play=play,
    grade=reader.grade,
    references=REFERENCES,
    prompts=templates(__name__),
    conditions={
        **LADDER,
        "protocol": Condition(
            "the briefing says to agree a frame and exchange maps first",
            settings={"protocol": True},
            carry="Add to each agent's instructions: before acting, agree on how to name things and check it "
            "on an example. Then send each other everything that you were given, and combine it.",
        ),
        "scripted-opening": Condition(
            "a script writes the first message from that seat's own view",
            settings={"scripted_opening": True},
            carry="Let code write the first agent's first message. It states the notation, gives that agent's "
            "whole view, and asks for the partner's in the same form.",
        ),
    },
    finding_notes=FINDING_NOTES,
    baselines=baselines,
    judge=judge,
    judging=lambda settings: "needed" if settings.moves == "free" else "optional",
    analyses={"strategies": STRATEGIES},
    load_game=load_game,
    answer=grading.answer,
    episode_panels=panels.episode_panels,
    paper=PAPER,
    beside_score=("success", "paper_score", "unreadable_share"),
    exact={"moves": "declared"},
    hasty_reply="FINISHED",
)
