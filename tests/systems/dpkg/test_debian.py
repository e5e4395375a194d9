import random
import subprocess

import pytest

from tests.support.distros import DebianRoot, dsa, stanza, tracker_list, upgrade_command
from tray.model.findings import Obstacle
from tray.systems.dpkg.versions import compare, lacks
from tray.systems.interface import VulnerablePackage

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
        ("2.0-1~bpo11", {}, True),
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
    status = "".join(debian.packages.values()).replace("Version", "version").rstrip() + "\n"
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
    assert upgrade_command(debian.root, targets).endswith("--only-upgrade alone:i386 both")


@pytest.mark.parametrize("version", ["what?", ""])
def test_a_version_that_cannot_be_read_costs_only_its_advisory(debian, scan, version):
    entries = dsa("DSA-1-1", {"dpkg": version}) + dsa("DSA-2-1", {"dpkg": "9"})
    assert (list(scan(debian, entries)), scan.unreadable) == (["DSA-2-1"], {"DSA-1-1"})


def test_the_running_kernel_is_judged_until_the_restart(debian, rows):
    install_kernel(debian, OLD, "6.1.12-1")
    row = VulnerablePackage(
        "apt", f"linux-image-{OLD}", "6.1.12-1", "6.1.20-1", "linux", "linux-image-amd64"
    )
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


@pytest.mark.parametrize(
    ("installed", "fixed", "is_lacking"),
    [
        ("2.36-9+rpt2+deb12u3", "2.36-9+deb12u7", True),
        ("2.36-9+rpt2+deb12u7", "2.36-9+deb12u7", False),
        ("2.36-9+rpt2", "2.36-9+deb12u1", True),
        ("2.36-9+deb12u7+rpt1", "2.36-9+deb12u7", False),
        ("2.36-9+vendor1+deb12u3", "2.36-9+deb12u7", True),
        ("8:5.1.4-0+rpt1+deb12u1", "7:5.1.6-0+deb12u1", True),
        ("1.14-1devuan2", "1.14-1+deb12u1", True),
        ("249-0ubuntu3.12pop0~17~22.04~a", "249-0ubuntu3.15", True),
        ("119.0~linuxmint1+faye", "119.0-1~deb12u1", False),
        ("118.0~linuxmint1+faye", "119.0-1~deb12u1", True),
        ("119.0~linuxmint1+faye", "119.0-1+deb12u1", True),
        ("128.0+linuxmint1+wilma", "1:128.0+build2-0ubuntu0.24.04.1", False),
        ("1.2+dfsg1-1+deb12u1", "1.2+dfsg1-1+deb12u1", False),
        ("1.2+nmu1+deb12u1", "1.2+nmu1+deb12u2", True),
    ],
)
def test_a_descendants_rebuild_neither_hides_a_fix_nor_raises_an_alarm(
    installed, fixed, is_lacking
):
    assert lacks(installed, fixed) is is_lacking


@pytest.mark.parametrize(
    ("name", "version", "source", "code"),
    [
        ("linux-image-6.1.0-7-amd64", "6.1.20-1", "linux", None),
        ("linux-image-6.1.0-rpi4-rpi-v8", "1:6.1.54-1+rpt2", "linux", "unjudged-kernel"),
        ("proxmox-kernel-6.8.12-4-pve-signed", "6.8.12-4", "proxmox-kernel", "unjudged-kernel"),
        ("linux-image-6.6.1-own", "6.6.1-1", "linux-upstream", "unjudged-kernel"),
        ("linux-image-6.12.9-amd64", "6.12.9-1", "linux", "unjudged-kernel-series"),
        (
            "linux-image-6.1.0-0.deb11.5-amd64",
            "6.1.9-1~deb11u1",
            "linux-6.1",
            "unjudged-kernel-series",
        ),
        ("linux-image-6.12.9+bpo-amd64", "6.12.9-1~bpo12+1", "linux", "unjudged-backport"),
        ("curl", "9-1~bpo12+1", "curl", "unjudged-backport"),
        ("curl", "9-1+deb13u1", "curl", "unjudged-backport"),
    ],
)
def test_what_debians_data_is_not_about_is_named(debian, scan, name, version, source, code):
    debian.install(name, version, source=source)
    assert (scan(debian, LINUX), scan.unjudged) == ({}, [(name, code)] if code else [])


def test_a_vendors_kernel_counts_only_while_it_runs(debian, scan):
    install_kernel(debian, NEW, "6.1.20-1")
    debian.install("proxmox-kernel-6.8.12-4-pve-signed", "6.8.12-4")
    for running, count in ((NEW, 0), ("6.8.12-4-pve", 1)):
        scan(debian, LINUX, [running])
        assert len(scan.unjudged) == count


def test_an_advisory_keeps_all_its_cves(debian, scan):
    cves = [f"CVE-2026-{n}" for n in range(10_000, 12_500)]
    (notice,) = scan(debian, dsa("DSA-1-1", {"dpkg": "9"}, cves=cves)).values()
    assert (len(notice.cves), len(scan.findings)) == (2500, 2500)


def test_version_order_agrees_with_dpkg():
    chance = random.Random(1)

    def version():
        pieces = chance.choices(["0", "1", "01", "10", ".", "~", "+", "a", "Z"], k=3)
        return chance.choice(["", "", "1:"]) + "1" + "".join(pieces) + chance.choice(["", "-1"])

    for one, other in ((version(), version()) for _ in range(60)):
        order = compare(one, other)
        relation = "lt" if order < 0 else "gt" if order else "eq"
        assert subprocess.call(["dpkg", "--compare-versions", one, relation, other]) == 0
