"""Reads, from a whole response, the results of the tools that the provider ran itself.

No provider shows the pages that a web search found. What the reply cites of them, or else the reply, stands for them.
"""

import re
from collections.abc import Iterator
from typing import Any

from teamgap.wire.fields import found_at, objects_in, string
from teamgap.wire.request import Body, Item

MAY_HOLD_ONE = re.compile(
    rb'(?<!function)_call"|_tool_result"|"url_citation"|"search_results"'
    rb'|"groundingMetadata"|"urlContextMetadata"|"codeExecutionResult"'
)
"""It spares most responses a second reading."""
_SHOWN = ("text", "logs", "stdout", "stderr", "snippet", "cited_text", "error", "error_code")
_HOLDERS = ("output", "outputs", "results", "content", "source")


def in_responses(body: Body, said: str) -> Iterator[Item]:
    for item in objects_in(body.get("output")):
        kind = string(item.get("type"))
        # A call that the program must answer has a `call_id`.
        if kind.endswith("_call") and kind != "function_call" and not item.get("call_id"):
            name = string(item.get("name")) or kind.removesuffix("_call")
            yield _result(name, _shown(item) or said)


def in_messages(body: Body, said: str) -> Iterator[Item]:
    blocks = objects_in(body.get("content"))
    names = {block.get("id"): string(block.get("name")) for block in blocks}
    cited = _shown([block.get("citations") for block in blocks])
    for block in blocks:
        if (kind := string(block.get("type"))).endswith("_tool_result"):
            name = names.get(block.get("tool_use_id")) or kind.removesuffix("_tool_result")
            yield _result(name, _shown(block) or cited or said)


def in_chat(body: Body, said: str) -> Iterator[Item]:
    choices = objects_in(body.get("choices"))
    notes = [note for choice in choices for note in objects_in(found_at(choice, "message.annotations"))]
    sources = [*objects_in(body.get("search_results")), *filter(None, (note.get("url_citation") for note in notes))]
    if sources:
        yield _result("web_search", _shown(sources) or said)


def in_gemini(body: Body, said: str) -> Iterator[Item]:
    for candidate in objects_in(body.get("candidates"))[:1]:
        for part in objects_in(found_at(candidate, "content.parts")):
            if "codeExecutionResult" in part:
                yield _result("code_execution", _shown(part["codeExecutionResult"]))
        chunks = objects_in(found_at(candidate, "groundingMetadata.groundingChunks"))
        if retrieved := _shown([chunk.get("retrievedContext") for chunk in chunks]):
            yield _result("file_search", retrieved)
        elif found_at(candidate, "urlContextMetadata.urlMetadata"):
            yield _result("url_context", said)
        elif chunks or found_at(candidate, "groundingMetadata.webSearchQueries"):
            yield _result("google_search", said)


def _result(tool: str, text: str) -> Item:
    return Item("tool", text or "(the provider does not show it)", tool)


def _shown(value: Any) -> str:
    """Return the readable texts in a result, each once."""
    if isinstance(value, dict):
        if value.get("type") == "text" and "data" in value:
            return string(value["data"])
        value = [value.get(name) for name in (*_SHOWN, *_HOLDERS)]
    if isinstance(value, list):
        return "\n".join(dict.fromkeys(filter(None, map(_shown, value))))
    return string(value)
