"""The fetch itself: attempts, redirects and the waits between them."""

import os
import re
import string
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote, urldefrag, urljoin

from tray import __version__
from tray.fetch.body import Body, BodyTooLargeError
from tray.fetch.cancel import AbandonedError, CancelToken, Step
from tray.fetch.errors import CancelledError, FatalError, FetchError, RetryableError, too_large
from tray.fetch.local import read_file
from tray.fetch.retry import RetryPolicy, retry_after_seconds
from tray.fetch.session import Session
from tray.fetch.status import Action, action_for, describe
from tray.fetch.urls import Origin, https_origin, local_path, redact, split_userinfo
from tray.fetch.values import Credentials, Fetched, Outcome, ResponseRecord, Validators

MAX_HOPS = 10
LONGEST_QUICK_WAIT = 5.0
_ACCEPT = "application/feed+json, application/atom+xml, application/rss+xml, */*;q=0.8"
_HEADER_VALUE = re.compile(r"[\t\x20-\x7e\x80-\xff]*")


def fetch(
    source: str | os.PathLike[str],
    *,
    validators: Validators | None = None,
    credentials: Credentials | None = None,
    retry: RetryPolicy | None = None,
    timeout: float = 30,
    max_size: int = 2**20,
    cancel: CancelToken | None = None,
    session: Session | None = None,
) -> Fetched:
    """Reads `source`, or raises `RetryableError` or `FatalError`.

    `timeout` is in seconds for the whole fetch, retries included. `max_size` is in decoded bytes.
    A user name and password in the URL act as basic `credentials`.
    """
    url, login = split_userinfo(os.fspath(source))
    with ExitStack() as owned:
        return _Fetch(
            source=url,
            validators=validators or Validators(),
            credentials=credentials or (Credentials.basic(url, *login) if login else None),
            timeout=timeout,
            deadline=time.monotonic() + timeout,
            max_size=max_size,
            cancel=cancel or CancelToken(),
            session=session or owned.enter_context(Session()),
        ).run(retry or RetryPolicy())


@dataclass
class _Response:
    """Filled in as it arrives, so that one that is broken off can still be reported."""

    body: Body
    status: int = 0
    headers: Mapping[str, str] = field(default_factory=dict)

    @property
    def action(self) -> Action:
        if self.status == 302 and self.headers.get("Location"):
            return Action.FOLLOW
        return action_for(self.status)


@dataclass
class _Fetch:
    source: str
    validators: Validators
    credentials: Credentials | None
    timeout: float
    deadline: float
    max_size: int
    cancel: CancelToken
    session: Session
    attempts: int = 0
    responses: list[ResponseRecord] = field(default_factory=list)

    def run(self, retry: RetryPolicy) -> Fetched:
        try:
            fetched = self._with_retries(retry)
        except FetchError as error:
            error.attempts, error.responses = self.attempts, tuple(self.responses)
            raise
        return replace(fetched, attempts=self.attempts, responses=tuple(self.responses))

    def _with_retries(self, retry: RetryPolicy) -> Fetched:
        path = local_path(self.source)
        if path is None and https_origin(self.source) is None:
            raise FatalError(self.source, _why_refused(self.source))
        while True:
            self.attempts += 1
            answered = len(self.responses)
            try:
                return self._read(path) if path else self._follow()
            except RetryableError as error:
                wait = max(retry.delay(self.attempts), error.retry_after)
                throttled = any(seen.status == 429 for seen in self.responses[answered:])
                if (
                    self.cancel.cancelled
                    or not retry.allows(self.attempts)
                    or (path and not os.path.isfile(path))  # a pipe can't be read twice
                    or error.retry_after > LONGEST_QUICK_WAIT
                    or (throttled and not error.retry_after)
                    or time.monotonic() + wait >= self.deadline
                ):
                    raise
            self.cancel.sleep(wait)
            if self.cancel.cancelled:
                raise CancelledError(self.source, "cancelled")

    def _perform(self, work: Callable[[Step], None]) -> None:
        step = Step(self.cancel, self.deadline)
        try:
            step.perform(lambda: work(step))
        except BodyTooLargeError:
            raise too_large(self.source, self.max_size) from None
        except AbandonedError:
            self.session.close()
            if self.cancel.cancelled:
                raise CancelledError(self.source, "cancelled") from None
            raise RetryableError(self.source, f"timed out after {self.timeout:g} s") from None

    def _read(self, path: Path) -> Fetched:
        body = Body(self.max_size)
        try:
            self._perform(lambda step: read_file(self.source, path, body, step))
        finally:
            self.responses.append(ResponseRecord(redact(self.source), None, len(body.data)))
        return Fetched(Outcome.OK, path.absolute().as_uri(), bytes(body.data))

    def _follow(self) -> Fetched:
        visited = [urldefrag(self.source).url]
        moved_to, permanent = None, True
        while (response := self._exchange(visited[-1])).action is Action.FOLLOW:
            visited.append(self._next_hop(response, visited))
            permanent = permanent and response.status in (301, 308)
            moved_to = visited[-1] if permanent else moved_to
        if response.action is not Action.PROCEED:
            raise self._status_error(response, visited[-1])
        return self._result(response, visited[-1], moved_to)

    def _exchange(self, url: str) -> _Response:
        origin = https_origin(url)
        assert origin
        headers = self._headers(origin)
        response = _Response(Body(self.max_size))

        def work(step: Step) -> None:
            from tray.fetch.transport import read_body

            # The socket's own time-out only ends a thread that was abandoned while connecting.
            raw = self.session._transport().get(url, origin, headers, step.seconds_left + 1)
            response.headers, response.status = raw.headers, raw.status
            read_body(self.source, raw, response.body)

        try:
            self._perform(work)
        except FetchError as error:
            # Only a feed's body matters: a broken error page must not hide its status.
            body_is_irrelevant = response.status and response.action is not Action.PROCEED
            if not body_is_irrelevant or self.cancel.cancelled:
                error.url = redact(self.source)
                raise
        finally:
            if response.status:
                size = len(response.body.data)
                self.responses.append(ResponseRecord(redact(url), response.status, size))
        if response.status < 200:
            self.session.close()  # the real response may still follow on that connection
        return response

    def _headers(self, origin: Origin) -> dict[str, str]:
        wanted = {
            "User-Agent": f"notice-tray/{__version__}",
            "Accept": _ACCEPT,
            "Accept-Encoding": "gzip",
            "If-None-Match": self.validators.etag,
            "If-Modified-Since": self.validators.last_modified,
            "Authorization": self._authorization(origin),
        }
        headers = {name: value for name, value in wanted.items() if value}
        for name, value in headers.items():
            if not _HEADER_VALUE.fullmatch(value):
                raise FatalError(self.source, f"the {name} header has a character HTTP forbids")
        return headers

    def _authorization(self, origin: Origin | None) -> str | None:
        if self.credentials and https_origin(self.credentials.url) == origin:
            return self.credentials.authorization
        return None

    def _next_hop(self, response: _Response, visited: list[str]) -> str:
        location = response.headers.get("Location", "").strip()
        if not location:
            raise FatalError(self.source, f"redirected ({response.status}) with no address")
        try:
            escaped = quote(location, safe=string.punctuation, encoding="latin-1")
            target = urldefrag(split_userinfo(urljoin(visited[-1], escaped))[0]).url
        except ValueError:
            target = ""
        if https_origin(target) is None:
            raise FatalError(self.source, "redirected to an address that is not https")
        if target in visited:
            raise FatalError(self.source, "redirected in a loop")
        if len(visited) > MAX_HOPS:
            raise FatalError(self.source, f"redirected more than {MAX_HOPS} times")
        return target

    def _status_error(self, response: _Response, url: str) -> FetchError:
        reason = describe(response.status)
        if response.status == 401 and self._authorization(https_origin(url)):
            reason = "the credentials were refused (401)"
        wait = retry_after_seconds(response.headers.get("Retry-After"), datetime.now(UTC))
        kind = RetryableError if response.action is Action.RETRY else FatalError
        return kind(self.source, reason, retry_after=wait)

    def _result(self, response: _Response, url: str, moved_to: str | None) -> Fetched:
        header = response.headers.get
        etag, modified = (_echoable(header(name)) for name in ("ETag", "Last-Modified"))
        if response.status == 304:
            outcome = Outcome.NOT_MODIFIED
            validators = Validators(
                etag or self.validators.etag, modified or self.validators.last_modified
            )
        elif response.status == 204 or (response.status == 202 and not response.body.data):
            outcome, validators = Outcome.NO_CONTENT, self.validators
        else:
            outcome, validators = Outcome.OK, Validators(etag, modified)
        max_age = re.search(
            r'(?:^|[\s,])max-age="?([0-9]{1,12})', header("Cache-Control", ""), re.I
        )
        return Fetched(
            outcome,
            url,
            bytes(response.body.data),
            validators,
            content_type=header("Content-Type"),
            max_age=int(max_age[1]) if max_age else None,
            moved_to=moved_to,
        )


def _echoable(value: str | None) -> str | None:
    """A validator that we could not send back would fail every later request."""
    return value if value and _HEADER_VALUE.fullmatch(value) else None


def _why_refused(source: str) -> str:
    if source.lower().startswith("http:"):
        return "plain http is not secure: try the same address with https"
    return "not an https address with a host, nor a file"
