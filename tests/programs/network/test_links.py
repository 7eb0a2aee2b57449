import asyncio
from contextlib import closing, suppress

import aiohttp
import pytest
from yarl import URL

from teamgap.programs.network.links import Links


async def exchanges(methods, answers):
    """Return the statuses, and what reached a server that hangs up on a connection after so many answers."""
    seen, statuses = [], []

    async def serve(reader, writer):
        with closing(writer), suppress(asyncio.IncompleteReadError):
            for left in range(answers, -1, -1):
                seen.append((await reader.readuntil(b"\r\n\r\n")).split()[0].decode())
                if left:
                    writer.write(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")

    with closing(await asyncio.start_server(serve, "127.0.0.1", 0)) as server:
        url, links = URL(f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/a"), Links()
        for method in methods:
            with suppress(aiohttp.ClientError):
                async with links.to(url).send(method, url, None, {}, from_a_tool=True) as response:
                    statuses.append(response.status)
        await links.close()
    return statuses, seen


@pytest.mark.parametrize("method", ["PUT", "DELETE", "POST"])
def test_a_write_whose_connection_drops_is_not_sent_again(method):
    assert asyncio.run(exchanges([method], answers=0)) == ([], [method])


def test_a_connection_that_went_stale_fails_no_request():
    statuses, seen = asyncio.run(exchanges(["GET", "PUT", "PUT", "POST", "GET"], answers=1))
    assert (statuses, [each for each in seen if each != "GET"]) == ([200] * 5, ["PUT", "PUT", "POST"])
