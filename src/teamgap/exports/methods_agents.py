"""The sentences of a methods paragraph that say who answered, and what they were sent. None holds an address."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from teamgap.core.events import USER
from teamgap.models.kinds import HUMAN, api_title
from teamgap.models.spec import is_scripted
from teamgap.reporting.provenance import listed
from teamgap.reporting.summary import Summary
from teamgap.store import codec
from teamgap.store.reader import AgentUse, Store
from teamgap.store.traces import stored_requests

_MOST_VALUES = 3
_ROLES = {"player": "The model", "judge": "The judge", "adviser": "The advising model"}


def short_name(store: Store, label: str) -> str:
    """Return an agent's kind and name, and its other options where two agents share those."""
    head, *options = label.split(",")
    if is_scripted(label) or sum(other.partition(",")[0] == head for other in store.metadata.agents) > 1:
        return ",".join([head, *(option for option in options if not option.startswith("url="))])
    return head


def agent_sentences(store: Store, summary: Summary, uses: Sequence[AgentUse]) -> Iterator[str]:
    """Yield a sentence for each agent in each of its roles, and then one for all the scripts."""
    of_programs = _asked_by_programs(store, summary) if any(use.role == "player" for use in uses) else {}
    for author, role in dict.fromkeys((use.author, use.role) for use in uses):
        own, name = [use for use in uses if (use.author, use.role) == (author, role)], short_name(store, author)
        if is_scripted(author):
            continue
        if author == HUMAN:
            yield "A person played at least one seat."
        elif author == USER:
            yield "In some forks, one reply was written by hand."
        elif author.startswith("py:"):
            yield f"The agent {name} is a Python function; teamgap does not see which model it calls, if any."
        elif role == "player" and author in of_programs:
            yield f"{_model(name, own)} was called by the program with {_settings(of_programs[author])}."
        elif ":" in author:
            prompt = ", and a system prompt of our own" if ",system=" in author else ""
            yield f"{_model(name, own)} was sent {_settings([use.sent for use in own])}{prompt}."
        if record := store.metadata.agent_records.get(author):
            yield from (f"Its setting {setting} {fate}." for setting, fate in record.altered.items())
    scripts = list(dict.fromkeys(short_name(store, use.author) for use in uses if is_scripted(use.author)))
    if len(scripts) > 1:
        yield f"The agents {listed(scripts)} are scripts, not language models."
    elif scripts:
        yield f"The agent {scripts[0]} is a script, not a language model."


def _by_format(name: str) -> str:
    """Name a model by the format of its API. A variable can move the address, so a run cannot show who answered."""
    kind, _, model = name.partition(":")
    title = api_title(kind)
    return f"{model} (through the {title} API format)" if title else name


def _model(name: str, uses: Sequence[AgentUse]) -> str:
    served = listed(use.model for use in uses if use.model)
    return f"{_ROLES[uses[0].role]} {_by_format(name)}" + (f", served as {served}," if served else "")


def _asked_by_programs(store: Store, summary: Summary) -> dict[str, list[dict[str, Any]]]:
    """Return, by model, each set of settings that the requests of a user's program held."""
    found: dict[str, dict[str, dict[str, Any]]] = {}
    for result in summary.played:
        for call in stored_requests(store, result.plan):
            if ":" in call.reply.author:
                found.setdefault(call.reply.author, {})[codec.dumps(call.settings)] = dict(call.settings)
    return {author: list(each.values()) for author, each in found.items()}


def _settings(requests: Iterable[Mapping[str, Any]]) -> str:
    """Word the settings of several requests, as in `temperature=0 and seed=1 or 2 (in some calls)`."""
    flat = [dict(_flattened(request)) for request in requests]
    words = []
    for name in dict.fromkeys(name for request in flat for name in request):
        values = list(dict.fromkeys(request[name] for request in flat if name in request))
        word = f"{name}={' or '.join(values)}" if len(values) <= _MOST_VALUES else f"{len(values)} values of {name}"
        words.append(word if all(name in request for request in flat) else f"{word} (in some calls)")
    return listed(words) or "no sampling settings, so that its defaults applied"


def _flattened(settings: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in settings.items():
        if isinstance(value, dict) and "schema" not in name:
            yield from _flattened(value, f"{prefix}{name}.")
        elif isinstance(value, dict):
            yield prefix + name, "(a schema)"
        else:
            yield prefix + name, value if isinstance(value, str) else codec.dumps(value)
