"""Sends one HTTPS request with requests, through any proxy, and reads its response."""

import ipaddress
import ssl
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import quote

import requests
from requests.adapters import HTTPAdapter
from requests.utils import get_environ_proxies
from urllib3 import BaseHTTPResponse, HTTPConnectionPool
from urllib3.util import parse_url

from tray.fetch.body import CutShortError, DamagedError
from tray.fetch.connection import watched
from tray.fetch.errors import FatalError, RetryableError
from tray.fetch.exchange import Exchange, current_exchange
from tray.fetch.failures import LIBRARY_ERRORS, classify
from tray.fetch.urls import Origin, split_userinfo
from tray.fetch.values import Credentials
from tray.i18n.problem import Problem


def proxies_for(origin: Origin) -> dict[str, str]:
    """Returns the `proxies` argument for requests.

    This scans the environment, so keep the answer.
    """
    named = get_environ_proxies(f"https://{origin}/")
    proxy = named.get("https") or named.get("all")
    if not proxy or _is_exempt_address(origin, named.get("no", "")):
        return {}
    address, login = split_userinfo(proxy if "://" in proxy else f"http://{proxy}")
    scheme, _, host = address.partition("://")
    if scheme == "socks":  # GNOME's spelling, which requests rejects
        scheme = "socks5h"
    # People leave a "/" or "#" in a password unescaped, and requests would misread the host.
    userinfo = ":".join(quote(part, safe="") for part in login) + "@" if login else ""
    return {"https": f"{scheme}://{userinfo}{host}"}


def _is_exempt_address(origin: Origin, no_proxy: str) -> bool:
    """Returns whether no_proxy exempts the origin in a form that requests doesn't read.

    Those forms are an address with a port, and an IPv6 network.
    """
    for entry in map(str.strip, no_proxy.split(",")):
        with suppress(ValueError):
            if entry == str(origin) or (
                ipaddress.ip_address(origin.host) in ipaddress.ip_network(entry, strict=False)
            ):
                return True
    return False


_CHUNK = 64 * 1024


class Transport(requests.Session):
    """A requests session that sends one HTTPS request at a time, and follows no redirect.

    `begin` and `finish` block, and must run on the thread of the exchange's step.
    """

    def __init__(self) -> None:
        super().__init__()
        self.trust_env = False  # or .netrc would replace the Authorization header
        self._adapter = _Adapter()
        self.adapters.clear()  # leaves no way to send plain http
        self.mount("https://", self._adapter)
        self._proxies_by_origin: dict[Origin, dict[str, str]] = {}

    def get_redirect_target(self, resp: requests.Response) -> None:
        """Stops requests from following redirects, whose bodies it reads with no size limit."""

    def begin(
        self, exchange: Exchange, origin: Origin, headers: Mapping[str, str], tls: ssl.SSLContext
    ) -> BaseHTTPResponse:
        """Sends the request, records the status and headers, and returns the body unread."""
        current_exchange.set(exchange)
        self._adapter.tls = tls
        try:
            if origin not in self._proxies_by_origin:
                self._proxies_by_origin[origin] = proxies_for(origin)
            response = self.send(
                self._prepared(exchange.url, headers),
                stream=True,
                proxies=self._proxies_by_origin[origin],
                # This only ends a thread that was abandoned while connecting.
                timeout=exchange.step.seconds_left + 1,
            )
        except LIBRARY_ERRORS as error:
            raise classify(exchange.url, error) from None  # the library's text may hold a secret
        exchange.cookies = frozenset((c.domain, c.path, c.name, c.value) for c in self.cookies)
        exchange.headers, exchange.status = response.headers, response.status_code
        unread: BaseHTTPResponse = response.raw
        return unread

    def finish(self, exchange: Exchange, unread: BaseHTTPResponse) -> None:
        """Reads the body to its end, which frees the connection for reuse; otherwise closes it."""
        exchange.body.decode_as(exchange.headers.get("Content-Encoding", ""))
        try:
            while chunk := _next_chunk(unread):
                exchange.body.add(chunk)
            exchange.body.finish()
        except DamagedError:
            raise RetryableError(exchange.url, Problem("answer-damaged")) from None
        except CutShortError:
            raise RetryableError(exchange.url, Problem("answer-cut-short")) from None
        finally:
            unread.close()
            unread.release_conn()

    def _prepared(self, url: str, headers: Mapping[str, str]) -> requests.PreparedRequest:
        request = requests.Request("GET", url).prepare()
        request.url = parse_url(url).url  # preparing undoes escapes, which breaks a signed address
        request.headers.update(headers)  # preparing refuses some validators that servers send
        request.prepare_cookies(self.cookies)
        return request


class _Adapter(HTTPAdapter):
    """Puts our CAs and our connections in requests' pools."""

    tls: ssl.SSLContext  # for the request in hand

    def __init__(self) -> None:
        super().__init__()
        self._pools: set[HTTPConnectionPool] = set()

    def build_connection_pool_key_attributes(self, *args: Any, **kwargs: Any) -> Any:
        """Adds the TLS context to a pool's key, so no connection is reused under other CAs."""
        host, settings = super().build_connection_pool_key_attributes(*args, **kwargs)
        return host, {**settings, "ssl_context": self.tls}

    def cert_verify(self, *args: Any, **kwargs: Any) -> None:
        """Does nothing: the TLS context verifies, and requests would add certifi's CAs to it."""

    def get_connection_with_tls_context(
        self, request: requests.PreparedRequest, verify: Any, proxies: Any = None, cert: Any = None
    ) -> Any:
        try:
            pool: Any = super().get_connection_with_tls_context(request, verify, proxies, cert)
        except ValueError:
            if proxies:
                raise FatalError(str(request.url), Problem("proxy-invalid")) from None
            raise
        pool.ConnectionCls = watched(pool.ConnectionCls)
        self._pools.add(pool)
        return pool

    def build_response(self, req: requests.PreparedRequest, resp: Any) -> requests.Response:
        """Builds the response while hiding Content-Type from requests.

        requests 2.32 crashes on a `charset` with no value.
        """
        content_type = resp.headers.pop("Content-Type", None)
        response = super().build_response(req, resp)
        if content_type is not None:
            response.headers["Content-Type"] = content_type
        return response

    def proxy_headers(self, proxy: str) -> dict[str, str]:
        """Returns the header with the proxy's login, in UTF-8 like a feed's password.

        By itself, requests can only send Latin-1.
        """
        address, login = split_userinfo(proxy)
        if not login:
            return {}
        return {"Proxy-Authorization": Credentials.basic(address, *login).authorization}

    def close(self) -> None:
        """Closes every pool. requests would leave their sockets to the garbage collector."""
        super().close()
        for pool in list(self._pools):
            pool.close()


def _next_chunk(response: BaseHTTPResponse) -> bytes:
    try:
        return response.read1(_CHUNK, decode_content=False)
    except LIBRARY_ERRORS:
        raise CutShortError from None
