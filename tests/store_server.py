"""A web server on loopback for a folder's files, which can misbehave on request."""

import re
import threading
import zlib
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


class Server(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Request)
        self.folder, self.url = folder, f"http://127.0.0.1:{self.server_port}"
        self.sends_ranges = self.sends_tags = True
        self.stopped = threading.Event()
        # The file and the query of each request.
        self.log = []
        # It gives a status to answer with, "cut", "silent", or None for the right answer.
        self.fault = lambda request: None

    def asked_for(self, pattern):
        return [name for name, _ in self.log if re.search(pattern, name)]


class Request(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        # A client hangs up on an answer that it refuses.
        with suppress(OSError):
            super().handle()

    def do_GET(self):
        parts = urlsplit(self.path)
        self.name, self.query = unquote(parts.path[1:]), parts.query
        self.server.log.append((self.name, self.query))
        fault = self.server.fault(self)
        file = self.server.folder / self.name
        if fault == "silent":
            self.server.stopped.wait()
            self.close_connection = True
        elif isinstance(fault, int) or not file.is_file():
            self.answer(fault or 404, b"<html>no</html>", {})
        else:
            self.send(file.read_bytes(), is_cut=fault == "cut")

    def send(self, data, is_cut):
        headers = {"ETag": f'"{zlib.crc32(data)}"'} if self.server.sends_tags else {}
        wanted = re.fullmatch(r"bytes=(\d*)-(\d+)", self.headers["Range"] or "")
        if not (wanted and self.server.sends_ranges):
            return self.answer(200, data, headers, is_cut)
        first, last = wanted.groups()
        start = int(first) if first else max(len(data) - int(last), 0)
        part = data[start : int(last) + 1 if first else None]
        headers["Content-Range"] = f"bytes {start}-{start + len(part) - 1}/{len(data)}"
        return self.answer(206 if part else 416, part, headers, is_cut)

    def answer(self, status, body, headers, is_cut=False):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body[: len(body) // 2] if is_cut else body)
        self.close_connection |= is_cut


@contextmanager
def serving(folder, tls=None):
    with Server(folder) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
            server.url = server.url.replace("http", "https")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield server
        finally:
            server.stopped.set()
            server.shutdown()
