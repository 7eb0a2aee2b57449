"""A stand-in for the state that OpenAI's Responses API holds: responses, their items, and conversations.

It follows the API reference. `instructions` hold for one response, and messages in `input` for all that follow it.
"""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4

BILL = {"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100}


class NotFound(Exception):
    pass


def text_of(item):
    content = item.get("content") or ""
    return content if isinstance(content, str) else "".join(part["text"] for part in content)


class Holding(ThreadingHTTPServer):
    """`respond` gets the texts that the model reads, and returns its reply."""

    def __init__(self, respond):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.respond, self.read = respond, []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.forget()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def forget(self):
        self._histories, self._items, self._unfinished = {}, {}, {}

    def get(self, path):
        return _found(self._unfinished, path.rpartition("/")[2], "Response").pop(0)

    def post(self, path, body):
        if path.endswith("conversations"):
            name = f"conv_{uuid4().hex}"
            self._histories[name] = body.get("items", [])
            return {"id": name, "object": "conversation"}
        earlier = body.get("previous_response_id") or body.get("conversation")
        history = [*_found(self._histories, earlier, "Previous response")] if earlier else []
        for item in [{"role": "user", "content": body["input"]}] if isinstance(body["input"], str) else body["input"]:
            history.append(_found(self._items, item["id"], "Item") if item.get("type") == "item_reference" else item)
        self.read.append(list(filter(None, [body.get("instructions"), *map(text_of, history)])))
        content = [{"type": "output_text", "text": self.respond(self.read[-1]), "annotations": []}]
        said = {"id": f"msg_{uuid4().hex}", "type": "message", "role": "assistant", "content": content}
        whole = {"id": f"resp_{uuid4().hex}", "model": body["model"], "status": "completed", "usage": BILL}
        whole["output"] = [said]
        self._items[said["id"]] = said
        self._histories[whole["id"]] = self._histories[body.get("conversation", whole["id"])] = [*history, said]
        if not body.get("background"):
            return whole
        queued = whole | {"status": "queued", "output": [], "usage": None}
        self._unfinished[whole["id"]] = [queued | {"status": "in_progress"}, *[whole] * 9]
        return queued


def _found(held, name, kind):
    if name not in held:
        raise NotFound(f"{kind} with id '{name}' not found.")
    return held[name]


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self._answer(self.server.get, self.path)

    def do_POST(self):
        self._answer(self.server.post, self.path, json.loads(self.rfile.read(int(self.headers["content-length"]))))

    def _answer(self, method, *arguments):
        try:
            status, body = 200, method(*arguments)
        except NotFound as error:
            status, body = 404, {"error": {"message": str(error), "type": "invalid_request_error"}}
        raw = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(raw)))
        self.end_headers()
        self.wfile.write(raw)

    def log_message(self, *_):
        pass
