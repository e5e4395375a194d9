"""Keeps connections open from one fetch to the next."""

from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from tray.fetch.transport import Transport


class Session:
    """Lets consecutive fetches share a connection. Use it for one fetch at a time."""

    def __init__(self) -> None:
        self._open: Transport | None = None

    def close(self) -> None:
        """Closes the connections. The session can be used again afterwards."""
        transport, self._open = self._open, None
        if transport:
            transport.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _forget_cookies(self) -> None:
        if self._open:
            self._open.cookies.clear()

    def _transport(self) -> "Transport":
        from tray.fetch.transport import Transport  # TLS and requests load on the first request

        self._open = self._open or Transport()
        return self._open
