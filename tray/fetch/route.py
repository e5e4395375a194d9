"""Where a fetch goes next: redirects, and trying https for an address that names http."""

import string
from urllib.parse import quote, urldefrag, urljoin

from tray.fetch.errors import FatalError, FetchError, RetryableError
from tray.fetch.exchange import Exchange
from tray.fetch.urls import as_https, https_origin, is_plain_http, without_userinfo
from tray.i18n.problem import Problem

MAX_HOPS = 10
_SILENCE = {"timed-out", "server-too-slow"}
_REFUSALS = {"connect-failed", "connection-dropped", "tls-failed"}


class Route:
    """Tracks the redirects of one fetch, and refuses loops and too many hops.

    `upgraded` says that `url` was given as plain http, so the site may have no https.
    """

    def __init__(self, source: str, *, upgraded: bool) -> None:
        self.url = self._start = urldefrag(source).url
        self.upgraded = upgraded
        self.moved_to: str | None = None
        self._permanent = True
        # An address with other cookies is another request, so coming back to it is no loop.
        self._requests: list[tuple[str, frozenset[object]]] = [(self.url, frozenset())]

    def follow(self, redirect: Exchange) -> None:
        target, upgraded = self._target(redirect)
        if (target, redirect.cookies) in self._requests:
            if upgraded:
                raise self._fatal(Problem("no-https", cause=Problem("redirect-to-http")))
            raise self._fatal(Problem("redirect-loop"))
        if len(self._requests) > MAX_HOPS:
            raise self._fatal(Problem("redirect-limit", count=MAX_HOPS))
        self._requests.append((target, redirect.cookies))
        self.url, self.upgraded = target, upgraded
        self._permanent = self._permanent and redirect.status in (301, 308)
        if target == self._start:
            self.moved_to = None
        elif self._permanent:
            self.moved_to = target

    def _target(self, redirect: Exchange) -> tuple[str, bool]:
        location = redirect.headers.get("Location", "").strip()
        if not location:
            raise self._fatal(Problem("redirect-no-address", status=redirect.status))
        try:
            escaped = quote(location, safe=string.punctuation, encoding="latin-1")
            named = urldefrag(without_userinfo(urljoin(self.url, escaped))).url
        except ValueError:
            named = ""
        target = as_https(named)
        if https_origin(target) is None:
            raise self._fatal(Problem("redirect-not-https"))
        return target, is_plain_http(named)

    def _fatal(self, problem: Problem) -> FatalError:
        return FatalError(self._start, problem)


def as_no_https(error: FetchError) -> FetchError:
    """Rewords a failure to reach an http address over https, to say that the site has no https.

    A fault of the local network is returned unchanged.
    """
    code = error.problem.code
    no_https = Problem("no-https", cause=error.problem)
    if code in _SILENCE:  # a firewall that drops the port looks the same as a slow network
        return RetryableError(error.url, no_https)
    if code in _REFUSALS or code.startswith("certificate-"):
        return FatalError(error.url, no_https)
    return error
