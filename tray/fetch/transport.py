"""One HTTPS request and its response, with library exceptions turned into our own."""

import http.client
import socket
import ssl
import threading
import weakref
import zlib
from collections.abc import Iterator, Mapping
from functools import cache
from typing import Any, cast

import urllib3
from urllib3 import exceptions

from tray.fetch.body import Body
from tray.fetch.cancel import Step
from tray.fetch.errors import FatalError, FetchError, RetryableError
from tray.fetch.proxies import proxy_for
from tray.fetch.urls import Origin, split_userinfo
from tray.fetch.values import Credentials

_CHUNK = 64 * 1024
_CUT_SHORT = "the answer was cut short"
_LIBRARY_ERRORS = (exceptions.HTTPError, http.client.HTTPException, OSError, ValueError)

_tls_lock = threading.Lock()
_tls_in_use: weakref.WeakSet[ssl.SSLContext] = weakref.WeakSet()


def _tls_context() -> ssl.SSLContext:
    """Loading the CAs is slow, so open transports share them; a later one loads them afresh."""
    with _tls_lock:
        context = next(iter(_tls_in_use), None) or ssl.create_default_context()
        _tls_in_use.add(context)
        return context


class _Watched(urllib3.connection.HTTPSConnection):
    """Shows its socket, new or reused, to the step that uses it."""

    def _new_conn(self) -> socket.socket:
        connected = super()._new_conn()
        cast(Step, threading.current_thread()).watch(connected)
        return connected

    def request(self, *args: Any, **kwargs: Any) -> None:
        if self.sock:
            cast(Step, threading.current_thread()).watch(self.sock)
        super().request(*args, **kwargs)


@cache
def _watched(connection_class: type) -> Any:
    if issubclass(connection_class, _Watched):
        return connection_class
    return type("WatchedConnection", (_Watched, connection_class), {})


class Transport:
    """Its methods block, and must run on a `Step`."""

    def __init__(self) -> None:
        self._managers: dict[str | None, urllib3.PoolManager] = {}
        self._pools: set[urllib3.HTTPConnectionPool] = set()

    def close(self) -> None:
        for pool in list(self._pools):
            pool.close()

    def get(
        self, url: str, origin: Origin, headers: Mapping[str, str], timeout: float
    ) -> urllib3.BaseHTTPResponse:
        manager = self._manager(url, proxy_for(origin))
        try:
            pool = manager.connection_from_url(url)
            pool.ConnectionCls = _watched(cast(type, pool.ConnectionCls))
            self._pools.add(pool)
            return pool.urlopen(
                "GET",
                urllib3.util.parse_url(url).request_uri,
                headers=headers,
                timeout=timeout,
                retries=False,
                redirect=False,
                assert_same_host=False,
                preload_content=False,
                decode_content=False,
            )
        except _LIBRARY_ERRORS as error:
            raise _classify(url, error) from None  # the library's text may hold a secret

    def _manager(self, url: str, proxy: str | None) -> urllib3.PoolManager:
        if proxy not in self._managers:
            try:
                self._managers[proxy] = _new_manager(proxy)
            except (exceptions.HTTPError, ValueError):
                raise FatalError(url, "the system's proxy setting is not valid") from None
        return self._managers[proxy]


def _new_manager(proxy: str | None) -> urllib3.PoolManager:
    context = _tls_context()
    if proxy is None:
        return urllib3.PoolManager(ssl_context=context)
    address, login = split_userinfo(proxy)
    if address.startswith("socks"):
        from urllib3.contrib.socks import SOCKSProxyManager

        username, password = login or (None, None)
        return SOCKSProxyManager(address, username, password, ssl_context=context)
    headers = login and {"Proxy-Authorization": Credentials.basic(address, *login).authorization}
    return urllib3.ProxyManager(address, proxy_headers=headers, ssl_context=context)


def read_body(url: str, response: urllib3.BaseHTTPResponse, body: Body) -> None:
    """Reads to the end, and then frees the connection for reuse; otherwise closes it."""
    coding = response.headers.get("Content-Encoding", "").strip().lower()
    add = body.add_compressed if coding in ("gzip", "x-gzip", "deflate") else body.add
    try:
        while chunk := response.read1(_CHUNK, decode_content=False):
            add(chunk)
    except zlib.error:
        raise RetryableError(url, "the compressed answer is damaged") from None
    except _LIBRARY_ERRORS:
        raise RetryableError(url, _CUT_SHORT) from None
    finally:
        response.close()
        response.release_conn()
    if not body.complete:
        raise RetryableError(url, _CUT_SHORT)


def _classify(url: str, error: BaseException) -> FetchError:
    causes = list(_causes(error))

    def caused_by(*kinds: type[BaseException]) -> bool:
        return any(isinstance(cause, kinds) for cause in causes)

    for cause in causes:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return FatalError(url, _certificate_problem(cause.verify_code))
        if str(cause).startswith("Tunnel connection failed: 407"):
            return FatalError(url, "the proxy wants credentials (407)")
    if caused_by(exceptions.ProxyError):
        return RetryableError(url, "the proxy could not be reached, or refused the connection")
    if caused_by(socket.gaierror):
        return RetryableError(url, "the server's name could not be looked up")
    if caused_by(TimeoutError):
        return RetryableError(url, "the server took too long")
    if caused_by(exceptions.NewConnectionError):
        return RetryableError(url, "could not connect to the server")
    if caused_by(ConnectionError, ssl.SSLEOFError, ssl.SSLZeroReturnError):
        return RetryableError(url, "the server dropped the connection")
    if caused_by(ssl.SSLError):
        return RetryableError(url, "could not set up a secure connection")
    if isinstance(error, ValueError):
        return FatalError(url, "not a valid address")
    return RetryableError(url, "the server's answer was not valid HTTP")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        wrapped = (argument for argument in error.args if isinstance(argument, BaseException))
        error = error.__cause__ or next(wrapped, None) or error.__context__


def _certificate_problem(verify_code: int) -> str:
    problem = {
        9: "is not valid yet: is this computer's clock right?",
        10: "has expired",
        62: "is for another host",
        64: "is for another host",
    }.get(verify_code, "is not trusted")
    return f"the server's certificate {problem}"
