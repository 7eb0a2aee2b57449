"""A stand-in for the way to other hosts: a proxy on loopback, behind which any host's name leads to a local server.

    with Internet({"api.openai.com": stand_in.url}) as internet:
        run_the_program(env=internet.environment)

It speaks TLS as each host, with a certificate from an authority of its own, and reaches nothing else.
"""

import asyncio
import http.client
import io
import ssl
import threading
from contextlib import closing, suppress
from pathlib import Path
from urllib.parse import urlsplit

import trustme


class Internet:
    def __init__(self, servers, untrusted=()):
        """The `untrusted` hosts get their certificates from an authority that nobody knows."""
        self.servers, self.untrusted = servers, untrusted
        self.authority, self.stranger = trustme.CA(), trustme.CA()
        self.asked = []
        """The head of each CONNECT."""
        self._received = []

    def __enter__(self):
        self.certificates = Path("internet.pem").absolute()
        self.authority.cert_pem.write_to_path(self.certificates)
        started = threading.Event()
        self._thread = threading.Thread(target=asyncio.run, args=[self._run(started)], daemon=True)
        self._thread.start()
        started.wait()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._end.set)
        self._thread.join()

    @property
    def environment(self):
        """What a user behind a company's proxy has set."""
        trust = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "AWS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS")
        proxies = ("HTTPS_PROXY", "https_proxy")
        return dict.fromkeys(proxies, self.url) | dict.fromkeys(trust, str(self.certificates))

    def take_requests(self):
        """Return the first line, the headers and the body of each request since the last call, as it arrived."""
        requests = []
        for received in self._received:
            stream = io.BytesIO(received)
            received.clear()
            while line := stream.readline():
                headers = http.client.parse_headers(stream)
                requests.append((line.decode().strip(), headers, stream.read(int(headers.get("content-length", 0)))))
        return requests

    async def _run(self, started):
        self._loop, self._end = asyncio.get_running_loop(), asyncio.Event()
        by_name = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        by_name.sni_callback = self._answer_as
        proxy = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        direct = await asyncio.start_server(self._serve_directly, "127.0.0.1", 0, ssl=by_name)
        with closing(proxy), closing(direct):
            self.url = f"http://127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
            self.tls_port = direct.sockets[0].getsockname()[1]
            """Here it answers a client that uses no proxy, as the host that the client names."""
            started.set()
            await self._end.wait()

    def _context_of(self, host):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        (self.stranger if host in self.untrusted else self.authority).issue_cert(host).configure_cert(context)
        return context

    def _answer_as(self, connection, host, _):
        connection.context, connection.named_host = self._context_of(host), host

    async def _serve_directly(self, reader, writer):
        with closing(writer), suppress(OSError, asyncio.CancelledError):
            await self._carry(writer.get_extra_info("ssl_object").named_host, reader, writer)

    async def _serve(self, reader, writer):
        with closing(writer), suppress(OSError, asyncio.IncompleteReadError, asyncio.CancelledError):
            self.asked.append((await reader.readuntil(b"\r\n\r\n")).decode())
            host = self.asked[-1].split()[1].rpartition(":")[0]
            if host not in self.servers:
                writer.write(b"HTTP/1.1 502 No such host\r\n\r\n")
                return
            context = self._context_of(host)
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
            await writer.start_tls(context)
            await self._carry(host, reader, writer)

    async def _carry(self, host, reader, writer):
        theirs, onwards = await asyncio.open_connection("127.0.0.1", urlsplit(self.servers[host]).port)
        self._received.append(received := bytearray())
        await asyncio.gather(_copy(reader, onwards, received), _copy(theirs, writer, bytearray()))


async def _copy(reader, writer, kept):
    with closing(writer), suppress(OSError):
        while chunk := await reader.read(2**16):
            kept += chunk
            writer.write(chunk)
            await writer.drain()
