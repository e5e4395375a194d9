"""The tray's service with a clock that the test turns, and a notifier that it can read."""

import random
from collections import deque
from datetime import UTC, datetime, timedelta
from itertools import count

import tomlkit

from tests.support.documents import Portage
from tray.base.errors import SecretError
from tray.base.files import write_atomically
from tray.fetch import CancelToken
from tray.i18n.problem import Problem
from tray.machine.concerns import concerns_of
from tray.machine.packages import PackageSection
from tray.machine.plan import command_for, usual_command
from tray.machine.verdict import VerdictState
from tray.profile.paths import Paths
from tray.service.machine import machine_of
from tray.service.service import Service
from tray.service.sources import Network
from tray.store.records import NoticeFilter, Pause

START = datetime(2026, 12, 1, 12, tzinfo=UTC)


def write_config(paths, *feeds, **options):
    """A feed is a table, or a URL for a feed named "test"."""
    tables = [{"name": "test", "url": str(f)} if not isinstance(f, dict) else f for f in feeds]
    options.setdefault("system_root", str(paths.config_home.parent / "root"))
    write_atomically(paths.config, tomlkit.dumps(options | {"feed": tables}).encode())


class Impatient(CancelToken):
    def sleep(self, seconds):
        pass


class ManualTimer:
    def __init__(self, fire):
        self.fire, self.remaining = fire, None

    def start(self, seconds):
        self.remaining = seconds

    def stop(self):
        self.remaining = None


class ManualLoop:
    """Runs nothing until the test says so. Background work waits in `pending` with the rest."""

    def __init__(self):
        self.pending, self.timers = deque(), []
        self.post = self.pending.append

    def timer(self, fire):
        self.timers.append(ManualTimer(fire))
        return self.timers[-1]

    def when_readable(self, descriptor, call):
        self.readable = call

    def in_background(self, work, then):
        self.pending.append(lambda: then(work()))

    def advance(self, seconds):
        """Fires the timers that run out meanwhile, in their order."""
        while running := [timer for timer in self.timers if timer.remaining is not None]:
            first = min(running, key=lambda timer: timer.remaining)
            step = min(first.remaining, seconds)
            seconds -= step
            for timer in running:
                timer.remaining -= step
            if first.remaining > 0:
                return
            first.stop()
            first.fire()


class NoSecrets:
    def get(self, feed):
        raise SecretError(Problem("keyring-absent"))


class Screen:
    """A notifier that answers later, as a real one does."""

    def __init__(self, later):
        self.accepting = True
        self.shown = []
        self.open = {}
        self._later = later
        self._ids = count(1)

    def show(self, popup, replaces, done):
        popup_id = (replaces or next(self._ids)) if self.accepting else None
        if popup_id:
            self.shown.append(popup)
            self.open[popup_id] = popup.title
        self._later(lambda: done(popup_id))

    def close(self, popup_id):
        del self.open[popup_id]


class Rig:
    def __init__(self, home):
        self.paths = Paths.under(home)
        self.portage = Portage(home / "root")
        self.now = START
        self.network = Network()
        self.loop = ManualLoop()
        self.pending = self.loop.pending
        self.screen = Screen(self.pending.append)
        self.secrets = NoSecrets()
        self.service = None
        self._random = random.Random(1).random

    def configure(self, *feeds, **options):
        write_config(self.paths, *feeds, **options)
        if self.service:
            self.service.refresh()
            self.settle()
        else:
            self.restart()

    def restart(self):
        self.stop()
        self.service = Service(
            self.paths,
            self.loop,
            self.screen,
            self.secrets,
            lambda: None,
            self.network,
            lambda: self.now,
            self._random,
        )
        self.service.runner.cancel = Impatient()
        self.wait()

    def stop(self):
        if self.service:
            self.service.close()

    def settle(self):
        self.run_pending()
        for _ in range(2):  # the second finds what the first has closed, queued or caused
            self.service.announce()
            self.run_pending()

    def run_pending(self):
        while self.pending:
            self.pending.popleft()()

    def wait(self, **duration):
        self.now += timedelta(**duration)
        self.service.tick()
        self.settle()

    def wait_until_due(self):
        self.now = self.status.next_check
        self.wait()

    def check(self):
        self.service.check_now()
        self.settle()

    def pause(self, total=False, **duration):
        self.store.deadlines.pause(self.now, Pause(self.now + timedelta(**duration), total))

    def popups(self):
        """The titles shown since the last call."""
        titles = [popup.title for popup in self.screen.shown]
        self.screen.shown.clear()
        return titles

    def notices(self, **selection):
        return self.store.notices.select(NoticeFilter(**selection))

    def watch(self, *urls, feeds=(), **options):
        """Turns this machine's advisories on."""
        advisories = {"enabled": True, "urls": list(map(str, urls))} | options.pop("advisories", {})
        self.configure(*feeds, advisories=advisories, **options)

    @property
    def machine(self):
        return machine_of(self.service.profile())

    @property
    def packages(self):
        return self.machine.packages(PackageSection.OPEN)

    @property
    def fix(self):
        return command_for(self.machine, self.packages)

    @property
    def usual_command(self):
        return usual_command(self.machine)

    @property
    def concerns(self):
        return [each.key for each in concerns_of(self.machine)]

    @property
    def findings(self):
        return sorted(self.store.findings.all())

    @property
    def hits(self):
        return {finding.advisory for finding in self.findings}

    @property
    def verdict(self):
        """As "affected" or "clear", or else the codes of the doubts."""
        verdict = self.overview.machine.verdict
        return (
            self.doubts if verdict.state is VerdictState.NOT_KNOWN else verdict.state.name.lower()
        )

    @property
    def doubts(self):
        return [doubt.code for doubt in self.overview.machine.verdict.doubts]

    @property
    def store(self):
        return self.service.profile().store

    @property
    def overview(self):
        return self.service.overview()

    @property
    def status(self):
        return self.overview.feeds[0]

    @property
    def unread(self):
        return [notice.title for notice in self.notices(unread_only=True)]

    @property
    def error(self):
        return str(self.status.problem) if self.status.problem else None
