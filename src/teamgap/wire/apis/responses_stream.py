"""Writes a response of the Responses API as a stream."""

from teamgap.wire.request import Body


def events_of(whole: Body) -> list[Body]:
    """Return the stream of a response that holds one text or one call."""
    item = whole["output"][0]
    begun: Body = whole | {"status": "in_progress", "output": [], "usage": None}
    place = {"item_id": item["id"], "output_index": 0}
    if item["type"] == "function_call":
        empty = item | {"arguments": ""}
        filling = [
            {"type": "response.function_call_arguments.delta", **place, "delta": item["arguments"]},
            {"type": "response.function_call_arguments.done", **place, "arguments": item["arguments"]},
        ]
    else:
        empty, part = item | {"content": []}, item["content"][0]
        place["content_index"] = 0
        filling = [
            {"type": "response.content_part.added", **place, "part": part | {"text": ""}},
            {"type": "response.output_text.delta", **place, "delta": part["text"], "logprobs": []},
            {"type": "response.output_text.done", **place, "text": part["text"], "logprobs": []},
            {"type": "response.content_part.done", **place, "part": part},
        ]
    return [
        {"type": "response.created", "response": begun},
        {"type": "response.in_progress", "response": begun},
        {"type": "response.output_item.added", "output_index": 0, "item": empty | {"status": "in_progress"}},
        *filling,
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": whole},
    ]
