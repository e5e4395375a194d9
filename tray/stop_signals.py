"""Turns the signals that ask a process to stop into something that a loop can watch."""

import os
import signal


def catch_stop_signals() -> int:
    """A descriptor that becomes readable. A Python handler would not run inside Qt's loop."""
    reader, writer = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    signal.set_wakeup_fd(writer)
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(number, lambda *_: None)
    return reader
