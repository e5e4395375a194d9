"""After an upgrade: what was fixed, what remains, and what still runs the old code."""

import pytest

from tests.support.distros import dsa, tracker_list
from tests.support.programs import install_library, program_using
from tray.machine import restarts

LIST = (dsa("DSA-100-1", {"openssl": "3.0.2-1"}), dsa("DSA-101-1", {"curl": "8-1"}))
FIXED = "Flaws were fixed in 1 package"


@pytest.fixture
def library(rig, server, debian):
    path = install_library(debian, "libssl3", "3.0.1-1", "openssl")
    rig.watch(server.serve(tracker_list(*LIST)))
    rig.popups()
    return path


def upgrade(rig, debian, **more):
    install_library(debian, "libssl3", "3.0.2-1", "openssl", **more)
    rig.wait(seconds=40)


def programs(rig):
    return [each[:3] for each in rig.overview.machine.restarts.programs]


def test_one_calm_notification_says_what_was_fixed_and_what_remains(rig, debian, library):
    debian.install("curl", "7-1")
    rig.wait(seconds=40)
    rig.popups()
    upgrade(rig, debian)
    (popup,) = rig.screen.shown
    assert (popup.title, popup.urgency, popup.is_about_packages) == (FIXED, "info", True)
    assert popup.body.startswith("Fixed: openssl.\n1 package needs security updates.")
    fixed_at = rig.now
    rig.wait(hours=1)
    assert (len(rig.popups()), rig.overview.machine.last_fixed) == (1, fixed_at)


def test_a_program_is_named_until_it_ends(rig, debian, library):
    with program_using(library) as browser:
        upgrade(rig, debian)
        assert rig.screen.shown[0].body.startswith("Fixed: openssl.")
        rig.restart()
        assert programs(rig) == [("browser", (browser.pid,), ("libssl3",))]
        assert (rig.popups(), rig.overview.danger) == (
            ["Restart browser: it still runs the old code"],
            "vulnerable",
        )
    with program_using(library):  # started anew
        rig.wait(seconds=40)
    assert (programs(rig), rig.overview.danger) == ([], "none")
    assert rig.popups() == ["The update is finished: nothing needs a restart any more"]


def test_a_library_whose_version_is_in_its_name_is_still_recognised(rig, debian, library):
    old = install_library(debian, "libssl3", "3.0.1-1", "openssl", "usr/lib/libssl.so.3.0.1")
    with program_using(old):
        old.unlink()
        upgrade(rig, debian, name="usr/lib/libssl.so.3.0.2")
        assert len(programs(rig)) == 1


def test_a_deleted_file_of_no_fixed_package_is_no_alarm(rig, debian, library):
    other = install_library(debian, "libother", "1", "other", "usr/lib/libother.so.1")
    with program_using(other), program_using(jit := debian.write("tmp/jit", "code")):
        jit.unlink()
        install_library(debian, "libother", "2", "other", "usr/lib/libother.so.1")
        upgrade(rig, debian)
        assert (programs(rig), rig.popups()) == ([], [FIXED])


def test_a_removed_package_is_no_all_clear_while_its_code_runs(rig, debian, library):
    install_library(debian, "libssl4", "4-1", "openssl4", "usr/lib/libssl.so.4")
    with program_using(library):
        debian.remove("libssl3")
        library.unlink()
        rig.wait(seconds=40)
        assert rig.popups() == ["Restart browser: it still runs the old code"]
        assert rig.verdict != "clear"
    rig.wait(seconds=40)
    assert rig.verdict == "clear"


def test_a_library_that_comes_back_in_a_package_of_another_name_is_recognised(rig, debian, library):
    with program_using(library) as browser:
        debian.remove("libssl3")
        install_library(debian, "libssl3t64", "3.0.2-1", "openssl")
        rig.wait(seconds=40)
        assert programs(rig) == [("browser", (browser.pid,), ("libssl3t64",))]


@pytest.mark.parametrize(
    ("name", "successor"),
    [
        ("usr/lib/libother.so.1", "usr/lib/libother.so.1"),
        ("usr/lib/libother.so.1.1", "usr/lib/libother.so.1"),
        ("usr/local/lib/libown.so", None),
        ("tmp/jit", None),
    ],
)
def test_a_removed_package_is_not_blamed_for_other_files(rig, debian, library, name, successor):
    with program_using(other := debian.write(name, "code")):
        other.unlink()
        if successor:
            debian.write(successor, "new code")
        debian.remove("libssl3")
        library.unlink()
        rig.wait(seconds=40)
        assert rig.verdict == "clear"


def test_it_looks_only_after_an_upgrade_and_then_slowly(rig, debian, library, monkeypatch):
    looks, look = [], restarts.find_old_code
    monkeypatch.setattr(restarts, "find_old_code", lambda *a: looks.append(a) or look(*a))

    def looks_in_an_hour():
        looks.clear()
        for _ in range(60):
            rig.wait(minutes=1)
        return len(looks)

    with program_using(library):
        assert looks_in_an_hour() == 0
        upgrade(rig, debian)
        assert looks_in_an_hour() == 6
    assert looks_in_an_hour() == 1


def test_what_remains_is_as_of_when_it_is_shown(rig, server, debian, library):
    rig.pause(hours=1, total=True)
    upgrade(rig, debian)
    debian.install("curl", "7-1")
    rig.wait(hours=2)
    popup = next(each for each in rig.screen.shown if each.title == FIXED)
    assert "\n1 package needs security updates" in popup.body


def test_the_systems_reboot_flag_is_honoured(rig, debian, library):
    flag = debian.write("run/reboot-required", "")
    upgrade(rig, debian)
    assert (rig.popups(), rig.overview.danger) == (
        ["Restart the computer to finish the update"],
        "vulnerable",
    )
    assert rig.verdict != "clear"
    assert rig.machine.coverage.counts().unchecked == 0
    flag.unlink()
    assert rig.overview.danger == "none"
    assert rig.verdict == "clear"


def test_a_correction_by_the_publisher_is_not_told_as_a_fix(rig, server, library):
    server.serve(server.routes["/feed"][0].body.replace(b"3.0.2-1", b"3.0.0-1"))
    rig.check()
    assert (rig.verdict, rig.popups()) == ("clear", [])
