"""Stores what a command is about to play: its plans, their instances, and who and what they name."""

import platform
import time
from collections.abc import Sequence
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from typing import Any

from teamgap.core.version import VERSION
from teamgap.planning import resume
from teamgap.planning.jobs import Job
from teamgap.planning.setup import Setup
from teamgap.stats.shape import Shape
from teamgap.store.codec import encode_event
from teamgap.store.folder import write_atomically
from teamgap.store.logs import PLAY
from teamgap.store.metadata import Command
from teamgap.store.writer import LogAppend, NewEpisode, Writer

_PACKAGES = ("pydantic-ai-slim", "genai-prices")


def register(store: Writer, setup: Setup, jobs: Sequence[Job]) -> None:
    """Add the jobs' episodes to the store, with all that a later command needs to go on with them."""
    metadata = _about_agents(store, setup) | _about_environments(store, setup, {job.plan.env for job in jobs})
    study = setup.study
    if study:
        study = study.model_copy(update={"system_prompts": study.system_prompts | setup.cast.system_prompts})
        metadata["study"] = study.model_dump(mode="json", exclude_defaults=True)
    is_new_study = metadata.get("study") != store.metadata.study
    store.add(setup.instances.new, (NewEpisode(job.plan, job.gradings[0][0], job.stage) for job in jobs), metadata)
    setup.instances.new.clear()
    for episode_id, events in setup.outside_logs.items():
        log = store.open_log(episode_id, PLAY)
        store.append(LogAppend(log, list(enumerate(map(encode_event, events)))))
        store.settle(log, "done")
    setup.outside_logs.clear()
    if study and (is_new_study or not (store.folder / "study.yaml").exists()):
        write_atomically(store.folder / "study.yaml", study.to_yaml())


def note_command(store: Writer, name: str) -> None:
    """Store when a command began to spend, and with which software."""
    versions = {"python": platform.python_version(), "teamgap": VERSION}
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    store.update(commands=[*store.metadata.commands, Command(name=name, at=round(time.time()), versions=versions)])


def _about_agents(store: Writer, setup: Setup) -> dict[str, Any]:
    known, cast = store.metadata, setup.cast
    named = [spec for label, spec in cast.specs.items() if label not in cast.recalled]
    shortened = {label for label, spec in cast.specs.items() if spec.needs_naming_again}
    return {
        "agents": known.agents | {label: spec.stored for label, spec in cast.specs.items()},
        "functions": resume.function_digests(store, named),
        "shortened_urls": sorted(shortened.union(known.shortened_urls)),
        "routes": known.routes | resume.routes(cast),
        "default_judge": setup.judges.default or known.default_judge,
    }


def _about_environments(store: Writer, setup: Setup, names: set[str]) -> dict[str, Any]:
    known, envs = store.metadata, [setup.environments[name] for name in sorted(names)]
    return {
        "versions": {env.name: env.version for env in envs} | known.versions,
        "definitions": resume.definitions(store, setup.environments),
        "sources": known.sources | setup.environments.sources,
        "shapes": known.shapes | {env.name: Shape.of(env) for env in envs},
    }
