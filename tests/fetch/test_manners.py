import select
import socket
import socketserver
import struct
import threading
from contextlib import suppress

import pytest

from tests.support.server import Reply
from tray import __version__
from tray.fetch import FatalError, Session, fetch


class Tunnel(socketserver.BaseRequestHandler):
    """A SOCKS5 and CONNECT proxy that leads to loopback only."""

    def handle(self):
        client = self.request
        greeting = client.recv(4096)
        self.server.greetings.append(greeting)
        if greeting.startswith(b"CONNECT"):
            port = int(greeting.split()[1].rpartition(b":")[2])
            client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        else:
            client.sendall(b"\5\0")
            (port,) = struct.unpack(">H", client.recv(4096)[-2:])
            client.sendall(b"\5\0\0\1" + bytes(6))
        with suppress(OSError), socket.create_connection(("127.0.0.1", port)) as upstream:
            other = {client: upstream, upstream: client}
            while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


@pytest.fixture
def proxy():
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Tunnel) as tunnel:
        tunnel.daemon_threads = True
        tunnel.greetings = []
        threading.Thread(target=tunnel.serve_forever, args=(0.02,), daemon=True).start()
        yield tunnel
        tunnel.shutdown()


def test_says_who_it_is_and_sends_no_cookie_or_netrc(server, home):
    (home / ".netrc").write_text("default login me password hunter2\n")
    url = server.serve(Reply(200, b"x", {"Set-Cookie": "a=b", "Cache-Control": "a, max-age=60"}))
    with Session() as session:
        fetch(url, session=session)
        assert fetch(url, session=session).max_age == 60
    sent = server.requests[1].headers
    assert sent["User-Agent"] == f"notice-tray/{__version__}"
    assert (sent["Accept-Encoding"], sent["Cookie"], sent["Authorization"]) == ("gzip", None, None)


@pytest.mark.parametrize("prefix", ["http://", "http://me:pw@", "socks://", ""])
def test_uses_the_proxy_in_the_environment(server, proxy, monkeypatch, prefix):
    monkeypatch.setenv("https_proxy", f"{prefix}127.0.0.1:{proxy.server_address[1]}")
    assert fetch(server.serve(b"direct")).body == b"direct"
    assert not proxy.greetings

    monkeypatch.setenv("no_proxy", "")
    assert fetch(server.serve(b"tunnelled")).body == b"tunnelled"
    (greeting,) = proxy.greetings
    assert (b"Basic bWU6cHc=" in greeting) == ("@" in prefix)


def test_an_unusable_proxy_stops_the_request(server, monkeypatch):
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(FatalError, match="proxy setting"):
        fetch(server.serve(b"x"))
    assert not server.requests
