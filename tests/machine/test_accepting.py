"""An acceptance covers what was known when it was made, and no more."""

from datetime import timedelta

import pytest

from tests.support.distros import catalog, dsa, tracker_file, tracker_list
from tray.base.errors import UserError
from tray.machine import accepting
from tray.machine.packages import PackageSection
from tray.service.machine_status import follow_the_clock

CVE = "CVE-2026-1000"
OPENSSL = dsa("DSA-100-1", {"openssl": "3.0.2-1"})


@pytest.fixture
def accept(rig, server, debian):
    debian.install("openssl", "3.0.1-1")
    kev = {"exploited": True, "exploited_url": server.serve(catalog(), path="/kev")}
    rig.watch(server.serve(tracker_list(OPENSSL)), advisories=kev)
    rig.popups()

    def run(name, reason="not reachable", **length):
        until = rig.now + timedelta(**length) if length else None
        accepting.accept(rig.service.profile(), name, reason, until)

    return run


def names(rig, section):
    return [package.name for package in rig.machine.packages(section)]


@pytest.mark.parametrize("name", ["openssl", CVE, " cve-2026-1000 "])
def test_it_leaves_the_counts_and_the_icon_and_survives_a_restart(rig, accept, name):
    accept(name)
    rig.restart()
    assert (rig.verdict, rig.overview.danger, rig.overview.attention) == ("clear", "none", "none")
    assert names(rig, PackageSection.ACCEPTED) == ["libssl3", "openssl"]
    accepting.unaccept(rig.service.profile(), name)
    assert (rig.verdict, names(rig, PackageSection.ACCEPTED)) == ("affected", [])


def test_one_binary_can_be_accepted_alone(rig, accept):
    accept("libssl3")
    assert (names(rig, PackageSection.OPEN), rig.fix.split()[-1]) == (["openssl"], "openssl")
    assert len(rig.unread) == 1


def test_an_advisory_stays_unread_until_each_source_package_is_accepted(
    rig, server, debian, accept
):
    debian.install("zip", "1-1")
    debian.install("unzip", "1-1")
    both = dsa("DSA-101-1", {"zip": "2-1", "unzip": "2-1"}, cves=["CVE-2026-2000"])
    server.serve(tracker_list(both, OPENSSL))
    rig.check()
    accept("zip")
    assert {notice.id for notice in rig.notices(unread_only=True)} == {"DSA-100-1", "DSA-101-1"}
    accept("unzip")
    assert {notice.id for notice in rig.notices(unread_only=True)} == {"DSA-100-1"}


def test_a_new_flaw_brings_the_package_back(rig, server, accept):
    accept("openssl")
    later = dsa("DSA-101-1", {"openssl": "3.0.3-1"}, cves=["CVE-2026-2000"])
    server.serve(tracker_list(later, OPENSSL))
    rig.check()
    assert (rig.verdict, rig.popups()) == ("affected", ["openssl needs a security update"])


@pytest.mark.parametrize("name", ["openssl", CVE])
def test_a_fix_that_was_not_there_then_brings_it_back(rig, server, debian, name):
    rig.watch(server.serve(tracker_file(("openssl", CVE, "S ? ", "", ""))))
    accepting.accept(rig.service.profile(), name, "there is no fix", None)
    assert names(rig, PackageSection.ACCEPTED) == ["libssl3"]
    server.serve(tracker_file(("openssl", CVE, "S ?F", "", "3.0.2-1")))
    rig.check()
    assert (rig.verdict, rig.popups()) == ("affected", ["openssl needs a security update"])


@pytest.mark.parametrize("name", ["openssl", CVE])
def test_an_exploit_brings_it_back_until_that_is_accepted_too(rig, server, accept, name):
    accept(name)
    server.serve(catalog(CVE), path="/kev")
    rig.check()
    assert (rig.verdict, rig.popups()) == (
        "affected",
        ["Update openssl now: attackers are known to use this flaw"],
    )
    accept(name)
    assert (rig.verdict, rig.unread) == ("clear", [])


def test_its_end_brings_it_back_and_says_so_once(rig, accept):
    accept("openssl", hours=2)
    assert rig.overview.next_wake == rig.now + timedelta(hours=2)
    rig.wait(minutes=119)
    assert (rig.verdict, rig.popups()) == ("clear", [])
    rig.wait(minutes=1)
    rig.wait(minutes=1)
    assert (rig.verdict, rig.popups()) == ("affected", ["Your acceptance of 1 risk has ended"])


def test_it_outlasts_an_upgrade_that_does_not_fix_the_flaw(rig, debian, accept):
    accept("openssl")
    debian.install("openssl", "3.0.1-2")
    rig.wait(seconds=40)
    assert (rig.verdict, rig.popups()) == ("clear", [])


def test_a_package_that_is_not_judged_can_be_accepted(rig, server, debian):
    debian.install("tool", "2-1~bpo12+1")
    rig.watch(server.serve(tracker_list(dsa("DSA-100-1", {"tool": "1-2"}))))
    assert rig.verdict == ["unjudged-backport"]
    accepting.accept(rig.service.profile(), "tool", "we follow upstream", None)
    assert (rig.verdict, names(rig, PackageSection.ACCEPTED)) == ("clear", ["tool"])


@pytest.mark.parametrize(
    ("name", "reason", "words"),
    [
        ("opensl", "why", "nothing to accept"),
        ("openssl", " ", "a reason"),
        ("openssl", "x " * 999, "1,000"),
    ],
)
def test_a_slip_is_refused_and_stores_nothing(rig, accept, name, reason, words):
    with pytest.raises(UserError, match=words):
        accept(name, reason)
    assert (rig.store.acceptances.all(), rig.verdict) == ([], "affected")


@pytest.mark.parametrize(
    ("release", "version", "verdict"),
    [
        ("6.12.9-x64v3-xanmod1", "6.12.9-x64v3-xanmod1-0", "clear"),
        ("6.2.1-x64v3-xanmod1", "6.2.1-x64v3-xanmod1-0", ["unjudged-kernel"]),
        ("6.5.0-0.deb12.4-amd64", "6.5.10-1~bpo12+1", ["unjudged-backport"]),
    ],
)
def test_an_accepted_kernel_covers_only_its_own_later_builds(
    rig, server, debian, release, version, verdict
):
    first = "linux-image-6.11.2-x64v3-xanmod1"
    debian.install(first, "6.11.2-x64v3-xanmod1-0", source="linux-upstream")
    rig.watch(server.serve(tracker_list()))
    accepting.accept(rig.service.profile(), first, "we follow its releases", None)
    debian.remove(first)
    source = "linux-upstream" if "xanmod" in release else "linux-signed-amd64"
    debian.install(f"linux-image-{release}", version, source=source)
    rig.wait(seconds=40)
    assert rig.verdict == verdict


def test_it_lapses_while_the_clock_is_ahead_and_then_holds_again(rig, accept):
    accept("openssl", days=90)
    rig.now += timedelta(days=365)
    follow_the_clock(rig.service.profile())
    assert rig.verdict == "affected"
    rig.wait(days=-365)
    assert (rig.verdict, rig.popups()) == ("clear", [])


@pytest.mark.parametrize("kind", ["list", "per-release file"])
def test_a_new_flaw_with_the_same_fix_is_told_once(rig, server, debian, kind):
    def data(*cves):
        if kind == "list":
            return tracker_list(dsa("DSA-100-1", {"openssl": "3.0.2-1"}, cves=cves))
        return tracker_file(*(("openssl", cve, "S ?F", "3.0.2-1", "") for cve in cves))

    rig.watch(server.serve(data(CVE), data(CVE, "CVE-2026-2000")))
    accepting.accept(rig.service.profile(), "openssl", "not reachable", None)
    rig.popups()
    rig.check()
    rig.check()
    assert (rig.verdict, rig.popups()) == ("affected", ["openssl needs a security update"])
