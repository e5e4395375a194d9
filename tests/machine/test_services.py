"""Services that run old code, and the one piece of advice that ends that."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.commands import run_json
from tests.support.distros import dsa, tracker_list
from tray.machine import accepting
from tray.model.restarts import OldCode, PendingRestarts, RestartScope


@pytest.fixture
def service(rig, server, debian, home, monkeypatch):
    """Runs the package's program, which a stand-in for systemctl then names as a service."""
    program = debian.root / "usr/sbin/sshd"
    debian.write("run/systemd/system/.keep", "")
    debian.write("var/lib/dpkg/info/libssl3:amd64.list", "/usr/sbin/sshd\n")
    debian.write("usr/sbin/sshd", Path(shutil.which("sleep")).read_bytes()).chmod(0o755)
    debian.write("stand-ins/systemctl", f"#!/bin/sh\ncat {home}/units\n").chmod(0o755)
    monkeypatch.setenv("PATH", f"{debian.root}/stand-ins:{os.environ['PATH']}")
    (home / "units").touch()
    rig.watch(server.serve(tracker_list(dsa("DSA-2-1", {"openssl": "3.0.2-1"}))))
    rig.popups()

    @contextmanager
    def running(name="ssh"):
        with subprocess.Popen(["sleep", "600"], executable=program) as process:
            unit = f"Id={name}.service\nMainPID={process.pid}\nExecStart={{ path={program} ; }}\n"
            (home / "units").write_text(unit)
            yield
            process.kill()

    return running


def fix(rig, debian):
    program = debian.root / "usr/sbin/sshd"
    rig.check()
    debian.install("libssl3", "3.0.2-1", source="openssl")
    debian.write("usr/sbin/sshd", program.read_bytes()).chmod(0o755)
    rig.wait(seconds=40)


def test_a_service_rules_out_an_all_clear_until_it_is_restarted(rig, debian, service):
    with service():
        fix(rig, debian)
        answer = run_json("affected")
        assert [(s["name"], s["packages"]) for s in answer["restart"]["services"]] == [
            ("ssh", ["libssl3"])
        ]
        assert "sudo systemctl restart ssh" in [each["command"] for each in answer["concerns"]]
        assert rig.verdict == ["restart-services"]
        assert rig.popups() == ["Restart ssh: it may still run the old code"]
    with service():
        rig.wait(seconds=40)
        assert rig.verdict == "clear"


def test_a_service_can_be_accepted(rig, debian, service):
    with service():
        fix(rig, debian)
        accepting.accept(rig.service.profile(), "ssh", "Restarted on Sunday", None)
        assert (rig.verdict, rig.concerns) == ("clear", [])


def test_a_vital_service_is_never_offered_for_a_restart(rig, debian, service):
    with service("dbus"):
        fix(rig, debian)
        assert rig.popups() == ["Restart the computer to finish the update"]


def running(*needs):
    return tuple(OldCode(f"p{n}", (n,), ("lib",), each) for n, each in enumerate(needs))


@pytest.mark.parametrize(
    ("restarts", "advice"),
    [
        (PendingRestarts(), None),
        (PendingRestarts(running(*[RestartScope.PROGRAMS] * 3)), RestartScope.PROGRAMS),
        (PendingRestarts(running(*[RestartScope.PROGRAMS] * 4)), RestartScope.SESSION),
        (
            PendingRestarts(running(RestartScope.PROGRAMS, RestartScope.SESSION)),
            RestartScope.SESSION,
        ),
        (
            PendingRestarts(running(RestartScope.PROGRAMS), running(RestartScope.SERVICES)),
            RestartScope.SERVICES,
        ),
        (
            PendingRestarts(running(RestartScope.SESSION), running(RestartScope.SERVICES)),
            RestartScope.COMPUTER,
        ),
        (PendingRestarts(running(RestartScope.PROGRAMS), needs_reboot=True), RestartScope.COMPUTER),
    ],
)
def test_the_advice_is_the_least_that_is_enough(restarts, advice):
    assert restarts.advice is advice
