"""What a scan finds, keeps and lets go."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support.commands import run, run_installed, run_json
from tests.support.distros import DebianRoot, UbuntuRoot, dsa, oval, stanza, tracker_list, usn
from tests.support.documents import advisory, below, bentoo, fixed_in, item
from tests.support.rig import START, write_config
from tray.machine import source
from tray.machine.source import MachineSource

FIXED = "Flaws were fixed in 1 package"
OPENSSL = dsa("DSA-100-1", {"openssl": "3.0.2-1"}, cves=["CVE-2026-1111", "CVE-2026-2222"])
CURL = dsa("DSA-101-1", {"curl": "8.1-1"})
LIST = tracker_list(OPENSSL, CURL, day=START)


def test_each_flaw_of_each_package_is_a_finding_and_each_advisory_a_notice(rig, debian, server):
    rig.watch(server.serve(LIST))
    assert [finding[2:9] for finding in rig.findings] == [
        ("libssl3", "3.0.1-1", "DSA-100-1", cve, "openssl", "3.0.2-1", "libssl3")
        for cve in ("CVE-2026-1111", "CVE-2026-2222")
    ]
    (notice,) = rig.notices(inapplicable_too=True)
    assert (notice.id, notice.type, notice.severity) == ("DSA-100-1", "security", "warning")
    assert notice.url == "https://security-tracker.debian.org/tracker/DSA-100-1"
    assert (len(notice.cves), str(notice.published.date())) == (2, "2026-05-04")
    assert str(notice.reason) == "libssl3 3.0.1-1 is installed, fixed in 3.0.2-1"
    assert (rig.overview.machine.system, rig.overview.machine.coverage.counts().installed) == (
        "Debian 12",
        2,
    )


def test_a_scan_writes_only_what_changed(rig, debian, server):
    rig.watch(server.serve(LIST))
    with closing(sqlite3.connect(rig.paths.state)) as store, store:
        for table in ("findings", "advisories", "notices"):
            for verb in ("INSERT", "UPDATE", "DELETE"):
                store.execute(f"""CREATE TRIGGER {verb}_{table} AFTER {verb} ON {table}
                    BEGIN REPLACE INTO memos VALUES ('written', '{table}'); END""")
    debian.install("unrelated", "1")
    rig.wait(seconds=40)
    assert (rig.store.values.get("written"), rig.overview.machine.coverage.counts().installed) == (
        None,
        3,
    )
    debian.install("curl", "8.0-1")
    rig.wait(seconds=40)
    assert rig.store.values.get("written")


def test_an_advisory_that_drops_out_stays_until_it_is_fixed(rig, debian, server):
    rig.watch(server.serve(LIST, tracker_list(CURL)))
    before = rig.notices()
    rig.check()
    assert rig.notices() == before
    debian.install("libssl3", "3.0.1-2", source="openssl")
    rig.wait(seconds=40)
    assert {finding.installed for finding in rig.findings} == {"3.0.1-2"}
    debian.install("libssl3", "3.0.2-1", source="openssl")
    rig.wait(seconds=40)
    assert (rig.verdict, rig.notices(), rig.popups()[1:]) == ("clear", [], [FIXED])


def test_a_kernel_notice_that_drops_out_stays_for_that_series(rig, server, home):
    def boot(release):
        ubuntu.packages.clear()
        ubuntu.install(f"linux-image-{release}", release.removesuffix("-generic") + ".1")
        rig.wait(seconds=40)

    ubuntu, other = UbuntuRoot(home / "root"), usn("USN-2-1", {"absent": "1"})
    kernel = usn("USN-1-1", kernel=(r"6.8.0-\d+(-generic)", "6.8.0-40"))
    rig.watch(server.serve(oval(kernel, other), oval(other)))
    boot("6.8.0-31-generic")
    rig.check()
    boot("6.8.0-35-generic")
    assert [finding.package for finding in rig.findings] == ["linux-image-6.8.0-35-generic"]
    boot("6.8.0-40-generic")
    assert (rig.findings, rig.popups()[1:]) == ([], [FIXED])


@pytest.mark.parametrize("correction", ["3.0.1-1", "<not-affected>"])
def test_the_publishers_correction_ends_a_finding(rig, debian, server, correction):
    rig.watch(server.serve(LIST, LIST.replace(b"3.0.2-1", correction.encode())))
    rig.check()
    assert (rig.verdict, rig.unread) == ("clear", [])


@pytest.mark.parametrize("how", ["another file", "removed", "switched off", "another release"])
def test_findings_go_with_their_source(rig, debian, server, how):
    url = server.serve(LIST)
    rig.watch(url)
    server.serve(
        tracker_list(CURL, dsa("DSA-9-1", {"a": "1"}, codename="trixie", day="1 Dec 2026"))
    )
    if how == "another file":
        url = server.serve(tracker_list(CURL), path="/other")
    elif how == "removed":
        run("remove", "advisories")
    elif how == "switched off":
        rig.configure()
    else:
        DebianRoot(debian.root, "13", "trixie").install("libssl3", "3.0.1-1", source="openssl")
    rig.watch(url)
    rig.check()
    assert (rig.verdict, rig.notices()) == ("clear", [])


def test_a_change_of_mirror_announces_nothing_again(rig, debian, server):
    rig.watch(server.serve(LIST))
    rig.watch(server.url("/mirror"))
    assert rig.hits == set()
    server.serve(LIST, path="/mirror")
    rig.check()
    assert (rig.hits, len(rig.unread), len(rig.popups())) == ({"DSA-100-1"}, 1, 1)


@pytest.mark.parametrize("effect", ["info", "hide", "silent"])
def test_rules_mutes_and_read_marks_never_alter_a_finding(rig, server, home, effect):
    UbuntuRoot(home / "root").install("foo", "1")
    url = server.serve(oval(usn("USN-1-1", {"foo": "2"}, severity="Critical")))
    rig.watch(url, rule=[{"title": ["USN-1-1"], "then": effect}])
    rig.store.marking.read_all()
    (package,) = run_json("affected")["packages"]
    assert (package["name"], package["severity"]) == ("foo", "critical")
    assert run_json("status")["affected_packages"] == 1


def test_a_fixed_version_never_hides_a_flaw_with_no_fix(debian, server, paths):
    url = server.serve(tracker_list(OPENSSL, dsa("DSA-7-1", {"openssl": "<unfixed>"})))
    write_config(paths, advisories={"enabled": True, "urls": [url]})
    run("check")
    (package,) = run_json("affected")["packages"]
    assert (package["fixed"], package["note"]) == ("3.0.2-1", "another flaw has no fix")
    assert "another flaw has no fix" in run("affected").stdout


def test_a_scan_that_overlaps_a_change_is_dropped(rig, debian, server, monkeypatch):
    rig.watch(server.serve(LIST))
    debian.remove("libssl3")
    in_child = source.in_child

    def overlapping(*args, **kwargs):
        found = in_child(*args, **kwargs)
        debian.install("libssl3", "3.0.1-2", source="openssl")
        return found

    monkeypatch.setattr(source, "in_child", overlapping)
    rig.wait(seconds=40)
    assert (rig.hits, rig.doubts) == ({"DSA-100-1"}, ["scan-pending"])


def test_a_scan_that_another_process_has_overtaken_is_dropped(rig, debian, server, monkeypatch):
    rig.watch(server.serve(LIST))
    debian.install("curl", "8.0-1")
    read = MachineSource.read

    def overtaken(source, request):
        result = read(source, request)
        debian.remove("curl")
        run_installed("affected")
        return result

    with monkeypatch.context() as patch:
        patch.setattr(MachineSource, "read", overtaken)
        rig.wait(seconds=40)
    assert (rig.hits, rig.doubts) == ({"DSA-100-1"}, [])


def test_an_abandoned_upgrade_keeps_its_findings_and_is_a_doubt(rig, debian, server):
    rig.watch(server.serve(LIST))
    half = {"status": "install reinstreq half-installed"}
    entries = stanza("libssl3", "3.0.1-1", source="openssl", **half) + stanza("curl", "8", **half)
    journal = debian.write("var/lib/dpkg/updates/0000", entries)
    rig.wait(seconds=40)
    assert rig.doubts == ["packages-busy"]
    os.utime(journal, (0, 0))
    rig.wait(seconds=40)
    assert (rig.doubts, rig.hits) == (["dpkg-interrupted"], {"DSA-100-1"})


@pytest.mark.parametrize("status", ["", "Package: libssl3\nSta"])
def test_a_broken_database_withdraws_nothing_and_recovers(rig, debian, server, status):
    rig.watch(server.serve(LIST))
    debian.write("var/lib/dpkg/status", status)
    rig.wait(seconds=40)
    assert (rig.hits, rig.doubts) == ({"DSA-100-1"}, [rig.status.problem.code])
    debian.save()
    rig.wait(seconds=40)
    assert (rig.doubts, rig.status.health) == ([], "ok")


def test_a_bentoo_security_item_is_a_finding_beside_a_glsa(rig, server, portage):
    portage.install("dev-libs/foo-1")
    portage.advise("202605-01", advisory(fixed_in("2")))
    items = item("flaw", "security", "critical", below("3")), item("news", affects=below("3"))
    url = server.serve(bentoo(*items))
    rig.configure({"name": "test", "url": url, "exclude": ["flaw"]})
    (package,) = rig.packages
    assert (package.fixed, package.threat.severity, rig.hits) == (
        "3",
        "critical",
        {"flaw", "202605-01"},
    )
    rig.configure()
    assert rig.hits == {"202605-01"}
    rig.configure(url)
    rig.wait(seconds=40)
    server.serve(bentoo(serial=2))
    assert rig.hits == {"flaw", "202605-01"}
    rig.check()
    assert rig.hits == {"202605-01"}


def test_a_glsa_that_cannot_be_read_or_has_left_stays_and_an_injected_one_goes(rig, portage):
    portage.install("dev-libs/foo-1")
    for number in "1234":
        portage.advise(f"202605-0{number}", advisory(fixed_in("2")))
    rig.configure()
    portage.write("var/lib/portage/glsa_injected", "202605-04\n")
    (portage.root / "var/db/repos/gentoo/metadata/glsa/glsa-202605-01.xml").unlink()
    portage.advise("202605-02", "unreadable")
    portage.advise("202605-03", advisory(fixed_in("2"), impact="high"))
    rig.wait(seconds=40)
    assert (
        rig.hits
        == {notice.id for notice in rig.notices()}
        == {"202605-01", "202605-02", "202605-03"}
    )
    assert (rig.popups()[1:], rig.doubts) == (
        ["Now critical: Foo: overflow"],
        ["advisories-skipped"],
    )


def test_a_glsa_that_is_edited_in_place_is_seen_by_the_next_check(rig, portage, scans):
    portage.install("dev-libs/foo-2")
    portage.advise("202605-01", advisory(fixed_in("2")))
    rig.configure()
    rig.check()
    assert (rig.verdict, len(scans)) == ("clear", 1)
    next(portage.root.rglob("glsa-*.xml")).write_text(advisory(fixed_in("3")))
    rig.check()
    assert rig.verdict == "affected"


def test_the_tray_loads_no_version_library_to_start(debian):
    script = "import sys, tray.service.scheduler; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"univers", "backports.zstd"} & set(loaded)
