"""Keeps the keys, cookies and logins of a tool's traffic out of the store.

Each one that is found is hidden from then on, so also where a tool's result carries it to a model.
"""

import re
from base64 import b64decode
from collections.abc import Mapping
from contextlib import suppress
from hashlib import sha256

from teamgap.secrets.credentials import looks_random, names_a_secret
from teamgap.secrets.keys import PLACEHOLDER, hide_keys, keep_keys_in, keep_secret

HIDDEN = "[hidden]"
# A name and its value: in JSON, a form or a query, XML, and a multipart form.
_FIELDS = (
    re.compile(r'"(?P<name>[\w.-]{1,64})"\s*:\s*"(?P<value>(?:\\.|[^"\\])+)"'),
    re.compile(r"(?:^|(?<=[?&#;]))(?P<name>[\w.-]{1,64})=(?P<value>[^&#;\s\"'<>\\]+)"),
    re.compile(r"<(?:\w{1,32}:)?(?P<name>[\w.-]{1,64})(?: [^<>]{0,500})?>(?P<value>[^<]+)</"),
    re.compile(r'name="(?P<name>[\w.-]{1,64})"\r\n\r\n(?P<value>[^\r]+)'),
)
_NUMERIC_PASSWORD = re.compile(r'("(?:password|passcode|pin|otp|cv[vc])"\s*:\s*)\d+', re.IGNORECASE)
_OTHER_SECRETS = re.compile(r"pin|otp|passcode|cv[vc]|(?:client_)?assertion|code_verifier", re.IGNORECASE)
_SECRET_IF_RANDOM = re.compile(r"keys?|code|sid|.*sess(?:ion)?[_-]?(?:id)?", re.IGNORECASE)
_ONLY_SOUNDS_SECRET = re.compile(r"pag(?:e|ination)|next|continuation|cursor|sync|boarding", re.IGNORECASE)
_WEB_TOKEN = re.compile(r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*")
_LOGIN_PATH = re.compile(
    r"[/_.-](?:token|log-?in|sign-?in|o?auth(?:enticate|orize)?|session)s?(?:\.\w+)?/?$", re.IGNORECASE
)
_WORD = re.compile(r"[\w.~+/-]{16,}=*")
_ABOUT_THE_CONTENT = ("content-type", "content-disposition", "etag", "link", "location")


def without_logins(text: str) -> str:
    """Return an address or a body as it may be stored."""
    for token in _WEB_TOKEN.findall(text):
        _keep("token", token)
    for form in _FIELDS:
        text = form.sub(_without_a_secret_value, text)
    return hide_keys(_NUMERIC_PASSWORD.sub(rf'\1"{HIDDEN}"', text))


def storable_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """Return those of a response's headers that cannot let anyone in."""
    return {
        name.lower(): without_logins(value)
        for name, value in headers.items()
        if name.lower() in _ABOUT_THE_CONTENT or not (_is_secret(name, value) or looks_random(value))
    }


def note_headers(headers: Mapping[str, str]) -> None:
    """Hide the secrets in a request's or a response's headers, which a body may repeat."""
    for name, value in headers.items():
        if name.lower() in ("cookie", "set-cookie"):
            for pair in value.split(";")[: 1 if name.lower() == "set-cookie" else None]:
                cookie, _, content = pair.strip().partition("=")
                if looks_random(content) or re.search(r"(?i)sess|sid|auth|token|login", cookie):
                    _keep("cookie", content.strip('"'))
        # AWS's signature is no key, and each request has another.
        elif _is_secret(name, value) and not value.startswith("AWS4-"):
            scheme, _, secret = value.rpartition(" ")
            _keep("key", secret)
            if scheme.lower() == "basic":
                with suppress(ValueError):
                    _keep("password", b64decode(secret).decode().partition(":")[2])


def note_tokens(path: str, response: str) -> None:
    """Hide whatever looks like a token in a login's response, under any name or none."""
    if is_a_login(path):
        for word in filter(looks_random, _WORD.findall(response)):
            keep_secret(word)


def is_a_login(path: str) -> bool:
    return bool(_LOGIN_PATH.search(path))


def _without_a_secret_value(field: re.Match[str]) -> str:
    name, value = field["name"], field["value"]
    is_key_in_a_query = name == "key" and field.re is _FIELDS[1]
    if not value.strip() or PLACEHOLDER.fullmatch(value) or not (is_key_in_a_query or _is_secret(name, value)):
        return field[0]
    _keep(name if names_a_secret(name) else "key", value)
    hidden = hide_keys(value)
    start, end = (place - field.start() for place in field.span("value"))
    return field[0][:start] + (hidden if PLACEHOLDER.fullmatch(hidden) else HIDDEN) + field[0][end:]


def _is_secret(name: str, value: str) -> bool:
    if _SECRET_IF_RANDOM.fullmatch(name):
        return looks_random(value.replace("-", ""))
    return bool(_OTHER_SECRETS.fullmatch(name)) or (names_a_secret(name) and not _ONLY_SOUNDS_SECRET.search(name))


def _keep(name: str, value: str) -> None:
    if "[hidden" in value:
        return
    # A short secret's placeholder follows its name. One byte of its hash tells two apart, and gives neither away.
    keep_keys_in({f"{name} {sha256(value.encode(errors='replace')).digest()[0]}": value})
