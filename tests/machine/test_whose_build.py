"""Whose build a package is comes from its package manager, and decides who may check it."""

import os
from datetime import timedelta
from email.utils import format_datetime

import pytest

from tests.support.apps import (
    BROWSER_ENTRY,
    CHROME,
    install_snap,
    mfsa,
    offer_rpm_browser,
    snapd,
    unpack_by_hand,
)
from tests.support.commands import run, run_json
from tests.support.distros import Root, RpmRoot, UbuntuRoot, dsa, oval, update, updateinfo, usn
from tests.support.documents import advisory, fixed_in
from tests.support.rig import START
from tests.support.updaters import SECURITY
from tray.machine.status_words import basis_words
from tray.service.machine import answer_of
from tray.systems.browsers.names import product_of

VENDOR = {"Origin": "A maker"}


@pytest.fixture
def listed(debian):
    debian.offer("bookworm", {"libssl3": "3.0.1-1"}, Origin="Debian")
    debian.offer("bookworm-security", {}, **SECURITY)
    return debian


def offer(machine, versions, suite="stable", **release):
    machine.offer(suite, {"dpkg": None} | versions, **VENDOR | release)


def found(rig):
    return {(each.publisher, each.package) for each in rig.findings}


def test_a_vendors_tool_is_named_and_allows_an_all_clear(rig, listed, watch_browsers):
    for name, version in {"code": "1.0-1", "zoom": "6", "zabbix": "7-1+deb13"}.items():
        listed.install(name, version)
    offer(listed, {"code": "2.0-1", "zabbix": "7-1+deb13"})
    install_snap(listed, "spotify", "1.2")
    watch_browsers()
    inventory = run_json("affected", "--exit-code")["inventory"]
    assert {e["name"]: (e["origin"], e["update_waits"]) for e in inventory["not_covered"]} == {
        "code": ("A maker", True),
        "zabbix": ("A maker", False),
        "zoom": (None, None),
        "spotify": ("Snap Store", None),
    }
    assert "2 packages checked · 4 not covered" in basis_words(rig.machine, rig.now)
    assert run_json("why", "code")["state"] == "unknown"


@pytest.mark.parametrize(
    ("name", "version", "publisher"),
    [
        ("firefox", "100.0-1+rpt1", "mozilla"),
        ("firefox", "1:100.0.3+build1-1xtradeb1.2404.1", "mozilla"),
        ("chromium", "1:100.0-1~deb12u1+rpt1", "browser vendors"),
        ("google-chrome-canary", "100.0-1", "browser vendors"),
    ],
)
@pytest.mark.parametrize("suite", ["stable", "bookworm"])
def test_a_third_partys_browser_is_not_debians_whatever_its_version_looks_like(
    rig, listed, watch_browsers, name, version, publisher, suite
):
    listed.install(name, version)
    # Raspberry Pi's repository is named after the release, and offers dpkg too.
    listed.offer(f"{suite}-x", {name: version.replace("100", "132")}, Codename=suite, **VENDOR)
    watch_browsers()
    assert found(rig) == {(publisher, name)}


def test_an_old_firefox_on_ubuntu_is_not_made_good_by_the_package_that_installs_the_snap(
    rig, home, watch_browsers
):
    ubuntu = UbuntuRoot(home / "root")
    ubuntu.install("firefox", "100.0+build1-0ubuntu1")
    ubuntu.offer("noble", {"firefox": "1:1snap1-0ubuntu5"}, Origin="Ubuntu")
    watch_browsers(urls=[oval(usn("USN-1-1", {"absent": "1"}))])
    assert found(rig) == {("mozilla", "firefox")}


def test_debians_own_browser_stays_with_debian_while_its_update_waits(rig, listed, watch_browsers):
    listed.install("firefox-esr", "128.3.0esr-1~deb12u1")
    listed.offer("bookworm-security", {"firefox-esr": "128.4.0esr-1~deb12u1"}, **SECURITY)
    watch_browsers()
    assert found(rig) == {("debian", "firefox-esr")}


@pytest.mark.parametrize(
    ("details", "files"),
    [
        ({"provides": "gnome-www-browser, www-browser"}, {}),
        ({}, {"usr/share/applications/a.desktop": BROWSER_ENTRY.format("a")}),
        ({}, {"usr/share/metainfo/a.xml": "<categories><category>WebBrowser</category>"}),
    ],
)
def test_a_browser_is_whatever_says_that_it_is_one(rig, listed, watch_browsers, details, files):
    listed.install("fork", "1-1", **details)
    listed.give_files("fork", files)
    offer(listed, {"fork": "2-1"})
    watch_browsers()
    assert found(rig) == {("browser vendors", "fork")}


@pytest.mark.parametrize(("days", "verdict"), [(21, "clear"), (30, ["update-unknown"])])
def test_a_vendors_list_that_froze_leaves_its_browser_unchecked(
    rig, listed, watch_browsers, days, verdict
):
    listed.install(CHROME, "130-1")
    offer(listed, {CHROME: "130-1"}, Date=format_datetime(START - timedelta(days=days)))
    watch_browsers()
    assert rig.verdict == verdict


def test_a_living_repository_does_not_vouch_for_a_browser_that_it_no_longer_builds(
    rig, listed, watch_browsers
):
    listed.install("chromium", "100-1")
    listed.give_files("chromium", {"usr/bin/chromium": ""})
    os.utime(listed.root / "usr/bin/chromium", ((START - timedelta(days=400)).timestamp(),) * 2)
    offer(listed, {"chromium": "100-1"})
    watch_browsers()
    assert rig.verdict == ["browser-build-old"]


def test_a_waiting_firefox_that_no_advisory_explains_rules_out_an_all_clear(
    rig, listed, watch_browsers
):
    listed.install("firefox", "132.0~build1")
    offer(listed, {"firefox": "133.0~build1"})
    watch_browsers()
    assert rig.verdict == ["upgrades-waiting"]


def test_a_package_of_another_release_is_unchecked_although_its_version_has_no_mark(
    rig, listed, watch_browsers
):
    listed.install("tool", "9-1")
    listed.offer("unstable", {"tool": "9-1"}, Origin="Debian", Codename="sid")
    watch_browsers()
    assert rig.verdict == ["unjudged-backport"]


def test_a_security_source_that_was_never_fetched_is_a_doubt(rig, listed, watch_browsers):
    for file in listed.root.glob("var/lib/apt/lists/*-security_*"):
        file.unlink()
    watch_browsers()
    assert rig.verdict == ["apt-list-damaged"]


def test_the_build_services_firefox_is_not_opensuses(rig, home, watch_browsers):
    leap = RpmRoot(home / "root", ID="opensuse-leap", VERSION_ID="16.0")
    leap.install({"rpm": "4-1"}, vendor="SUSE LLC <https://www.suse.com/>")
    leap.install({"MozillaFirefox": "100.0-1"}, vendor="obs://build.opensuse.org/mozilla")
    watch_browsers(urls=[])
    assert found(rig) == {("mozilla", "MozillaFirefox")}


def test_a_large_list_of_a_vendors_rpms_is_read(rig, home):
    offer_rpm_browser(RpmRoot(home / "root"), "131", padding=15_000)
    rig.watch()
    assert found(rig) == {("browser vendors", CHROME)}


@pytest.mark.parametrize(("release", "verdict"), [("Fedora 43", "affected"), ("F44", "clear")])
def test_an_update_for_another_fedora_is_not_ours(rig, home, release, verdict):
    fedora = RpmRoot(home / "root")
    fedora.install({"curl": "1-1"})
    named = update("FEDORA-2026-1", {"curl": "2-1"}).replace(
        "<id>", f"<release>{release}</release><id>"
    )
    fedora.cache(updateinfo(named, update("FEDORA-2026-2", {"absent": "2-1"})))
    rig.watch()
    assert rig.verdict == verdict


def test_an_overlays_browser_is_judged_by_its_newest_ebuild(rig, portage):
    portage.advise("202605-01", advisory(fixed_in("2")))
    portage.install("www-client/brave-bin-1.70", repository="guru")
    for version in ("1.70", "1.80", "9999"):
        portage.write(f"var/db/repos/guru/www-client/brave-bin/brave-bin-{version}.ebuild", "")
    rig.configure()
    assert [(each.package, each.fixed) for each in rig.findings] == [
        ("www-client/brave-bin", "1.80")
    ]


def test_fedoras_thunderbird_flatpak_is_mozillas(rig, flatpaks, watch_browsers):
    flatpaks.install("net.thunderbird.Thunderbird", "100.0")
    watch_browsers()
    assert found(rig) == {("mozilla", "net.thunderbird.Thunderbird")}


@pytest.mark.parametrize(
    "name", ["firefox-l10n-de", "chromium-common", "brave-keyring", "operator", "firefoxpwa"]
)
def test_a_package_that_only_begins_like_a_browser_is_none(name):
    assert product_of(name) is None


@pytest.mark.parametrize(
    ("version", "source", "verdict"),
    [
        ("100.0", "release", "affected"),
        ("132.0", "release", "clear"),
        ("133.0", "beta", ["not-a-release"]),
        ("", "release", ["update-unknown"]),
    ],
)
def test_a_firefox_that_was_unpacked_by_hand_is_read(
    rig, debian, watch_browsers, version, source, verdict
):
    unpack_by_hand(debian, version, folder="home/me/My programs/firefox", source=source)
    watch_browsers()
    assert rig.verdict == verdict


def test_another_browser_that_was_unpacked_by_hand_can_only_be_accepted(
    rig, debian, watch_browsers
):
    unpack_by_hand(debian, "1.0", folder="opt/fork", program="fork")
    watch_browsers()
    assert rig.verdict == ["update-unknown"]
    run("accept", "fork", "--reason", "It updates itself")
    assert rig.verdict == "clear"


def test_a_packages_own_firefox_is_not_taken_for_one_unpacked_by_hand(rig, debian, watch_browsers):
    debian.install("firefox-esr", "100.0esr-1~deb12u1")
    debian.give_files("firefox-esr", {"usr/lib/firefox-esr/firefox-esr": ""})
    debian.write("usr/lib/firefox-esr/application.ini", "Version=100.0\n")
    debian.write("usr/share/applications/f.desktop", BROWSER_ENTRY.format("firefox-esr"))
    (debian.root / "usr/bin").mkdir()
    (debian.root / "usr/bin/firefox-esr").symlink_to("/usr/lib/firefox-esr/firefox-esr")
    watch_browsers()
    assert rig.verdict == "clear"
    debian.give_files("firefox-esr", {})
    debian.save()
    for _step in ("scan", "download"):
        rig.wait(seconds=40)
    assert [(u.manager, u.problem.code) for u in rig.machine.unchecked] == [("manual", "esr-ended")]


@pytest.mark.parametrize(("missed", "verdict"), [(1, "clear"), (2, ["esr-ended"])])
def test_an_esr_line_has_ended_once_it_has_missed_two_releases(
    rig, debian, watch_browsers, missed, verdict
):
    install_snap(debian, "firefox", "128.14.0esr-1")
    shared = mfsa(
        ["Firefox ESR 128.14", "Firefox ESR 140.2"], {"CVE-2026-1": "low"}, START - timedelta(28)
    )
    later = [mfsa([f"Firefox ESR 140.{3 + n}"], {"CVE-2026-3000": "low"}) for n in range(missed)]
    point_release = mfsa(["Firefox ESR 140.3.1"], {"CVE-2026-4000": "low"})
    watch_browsers(mozilla=[shared, *later, point_release])
    assert rig.verdict == verdict


def test_a_browsers_snap_is_unchecked_and_not_automatic_while_snapd_is_silent(
    rig, debian, watch_browsers
):
    install_snap(debian, "chromium", "100.0")
    install_snap(debian, "firefox", "100.0-1")
    watch_browsers()
    assert rig.doubts == ["update-unknown"]
    assert [each.automatic for each in rig.packages if each.name == "firefox"] == [None]


def test_a_browsers_snap_from_a_file_gets_no_updates(rig, debian, watch_browsers):
    install_snap(debian, "chromium", "100.0", "x1")
    install_snap(debian, "firefox", "100.0-1", "x1")
    with snapd(debian, [{"name": "chromium"}, {"name": "firefox"}], {"last": START.isoformat()}):
        watch_browsers()
    assert rig.doubts == ["browser-no-repository"] * 2
    (firefox,) = (each for each in rig.packages if each.name == "firefox")
    assert (firefox.automatic, firefox.remedies[0].command) == (
        None,
        "sudo snap refresh --amend firefox",
    )


def test_a_snaps_description_is_read_only_up_to_a_limit(rig, debian, watch_browsers):
    install_snap(debian, "firefox", "132.0-1")
    debian.write("snap/firefox/1/meta/snap.yaml", f"a:{' ' * 2**20}b\nversion: '132.0'\n")
    watch_browsers()
    assert rig.verdict == ["snap-unreadable"]


def test_mozilla_judges_firefox_on_a_system_that_has_no_advisories(rig, home, watch_browsers):
    alpine = Root(home / "root", ID="alpine", NAME="Alpine", VERSION_ID="3.22")
    unpack_by_hand(alpine, "100.0")
    watch_browsers(urls=[])
    assert found(rig) == {("mozilla", "firefox")}
    unpack_by_hand(alpine, "132.0")
    rig.wait(seconds=40)
    assert rig.verdict == ["system-unsupported"]
    assert run_json("why", "firefox")["state"] == "unknown"


@pytest.mark.parametrize(
    ("name", "version", "state"),
    [
        ("curl", "8-1.fc42", "fixed"),
        ("curl", "8-1.fc41", "unknown"),
        ("chromium", "120-1.fc42", "unknown"),
    ],
)
def test_an_rpm_of_an_earlier_release_is_not_checked(rig, home, name, version, state):
    fedora = RpmRoot(home / "root")
    fedora.install({"rpm": "4-1.fc43", name: version}, vendor="Fedora Project")
    fedora.cache(updateinfo(update("FEDORA-2026-1", {"absent": "2-1"})))
    rig.watch()
    assert answer_of(rig.service.profile(), name).stance == state


def test_a_package_of_a_disabled_add_on_repository_is_unchecked(rig, home):
    alma = RpmRoot(home / "root", ID="almalinux", VERSION_ID="9.6")
    alma.install({"rpm": "4-1.el9", "libfoo": "1-1.el9"}, vendor="AlmaLinux")
    alma.write("etc/yum.repos.d/a.repo", "[baseos]\n[crb]\nenabled=0\n")
    alma.cache(updateinfo(update("ALSA-2026:1", {"absent": "2-1.el9"})), "baseos")
    listed = '<metadata><package><name>libfoo</name><version ver="1" rel="2"/></package></metadata>'
    alma.write("var/cache/dnf/crb-0123456789abcdef/repodata/primary.xml", listed)
    rig.watch()
    assert [each.package for each in rig.machine.unchecked] == ["libfoo"]


def test_gentoos_own_browser_is_doubted_once_it_is_old(rig, portage):
    portage.advise("202605-01", advisory(fixed_in("2")))
    rig.portage.install("www-client/google-chrome-110", repository="gentoo")
    built = int((START - timedelta(days=200)).timestamp())
    rig.portage.write("var/db/pkg/www-client/google-chrome-110/BUILD_TIME", f"{built}\n")
    rig.configure()
    assert "browser-old" in rig.doubts


def test_a_reverted_snap_is_not_fixed_and_still_needs_its_update(rig, debian, watch_browsers):
    for revision, version in (("99", "151"), ("100", "152")):
        install_snap(debian, "chromium", version, revision)
        os.utime(
            debian.write(f"var/lib/snapd/snaps/chromium_{revision}.snap", ""), (int(revision),) * 2
        )
    state = {"name": "chromium", "refresh-inhibit": {"proceed-time": "x"}}
    with snapd(debian, [state], {"last": START.isoformat()}):
        watch_browsers()
        state.pop("refresh-inhibit")
        install_snap(debian, "chromium", "151", "99")
        rig.wait(seconds=40)
    assert (rig.verdict, rig.store.history.newest_first()) == ("affected", [])


def test_a_snap_browser_that_was_installed_long_ago_is_doubted(rig, debian, watch_browsers):
    install_snap(debian, "chromium", "120")
    state = {"name": "chromium", "install-date": "2024-01-01T00:00:00Z"}
    with snapd(debian, [state], {"last": START.isoformat()}):
        watch_browsers()
    assert rig.verdict == ["browser-build-old"]


def test_another_makers_build_with_a_higher_number_is_no_fix(rig, listed, watch_browsers):
    watch_browsers(dsa("DSA-2-1", {"openssl": "3.0.2-1"}))
    offer(listed, {"libssl3": "1:3.0.1-1"})
    listed.install("libssl3", "1:3.0.1-1", source="openssl")
    rig.wait(seconds=40)
    assert (rig.findings, rig.store.history.newest_first()) == ([], [])


def test_a_fix_that_a_rebuilds_epoch_outranks_is_not_offered(rig, listed, watch_browsers):
    listed.install("chromium", "1:151.0-1~deb12u1+rpt1")
    offer(listed, {"chromium": "1:151.0-1~deb12u1+rpt1"})
    listed.offer("bookworm-security", {"chromium": "155.0-1~deb12u1"}, **SECURITY)
    watch_browsers(dsa("DSA-2-1", {"chromium": "155.0-1~deb12u1"}))
    assert ([each.obstacle for each in rig.findings], rig.fix) == (["outranked"], None)


def test_a_script_that_starts_a_packaged_browser_is_no_second_browser(rig, listed, watch_browsers):
    listed.give_files("libssl3", {"usr/bin/firefox": ""})
    listed.write("usr/local/bin/firefox", '#!/bin/sh\nMOZ_X=1 exec /usr/bin/firefox "$@"\n')
    listed.write("usr/local/share/applications/work.desktop", BROWSER_ENTRY.format("firefox"))
    watch_browsers()
    assert rig.verdict == "clear"
