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

from tray.base.files import FileLock
from tray.base.loop import Loop
from tray.i18n.problem import Problem
from tray.profile.profile import Profile
from tray.store.memos import Message
from tray.store.store import Store

log = logging.getLogger(__name__)
TIME_LIMIT = 30
_FAILURE = "hook failure of "


class Hook:
    """Works through the stored queue of `on_notice` calls.

    `change` runs its argument on the current profile. `claim` is the lock that keeps other
    notifiers from running calls at the same time.
    """

    def __init__(
        self, loop: Loop, claim: FileLock, change: Callable[[Callable[[Profile], object]], None]
    ) -> None:
        self._loop = loop
        self._claim = claim
        self._change = change
        self._running: subprocess.Popen[bytes] | None = None

    def run_next(self, profile: Profile) -> None:
        store, command = profile.store, profile.settings.on_notice
        try:
            while not self._running and store.hook_queue.first() and self._claim.take():
                with store.transaction():  # another notifier may have just taken it
                    if call := store.hook_queue.first():
                        store.hook_queue.remove(call[0])
                if call and command:
                    self._start(profile, command, call[1])
        finally:
            if not self._running:
                self._claim.release()

    def close(self) -> None:
        if self._running:
            _kill(self._running)
            self._running = None
        self._claim.release()

    def _start(self, profile: Profile, command: Sequence[str], notice: str) -> None:
        """Starts the program, and gives it the notice's JSON on its standard input.

        A failure names only the program, since its arguments may hold a secret.
        """
        try:
            self._running = subprocess.Popen(
                [os.path.expanduser(command[0]), *command[1:]],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        except OSError as error:
            problem = Problem("hook-not-started", program=command[0], reason=str(error.strerror))
            _note(profile.store, command, problem)
        else:
            feed = partial(_feed, self._running, command[0], notice)
            self._loop.in_background(feed, partial(self._ran, command))

    def _ran(self, command: Sequence[str], problem: Problem | None) -> None:
        def go_on(profile: Profile) -> None:
            _note(profile.store, command, problem)
            self.run_next(profile)

        if self._running:  # None if `close` has killed the program
            self._running = None
            self._claim.release()
            self._change(go_on)


def _note(store: Store, command: Sequence[str], problem: Problem | None) -> None:
    if problem:
        log.warning("on_notice: %s", problem)
        if not last_failure(store, command):
            store.outbox.tell(Message("hook", Problem("hook-failed"), (problem,)))
    store.values.set(_FAILURE + command[0], problem.to_json() if problem else "")


def last_failure(store: Store, command: Sequence[str]) -> Problem | None:
    """Returns why the program's last run failed, or None if it worked or has never run."""
    with suppress(ValueError):
        return Problem.from_json(store.values.get(_FAILURE + command[0]) or "")
    return None


def _kill(process: subprocess.Popen[bytes]) -> None:
    if process.returncode is None:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)  # with whatever it has started


def _feed(process: subprocess.Popen[bytes], program: str, notice: str) -> Problem | None:
    with suppress(BrokenPipeError), process:
        try:
            process.communicate(f"{notice}\n".encode(), TIME_LIMIT)
        except subprocess.TimeoutExpired:
            _kill(process)
            return Problem("hook-too-slow", program=program, seconds=TIME_LIMIT)
    status = process.wait()
    return Problem("hook-status", program=program, status=status) if status else None
