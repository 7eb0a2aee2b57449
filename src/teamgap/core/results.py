"""One stored episode, summed up."""

from dataclasses import dataclass, field, replace
from typing import Any

from teamgap.core.events import Reply
from teamgap.core.grades import Grade, Status
from teamgap.core.plan import Plan
from teamgap.core.wording import counted, dollars

CONTINUATION = "continuation"
"""The stage of the forks that `blame` plays. They start from episodes picked for losing, so they are in no mean."""
REFERENCE = "reference"
"""The stage of the scripted games that `grade` adds. They test the judges, so they are only in the audit."""


@dataclass(frozen=True, slots=True)
class Spend:
    """What the calls of one log took. The cost is None if that of any call is unknown."""

    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0.0
    seconds: float = 0.0
    cut_off: int = 0
    context_lost: int = 0
    unpriced: int = field(default=0, compare=False)
    """The calls of unknown cost."""
    priced_part: float = field(default=0.0, compare=False)
    """Where there are such calls, what the others cost."""

    @property
    def known_cost(self) -> float:
        return self.priced_part if self.cost is None else self.cost

    @classmethod
    def of(cls, reply: Reply) -> "Spend":
        tokens = reply.usage.get("input", 0), reply.usage.get("output", 0)
        cut_off = reply.finish in ("length", "oversize")
        return cls(1, *tokens, reply.cost, reply.seconds, cut_off, reply.context_lost, int(reply.cost is None))

    @classmethod
    def without_a_turn(cls, bill: Reply) -> "Spend":
        """Return what was billed for something that is no seat's call, such as a failed attempt or embeddings."""
        return replace(cls.of(bill), calls=0, cut_off=0)

    def __add__(self, other: "Spend") -> "Spend":
        return Spend(
            self.calls + other.calls,
            self.input_tokens + other.input_tokens,
            self.output_tokens + other.output_tokens,
            None if self.cost is None or other.cost is None else self.cost + other.cost,
            self.seconds + other.seconds,
            self.cut_off + other.cut_off,
            self.context_lost + other.context_lost,
            self.unpriced + other.unpriced,
            self.known_cost + other.known_cost,
        )


def cost_in_words(spend: Spend) -> str:
    """Word what was spent. Calls of unknown cost are counted beside the sum of the others."""
    if spend.cost is None and spend.known_cost:
        return f"{dollars(spend.known_cost)}, and {counted(spend.unpriced, 'call')} of unknown cost"
    return dollars(spend.cost)


@dataclass(frozen=True, slots=True)
class Result:
    plan: Plan
    status: Status
    grade: Grade = field(default_factory=lambda: Grade(None))
    grader: str = ""
    problem: str = ""
    play: Spend = field(default_factory=Spend)
    judging: Spend = field(default_factory=Spend)
    prefix: Spend = field(default_factory=Spend)
    """In a fork, what the replayed turns took when its parent played them."""
    baselines: dict[str, float] = field(default_factory=dict)
    stage: str = ""
    """The step of a procedure that asked for it, such as `confirmation`. It is empty in a plain run."""

    @property
    def calls(self) -> int:
        """The calls of its play and its grading."""
        return self.play.calls + self.judging.calls

    @property
    def score(self) -> float | None:
        return self.grade.score if self.status == "scored" else None

    def row(self) -> dict[str, Any]:
        """Return the export row."""
        plan = self.plan
        return {
            "id": plan.id,
            "env": plan.env,
            "condition": plan.label,
            "team": list(plan.team),
            "instance": plan.instance,
            "status": self.status,
            "score": self.score,
            "metrics": self.grade.metrics,
            "calls": self.play.calls,
            "cost": self.play.cost,
            "input_tokens": self.play.input_tokens,
            "output_tokens": self.play.output_tokens,
            "seconds": round(self.play.seconds, 3),
            "cut_off": self.play.cut_off,
            "context_lost": self.play.context_lost,
            "judge": self.grader,
            "judge_calls": self.judging.calls,
            "judge_cost": self.judging.cost,
            "findings": [vars(finding) for finding in self.grade.findings],
            "problem": self.problem or None,
            "settings": plan.settings,
            "seed": plan.seed,
            "repeat": plan.repeat,
            "swapped": plan.swapped,
            "parent": plan.parent,
            "cut": plan.cut if plan.parent else None,
            "before": list(plan.before) or None,
            "stage": self.stage or None,
        }
