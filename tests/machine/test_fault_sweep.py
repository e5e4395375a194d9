"""Breaks each thing that a scan depends on, in turn. None may pass for safety or for a fix."""

import random
import subprocess
from contextlib import contextmanager
from dataclasses import replace
from itertools import count
from pathlib import Path
from unittest import mock

from tray.systems import installation
from tray.systems.snap import snapd


def scan(rig):
    """Whether or not the fault shows in a stamp."""
    for state in rig.store.machine_sources.all().values():
        stale = state.evidence and replace(state.evidence, packages_stamp="")
        rig.store.machine_sources.save(replace(state, evidence=stale))
    rig.check()


def answer(rig):
    return rig.verdict, rig.doubts, rig.findings, rig.machine.coverage.counts()


def assert_that_it_is_survived(rig, fault, name):
    first = answer(rig)
    with fault:
        scan(rig)
        assert rig.verdict != "clear", name
    scan(rig)
    assert rig.store.history.newest_first() == [], name
    assert answer(rig) == first, name


@contextmanager
def damaged(path, content):
    """With no `content` the file is gone. The file itself is kept, with its dates."""
    aside = Path.home() / "aside"
    path.rename(aside)
    if content is not None:
        path.write_bytes(content)
    try:
        yield
    finally:
        aside.replace(path)


def damage_to(path, chance):
    """A text file is also cut at the end of a paragraph, where it still looks whole."""
    yield None
    if not path.is_symlink() and (content := path.read_bytes()):
        cuts = {0, chance.randrange(len(content)), content.rfind(b"\n\n", 0, -2) + 2}
        cuts.add(content.find(b"\n\n") + 2)
        yield from (content[:cut] for cut in sorted(cuts - {1, len(content)}))


def test_no_file_that_is_removed_emptied_or_cut_gives_an_all_clear(rig, vulnerable, home):
    found = {path for pattern in vulnerable.files for path in home.glob(f"root/{pattern}")}
    found |= set(rig.paths.copies_of("advisories").glob("*"))
    files = {p.parent.resolve() / p.name for p in found if p.is_file() or p.is_symlink()}
    assert files
    chance = random.Random(1)
    for path in sorted(files):
        for content in list(damage_to(path, chance)):
            assert_that_it_is_survived(rig, damaged(path, content), (path, content))


def failing(number, outcome, calls):
    """Makes the outside call with that number end so, and counts all of them in `calls`."""

    def call_or_fail(real):
        def call(*arguments, **options):
            calls.append(arguments[0])
            if len(calls) != number:
                return real(*arguments, **options)
            if real is not subprocess_run or outcome is None:
                raise TimeoutError
            return subprocess.CompletedProcess(arguments[0], outcome, "", "")

        return call

    subprocess_run = subprocess.run
    programs = mock.Mock(wraps=subprocess, run=call_or_fail(subprocess_run))
    programs.DEVNULL, programs.TimeoutExpired = subprocess.DEVNULL, subprocess.TimeoutExpired

    @contextmanager
    def patched():
        with (
            mock.patch.object(installation, "subprocess", programs),
            mock.patch.object(snapd, "answers", call_or_fail(snapd.answers)),
        ):
            yield

    return patched()


def test_no_outside_call_that_hangs_fails_or_says_nothing_gives_an_all_clear(rig, vulnerable):
    for number in count(1):
        for outcome in (None, 1, 0):
            calls = []
            assert_that_it_is_survived(rig, failing(number, outcome, calls), (calls, outcome))
            if len(calls) < number:
                return
