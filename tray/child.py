"""Runs heavy reading in a short-lived process, which only reads and returns a value.

Its garbage then costs the tray nothing, and it can be ended at any moment.
"""

import pickle
import subprocess
import sys
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextlib import suppress
from typing import ParamSpec, TypeVar, cast

from tray.errors import UnreadableError, UserError
from tray.fetch import CancelToken
from tray.problem import Problem
from tray.threads import run_on_thread

P = ParamSpec("P")
T = TypeVar("T")
# With our own path it finds the same modules as we do, and need not search for packages (-S).
_START = "import sys; sys.path = sys.argv[1:]; from tray.child_main import serve; serve()"
_TIMEOUT = 600
_CANCEL_POLL = 0.05


def in_child(cancel: CancelToken, read: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """`read` can be pickled, as a module's own function can.

    Raises UserError, also one that `read` raised.
    """
    answer = _ask_child(pickle.dumps((read, args, kwargs)), cancel)
    if isinstance(answer, UserError):
        raise answer
    return cast(T, answer)


def _ask_child(task: bytes, cancel: CancelToken) -> object:
    try:
        child = subprocess.Popen(
            [sys.executable, "-P", "-S", "-c", _START, *sys.path],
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
    return answer.result()[0]


def _converse(child: subprocess.Popen[bytes], task: bytes) -> list[object]:
    """The answer, or an empty list if there was none."""
    assert child.stdin and child.stdout  # noqa: PT018
    # Its input stays open: the child takes the end of that to mean that we are gone.
    with suppress(BrokenPipeError, EOFError, pickle.UnpicklingError), child.stdin, child.stdout:
        child.stdin.write(task)
        child.stdin.flush()
        answer = pickle.load(child.stdout)
        child.wait()
        return [answer]
    return []


def _await(answer: Future[list[object]], cancel: CancelToken) -> None:
    deadline = time.monotonic() + _TIMEOUT
    while not cancel.cancelled and not wait([answer], _CANCEL_POLL).done:
        if time.monotonic() > deadline:
            raise UnreadableError(Problem("child-too-slow"), retryable=True)
