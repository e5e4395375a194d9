"""Runs the user's `on_notice` program for each announced notice, one call at a time.

The calls wait in the store, so a slow program holds no notification up, and quitting loses none.
"""

import logging
import os
import signal
import subprocess
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from tray.loop import Loop
from tray.problem import Problem
from tray.profile.profile import Profile
from tray.store import Store
from tray.store.memos import Message

log = logging.getLogger(__name__)
TIME_LIMIT = 30
_FAILURE = "hook failure of "


class Hook:
    """`change` runs its argument on the current profile."""

    def __init__(self, loop: Loop, change: Callable[[Callable[[Profile], object]], None]) -> None:
        self._loop = loop
        self._change = change
        self._is_running = False

    def run_next(self, profile: Profile) -> None:
        store, command = profile.store, profile.settings.on_notice
        while not self._is_running and store.memos.next_hook_call():
            with store.transaction():  # another notifier may be taking it too
                if call := store.memos.next_hook_call():
                    store.memos.end_hook_call(call[0])
            if call and command:
                self._is_running = True
                self._loop.in_background(
                    partial(_run, command, call[1]), partial(self._ran, command)
                )

    def _ran(self, command: Sequence[str], problem: Problem | None) -> None:
        def note(profile: Profile) -> None:
            store = profile.store
            if problem and not last_failure(store, command):
                store.memos.tell(Message("hook", Problem("hook-failed"), (problem,)))
            store.memos.set(_FAILURE + command[0], problem.to_json() if problem else "")
            self.run_next(profile)

        if problem:
            log.warning("on_notice: %s", problem)
        self._is_running = False
        self._change(note)


def last_failure(store: Store, command: Sequence[str]) -> Problem | None:
    """None once it has worked again."""
    with suppress(ValueError):
        return Problem.from_json(store.memos.get(_FAILURE + command[0]) or "")
    return None


def _run(command: Sequence[str], notice: str) -> Problem | None:
    """A problem names only the program, since its arguments may hold a secret."""
    program = command[0]
    try:
        process = subprocess.Popen(
            [os.path.expanduser(program), *command[1:]],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
    except OSError as error:
        return Problem("hook-not-started", program=program, reason=str(error.strerror))
    with suppress(BrokenPipeError), process:
        try:
            process.communicate(f"{notice}\n".encode(), TIME_LIMIT)
        except subprocess.TimeoutExpired:
            with suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)  # with whatever it has started
            return Problem("hook-too-slow", program=program, seconds=TIME_LIMIT)
    status = process.wait()
    return Problem("hook-status", program=program, status=status) if status else None
