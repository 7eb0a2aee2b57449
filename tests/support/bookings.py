"""A booking service on loopback, which keeps every request that reaches it."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

TOKEN, COOKIE = "tok9f8Xq27LmB4v6Zs1Dk0Hr5", "c00k1eV8n3Qw7Jt2Ya6Pe4Ug9"

CLIENT = """
def tool(path, body=None, method=None, headers={}):
    data = None if body is None else json.dumps(body).encode()
    sent = urllib.request.Request(os.environ["BOOKINGS"] + path, data, headers, method=method)
    return urllib.request.urlopen(sent, timeout=60).read().decode()
"""


class Bookings(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        """(method, path, body)"""
        self.before_confirming = lambda: None
        self.busy_at = set()
        """The numbers of the requests that get a 503, from 1."""

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def booked(self):
        return [body for method, path, body in self.requests if (method, path) == ("POST", "/bookings")]

    def handle_error(self, *_):
        """A client that was killed takes no response."""


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(("GET", self.path, None))
        if self.path.startswith("/account") and self.headers["Authorization"] != f"Bearer {TOKEN}":
            return self._reply({"error": "who are you?"}, 401)
        return self._reply({"taken": len(self.server.booked)})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.command, self.path, body))
        if self.path == "/oauth/token":
            return self._reply({"access_token": TOKEN}, headers={"Set-Cookie": f"sid={COOKIE}; Path=/"})
        number = len(self.server.booked)
        self.server.before_confirming()
        return self._reply({"code": f"B{100 + number}", **body}, 201)

    def _reply(self, data, status=200, headers=None):
        if len(self.server.requests) in self.server.busy_at:
            data, status = {"error": "busy"}, 503
        raw = json.dumps(data).encode()
        self.send_response(status)
        for name, value in {"Content-Type": "application/json", "Content-Length": len(raw), **(headers or {})}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(raw)

    def log_message(self, *_):
        pass
