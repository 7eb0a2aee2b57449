"""Finds what to change when a server refuses a call for something that teamgap did. A refusal costs nothing."""

from dataclasses import dataclass, field
from functools import partial

from teamgap.core.events import Reply
from teamgap.wire import fitting
from teamgap.wire.faults import Fault, LastingLimit
from teamgap.wire.fitting import Refit
from teamgap.wire.format import Format
from teamgap.wire.held import HeldState
from teamgap.wire.request import Body
from teamgap.wire.rewriting import Edit, rewritten

_MOST_REFITS = 12


@dataclass
class Fit:
    """What teamgap did that may get one call refused, and the changes made for that. The program's own faults stay."""

    is_swapped: bool = False
    """It goes to another model than the program named."""
    follows_a_change: bool = False
    """A condition has changed this or an earlier call of the episode."""
    held: HeldState = field(default_factory=HeldState)
    refits: list[Refit] = field(default_factory=list)

    def applied(self, body: Body) -> Body:
        for refit in self.refits:
            body = refit.apply(body)
        return body

    @property
    def altered(self) -> dict[str, str]:
        return {refit.setting: refit.change for refit in self.refits if refit.setting}

    @property
    def stops(self) -> list[str]:
        return [stop for refit in self.refits for stop in refit.stops]

    def cut_at_a_stop(self, wire: Format, raw: bytes, reply: Reply) -> bytes:
        """Return a response that ends where the stop sequences, which its model refused, would have ended it."""
        places = [reply.text.index(stop) for stop in self.stops if stop and stop in reply.text]

        def cut(text: str) -> list[Edit]:
            return [(min(places), len(text), "")] if text == reply.text else []

        return rewritten(raw, cut, wire.volatile.pieces) if places else raw


class Fitter:
    """Learns what one model at one server refuses."""

    def __init__(self) -> None:
        self._learnt: dict[str, list[Refit]] = {}
        self._takes_usage_request = False

    def known(self, wire: Format, body: Body, fit: Fit) -> list[Refit]:
        """Return the changes that the same settings needed before."""
        return list(self._learnt.get(_settings_of(wire, body, fit), ())) if self._learnt else []

    def learn(self, wire: Format, body: Body, sent: Body, fit: Fit) -> None:
        """Take in that a request was accepted."""
        self._takes_usage_request |= fitting.for_usage_request(sent, body) is not None
        if fit.refits:
            self._learnt[_settings_of(wire, body, fit)] = [each for each in fit.refits if each.is_about_settings]

    def next_refit(self, wire: Format, body: Body, sent: Body, fit: Fit, fault: Fault) -> Refit | None:
        """Return the change to try after a refusal of `sent`, which is `body` with our cap and earlier changes."""
        if fault.kind not in ("error", "stop") or isinstance(fault, LastingLimit) or len(fit.refits) >= _MOST_REFITS:
            return None
        if fit.held.names_a_replayed_id(fault.message) and fit.held.spelled_out(wire, sent) != sent:
            return Refit("", "", partial(fit.held.spelled_out, wire), is_about_settings=False)
        refit = fitting.for_reasoning(wire, sent, fault) if fit.follows_a_change else None
        if fit.is_swapped or wire.setting("max_tokens", body) is None:
            refit = refit or fitting.for_cap_name(sent, fault)
        if fit.is_swapped:
            refit = refit or fitting.for_setting(sent, fault)
        # Not every server says what it refuses.
        if not self._takes_usage_request or "stream_options" in fault.message:
            refit = refit or fitting.for_usage_request(sent, body)
        return refit


def _settings_of(wire: Format, body: Body, fit: Fit) -> str:
    return repr((wire.name, fit.is_swapped, wire.settings(body), body.get("stream_options")))
