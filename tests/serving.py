"""A server on loopback that stands for a web site or an S3 store, and tells what it was asked."""

import os
import socket
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from email.message import Message
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

PASSWORD = "open-sesame"


@dataclass
class Asked:
    path: str
    headers: Message
    body: bytes


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture
def no_proxy_or_cloud_login(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith(("AWS_", "PG")):
            monkeypatch.delenv(name)


@contextmanager
def serving(answer, context=None):
    """Gives the host and the requests so far. `answer` turns a request into a status, a body and more headers."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(Asked(self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"] or 0))))
            status, body, more = answer(requests[-1])
            self.send_response(status)
            usual = {"Content-Length": len(body), "Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT", "ETag": '"1"'}
            for name, value in (usual | more).items():
                self.send_header(name, value)
            self.end_headers()
            if self.command != "HEAD":
                self.wfile.write(body)

        do_HEAD = do_POST = do_GET

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"127.0.0.1:{server.server_port}", requests
        finally:
            server.shutdown()
