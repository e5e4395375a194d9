"""`notice-tray update`, with stand-ins as the only programs that can change anything."""

import fcntl
import os
import shutil

import pytest

from tests.support import commands
from tests.support.distros import DebianRoot, dsa, tracker_list
from tests.support.rig import write_config
from tests.support.updaters import SECURITY
from tray.cli import steps, updating

APT = """#!/bin/sh
echo "${{0##*/}} $*" >> {home}/ran
case "$*" in update) exit 100;; *upgrade*) {install};; esac
"""


class ReplacedError(BaseException):
    pass


@pytest.fixture
def debian(home, paths, server, monkeypatch):
    """Its refresh always fails, and any upgrade installs the fix for openssl."""
    made, folder = DebianRoot(home / "root"), home / "bin"
    made.install("curl", "7-1", status="hold ok installed")
    made.install("libssl3", "3.0.2-1", source="openssl")
    shutil.copy(status := made.root / "var/lib/dpkg/status", home / "fixed")
    made.install("libssl3", "3.0.1-1", source="openssl")
    listed = tracker_list(dsa("DSA-2-1", {"openssl": "3.0.2-1"}), dsa("DSA-3-1", {"curl": "8-1"}))
    write_config(paths, advisories={"enabled": True, "urls": [server.serve(listed)]})
    commands.run("check")
    folder.mkdir()
    for name in ("apt", "apt-mark", "dpkg"):
        (folder / name).write_text(APT.format(home=home, install=f"/bin/cp {home}/fixed {status}"))
        (folder / name).chmod(0o755)
    (home / "ran").touch()
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.setattr(updating, "is_this_machine", lambda _root: True)
    monkeypatch.setattr(steps, "root_tools", lambda _root: [""])
    return made


@pytest.fixture
def update(home, monkeypatch):
    """Gives the last round's result, and what the stand-ins were asked in all rounds."""

    def replace(_program, command):
        raise ReplacedError(command[command.index("update") :])

    def run(*arguments):
        arguments = ["update", *arguments]
        for _round in range(5):
            try:
                return commands.run(*arguments), (home / "ran").read_text().splitlines()
            except ReplacedError as replaced:
                (arguments,) = replaced.args
        raise AssertionError("it goes round in circles")

    monkeypatch.setattr(os, "execv", replace)
    return run


def test_it_goes_on_after_a_failure_and_ends_with_what_is_fixed_and_left(debian, update):
    result, ran = update()
    assert (ran, result.returncode) == (["apt update", "apt upgrade"], 3)
    assert "This did not succeed: apt update" in result.stdout
    assert result.stdout.splitlines()[-1].startswith("Fixed: openssl. Left: curl.")


def test_a_hold_is_lifted_only_for_what_is_named_and_only_tried_once(debian, update):
    _result, ran = update("curl")
    assert ran == [
        "apt-mark unhold curl",
        "apt update",
        "apt install --mark-auto --only-upgrade curl",
    ]


def test_an_interrupted_dpkg_is_repaired_first(debian, update):
    debian.install("tool", "1", status="install ok half-configured")
    assert update()[1] == ["dpkg --configure -a", "apt update", "apt upgrade"]


@pytest.mark.parametrize("name", ["absent", "--purge", "curl; reboot"])
def test_a_name_that_is_not_listed_runs_nothing(debian, update, name):
    result, ran = update("--", name)
    assert (result.returncode, ran, "is not listed" in result.stderr) == (1, [], True)


def test_another_root_is_never_updated(debian, update, monkeypatch):
    monkeypatch.setattr(updating, "is_this_machine", lambda _root: False)
    result, ran = update()
    assert (result.returncode, ran, "only this machine" in result.stderr) == (1, [], True)


def test_a_fix_that_the_lists_do_not_have_yet_is_named(debian, update, home):
    debian.offer("bookworm", {"libssl3": "3.0.1-1"}, Origin="Debian")
    debian.offer("bookworm-security", {"libssl3": "3.0.1-1", "dpkg": None}, **SECURITY)
    shutil.copy(debian.root / "var/lib/dpkg/status", home / "fixed")  # so nothing is installed
    for program in ("apt-cache", "apt-get", "apt-config"):
        (home / "bin" / program).symlink_to(f"/usr/bin/{program}")
    assert "don't have the fix for libssl3 yet" in update()[0].stdout


def test_the_program_that_holds_the_lock_is_named_before_a_step_waits(debian, monkeypatch):
    def stop_after_the_first_round(*_arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "execv", stop_after_the_first_round)
    with debian.write("var/lib/dpkg/lock-frontend", "").open("w") as lock:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        assert "has locked the package manager" in commands.run("update").stdout


def test_it_says_when_automatic_updates_are_still_off_after_their_step(debian, update):
    result, ran = update("--automatic")
    assert "unattended-upgrades" in "".join(ran)
    assert "Automatic updates are still off" in result.stdout
