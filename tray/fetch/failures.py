"""Turns what requests and the libraries under it raise into our own errors."""

import errno
import http.client
import socket
import ssl
from collections.abc import Iterator

from urllib3 import exceptions

from tray.fetch.errors import FatalError, FetchError, RetryableError
from tray.fetch.status import status_problem
from tray.fetch.trust import certificate_problem
from tray.i18n.problem import Problem

# Each of requests' own exceptions is an OSError.
LIBRARY_ERRORS = (exceptions.HTTPError, http.client.HTTPException, OSError, ValueError)


def classify(url: str, error: BaseException) -> FetchError:
    causes = list(_causes(error))

    def caused_by(*kinds: type[BaseException]) -> bool:
        return any(isinstance(cause, kinds) for cause in causes)

    for cause in causes:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return FatalError(url, certificate_problem(cause))
        if str(cause).startswith("Tunnel connection failed: 407"):
            return FatalError(url, status_problem(407))
    if caused_by(exceptions.ProxyError):
        return RetryableError(url, Problem("proxy-unreachable"))
    if caused_by(socket.gaierror):
        return RetryableError(url, Problem("lookup-failed"))
    if caused_by(TimeoutError):
        return RetryableError(url, Problem("server-too-slow"))
    if any(getattr(cause, "errno", None) == errno.ENETUNREACH for cause in causes):
        return RetryableError(url, Problem("network-unreachable"))
    if any(type(cause).__name__ == "ProxyConnectionError" for cause in causes):  # from PySocks
        return RetryableError(url, Problem("proxy-unreachable"))
    if caused_by(exceptions.NewConnectionError):
        return RetryableError(url, Problem("connect-failed"))
    if caused_by(ConnectionError, ssl.SSLEOFError, ssl.SSLZeroReturnError):
        return RetryableError(url, Problem("connection-dropped"))
    if caused_by(ssl.SSLError):
        return RetryableError(url, Problem("tls-failed"))
    if isinstance(error, ValueError) and not caused_by(exceptions.InvalidHeader):
        return FatalError(url, Problem("address-invalid"))
    return RetryableError(url, Problem("answer-not-http"))


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        wrapped = (argument for argument in error.args if isinstance(argument, BaseException))
        error = error.__cause__ or next(wrapped, None) or error.__context__
