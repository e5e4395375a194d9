"""Runs heavy reading in a short-lived process, which only reads and returns a value.

Its garbage then costs the tray nothing, and it can be ended at any moment. Run as a module, this
is that process.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import ParamSpec, TypeVar, cast

from tray.errors import UnreadableError, UserError
from tray.fetch import CancelToken
from tray.logs import log_fault, start_logging
from tray.problem import Problem
from tray.threads import run_on_thread

P = ParamSpec("P")
T = TypeVar("T")
_PATIENCE = 600
_CANCEL_POLL = 0.2


def in_child(cancel: CancelToken, read: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    """`read` is a module's own function. Raises UserError, also one that `read` raised."""
    command = [sys.executable, "-P", "-m", __name__]
    try:
        child = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    except OSError as error:
        raise UnreadableError(Problem("child-failed"), retryable=True) from error
    with child:
        assert child.stdin and child.stdout  # noqa: PT018
        with suppress(BrokenPipeError):
            # Its input stays open: the child takes the end of that to mean that we are gone.
            child.stdin.write(pickle.dumps((read, args, kwargs)))
            child.stdin.flush()
        output = run_on_thread(child.stdout.read, "child")
        for _ in range(round(_PATIENCE / _CANCEL_POLL)):
            with suppress(TimeoutError):
                if cancel.cancelled or output.result(_CANCEL_POLL) is not None:
                    break
        if not output.done():
            child.kill()
        answer = output.result()
        child.wait()
    if child.returncode:
        raise UnreadableError(Problem("child-failed"), retryable=True)
    value = pickle.loads(answer)
    if isinstance(value, UserError):
        raise value
    return cast(T, value)


def _serve() -> None:
    start_logging("warning")
    read, args, kwargs = pickle.load(sys.stdin.buffer)
    run_on_thread(lambda: os.read(0, 1), "parent").add_done_callback(lambda _: os._exit(1))
    try:
        value = read(*args, **kwargs)
    except UserError as error:
        value = error
    except Exception as error:  # noqa: BLE001 - logged with its place; its text may hold a secret
        value = UnreadableError(log_fault("reading", error))
    pickle.dump(value, sys.stdout.buffer)
    sys.stdout.flush()
    os._exit(0)  # freeing all that was read would only take time


if __name__ == "__main__":
    _serve()
