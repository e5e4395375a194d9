"""`why`, `--exploited` and the history say no more than the inventory and the findings prove."""

import pytest

from tests.support.apps import CHROME, install_snap
from tests.support.commands import run, run_json
from tests.support.distros import DebianRoot, catalog, dsa
from tests.support.programs import install_library, program_using
from tray.systems.dpkg import apt

CVE = "CVE-2026-1000"
OPENSSL = dsa("DSA-1-1", {"openssl": "3.0.2-1"})
CHROMIUM = dsa("DSA-2-1", {"chromium": "131.0-1"})


def why(name):
    return run_json("why", name)["state"]


def outcomes():
    return [each["outcome"] for each in run_json("history")]


def test_why_finds_a_program_under_any_of_its_names(rig, debian, flatpaks, watch_browsers):
    debian.install("firefox-esr", "140.0esr-1~deb12u1")
    flatpaks.install("org.mozilla.firefox", "131.0")
    watch_browsers()
    answer = run_json("why", "Firefox")
    assert {each["name"]: each["state"] for each in answer["packages"]} == {
        "org.mozilla.firefox": "affected",
        "firefox-esr": "fixed",
    }
    assert answer["state"] == "affected"


def test_a_browser_that_is_behind_may_have_its_engines_flaws(rig, server, debian, watch_browsers):
    debian.install(CHROME, "130.0-1")
    debian.offer("bookworm", {"libssl3": "3.0.1-1"})
    debian.offer("stable", {CHROME: "131.0-1", "dpkg": None}, Origin="Google LLC")
    watch_browsers(CHROMIUM, exploited=True, exploited_url=server.serve(catalog(CVE), path="/kev"))
    assert "Google Chrome (deb) may have this flaw" in run("why", CVE).stdout
    assert why(CVE) == "unknown"
    assert run("affected", "--exploited", "--exit-code").returncode == 1
    debian.install(CHROME, "131.0-1")
    assert run("affected", "--exploited", "--exit-code").returncode == 0


def test_a_program_from_elsewhere_is_not_taken_for_not_installed(rig, debian, watch_browsers):
    watch_browsers(dsa("DSA-3-1", {"vlc": "3-1"}))
    assert why(CVE) == "not-installed"
    install_snap(debian, "vlc", "2")
    assert why(CVE) == "unknown"


@pytest.mark.parametrize(("end", "days"), [("2100-01-01", 90), ("2026-12-02", 2)])
def test_why_cannot_tell_on_old_data_or_after_the_end_of_life(rig, home, watch_browsers, end, days):
    DebianRoot(home / "root", SUPPORT_END=end).install("openssl", "3.0.2-1")
    watch_browsers(OPENSSL, dsa("DSA-3-1", {"absent": "1"}, cves=["CVE-2026-3000"]))
    names = ("openssl", CVE, "CVE-2026-3000")
    assert list(map(why, names)) == ["fixed", "fixed", "not-installed"]
    rig.wait(days=days)
    assert list(map(why, names)) == ["unknown"] * 3


def test_an_acceptance_does_not_outrank_an_affected_package(rig, debian, watch_browsers):
    debian.install("curl", "1")
    watch_browsers(OPENSSL, dsa("DSA-3-1", {"curl": "2"}))
    run("accept", "curl", "--reason", "Known")
    assert why(CVE) == "affected"


def test_why_reads_no_data_file_and_does_not_ask_apt(
    rig, debian, watch_browsers, monkeypatch, scans
):
    debian.install("libssl3", "3.0.2-1", source="openssl")
    debian.offer("bookworm", {"libssl3": "3.0.2-1"})
    watch_browsers(OPENSSL)
    scans.clear()
    monkeypatch.delattr(apt, "answer_of")
    assert why(CVE) == "fixed"
    assert scans == []


@pytest.mark.parametrize("version", ["133.0b3-1", "what"])
def test_a_beta_or_an_unreadable_version_is_no_fix(rig, debian, watch_browsers, version):
    install_snap(debian, "firefox", "131.0-1")
    watch_browsers()
    rig.popups()
    install_snap(debian, "firefox", version, "2")
    rig.wait(seconds=40)
    assert rig.verdict == ["not-a-release"]
    assert rig.popups() == []
    assert outcomes() == []


def test_an_unpacked_package_is_fixed_only_once_it_is_configured(rig, debian, watch_browsers):
    watch_browsers(OPENSSL)
    rig.popups()
    debian.install("libssl3", "3.0.2-1", source="openssl", status="install ok unpacked")
    rig.wait(seconds=40)
    assert rig.verdict == "affected"
    assert (outcomes(), rig.popups()) == ([], ["An update failed, or was left half done"])
    debian.install("libssl3", "3.0.2-1", source="openssl")
    rig.wait(seconds=40)
    assert rig.popups() == ["Flaws were fixed in 1 package"]
    assert outcomes() == ["fixed"]


def test_a_package_with_flaws_left_is_not_called_fixed(rig, debian, watch_browsers):
    watch_browsers(OPENSSL, dsa("DSA-4-1", {"openssl": "3.0.3-1"}, cves=["CVE-2026-4000"]))
    rig.popups()
    debian.install("libssl3", "3.0.2-1", source="openssl")
    rig.wait(seconds=40)
    assert rig.popups() == []
    assert outcomes() == ["partly-fixed"]
    assert "other flaws were left" in run("history").stdout


def test_a_partial_fix_still_names_the_programs_to_restart(rig, debian, watch_browsers):
    library = install_library(debian, "libssl3", "3.0.1-1", "openssl")
    watch_browsers(OPENSSL, dsa("DSA-4-1", {"openssl": "3.0.3-1"}, cves=["CVE-2026-4000"]))
    with program_using(library):
        install_library(debian, "libssl3", "3.0.2-1", "openssl")
        rig.wait(seconds=40)
        assert [each.name for each in rig.machine.restarts.programs] == ["browser"]


def test_a_removed_package_is_not_called_fixed(rig, debian, watch_browsers):
    watch_browsers(OPENSSL)
    rig.popups()
    debian.remove("libssl3")
    rig.wait(seconds=40)
    assert rig.popups() == []
    assert rig.machine.last_fixed is None
    assert outcomes() == ["removed"]
