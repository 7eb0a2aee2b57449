"""Small traces, in each form that is read."""

import json


def chat(*texts, system="You are a clerk."):
    """The user and the model in turn."""
    said = [{"role": ("user", "assistant")[place % 2], "content": text} for place, text in enumerate(texts)]
    return [{"role": "system", "content": system}, *said]


def span(name, parent=None, start=0, trace="t1", **attributes):
    """Keywords stand for dotted names: `input__value`."""
    dotted = {key.replace("__", "."): value for key, value in attributes.items()}
    return {"trace_id": trace, "span_id": name, "parent_span_id": parent, "start_time": start, "attributes": dotted}


def call(name, messages, parent=None, start=0, **more):
    parts = [
        {
            **{key: value for key, value in each.items() if key != "content"},
            "parts": [{"type": "text", "content": each["content"]}],
        }
        for each in messages
    ]
    return span(name, parent, start, gen_ai__operation__name="chat", gen_ai__input__messages=json.dumps(parts), **more)


def agent(name, parent=None, start=0, **more):
    return span(name, parent, start, gen_ai__operation__name="invoke_agent", **more)


def tool(name, parent=None, start=0, **more):
    return span(name, parent, start, gen_ai__operation__name="execute_tool", **more)


def as_otlp(spans, resources="resourceSpans", scopes="scopeSpans"):
    written = [
        {
            "traceId": each["trace_id"],
            "spanId": each["span_id"],
            "parentSpanId": each["parent_span_id"] or "",
            "startTimeUnixNano": str(each["start_time"]),
            "attributes": [{"key": key, "value": {"stringValue": value}} for key, value in each["attributes"].items()],
        }
        for each in spans
    ]
    return {resources: [{"resource": {}, scopes: [{"spans": written}]}]}


def as_console(spans):
    return [
        {
            "context": {"trace_id": f"0x{each['trace_id']}", "span_id": f"0x{each['span_id']}"},
            "parent_id": each["parent_span_id"] and f"0x{each['parent_span_id']}",
            "start_time": f"2026-01-01T00:00:{each['start_time']:02}.000000Z",
            "attributes": each["attributes"],
        }
        for each in spans
    ]


def as_langfuse(spans):
    types = {"chat": "GENERATION", "invoke_agent": "AGENT", "execute_tool": "TOOL"}
    observations = [
        {
            "id": each["span_id"],
            "traceId": each["trace_id"],
            "parentObservationId": each["parent_span_id"],
            "type": types[each["attributes"]["gen_ai.operation.name"]],
            "startTime": f"2026-01-01T00:00:{each['start_time']:02}.000Z",
            "input": each["attributes"].get("gen_ai.input.messages"),
            "output": "Refunded.",
        }
        for each in spans
    ]
    return {"trace": {"id": spans[0]["trace_id"], "input": None, "output": "Refunded."}, "observations": observations}
