"""One step of a trace, reduced to what tells the user's words from the rest."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from teamgap.core.text import as_number
from teamgap.datasets.traces.inputs import Input

Kind = Literal["model", "agent", "tool", "aside", "step", "unknown"]
"""An `aside` is not given the user's words as they are, and passes nothing on as the user: a retriever, a guardrail."""

_NAMES: dict[Kind, tuple[str, ...]] = {
    "model": ("llm", "generation", "chat", "generate_content", "text_completion"),
    "agent": ("agent", "invoke_agent"),
    "tool": ("tool", "execute_tool"),
    "aside": (
        *("retriever", "retrieval", "reranker", "embedding", "embeddings"),
        *("guardrail", "evaluator", "event", "prompt", "create_agent"),
    ),
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Span:
    trace: str
    id: str
    parent: str
    start: float
    kind: Kind
    input: Input
    agent: str = ""
    in_session: bool = False


def kind_named(name: Any) -> Kind:
    """Return the kind that OpenTelemetry, OpenInference or Langfuse means by a name."""
    return next((kind for kind, names in _NAMES.items() if str(name).lower() in names), "step")


def start_time(written: Any) -> float:
    """Return a number that orders the spans of one trace."""
    if (number := as_number(written)) is not None:
        return number
    with suppress(ValueError, OverflowError, OSError):
        return datetime.fromisoformat(str(written)).timestamp()
    return 0.0
