"""Brings the kept copies up to date, for the advisories and the data sets alike."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import BinaryIO

from tray.base.errors import UnreadableError
from tray.fetch import NEVER_RETRY, Fetched, FetchError, Validators, fetch
from tray.fetch.urls import local_path, redact
from tray.i18n.problem import Problem
from tray.machine.copies import Copy, KeptCopies
from tray.sources.source import Failure, FailureKind, Request, Result, unreachable, unreadable

MAX_DOWNLOAD = 128 * 2**20
_TIMEOUT = 600


def with_copies(copies: KeptCopies, check: Callable[[], Result], request: Request) -> Result:
    """Runs a check, and reports what it or an earlier one has refused."""
    try:
        with copies.opened():
            result = check()
    except OSError as error:
        cause = str(error.strerror)
        problem = Problem("advisories-not-kept", folder=str(copies.folder), cause=cause)
        return unreadable(UnreadableError(problem, retryable=True))
    for origin, url in copies.urls.items():
        refusal = copies.downloads[origin].refusal
        if refusal and not result.failure and (local_path(url) or not request.local_only):
            return replace(
                result, failure=Failure(FailureKind.RETRYABLE, refusal.about(redact(url)))
            )
    return result


def download(
    copies: KeptCopies,
    request: Request,
    is_daily: Callable[[Copy], bool],
    mirrors: Mapping[str, str],
) -> Result:
    """Gives the first failure, if any. An address whose arrival is still waiting is not asked."""

    def fetch_into(url: str, file: BinaryIO, validators: Validators | None) -> Fetched:
        try:
            return fetch_once(url, file, validators)
        except FetchError as error:
            if url not in mirrors or request.cancel.cancelled:
                raise
            file.seek(0)
            file.truncate()
            try:
                return replace(fetch_once(mirrors[url], file, None), validators=Validators())
            except FetchError:
                raise error from None

    def fetch_once(url: str, file: BinaryIO, validators: Validators | None) -> Fetched:
        return fetch(
            url,
            into=file,
            validators=validators,
            retry=NEVER_RETRY if request.state.schedule.failures else None,
            timeout=_TIMEOUT,
            max_size=MAX_DOWNLOAD,
            cancel=request.cancel,
            session=request.session,
        )

    result = Result()
    for origin, url in copies.urls.items():
        known = copies.downloads[origin]
        if local_path(url):
            is_due = bool(copies.local_change(origin) or known.refusal)
        else:
            can_wait = known.kept and is_daily(known.kept) and not request.asked
            is_due = not (request.local_only or result.retry_after)
            is_due &= not (can_wait and copies.was_fetched_today(origin, request.now))
        try:
            if is_due and not known.arrival:
                copies.refresh(origin, fetch_into, request.now)
        except FetchError as error:
            failed = unreachable(error)
            assert failed.failure
            failure = replace(failed.failure, problem=error.problem.about(redact(url)))
            result = Result(result.failure or failure, retry_after=failed.retry_after)
    return result
