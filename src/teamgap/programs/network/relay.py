"""Passes on a request that is no model call, and its response, as they are. Nothing of either is kept."""

import asyncio

import aiohttp
from aiohttp import web
from yarl import URL

from teamgap.programs.network.incoming import end_to_end
from teamgap.programs.network.links import Link
from teamgap.wire.faults import Fault


async def relay(link: Link, url: URL, request: web.BaseRequest, body: bytes | None) -> web.StreamResponse:
    """`body` is None if it has not been read yet."""
    try:
        if is_websocket(request):
            return await _relay_socket(link, url, request)
        return await _relay_request(link, url, request, body)
    except (aiohttp.ClientError, OSError, ValueError, Fault):
        return broken_off(request)


def broken_off(request: web.BaseRequest) -> web.Response:
    """On its own the program would have had a broken connection too, and no status."""
    if request.transport:
        request.transport.abort()
    return web.Response(status=502)


def is_websocket(request: web.BaseRequest) -> bool:
    return request.headers.get("upgrade", "").lower() == "websocket"


async def _relay_request(link: Link, url: URL, request: web.BaseRequest, body: bytes | None) -> web.StreamResponse:
    sent = request.content if body is None and request.body_exists else body
    untouched = {"auto_decompress": False, "skip_auto_headers": ["accept-encoding"]}
    async with link.send(
        request.method, url, sent, end_to_end(request.headers), from_a_tool=True, **untouched
    ) as theirs:
        ours = web.StreamResponse(status=theirs.status, reason=theirs.reason, headers=end_to_end(theirs.headers))
        await ours.prepare(request)
        async for chunk in theirs.content.iter_any():
            await ours.write(chunk)
    return ours


async def _relay_socket(link: Link, url: URL, request: web.BaseRequest) -> web.StreamResponse:
    headers = {
        name: value
        for name, value in end_to_end(request.headers).items()
        if not name.lower().startswith(("upgrade", "sec-websocket-"))
    }
    protocols = request.headers.get("sec-websocket-protocol", "").replace(",", " ").split()
    connecting = link.session().ws_connect(
        url, headers=headers, protocols=protocols, proxy=link.route.proxy, max_msg_size=0
    )
    try:
        theirs = await connecting
    except aiohttp.WSServerHandshakeError as refusal:
        return web.Response(status=refusal.status)
    ours = web.WebSocketResponse(protocols=[theirs.protocol] if theirs.protocol else [], max_msg_size=0)
    async with theirs:
        await ours.prepare(request)
        await asyncio.gather(_pass_messages(ours, theirs), _pass_messages(theirs, ours))
    return ours


_Socket = web.WebSocketResponse | aiohttp.ClientWebSocketResponse


async def _pass_messages(source: _Socket, target: _Socket) -> None:
    async for message in source:
        if message.type is aiohttp.WSMsgType.TEXT:
            await target.send_str(message.data)
        elif message.type is aiohttp.WSMsgType.BINARY:
            await target.send_bytes(message.data)
    await target.close(code=source.close_code or aiohttp.WSCloseCode.OK)
