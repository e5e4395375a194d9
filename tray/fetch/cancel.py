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

from tray.base.loop import run_on_thread

T = TypeVar("T")


class CancelToken:
    """Ends every fetch that was given this token, as soon as any thread calls `cancel`."""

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
        """Waits between two attempts, and returns early when cancelled."""
        self._wait(lambda: False, seconds)

    def _wait(self, finished: Callable[[], bool], seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._cancelled or finished(), seconds)

    def _wake(self) -> None:
        with self._changed:
            self._changed.notify_all()


class AbandonedError(Exception):
    """The step was cancelled or ran out of time."""


class BlockingStep:
    """One blocking step of a fetch, on its own thread."""

    def __init__(self, cancel: CancelToken, deadline: float) -> None:
        self.abandoned = False
        self._cancel = cancel
        self._deadline = deadline
        self._lock = threading.Lock()
        self._sockets: list[socket.socket] = []

    @property
    def seconds_left(self) -> float:
        return min(max(self._deadline - time.monotonic(), 0), 86_400)

    def perform(self, work: Callable[[], T]) -> T:
        if self._cancel.cancelled:
            raise AbandonedError
        result = run_on_thread(work, "fetch")
        try:
            result.add_done_callback(lambda _: self._cancel._wake())
            self._cancel._wait(result.done, self.seconds_left)
        finally:
            # Decided before the shutdown, which makes a body of undeclared length look complete.
            self._release_sockets(abandon=not result.done())
        if self.abandoned:
            raise AbandonedError
        try:
            return result.result()
        finally:
            del result  # an error's traceback holds this frame, and would be held by it in turn

    def watch(self, connected: socket.socket) -> None:
        """Registers a socket, to be shut down if the step is abandoned.

        A duplicate is kept, because TLS takes the original socket object over.
        """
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
