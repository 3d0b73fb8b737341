"""A small threaded HTTP/1.1 server on loopback."""

import json
import sys
import threading
import time
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qs, parse_qsl, unquote, urlsplit


@dataclass
class Request:
    method: str
    target: str
    path: str
    query: dict[str, list[str]]
    headers: Message
    body: Any
    is_on_kept_connection: bool = False

    @property
    def is_write(self):
        return self.method != "GET" and not self.path.endswith(("/bulkfetch", "/token"))

    def get(self, name, default=None):
        return self.query.get(name, [default])[0]

    def listed(self, name):
        return [part for value in self.query.get(name, ()) for part in value.split(",")]


@dataclass
class Reply:
    status: int = 200
    body: Any = None
    """JSON, or an HTML page as text, or a file as bytes."""
    headers: dict[str, str] = field(default_factory=dict)
    seconds_per_byte: float = 0

    def encode(self):
        if isinstance(self.body, bytes):
            kind, content = "application/octet-stream", self.body
        elif isinstance(self.body, str):
            kind, content = "text/html; charset=UTF-8", self.body.encode()
        else:
            kind = "application/json; charset=UTF-8"
            content = b"" if self.body is None else json.dumps(self.body).encode()
        headers = {"Content-Type": kind, "Content-Length": len(content), **self.headers}
        lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        return f"HTTP/1.1 {self.status} -\r\n{lines}\r\n".encode() + content


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    was_used = False

    def _answer(self):
        length = int(self.headers.get("Content-Length", 0))
        content, url = self.rfile.read(length), urlsplit(self.path)
        reply = None
        if len(content) == length and self.server.is_running:
            is_form = "urlencoded" in self.headers.get("Content-Type", "")
            body = dict(parse_qsl(content.decode())) if is_form else json.loads(content or "null")
            path, query = unquote(url.path), parse_qs(url.query)
            reply = self.server.answer(
                Request(self.command, self.path, path, query, self.headers, body, self.was_used)
            )
            self.was_used = True
        if reply is None or reply.headers.get("Connection") == "close":
            self.close_connection = True
        if reply is not None:
            self._write(reply.encode(), reply.seconds_per_byte)

    def _write(self, content, seconds_per_byte):
        while seconds_per_byte and content and self.server.is_running:
            self.wfile.write(content[:1])
            content = content[1:]
            time.sleep(seconds_per_byte)
        self.wfile.write(content)

    do_GET = do_PUT = do_POST = do_DELETE = do_CONNECT = _answer  # noqa: N815


class Server(ThreadingHTTPServer):
    """Calls `answer(request)` for a Reply, or None to drop the connection."""

    request_queue_size = 128

    def __init__(self, answer, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(
                self.socket, server_side=True, do_handshake_on_connect=False
            )
        self.answer = answer
        self.is_running = True
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.is_running = False
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):  # clients hang up, and get killed
            super().handle_error(request, client_address)
