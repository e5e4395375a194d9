import socket
import threading

import pytest

from tests.support.server import Reply, raw
from tray.fetch import NEVER_RETRY, Credentials, FatalError, FetchError, RetryableError, fetch


def plain(url):
    return url.replace("https://", "http://")


@pytest.mark.parametrize(
    "prefix", ["http://", "HTTP://", "feed://", "feed:https://", "feed:http://"]
)
def test_a_source_is_upgraded_only_when_asked(server, prefix):
    source = server.serve(b"x").replace("https://", prefix)
    with pytest.raises(FatalError):
        fetch(source)
    assert not server.requests
    assert fetch(source, upgrade=True).url == server.url()


def test_credentials_follow_the_upgrade(server):
    url = plain(server.serve(b"x"))
    fetch(url, upgrade=True, credentials=Credentials.bearer(url, "t"))
    fetch(url.replace("//", "//me:pw@"), upgrade=True)
    assert [r.headers["Authorization"] for r in server.requests] == ["Bearer t", "Basic bWU6cHc="]


def test_a_redirect_to_http_is_tried_over_https(server):
    target = server.serve(b"there", path="/new")
    fetched = fetch(server.serve(Reply(301, headers={"Location": plain(target)})))
    assert (fetched.body, fetched.moved_to) == (b"there", target)


def test_a_closed_port_means_no_https(server):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        target = f"http://127.0.0.1:{closed.getsockname()[1]}/"
        for source in (target, server.serve(Reply(302, headers={"Location": target}))):
            with pytest.raises(FatalError, match=r"has no https.*could not connect") as caught:
                fetch(source, upgrade=True)
            assert (caught.value.problem.code, caught.value.attempts) == ("no-https", 1)


def test_a_plain_http_server_is_never_sent_a_request():
    heard = []

    def answer():
        with listener.accept()[0] as client:
            heard.append(client.recv(65536))
            client.sendall(b"HTTP/1.0 400 Bad Request\r\n\r\n")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=answer, daemon=True).start()
        with pytest.raises(FatalError, match="has no https"):
            fetch(f"http://127.0.0.1:{listener.getsockname()[1]}/", upgrade=True)
    assert heard[0].startswith(b"\x16\x03")  # a TLS handshake


def test_a_silent_port_may_be_tried_again(server):
    fetch(server.serve(b"loads requests, which must not use up the time"))
    with socket.create_server(("127.0.0.1", 0)) as mute:
        source = f"http://127.0.0.1:{mute.getsockname()[1]}/"
        with pytest.raises(RetryableError, match=r"has no https.*timed out"):
            fetch(source, upgrade=True, timeout=0.3)


def test_a_site_that_sends_https_back_to_http_has_no_https(server):
    with pytest.raises(FatalError, match=r"has no https.*back to http"):
        fetch(server.serve(Reply(301, headers={"Location": plain(server.url())})))


@pytest.mark.parametrize(
    ("reply", "code"), [(Reply(404), "http-status"), (raw(b""), "connection-dropped")]
)
def test_a_failure_after_tls_is_not_blamed_on_https(server, reply, code):
    with pytest.raises(FetchError) as caught:
        fetch(plain(server.serve(reply)), upgrade=True, retry=NEVER_RETRY)
    assert caught.value.problem.code == code
