"""Machines with their advisory files, and the commands that ask the native tools about them.

They are generated, unless BENCHMARK_DISTROS names a folder of real ones. That has `bookworm/`,
`debian/`, `ubuntu/` and `rpm/`. Each holds a machine as `root.tar.xz` (Debian 12, Debian 10, noble
and Fedora), and its advisories: `tracker-2026-12`, `DSA-list.xz` and `DLA-list.xz`,
`*.oval.xml.bz2`, and `fedora-*-updateinfo.xml.xz`.
"""

import bz2
import gzip
import hashlib
import lzma
import os
import re
import shutil
import subprocess
import zlib
from pathlib import Path

from tests.benchmarks.bench import prose
from tests.support import distros

_PACKAGES = [f"package{n}" for n in range(1200)]
_UNPACK = {".xz": lzma.decompress, ".bz2": bz2.decompress, "": zlib.decompress}


def _real(bench, name, pattern):
    """The root, and the advisory files unpacked and joined."""
    folder, root = Path(os.environ["BENCHMARK_DISTROS"], name), bench.home / name
    root.mkdir()
    subprocess.run(["tar", "xf", folder / "root.tar.xz", "-C", root], check=True)
    return root, b"".join(_UNPACK[p.suffix](p.read_bytes()) for p in sorted(folder.glob(pattern)))


def _fix(n, version="2-1"):
    """One advisory in twenty hits."""
    return {_PACKAGES[n % 1200]: version if n % 20 == 0 else "1-1"}


def _with_packages(machine):
    machine.packages |= {name: distros.stanza(name, "1-1") for name in _PACKAGES}
    machine.save()
    return machine.root


def bookworm(bench):
    """With the tracker's per-release file, and apt's lists."""
    if "BENCHMARK_DISTROS" in os.environ:
        return _real(bench, "bookworm", "tracker-2026-12")
    rows = (
        (f"package{n % 24_000}", f"CVE-2026-{n + 1000}", "SM F", "2-1" if n % 7 else "1-1", "")
        for n in range(40_000)
    )
    machine = distros.DebianRoot(bench.home / "bookworm")
    machine.offer("bookworm", dict.fromkeys(_PACKAGES, "2-1"))
    return _with_packages(machine), zlib.decompress(distros.tracker_file(*rows))


def buster(bench):
    if "BENCHMARK_DISTROS" in os.environ:
        return _real(bench, "debian", "D?A-list.xz")
    entries = (
        distros.dsa(f"DSA-{n}-1", _fix(n), codename="buster" if n % 5 == 0 else "jessie")
        for n in range(9000)
    )
    machine = distros.DebianRoot(bench.home / "debian", "10", "buster")
    return _with_packages(machine), "".join(entries).encode()


def ubuntu(bench):
    if "BENCHMARK_DISTROS" in os.environ:
        return _real(bench, "ubuntu", "*.oval.xml.bz2")
    notices = (distros.usn(f"USN-{n}-1", _fix(n), text=prose(n, 200)) for n in range(600))
    return _with_packages(distros.UbuntuRoot(bench.home / "ubuntu")), distros.oval(*notices)


def fedora(bench):
    if "BENCHMARK_DISTROS" in os.environ:
        root, data = _real(bench, "rpm", "fedora-*-updateinfo.xml.xz")
    else:
        machine = distros.RpmRoot(bench.home / "rpm")
        machine.install(dict.fromkeys(_PACKAGES, "1-1"))
        updates = (distros.update(f"F-2026-{n}", _fix(n), text=prose(n, 400)) for n in range(3000))
        root, data = machine.root, distros.updateinfo(*updates).encode()
    return root, data


def debsecan(bench, root, data):
    folder = bench.home / "debsecan"
    folder.mkdir()
    (folder / "bookworm").write_bytes(zlib.compress(data))
    status = root / "var/lib/dpkg/status"
    return ["debsecan", "--suite=bookworm", f"--source={folder.as_uri()}", f"--status={status}"]


def oscap(bench, root, data):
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


def dnf(bench, root, data):
    """From a repository on the disk. It answers from the index that it has built."""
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


def tenfold(data):
    """Each copy has ids of its own, so ten times as many advisories hit."""

    def copies(part):
        ids = re.compile(rb"\b(D[SL]A-|USN-|(?:FEDORA|F)-\d+-|:(?:def|tst|obj|ste|var):)")
        return b"".join(ids.sub(rb"\g<1>%d" % n, part) for n in range(10, 20))

    sections = rb"(<(updates|definitions|tests|objects|states|variables)>)(.*?)(</\2>)"
    if data.startswith(b"VERSION"):
        return _tenfold_tracker_file(data)
    if data.startswith(b"["):
        return copies(data)
    return re.sub(sections, lambda m: m[1] + copies(m[3]) + m[4], data, flags=re.DOTALL)


def _tenfold_tracker_file(data):
    """The nine copies are about packages that are not installed: the machine stays the same."""
    flaws, rows, sources = (
        s.splitlines() for s in data.removeprefix(b"VERSION 1\n").split(b"\n\n")
    )
    more_flaws = [line.replace(b",", b"%d," % n, 1) for n in range(91, 100) for line in flaws]
    more_rows = [
        b"%s-copy%d,%d,%s" % (package, n, int(flaw) + n * len(flaws), rest)
        for n in range(1, 10)
        for package, flaw, rest in (row.split(b",", 2) for row in rows)
    ]
    sections = (flaws + more_flaws, rows + more_rows, sources)
    return b"VERSION 1\n" + b"\n\n".join(map(b"\n".join, sections)) + b"\n"
