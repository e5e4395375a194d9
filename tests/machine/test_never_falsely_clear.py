"""Random faults in random order, beside a simple model of the truth."""

import errno
import fcntl
import os
import pickle
import shutil
import tempfile
from collections import Counter
from contextlib import closing
from datetime import timedelta
from pathlib import Path

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    rule,
    run_state_machine_as_test,
)

from tests.support.distros import DebianRoot, dsa, tracker_list
from tests.support.rig import START, Rig
from tests.support.server import Reply
from tray.base.errors import StoreError, UnreadableError
from tray.i18n.problem import Problem
from tray.machine import cache, source
from tray.machine.verdict import VerdictState
from tray.profile.profile import Profile
from tray.service.machine import machine_of
from tray.store.machine.findings import Findings
from tray.store.store import Store

packages = st.sampled_from(["foo", "bar"])
versions = st.integers(1, 3)
faults = st.sampled_from([None, None, "child", "download", "store"])


class Life(RuleBasedStateMachine):
    """Each edition of the list adds one advisory to the one before, on a later day."""

    def __init__(self, server, patch, totals):
        super().__init__()
        self.home, self.totals = Path(tempfile.mkdtemp()), totals
        self.rig, self.debian = Rig(self.home), DebianRoot(self.home / "root")
        self.installed, self.fixes, self.days = {}, [], [START]
        self.served, self.is_cut, self.is_frozen = 0, False, False
        self.held = self.lost = 0  # the newest edition that we could keep, and that we could not
        self.fault = self.lock = None
        self.exposed, self.episodes, self.told = set(), Counter(), Counter()
        self.break_on_cue(patch)
        self.change_a_package("foo", 1)
        self.rig.watch(server.serve(self.answer))

    def break_on_cue(self, patch):
        def in_child(cancel, read, *arguments, **more):
            if self.fault == "child":
                raise UnreadableError(Problem("child-failed"), retryable=True)
            return read(*pickle.loads(pickle.dumps(arguments)), **more)

        def fsync(descriptor):
            if self.fault == "download":
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        def write(findings, difference, write=Findings.write):
            write(findings, difference)
            if self.fault == "store":
                raise StoreError(Problem("disk-full"))

        patch.undo()
        patch.setattr(source, "in_child", in_child)
        patch.setattr(cache.os, "fsync", fsync)
        patch.setattr(Findings, "write", write)

    def teardown(self):
        try:
            self.recover()
        finally:
            self.rig.stop()
            shutil.rmtree(self.home)

    def answer(self, handler):
        fixes = enumerate(self.fixes[: self.served])
        entries = (dsa(f"DSA-{n}-1", {name: str(fixed)}) for n, (name, fixed) in fixes)
        body = tracker_list(*entries, day=self.days[self.served])
        if self.is_cut:
            body = body[: len(body) // 3].rpartition(b"\n[")[0]
        elif self.fault == "download":
            self.lost = max(self.lost, self.served)
        elif self.served >= self.held:
            self.held, self.lost = self.served, 0  # the publisher's latest word
        Reply(200, body)(handler)

    def truth(self):
        fixes = enumerate(self.fixes[: max(self.held, self.lost)])
        return {f"DSA-{n}-1" for n, (name, fixed) in fixes if self.installed.get(name, 9) < fixed}

    def recover(self):
        """Once all works again, it must be neither wrong nor silent, nor stay in doubt."""
        self.break_something(None)
        self.release_the_lock()
        self.is_cut = self.is_frozen = False
        self.publish("absent", 1)
        self.rig.wait(minutes=5)
        self.check()
        self.it_is_never_falsely_clear_and_tells_nothing_twice()
        assert (self.rig.hits, self.rig.doubts) == (self.truth(), [])
        assert self.truth() <= self.told.keys()

    @initialize(installed=versions, fault=faults, is_locked=st.booleans())
    def begin(self, installed, fault, is_locked):
        self.change_a_package("foo", installed)
        self.publish_at_a_bad_moment("foo", fault, is_locked)

    @rule(name=packages, version=st.none() | versions)
    def change_a_package(self, name, version):
        if version:
            self.installed[name] = version
            self.debian.install(name, str(version))
        elif self.installed.pop(name, None):
            self.debian.remove(name)

    @rule(name=packages, fixed=versions)
    def publish(self, name, fixed):
        self.rig.now = max(self.rig.now, self.days[-1] + timedelta(days=1))
        self.fixes.append((name, fixed))
        self.days.append(self.rig.now)
        self.served = self.served if self.is_frozen else len(self.fixes)

    @rule(name=packages, fault=faults, is_locked=st.booleans())
    def publish_at_a_bad_moment(self, name, fault, is_locked):
        self.fault = fault
        self.take_the_lock() if is_locked else self.release_the_lock()
        self.publish(name, 3)
        self.check()

    @rule(is_cut=st.booleans(), is_frozen=st.booleans())
    def spoil_the_mirror(self, is_cut, is_frozen):
        self.is_cut, self.is_frozen = is_cut, is_frozen

    @rule()
    def roll_back(self):
        self.served = max(self.served - 1, 0)

    @rule()
    def take_the_lock(self):
        if not self.lock:
            self.lock = self.debian.write("var/lib/dpkg/lock", "").open("w")
            fcntl.lockf(self.lock, fcntl.LOCK_EX)

    @rule()
    def release_the_lock(self):
        self.lock = self.lock and self.lock.close()

    @rule(fault=faults)
    def break_something(self, fault):
        self.fault = fault

    @rule(hours=st.sampled_from([0.02, 0.02, 8, 8, 200, -5]))
    def move_the_clock(self, hours):
        self.rig.wait(hours=hours)

    @rule()
    def check(self):
        self.rig.check()

    @rule()
    def restart(self):
        self.rig.restart()

    @invariant()
    def it_is_never_falsely_clear_and_tells_nothing_twice(self):
        truth = self.truth()
        with closing(Store(self.rig.paths.state)) as store:  # as a command would see it
            profile = Profile(self.rig.paths, store, lambda: self.rig.now)
            profile.adopt(profile.read_settings())
            verdicts = machine_of(profile).verdict, self.rig.overview.machine.verdict
        for verdict in verdicts:
            assert not (verdict.state is VerdictState.CLEAR and truth)
            self.totals[verdict.state, bool(truth)] += 1
        self.episodes.update(truth - self.exposed)
        self.exposed = truth
        self.told.update(notice.id for popup in self.rig.screen.shown for notice in popup.notices)
        self.rig.screen.shown.clear()
        assert self.told <= self.episodes


def test_it_is_never_clear_while_a_finding_is_due_and_tells_each_change_once(server, monkeypatch):
    totals = Counter()
    life = settings(max_examples=40, stateful_step_count=30)
    run_state_machine_as_test(lambda: Life(server, monkeypatch, totals), settings=life)
    for situation in (
        (VerdictState.CLEAR, False),
        (VerdictState.AFFECTED, True),
        (VerdictState.NOT_KNOWN, True),
    ):
        assert totals[situation] > 20
