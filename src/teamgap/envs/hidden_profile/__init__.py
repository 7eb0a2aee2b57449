"""Hidden profiles, after Li, Naito and Shirado, HiddenBench (arXiv 2505.11556)."""

from teamgap.core.conditions import LADDER, Condition
from teamgap.core.environment import Environment
from teamgap.datasets.packaged import templates
from teamgap.envs.hidden_profile import grading
from teamgap.envs.hidden_profile.finding_notes import FINDING_NOTES
from teamgap.envs.hidden_profile.lines import log_lines
from teamgap.envs.hidden_profile.loading import load
from teamgap.envs.hidden_profile.reference import REFERENCES
from teamgap.envs.hidden_profile.rules import play
from teamgap.envs.hidden_profile.tasks import ProfileSettings, ProfileTask, generate

HIDDEN_PROFILE = Environment(
    name="hidden-profile",
    version=3,
    about="A group picks an option. What all know points to a wrong one, and each holds a fact that the others lack.",
    settings=ProfileSettings,
    instance=ProfileTask,
    generate=generate,
    play=play,
    grade=grading.grade,
    references=REFERENCES,
    seats=lambda task: len(task.hidden),
    prompts=templates(__name__),
    conditions={
        **LADDER,
        "reveal-first": Condition(
            "the rules post each agent's facts before the talk",
            settings={"reveal_first": True},
            carry="Before the discussion starts, let code post all that each agent knows to the shared "
            "transcript. Do not leave it to the agents to tell it.",
        ),
    },
    finding_notes=FINDING_NOTES,
    judge=grading.judge,
    judging=lambda _: "optional",
    load=load,
    answer=grading.answer,
    baselines=lambda task, _: {"a random vote": 1 / len(task.options)},
    episode_panels=grading.episode_panels,
    log_lines=log_lines,
    run_panels=grading.run_panels,
    beside_score=("before", "hidden_spoken_share", "unreadable_share"),
    affordable={"rounds": 5},
)
