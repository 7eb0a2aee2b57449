"""AWS signs a request's address, body and time. So one that was edited, or has waited, must be signed again."""

import re
from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta

from yarl import URL

from teamgap.secrets.keys import keep_secret, known_settings
from teamgap.wire.faults import Fault

_SIGNED = re.compile(
    r"AWS4-HMAC-SHA256 Credential=(?P<key_id>[^/]+)/\d+/(?P<region>[^/]+)/(?P<service>[^/]+)/aws4_request,"
    r" ?SignedHeaders=(?P<headers>[^,]+),"
)
# AWS takes a signature for five minutes.
_LIFETIME = timedelta(minutes=4)
_SET_WHEN_SENT = {"host", "content-length"}
_OF_THE_SIGNATURE = ("authorization", "x-amz-date", "x-amz-content-sha256", "x-amz-security-token")
_NO_KEY = (
    "a call to Bedrock must be signed again, and the access key that the program signed with is in neither the "
    "environment, its .env nor an AWS profile; export it, as with `aws configure export-credentials --format env`, "
    "or give the program a Bedrock API key in AWS_BEARER_TOKEN_BEDROCK"
)


def require_botocore() -> None:
    try:
        import botocore  # noqa: F401
    except ImportError:
        raise Fault("stop", "the program calls Bedrock, which needs: pip install 'teamgap[bedrock]'") from None


def with_valid_signature(url: URL, headers: Mapping[str, str], raw: bytes, is_as_written: bool) -> Mapping[str, str]:
    """Return the program's own headers while they hold. Else sign with its very key, since another may be billed."""
    given = {name.lower(): value for name, value in headers.items()}
    signed = _SIGNED.match(given.get("authorization", ""))
    if not signed:
        return headers
    has_its_headers = set(signed["headers"].split(";")) <= given.keys() | _SET_WHEN_SENT
    if is_as_written and has_its_headers and not _has_expired(given.get("x-amz-date", "")):
        return headers
    from botocore.auth import SigV4Auth
    from botocore.awsrequest import AWSRequest
    from botocore.credentials import Credentials

    secret = next((secret for key_id, secret in _key_pairs() if key_id == signed["key_id"] and secret), None)
    if secret is None:
        raise Fault("stop", _NO_KEY)
    kept = {name: value for name, value in headers.items() if name.lower() not in _OF_THE_SIGNATURE}
    request = AWSRequest("POST", str(url), kept, raw)
    credentials = Credentials(signed["key_id"], keep_secret(secret), given.get("x-amz-security-token"))
    SigV4Auth(credentials, signed["service"], signed["region"]).add_auth(request)
    return dict(request.headers.items())


def _has_expired(stamp: str) -> bool:
    try:
        return datetime.now(UTC) - datetime.strptime(stamp, "%Y%m%dT%H%M%S%z") > _LIFETIME
    except ValueError:
        return False


def _key_pairs() -> Iterator[tuple[str | None, str | None]]:
    """Yield the keys that are written down. None is fetched: a role or a login would be issued a new one."""
    for settings in known_settings():
        yield settings.get("AWS_ACCESS_KEY_ID"), settings.get("AWS_SECRET_ACCESS_KEY")
    from botocore.exceptions import ConfigParseError
    from botocore.session import Session

    try:
        profiles = Session().full_config["profiles"]
    except ConfigParseError:
        return
    for profile in profiles.values():
        yield profile.get("aws_access_key_id"), profile.get("aws_secret_access_key")
