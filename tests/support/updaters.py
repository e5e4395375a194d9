"""Turns a made-up machine's automatic updates on, and stands in for the programs that upgrade."""

import os

DEBIANS_ORIGINS = """
Unattended-Upgrade::Origins-Pattern {
    "origin=Debian,codename=${distro_codename},label=Debian";
    "origin=Debian,codename=${distro_codename}-security,label=Debian-Security";
};
"""
DAILY = 'APT::Periodic::Update-Package-Lists "1";\nAPT::Periodic::Unattended-Upgrade "1";\n'
SECURITY = {"Origin": "Debian", "Label": "Debian-Security", "Codename": "bookworm-security"}


def enable_timer(machine, name, when):
    link = machine.root / f"etc/systemd/system/timers.target.wants/{name}.timer"
    link.parent.mkdir(parents=True, exist_ok=True)
    link.symlink_to(f"/lib/systemd/system/{name}.timer")
    os.utime(link, (when.timestamp(),) * 2, follow_symlinks=False)


def touch(machine, name, when):
    os.utime(machine.write(name, ""), (when.timestamp(),) * 2)


def ran(machine, when):
    touch(machine, "var/lib/apt/periodic/upgrade-stamp", when)


def turn_on_unattended_upgrades(machine, when, settings=DEBIANS_ORIGINS):
    machine.write("usr/bin/unattended-upgrade", "")
    machine.write("etc/apt/apt.conf.d/20auto-upgrades", DAILY)
    machine.write("etc/apt/apt.conf.d/50unattended-upgrades", settings)
    for timer in ("apt-daily", "apt-daily-upgrade"):
        enable_timer(machine, timer, when)
    ran(machine, when)


def stand_ins(home, monkeypatch, terminal="xdg-terminal-exec", skipped=0):
    """Makes these the only programs on the path. Gives a function that lists what sudo was asked.

    The terminal runs what follows its first `skipped` arguments, and sudo runs nothing.
    """
    folder, log = home / "bin", home / "sudo.log"
    folder.mkdir(exist_ok=True)
    log.touch()
    scripts = {terminal: f'shift {skipped}; exec "$@"', "sudo": f'echo "$*" >> {log}'}
    for name, script in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{script}\n")
        (folder / name).chmod(0o755)
    (folder / "sh").symlink_to("/bin/sh")
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.delenv("INVOCATION_ID", raising=False)
    return lambda: log.read_text().splitlines()
