"""The `mark` command's server. It listens on loopback, under a secret path that only its own page knows."""

import json
import secrets
import webbrowser
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib.resources import files
from pathlib import Path
from urllib.parse import quote

from tools.grading.grades.folder import opened
from tools.grading.grades.work import files_in
from tools.grading.marking import views
from trialbook.commands.project import Refusal

POLICY = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
POLICY += "img-src data:; frame-ancestors 'none'"
STATIC = {
    "": ("page.html.jinja", "text/html"),
    "page.js": ("page.js", "text/javascript"),
    "page.css": ("page.css", "text/css"),
}
MOST_BYTES = 100_000


class Server(ThreadingHTTPServer):
    def __init__(self, folder: Path) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder, self.root = folder, f"/{secrets.token_urlsafe(24)}/"
        self.host = f"127.0.0.1:{self.server_port}"


class Handler(BaseHTTPRequestHandler):
    server: Server

    def do_GET(self) -> None:
        self._respond()

    def do_POST(self) -> None:
        self._respond()

    def log_message(self, *_: object) -> None:
        pass

    def _respond(self) -> None:
        own = f"http://{self.server.host}"
        origin = self.headers.get("Origin", own if self.command == "GET" else "")
        root, route = self.path[: len(self.server.root)], self.path[len(self.server.root) :]
        # The host is checked too, since another site can point its own name at this computer.
        if (
            self.headers["Host"] != self.server.host
            or origin != own
            or not secrets.compare_digest(root.encode(), self.server.root.encode())
        ):
            return self._send(b"Use the address that `mark` printed.", "text/plain", HTTPStatus.FORBIDDEN)
        try:
            self._route(route)
        except (Refusal, OSError) as error:
            self._send(str(error).encode(), "text/plain", HTTPStatus.CONFLICT)
        except (LookupError, ValueError, TypeError):
            self._send(
                b"That is not in this gradebook. Load the page again.", "text/plain", HTTPStatus.BAD_REQUEST
            )

    def _route(self, route: str) -> None:
        if route in STATIC:
            name, kind = STATIC[route]
            return self._send(files("tools.grading.marking").joinpath(name).read_bytes(), kind)
        verb, *numbers = route.split("/")
        with opened(self.server.folder) as record:
            match self.command, verb, [*map(int, numbers)]:
                case "GET", "state", []:
                    reply = views.state(record)
                case "GET", "answer", [key, problem]:
                    reply = views.answer(record, record.row(key), problem)
                case "GET", "file", [key, place]:
                    name, content = list(files_in(record.work(record.row(key))).items())[place]
                    saved = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
                    return self._send(content, "application/octet-stream", disposition=saved)
                case "POST", "mark", [key, problem] if 0 < int(self.headers["Content-Length"]) < MOST_BYTES:
                    given = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                    views.set_mark(record, record.row(key), problem, given)
                    reply = views.state(record)
                case _:
                    raise LookupError(route)
        self._send(json.dumps(reply).encode(), "application/json")

    def _send(
        self, body: bytes, kind: str, status: HTTPStatus = HTTPStatus.OK, disposition: str = "inline"
    ) -> None:
        self.send_response(status)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Content-Disposition", disposition)
        self.send_header("Content-Security-Policy", POLICY)
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(body)


def mark(folder: Path, hide_names: bool, browser: bool) -> None:
    with opened(folder) as record:
        if not record.having("written") or not any(row.file for row in record.rows.values()):
            raise Refusal(f"{folder} has no written answers to mark.")
    with Server(folder) as server:
        address = f"http://{server.host}{server.root}{'#hide-names' * hide_names}"
        print(
            f"Mark at {address}\nEach mark is saved at once. Stop with Ctrl-C, and then run `finish`.",
            flush=True,
        )
        if browser:
            webbrowser.open(address)
        server.serve_forever()
