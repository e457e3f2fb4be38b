"""The daemon's HTTP side: POST / takes a problem from Competitive Companion, and GET /status reports."""

import hmac
import ipaddress
import json
import re
import socket
from collections.abc import Callable
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

from upsolve.errors import InputError, UpsolveError

LARGEST_BODY_MB = 16
SHORTEST_TOKEN = 16
_LOCAL_HOST = re.compile(r"(localhost|127(\.\d{1,3}){3}|\[::1\])(:\d+)?", re.IGNORECASE)
_EXTENSION = re.compile(r"(chrome|moz|safari-web)-extension://[\w-]+")


def check_address(host: str, token: str | None) -> None:
    try:
        loopback = host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        loopback = False
    if (token or not loopback) and len(token or "") < SHORTEST_TOKEN:
        raise InputError(f"listening on {host} needs a secret of {SHORTEST_TOKEN} or more characters in UPSOLVE_TOKEN")


class Listener(ThreadingHTTPServer):
    def __init__(
        self, host: str, port: int, token: str | None, accept: Callable[[bytes], Any], status: Callable[[], Any]
    ) -> None:
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        self.token, self.accept, self.status = token, accept, status
        try:
            super().__init__((host, port), _Handler)
        except OSError as error:
            raise UpsolveError(f"cannot listen on {host} port {port}: {error.strerror}; pass another --port") from None

    def handle_error(self, *_: Any) -> None:
        """A client that hangs up is not worth a traceback."""


class _Handler(BaseHTTPRequestHandler):
    server: Listener
    timeout = 10

    def do_GET(self) -> None:
        self._answer("/status", lambda: (200, self.server.status()))

    def do_POST(self) -> None:
        self._answer("/", self._take_problem)

    def _take_problem(self) -> tuple[int, Any]:
        length = self.headers.get("Content-Length", "")
        if not re.fullmatch(r"[0-9]{1,12}", length) or int(length) > LARGEST_BODY_MB << 20:
            return 413, {"error": f"send a Content-Length of at most {LARGEST_BODY_MB} MB"}
        body = self.rfile.read(int(length))
        # A web page can send other types without asking the browser's leave.
        if self.headers.get_content_type() != "application/json":
            return 415, {"error": "send application/json"}
        return 202, {"job": self.server.accept(body)}

    def _answer(self, route: str, work: Callable[[], tuple[int, Any]]) -> None:
        try:
            status, document = self._refusal() or (work() if self.path == route else (404, {"error": "no such route"}))
        except UpsolveError as error:
            status, document = 400 if isinstance(error, InputError) else 503, {"error": str(error)}
        body = json.dumps(document).encode()
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("X-Content-Type-Options", "nosniff")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def _refusal(self) -> tuple[int, Any] | None:
        if (origin := self.headers.get("Origin")) and not _EXTENSION.fullmatch(origin):
            return 403, {"error": "web pages may not call the daemon"}
        if token := self.server.token:
            given = self.headers.get("Authorization", "").encode(errors="replace")
            right = hmac.compare_digest(given, f"Bearer {token}".encode())
            return None if right else (401, {"error": "send Authorization: Bearer TOKEN"})
        # A page on a name that was rebound to 127.0.0.1 still sends its own name.
        return None if _LOCAL_HOST.fullmatch(self.headers.get("Host", "")) else (403, {"error": "unknown Host"})

    def log_message(self, *_: Any) -> None:
        return
