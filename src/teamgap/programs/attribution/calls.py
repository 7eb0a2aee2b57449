"""One recorded call of a program."""

from dataclasses import dataclass

from teamgap.core.events import Reply
from teamgap.core.stored_programs.exchange import Exchange
from teamgap.secrets.keys import hide_keys
from teamgap.wire.formats import FORMATS
from teamgap.wire.request import Item, Request


@dataclass(frozen=True, slots=True)
class Call:
    index: int
    """The index of its reply in the log. Calls are logged as they end, so a call comes after all that it was told."""
    seat: int
    request: Request
    """As the program sent it, with any history that the provider held for it."""
    reply: Reply
    hosted: tuple[Item, ...] = ()
    """The results of the tools that the provider ran for the reply."""


def hosted_results_in(exchange: Exchange, reply: Reply) -> tuple[Item, ...]:
    if exchange.facts["status"] != 200:
        return ()
    return FORMATS[exchange.facts["format"]].hosted_results(hide_keys(exchange.response).encode(), reply)
