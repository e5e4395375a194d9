"""A first check beside each distribution's own tool, offline, and how its cost grows."""

import bz2
import gzip
import lzma
import os
import shutil
import sys
import time
import zlib
from statistics import median
from typing import NamedTuple

from tests.benchmarks import gentoo, machines
from tests.benchmarks.bench import ChildrenPeak, feed_of_50, report, resident_mib, timed
from tests.support.rig import write_config
from tests.support.waiting import eventually

_RUNS = 11
_IDLE_SECONDS = 20


class _Cost(NamedTuple):
    seconds: float
    mib: float

    @classmethod
    def median_of(cls, costs):
        return cls(*map(median, zip(*costs, strict=True)))

    def beside(self, other):
        return (
            f"{self.seconds:.2f} s / {other.seconds:.2f} s = {self.seconds / other.seconds:.2f}x; "
            f"{self.mib:.0f} MiB / {other.mib:.0f} MiB = {self.mib / other.mib:.2f}x"
        )


def _first_check(bench, root, path):
    """As a running tray makes it: from copying the file until findings and notices are stored."""
    bench.forget_all()
    advisories = {"enabled": True, "urls": [str(path)]}
    write_config(bench.paths, system_root=str(root), advisories=advisories)
    with bench.profile() as profile:
        with ChildrenPeak() as child:
            seconds = bench.check(profile)
        assert next(profile.store.findings.all(), None), "nothing was found"
    return _Cost(seconds, child.mib)


def _race(bench, root, path, command):
    runs = [(_first_check(bench, root, path), timed(*command)) for _ in range(_RUNS)]
    return map(_Cost.median_of, zip(*runs, strict=True))


def _report_growth(bench, root, data, pack):
    small, large = bench.home / "small", bench.home / "large"
    small.write_bytes(pack(data))
    large.write_bytes(pack(machines.tenfold(data)))
    runs = [[_first_check(bench, root, path) for path in (large, small)] for _ in range(3)]
    tenfold, once = map(_Cost.median_of, zip(*runs, strict=True))
    report("  ten times the file / once", tenfold.beside(once))


def beside_debsecan(bench):
    report("our Python; debsecan uses /usr/bin/python3", os.path.realpath(sys.executable))
    root, data = machines.bookworm(bench)
    debsecan = machines.debsecan(bench, root, data)
    path = bench.home / "debsecan/bookworm"
    with_apt, theirs = _race(bench, root, path, debsecan)
    report(f"{len(data) / 1e6:.1f} MB, with apt / debsecan", with_apt.beside(theirs))
    shutil.rmtree(root / "var/lib/apt/lists")  # with no lists, apt is not asked
    ours, theirs = _race(bench, root, path, debsecan)
    report("  without apt / debsecan", ours.beside(theirs))
    report("  apt's share", f"{with_apt.seconds - ours.seconds:.2f} s")
    _report_growth(bench, root, data, zlib.compress)


def other_formats(bench):
    for name, build, tool, pack in (
        ("DSA and DLA lists", machines.buster, None, bytes),
        ("OVAL", machines.ubuntu, machines.oscap, bz2.compress),
        ("updateinfo", machines.fedora, machines.dnf, lambda data: lzma.compress(data, preset=1)),
    ):
        root, data = build(bench)
        path, what = bench.home / "advisories", f"{name}, {len(data) / 1e6:.1f} MB"
        path.write_bytes(pack(data))
        if tool:
            ours, theirs = _race(bench, root, path, tool(bench, root, data))
            report(f"{what}, ours / {tool.__name__}", ours.beside(theirs))
        else:
            ours = _Cost.median_of(_first_check(bench, root, path) for _ in range(_RUNS))
            report(what, "{:.2f} s; {:.0f} MiB".format(*ours))
        _report_growth(bench, root, data, pack)


def _idle_mib(bench, desktop, feed, *, scans, **options):
    """Of a new tray, once it has announced its first scan and rested."""
    bench.forget_all()
    write_config(bench.paths, feed, **options)
    announced = desktop.logged("announced:")
    tray = desktop.start_tray()
    if scans:
        eventually(lambda: desktop.logged("announced:") > announced)
    time.sleep(_IDLE_SECONDS)
    resident = resident_mib(tray.pid)
    desktop.stop(tray)
    return resident


def idle_with_advisories(bench):
    """The real tray with one https feed, beside the same with advisories off."""
    desktop, server = bench.desktop(), bench.server()
    desktop.start_everything()
    desktop.log.touch()
    feed = server.serve(feed_of_50("a"))
    cases = {"Gentoo": (gentoo.system_root(bench), {}, {"gentoo": {"glsa": False}})}
    for name, build in (
        ("Debian 12", machines.bookworm),
        ("Debian 10", machines.buster),
        ("Ubuntu", machines.ubuntu),
        ("Fedora", machines.fedora),
    ):
        root, data = build(bench)
        url = server.serve(gzip.compress(data, 1), path=f"/{build.__name__}")
        cases[name] = root, {"advisories": {"enabled": True, "urls": [str(url)]}}, {}
    for name, (root, on, off) in cases.items():
        ours = _idle_mib(bench, desktop, feed, scans=True, system_root=str(root), **on)
        floor = _idle_mib(bench, desktop, feed, scans=False, system_root=str(root), **off)
        figure = f"{ours:.1f} MiB - {floor:.1f} MiB = {ours - floor:+.1f} MiB"
        report(f"resident, {name}, advisories on - off", figure)
