"""A real git server and a proxy, on loopback."""

import base64
import os
import select
import socket
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def basic(login, password):
    return "Basic " + base64.b64encode(f"{login}:{password}".encode()).decode()


class _Server(ThreadingHTTPServer):
    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.requests = []
        self.authorization = None

    def start(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def stop(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        """Clients hang up on purpose."""


class _Handler(BaseHTTPRequestHandler):
    def reply(self, status, headers=(), body=b""):
        self.send_response(status)
        for name, value in dict(headers).items():
            self.send_header(name, value)
        self.send_header("Connection", "close")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class GitServer(_Server):
    """Serves the repositories under `root`. `intercept(handler)` is true if it answered."""

    def __init__(self, root, certificates=None, wants_client_certificate=False):
        super().__init__(_GitHandler)
        self.root = root
        self.is_plain = False  # Only a web server, as git's "dumb" protocol needs.
        self.intercept = lambda handler: False
        self.url = f"{'https' if certificates else 'http'}://127.0.0.1:{self.server_port}/project"
        if certificates:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(certificates / "server.pem", certificates / "server.key")
            if wants_client_certificate:
                context.verify_mode = ssl.CERT_REQUIRED
                context.load_verify_locations(certificates / "client.pem")
            self.socket = context.wrap_socket(self.socket, server_side=True)


class _GitHandler(_Handler):
    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self)
        if self.server.intercept(self):
            return
        if self.server.authorization not in (None, self.headers["Authorization"]):
            self.reply(401, {"WWW-Authenticate": 'Basic realm="git"'})
            return
        if self.server.is_plain:
            file = self.server.root / self.path.partition("?")[0].lstrip("/")
            self.reply(200, body=file.read_bytes()) if file.is_file() else self.reply(404)
            return
        head, _, body = self._run_backend().partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        self.reply(int(headers.pop("Status", "200")[:3]), headers, body)

    def do_POST(self):
        self.do_GET()

    def _run_backend(self):
        path, _, query = self.path.partition("?")
        environment = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(self.server.root),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
        }
        backend = ["git", "http-backend"]
        return subprocess.run(backend, env=environment, input=self.body, capture_output=True).stdout


class Proxy(_Server):
    """Tunnels to one server, and nowhere else."""

    def __init__(self, target):
        super().__init__(_ProxyHandler)
        self.target = target


class _ProxyHandler(_Handler):
    def do_CONNECT(self):
        if self.server.authorization not in (None, self.headers["Proxy-Authorization"]):
            self.reply(407, {"Proxy-Authenticate": 'Basic realm="proxy"'})
            return
        self.server.requests.append(self)
        with socket.create_connection(self.server.target.server_address) as upstream:
            self.reply(200)
            other_end = {upstream: self.connection, self.connection: upstream}
            while True:
                source = select.select(list(other_end), [], [])[0][0]
                if not (data := source.recv(65536)):
                    return
                other_end[source].sendall(data)
