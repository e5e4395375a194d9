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
from tests.support import distros
from tests.support.commands import COMMAND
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


def _check_of_changed_advisories(bench, path, data):
    """Follows a first check. The file has one more flaw, and no package has changed."""
    first, rest = data.split(b"\n\n", 1)
    path.write_bytes(zlib.compress(first + b"\nCVE-2026-999999,,A new flaw\n\n" + rest))
    try:
        with bench.profile() as profile, ChildrenPeak() as child:
            seconds = bench.check(profile)
    finally:
        path.write_bytes(zlib.compress(data))
    assert child.mib, "nothing was scanned"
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
    runs = []
    for _ in range(_RUNS):
        _first_check(bench, root, path)
        runs.append((_check_of_changed_advisories(bench, path, data), timed(*debsecan)))
    ours, theirs = map(_Cost.median_of, zip(*runs, strict=True))
    report("  after only the advisories changed / debsecan", ours.beside(theirs))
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


def idle_mib(bench, desktop, feed, *, scans, **options):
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
        ours = idle_mib(bench, desktop, feed, scans=True, system_root=str(root), **on)
        floor = idle_mib(bench, desktop, feed, scans=False, system_root=str(root), **off)
        figure = f"{ours:.1f} MiB - {floor:.1f} MiB = {ours - floor:+.1f} MiB"
        report(f"resident, {name}, advisories on - off", figure)


def why_beside_affected(bench):
    """Whole commands on a Debian 12 machine with apt's lists, after its first check."""
    root, data = machines.bookworm(bench)
    (path := bench.home / "tracker").write_bytes(zlib.compress(data))
    _first_check(bench, root, path)
    cve = data.split(b"\n")[1000].partition(b",")[0].decode()
    commands = [("affected",), ("why", cve), ("why", "dpkg")]
    runs = [[timed(COMMAND, *each)[0] for each in commands] for _ in range(_RUNS)]
    affected, *whys = map(median, zip(*runs, strict=True))
    for what, seconds in zip(("a CVE", "a package"), whys, strict=True):
        figure = f"{seconds:.2f} s / {affected:.2f} s = {seconds / affected:.2f}x"
        report(f"why {what} / affected", figure)


def status_beside_bare_python(bench):
    """Times `status` with ten feeds, and then with Debian 12's advisories too."""
    root, data = machines.bookworm(bench)
    (path := bench.home / "tracker").write_bytes(zlib.compress(data))
    bare = (sys.executable, "-c", "import click, json, sqlite3, tomllib")
    feeds = bench.feeds(10)
    for what, is_on in (("ten feeds", False), ("and advisories", True)):
        advisories = {"enabled": is_on, "urls": [str(path)]}
        write_config(bench.paths, *feeds, system_root=str(root), advisories=advisories)
        timed(COMMAND, "check")
        commands = bare, (COMMAND, "status"), (COMMAND, "status", "--waybar")
        runs = [[timed(*command)[0] for command in commands] for _ in range(2 * _RUNS - 1)]
        floor, *ours = map(median, zip(*runs, strict=True))
        for option, seconds in zip(("", " --waybar"), ours, strict=True):
            figure = f"{seconds:.3f} s / {floor:.3f} s = {seconds / floor:.2f}x"
            report(f"status{option}, {what}", figure)


def tenfold_packages(bench):
    """A third of them come from a vendor, and apt has lists."""
    path, costs = bench.home / "list", []
    path.write_bytes(distros.tracker_list(distros.dsa("DSA-1-1", {"package1": "2-1"})))
    for count in (15_000, 1500):
        machine = distros.DebianRoot(bench.home / f"root-{count}")
        versions = {f"package{n}": "1-1" for n in range(count)}
        machine.packages |= {name: distros.stanza(name, "1-1") for name in versions}
        machine.save()
        machine.offer("bookworm", dict(list(versions.items())[: count * 2 // 3]), Origin="Debian")
        machine.offer("stable", versions | {"dpkg": None}, Origin="A maker")
        costs.append(_Cost.median_of(_first_check(bench, machine.root, path) for _ in range(3)))
    report("15,000 packages / 1,500", costs[0].beside(costs[1]))
