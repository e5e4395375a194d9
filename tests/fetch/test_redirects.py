import pytest

from tests.support.server import Reply
from tray.fetch import Credentials, FatalError, fetch


def to(location, status=307):
    return Reply(status, headers={"Location": location})


def chain(server, hops):
    for hop in range(hops):
        server.serve(to(f"/{hop + 1}"), path=f"/{hop}")
    server.serve(b"end", path=f"/{hops}")
    return server.url("/0")


def test_ten_hops_are_followed_and_eleven_are_not(server):
    assert fetch(chain(server, 10)).body == b"end"
    with pytest.raises(FatalError, match="more than 10"):
        fetch(chain(server, 11))


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (to("/feed"), "loop"),
        (Reply(301), "no address"),
        (to("http://127.0.0.1:1/"), "not https"),
        (to("file:///nowhere"), "not https"),
        (to("https://[bad"), "not https"),
    ],
)
def test_a_bad_redirect_is_fatal(server, reply, reason):
    with pytest.raises(FatalError, match=reason):
        fetch(server.serve(reply))


def test_only_the_leading_permanent_hops_count_as_a_move(server):
    server.serve(to("/temporary"), path="/permanent")
    server.serve(to("/end", 301), path="/temporary")
    server.serve(b"x", path="/end")
    assert fetch(server.serve(to("/permanent", 308))).moved_to == server.url("/permanent")


def test_a_location_with_raw_utf8_is_escaped(server):
    server.serve(b"x", path="/caf%C3%A9%20bar")
    assert fetch(server.serve(to("/café bar".encode().decode("latin-1")))).body == b"x"


def test_credentials_stay_with_their_origin(server, new_server):
    other_port = new_server()
    other_host = server.url("/alias").replace("127.0.0.1", "localhost")
    server.serve(to(server.url("/home")), path="/alias")
    server.serve(b"x", path="/home")
    url = server.serve(to(other_port.serve(to(other_host))))
    fetch(url, credentials=Credentials.bearer(url, "s3cret"))
    sent = [request.headers["Authorization"] for request in server.requests + other_port.requests]
    assert sent == ["Bearer s3cret", None, "Bearer s3cret", None]
