"""A full scan beside each distribution's own tool, offline, and how its cost grows.

Set BENCHMARK_DISTROS to a folder of real data, laid out as docs/performance.md says.
"""

import bz2
import gzip
import hashlib
import lzma
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
import zlib
from collections import defaultdict
from pathlib import Path
from statistics import median

from tests.support.checks import Checks
from tray.sources.advisories_scan import Choice

from tests.benchmarks import gentoo
from tests.benchmarks.bench import feed_of_50, prose, report, resident_mib
from tests.support import distros
from tests.support.rig import write_config
from tests.support.waiting import eventually
from tray.child import in_child
from tray.fetch import CancelToken
from tray.sources.advisories import AdvisorySource
from tray.systems import host

_RUNS = 21
_IDLE_SECONDS = 20
_PACKAGES = [f"package{n}" for n in range(1200)]
_PEAK = """(
    __import__("tray.sources.advisories_scan").sources.advisories_scan.scan(
        system, files, folder / "none", "", ended_stored=True
    ),
    int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) / 1024,
)[1]"""


def _real(bench, name, pattern):
    """The root, and the advisory files unpacked and joined."""
    folder, root = Path(os.environ["BENCHMARK_DISTROS"], name), bench.home / name
    root.mkdir()
    subprocess.run(["tar", "xf", folder / "root.tar.xz", "-C", root], check=True)
    unpack = {".xz": lzma.decompress, ".bz2": bz2.decompress}
    return root, b"".join(unpack[p.suffix](p.read_bytes()) for p in sorted(folder.glob(pattern)))


def _fix(n, version="2-1"):
    """One advisory in twenty hits."""
    return {_PACKAGES[n % 1200]: version if n % 20 == 0 else "1-1"}


def _with_packages(machine):
    machine.packages |= {name: distros.stanza(name, "1-1") for name in _PACKAGES}
    machine.save()
    return machine.root


def _debian(bench):
    if "BENCHMARK_DISTROS" in os.environ:
        return _real(bench, "debian", "D?A-list.xz")
    entries = (
        distros.dsa(f"DSA-{n}-1", _fix(n), codename="buster" if n % 5 == 0 else "jessie")
        for n in range(9000)
    )
    machine = distros.DebianRoot(bench.home / "debian", "10", "buster")
    return _with_packages(machine), "".join(entries).encode()


def _ubuntu(bench):
    if "BENCHMARK_DISTROS" in os.environ:
        return _real(bench, "ubuntu", "*.oval.xml.bz2")
    notices = (distros.usn(f"USN-{n}-1", _fix(n), text=prose(n, 200)) for n in range(600))
    return _with_packages(distros.UbuntuRoot(bench.home / "ubuntu")), distros.oval(*notices)


def _fedora(bench):
    if "BENCHMARK_DISTROS" in os.environ:
        root, data = _real(bench, "rpm", "fedora-*-updateinfo.xml.xz")
    else:
        machine = distros.RpmRoot(bench.home / "rpm")
        machine.install(dict.fromkeys(_PACKAGES, "1-1"))
        updates = (distros.update(f"F-2026-{n}", _fix(n), text=prose(n, 400)) for n in range(3000))
        root, data = machine.root, distros.updateinfo(*updates).encode()
    return root, data


def _debsecan(bench, root, data, *, cut=False):
    """It wants its own format. As the tracker writes that, it has a row for every advisory and
    source, whichever release that concerns. `cut` leaves only this release's, undescribed.
    """
    names, rows = [], []
    for entry in data.decode().split("\n["):
        fixes = defaultdict(dict)
        for release, source, version in re.findall(r"\[(\w+)\] - (\S+) +(\d\S*)", entry):
            if release == "buster" or not cut:
                fixes[source][release] = version
        for source, versions in fixes.items():
            ours = versions.pop("buster", "0")  # nothing is below 0
            rows.append(f"{source},{len(names)},S  F,{ours},{' '.join(versions.values())}\n")
        if fixes:
            advisory, *words = entry.partition("\n")[0].split()[3:]
            names.append(f"{advisory},,{'' if cut else ' '.join(words)}\n")
    text = f"VERSION 1\n{''.join(names)}\n{''.join(rows)}\n"
    (bench.home / "buster").write_bytes(zlib.compress(text.encode()))
    status = root / "var/lib/dpkg/status"
    return ["debsecan", "--suite=buster", f"--source={bench.home.as_uri()}", f"--status={status}"]


def _oscap(bench, root, data):
    (bench.home / "oval.xml").write_bytes(data)
    for folder in ("var/lib/apt/lists/partial", "var/cache/apt/archives/partial"):
        (root / folder).mkdir(parents=True, exist_ok=True)  # it reads the packages through apt
    shutil.copytree("/usr/share/dpkg", root / "usr/share/dpkg")
    # It sees none unless apt may keep a cache, which a container's own settings often forbid.
    config, parts = bench.home / "apt.conf", bench.home / "apt.conf.d"
    parts.mkdir()
    config.write_text(f'Dir::Etc::parts "{parts}"; Dir::Etc::main "/dev/null";')
    evaluate = ["oscap", "oval", "eval", "--skip-valid", bench.home / "oval.xml"]
    command = ["env", f"APT_CONFIG={config}", f"OSCAP_PROBE_ROOT={root}", *evaluate]
    subprocess.run(command, check=True, capture_output=True)  # builds that cache, as apt would have
    return command


def _dnf(bench, root, data):
    """From a repository on the disk. Its first run after a download also builds an index."""
    repodata = bench.home / "repository/repodata"
    repodata.mkdir(parents=True)
    primary = b'<metadata xmlns="http://linux.duke.edu/metadata/common" packages="0"/>'
    listed = ""
    for kind, content in {"primary": primary, "updateinfo": data}.items():
        packed = gzip.compress(content, 1)
        (repodata / f"{kind}.xml.gz").write_bytes(packed)
        listed += (
            f'<data type="{kind}"><checksum type="sha256">{hashlib.sha256(packed).hexdigest()}'
            f'</checksum><location href="repodata/{kind}.xml.gz"/></data>'
        )
    space = "http://linux.duke.edu/metadata/repo"
    (repodata / "repomd.xml").write_text(f'<repomd xmlns="{space}">{listed}</repomd>')
    (bench.home / ".rpmmacros").write_text("%_dbpath /usr/lib/sysimage/rpm\n")
    dnf = ["dnf", "-q", "--noplugins", f"--installroot={root}", "--releasever=19", "--repo=local"]
    dnf.append(f"--repofrompath=local,{repodata.parent.as_uri()}")
    subprocess.run([*dnf, "makecache"], check=True, capture_output=True)
    return [*dnf, "--cacheonly", "updateinfo", "list", "--security"]


def _drop_index(root):
    for path in root.glob("var/cache/dnf/*.solv*"):
        path.unlink()


def _tenfold(data):
    """Each copy has ids of its own, so ten times as many advisories hit."""

    def copies(part):
        ids = re.compile(rb"\b(D[SL]A-|USN-|(?:FEDORA|F)-\d+-|:(?:def|tst|obj|ste|var):)")
        return b"".join(ids.sub(rb"\g<1>%d" % n, part) for n in range(10, 20))

    sections = rb"(<(updates|definitions|tests|objects|states|variables)>)(.*?)(</\2>)"
    if data.startswith(b"["):
        return copies(data)
    return re.sub(sections, lambda m: m[1] + copies(m[3]) + m[4], data, flags=re.DOTALL)


def _scan(bench, root, path):
    """Seconds for a first check, the child's start included, and how many advisories hit."""
    with tempfile.TemporaryDirectory(dir=bench.home) as folder:
        checks = Checks(AdvisorySource(root, [str(path)], Path(folder)))
        began = time.perf_counter()
        checks.read()
        return time.perf_counter() - began, len(checks.notices)


def _peak_mib(bench, root, path):
    names = {"system": host.distribution(root), "files": [[Choice(path)]], "folder": bench.home}
    return in_child(CancelToken(), eval, _PEAK, names)


def _native(command):
    began = time.perf_counter()
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    seconds = time.perf_counter() - began
    hits = re.findall(r"(?m)^(?:D[SL]A|FEDORA|F)-[\d-]+|^Definition \S+(?<!:100:) true", output)
    return seconds, len(set(hits))


def _race(bench, root, path, command, *, keep_index=False):
    runs = []
    for _ in range(_RUNS):
        if not keep_index:
            _drop_index(root)
        runs.append((*_scan(bench, root, path), *_native(command)))
    ours, our_hits, theirs, their_hits = map(median, zip(*runs, strict=True))
    assert our_hits == their_hits, "the tool did not make the same scan"
    return f"{ours:.3f} s / {theirs:.3f} s = {ours / theirs:.2f}x; {our_hits} advisories"


def full_scan(bench):
    report("our Python; debsecan and dnf use /usr/bin/python3", os.path.realpath(sys.executable))
    for tool, build, prepare, pack in (
        ("debsecan", _debian, _debsecan, bytes),
        ("oscap", _ubuntu, _oscap, bz2.compress),
        ("dnf", _fedora, _dnf, lambda data: lzma.compress(data, preset=1)),
    ):
        root, data = build(bench)
        small, large = bench.home / "small", bench.home / "large"
        small.write_bytes(pack(data))
        if shutil.which(tool):
            command = prepare(bench, root, data)
            figure = _race(bench, root, small, command)
            report(f"{len(data) / 1e6:.1f} MB, ours / {tool}, median of {_RUNS}", figure)
            if tool == "debsecan":
                figure = _race(bench, root, small, prepare(bench, root, data, cut=True))
                report("  ours / debsecan, its file cut to the release", figure)
            elif tool == "dnf":
                figure = _race(bench, root, small, command, keep_index=True)
                report("  ours / dnf again, from its index", figure)
        else:
            report(tool, "not installed")
        large.write_bytes(pack(_tenfold(data)))
        runs = [[_scan(bench, root, path)[0] for path in (small, large)] for _ in range(3)]
        once, tenfold = map(median, zip(*runs, strict=True))
        low, high = (_peak_mib(bench, root, path) for path in (small, large))
        figure = f"{tenfold / once:.1f}x the time; {high:.0f} / {low:.0f} MiB = {high / low:.2f}x"
        report("  ten times the file", figure)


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
    for name, build in (("Debian", _debian), ("Ubuntu", _ubuntu), ("Fedora", _fedora)):
        root, data = build(bench)
        url = server.serve(gzip.compress(data, 1), path=f"/{name}")
        cases[name] = root, {"advisories": {"enabled": True, "urls": [str(url)]}}, {}
    for name, (root, on, off) in cases.items():
        ours = _idle_mib(bench, desktop, feed, scans=True, system_root=str(root), **on)
        floor = _idle_mib(bench, desktop, feed, scans=False, system_root=str(root), **off)
        figure = f"{ours:.1f} MiB - {floor:.1f} MiB = {ours - floor:+.1f} MiB"
        report(f"resident, {name}, advisories on - off", figure)
