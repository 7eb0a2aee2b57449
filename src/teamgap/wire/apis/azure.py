"""Azure OpenAI. Its newer paths are OpenAI's own formats, and its older ones name a deployment in the model's place."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Self
from urllib.parse import quote

from teamgap.wire.apis.chat import OPENAI, Chat
from teamgap.wire.billing.errands import Order
from teamgap.wire.fields import without
from teamgap.wire.format import Provider
from teamgap.wire.request import Body


class AzureOrder(Order):
    @classmethod
    def of(cls, free_paths: re.Pattern[str], method: str, path: str, body: bytes) -> Self:
        addressed = re.search(r"(?:^|/)deployments/([^/]+)/", path)
        order = super().of(free_paths, method, path, body)
        return replace(order, model=addressed[1][:200]) if addressed else order


AZURE = Provider(
    name="azure",
    title="Azure OpenAI",
    variables=("AZURE_OPENAI_ENDPOINT", "AZURE_API_BASE"),
    hosts=re.compile(r"[\w-]+\.(?:openai|cognitiveservices|services\.ai)\.azure\.(?:com|us)"),
    root=re.compile(r"/(?:openai|models)/|/api/projects/[^/]+/(?:openai/|threads/(?:.+/)?runs)"),
    hosts_serve_tools=True,
    paid_paths=re.compile(r"(?:.+/)?openai/deployments/[^/]+/(?:embeddings|completions|audio/\w+|images/\w+)"),
    unread_paths=OPENAI.unread_paths,
    free_paths=OPENAI.free_paths,
    order=AzureOrder,
)


class DeploymentChat(Chat):
    name = "azure-chat"
    provider = AZURE
    path = re.compile(r"(?P<start>(?:.+/)?openai/deployments/)(?P<model>[^/]+)/chat/completions")
    not_settings = (*Chat.not_settings, "model_in_body")

    def body_of(self, path: str, query: Mapping[str, str], sent: Body) -> Body:
        """Azure goes by the deployment. It ignores the model in the body, which may have none."""
        return sent | {"model": self._address(path)["model"], "model_in_body": sent.get("model")}

    def route(self, path: str, body: Body) -> tuple[str, Body]:
        address, fields = self._address(path), without(body, "model_in_body")
        if body["model_in_body"] is None:
            del fields["model"]
        elif body["model"] == address["model"]:
            fields["model"] = body["model_in_body"]
        return f"{address['start']}{quote(body['model'], safe='')}/chat/completions", fields

    def _address(self, path: str) -> re.Match[str]:
        address = self.path.fullmatch(path)
        assert address
        return address
