from http import HTTPStatus

import pytest

from tests.support.server import Reply, raw
from tray.fetch import NEVER_RETRY, FatalError, Outcome, RetryableError, Validators, fetch
from tray.fetch.status import STATUS_TABLE
from tray.i18n.problem import Problem

PROCEED = [200, 201, 202, 203, 302]
FOLLOW = [300, 301, 303, 307, 308]
RETRY = [408, 409, 429, 500, 502, 503, 504, 507]
FAIL = [
    *(101, 205, 206, 207, 208, 226),
    *(*range(400, 408), *range(410, 419), *range(421, 427), 428, 431, 451),
    *(501, 505, 506, 508, 510, 511),
]


def test_the_cases_below_cover_the_whole_table():
    assert sorted([100, 102, 103, 204, 304, *PROCEED, *FOLLOW, *RETRY, *FAIL]) == list(STATUS_TABLE)
    assert set(STATUS_TABLE) == {status.value for status in HTTPStatus} - {305}


@pytest.mark.parametrize("status", [*PROCEED, 299])
def test_proceeds_with_the_body(server, status):
    fetched = fetch(server.serve(Reply(status, b"hello")))
    assert (fetched.outcome, fetched.body) == (Outcome.OK, b"hello")
    assert (fetched.status, fetched.size, fetched.attempts) == (status, 5, 1)


@pytest.mark.parametrize("status", [*FOLLOW, 302, 305, 399])
def test_follows(server, status):
    target = server.serve(b"there", path="/new")
    fetched = fetch(server.serve(Reply(status, b"go", {"Location": "/new"})))
    assert (fetched.body, fetched.url) == (b"there", target)
    assert [(seen.status, seen.size) for seen in fetched.responses] == [(status, 2), (200, 5)]
    assert fetched.moved_to == (target if status in (301, 308) else None)


@pytest.mark.parametrize("status", [*RETRY, 599])
def test_is_retryable(server, status):
    with pytest.raises(RetryableError, match=str(status)) as caught:
        fetch(server.serve(Reply(status, b"busy")), retry=NEVER_RETRY)
    assert (caught.value.status, caught.value.size) == (status, 4)
    assert caught.value.url == server.url()


@pytest.mark.parametrize("status", [*FAIL, 499, 999])
def test_is_fatal_and_not_retried(server, status):
    with pytest.raises(FatalError, match=str(status)) as caught:
        fetch(server.serve(Reply(status)))
    assert (caught.value.status, caught.value.attempts, len(server.requests)) == (status, 1, 1)


def interim(status):
    return b"HTTP/1.1 %d Wait\r\nLink: </style.css>\r\n\r\n" % status


@pytest.mark.parametrize("statuses", [[100], [102], [103], [102, 103, 103, 199]])
def test_a_1xx_is_only_a_prelude_to_the_real_answer(server, statuses):
    answer = b"".join(map(interim, statuses)) + b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
    fetched = fetch(server.serve(raw(answer)))
    assert (fetched.body, [seen.status for seen in fetched.responses]) == (b"ok", [200])


@pytest.mark.parametrize("status", [100, 102, 103, 199])
def test_a_1xx_and_then_a_close_fails(server, status):
    with pytest.raises(FatalError, match=str(status)) as caught:
        fetch(server.serve(raw(interim(status))))
    assert (caught.value.status, len(server.requests)) == (status, 1)


def test_a_1xx_and_then_silence_fails_when_the_time_is_up(server):
    fetch(server.serve(b"loads requests, which must not use up the time"))
    with pytest.raises(FatalError, match=r"processing \(102\)"):
        fetch(server.serve(Reply(102)), timeout=0.5)


def test_a_status_is_an_argument_of_its_problem(server):
    with pytest.raises(FatalError) as caught:
        fetch(server.serve(Reply(404)))
    problem = caught.value.problem
    assert (problem.code, problem.arguments["status"]) == ("http-status", 404)
    assert (
        caught.value.reason == str(Problem.from_json(problem.to_json())) == "feed not found (404)"
    )


@pytest.mark.parametrize("status", [202, 204])
def test_no_content_changes_nothing(server, status):
    url = server.serve(Reply(status, headers={"ETag": '"other"'}))
    fetched = fetch(url, validators=Validators('"old"'))
    assert (fetched.outcome, fetched.validators) == (Outcome.NO_CONTENT, Validators('"old"'))


def test_validators_go_back_unaltered_and_survive_a_bare_304(server):
    etag, modified = 'W/"caf\xe9-gzip"', "Friday, 25-Dec-26 10:00:00 GMT"
    url = server.serve(Reply(200, b"x", {"ETag": etag, "Last-Modified": modified}), Reply(304))
    second = fetch(url, validators=fetch(url).validators)
    sent = server.requests[1].headers
    assert (sent["If-None-Match"], sent["If-Modified-Since"]) == (etag, modified)
    assert (second.outcome, second.validators) == (Outcome.NOT_MODIFIED, Validators(etag, modified))
