"""Keeps the keys, cookies and logins of a tool's traffic out of the store.

Each one that is found is hidden from then on, so also where a tool's result carries it to a model.
"""

import json
import re
from base64 import b64decode
from collections.abc import Callable, Mapping
from contextlib import suppress
from hashlib import sha256
from urllib.parse import quote, unquote

from teamgap.secrets.credentials import looks_random, names_a_secret
from teamgap.secrets.digests import salted_digest
from teamgap.secrets.keys import PLACEHOLDER, hide_keys, keep_keys_in, keep_secret

HIDDEN = "[hidden]"
_ANY_MARK = re.compile(r"\[hidden(?:[:-]\w+)?\]")
_NAME = r"(?P<name>[\w.%\[\]-]{1,64})"
_STRING = r'"(?:\\.|[^"\\])*"'
_IN_A_FORM = re.compile(rf"(?:^|(?<=[?&#;])){_NAME}=(?P<value>[^&#;\s\"'<>\\]+)")
# In JSON a quote after `password:` may end a string, and then only this comes before the next.
_UP_TO_THE_NEXT_STRING = r'\s*[,:}\]](?:[\s,:{}\[\]\d.eE+-]|true|false|null)*"'
# A name and its value: in JSON, a form or a query, GraphQL or an attribute, an element, and a multipart form.
_FIELDS = (
    re.compile(rf'"{_NAME}"\s*:\s*"(?P<value>(?:\\.|[^"\\])+)"'),
    _IN_A_FORM,
    re.compile(
        rf'(?<![\w.-])(?P<name>[\w.-]{{1,64}}) ?[:=] ?"(?!{_UP_TO_THE_NEXT_STRING})(?P<value>(?:\\.|[^"\\\n])+)"'
    ),
    re.compile(r"(?<![\w.-])(?P<name>[\w.-]{1,64}) ?= ?'(?P<value>[^'\"\\\n]+)'"),
    re.compile(r"<(?:\w{1,32}:)?(?P<name>[\w.-]{1,64})(?: [^<>]{0,500})?>(?P<value>[^<]+)</"),
    re.compile(rf'name="{_NAME}"\r\n\r\n(?P<value>[^\r]+)'),
)
_LIST = re.compile(rf'("{_NAME}"\s*:\s*\[)(?P<items>\s*{_STRING}(?:\s*,\s*{_STRING})*)')
_NUMERIC_PASSWORD = re.compile(r'("(?:password|passcode|pin|otp|cv[vc])"\s*:\s*)(\d+)', re.IGNORECASE)
# Unlike a bare `key` or `token`, these never say what is asked for.
_NAMES_A_CREDENTIAL = re.compile(
    r"(?:(?:access|o?auth|id|refresh|security|session|[cx]srf|api|subscription)[_-]?token"
    r"|(?:access|api|auth|subscription)[_-]?key|secret|jwt)$",
    re.IGNORECASE,
)
_SHORTEST_CREDENTIAL, _LONG_SECRET = 16, 20
_OTHER_SECRETS = re.compile(r"pin|otp|passcode|cv[vc]|(?:client_)?assertion|code_verifier", re.IGNORECASE)
_SECRET_IF_RANDOM = re.compile(r"keys?|code|sid|.*sess(?:ion)?[_-]?(?:id)?", re.IGNORECASE)
_ONLY_SOUNDS_SECRET = re.compile(r"pag(?:e|ination)|next|continuation|cursor|sync|boarding", re.IGNORECASE)
_WEB_TOKEN = re.compile(r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*")
_LOGIN_PATH = re.compile(
    r"[/_.-](?:token|log-?in|sign-?in|o?auth(?:enticate|orize)?|session)s?(?:\.\w+)?/?$", re.IGNORECASE
)
_WORD = re.compile(r"[\w.~+/-]{16,}=*")
_ABOUT_THE_CONTENT = ("content-type", "content-disposition", "etag", "link", "location")

_issued: set[str] = set()
"""The placeholders of what logins have handed out."""

_Mark = Callable[[str, str], str]
"""Returns what stands for a secret, given its name and its value."""


def without_logins(text: str) -> str:
    """Return a part of a response as it may be stored."""
    return _storable(text, _restorable_mark)


def storable_body(text: str) -> str:
    """Return a request's body as it may be stored, with marks that tell its hidden values apart."""
    return _storable(text, lambda _, value: distinct_mark(value))


def storable_url(url: str) -> str:
    """The same for its address. A credential there differs from play to play, and does not make it another request."""
    return _storable(url, lambda name, value: HIDDEN if _is_a_credential(name, value) else distinct_mark(value))


def distinct_mark(value: str) -> str:
    """Return what stands for this value and no other. A short secret's placeholder may, in another process."""
    if _ANY_MARK.fullmatch(unquote(value)):
        return unquote(value)
    hidden = hide_keys(value)
    return hidden if len(value) >= _LONG_SECRET and _ANY_MARK.fullmatch(hidden) else f"[hidden-{salted_digest(value)}]"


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
        _issued.update(PLACEHOLDER.findall(without_logins(response)))


def is_a_login(path: str) -> bool:
    return bool(_LOGIN_PATH.search(path))


def _storable(text: str, mark: _Mark) -> str:
    for token in _WEB_TOKEN.findall(text):
        _keep("token", token)
    return hide_keys(_with_marks(text, mark))


def _with_marks(text: str, mark: _Mark) -> str:
    """Return a text with a mark for each value that has a secret's name, also in the texts that it quotes."""

    def marked(name: str, value: str, is_secret: bool = False) -> str:
        if not value.strip() or value == HIDDEN or not (is_secret or _is_secret(name, value)):
            return value
        if not _ANY_MARK.fullmatch(unquote(value)):
            _keep(name if names_a_secret(name) else "key", value)
        return mark(name, value)

    def in_a_field(field: re.Match[str]) -> str:
        name, value, is_in_a_form = unquote(field["name"]), field["value"], field.re is _IN_A_FORM
        new = marked(name, value, is_secret=is_in_a_form and name == "key")
        if new == value and is_in_a_form and (plain := unquote(value)) != value:
            new = value if (inner := _with_marks(plain, mark)) == plain else quote(inner, safe="[]:")
        start, end = (place - field.start() for place in field.span("value"))
        return field[0][:start] + new + field[0][end:]

    def in_a_list(field: re.Match[str]) -> str:
        return field[1] + re.sub(_STRING, lambda item: f'"{marked(field["name"], item[0][1:-1])}"', field["items"])

    def in_a_string(string: re.Match[str]) -> str:
        if "\\" in string[0] or "=" in string[0]:
            with suppress(ValueError):
                plain = json.loads(string[0])
                return string[0] if (inner := _with_marks(plain, mark)) == plain else json.dumps(inner)
        return string[0]

    # A string that is never closed matches too, so that it is read only once.
    text = re.sub(f"{_STRING}?", in_a_string, text)
    for form in _FIELDS:
        text = form.sub(in_a_field, text)
    return _NUMERIC_PASSWORD.sub(lambda field: f'{field[1]}"{mark("pin", field[2])}"', _LIST.sub(in_a_list, text))


def _restorable_mark(_name: str, value: str) -> str:
    hidden = hide_keys(value)
    return hidden if PLACEHOLDER.fullmatch(hidden) else HIDDEN


def _is_a_credential(name: str, value: str) -> bool:
    """A mark is judged only by where it came from, since its length is not that of its value."""
    if _ANY_MARK.fullmatch(plain := unquote(value)):
        return plain in _issued
    is_named_one = len(value) >= _SHORTEST_CREDENTIAL and bool(_NAMES_A_CREDENTIAL.search(name))
    return is_named_one or hide_keys(plain) in _issued


def _is_secret(name: str, value: str) -> bool:
    if "[" in name or "]" in name:
        return any(_is_secret(part, value) for part in re.split(r"[\[\]]+", name))
    if _SECRET_IF_RANDOM.fullmatch(name):
        return looks_random(value.replace("-", ""))
    return bool(_OTHER_SECRETS.fullmatch(name)) or (names_a_secret(name) and not _ONLY_SOUNDS_SECRET.search(name))


def _keep(name: str, value: str) -> None:
    if "[hidden" in value:
        return
    # A short secret's placeholder follows its name. One byte of its hash tells two apart, and gives neither away.
    keep_keys_in({f"{name} {sha256(value.encode(errors='replace')).digest()[0]}": value})
