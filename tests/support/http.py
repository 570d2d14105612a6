"""A loopback HTTP server that plays scripted replies."""

import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_DRIPS = {
    "drip": b"HTTP/1.1 200 OK\r\nContent-Length: 999999\r\n\r\n",
    "drip-chunks": b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n",
    "drip-head": b"HTTP/1.1 200 OK\r\nServer: ",
}


@dataclass
class Reply:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    # "drop" hangs up at once, "cut" does so halfway through the body, and "stall" goes silent.
    # "drip" sends the body byte by byte, and "drip-head" a header.
    fault: str | None = None


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        reply = self.server.take(self)
        self.close_connection = bool(reply.fault)
        if reply.fault == "stall":
            self.server.stopping.wait()
        if reply.fault in ("drop", "stall"):
            return
        if reply.fault in _DRIPS:
            with suppress(ConnectionError):
                self.wfile.write(_DRIPS[reply.fault])
                while not self.server.stopping.wait(0.05):
                    self.wfile.write(b"1\r\nx\r\n" if reply.fault == "drip-chunks" else b"x")
            return
        self.send_response(reply.status)
        for name, value in {"Content-Length": len(reply.body), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        with suppress(ConnectionError):
            self.wfile.write(reply.body[: len(reply.body) // 2] if reply.fault else reply.body)

    def log_message(self, *arguments):
        pass


class Server(ThreadingHTTPServer):
    """`paths`, `headers` and `clients` record the requests. An unknown path is a 404."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.stopping = threading.Event()
        self.paths, self.headers, self.clients = [], [], set()
        self._scripts = {}

    def add(self, path, *replies):
        """Answer `path` with each of `replies` in turn, the last for ever. Returns its URL."""
        self._scripts[path] = [r if isinstance(r, Reply) else Reply(r) for r in replies]
        return self.url + path

    def take(self, request):
        self.paths.append(request.path)
        self.headers.append(request.headers)
        self.clients.add(request.client_address)
        script = self._scripts.get(request.path, [Reply(status=404)])
        return script.pop(0) if len(script) > 1 else script[0]


@contextmanager
def serving():
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.stopping.set()
            server.shutdown()
