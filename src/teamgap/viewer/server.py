"""`teamgap view`: serves a run on loopback. It only reads."""

import json
from collections.abc import Callable
from contextlib import suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import resources
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from teamgap.core.errors import InputError, TeamgapError
from teamgap.reporting.pages import render
from teamgap.store.catalogue import Catalogue
from teamgap.store.reader import Store
from teamgap.viewer.browsing import Query, progress, summary_page
from teamgap.viewer.episode_list import list_page
from teamgap.viewer.episode_view import episode_page, picture_part, sent_text
from teamgap.viewer.page_texts import notes_of

_HTML, _PLAIN = "text/html", "text/plain"
_FROM_THE_STORE: dict[str, tuple[Callable[[Store, Query], str], str]] = {
    "/summary": (summary_page, _HTML),
    "/episode": (episode_page, _HTML),
    "/picture": (picture_part, _HTML),
    "/sent": (sent_text, _PLAIN),
}


class Viewer(ThreadingHTTPServer):
    def __init__(self, folder: Path, port: int) -> None:
        Store(folder).close()
        self.folder = folder
        self.catalogue = Catalogue(folder, notes_of)
        try:
            super().__init__(("127.0.0.1", port), _PageHandler)
        except (OSError, OverflowError) as error:
            self.catalogue.close()
            raise InputError(f"port {port} cannot be used ({error}); choose another --port, or leave it out") from None

    def server_close(self) -> None:
        super().server_close()
        self.catalogue.close()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}/"


class _PageHandler(BaseHTTPRequestHandler):
    server: Viewer

    def do_GET(self) -> None:
        address = urlsplit(self.path)
        # A page elsewhere can point its own name at loopback. Its requests then carry that name.
        if self.headers.get("Host", "").lower().partition(":")[0] not in ("127.0.0.1", "localhost"):
            self._send(HTTPStatus.FORBIDDEN, f"Open the viewer at {self.server.url}")
            return
        try:
            answer = self._answer(address.path, dict(parse_qsl(address.query)))
        except InputError as error:
            self._send_problem(HTTPStatus.BAD_REQUEST, str(error))
        except TeamgapError as error:
            self._send_problem(HTTPStatus.INTERNAL_SERVER_ERROR, str(error))
        else:
            if answer is None:
                self._send_problem(HTTPStatus.NOT_FOUND, f"There is no page at {address.path}")
            else:
                self._send(HTTPStatus.OK, *answer)

    def _answer(self, path: str, query: Query) -> tuple[str, str] | None:
        """Return what stands at an address, and its media type."""
        if path == "/":
            return list_page(self.server.catalogue, query), _HTML
        if path == "/progress":
            catalogue = self.server.catalogue
            return json.dumps({**progress(catalogue), "replacements": catalogue.replacements}), "application/json"
        if path == "/viewer.js":
            script = resources.files("teamgap.reporting") / "templates" / "viewer.js"
            return script.read_text(encoding="utf-8"), "text/javascript"
        if path not in _FROM_THE_STORE:
            return None
        read, kind = _FROM_THE_STORE[path]
        with Store(self.server.folder) as store:
            return read(store, query), kind

    def _refuse(self) -> None:
        self._send(HTTPStatus.METHOD_NOT_ALLOWED, "The viewer is read-only.")

    do_POST = do_PUT = do_PATCH = do_DELETE = _refuse

    def _send_problem(self, status: HTTPStatus, message: str) -> None:
        # It reads nothing from the store, which may be what is wrong.
        self._send(status, render("problem.html", run=self.server.folder.resolve().name, message=message), _HTML)

    def _send(self, status: HTTPStatus, text: str, kind: str = _PLAIN) -> None:
        body = text.encode(errors="replace")
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("X-Frame-Options", "DENY")
        self.send_header("Cache-Control", "no-store")
        with suppress(ConnectionError):
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, format: str, *args: object) -> None:
        """Log nothing: requests are not worth a line each."""
