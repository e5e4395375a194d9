"""Runs slow work on a daemon thread, and hands its result back to the thread that asked.

Daemon threads, because nothing that hangs may keep the process from exiting.
"""

import threading
from collections.abc import Callable
from functools import partial
from typing import Protocol, TypeVar

T = TypeVar("T")
Post = Callable[[Callable[[], None]], None]  # has the owning thread call its argument


class Background(Protocol):
    def __call__(self, work: Callable[[], T], then: Callable[[T], None]) -> None:
        """`work` must not raise."""


def on_threads(post: Post) -> Background:
    def run(work: Callable[[], T], then: Callable[[T], None]) -> None:
        threading.Thread(target=lambda: post(partial(then, work())), daemon=True).start()

    return run
