"""Gives each model that a program calls its caller, with a price and a share of the budget."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from uuid import uuid4

from yarl import URL

from teamgap.engine.agent_pool import AgentPool
from teamgap.engine.calls import Caller
from teamgap.engine.recorder import Recorder
from teamgap.models.base import Agent
from teamgap.models.pricing.prices import Price
from teamgap.models.spec import AgentSpec, spec_from
from teamgap.planning.jobs import BudgetSpent
from teamgap.programs.network.incoming import Incoming
from teamgap.programs.network.links import Link, Links
from teamgap.programs.proxy.upstream import Upstream
from teamgap.secrets.urls import public_url
from teamgap.wire.faults import Fault


class Upstreams:
    """The models that a program turns out to call."""

    def __init__(self, agent_pool: AgentPool, prices: Mapping[str, str]) -> None:
        self._agent_pool, self._prices = agent_pool, prices
        self.links = Links()
        self._callers: dict[tuple[URL, str, str, object], Caller] = {}
        self._outside: Recorder | None = None
        self.outside_failure = ""
        """Why a request that belongs to no task got no answer. The program or the scorer may have gone on without."""
        agent_pool.closing.push_async_callback(self.links.close)

    @property
    def is_stopped(self) -> bool:
        return any(caller.endpoint.stopped for caller in self._callers.values())

    @property
    def is_budgeted(self) -> bool:
        return self._agent_pool.options.budget is not None

    def fail_outside(self, failure: Fault | BudgetSpent) -> None:
        """End the command, since a request that belongs to no task got no answer."""
        self.outside_failure = self.outside_failure or str(failure)
        if not self._agent_pool.stops:
            self._agent_pool.halts.append(f"a request on import or by the scorer failed: {failure}")

    def caller(
        self, incoming: Incoming, model: str, kind: Callable[[AgentSpec, Link], Agent] = Upstream, price: str = ""
    ) -> Caller:
        link, provider = self.links.to(incoming.url), incoming.provider.name
        key = (link.origin, provider, model, kind)
        if key not in self._callers:
            # A program may spend while it is imported, before any plan is stored.
            self._agent_pool.open()
            price = price or self._prices.get(model, "")
            spec = self._agent_pool.capped(spec_from(provider, model, {"price": price} if price else {}, ""))
            spec = replace(spec, served_at=public_url(str(incoming.url)))
            caller = self._callers[key] = self._agent_pool.new_caller(kind(spec, link))
            if self._agent_pool.budget and not Price(spec).known:
                caller.endpoint.stopped = (
                    f"--budget needs the price of {model}, which is unknown; in the system file, add "
                    f"prices: {{{model}: INPUT/OUTPUT}}, in dollars for a million tokens"
                )
        return self._callers[key]

    def outside_recorder(self) -> Recorder:
        """Return the log that is billed for the requests which belong to no episode."""
        if self._outside is None:
            self._agent_pool.open()
            store = self._agent_pool.store
            # Each command has its own, since a merge keeps one log of each name.
            log = store.open_log(None, f"outside tasks {uuid4().hex}")
            store.settle(log, "done")
            self._outside = Recorder(store, log, {}, 0, None, lambda _: None)
        return self._outside
