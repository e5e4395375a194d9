import bz2
import gzip
import lzma
import os
import random
import shutil
import subprocess
from datetime import UTC, datetime

import pytest

from tests.support.distros import RpmRoot, update, updateinfo, upgrade_command
from tray.base.errors import UnreadableError
from tray.model.findings import Obstacle
from tray.systems import unpacking, xml_records
from tray.systems.detection import publishers
from tray.systems.interface import DataFileStats, VulnerablePackage

CURL = updateinfo(update("FEDORA-2026-1", {"libcurl": "1:8.1-1"}, severity="Important"))


@pytest.fixture(scope="module")
def fedora(tmp_path_factory):
    made = RpmRoot(tmp_path_factory.mktemp("fedora"))
    made.install({"libcurl": "1:8.0-1"}, source="curl")
    made.install({"nodejs": "18.1-1"}, module="nodejs:18")
    return made


def test_an_update_becomes_a_notice(fedora, scan, rows):
    (notice,) = scan(fedora, CURL).values()
    assert notice.url == "https://bodhi.fedoraproject.org/updates/FEDORA-2026-1"
    assert (notice.severity, notice.cves) == ("critical", ("CVE-2026-1000",))
    assert rows(fedora, CURL) == [
        VulnerablePackage("rpm", "libcurl", "1:8.0-1", "1:8.1-1", "curl", "libcurl")
    ]


@pytest.mark.parametrize(
    ("fixes", "details", "hit"),
    [
        ({"libcurl": "1:8.0-1"}, {}, False),
        ({"libcurl": "1:8.0^git-1"}, {}, True),
        ({"libcurl": "9-1"}, {}, False),
        ({"libcurl": "2:9-1"}, {"type": "bugfix"}, False),
        ({"libcurl": "2:9-1"}, {"arch": "i686"}, False),
        ({"nodejs": "18.2-1"}, {"module": "nodejs:18"}, True),
        ({"nodejs": "20.2-1"}, {"module": "nodejs:20"}, False),
    ],
)
def test_what_counts(fedora, scan, fixes, details, hit):
    assert bool(scan(fedora, updateinfo(update("RHSA-2026:1", fixes, **details)))) is hit


def test_suses_dialect(fedora, scan):
    data = CURL.replace("FEDORA-2026-1", "curl").replace("2026-05-04 10:00:00", "1213720862")
    data = data.replace("<updates>", '<updates xmlns="http://suse.example/updateinfo">')
    assert str(scan(fedora, data)["curl-7"].published.date()) == "2008-06-17"
    assert not scan(fedora, data.replace("stable", "retracted"))


def test_an_id_given_twice_is_one_notice_with_the_highest_fix(fedora, rows):
    twice = (update("FEDORA-2026-1", {"libcurl": f"1:{v}-1"}) for v in ("9", "10", "9"))
    assert [row.fixed for row in rows(fedora, updateinfo(*twice))] == ["1:10-1"]


LIST, TOML = "etc/dnf/plugins/versionlock.list", "etc/dnf/versionlock.toml"
CONDITION = """[[packages]]
name = "lib*"
[[packages.conditions]]
key = "evr"
comparator = "{}"
value = "{}"
"""


@pytest.mark.parametrize(
    ("name", "text", "is_held"),
    [
        (LIST, "# a lock\nlibcurl-1:8.0-1.*\n", True),
        (LIST, "1:libcurl-8.0-1.*\n", True),
        (LIST, "libcurl-1:8.1-1.*\n", False),
        (LIST, "!libcurl-1:8.0-2.*\n", False),
        (TOML, '[[packages]]\nname = "libcurl"\n', True),
        (TOML, CONDITION.format("=", "1:8.0-1"), True),
        (TOML, CONDITION.format("<", "1:8.1"), True),
        (TOML, CONDITION.format("<", "1:9"), False),
        (TOML, CONDITION.format("!=", "1:8.0-2"), False),
        ("etc/dnf/dnf.conf", "[main]\nexcludepkgs=kernel*,\n  lib*\n", True),
        ("etc/dnf/dnf.conf", "[main]\nexclude=libcurl.i686\n", False),
        ("etc/dnf/dnf.conf", "[main]\nexclude=lib*\ndisable_excludes=main\n", False),
        ("etc/dnf/libdnf5.conf.d/a.conf", "[main]\nexcludepkgs=libcurl-8.1*\n", True),
        ("etc/yum.repos.d/a.repo", "[updates]\nexclude=libcurl\n", True),
        ("etc/distro.repos.d/a.repo", "[updates]\nincludepkgs=bash\n", True),
        ("usr/share/dnf5/repos.d/a.repo", "[updates]\n[other]\nexcludepkgs=libcurl\n", False),
        ("etc/zypp/locks", "type: package\nsolvable_name: libcurl\n", True),
        ("etc/zypp/locks", "match_type: substring\nsolvable_name: curl\n", True),
        ("etc/zypp/locks", "type: pattern\nsolvable_name: libcurl\n", False),
        ("etc/zypp/locks", "solvable_name: libcurl\nversion: > 1:9\n", False),
    ],
)
def test_excludes_and_locks_count_wherever_they_are_read(
    fedora, rows, request, name, text, is_held
):
    request.addfinalizer(fedora.write(name, text).unlink)
    expected = (Obstacle.HELD, None) if is_held else (None, "libcurl")
    assert [(row.obstacle, row.target) for row in rows(fedora, CURL)] == [expected]


@pytest.mark.parametrize(
    ("fixed", "module", "hit"),
    [
        ("18.2-1", None, False),
        ("18.2-1.module+el9+2+bb", None, True),
        ("20.2-1.module+el9+2+bb", None, False),
        ("18.2-1.module+el9+2+bb", 'nodejs:18" context="later', True),
        ("18.1-1.module+el9+2+bb", 'nodejs:18" context="other', False),
    ],
    ids=["plain", "untagged", "untagged, of another stream", "rebuilt later", "another context"],
)
def test_a_modular_package_needs_a_build_of_its_own_stream(fedora, scan, fixed, module, hit):
    data = updateinfo(update("RLSA-2026:1", {"nodejs": fixed}, module=module))
    assert bool(scan(fedora, data)) is hit


def test_a_noarch_package_may_be_fixed_by_a_build_for_one_architecture(home, scan):
    machine = RpmRoot(home / "root")
    machine.install({"tool": "1-1"}, arch="noarch")
    assert scan(machine, updateinfo(update("F-2026-1", {"tool": "2-1"})))
    assert not scan(machine, updateinfo(update("F-2026-1", {"tool": "2-1"}, arch="src")))


def test_leap_16s_ids_stay_as_published(fedora, scan):
    name = "openSUSE-Leap-16.0-1157"
    assert list(scan(fedora, CURL.replace("FEDORA-2026-1", name))) == [name]


def test_an_rpm_that_knows_no_modules_is_not_asked_about_them(fedora, scan, home, monkeypatch):
    old = home / "bin/rpm"
    old.parent.mkdir()
    old.write_text(f"""#!/bin/sh
        case "$*" in *MODULARITYLABEL*) echo 'error: incorrect format: unknown tag' >&2; exit;; esac
        {shutil.which("rpm")} "$@" | grep -v MODULARITYLABEL""")
    old.chmod(0o755)
    monkeypatch.setenv("PATH", f"{old.parent}:{os.environ['PATH']}")
    assert list(scan(fedora, CURL)) == ["FEDORA-2026-1"]


@pytest.mark.parametrize(
    ("settings", "obstacle"),
    [
        ({}, "other-vendor"),
        ({"etc/zypp/zypp.conf": "[main]\nsolver.allowVendorChange = true"}, None),
        ({"etc/zypp/vendors.d/a": "[main]\nvendors = opensuse, http://packman"}, None),
    ],
)
def test_zypper_leaves_another_vendors_package_alone(home, rows, settings, obstacle):
    leap = RpmRoot(home / "root", ID="opensuse-leap", VERSION_ID="16.1")
    leap.install({"libcurl": "1:8.0-1"}, vendor="http://packman.example")
    for name, text in settings.items():
        leap.write(name, text)
    assert [row.obstacle for row in rows(leap, CURL)] == [obstacle]


@pytest.mark.parametrize(("staged", "obstacle"), [("1:8.1-1", "needs-restart"), ("1:8.0-2", None)])
def test_fedora_atomic_is_upgraded_as_a_whole_and_finished_by_a_restart(
    home, rows, staged, obstacle
):
    atomic, name = RpmRoot(home / "root"), f"{'a' * 64}.0"
    atomic.install({"libcurl": "1:8.0-1"})
    atomic.write("run/ostree-booted", "")
    targets = [row.target for row in rows(atomic, CURL)]
    assert upgrade_command(atomic.root, targets) == "rpm-ostree upgrade"
    RpmRoot(atomic.root / "ostree/deploy/fedora/deploy" / name).install({"libcurl": staged})
    atomic.write("run/ostree/staged-deployment", f"target\0name\0{name}\0")
    assert [row.obstacle for row in rows(atomic, CURL)] == [obstacle]


@pytest.mark.parametrize(
    ("running", "unjudged"),
    [("6.9-200.x86_64", []), ("7.0-1.x86_64", ["kernel-ml"]), ("7.1-own", ["kernel-7.1-own"])],
)
def test_a_running_kernel_that_is_not_the_distributions_is_named(home, scan, running, unjudged):
    machine = RpmRoot(home / "root")
    machine.install({"kernel-core": "6.9-200", "kernel-ml": "7.0-1"})
    scan(machine, CURL, [running])
    assert [name for name, _ in scan.unjudged] == unjudged


@pytest.mark.parametrize(
    ("name", "build", "uname"),
    [
        ("kernel-core", "6.{}-200.fc43", "6.{}-200.fc43.x86_64"),
        ("kernel-default", "6.4.0-150600.{}.1", "6.4.0-150600.{}-default"),
    ],
)
def test_the_running_kernel_is_judged_until_the_restart(home, rows, name, build, uname):
    machine = RpmRoot(home / "root")
    data = updateinfo(update("X-2026-1", {name: build.format(10)}))
    machine.install({name: build.format(9)})
    assert [row.target for row in rows(machine, data, [uname.format(9)])] == [name]
    machine.install({name: build.format(10)}, beside=True)
    assert [row.obstacle for row in rows(machine, data, [uname.format(9)])] == ["needs-restart"]
    assert rows(machine, data, [uname.format(10)]) == rows(machine, data) == []


def test_the_command_takes_only_valid_names(fedora):
    command = upgrade_command(fedora.root, ["libcurl", "--all", "a;b"])
    assert command == "sudo dnf upgrade --refresh --setopt=skip_if_unavailable=1 libcurl"


def zchunk(data, folder, *options):
    (folder / "plain").write_bytes(data)
    (folder / "dictionary").write_bytes(data[:400])
    command = ["zck", *options, "-s", "<pkglist", "-o", "packed", "plain"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return (folder / "packed").read_bytes()


PACKERS = {
    "gzip": lambda data, _: gzip.compress(data),
    "bzip2": lambda data, _: bz2.compress(data),
    "xz": lambda data, _: lzma.compress(data),
    "zstd": lambda data, _: subprocess.check_output(["zstd"], input=data),
    "zchunk": zchunk,
    "zchunk with a dictionary": lambda data, folder: zchunk(data, folder, "-D", "dictionary"),
    "zchunk with more checksums": lambda data, folder: zchunk(data, folder, "-u"),
}


@pytest.mark.parametrize("packing", PACKERS)
def test_each_compression_is_read_and_damage_is_only_ever_a_problem(fedora, scan, home, packing):
    packed = PACKERS[packing](CURL.encode(), home)
    assert list(scan(fedora, packed)) == ["FEDORA-2026-1"]
    system, chance = (
        publishers(fedora.root)[0].matcher(lambda manager: manager.read(datetime.now(UTC))),
        random.Random(1),
    )

    def is_refused(data):
        (home / "damaged").write_bytes(data)
        try:
            list(system.records(home / "damaged", DataFileStats(datetime.now(UTC))))
        except UnreadableError:
            return True
        return False

    assert all(is_refused(packed[:cut]) for cut in range(0, len(packed), 3))
    places = chance.sample(range(len(packed)), 100)
    assert any([is_refused(packed[:at] + chance.randbytes(1) + packed[at + 1 :]) for at in places])  # noqa: C419


@pytest.mark.parametrize(
    ("module", "limit"), [(unpacking, "MAX_UNPACKED"), (xml_records, "MAX_RECORD")]
)
def test_past_a_limit_a_file_is_refused(fedora, scan, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 2**17)
    data = updateinfo(update("X-2026-1", {"a": "1-1"}, text="a" * 2**19))
    with pytest.raises(UnreadableError, match="limit of 128 KiB"):
        scan(fedora, gzip.compress(data.encode()))


def test_a_file_with_only_other_updates_is_not_empty(fedora, scan):
    data = updateinfo(*(update(f"F-2026-{n}", {}, type="bugfix") for n in range(3)))
    assert scan(fedora, data) == {}


@pytest.mark.parametrize("wrapping", ["<![CDATA[{}]]>", "<!--{}-->"])
def test_tags_that_are_only_text_hide_nothing(fedora, scan, wrapping):
    text = wrapping.format('</update><update type="bugfix">')
    assert list(scan(fedora, CURL.replace("Fixes", text))) == ["FEDORA-2026-1"]


def test_an_unclosed_update_does_not_swallow_the_next(fedora, scan):
    other = update("F-2026-2", {}, type="bugfix")
    with pytest.raises(UnreadableError) as caught:
        scan(fedora, CURL.replace("<updates>", f'<updates>{other}<update type="bugfix">'))
    assert caught.value.problem.code == "advisories-damaged"
