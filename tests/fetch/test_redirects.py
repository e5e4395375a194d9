import pytest

from tests.support.server import Reply
from tray.fetch import Credentials, FatalError, Session, fetch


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
        (to("ftp://127.0.0.1/"), "not https"),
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


def cookie_wall(location, status=302):
    def reply(handler):
        admitted = handler.headers["Cookie"] == "seen=1"
        headers = {"Location": location, "Set-Cookie": "seen=1; Path=/; Secure"}
        (Reply(200, b"in") if admitted else Reply(status, headers=headers))(handler)

    return reply


@pytest.mark.parametrize("via", ["/feed", "/bounce"])
def test_a_cookie_goes_back_within_one_fetch_only(server, via):
    server.serve(to("/feed", 301), path="/bounce")
    url = server.serve(cookie_wall(via, 301))
    with Session() as session:
        for _ in range(2):
            server.requests.clear()
            fetched = fetch(url, session=session)
            assert (fetched.body, fetched.moved_to) == (b"in", None)
            assert server.requests[0].headers["Cookie"] is None


def test_a_cookie_stays_with_its_host(server):
    server.serve(b"x", path="/other")
    fetch(server.serve(cookie_wall(server.url("/other").replace("127.0.0.1", "localhost"))))
    assert server.requests[1].headers["Cookie"] is None


def test_setting_the_same_cookie_again_is_a_loop(server):
    with pytest.raises(FatalError, match="loop"):
        fetch(server.serve(Reply(302, headers={"Location": "/feed", "Set-Cookie": "a=b"})))
    assert len(server.requests) == 2
