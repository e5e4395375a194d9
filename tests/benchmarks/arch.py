"""Checking an Arch machine of 1,500 packages against a full `extra`, beside pacman."""

import base64
import os
import random
import shutil
import subprocess
import time
from statistics import median
from unittest import mock

from tests.benchmarks.advisories import idle_mib
from tests.benchmarks.bench import feed_of_50, report
from tests.support import publishing
from tests.support.arch import ArchRoot, avg, desc, tracker
from tests.support.rig import NoSecrets, write_config
from tray.machine import source
from tray.service.runner import check_and_wait

_RUNS = 9


def _machine(bench, server):
    """Signatures make up most of a real list, and don't compress."""
    machine, chance = ArchRoot(bench.home / "root", server), random.Random(1)
    for n in range(15_000):
        name, signature = f"package{n}", base64.b64encode(chance.randbytes(310)).decode()
        more = {"desc": f"words-about-{name}", "url": f"https://example.org/{name}"}
        more |= {"depends": " ".join(f"package{chance.randrange(n + 1)}" for _ in range(8))}
        more |= {"replaces": f"old{n}"} if n % 25 == 0 else {}
        listed = desc(name, "2-1", sha256sum=chance.randbytes(32).hex(), pgpsig=signature, **more)
        machine.offered["core" if n < 300 else "extra"][name] = "2-1", listed
        if n % 10 == 0:
            machine.install(name, "2-1" if n % 300 else "1-1", **more)
    machine.publish("core")
    machine.publish("extra")
    machine.log_upgrade(publishing.day)
    return machine


def _pacman(bench, machine):
    """Gives the two commands, which work on a database of their own, as checkupdates does."""
    database, config = bench.home / "pacman", bench.home / "pacman.conf"
    database.mkdir()
    (database / "local").symlink_to(machine.root / "var/lib/pacman/local")
    text = (machine.root / "etc/pacman.conf").read_text().replace("= /", f"= {machine.root}/")
    config.write_text(text.replace("[options]", "[options]\nSigLevel = Never"))
    # pacman takes its CAs from a fixed place, so it gets ours in a mount namespace of its own.
    trust = 'mount --bind "$SSL_CERT_FILE" /etc/ssl/certs/ca-certificates.crt'
    pacman = f"pacman --config={config} --dbpath={database} --logfile=/dev/null"
    return ["unshare", "-rm", "sh", "-ec", f"{trust}; {pacman} -Sy; {pacman} -Qu"]


def _seconds(work, *arguments, **options):
    began = time.perf_counter()
    work(*arguments, **options)
    return time.perf_counter() - began


def beside_pacman(bench):
    assert shutil.which("pacman"), "pacman is needed"
    server = bench.server()
    machine = _machine(bench, server)
    entries = (avg(n, f"package{n * 6}", "1-1", f"CVE-2026-{n + 1000}") for n in range(2, 2500))
    fixes = tracker(*entries, avg(9999, "package300", "2-1"))
    advisories = {"enabled": True, "urls": [server.serve(fixes, path="/all.json")]}
    write_config(bench.paths, advisories=advisories)
    pacman, ours, theirs = _pacman(bench, machine), [], []
    with bench.profile() as profile:
        check = check_and_wait, profile, NoSecrets(), profile.feeds
        bench.check(profile)
        with mock.patch.object(source, "in_child", wraps=source.in_child) as child:
            unchanged = median(_seconds(*check, asked=True) for _ in range(_RUNS))
        report("the mirror has not changed", f"{unchanged:.2f} s, {child.call_count} scans")
        for n in range(_RUNS):
            machine.offer("package5000", f"3-{n}")
            ours.append(_seconds(*check, asked=True))
            theirs.append(_seconds(subprocess.run, pacman, check=True, capture_output=True))
    ours, theirs = median(ours), median(theirs)
    size = os.path.getsize(bench.home / "pacman/sync/extra.db") / 1e6
    figure = f"{ours:.2f} s / {theirs:.2f} s = {ours / theirs:.2f}x"
    report(f"extra ({size:.1f} MB) has changed, ours / pacman", figure)
    desktop, feed = bench.desktop(), server.serve(feed_of_50("a"))
    desktop.start_everything()
    desktop.log.touch()
    on = idle_mib(bench, desktop, feed, scans=True, advisories=advisories)
    off = idle_mib(bench, desktop, feed, scans=False)
    report("resident, advisories on - off", f"{on:.1f} MiB - {off:.1f} MiB = {on - off:+.1f} MiB")
