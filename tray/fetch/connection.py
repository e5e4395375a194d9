"""The connection under requests: one that can be shut down from outside, and reads past a 1xx."""

import http.client
import socket
from contextvars import ContextVar
from functools import cache
from typing import Any

from urllib3.connection import HTTPSConnection

from tray.fetch.exchange import Exchange

# requests has no way to pass an argument down to a connection. Each step has its own thread, and
# so its own value.
current_exchange: ContextVar[Exchange] = ContextVar("current_exchange")


class _FinalResponse(http.client.HTTPResponse):
    """http.client skips a 100 without a trace, and takes a 102 or 103 for the answer."""

    def _read_status(self) -> tuple[str, int, str]:
        exchange = current_exchange.get()
        while True:
            version, status, reason = super()._read_status()  # type: ignore[misc]
            if status >= 200 or status == 101:  # what follows a 101 is not HTTP
                exchange.interim_status = 0
                return version, status, reason
            exchange.interim_count += 1
            exchange.interim_status = status
            http.client.parse_headers(self.fp)


class _Watched(HTTPSConnection):
    """Shows its socket, new or reused, to the step that uses it."""

    response_class = _FinalResponse

    def _new_conn(self) -> socket.socket:
        connected = super()._new_conn()
        current_exchange.get().step.watch(connected)
        return connected

    def request(self, *args: Any, **kwargs: Any) -> None:
        if self.sock:
            exchange = current_exchange.get()
            exchange.secured = True
            exchange.step.watch(self.sock)
        super().request(*args, **kwargs)


@cache
def watched(connection_class: type) -> Any:
    """A pool's own class of connection, direct or SOCKS, with the above mixed in."""
    if issubclass(connection_class, _Watched):
        return connection_class
    return type("WatchedConnection", (_Watched, connection_class), {})
