"""Checks AWS's Signature Version 4 by its specification, without botocore."""

import hashlib
import hmac
import re
from datetime import UTC, datetime, timedelta
from urllib.parse import quote

from support.standin_wire.common import Refused

KEY_ID, SECRET = "AKIDSTANDIN000000001", "stand/in+secret0123456789abcdefghijklmno"
_AUTHORIZATION = re.compile(r"AWS4-HMAC-SHA256 Credential=([^/]+)/([^,]+), ?SignedHeaders=([^,]+), ?Signature=(\w+)")


def check(raw_path, headers, raw):
    """`headers` have their names in lower case. No path that is served has a query."""
    given = _AUTHORIZATION.fullmatch(headers.get("authorization", ""))
    if not given or given[1] != KEY_ID:
        raise Refused(403, "The security token included in the request is invalid.")
    _, scope, names, signature = given.groups()
    stamp = headers["x-amz-date"]
    if abs(datetime.now(UTC) - datetime.strptime(stamp, "%Y%m%dT%H%M%S%z")) > timedelta(minutes=5):
        raise Refused(403, f"Signature expired: {stamp}")
    lines = "".join(f"{name}:{' '.join(headers.get(name, '').split())}\n" for name in names.split(";"))
    canonical = "\n".join(["POST", quote(raw_path), "", lines, names, hashlib.sha256(raw).hexdigest()])
    text = "\n".join(["AWS4-HMAC-SHA256", stamp, scope, hashlib.sha256(canonical.encode()).hexdigest()])
    key = f"AWS4{SECRET}".encode()
    for step in (*scope.split("/"), text):
        key = hmac.digest(key, step.encode(), "sha256")
    if key.hex() != signature or not scope.endswith("/bedrock/aws4_request"):
        raise Refused(403, "The request signature we calculated does not match the signature you provided.")
