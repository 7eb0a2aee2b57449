"""Google's generateContent. Its address names the model."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any, ClassVar

from teamgap.core.events import Reply
from teamgap.wire import hosted_results
from teamgap.wire.apis.gemini_fields import (
    WINDOW,
    contents_of,
    demanded_options,
    demanded_schema,
    field_at,
    from_user,
    functions_of,
    hosted_tools_of,
    items_in,
    parts_of,
    spellings,
    text_of,
    thinks_at_length,
    tokens_beside_text,
    tokens_of_modality,
    tool_calls_in,
    tools_of,
    turns_in,
    with_field,
)
from teamgap.wire.billing.errands import LONGEST_REPLY, Order
from teamgap.wire.billing.surcharges import HostedTool, Surcharges
from teamgap.wire.billing.usage import bill_in
from teamgap.wire.encoding import encode, event_data, parse
from teamgap.wire.fields import BREAK, count_in, first_at, found_at, new_id, objects_in, string, without
from teamgap.wire.format import Format, Provider, Volatile
from teamgap.wire.replies import Completion, ended_early, failure, joined_thoughts
from teamgap.wire.request import Body, Item, Request

# Google documents this in place of the signature of a call that its model did not make.
_NO_SIGNATURE = "skip_thought_signature_validator"
_EMBEDDINGS = (":embedContent", ":batchEmbedContents")
_FREE_TOOLS = ("url_context", "code_execution", "file_search")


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
    not_settings = ("model", "stream", "contents", "tools", "labels", *spellings("systemInstruction"))
    setting_fields: ClassVar = {
        "temperature": ["generationConfig.temperature"],
        "top_p": ["generationConfig.topP"],
        "max_tokens": ["generationConfig.maxOutputTokens"],
        "effort": [f"generationConfig.thinkingConfig.{name}" for name in spellings("thinkingLevel")],
    }
    volatile = Volatile(
        histories=spellings("contents", "parts", "functionCall", "functionResponse"),
        call_ids=("id",),
        no_bearing=spellings("labels", "serviceTier"),
        held_history=spellings("cachedContent"),
        verbatim=spellings("thoughtSignature", "inlineData", "fileData"),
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
        tools = tuple(tools_of(body))
        cap = count_in(field_at(body, "generationConfig.maxOutputTokens"))
        choices = count_in(field_at(body, "generationConfig.candidateCount")) or 1
        calling = field_at(body, "toolConfig.functionCallingConfig")
        must_call = ()
        if string(field_at(calling, "mode")).upper() == "ANY":
            must_call = tuple(field_at(calling, "allowedFunctionNames") or (tool.name for tool in tools))
        return Request(
            model=string(body.get("model")),
            system=text_of(parts_of(field_at(body, "systemInstruction")), BREAK),
            items=tuple(items_in(turns_in(contents_of(body)))),
            tools=tools,
            stream=body.get("stream") is True,
            max_tokens=cap * choices if cap else None,
            schema=demanded_schema(field_at(body, "generationConfig")),
            one_of=demanded_options(field_at(body, "generationConfig")),
            must_call=must_call,
            choices=choices,
            thinks_at_length=thinks_at_length(field_at(body, "generationConfig.thinkingConfig")),
        )

    def surcharges(self, body: Body) -> Surcharges:
        parts = [part for content in objects_in(body.get("contents")) for part in objects_in(content.get("parts"))]
        # A tool's result may hold files too.
        parts += [inner for part in parts for inner in objects_in(field_at(part, "functionResponse.parts"))]
        tokens = sum(map(tokens_beside_text, parts)) + len(encode(field_at(body, "generationConfig")))
        if field_at(body, "cachedContent"):
            tokens += WINDOW
        files = [field_at(part, "inlineData") or field_at(part, "fileData") for part in parts]
        dearer = []
        if any(string(field_at(file, "mimeType")).startswith(("audio", "video")) for file in files):
            dearer.append(("input_audio",))
        made = {string(each).lower() for each in field_at(body, "generationConfig.responseModalities") or []}
        dearer += [(f"output_{kind}",) for kind in ("audio", "image") if kind in made]
        tools = [HostedTool(name, "" if name in _FREE_TOOLS else "unlisted_fees") for name in hosted_tools_of(body)]
        return Surcharges(tokens, tools, dearer, tier=string(field_at(body, "serviceTier")).lower())

    def effort_change(self, effort: str, sent: Mapping[str, Any]) -> str | None:
        if (tokens := field_at(sent, "generationConfig.thinkingConfig.thinkingBudget")) is None:
            return super().effort_change(effort, sent)
        if effort in ("xhigh", "max"):
            return f"was sent as {tokens} thinking tokens, the same as high"
        return f"was sent as {tokens} thinking tokens" if effort == "none" and tokens else None

    def for_upstream(self, body: Body, cap: int | None) -> Body:
        if cap is None or field_at(body, "generationConfig.maxOutputTokens"):
            return body
        config = with_field(field_at(body, "generationConfig") or {}, "maxOutputTokens", cap)
        return with_field(body, "generationConfig", config)

    def with_instructions(self, body: Body, text: str) -> Body:
        parts = [*parts_of(field_at(body, "systemInstruction")), {"text": text}]
        return with_field(body, "systemInstruction", {"parts": parts})

    def with_note(self, body: Body, text: str) -> Body:
        contents = contents_of(body)
        # A reply that the program has begun for the model stays last.
        place = len(contents) - 1 if contents and contents[-1].get("role") == "model" else len(contents)
        return body | {"contents": [*contents[:place], from_user(text), *contents[place:]]}

    def history(self, body: Body) -> list[Body]:
        return contents_of(body)

    def without_reasoning(self, body: Body) -> Body:
        def unsigned(part: Body) -> Body:
            return with_field(part, "thoughtSignature", _NO_SIGNATURE) if field_at(part, "thoughtSignature") else part

        contents = [each | {"parts": list(map(unsigned, parts_of(each)))} for each in contents_of(body)]
        return body | {"contents": contents}

    def question(self, like: Body, text: str, tool: str = "") -> Body:
        asked = without(like, *spellings("tools", "toolConfig")) | {"contents": [from_user(text)]}
        if kept := [each for each in functions_of(like) if each.get("name") == tool]:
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
                    parts += parts_of(candidate.get("content"))
        if found_at(body, "promptFeedback.blockReason"):
            return body
        if not first.get("finishReason"):
            raise ended_early()
        return body | {"candidates": [first | {"content": {"parts": parts}}]}

    def _completion(self, body: Body) -> Completion:
        if not body.get("candidates") and (reason := found_at(body, "promptFeedback.blockReason")):
            return Completion(None, refusal=f"the prompt was blocked: {reason}")
        candidate = body["candidates"][0]
        parts = parts_of(candidate.get("content"))
        thoughts = joined_thoughts([string(part.get("text")) for part in parts if part.get("thought")])
        return Completion(candidate.get("finishReason"), text_of(parts, ""), thoughts, tool_calls=tool_calls_in(parts))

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
            "prompt_tokens_details": {"audio_tokens": tokens_of_modality(stated, "promptTokensDetails", "AUDIO")},
            "completion_tokens_details": {
                "audio_tokens": tokens_of_modality(stated, "candidatesTokensDetails", "AUDIO")
            },
            "output_tokens_details": {"image_tokens": tokens_of_modality(stated, "candidatesTokensDetails", "IMAGE")},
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
        choices = range(count_in(field_at(body, "generationConfig.candidateCount")) or 1)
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
