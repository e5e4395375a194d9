"""The command `watch`, which runs the service with no display and no Qt, and prints notices."""

import errno
import json
import os
import sys
from collections import deque
from collections.abc import Callable
from contextlib import closing, suppress

import click

from tray.announce.popups import Popup, headline
from tray.base.errors import UserError
from tray.base.loop import Loop, PlainLoop, catch_stop_signals
from tray.base.program import start_again
from tray.base.text import one_line
from tray.cli.context import open_keyring
from tray.cli.output import EXIT_FAILED, complain, say
from tray.i18n.language import _
from tray.i18n.problem import Problem
from tray.model.labels import label
from tray.profile.paths import Paths
from tray.service.overview import Overview
from tray.service.scheduler import Scheduler
from tray.service.sources import Network
from tray.store.as_json import stored_json
from tray.store.records import StoredNotice

_ONLY_ID = 1  # a printed line can't be closed or replaced, so all share one id


class PrintingNotifier:
    """A notifier that prints. It does so on a background thread, since a full pipe blocks."""

    def __init__(self, loop: Loop, *, as_json: bool) -> None:
        self.problem: Problem | None = None
        self._loop = loop
        self._as_json = as_json

    def show(self, popup: Popup, replaces: int, done: Callable[[int | None], None]) -> None:
        self._loop.in_background(lambda: self._print(popup), done)

    def close(self, popup_id: int) -> None:
        pass

    def _print(self, popup: Popup) -> int | None:
        try:
            if popup.notices:
                say("\n".join(map(self._line, popup.notices)))
            else:
                complain(one_line(f"{popup.heading}: {popup.body}", 2000))
        except OSError as error:
            self.problem = Problem("output-failed", cause=str(error.strerror))
            return None
        return _ONLY_ID

    def _line(self, notice: StoredNotice) -> str:
        if self._as_json:
            return json.dumps(stored_json(notice))
        parts = (label(notice.urgency), f"{notice.shown_source}: {headline(notice)}", notice.url)
        return "  ".join(one_line(part, 4096) for part in parts if part)


@click.command(help=_("Check feeds and print each new notice on one line, until stopped."))
@click.option("--json", "as_json", is_flag=True, help=_("Print each notice as JSON."))
def watch(as_json: bool) -> None:
    if sys.stdout is None:
        raise UserError(Problem("output-failed", cause=os.strerror(errno.EBADF)))
    stops: list[bool] = []
    latest = deque[Overview](maxlen=1)
    with closing(PlainLoop()) as loop:
        loop.when_readable(catch_stop_signals(), lambda: stops.append(True))
        printer = PrintingNotifier(loop, as_json=as_json)
        scheduler = Scheduler(
            Paths.of_user(), loop, printer, open_keyring(), Network(), latest.append
        )
        scheduler.start()
        loop.run_until(lambda: stops or printer.problem or any(o.is_restart_due for o in latest))
        scheduler.stop()
    if printer.problem:
        with suppress(OSError):
            complain(printer.problem.words)
    elif not stops:
        start_again(sys.argv[1:])
    # A normal exit would wait for a line that is stuck in a full pipe.
    os._exit(EXIT_FAILED if printer.problem else 0)
