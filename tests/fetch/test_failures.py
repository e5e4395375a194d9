import gzip
import socket
import threading
from datetime import UTC, datetime

import pytest
import trustme

from tests.support.server import Reply, drip, raw, stall
from tests.support.waiting import eventually
from tray.fetch import (
    NEVER_RETRY,
    CancelledError,
    CancelToken,
    Credentials,
    FatalError,
    RetryableError,
    Session,
    TooLargeError,
    fetch,
)

GZIP = {"Content-Encoding": "gzip"}
ENDLESS = {
    "silence": stall,
    "headers": drip(b"HTTP/1.1 200 OK\r\nX: ", b"x"),
    "continues": drip(b"", b"HTTP/1.1 100 Continue\r\n\r\n"),
    "declared body": drip(b"HTTP/1.1 200 OK\r\nContent-Length: 99999\r\n\r\n", b"x"),
    "undeclared body": drip(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n", b"x"),
}


def no_fetch_thread_is_left():
    return not any(thread.name == "fetch" for thread in threading.enumerate())


@pytest.mark.parametrize(
    "source",
    ["http://127.0.0.1/", "ftp://127.0.0.1/", "https:///x", "https:x", "https://127.0.0.1:99999/"],
)
def test_an_unusable_url_is_refused_before_any_attempt(source):
    with pytest.raises(FatalError, match="https") as caught:
        fetch(source)
    assert caught.value.attempts == 0


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (raw(b""), "dropped the connection"),
        (raw(b"hello\r\n\r\n"), "not valid HTTP"),
        (raw(b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nabc"), "cut short"),
        (raw(b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n3\r\nabc\r\n"), "cut short"),
        (Reply(200, gzip.compress(b"x" * 999)[:-6], GZIP), "cut short"),
        (Reply(200, b"not gzip", GZIP), "damaged"),
    ],
)
def test_a_broken_answer_is_retryable(server, reply, reason):
    with pytest.raises(RetryableError, match=reason):
        fetch(server.serve(reply), retry=NEVER_RETRY)


def test_a_refused_connection_is_retryable():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(RetryableError, match="could not connect") as caught:
            fetch(f"https://127.0.0.1:{closed.getsockname()[1]}/", retry=NEVER_RETRY)
    assert (caught.value.status, caught.value.size) == (None, 0)


def test_a_failed_or_stuck_lookup_is_retryable(monkeypatch):
    released = threading.Event()

    def resolver(*args):  # the real one would leave loopback
        released.wait()
        raise socket.gaierror

    monkeypatch.setattr(socket, "getaddrinfo", resolver)
    with pytest.raises(RetryableError, match="timed out"):
        fetch("https://localhost/", timeout=0.3)
    released.set()
    with pytest.raises(RetryableError, match="could not be looked up"):
        fetch("https://localhost/", retry=NEVER_RETRY)
    eventually(no_fetch_thread_is_left)


def test_each_certificate_problem_is_fatal_and_named(new_server, authority):
    past = {"not_after": datetime(2001, 1, 1, tzinfo=UTC)}
    for certificate, reason in [
        (trustme.CA().issue_cert("127.0.0.1"), "not trusted"),
        (authority.issue_cert("other.example"), "another host"),
        (authority.issue_cert("127.0.0.1", **past), "expired"),
    ]:
        with pytest.raises(FatalError, match=reason):
            fetch(new_server(certificate).serve(b"x"))


def test_files_are_read_by_path_or_url(tmp_path):
    path = tmp_path / "a b#é.json"
    path.write_bytes(b"abc")
    for source in (path, str(path), path.as_uri()):
        fetched = fetch(source)
        assert (fetched.body, fetched.status, fetched.size) == (b"abc", None, 3)


def test_each_file_problem_is_fatal_and_named(tmp_path):
    for source, reason in [
        (tmp_path / "missing", "no such file"),
        (tmp_path, "a folder"),
        ("/dev/zero", "larger than the limit of 1 MiB"),
        ("a\0b", "not a valid file name"),
    ]:
        with pytest.raises(FatalError, match=reason):
            fetch(source)


def test_the_limit_counts_decoded_bytes(server):
    members = gzip.compress(b"a" * 600) + gzip.compress(b"b" * 400)
    url = server.serve(Reply(200, members, GZIP))
    assert fetch(url, max_size=1000).body == b"a" * 600 + b"b" * 400
    with pytest.raises(TooLargeError, match="999 bytes") as caught:
        fetch(url, max_size=999)
    assert (caught.value.status, caught.value.size) == (200, 1000)


def test_error_and_redirect_bodies_are_read_only_up_to_the_limit(server):
    bomb = gzip.compress(bytes(2**24))
    server.serve(Reply(503, bomb, GZIP), path="/next")
    with pytest.raises(RetryableError, match="503") as caught:
        fetch(server.serve(Reply(307, bomb, GZIP | {"Location": "/next"})), retry=NEVER_RETRY)
    assert [seen.size for seen in caught.value.responses] == [2**20 + 1] * 2


@pytest.mark.parametrize("reply", ENDLESS.values(), ids=ENDLESS)
def test_the_deadline_holds_however_the_server_drips(server, reply):
    with pytest.raises(RetryableError, match="timed out"):
        fetch(server.serve(reply), timeout=0.3)
    eventually(no_fetch_thread_is_left)


@pytest.mark.parametrize("reply", ENDLESS.values(), ids=ENDLESS)
def test_cancelling_ends_a_fetch_on_a_reused_connection(server, reply):
    token = CancelToken()
    url = server.serve(b"first", lambda handler: (token.cancel(), reply(handler)))
    with Session() as session:
        fetch(url, session=session)
        with pytest.raises(CancelledError):
            fetch(url, session=session, cancel=token, timeout=600)
        eventually(no_fetch_thread_is_left)
    assert len({request.client_port for request in server.requests}) == 1


def test_cancelling_ends_a_handshake_and_a_wait(server):
    with socket.create_server(("127.0.0.1", 0)) as mute:
        retry_later = server.serve(Reply(503, headers={"Retry-After": "5"}))
        for url in (f"https://127.0.0.1:{mute.getsockname()[1]}/", retry_later):
            token = CancelToken()
            threading.Timer(0.2, token.cancel).start()
            with pytest.raises(CancelledError):
                fetch(url, cancel=token, timeout=600)
            eventually(no_fetch_thread_is_left)


@pytest.mark.parametrize("login", ["me:hunter2", "me:hunter2/x", "me:hunter2#x", "hunter2"])
def test_no_error_shows_a_secret(server, login):
    url = server.serve(Reply(401), path="/feed?token=hunter2&page=2")
    with pytest.raises(FatalError, match="credentials were refused") as caught:
        fetch(url.replace("//", f"//{login}@"))
    assert caught.value.url == server.url("/feed?token=***&page=2")
    assert "hunter2" not in repr(caught.value) + repr(caught.value.responses)


def test_a_token_that_would_split_a_header_is_refused_unseen(server):
    with pytest.raises(FatalError, match="Authorization") as caught:
        fetch(server.url(), credentials=Credentials.bearer(server.url(), "hunter2\nX: y"))
    assert "hunter2" not in str(caught.value)
    assert not server.requests
