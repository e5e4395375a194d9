import pytest

from tests.support.commands import run, run_json
from tests.support.distros import DebianRoot, Root, dsa, tracker_list
from tests.support.documents import advisory, fixed_in
from tests.support.rig import write_config
from tests.support.server import Reply
from tray.config.reading import load_settings

LIST = tracker_list(dsa("DSA-100-1", {"openssl": "3.0.2-1", "curl": "8-1"}))


@pytest.fixture
def debian(home, paths, server):
    root = DebianRoot(home / "root")
    root.install("libssl3", "3.0.1-1", source="openssl")
    write_config(paths, advisories={"urls": [server.serve(LIST)]})
    return root


def exit_code():
    return run("affected", "--exit-code").returncode


def test_from_off_to_unread_to_affected_to_fixed(debian, server):
    assert (exit_code(), "add advisories" in run("affected").stdout) == (1, True)
    assert "Debian 12 are fetched from 127.0.0.1" in run("add", "advisories").stdout
    assert (exit_code(), run_json("affected")["data_from"], server.requests) == (1, None, [])
    assert "Can't tell" in run("affected").stdout

    debian.install("curl", "7-1", status="hold ok installed")
    assert [feed["name"] for feed in run_json("check")["feeds"]] == ["advisories"]
    run("read", "--all")
    answer = run_json("affected")
    common = {"severity": "warning", "advisories": ["DSA-100-1"], "cves": ["CVE-2026-1000"]}
    common |= {"exploited": [], "score": None, "advice": None, "remedy": None, "manager": "apt"}
    common |= {"automatic": False, "description": "A package"}
    unhold = "sudo apt-mark unhold curl; sudo apt update"
    unhold += "; sudo apt install --mark-auto --only-upgrade curl"
    assert answer["packages"] == [
        {"name": "curl", "installed": "7-1", "fixed": "8-1", **common, "note": "held"}
        | {"source": "curl", "obstacle": "held", "title": "curl", "remedy": unhold},
        {"name": "libssl3", "installed": "3.0.1-1", "fixed": "3.0.2-1", **common, "note": None}
        | {"source": "openssl", "obstacle": None, "title": "libssl3"},
    ]
    assert (exit_code(), answer["fix"].split()[-1], answer["known"]) == (3, "libssl3", True)
    (finding,) = (each for each in run_json("doctor", code=1) if each["name"] == "advisories")
    assert "Debian 12 · 3 packages checked · 0 not covered" in finding["detail"]

    debian.install("libssl3", "3.0.2-1", source="openssl")
    debian.remove("curl")
    assert (exit_code(), len(server.requests)) == (0, 1)
    run("remove", "advisories")
    assert exit_code() == 1


@pytest.mark.parametrize("trouble", ["no download", "unreadable database"])
def test_finding_nothing_for_want_of_data_is_not_an_all_clear(debian, server, trouble):
    debian.remove("libssl3")
    run("add", "advisories")
    server.serve(Reply(404) if trouble == "no download" else LIST)
    run("check")
    if trouble == "unreadable database":
        (debian.root / "var/lib/dpkg/status").unlink()
    assert (exit_code(), run_json("affected")["known"]) == (1, False)


def test_a_system_with_no_source_is_refused_in_one_sentence(home, paths):
    Root(home / "root", ID="alpine", NAME="Alpine Linux")
    write_config(paths)
    result = run("add", "advisories")
    assert (result.returncode, "Alpine Linux" in result.stderr) == (1, True)
    assert not load_settings(paths.config).advisories_enabled


def test_someone_who_watches_the_preset_is_told_how_to_switch(debian, paths):
    write_config(paths, {"name": "debian-security"})
    assert "remove debian-security" in run("add", "advisories").stdout


def test_gentoo_is_shown_by_package_too(paths, portage):
    portage.install("dev-libs/foo-1")
    for number, fixed in enumerate(("1.10", "1.9")):
        portage.advise(
            f"202605-0{number}", advisory(fixed_in(fixed), impact="high" if number else "low")
        )
    write_config(paths)
    run("check")
    (row,) = (answer := run_json("affected"))["packages"]
    assert (row["name"], row["fixed"], row["severity"]) == ("dev-libs/foo", "1.10", "critical")
    assert (row["advisories"], "emerge" in answer["fix"]) == (["202605-01", "202605-00"], True)
