"""Answers the requests that belong to no task: those of a scorer, and of a program that is being imported."""

from aiohttp import web

from teamgap.core.results import Spend
from teamgap.planning.jobs import BudgetSpent
from teamgap.programs.network.incoming import Incoming
from teamgap.programs.proxy.passthrough import pass_through
from teamgap.programs.proxy.responder import is_about_the_request
from teamgap.programs.proxy.stopwatch import Stopwatch
from teamgap.programs.proxy.upstream import Transfer, question_for
from teamgap.programs.proxy.upstreams import Upstreams
from teamgap.secrets.keys import hide_keys
from teamgap.wire.encoding import json_or_text, parse
from teamgap.wire.faults import Fault, classify
from teamgap.wire.format import Format

_LONGEST_STATUS = 300


async def outside_a_task(upstreams: Upstreams, incoming: Incoming) -> web.StreamResponse:
    """Forward a request, and bill it to the run. It is neither recorded nor replayed, so a scorer judges afresh."""
    try:
        if incoming.wire and upstreams.is_budgeted and (transfer := _transfer_of(incoming.wire, incoming)):
            response = await _capped_chat(upstreams, transfer)
        else:
            response = await pass_through(upstreams, incoming, Stopwatch(), upstreams.outside_recorder())
    except (Fault, BudgetSpent) as failure:
        upstreams.fail_outside(failure)
        cause = f"teamgap: {failure}"
        response = web.Response(status=400, body=incoming.wire.error(cause) if incoming.wire else cause.encode())
        return _naming(cause, response)
    if response.status >= 400 and isinstance(response.body, bytes):
        return _naming(classify(response.status, response.headers, json_or_text(response.body)).message, response)
    return response


def _transfer_of(wire: Format, incoming: Incoming) -> Transfer | None:
    """Return None for a body that is no chat's. The provider will say what is wrong with it."""
    try:
        body = wire.body_of(incoming.path, incoming.url.query, dict(parse(incoming.body)))
        return Transfer(wire, incoming, body, wire.read_request(body), body)
    except (ValueError, TypeError):
        return None


async def _capped_chat(upstreams: Upstreams, transfer: Transfer) -> web.Response:
    """Send a chat as a task's is sent. With no cap, the budget would need room for the longest reply of any model."""
    wire, recorder = transfer.wire, upstreams.outside_recorder()
    caller = upstreams.caller(transfer.incoming, transfer.request.model)
    try:
        reply, hold = await recorder.call(caller, question_for(transfer, 0))
    except Fault as fault:
        if not is_about_the_request(transfer, fault):
            raise
    else:
        await recorder.count(Spend.without_a_turn(reply), hold)
    raw = bytes(transfer.raw)
    if transfer.status == 200 and transfer.content_type == wire.stream_type:
        passes = wire.stream_filter(transfer.body)
        raw = passes(wire.as_sent(raw)) + passes(b"")
    return web.Response(status=transfer.status, body=raw, headers=transfer.response_headers)


def _naming(cause: str, response: web.Response) -> web.Response:
    """Put the cause into the status line, which is all that the error of a plain HTTP client shows."""
    printable = "".join(each if " " <= each <= "~" else " " for each in hide_keys(cause)[:_LONGEST_STATUS])
    response.set_status(response.status, printable)
    return response
