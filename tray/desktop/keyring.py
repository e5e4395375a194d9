"""Keeps the feeds' secrets in the keyring backend that the user chose, or the Secret Service."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING, Any, TypeVar

from tray.base.errors import SecretError
from tray.base.loop import run_on_thread
from tray.config.settings import Feed
from tray.i18n.problem import Problem

if TYPE_CHECKING:
    from tray.desktop.keyring_backends import Backends

T = TypeVar("T")
TIMEOUT = 10.0
_PROMPT_TIMEOUT = 300.0


class Keyring:
    """A `SecretStore` that calls the system keyring on another thread, with a time limit.

    Calls go one at a time, so a keyring that hangs costs only one thread.
    """

    def __init__(self) -> None:
        self._turn = threading.Lock()
        self._last_call: Future[Any] | None = None
        self._backends: Backends | None = None

    def get(self, feed: Feed) -> str:
        return self._call(lambda backends: backends.get(feed), TIMEOUT)

    def set(self, feed: Feed, secret: str) -> None:
        self._call(lambda backends: backends.set(feed, secret), _PROMPT_TIMEOUT)

    def delete(self, feed: Feed, *, keep: Feed | None = None) -> None:
        self._call(lambda backends: backends.delete(feed, keep), _PROMPT_TIMEOUT)

    def unlock(self) -> None:
        self._call(lambda backends: backends.unlock(), _PROMPT_TIMEOUT)

    def is_locked(self) -> bool:
        return self._call(lambda backends: backends.is_locked(), TIMEOUT)

    def close(self) -> None:
        if self._backends and self._last_call and self._last_call.done():
            self._backends.close()

    def _call(self, action: "Callable[[Backends], T]", timeout: float) -> T:
        silent = SecretError(Problem("keyring-silent"), retryable=True)
        if not self._turn.acquire(timeout=TIMEOUT):
            raise silent
        try:
            if (
                self._last_call and not self._last_call.done()
            ):  # an earlier call timed out, and has not returned
                raise silent
            call: Future[T] = run_on_thread(lambda: self._run(action), "keyring")
            self._last_call = call
            return call.result(timeout)
        except TimeoutError:
            raise silent from None
        finally:
            self._turn.release()

    def _run(self, action: "Callable[[Backends], T]") -> T:
        from tray.desktop.keyring_backends import Backends  # 14 MiB that public feeds never need

        self._backends = self._backends or Backends()
        return self._backends.guarded(action)
