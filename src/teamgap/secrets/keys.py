"""Where keys come from, and how they are kept out of everything that is stored or shown.

Each secret is hidden behind a placeholder of its own. So two texts are equal with their secrets hidden only if they
are equal with them, and a program can be given back what was hidden.
"""

import io
import json
import os
import re
import threading
from collections.abc import Callable, Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from string import ascii_lowercase
from typing import Any

from teamgap.core.errors import InputError
from teamgap.core.text import replace_unsendable
from teamgap.datasets.text import read_text
from teamgap.secrets.credentials import SHORTEST_KEY, Secret, looks_like_a_key, looks_random, secrets_in, spellings

PLACEHOLDER = re.compile(r"\[hidden:[a-z]{8}\]")
_HIDDEN = "[hidden]"
_TOO_LONG_TO_GUESS = 20
_URL_LOGIN = re.compile(r"(?<=://)[^/\s]{1,500}@")
# A program may read secrets from files of its own, which we never see. These say by their form what they are.
_URL_PASSWORD = re.compile(r"://([^\s:/@\"\\]{0,100}):([^\s/@\"\\\[\]{}<>]{1,200})@([\w.-]*)")
_KEY_FORMS = [
    re.compile(rf"{prefix}(?:(?<![^\W_]{prefix})|(?<=\\[nrt]{prefix}))[\w-]{{20,}}", re.ASCII)
    for prefix in ("sk-", "sk_live_", "gsk_", "xai-", "hf_", "AIza", "ghp_", "github_pat_", "xox[bp]-")
]
_ENDS_IN_A_LABEL = re.compile(r"""(?:pass(?:word|wd)?|pwd|secret)[\\"']*(?: is:? | ?[=:] ?)[\\"']*$""", re.IGNORECASE)
_ENDS_IN_A_USER = re.compile(r"[\w/]:$")


class _Secrets:
    """All that this process hides. Its tables are replaced, not changed, since other threads read them."""

    def __init__(self) -> None:
        self.keys: dict[str, str] = {}
        """The placeholder for each spelling of each key, the longest spelling first."""
        self.words: dict[str, str] = {}
        """The same for passwords such as `postgres`, which are secret only where a text calls them passwords."""
        self.in_errors: frozenset[str] = frozenset()
        self.restorable: dict[str, str] = {}
        """What each placeholder stands for."""
        self.files: dict[Path, dict[str, str]] = {}
        """The variables of each `.env` file that was read."""
        self._families: dict[str, dict[str, str]] = {}
        self._taken: set[str] = set()
        self._lock = threading.Lock()

    def add(self, found: Secret, origin: str = "") -> None:
        secret = found.value
        with self._lock:
            if secret in self._families:
                return
            # A short password could be guessed from its hash, so it is named after where it came from.
            is_long = len(secret) >= _TOO_LONG_TO_GUESS
            name = secret if is_long else origin
            while name in self._taken:
                name += "+"
            self._taken.add(name)
            new = [(place, each) for place, each in enumerate(spellings(secret)) if each not in self._families]
            family = {_placeholder(f"{place} {name}"): each for place, each in new}
            self._families |= dict.fromkeys(family.values(), family)
            added = {each: placeholder for placeholder, each in family.items()}
            if found.is_ordinary:
                self.words = _longest_first(self.words | added)
            else:
                self.keys = _longest_first(self.keys | added)
            if is_long:
                self.restorable.update(family)

    def add_token(self, token: str) -> None:
        with self._lock:
            self._families[token] = {}
            self.keys = _longest_first(self.keys | {token: _HIDDEN})

    def meet(self, spelling: str) -> None:
        """Anyone can work out a short secret's placeholder, so it is restored only once a text has held the secret."""
        self.restorable.update(self._families[spelling])


_secrets = _Secrets()


def load_keys() -> None:
    """Read `.env` in the working directory. The environment wins over it."""
    file = Path(".env")
    if file.is_file() and file.stat().st_size > 4:
        from dotenv import load_dotenv

        load_dotenv(stream=io.StringIO(read_text(file)))
    keep_keys_in(os.environ)
    keep_keys_in_file(file)


def keep_keys_near(folder: Path) -> None:
    """Hide the secrets of the environment, and of the `.env` files that a program in this folder may load."""
    keep_keys_in(os.environ)
    variants = [file for file in sorted(folder.glob(".env.*")) if file.suffix not in (".example", ".sample")]
    for file in (folder / ".env", *variants, *(above / ".env" for above in folder.parents)):
        with suppress(OSError, InputError):
            keep_keys_in_file(file)


def keep_keys_in_file(file: Path) -> None:
    """Hide the secrets in a `.env` file that a user's program may read for itself."""
    settings = settings_in(file)
    _secrets.files = _secrets.files | {file.absolute(): settings}
    keep_keys_in(settings)


def known_settings() -> list[Mapping[str, str]]:
    """Return the environment, and the variables of each `.env` file that a program may have read."""
    return [os.environ, *_secrets.files.values()]


def settings_in(file: Path) -> dict[str, str]:
    """Return the variables of a `.env` file, if there is one."""
    if not file.is_file() or file.stat().st_size <= 4:
        return {}
    from dotenv import dotenv_values

    values = dotenv_values(stream=io.StringIO(read_text(file)))
    return {name: value for name, value in values.items() if value}


def keep_keys_in(environ: Mapping[str, str]) -> None:
    """Hide, from now on, the secrets in these variables."""
    for name, value in sorted(environ.items()):
        for secret in secrets_in(name, value):
            _secrets.add(secret, name)


def key_in(variable: str) -> str:
    """Return the key in an environment variable, and hide it from then on."""
    key = os.environ.get(variable, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"{variable} holds a line break or a character that no key has; copy the key again")
    return keep_secret(key)


def keep_secret(value: str) -> str:
    """Hide a value from error messages and, if it looks like a key, from all other text too. Return it."""
    value = value.strip()
    if looks_like_a_key(value):
        _secrets.add(Secret(value))
    elif len(value) >= SHORTEST_KEY:
        _secrets.in_errors |= {value}
    return value


def keep_token(token: str) -> str:
    """Hide a token of our own making, and return it. All share one mark, so that they do not tell requests apart."""
    _secrets.add_token(token)
    return token


def hide_keys(text: str) -> str:
    """Return a text, which may be JSON, with a placeholder for each secret."""
    text = _without_known_keys(text)
    if unknown := _keys_by_form(text):
        for secret, origin in unknown:
            _secrets.add(Secret(secret), origin)
        text = _without_known_keys(text)
    for word, placeholder in _secrets.words.items():
        if word in text:
            text = _without_password(text, word, placeholder)
    return text


def hide_keys_in(data: Any) -> Any:
    """Return JSON data with a placeholder for each secret."""
    return _with_each_text(data, hide_keys)


def restore_keys(text: str) -> str:
    """Undo `hide_keys`. A placeholder that this process does not know stays as it is."""
    return PLACEHOLDER.sub(lambda found: _secrets.restorable.get(found[0], found[0]), text)


def restore_keys_in(data: Any) -> Any:
    """Undo `hide_keys_in`."""
    return _with_each_text(data, restore_keys)


def can_restore(text: str) -> bool:
    """Return whether this process knows all that was hidden in a text."""
    return _HIDDEN not in text and all(each in _secrets.restorable for each in PLACEHOLDER.findall(text))


def restore_keys_in_answer(answer: str) -> str:
    """Undo `hide_keys` in a text that may be JSON, and must then stay so."""
    if not PLACEHOLDER.search(answer):
        return answer
    try:
        json.loads(answer)
    except (ValueError, RecursionError):
        return restore_keys(answer)
    return restore_keys_in_json(answer.encode()).decode()


def restore_keys_in_json(raw: bytes) -> bytes:
    """Undo `hide_keys` in JSON, or in a stream of it."""

    def restored(found: re.Match[bytes]) -> bytes:
        secret = restore_keys(found[0].decode())
        try:
            json.loads(f'"{secret}"')
            return secret.encode()
        except ValueError:  # It was hidden in plain text, which was put into JSON afterwards.
            return json.dumps(secret)[1:-1].encode()

    return re.sub(PLACEHOLDER.pattern.encode(), restored, raw)


def scrub(message: str) -> str:
    """Return an error message without keys or passwords."""
    message = PLACEHOLDER.sub(_HIDDEN, hide_keys(message))
    for secret in _secrets.in_errors:
        message = message.replace(secret, _HIDDEN)
    return replace_unsendable(_URL_LOGIN.sub("", message))


def _with_each_text(data: Any, change: Callable[[str], str]) -> Any:
    if isinstance(data, str):
        return change(data)
    if isinstance(data, list):
        return [_with_each_text(item, change) for item in data]
    if isinstance(data, dict):
        return {_with_each_text(key, change): _with_each_text(item, change) for key, item in data.items()}
    return data


def _without_known_keys(text: str) -> str:
    for key, placeholder in _secrets.keys.items():
        if key in text:
            _secrets.meet(key)
            text = text.replace(key, placeholder)
    return text


def _keys_by_form(text: str) -> list[tuple[str, str]]:
    """Return each secret that a text gives away by its form, with a name for where it came from."""
    keys = [(key, "") for form in _KEY_FORMS for key in form.findall(text) if looks_random(key)]
    for user, password, host in _URL_PASSWORD.findall(text):
        if _is_no_example(password):
            # One byte of its hash tells a login's passwords apart, in whatever order they come, and gives none away.
            keys.append((password, f"{user}@{host} {sha256(password.encode(errors='replace')).digest()[0]}"))
    return keys


def _is_no_example(password: str) -> bool:
    """Manuals write such things as `$DB_PASSWORD` and `mysecretpassword` in a password's place."""
    return looks_like_a_key(password) and any(map(str.isdigit, password)) and not password.startswith("$")


def _without_password(text: str, word: str, placeholder: str) -> str:
    """Hide a word where it stands as a password: after `password=`, or as in `user:word@host`."""

    def hidden(found: re.Match[str]) -> str:
        start, end = found.span()
        before = text[max(0, start - 30) : start]
        is_login = text.startswith("@", end) and _ENDS_IN_A_USER.search(before)
        # A number that JSON holds without quotes must stay JSON.
        is_bare_json = before.rstrip().endswith('":')
        if is_bare_json or not (is_login or _ENDS_IN_A_LABEL.search(before)):
            return word
        _secrets.meet(word)
        return placeholder

    return re.sub(rf"{re.escape(word)}(?![\w-])", hidden, text)


def _placeholder(name: str) -> str:
    """It has no digit, which could pass for an answer's number."""
    digest = sha256(name.encode(errors="replace")).digest()
    return f"[hidden:{''.join(ascii_lowercase[byte % 26] for byte in digest[:8])}]"


def _longest_first(table: dict[str, str]) -> dict[str, str]:
    return dict(sorted(table.items(), key=lambda item: -len(item[0])))
