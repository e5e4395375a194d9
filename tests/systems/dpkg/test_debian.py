import random
import subprocess

import pytest

from tests.support.distros import DebianRoot, dsa, stanza, tracker_list
from tray.findings import Obstacle
from tray.systems import host
from tray.systems.dpkg.versions import compare
from tray.systems.interface import Exposure

LINUX = tracker_list(dsa("DSA-1-1", {"linux": "6.1.20-1"}))
OLD, NEW = "6.1.0-5-amd64", "6.1.0-7-amd64"


@pytest.fixture
def debian(home):
    return DebianRoot(home / "root")


def install_kernel(debian, release, version, **tracker):
    signed = f"linux-signed-amd64 ({version.replace('-', '+')})"
    debian.install(f"linux-image-{release}", version, source=signed)
    debian.install(f"linux-headers-{release}", version, source="linux")
    debian.install("linux-image-amd64", version, depends=f"linux-image-{release} (= 1)", **tracker)


@pytest.mark.parametrize(
    ("version", "details", "hit"),
    [
        ("1.9-1", {}, True),
        ("2.0-1", {}, False),
        ("2.0-1~bpo1", {}, True),
        ("1:9-1", {"source": "foo (1.9-1)"}, True),
        ("1-1", {"source": "foo (2.0-1)"}, False),
        ("1-1", {"source": "bar"}, False),
        ("1-1", {"status": "deinstall ok installed"}, True),
        ("1-1", {"status": "install ok triggers-pending"}, True),
        ("1-1", {"status": "deinstall ok config-files"}, False),
    ],
)
def test_the_source_package_is_compared(debian, scan, version, details, hit):
    debian.install("foo", version, **details)
    others = dsa("DSA-2-1", {"foo": "99"}, codename="trixie")
    assert list(scan(debian, others + dsa("DSA-1-1", {"foo": "2.0-1"}))) == ["DSA-1-1"] * hit


def test_files_as_people_save_them_give_the_same(debian, scan):
    debian.packages = {n: stanza(f"foo{n}", "1-1", source="foo") for n in range(700)}
    debian.save()
    text = "".join(dsa(f"DSA-{n}-1", {"foo" if n % 500 == 0 else "bar": "2"}) for n in range(1501))
    clean = scan(debian, text)
    assert (len(clean), len(scan.findings)) == (4, 2800)
    status = "".join(debian.packages.values()).replace("Version", "version").rstrip()
    debian.write("var/lib/dpkg/status", "\ufeff" + status.replace("\n", "\r\n"))
    saved = text.replace("\t", "    ").replace("\n[", "\n\n[").replace("\n", "\r\n")
    assert scan(debian, f"\ufeff\r\n{saved.rstrip()}") == clean


def test_a_held_package_and_one_with_no_fix_say_so_and_have_no_target(debian, scan):
    debian.install("foo", "1", status="hold ok installed")
    debian.install("bar", "1")
    relevance = scan(debian, dsa("DSA-1-1", {"foo": "2", "bar": "<end-of-life>"}))[
        "DSA-1-1"
    ].relevance
    assert [(e.obstacle, e.target) for e in sorted(scan.findings)] == [(None, None), ("held", None)]
    assert (
        str(relevance.reason) == "bar 1 is installed, and has no fix; foo is held at 1, fixed in 2"
    )


def test_a_foreign_architecture_is_named_only_where_it_stands_alone(debian, rows):
    for name, arch in ("both", "i386"), ("both", "amd64"), ("alone", "i386"):
        debian.install(name, "1", source="foo", arch=arch)
    targets = [row.target for row in rows(debian, dsa("DSA-1-1", {"foo": "2"}))]
    assert host.Host(debian.root).fix_command(targets).endswith("--only-upgrade alone:i386 both")


@pytest.mark.parametrize("version", ["what?", ""])
def test_a_version_that_cannot_be_read_costs_only_its_advisory(debian, scan, version):
    entries = dsa("DSA-1-1", {"dpkg": version}) + dsa("DSA-2-1", {"dpkg": "9"})
    assert (list(scan(debian, entries)), scan.unreadable) == (["DSA-2-1"], {"DSA-1-1"})


def test_the_running_kernel_is_judged_until_the_restart(debian, rows):
    install_kernel(debian, OLD, "6.1.12-1")
    row = Exposure(f"linux-image-{OLD}", "6.1.12-1", "6.1.20-1", "linux", "linux-image-amd64")
    assert rows(debian, LINUX, [OLD]) == rows(debian, LINUX) == [row]
    install_kernel(debian, NEW, "6.1.20-1")
    waiting = row._replace(target=None, obstacle=Obstacle.NEEDS_RESTART)
    assert rows(debian, LINUX, [OLD]) == [waiting]
    assert rows(debian, LINUX, [NEW]) == rows(debian, LINUX) == []


def test_a_kernel_upgraded_under_the_same_name_still_needs_the_restart(debian, rows):
    install_kernel(debian, OLD, "6.1.20-1")
    (row,) = rows(debian, LINUX, [OLD, "#1 SMP Debian 6.1.12-1 (2023-02-15)"])
    assert (row.installed, row.obstacle) == ("6.1.12-1", Obstacle.NEEDS_RESTART)


def test_a_fixed_kernel_that_is_half_installed_is_not_one_to_restart_into(debian, rows):
    install_kernel(debian, OLD, "6.1.12-1")
    debian.install(f"linux-image-{NEW}", "6.1.20-1", status="install ok half-configured")
    assert [(r.obstacle, r.target) for r in rows(debian, LINUX, [OLD])] == [
        (None, "linux-image-amd64")
    ]


def test_a_container_is_not_blamed_for_its_hosts_kernel(debian, rows):
    assert rows(debian, LINUX, [OLD, "#1 SMP Debian 6.1.12-1 (2023-02-15)"]) == []


def test_a_held_kernel_says_so(debian, rows):
    install_kernel(debian, OLD, "6.1.12-1", status="hold ok installed")
    assert [row.obstacle for row in rows(debian, LINUX)] == [Obstacle.HELD]


def test_version_order_agrees_with_dpkg():
    chance = random.Random(1)

    def version():
        pieces = chance.choices(["0", "1", "01", "10", ".", "~", "+", "a", "Z"], k=3)
        return chance.choice(["", "", "1:"]) + "1" + "".join(pieces) + chance.choice(["", "-1"])

    for one, other in ((version(), version()) for _ in range(60)):
        order = compare(one, other)
        relation = "lt" if order < 0 else "gt" if order else "eq"
        assert subprocess.call(["dpkg", "--compare-versions", one, relation, other]) == 0
