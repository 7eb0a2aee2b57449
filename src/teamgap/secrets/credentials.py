"""Finds the secrets in an environment variable, and lists the ways in which a text may spell one."""

import html
import json
import os
import re
from base64 import b64encode
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote, quote_plus, unquote

SHORTEST_KEY, _LONGER_THAN_A_WORD = 8, 16
_SHORTEST_PASSWORD, _LONG_PASSWORD = 6, 12
_PASSWORD_WORD = re.compile(r"pass|pwd|pw\b", re.IGNORECASE)
_SECRET_WORD = re.compile(
    r".*(?:key|token|secret|password|passwd|passphrase|credential)s?|pass|pwd|pw|pat|auth|authorization|sig|signature"
    r"|cookie|bearer|jwt|webhook"
)
# These make a name that of a setting, as in SORT_KEY, MAX_TOKENS, KEY_VAULT_NAME or TOKEN_FILE.
_SETTING_BEFORE = {"public", "sort", "partition", "cache", "idempotency", "max", "bos", "eos", "pad", "stop"}
_SETTING_AFTER = {"name", "file", "path", "dir", "prefix", "type", "mode", "method", "provider", "model", "encoding"}
_SETTING_AFTER |= {"user", "username", "email", "host", "domain", "region", "algorithm", "scope", "backend", "field"}
_WORD_OF_A_NAME = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_LOGIN = re.compile(r"(?:^|://)([^\s:/@]*)(?::(?!//)(\S+?))?@(?=[^\s@/,]*(?:[\s/,?]|$))")
_FIELD = re.compile(
    r"""(?<![\w-])([\w-]+)["']?\s*[=:]\s*"""
    r"""(?=(?:Bearer|Basic)(?: |%20)([^\s;&,"']+)|"((?:\\.|[^"\\])+)"|'([^']+)'|\{([^}"]+)\}|([^\s;&]+))"""
)
_RANDOM_RUN = re.compile(r"(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z0-9]{16}")
_MOST_NESTED_JSON = 3


class Secret(NamedTuple):
    value: str
    is_ordinary: bool = False
    """A password such as `postgres` or `1234`, which is secret only where a text calls it a password."""


def secrets_in(name: str, value: str) -> Iterator[Secret]:
    """Yield a variable's value if its name says that it is secret, and any password or key within the value."""
    value = value.strip()
    if names_a_secret(name) and not _is_a_path(value):
        is_address = "://" in value and not _PASSWORD_WORD.search(name)
        if not is_address:
            yield from _secrets_named(name, value)
        # It may list several keys, or be an address that is its own key, as a webhook's is.
        yield from map(Secret, filter(looks_random, re.split(r"[/?&=]" if is_address else r"[\s,;]", value)))
    for user, password in _LOGIN.findall(value):
        if password:
            yield from _secrets_named("password", password, unquote(password))
            yield from _secrets_named("key", b64encode(os.fsencode(unquote(f"{user}:{password}"))).decode())
        elif "://" in value and looks_random(user):
            yield Secret(user)
    for field, *forms in _FIELD.findall(value):
        inner = "".join(forms)
        if names_a_secret(field) and not _is_a_path(inner):
            yield from _secrets_named(field, inner, unquote(inner), inner.replace("\\n", "\n").strip())


def _secrets_named(name: str, *values: str) -> Iterator[Secret]:
    """A short key is a dummy or a setting. A short password is still a password."""
    for value in filter(None, values):
        if looks_like_a_key(value):
            yield Secret(value)
        elif _PASSWORD_WORD.search(name):
            has_letters, has_digits = any(map(str.isalpha, value)), any(map(str.isdigit, value))
            is_rare = has_letters and len(value) >= (_SHORTEST_PASSWORD if has_digits else _LONG_PASSWORD)
            yield Secret(value, is_ordinary=not is_rare)


def looks_like_a_key(value: str) -> bool:
    """Return whether a model is unlikely to write this by itself, as it might a word, a number or a date."""
    if len(value) < SHORTEST_KEY or not any(map(str.isalpha, value)):
        return False
    return len(value) >= _LONGER_THAN_A_WORD or bool(re.search(r"\d|[^\w .-]|[a-z][A-Z].*[a-z][A-Z]", value))


def looks_random(value: str) -> bool:
    return bool(_RANDOM_RUN.search(value))


def spellings(secret: str) -> list[str]:
    """Return a secret as it is, and as a URL, HTML, Python or JSON within JSON would write it."""
    if re.fullmatch(r"[\w.-]*", secret, re.ASCII):
        return [secret]
    raw = os.fsencode(secret)
    encoded = [quote(raw, safe=""), quote(raw), quote_plus(raw)]
    encoded += [re.sub("%..", lambda escape: escape[0].lower(), each) for each in encoded]
    found = dict.fromkeys([secret, *encoded, html.escape(secret), repr(secret)[1:-1], secret.replace("'", "\\'")])
    for _ in range(_MOST_NESTED_JSON):
        found |= dict.fromkeys(escaped for each in found for escaped in _in_json(each))
    return list(found)


def _in_json(text: str) -> list[str]:
    """Return a text as the JSON writers of JavaScript, Python, PHP and Go escape it."""
    plain, in_ascii = json.dumps(text, ensure_ascii=False)[1:-1], json.dumps(text)[1:-1]
    return [plain, in_ascii, in_ascii.replace("/", "\\/"), re.sub("[<>&]", lambda c: f"\\u{ord(c[0]):04x}", plain)]


def names_a_secret(name: str) -> bool:
    words = [word.lower() for word in _WORD_OF_A_NAME.findall(name)]
    return any(
        _SECRET_WORD.fullmatch(word)
        and not _SETTING_BEFORE.intersection(words[:place][-1:])
        and not _SETTING_AFTER.intersection(words[place + 1 :][-1:])
        for place, word in enumerate(words)
    )


def _is_a_path(value: str) -> bool:
    """A key in base64 can begin with a slash too."""
    is_spelt_as_one = re.fullmatch(r"(?:~|\.{0,2})/[\w./ -]*", value) and not looks_random(value)
    return bool(is_spelt_as_one) or ("/" in value and os.path.exists(value))  # noqa: PTH110
