"""Runs heavy reading in a short-lived process, which only reads and returns a value.

Its garbage then costs the tray nothing, and it can be ended at any moment.
"""

import os
import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import ParamSpec, Protocol, TypeVar, cast

from tray.base.errors import UnreadableError, UserError
from tray.base.logs import log_fault, start_logging
from tray.base.loop import run_on_thread
from tray.base.program import collect_garbage_rarely, was_replaced
from tray.i18n.problem import Problem

P = ParamSpec("P")
T = TypeVar("T")
# The child is given our `sys.path`, so that it finds the same modules as we do.
_START = "import sys; sys.path = sys.argv[1:]; from tray.base.child import serve; serve()"
_TIMEOUT = 600
_CANCEL_POLL = 0.05


class Cancellable(Protocol):
    """Anything that can say whether the work has been cancelled."""

    @property
    def cancelled(self) -> bool: ...


def in_child(cancel: Cancellable, read: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """Calls `read` in a child process, and returns its result.

    `read` must be picklable, as a module-level function is. Raises UserError if the child fails, or
    if `read` raised one.
    """
    if was_replaced():  # the child would run other code than ours
        raise UnreadableError(Problem("program-upgraded"), retryable=True)
    answer = _ask_child(pickle.dumps((read, args, kwargs)), cancel)
    if isinstance(answer, UserError):
        raise answer
    return cast(T, answer)


def _ask_child(task: bytes, cancel: Cancellable) -> object:
    try:
        child = subprocess.Popen(
            [sys.executable, "-P", "-c", _START, *sys.path],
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
        child.kill()  # one that has answered has nothing left to do but free its memory
        child.wait()
    if not answer.result():
        raise UnreadableError(Problem("child-failed"), retryable=True)
    return answer.result()[0]


def _converse(child: subprocess.Popen[bytes], task: bytes) -> list[object]:
    """Sends the task to the child. Returns a list with its answer, or an empty list if none."""
    assert child.stdin and child.stdout  # noqa: PT018
    # The child's input stays open, since the child exits when that input ends.
    with suppress(BrokenPipeError, EOFError, pickle.UnpicklingError), child.stdin, child.stdout:
        child.stdin.write(task)
        child.stdin.flush()
        return [pickle.load(child.stdout)]
    return []


def _await(answer: Future[list[object]], cancel: Cancellable) -> None:
    deadline = time.monotonic() + _TIMEOUT
    while not cancel.cancelled and not wait([answer], _CANCEL_POLL).done:
        if time.monotonic() > deadline:
            raise UnreadableError(Problem("child-too-slow"), retryable=True)


def serve() -> None:
    """The main function of the child."""
    collect_garbage_rarely()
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
    with suppress(BrokenPipeError), output:
        output.write(answer)
