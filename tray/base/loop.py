"""The event loop interface that the service runs on, a loop without Qt, and worker threads."""

import os
import select
import signal
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import Protocol, TypeVar

T = TypeVar("T")


def run_on_thread(work: Callable[[], T], name: str) -> Future[T]:
    """Runs `work` on a new thread, and returns a future for its result.

    The thread is a daemon, so work that hangs can be abandoned and never blocks the exit.
    """
    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(work())
        except Exception as error:  # noqa: BLE001 - raised again for whoever asks for the result
            result.set_exception(error)

    threading.Thread(target=run, name=name, daemon=True).start()
    return result


Call = Callable[[], object]


class Timer(Protocol):
    """A timer that fires once for each `start`. It stands still while the computer is suspended."""

    @property
    def remaining(self) -> float | None:
        """Returns the seconds left, or None while the timer is not running."""

    def start(self, seconds: float) -> None: ...

    def stop(self) -> None: ...


class Loop(Protocol):
    """An event loop, which runs every callback on its own thread."""

    def post(self, call: Call) -> None:
        """Queues `call` to run on the loop. Only this method may be used from another thread."""

    def timer(self, fire: Call) -> Timer: ...

    def when_readable(self, descriptor: int, call: Call) -> None: ...

    def in_background(self, work: Callable[[], T], then: Callable[[T], object]) -> None:
        """Runs `work`, which may block, on a thread, and gives its result to `then` on the loop."""
        future = run_on_thread(work, "background")
        future.add_done_callback(lambda done: self.post(lambda: then(done.result())))


class _PlainTimer:
    def __init__(self, fire: Call) -> None:
        self.fire = fire
        self._deadline: float | None = None

    @property
    def remaining(self) -> float | None:
        return None if self._deadline is None else max(self._deadline - time.monotonic(), 0)

    def start(self, seconds: float) -> None:
        self._deadline = time.monotonic() + seconds

    def stop(self) -> None:
        self._deadline = None


class PlainLoop(Loop):
    """An event loop built on `poll`, for running without Qt."""

    def __init__(self) -> None:
        self._posted: deque[Call] = deque()
        self._timers: list[_PlainTimer] = []
        self._wake_up: int | None = os.eventfd(0, os.EFD_CLOEXEC | os.EFD_NONBLOCK)
        self._closing = threading.Lock()
        self._readers: dict[int, Call] = {}
        self._poll = select.poll()
        self.when_readable(self._wake_up, self._run_posted)

    def post(self, call: Call) -> None:
        with self._closing:
            if self._wake_up is not None:
                self._posted.append(call)
                os.eventfd_write(self._wake_up, 1)

    def timer(self, fire: Call) -> Timer:
        self._timers.append(_PlainTimer(fire))
        return self._timers[-1]

    def when_readable(self, descriptor: int, call: Call) -> None:
        self._readers[descriptor] = call
        self._poll.register(descriptor, select.POLLIN)

    def run_until(self, finished: Callable[[], object]) -> None:
        while not finished():
            waits = [left for timer in self._timers if (left := timer.remaining) is not None]
            for descriptor, _ in self._poll.poll(min(waits) * 1000 if waits else None):
                self._readers[descriptor]()
            for timer in self._timers:
                if timer.remaining == 0:
                    timer.stop()
                    timer.fire()

    def close(self) -> None:
        with self._closing:
            if self._wake_up is not None:
                os.close(self._wake_up)
                self._wake_up = None

    def _run_posted(self) -> None:
        assert self._wake_up is not None
        with suppress(BlockingIOError):
            os.eventfd_read(self._wake_up)
        for _ in range(len(self._posted)):
            self._posted.popleft()()


def catch_stop_signals() -> int:
    """Returns a descriptor that becomes readable on SIGTERM, SIGINT or SIGHUP.

    A Python signal handler would not run inside Qt's loop.
    """
    reader, writer = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(writer)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    return reader
