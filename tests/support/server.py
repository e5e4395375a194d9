"""A real HTTPS server on loopback, scripted path by path."""

import socketserver
import ssl
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from email.message import Message
from http.server import BaseHTTPRequestHandler


@dataclass
class Reply:
    status: int = 200
    body: bytes = b""
    headers: dict = field(default_factory=dict)

    def __call__(self, handler):
        handler.send_response_only(self.status)
        for name, value in self.headers.items():
            handler.send_header(name, value)
        handler.send_header("Content-Length", str(len(self.body)))
        handler.end_headers()
        handler.wfile.write(self.body)


@dataclass
class Request:
    path: str
    headers: Message
    client_port: int


def cached(body, etag='"v1"'):
    """Answers 304 to a request that already has `etag`."""

    def reply(handler):
        unchanged = handler.headers["If-None-Match"] == etag
        (Reply(304) if unchanged else Reply(200, body, {"ETag": etag}))(handler)

    return reply


def raw(data):
    def reply(handler):
        handler.wfile.write(data)
        handler.close_connection = True

    return reply


def stall(handler):
    """Says nothing until the client goes away."""
    handler.rfile.read(1)
    handler.close_connection = True


def drip(first, forever):
    def reply(handler):
        handler.wfile.write(first)
        while not handler.server.stopping.wait(0.02):
            handler.wfile.write(forever)

    return reply


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        self.server.requests.append(Request(self.path, self.headers, self.client_address[1]))
        replies = self.server.routes.get(self.path, [Reply(404)])
        (replies.pop(0) if len(replies) > 1 else replies[0])(self)

    def log_message(self, *args):
        pass


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, certificate, host="127.0.0.1"):
        super().__init__((host, 0), _Handler)
        self.context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        certificate.configure_cert(self.context)
        self.routes = {}
        self.requests = []
        self.stopping = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def url(self, path="/feed"):
        return "https://{}:{}{}".format(*self.server_address, path)

    def serve(self, *replies, path="/feed"):
        """Gives the replies in turn, and the last one from then on. Bytes mean a plain 200."""
        self.routes[path] = [Reply(200, r) if isinstance(r, bytes) else r for r in replies]
        return self.url(path)

    def finish_request(self, request, client_address):
        with suppress(OSError), self.context.wrap_socket(request, server_side=True) as secured:
            super().finish_request(secured, client_address)

    def stop(self):
        self.stopping.set()
        self.shutdown()
        self.server_close()
