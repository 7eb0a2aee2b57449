"""The certificate authority of one command. Only its workers trust it, and no key of it ever reaches a disk."""

import os
import secrets
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta

import trustme

_VALIDITY = timedelta(days=90)


class Authority:
    def __init__(self) -> None:
        self.name = f"teamgap {secrets.token_hex(8)}"
        self._issuer = trustme.CA(organization_name=self.name)
        self._contexts: dict[str, ssl.SSLContext] = {}

    @property
    def certificate(self) -> bytes:
        return self._issuer.cert_pem.bytes()

    def context_for(self, host: str) -> ssl.SSLContext:
        """Return the context in which to answer as `host`."""
        if host not in self._contexts:
            now = datetime.now(UTC)
            issued = self._issuer.issue_cert(host, not_before=now - timedelta(days=1), not_after=now + _VALIDITY)
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.set_alpn_protocols(["http/1.1"])
            with _piped(issued.cert_chain_pems[0].bytes()) as chain, _piped(issued.private_key_pem.bytes()) as key:
                context.load_cert_chain(chain, key)
            self._contexts[host] = context
        return self._contexts[host]


@contextmanager
def _piped(content: bytes) -> Iterator[str]:
    """Yield a path that holds `content` in memory. Python's `ssl` takes a key only by its path."""
    reading, writing = os.pipe()
    with os.fdopen(writing, "wb") as pipe:
        pipe.write(content)
    try:
        yield f"/dev/fd/{reading}"
    finally:
        os.close(reading)
