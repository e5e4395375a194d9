"""The fetch itself: its attempts, and the waits between them."""

import os
import re
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, TypeVar

from tray import __version__
from tray.fetch.body import Body, BodyTooLargeError, WriteError, empty
from tray.fetch.cancel import AbandonedError, BlockingStep, CancelToken
from tray.fetch.errors import CancelledError, FatalError, FetchError, RetryableError, TooLargeError
from tray.fetch.exchange import Exchange
from tray.fetch.local import read_file
from tray.fetch.route import Route, as_no_https
from tray.fetch.session import Session
from tray.fetch.status import StatusAction, status_problem
from tray.fetch.timing import RetryPolicy, retry_after_seconds, seconds_fresh
from tray.fetch.urls import (
    Origin,
    as_https,
    https_origin,
    is_plain_http,
    local_path,
    redact,
    split_userinfo,
)
from tray.fetch.values import Credentials, Fetched, Outcome, ResponseRecord, Validators
from tray.i18n.problem import Problem

if TYPE_CHECKING:
    from ssl import SSLContext

T = TypeVar("T")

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
    ca_file: str | os.PathLike[str] | None = None,
    unpack: bool = False,
    into: BinaryIO | None = None,
    upgrade: bool = False,
    user_agent: str | None = None,
) -> Fetched:
    """Reads `source`, or raises `RetryableError` or `FatalError`.

    `timeout` is in seconds for the whole fetch, retries included. `max_size` is in decoded bytes.
    A user name and password in the URL act as basic `credentials`. `ca_file` is trusted beside the
    system's CAs. `unpack` inflates a body that is itself gzip. `into` is a seekable file that gets
    the body, in place of `Fetched.body`. `upgrade` tries an `http:` or `feed:` address over https.
    `user_agent` is sent in place of our own.
    """
    given = os.fspath(source)
    url, login = split_userinfo(as_https(given) if upgrade else given)
    if upgrade and credentials:
        credentials = replace(credentials, url=as_https(credentials.url))
    with ExitStack() as owned:
        return _Fetch(
            source=url,
            upgraded=upgrade and is_plain_http(given),
            validators=validators or Validators(),
            credentials=credentials or (Credentials.basic(url, *login) if login else None),
            timeout=timeout,
            deadline=time.monotonic() + timeout,
            max_size=max_size,
            cancel=cancel or CancelToken(),
            session=session or owned.enter_context(Session()),
            ca_file=None if ca_file is None else os.fspath(ca_file),
            unpack=unpack,
            into=into,
            user_agent=user_agent or f"notice-tray/{__version__}",
        ).run(retry or RetryPolicy())


@dataclass
class _Fetch:
    source: str
    upgraded: bool
    validators: Validators
    credentials: Credentials | None
    timeout: float
    deadline: float
    max_size: int
    cancel: CancelToken
    session: Session
    ca_file: str | None
    unpack: bool
    user_agent: str
    into: BinaryIO | None
    attempts: int = 0
    responses: list[ResponseRecord] = field(default_factory=list)
    tls: "SSLContext | None" = None

    def run(self, retry: RetryPolicy) -> Fetched:
        try:
            fetched = self._with_retries(retry)
        except FetchError as error:
            error.url = redact(self.source)
            error.attempts, error.responses = self.attempts, tuple(self.responses)
            with suppress(FetchError):
                self._empty_the_file()
            raise
        finally:
            self.session._forget_cookies()
        return replace(fetched, attempts=self.attempts, responses=tuple(self.responses))

    def _with_retries(self, retry: RetryPolicy) -> Fetched:
        path = local_path(self.source)
        if path is None and https_origin(self.source) is None:
            raise FatalError(self.source, _why_refused(self.source))
        while True:
            self.attempts += 1
            answered = len(self.responses)
            self._empty_the_file()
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
                raise CancelledError(self.source, Problem("cancelled"))

    def _empty_the_file(self) -> None:
        if self.into is not None:
            try:
                empty(self.into)
            except WriteError as error:
                raise FatalError(self.source, error.problem) from None

    def _perform(self, step: BlockingStep, work: Callable[[], T]) -> T:
        try:
            return step.perform(work)
        except BodyTooLargeError:
            raise TooLargeError(self.source, Problem("too-large", limit=self.max_size)) from None
        except WriteError as error:
            raise FatalError(self.source, error.problem) from None
        except AbandonedError:
            if self.cancel.cancelled:
                raise CancelledError(self.source, Problem("cancelled")) from None
            raise RetryableError(self.source, Problem("timed-out", seconds=self.timeout)) from None
        finally:
            if step.abandoned:
                self.session.close()

    def _read(self, path: Path) -> Fetched:
        step = BlockingStep(self.cancel, self.deadline)
        body = Body(self.max_size, self.into, unpack=self.unpack)
        try:
            self._perform(step, lambda: read_file(self.source, path, body, step))
        finally:
            body.close()
            self.responses.append(ResponseRecord(redact(self.source), None, body.size))
        return Fetched(Outcome.OK, path.absolute().as_uri(), body.data)

    def _load_tls(self) -> "SSLContext":
        """Returns the TLS context for this fetch.

        Loading is a step of its own, so that the slow imports and reading the CAs can be cancelled.
        """
        step = BlockingStep(self.cancel, self.deadline)

        def work() -> "SSLContext":
            from tray.fetch import transport, trust  # noqa: F401 - these load requests and TLS

            return trust.tls_context(self.source, self.ca_file, step)

        return self._perform(step, work)

    def _follow(self) -> Fetched:
        self.tls = self.tls or self._load_tls()
        route = Route(self.source, upgraded=self.upgraded)
        while (exchange := self._exchange(route, self.tls)).action is StatusAction.FOLLOW:
            route.follow(exchange)
        if exchange.action is not StatusAction.PROCEED:
            raise self._status_error(exchange)
        return self._result(exchange, route.moved_to)

    def _exchange(self, route: Route, tls: "SSLContext") -> Exchange:
        origin = https_origin(route.url)
        assert origin
        headers = self._headers(origin)
        step = BlockingStep(self.cancel, self.deadline)
        exchange = Exchange(route.url, step, Body(self.max_size))
        wanted = Body(self.max_size, self.into, unpack=self.unpack)
        # Taken on this thread, so that an abandoned step can't get the transport of a later fetch.
        transport = self.session._transport()

        def work() -> None:
            unread = transport.begin(exchange, origin, headers, tls)
            if exchange.action is StatusAction.PROCEED:
                exchange.body = wanted
            transport.finish(exchange, unread)

        try:
            self._perform(step, work)
        except FetchError as error:
            if _ended_on_interim(exchange, error):
                exchange.status = exchange.interim_status
            if route.upgraded and not exchange.secured and not self._has_answered(origin):
                raise as_no_https(error) from None
            # Only a feed's body matters: a broken error page must not hide its status.
            body_is_irrelevant = exchange.status and exchange.action is not StatusAction.PROCEED
            if not body_is_irrelevant or self.cancel.cancelled:
                raise
        finally:
            wanted.close()
            if exchange.status:
                seen = ResponseRecord(redact(route.url), exchange.status, exchange.body.size)
                self.responses.append(seen)
        if exchange.status < 200:
            self.session.close()  # after a 101 the connection no longer speaks HTTP
        return exchange

    def _has_answered(self, origin: Origin) -> bool:
        return any(https_origin(seen.url) == origin for seen in self.responses)

    def _headers(self, origin: Origin) -> dict[str, str]:
        wanted = {
            "User-Agent": self.user_agent,
            "Accept": _ACCEPT,
            "Accept-Encoding": "gzip",
            "If-None-Match": self.validators.etag,
            "If-Modified-Since": self.validators.last_modified,
            "Authorization": self._authorization(origin),
        }
        headers = {name: value for name, value in wanted.items() if value}
        for name, value in headers.items():
            if not _HEADER_VALUE.fullmatch(value):
                raise FatalError(self.source, Problem("header-invalid", header=name))
        return headers

    def _authorization(self, origin: Origin | None) -> str | None:
        if self.credentials and https_origin(self.credentials.url) == origin:
            return self.credentials.authorization
        return None

    def _status_error(self, exchange: Exchange) -> FetchError:
        problem = status_problem(exchange.status)
        if exchange.status == 401 and self._authorization(https_origin(exchange.url)):
            problem = Problem("credentials-refused")
        wait = retry_after_seconds(exchange.headers, datetime.now(UTC))
        kind = RetryableError if exchange.action is StatusAction.RETRY else FatalError
        return kind(self.source, problem, retry_after=wait)

    def _result(self, exchange: Exchange, moved_to: str | None) -> Fetched:
        header = exchange.headers.get
        etag, modified = (_echoable(header(name)) for name in ("ETag", "Last-Modified"))
        if exchange.status == 304:
            outcome = Outcome.NOT_MODIFIED
            validators = Validators(
                etag or self.validators.etag, modified or self.validators.last_modified
            )
        elif exchange.status == 204 or (exchange.status == 202 and not exchange.body.size):
            outcome, validators = Outcome.NO_CONTENT, self.validators
        else:
            outcome, validators = Outcome.OK, Validators(etag, modified)
        return Fetched(
            outcome,
            exchange.url,
            exchange.body.data,
            validators,
            content_type=header("Content-Type"),
            max_age=seconds_fresh(exchange.headers),
            moved_to=moved_to,
        )


def _ended_on_interim(exchange: Exchange, error: FetchError) -> bool:
    """Returns whether a 1xx response was the last thing that the server sent.

    A server that keeps sending 1xx responses has only timed out.
    """
    if not exchange.interim_status:
        return False
    code = error.problem.code
    return code == "connection-dropped" or (code == "timed-out" and exchange.interim_count == 1)


def _echoable(value: str | None) -> str | None:
    """Returns the validator, or None if it can't be sent back in a header.

    Keeping such a value would fail every later request.
    """
    return value if value and _HEADER_VALUE.fullmatch(value) else None


def _why_refused(source: str) -> Problem:
    is_http = source.lower().startswith("http:")
    return Problem("plain-http") if is_http else Problem("address-unsupported")
