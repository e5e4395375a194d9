"""Deadlines and cancellation for calls that block.

A socket time-out is per read, and a name lookup has none. So each blocking step runs on a daemon
thread that the caller can walk away from, and its sockets are shut down to end that thread too.
"""

import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

T = TypeVar("T")


class CancelToken:
    """Call `cancel` from any thread to end, at once, every fetch that was given this token."""

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._cancelled = False

    @property
    def cancelled(self) -> bool:
        return self._cancelled

    def cancel(self) -> None:
        self._cancelled = True
        self._wake()

    def sleep(self, seconds: float) -> None:
        """The wait between two attempts; returns early when cancelled."""
        self._wait(lambda: False, seconds)

    def _wait(self, finished: Callable[[], bool], seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._cancelled or finished(), seconds)

    def _wake(self) -> None:
        with self._changed:
            self._changed.notify_all()


class AbandonedError(Exception):
    """The step was cancelled or ran out of time."""


class Step(threading.Thread):
    """One blocking step of a fetch, on its own thread."""

    def __init__(self, cancel: CancelToken, deadline: float) -> None:
        super().__init__(name="fetch", daemon=True)
        self.abandoned = False
        self._cancel = cancel
        self._deadline = deadline
        self._lock = threading.Lock()
        self._sockets: list[socket.socket] = []

    @property
    def seconds_left(self) -> float:
        return min(max(self._deadline - time.monotonic(), 0), 86_400)

    def perform(self, work: Callable[[], T]) -> T:
        results: list[T] = []
        errors: list[Exception] = []

        def guarded() -> None:
            try:
                results.append(work())
            except Exception as error:  # noqa: BLE001 - raised again on the caller's thread
                errors.append(error)
            self._cancel._wake()

        self._work = guarded
        try:
            if not self._cancel.cancelled:
                self.start()
                self._cancel._wait(lambda: bool(results or errors), self.seconds_left)
        finally:
            finished = bool(results or errors)
            self._release_sockets(abandon=not finished)
        # Decided before the shutdown, which makes a body of undeclared length look complete.
        if not finished:
            raise AbandonedError
        if errors:
            raise errors.pop()
        return results.pop()

    def run(self) -> None:
        self._work()
        del self._work

    def watch(self, connected: socket.socket) -> None:
        """Keeps a duplicate, because TLS takes the original socket object over."""
        with self._lock:
            if self.abandoned:
                connected.close()
                raise AbandonedError
            self._sockets.append(socket.socket(fileno=socket.dup(connected.fileno())))

    def _release_sockets(self, *, abandon: bool) -> None:
        with self._lock:
            self.abandoned = abandon
            for duplicate in self._sockets:
                with duplicate, suppress(OSError):
                    if abandon:
                        duplicate.shutdown(socket.SHUT_RDWR)
