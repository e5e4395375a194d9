import gzip
import io
import threading
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.server import Reply, drip, raw
from tray.fetch import (
    NEVER_RETRY,
    CancelledError,
    CancelToken,
    FatalError,
    RetryableError,
    TooLargeError,
    fetch,
)
from tray.fetch.body import Body, CutShortError

TEXT = b"<feed/>" * 100
CODINGS = [
    ("gzip", gzip.compress),
    ("deflate", zlib.compress),
    ("deflate", lambda data: zlib.compress(data, wbits=-15)),
]


@pytest.mark.parametrize(("coding", "compress"), CODINGS)
def test_each_coding_is_read_under_the_limit(server, coding, compress):
    url = server.serve(Reply(200, compress(TEXT), {"Content-Encoding": coding}))
    assert fetch(url, max_size=700).body == TEXT
    with pytest.raises(TooLargeError):
        fetch(url, max_size=699)


@given(st.binary(max_size=40), st.sampled_from([1, 30_000]), st.sampled_from(CODINGS), st.data())
def test_a_body_reads_the_same_however_it_is_split_and_never_when_cut(seed, times, coding, data):
    def read(sent):
        body = Body(len(seed) * times + 10_000, unpack=True)
        body.decode_as(coding[0])
        for start in range(0, len(sent), size):
            body.add(sent[start : start + size])
        body.finish()
        return body.data

    size = data.draw(st.sampled_from([1, 2, 7, 65536]))
    sent = coding[1](gzip.compress(seed * times) + gzip.compress(b"end"))
    assert read(sent) == seed * times + b"end"
    with pytest.raises(CutShortError):
        read(sent[: data.draw(st.integers(1, len(sent) - 1))])


def test_a_gzip_document_is_unpacked_when_asked(server, tmp_path):
    packed = gzip.compress(TEXT)
    (tmp_path / "feed.gz").write_bytes(packed)
    twice = server.serve(Reply(200, gzip.compress(packed), {"Content-Encoding": "gzip"}), path="/2")
    for source in (server.serve(packed), twice, tmp_path / "feed.gz"):
        assert fetch(source).body == packed
        assert fetch(source, unpack=True, max_size=700).body == TEXT
        with pytest.raises(TooLargeError):
            fetch(source, unpack=True, max_size=699)


@pytest.mark.parametrize("body", [b"", b"x", b"\x1f", TEXT, b"x\x9c not zlib"])
def test_unpacking_leaves_any_other_document_alone(server, body):
    assert fetch(server.serve(body), unpack=True).body == body


def test_a_cut_gzip_document_is_an_error(server, tmp_path):
    cut = gzip.compress(TEXT)[:-4]
    (tmp_path / "cut.gz").write_bytes(cut)
    with pytest.raises(FatalError, match="compressed file is damaged"):
        fetch(tmp_path / "cut.gz", unpack=True)
    with pytest.raises(RetryableError, match="cut short"):
        fetch(server.serve(cut), unpack=True, retry=NEVER_RETRY)


def test_only_the_successful_body_goes_into_the_file(server, tmp_path):
    cut = raw(b"HTTP/1.1 200 OK\r\nContent-Length: 9999\r\n\r\n" + b"x" * 999)
    server.serve(TEXT, path="/new")
    url = server.serve(cut, Reply(307, b"moved", {"Location": "/new"}))
    with (tmp_path / "out").open("wb") as file:
        file.write(b"old" * 999)
        fetched = fetch(url, into=file)
        assert (tmp_path / "out").read_bytes() == TEXT
    assert (fetched.body, fetched.size, fetched.attempts) == (b"", 700, 2)
    copy = io.BytesIO()
    assert (fetch(tmp_path / "out", into=copy).body, copy.getvalue()) == (b"", TEXT)


def test_a_failure_leaves_the_file_empty(server):
    token = CancelToken()

    class Cancelling(io.BytesIO):
        def write(self, data):
            token.cancel()
            return super().write(data)

    file = Cancelling()
    with pytest.raises(CancelledError):
        fetch(server.serve(drip(b"HTTP/1.1 200 OK\r\n\r\n", b"x")), into=file, cancel=token)
    for thread in threading.enumerate():
        if thread.name == "fetch":
            thread.join()
    assert file.getvalue() == b""


def test_a_closed_body_writes_no_more():
    file = io.BytesIO()
    body = Body(100, file)
    body.add(b"in time")
    body.close()
    body.add(b"late")
    assert file.getvalue() == b"in time"


def test_a_full_disk_is_named(server):
    class FullDisk(io.FileIO):
        def truncate(self):  # the device has no length to cut
            return 0

    with FullDisk("/dev/full", "w") as file:
        for source in (server.serve(TEXT), __file__):
            with pytest.raises(FatalError, match="disk is full"):
                fetch(source, into=file)
