"""The process that `in_child` starts."""

import os
import pickle
import sys
from contextlib import suppress

from tray.errors import UnreadableError, UserError
from tray.logs import log_fault, start_logging
from tray.threads import run_on_thread


def serve() -> None:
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
