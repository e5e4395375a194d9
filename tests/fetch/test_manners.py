import select
import socket
import socketserver
import struct
import subprocess
import sys
import threading
from contextlib import suppress

import pytest

from tests.support.server import Reply
from tray import __version__
from tray.fetch import NEVER_RETRY, Credentials, FatalError, RetryableError, Session, fetch
from tray.fetch.transport import proxies_for
from tray.fetch.urls import Origin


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


@pytest.mark.parametrize("setting", ["closed://127.0.0.1", "http://", "http://[", "socks9://x"])
def test_an_unusable_proxy_stops_the_request_before_any_lookup(server, monkeypatch, setting):
    lookups = []
    monkeypatch.setattr(socket, "getaddrinfo", lambda *args: lookups.append(args))
    monkeypatch.setenv("https_proxy", setting)
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(FatalError, match="proxy setting"):
        fetch(server.serve(b"x"))
    assert not lookups


def test_a_proxys_password_may_hold_any_character(server, proxy, monkeypatch):
    monkeypatch.setenv("https_proxy", f"http://me:p/€@127.0.0.1:{proxy.server_address[1]}")
    monkeypatch.setenv("no_proxy", "")
    fetch(server.serve(b"x"))
    assert Credentials.basic("", "me", "p/€").authorization.encode() in proxy.greetings[0]


@pytest.mark.parametrize("scheme", ["http", "socks5"])
def test_a_proxy_that_is_down_is_not_blamed_on_the_site(server, monkeypatch, scheme):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("https_proxy", f"{scheme}://127.0.0.1:{closed.getsockname()[1]}")
        monkeypatch.setenv("no_proxy", "")
        with pytest.raises(RetryableError) as caught:
            fetch(server.url().replace("https", "http"), upgrade=True, retry=NEVER_RETRY)
    assert caught.value.problem.code == "proxy-unreachable"


@pytest.mark.parametrize(
    ("no_proxy", "host", "direct"),
    [
        ("*", "a.example", True),
        ("b.example, .example", "a.example", True),
        ("a.example:8443", "a.example", True),
        ("a.example:1", "a.example", False),
        ("10.0.0.0/8", "10.1.2.3", True),
        ("10.1.2.3:8443", "10.1.2.3", True),
        ("fd00::/8", "fd00::1", True),
        ("127.0.0.0/8,localhost", "a.example", False),
    ],
)
def test_no_proxy_spellings(monkeypatch, no_proxy, host, direct):
    monkeypatch.setenv("no_proxy", no_proxy)
    assert (proxies_for(Origin(host, 8443)) == {}) == direct


def test_an_address_goes_out_with_its_escapes(server):
    assert fetch(server.serve(b"x", path="/a%7Eb?sig=%41%2F")).body == b"x"


def test_a_charset_with_no_value_does_no_harm(server):
    url = server.serve(Reply(200, b"x", {"Content-Type": "text/xml; charset"}))
    assert fetch(url).content_type == "text/xml; charset"


def test_requests_loads_at_the_first_request(server):
    script = """
import sys
from tray.fetch import Session, fetch

for source in sys.argv[1:]:
    with Session() as session:
        fetch(source, session=session)
    print("requests" in sys.modules)
"""
    command = [sys.executable, "-c", script, __file__, server.serve(b"x")]
    ran = subprocess.run(command, capture_output=True, text=True)
    assert (ran.stdout, ran.stderr) == ("False\nTrue\n", "")
