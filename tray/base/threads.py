"""The one way to run work on another thread."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def run_on_thread(work: Callable[[], T], name: str) -> Future[T]:
    """The thread is a daemon, so work that hangs can be abandoned and never blocks the exit."""
    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(work())
        except Exception as error:  # noqa: BLE001 - raised again for whoever asks for the result
            result.set_exception(error)

    threading.Thread(target=run, name=name, daemon=True).start()
    return result
