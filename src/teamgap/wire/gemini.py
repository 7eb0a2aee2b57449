"""Google's generateContent. Its address names the model, and a request may spell each field in two ways."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any, ClassVar

from pydantic.alias_generators import to_snake

from teamgap.core.events import Reply, Tool, ToolCall
from teamgap.wire import hosted_results
from teamgap.wire.encoding import encode, event_data, parse
from teamgap.wire.errands import LONGEST_REPLY, Order
from teamgap.wire.fields import BREAK, count_in, first_at, found_at, listed, new_id, objects_in, string, without
from teamgap.wire.format import BRIEF_EFFORTS, Format, Provider, Volatile
from teamgap.wire.replies import Completion, ended_early, failure, joined_thoughts, tool_call
from teamgap.wire.request import Body, Item, Request
from teamgap.wire.surcharges import TOKENS_AN_IMAGE, HostedTool, Surcharges
from teamgap.wire.usage import bill_in

# Google documents this in place of the signature of a call that its model did not make.
_NO_SIGNATURE = "skip_thought_signature_validator"
# A file or a cache that is given by name may fill the whole window.
_WINDOW = 2**20
_EMBEDDINGS = (":embedContent", ":batchEmbedContents")
_FREE_TOOLS = ("url_context", "code_execution", "file_search")


def _spellings(*names: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys([*names, *map(to_snake, names)]))


class GeminiOrder(Order):
    """Embeddings, and a chat outside a task."""

    model_in_path = re.compile(r"(?:^|/)models/([^/:]+):\w+/?$")

    def most_usage(self) -> dict[str, int]:
        """There is no bound where more than text may be billed."""
        if self.path.endswith(_EMBEDDINGS):
            requests = objects_in(self.fields.get("requests")) or [self.fields]
            parts = [part for request in requests for part in objects_in(found_at(request, "content.parts"))]
            return {"input": self.size, "output": 0} if all(part.keys() == {"text"} for part in parts) else {}
        if not Gemini.path.fullmatch(self.path):
            return {}
        try:
            request, surcharges = Gemini().read_request(self.fields), Gemini().surcharges(self.fields)
        except ValueError:
            return {}
        if surcharges.tools or surcharges.dearer_kinds:
            return {}
        output = request.max_tokens or LONGEST_REPLY * request.choices
        return {"input": self.size + surcharges.input_tokens, "output": output}

    def bill(self, response: Body) -> Reply:
        bill = Gemini().bill(response, wrote=False)
        if self.path.endswith(_EMBEDDINGS) and bill.usage.get("input"):
            return replace(bill, usage={"output": 0} | bill.usage)
        return bill


class Gemini(Format):
    name = "gemini"
    title = "the Gemini API"
    provider = Provider(
        name="google",
        title="Gemini",
        variables=("GOOGLE_GEMINI_BASE_URL",),
        home="https://generativelanguage.googleapis.com",
        hosts=re.compile(r"(?:generativelanguage|(?:[\w-]+-)?aiplatform)\.googleapis\.com"),
        paid_paths=re.compile(r"(?:.+/)?models/[^/:]+:(?:embedContent|batchEmbedContents|rawPredict|streamRawPredict)"),
        unread_paths=re.compile(r".+:(?:rawPredict|streamRawPredict)|(?:.+/)?interactions"),
        free_paths=re.compile(r":countTokens$|(?:^|/)files(?:/|$)"),
        order=GeminiOrder,
    )
    path = re.compile(r"(?P<start>(?:.+/)?models/)(?P<model>[^/:]+):(?P<method>generateContent|streamGenerateContent)")
    last_events = (b"finishReason", b"blockReason")
    not_settings = ("model", "stream", "contents", "tools", "labels", *_spellings("systemInstruction"))
    setting_fields: ClassVar = {
        "temperature": ["generationConfig.temperature"],
        "top_p": ["generationConfig.topP"],
        "max_tokens": ["generationConfig.maxOutputTokens"],
        "effort": [f"generationConfig.thinkingConfig.{name}" for name in _spellings("thinkingLevel")],
    }
    volatile = Volatile(
        histories=_spellings("contents", "parts", "functionCall", "functionResponse"),
        call_ids=("id",),
        no_bearing=_spellings("labels", "serviceTier"),
        held_history=_spellings("cachedContent"),
        verbatim=_spellings("thoughtSignature", "inlineData", "fileData"),
        sealed=re.compile(r'"thoughtSignature":\s*"[^"]'),
        pieces="text",
    )
    id_field = "responseId"
    history_field = "contents"

    def body_of(self, path: str, query: Mapping[str, str], sent: Body) -> Body:
        address = self._address(path)
        stream: bool | str = False
        if address["method"] != "generateContent":
            stream = True if query.get("alt") == "sse" else "as one list"
        return sent | {"model": address["model"], "stream": stream}

    def route(self, path: str, body: Body) -> tuple[str, Body]:
        address = self._address(path)
        return f"{address['start']}{body['model']}:{address['method']}", without(body, "model", "stream")

    def _address(self, path: str) -> re.Match[str]:
        address = self.path.fullmatch(path)
        assert address
        return address

    def _request(self, body: Body) -> Request:
        tools = tuple(_tools(body))
        cap = count_in(_get(body, "generationConfig.maxOutputTokens"))
        choices = count_in(_get(body, "generationConfig.candidateCount")) or 1
        calling = _get(body, "toolConfig.functionCallingConfig")
        must_call = ()
        if string(_get(calling, "mode")).upper() == "ANY":
            must_call = tuple(_get(calling, "allowedFunctionNames") or (tool.name for tool in tools))
        return Request(
            model=string(body.get("model")),
            system=_text(_parts(_get(body, "systemInstruction")), BREAK),
            items=tuple(_items(_turns(_contents(body)))),
            tools=tools,
            stream=body.get("stream") is True,
            max_tokens=cap * choices if cap else None,
            schema=_demanded_schema(_get(body, "generationConfig")),
            one_of=_demanded_options(_get(body, "generationConfig")),
            must_call=must_call,
            choices=choices,
            thinks_at_length=_thinks_at_length(_get(body, "generationConfig.thinkingConfig")),
        )

    def surcharges(self, body: Body) -> Surcharges:
        parts = [part for content in objects_in(body.get("contents")) for part in objects_in(content.get("parts"))]
        # A tool's result may hold files too.
        parts += [inner for part in parts for inner in objects_in(_get(part, "functionResponse.parts"))]
        tokens = sum(map(_tokens_beside_text, parts)) + len(encode(_get(body, "generationConfig")))
        if _get(body, "cachedContent"):
            tokens += _WINDOW
        files = [_get(part, "inlineData") or _get(part, "fileData") for part in parts]
        dearer = []
        if any(string(_get(file, "mimeType")).startswith(("audio", "video")) for file in files):
            dearer.append(("input_audio",))
        made = {string(each).lower() for each in _get(body, "generationConfig.responseModalities") or []}
        dearer += [(f"output_{kind}",) for kind in ("audio", "image") if kind in made]
        tools = [HostedTool(name, "" if name in _FREE_TOOLS else "unlisted_fees") for name in _hosted_tools(body)]
        return Surcharges(tokens, tools, dearer, tier=string(_get(body, "serviceTier")).lower())

    def effort_change(self, effort: str, sent: Mapping[str, Any]) -> str | None:
        if (tokens := _get(sent, "generationConfig.thinkingConfig.thinkingBudget")) is None:
            return super().effort_change(effort, sent)
        if effort in ("xhigh", "max"):
            return f"was sent as {tokens} thinking tokens, the same as high"
        return f"was sent as {tokens} thinking tokens" if effort == "none" and tokens else None

    def for_upstream(self, body: Body, cap: int | None) -> Body:
        if cap is None or _get(body, "generationConfig.maxOutputTokens"):
            return body
        return _with(body, "generationConfig", _with(_get(body, "generationConfig") or {}, "maxOutputTokens", cap))

    def with_instructions(self, body: Body, text: str) -> Body:
        return _with(body, "systemInstruction", {"parts": [*_parts(_get(body, "systemInstruction")), {"text": text}]})

    def with_note(self, body: Body, text: str) -> Body:
        contents = _contents(body)
        # A reply that the program has begun for the model stays last.
        place = len(contents) - 1 if contents and contents[-1].get("role") == "model" else len(contents)
        return body | {"contents": [*contents[:place], _from_user(text), *contents[place:]]}

    def history(self, body: Body) -> list[Body]:
        return _contents(body)

    def without_reasoning(self, body: Body) -> Body:
        def unsigned(part: Body) -> Body:
            return _with(part, "thoughtSignature", _NO_SIGNATURE) if _get(part, "thoughtSignature") else part

        return body | {"contents": [each | {"parts": list(map(unsigned, _parts(each)))} for each in _contents(body)]}

    def question(self, like: Body, text: str, tool: str = "") -> Body:
        asked = without(like, *_spellings("tools", "toolConfig")) | {"contents": [_from_user(text)]}
        if kept := [each for each in _functions(like) if each.get("name") == tool]:
            asked["tools"] = [{"functionDeclarations": kept}]
            if self._request(like).must_call:
                asked["toolConfig"] = {"functionCallingConfig": {"mode": "ANY"}}
        return asked

    def whole(self, raw: bytes, oversize: bool = False) -> Body:
        if raw.lstrip().startswith(b"["):
            # Without `alt=sse`, a stream is one list of its events.
            raw = b'{"events":%b}' % raw
            raw = b"".join(b"data: %b\n\n" % encode(event) for event in super().whole(raw)["events"])
        return super().whole(raw, oversize)

    def _assembled(self, raw: bytes, oversize: bool) -> Body:
        """Only the first candidate is kept. Each event's usage counts all so far."""
        body: Body = {}
        first: Body = {}
        parts: list[Body] = []
        for event in map(parse, event_data(raw)):
            body |= event
            if event.get("error"):
                raise failure(event["error"], self.bill(body, wrote=False))
            for candidate in event.get("candidates") or []:
                if not candidate.get("index"):
                    first |= candidate
                    parts += _parts(candidate.get("content"))
        if found_at(body, "promptFeedback.blockReason"):
            return body
        if not first.get("finishReason"):
            raise ended_early()
        return body | {"candidates": [first | {"content": {"parts": parts}}]}

    def _completion(self, body: Body) -> Completion:
        if not body.get("candidates") and (reason := found_at(body, "promptFeedback.blockReason")):
            return Completion(None, refusal=f"the prompt was blocked: {reason}")
        candidate = body["candidates"][0]
        parts = _parts(candidate.get("content"))
        thoughts = joined_thoughts([string(part.get("text")) for part in parts if part.get("thought")])
        return Completion(candidate.get("finishReason"), _text(parts, ""), thoughts, tool_calls=_tool_calls(parts))

    def bill(self, body: Body, wrote: bool) -> Reply:
        stated = body.get("usageMetadata")
        counts = {name: count_in(count) for name, count in stated.items()} if isinstance(stated, dict) else {}
        prompt, said, thought = (counts.get(f"{name}TokenCount") for name in ("prompt", "candidates", "thoughts"))
        # Thoughts are counted beside the reply. Where the reply's own count is missing, only the total tells.
        is_output_known = bool(said) or (not wrote and thought is not None)
        usage = {
            "prompt_tokens": prompt and prompt + (counts.get("toolUsePromptTokenCount") or 0),
            "completion_tokens": (said or 0) + (thought or 0) if is_output_known else None,
            "total_tokens": counts.get("totalTokenCount"),
            "reasoning_tokens": thought,
            "cached_tokens": counts.get("cachedContentTokenCount"),
            "prompt_tokens_details": {"audio_tokens": _of_modality(stated, "promptTokensDetails", "AUDIO")},
            "completion_tokens_details": {"audio_tokens": _of_modality(stated, "candidatesTokensDetails", "AUDIO")},
            "output_tokens_details": {"image_tokens": _of_modality(stated, "candidatesTokensDetails", "IMAGE")},
        }
        tier = string(first_at(stated, "serviceTier", "trafficType")).lower().removeprefix("on_demand_")
        candidates = objects_in(body.get("candidates"))
        has_searched = any(found_at(each, "groundingMetadata.webSearchQueries") for each in candidates)
        plain = {"model": body.get("modelVersion"), "usage": usage, "service_tier": tier}
        return bill_in(plain, wrote, {"unlisted_fees": 1} if has_searched else {})

    def _hosted_results(self, body: Body, said: str) -> Iterator[Item]:
        return hosted_results.in_gemini(body, said)

    def response(self, body: Body, text: str, tool: str = "") -> bytes:
        part: Body = {"text": text}
        if tool:
            part = {"functionCall": {"name": tool, "args": parse(text.encode())}, "thoughtSignature": _NO_SIGNATURE}
        candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
        choices = range(count_in(_get(body, "generationConfig.candidateCount")) or 1)
        whole = {
            "candidates": [candidate | {"index": index} for index in choices],
            "usageMetadata": {"promptTokenCount": 0, "candidatesTokenCount": 0, "totalTokenCount": 0},
            "modelVersion": body.get("model", ""),
            "responseId": new_id(""),
        }
        if body.get("stream") is True:
            return b"data: %b\r\n\r\n" % encode(whole)
        return encode([whole] if body.get("stream") else whole)

    def error(self, message: str) -> bytes:
        return encode({"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}})


def _get(value: Any, path: str) -> Any:
    """Follow a dotted path, in either spelling of each step."""
    for name in path.split("."):
        value = first_at(value, *_spellings(name))
    return value


def _with(fields: Body, name: str, value: Any) -> Body:
    return without(fields, *_spellings(name)) | {name: value}


def _many(value: Any, name: str) -> list[Body]:
    """The API takes one object in place of a list of them."""
    return [value] if isinstance(value, dict) else listed(value or [], name)


def _contents(body: Body) -> list[Body]:
    return _many(body["contents"], "contents")


def _parts(content: Any) -> list[Body]:
    return _many(content.get("parts"), "parts") if content else []


def _from_user(text: str) -> Body:
    return {"role": "user", "parts": [{"text": text}]}


def _text(parts: list[Body], between: str) -> str:
    return between.join(part["text"] for part in parts if part.get("text") and not part.get("thought"))


def _tool_calls(parts: list[Body]) -> tuple[ToolCall, ...]:
    calls = filter(None, (_get(part, "functionCall") for part in parts))
    return tuple(tool_call(call.get("name"), call.get("args"), call.get("id")) for call in calls)


def _turns(contents: list[Body]) -> Iterator[Body]:
    """Google's SDK keeps each event of a streamed reply as a turn of its own. They are one reply."""
    for is_model, run in groupby(contents, lambda content: content.get("role") == "model"):
        if is_model:
            yield {"role": "model", "parts": [part for content in run for part in _parts(content)]}
        else:
            yield from run


def _items(contents: Iterable[Body]) -> Iterator[Item]:
    """Calls need have no id. Then a tool's results answer its calls in order, and each pair is given one."""
    called, answered = Counter[str](), Counter[str]()
    for content in contents:
        parts = _parts(content)
        if content.get("role") == "model":
            calls = []
            for call in _tool_calls(parts):
                called[call.name] += 1
                calls.append(ToolCall(call.name, call.arguments, call.id or f"{call.name}-{called[call.name]}"))
            yield Item("assistant", _text(parts, ""), tool_calls=tuple(calls))
            continue
        results = list(filter(None, (_get(part, "functionResponse") for part in parts)))
        for result in results:
            name = string(result.get("name"))
            answered[name] += 1
            call_id = string(result.get("id")) or f"{name}-{answered[name]}"
            yield Item("tool", _result_text(result.get("response")), tool=name, call_id=call_id)
        if not results or len(results) < len(parts):
            yield Item("user", _text(parts, "\n"))


def _result_text(response: Any) -> str:
    """A result must be an object, so SDKs wrap a text in one."""
    if isinstance(response, dict) and response.keys() in ({"result"}, {"output"}, {"content"}, {"return_value"}):
        (response,) = response.values()
    return response if isinstance(response, str) else json.dumps(response, ensure_ascii=False)


def _functions(body: Body) -> list[Body]:
    return [each for tool in _many(body.get("tools"), "tools") for each in _get(tool, "functionDeclarations") or []]


def _hosted_tools(body: Body) -> list[str]:
    names = (to_snake(name) for tool in _many(body.get("tools"), "tools") for name in tool)
    return [name for name in names if name != "function_declarations"]


def _tools(body: Body) -> Iterator[Tool]:
    for spec in _functions(body):
        schema = _get(spec, "parametersJsonSchema") or _as_json_schema(spec.get("parameters") or {})
        yield Tool(string(spec.get("name")), string(spec.get("description")), schema)
    yield from (Tool(name, "", {}) for name in _hosted_tools(body))


def _demanded_schema(config: Any) -> Body | None:
    if _get(config, "responseMimeType") != "application/json":
        return None
    return dict(_get(config, "responseJsonSchema") or _as_json_schema(_get(config, "responseSchema") or {}))


def _demanded_options(config: Any) -> tuple[str, ...]:
    if _get(config, "responseMimeType") != "text/x.enum":
        return ()
    return tuple(map(str, _get(config, "responseSchema.enum") or _get(config, "responseJsonSchema.enum") or ()))


def _as_json_schema(schema: Body) -> Body:
    """Google's own form of a schema has its types in capitals, and `nullable` for null."""
    converted = without(schema, "nullable", "any_of")
    if "type" in schema:
        kind = string(schema["type"]).lower()
        converted["type"] = [kind, "null"] if schema.get("nullable") else kind
    if "items" in schema:
        converted["items"] = _as_json_schema(schema["items"])
    if "properties" in schema:
        converted["properties"] = {name: _as_json_schema(each) for name, each in schema["properties"].items()}
    if options := _get(schema, "anyOf"):
        converted["anyOf"] = list(map(_as_json_schema, options))
    return converted


def _thinks_at_length(config: Any) -> bool:
    """Unless a request says otherwise, the models do."""
    level = _get(config, "thinkingLevel")
    if level is not None:
        return string(level).lower() not in BRIEF_EFFORTS
    return bool(_get(config, "thinkingBudget") != 0)


def _tokens_beside_text(part: Body) -> int:
    if _get(part, "fileData"):
        return _WINDOW
    if file := _get(part, "inlineData"):
        is_image = string(_get(file, "mimeType")).startswith("image")
        return TOKENS_AN_IMAGE if is_image else min(_WINDOW, TOKENS_AN_IMAGE + len(encode(file)))
    is_plain = not part.get("thought") and part.keys() <= set(_spellings("text", "functionCall", "functionResponse"))
    return 0 if is_plain else len(encode(part))


def _of_modality(usage: Any, field: str, modality: str) -> int:
    details = objects_in(found_at(usage, field))
    return sum(count_in(each.get("tokenCount")) or 0 for each in details if each.get("modality") == modality)
