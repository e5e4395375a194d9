"""The connection under requests: one that can be shut down from outside, and reads past a 1xx."""

import socket
from functools import cache
from typing import Any

from urllib3.connection import HTTPSConnection

from tray.fetch.exchange import current_exchange
from tray.fetch.private_api import FinalResponse


class _Watched(HTTPSConnection):
    """A connection that registers its socket, new or reused, with the step that uses it."""

    response_class = FinalResponse
    _watched: socket.socket | None = None

    @property
    def sock(self) -> Any:
        return self._watched

    @sock.setter
    def sock(self, connected: Any) -> None:
        """Registers a new socket, which is set on connecting, before any tunnel or handshake."""
        if connected and not self._watched:
            current_exchange.get().step.watch(connected)
        self._watched = connected

    def request(self, *args: Any, **kwargs: Any) -> None:
        if self.sock:
            exchange = current_exchange.get()
            exchange.secured = True
            exchange.step.watch(self.sock)
        super().request(*args, **kwargs)


@cache
def watched(connection_class: type) -> Any:
    """Returns a pool's connection class, direct or SOCKS, with `_Watched` mixed in."""
    if issubclass(connection_class, _Watched):
        return connection_class
    return type("WatchedConnection", (_Watched, connection_class), {})
