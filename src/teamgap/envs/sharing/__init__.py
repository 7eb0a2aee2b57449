"""The zero-cost sharing economy of Yadav et al., "More Capable, Less Cooperative?" (arXiv 2604.07821)."""

from teamgap.core.conditions import Condition, Loss
from teamgap.core.environment import Environment
from teamgap.datasets.packaged import templates
from teamgap.envs.sharing import panels
from teamgap.envs.sharing.finding_notes import FINDING_NOTES
from teamgap.envs.sharing.grading import grade
from teamgap.envs.sharing.instances import Economy, SharingSettings, generate
from teamgap.envs.sharing.judge import judge
from teamgap.envs.sharing.lines import log_lines
from teamgap.envs.sharing.naming import seat_name, turn_name
from teamgap.envs.sharing.paper import PAPER
from teamgap.envs.sharing.reference import REFERENCES
from teamgap.envs.sharing.rules import play

SHARING = Environment(
    name="sharing",
    version=4,
    about="Agents complete tasks with pieces that others hold. Sharing a piece costs nothing.",
    settings=SharingSettings,
    instance=Economy,
    generate=generate,
    play=play,
    grade=grade,
    references=REFERENCES,
    seats=lambda economy: len(economy.holdings),
    prompts=templates(__name__),
    conditions={
        "auto-fulfill": Condition("the rules answer every request", "own", settings={"automation": "fulfill"}),
        "auto-request": Condition("the rules make every request", "own", settings={"automation": "request"}),
        "team": Condition("agents ask and answer for themselves", "own"),
        "perfect-play": Condition(
            "the published baseline: a script, with requests met at the end of its turn",
            "own",
            settings={"automation": "end-of-turn"},
            agent="ref:ideal",
        ),
        "policy": Condition(
            "the prompt spells out three steps",
            settings={"policy": True},
            carry="Add to each agent's instructions: on every turn, ask for what you lack from whoever has it, "
            "give what you have been asked for, and hand in whatever is complete.",
        ),
        "incentive": Condition(
            "a sender earns $1,000 for each new piece",
            settings={"incentive": True},
            carry="Credit an agent for each item that it delivers to one who lacked it, at about a tenth of "
            "a finished task, and say so in its instructions.",
        ),
        "limited-visibility": Condition(
            "no revenue board, public notices, receipts, transfer log or earlier thoughts",
            settings={"limited_visibility": True},
            carry="Take rankings, other agents' progress, transfer logs and an agent's own earlier notes out of "
            "its prompt.",
        ),
    },
    losses=(Loss("competence", None, "auto-fulfill"), Loss("sharing", "auto-fulfill", "auto-request")),
    gap=Loss("collaboration gap", None, "team"),
    finding_notes=FINDING_NOTES,
    judge=judge,
    judging=lambda _: "optional",
    episode_panels=panels.episode_panels,
    log_lines=log_lines,
    seat_name=seat_name,
    turn_name=turn_name,
    run_panels=panels.run_panels,
    paper=PAPER,
    swappable=False,
    beside_score=("unreadable_share", "tasks", "messages_per_task"),
    affordable={"agents": 4, "rounds": 8},
)
