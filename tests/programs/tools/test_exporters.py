import gzip

import pytest
from yarl import URL

from teamgap.programs.tools.exporters import is_an_exporters


@pytest.mark.parametrize(
    ("host", "headers", "body", "is_one"),
    [
        ("api.smith.langchain.com", {}, b"", True),
        ("otel.test", {"user-agent": "OTel-OTLP-Exporter-Python/1.30.0"}, b"\n\0", True),
        ("otel.test", {"content-encoding": "gzip"}, gzip.compress(b'{"resourceLogs": []}', mtime=0), True),
        ("langfuse.test", {}, b'{"batch": [{"type": "trace-create"}]}', True),
        ("shop.test", {"user-agent": "python-httpx"}, b'{"query": "errors"}', False),
    ],
)
def test_an_export_is_known_by_its_host_client_or_body(host, headers, body, is_one):
    assert is_an_exporters(URL(f"https://{host}/v1/logs"), headers, body) == is_one
