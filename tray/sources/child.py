"""Runs heavy reading in a short-lived process, which only reads and returns a value.

Its garbage then costs the tray nothing, and it can be ended at any moment. Run as a module, this
is that process.
"""

import gc
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import TYPE_CHECKING, ParamSpec, TypeVar, cast

from tray.errors import UnreadableError, UserError
from tray.logs import log_fault, start_logging
from tray.problem import Problem
from tray.threads import run_on_thread

if TYPE_CHECKING:  # loading the fetcher would slow every child's start
    from tray.fetch import CancelToken

P = ParamSpec("P")
T = TypeVar("T")
_PATIENCE = 600
_CANCEL_POLL = 0.05


def in_child(cancel: "CancelToken", read: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """`read` can be pickled, as a module's own function can.

    Raises UserError, also one that `read` raised.
    """
    task = pickle.dumps((read, args, kwargs))
    try:
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,  # Ctrl-C is for us, and we end the child
        )
    except OSError as error:
        raise UnreadableError(Problem("child-failed"), retryable=True) from error
    answer = run_on_thread(lambda: _converse(child, task), "child")
    try:
        _await(answer, cancel)
    finally:
        child.kill()  # does nothing to one that has exited
        child.wait()
    if child.returncode or not answer.result():
        raise UnreadableError(Problem("child-failed"), retryable=True)
    value = pickle.loads(answer.result())
    if isinstance(value, UserError):
        raise value
    return cast(T, value)


def _converse(child: subprocess.Popen[bytes], task: bytes) -> bytes:
    assert child.stdin and child.stdout  # noqa: PT018
    # Its input stays open: the child takes the end of that to mean that we are gone.
    with suppress(BrokenPipeError), child.stdin, child.stdout:
        child.stdin.write(task)
        child.stdin.flush()
        answer = child.stdout.read()
        child.wait()
        return answer
    return b""


def _await(answer: Future[bytes], cancel: "CancelToken") -> None:
    deadline = time.monotonic() + _PATIENCE
    while not cancel.cancelled and not wait([answer], _CANCEL_POLL).done:
        if time.monotonic() > deadline:
            raise UnreadableError(Problem("child-too-slow"), retryable=True)


def _serve() -> None:
    gc.disable()  # parsing makes many objects and no cycles, so looking for any only takes time
    start_logging("warning")
    # The answer gets a descriptor of its own, so that a library that prints can't spoil it.
    output = os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    try:
        read, args, kwargs = pickle.load(sys.stdin.buffer)
        run_on_thread(lambda: os.read(0, 1), "parent").add_done_callback(lambda _: os._exit(1))
        answer = pickle.dumps(read(*args, **kwargs))
    except UserError as error:
        answer = pickle.dumps(error)
    except Exception as error:  # noqa: BLE001 - logged with its place; its text may hold a secret
        answer = pickle.dumps(UnreadableError(log_fault("reading", error)))
    with suppress(BrokenPipeError):
        output.write(answer)
        output.flush()
    os._exit(0)  # freeing all that was read would only take time


if __name__ == "__main__":
    _serve()
