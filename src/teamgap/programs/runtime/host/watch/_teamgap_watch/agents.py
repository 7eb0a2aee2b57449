"""Finds what a framework calls the agent that is running.

Every framework has its agent in a variable while it calls a model, so the nearest one on the stack is the caller. Work
that is handed to another task or to a pool of threads leaves the stack behind, and takes the name along.
"""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from functools import partial
from types import FrameType
from typing import Any, NamedTuple

from .hooks import after_import, around


class Running(NamedTuple):
    name: str = ""
    source: str = "agent"
    """`node` if the name is that of a step in a graph, in which any agent may run."""
    identity: int = 0


def _role(agent: Any) -> str:
    """CrewAI fills a task's inputs into a role such as `{topic} Researcher`, and keeps the original."""
    return re.sub(r"\{\w+\}", "", getattr(agent, "_original_role", None) or agent.role)


def _name(agent: Any) -> Any:
    return agent.name


_AGENT_CLASSES: dict[str, dict[str, Callable[[Any], Any]]] = {
    "agents": {"AgentBase": _name},
    "autogen_agentchat": {
        "BaseChatAgent": _name,
        "MagenticOneOrchestrator": lambda _: "orchestrator",
        "SelectorGroupChatManager": lambda _: "selector",
    },
    "crewai": {"BaseAgent": _role, "LiteAgent": _role},
    "google": {"BaseAgent": _name},
    "pydantic_ai": {"AbstractAgent": _name},
    "smolagents": {"MultiStepAgent": _name},
    "strands": {"Agent": lambda agent: None if agent.name == "Strands Agents" else agent.name},
}
"""For each framework's package, the classes of its agents and how to read a name."""
_VARIABLES = ("self", "agent", "from_agent", "public_agent", "current_agent")
_LANGCHAIN = ("langchain_core", "langgraph")
_NOBODY = Running()
_starter_of_task: ContextVar[Running] = ContextVar("teamgap_agent", default=_NOBODY)


def follow_agents() -> None:
    after_import("asyncio.base_events", lambda module: around(module.BaseEventLoop, "create_task", _create_task))
    after_import("uvloop", lambda module: around(module.Loop, "create_task", _create_task))
    after_import("concurrent.futures.thread", lambda module: around(module.ThreadPoolExecutor, "submit", _submit))


def running_agent() -> Running:
    try:
        return _nearest_agent()
    except Exception:  # A framework that has changed costs its agents their names, and nothing more.
        return _NOBODY


def _nearest_agent() -> Running:
    inherited, agent = _starter_of_task.get(), None
    for frame in _own_frames():
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if frame.f_code is _work_for.__code__:
            inherited = frame.f_locals["starter"]
            break
        if agent is not None:
            if variable := _variable_holding(agent, frame):
                return Running(variable, identity=id(agent))
        elif package in _LANGCHAIN and (in_graph := _in_graph()):
            return in_graph
        elif package in _AGENT_CLASSES:
            agent, name = _agent_in(frame, _AGENT_CLASSES[package])
            if name:
                return Running(str(name), identity=id(agent))
    if agent is None or id(agent) == inherited.identity:
        return inherited
    return _NOBODY


def _own_frames() -> Iterator[FrameType]:
    """Yield the frames of this thread, or of this task. Those under a task are of whoever runs the loop."""
    asyncio = sys.modules.get("asyncio")
    task = asyncio.current_task() if asyncio and asyncio._get_running_loop() else None
    last = getattr(task.get_coro(), "cr_frame", None) if task else None
    # Not from the caller's own frame: one that holds itself keeps the whole stack alive until the next collection.
    frame: FrameType | None = sys._getframe(2)
    while frame:
        yield frame
        frame = None if frame is last else frame.f_back


def _agent_in(frame: FrameType, classes: dict[str, Callable[[Any], Any]]) -> tuple[Any, Any]:
    """Return the agent that a framework's function works for, and its name. Either may be None."""
    own_variables = frame.f_code.co_varnames + frame.f_code.co_cellvars
    for variable in _VARIABLES:
        if variable in own_variables:
            value = frame.f_locals.get(variable)
            for kind in type(value).__mro__:
                if kind.__name__ in classes:
                    return value, classes[kind.__name__](value)
    return None, None


def _variable_holding(agent: Any, frame: FrameType) -> str:
    """An agent that was given no name is known to its owner by the module's variable that holds it."""
    if "site-packages" in frame.f_code.co_filename:
        return ""
    return next((name for name, value in list(frame.f_globals.items()) if value is agent), "")


def _in_graph() -> Running | None:
    config = sys.modules["langchain_core.runnables.config"].var_child_runnable_config.get() or {}
    metadata = config.get("metadata") or {}
    if name := metadata.get("lc_agent_name"):
        return Running(str(name))
    if "langgraph_checkpoint_ns" not in metadata:
        return None
    # The way from the outermost graph, as in `billing:ID|model:ID`. A ready-made agent's own nodes say nothing.
    nodes = [step.partition(":")[0] for step in metadata["langgraph_checkpoint_ns"].split("|")]
    named = [node for node in nodes if node not in ("agent", "model") and not node.isdigit()]
    if not named:
        return _NOBODY
    if nodes[-1] != named[-1] and (variable := _variable_of_inner_graph()):
        return Running(variable, "node")
    return Running(named[-1], "node")


def _variable_of_inner_graph() -> str:
    """A step such as `check_order` may do no more than call `order_clerk`."""
    graph = None
    for frame in _own_frames():
        if graph is None and frame.f_globals.get("__name__", "").startswith("langgraph."):
            graph, _ = _agent_in(frame, {"Pregel": _name})
        elif graph is not None and (variable := _variable_holding(graph, frame)):
            return variable
    return ""


def _create_task(original: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    before = _starter_of_task.set(running_agent())
    try:
        return original(*arguments, **options)
    finally:
        _starter_of_task.reset(before)


def _submit(original: Callable[..., Any], pool: Any, work: Any, /, *arguments: Any, **options: Any) -> Any:
    return original(pool, partial(_work_for, running_agent(), work), *arguments, **options)


def _work_for(starter: Running, work: Callable[..., Any], /, *arguments: Any, **options: Any) -> Any:
    """Keep `starter` on the stack. The work may run in a context of its own, which would hide a context variable."""
    return work(*arguments, **options)
