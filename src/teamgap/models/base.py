"""What every agent is: an async function from what a seat sees to a reply, with no memory of its own."""

from abc import ABC, abstractmethod
from collections.abc import Callable

from teamgap.core.errors import InputError
from teamgap.core.events import Reply
from teamgap.core.rules.table import Question
from teamgap.models.extras import with_extras
from teamgap.models.spec import AgentSpec
from teamgap.secrets.keys import key_in
from teamgap.wire.billing.surcharges import Surcharges
from teamgap.wire.formats import FORMATS


class Agent(ABC):
    """Answers questions for any seat of any episode."""

    def __init__(self, spec: AgentSpec) -> None:
        self.spec = spec
        self.writes_at_length = False
        """A budget's first cap has proved too low for it. Only an agent that can raise its cap sets this."""

    @property
    def most_output_tokens(self) -> int | None:
        """The most tokens that one reply can be billed for, reasoning included. It is known under a budget."""
        return self.spec.output_cap

    def most_output_tokens_for(self, question: Question, fits: Callable[[int], bool]) -> int | None:
        """Return that bound for one question. `fits` tells whether the rest of the budget pays for so many."""
        return self.most_output_tokens

    def surcharges(self, question: Question) -> Surcharges:
        """Return what may add to a question's bill, such as a provider's own tools."""
        fields = with_extras(
            {"model": self.spec.name, "service_tier": self.spec.options.service_tier}, self.spec.extras
        )
        return FORMATS[self.spec.traits.wire].surcharges(fields)

    @property
    def is_capped_by_budget(self) -> bool:
        """Whether its requests carry a cap on their output only because there is a budget."""
        traits = self.spec.traits
        is_sent = not (traits.demands_cap or traits.names_function)
        return self.spec.budgeted and self.spec.options.max_tokens is None and is_sent

    def own_key(self, *variables: str) -> str:
        """Return the key that `key=` names, or else the first that is set in the provider's own variables."""
        key = self.spec.named_key() or next(filter(None, map(key_in, variables)), None)
        if not key:
            model = f"{self.spec.kind}:{self.spec.name}"
            raise InputError(f"{model} needs a key; export {variables[0]} or put it in a .env file")
        return key

    async def prepare(self) -> None:  # noqa: B027
        """Raise InputError if no call could succeed. Spends nothing."""

    @abstractmethod
    async def __call__(self, question: Question) -> Reply:
        """Make one attempt, and raise Fault if it gives no reply."""

    async def close(self) -> None:  # noqa: B027
        """Let go of connections."""


def tools_not_sent(question: Question) -> dict[str, str]:
    """Return the `altered` of a reply from an agent that cannot take tools."""
    if question.tools:
        return {"tools": "was not sent, since this agent cannot take tools"}
    return {}
