"""Small machines, each after a public report against another scanner."""

import csv
import os
import shutil
from pathlib import Path

import pytest

from tests.support.distros import RpmRoot
from tests.support.rig import START

CASES = Path(__file__).with_name("cases")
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
    if (case / "packages.tsv").exists():
        install(case, home / "root")
    shutil.copytree(case, home, dirs_exist_ok=True)
    for path in (*home.glob("root/var/cache/**/*.xml"), *home.glob("advisories.*")):
        os.utime(path, (START.timestamp(),) * 2)
    rig.watch(*home.glob("advisories.*"))
    found = [(finding.package, finding.severity, finding.obstacle) for finding in rig.findings]
    fix = rig.fix
    assert (found, fix and fix.split()[-1], rig.doubts) == RIGHT[name]
