"""Knows the traces of OpenAI, OpenTelemetry, Langfuse and LangSmith, whose responses no agent reads."""

import re
import zlib
from collections.abc import Mapping
from contextlib import suppress

from yarl import URL

_PATHS = re.compile(r".*/(?:v1/(?:traces(?:/ingest)?|metrics|logs)|api/public/ingestion|runs/(?:batch|multipart))")
_HOSTS = re.compile(r"(?:.+\.)?(?:api\.openai\.com|langfuse\.com|smith\.langchain\.com)")
# These two may send protobuf or zstd, in which there is no name to look for.
_CLIENTS = re.compile(r"OTel[- ]OTLP[- ]Exporter|^langsmith-", re.IGNORECASE)
_BODIES = re.compile(
    rb'"resource(?:Spans|Metrics|Logs)"\s*:|"object"\s*:\s*"trace(?:\.span)?"|"dotted_order"\s*:'
    rb'|"type"\s*:\s*"(?:trace|span|generation|event|observation|score)-(?:create|update)"'
)
_MOST_UNPACKED_BYTES = 2**20


def may_be_an_export(method: str, url: URL) -> bool:
    return method == "POST" and bool(_PATHS.fullmatch(url.path))


def is_an_exporters(url: URL, headers: Mapping[str, str], body: bytes) -> bool:
    """A tool's own server may have an exporter's path too."""
    if headers.get("content-encoding") == "gzip":
        with suppress(zlib.error):
            body = zlib.decompressobj(16 + zlib.MAX_WBITS).decompress(body, _MOST_UNPACKED_BYTES)
    return bool(
        _HOSTS.fullmatch(url.host or "") or _CLIENTS.search(headers.get("user-agent", "")) or _BODIES.search(body)
    )
