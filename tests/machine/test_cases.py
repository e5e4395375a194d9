"""Small machines, each after a public report against another scanner."""

import csv
import os
import shutil
from pathlib import Path

import pytest

from tests.support.distros import RpmRoot
from tests.support.rig import START
from tray.cli.machine_text import machine_lines
from tray.service.machine import machine_in_full

CASES = Path(__file__).with_name("cases")
KERNEL = "linux-image-6.1.0-{}-amd64"
# The packages with their severity and obstacle, what the command names, and the doubts.
RIGHT = {
    "apt-pin": ([("chromium", "warning", "held")], None, []),
    "arch-change": ([("demotool", "critical", None)], "demotool", []),
    "backport": ([], None, ["unjudged-backport"]),
    "descendant-build": ([], None, []),
    "errata-missing": ([], None, ["errata-none", "errata-none"]),
    "module-context": ([], None, []),
    "module-untagged": ([], None, []),
    "obsolete-binary": ([("libssl1.1", "warning", "obsolete")], None, []),
    "packagekit-cache": ([("zlib", "critical", None)], "zlib", []),
    "pro-service-off": ([("libdemo1", "warning", "pro-service-off")], None, []),
    "rating-prefix": ([("zlib", "critical", None)], "zlib", []),
    "rebuild-mark-hides-fix": ([("libc6", "warning", None)], "libc6", []),
    "repo-exclude": ([("salt", "critical", "held")], None, []),
    "rpm-relative": ([("zlib", "critical", None)], "zlib", []),
    "vendor-change": ([("ffmpeg-7", "critical", "other-vendor")], None, []),
    "vendor-kernel": ([], None, ["unjudged-kernel"]),
    "row-undetermined": ([(KERNEL.format(49), "warning", None)], None, []),
    "row-unknown-kind": ([("curl", "warning", None)], "curl", []),
    "rebuilt-from-next-release": ([], None, []),
    "older-releases-version": ([("libpng16-16t64", "critical", None)], "libpng16-16t64", []),
    "row-omitted": ([], None, ["upgrades-waiting"]),
    "support-ended": ([], None, ["support-ended"]),
    "packagekit-dnf5": ([("zlib", "warning", None)], "zlib", []),
    "fedora-latest-only": ([], None, ["upgrades-waiting"]),
    "fips-build": ([("libdemo1", "critical", None)], "libdemo1", []),
    "kernel-no-metapackage": ([(KERNEL.format(30), "warning", "no-metapackage")], None, []),
    "proxmox-command": ([("demo", "warning", None)], "demo", ["unjudged-kernel"]),
    "repo-priority": ([("demo", "warning", "outranked")], None, []),
    "transactional-leap": ([("curl", "warning", None)], "up", []),
    "default-release": ([("demo", "warning", "held")], None, []),
}
LATE = list(RIGHT)[list(RIGHT).index("row-undetermined") :]  # their dates are of late December
SAID = {
    "row-undetermined": "Up to date",
    "older-releases-version": "1.6.48-1 -> 1.6.48-1+deb13u1",
    "row-omitted": "waiting for curl, and may fix a flaw that no advisory names; run: sudo apt",
    "support-ended": "mbedtls gets no more security fixes from Debian (A reason)",
    "fedora-latest-only": "run: sudo dnf upgrade --refresh",
    "kernel-no-metapackage": "sudo apt install linux-image-amd64",
    "proxmox-command": "sudo apt update; sudo apt full-upgrade",
    "transactional-leap": "sudo transactional-update up",
}


def install(case, root):
    machine = RpmRoot(root)
    with (case / "packages.tsv").open() as file:
        for row in csv.DictReader(file, delimiter="\t"):
            details = {key: row[key] for key in ("arch", "module", "vendor")}
            machine.install({row["name"]: row["evr"]}, source=f"{row['name']}-source", **details)


@pytest.mark.parametrize("name", sorted(path.name for path in CASES.iterdir()))
def test_each_machine_gives_the_right_answer(rig, home, name):
    case = CASES / name
    rig.now = START.replace(day=29, hour=18) if name in LATE else START
    if (case / "packages.tsv").exists():
        install(case, home / "root")
    shutil.copytree(case, home, dirs_exist_ok=True)
    for path in (*home.glob("root/var/cache/**/*.xml"), *home.glob("advisories.*")):
        os.utime(path, (rig.now.timestamp(),) * 2)
    rig.watch(*home.glob("advisories.*"))
    found = [(finding.package, finding.severity, finding.obstacle) for finding in rig.findings]
    fix = rig.fix
    assert (found, fix and fix.split()[-1], rig.doubts) == RIGHT[name]
    lines = machine_lines(*machine_in_full(rig.service.profile()), rig.now, only_exploited=False)
    assert SAID.get(name, "") in " ".join(" ".join(lines).split())
