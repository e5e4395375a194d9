"""What Flatpaks, Snaps and Mozilla's archive add. BENCHMARK_MOZILLA may name the real archive."""

import os
import shutil
import time
from pathlib import Path
from statistics import median

from tests.benchmarks.bench import prose, report, resident_mib, wake_ups
from tests.support import distros
from tests.support.apps import Flatpaks, install_snap, mfsa, mozilla_archive
from tests.support.rig import write_config
from tests.support.waiting import eventually


def _archive(bench):
    if path := os.environ.get("BENCHMARK_MOZILLA"):
        return Path(path)
    flaws = (
        {f"CVE-2026-{n + 100}{k}": {"impact": "high", "description": prose(n)} for k in range(8)}
        for n in range(450)
    )
    path = bench.home / "mozilla.tar.gz"
    path.write_bytes(
        mozilla_archive(*(mfsa([f"Firefox {n // 3}"], each) for n, each in enumerate(flaws)))
    )
    return path


def _machine(bench, times):
    """With `times` 40 Flatpaks and 15 Snaps, one of which is a Firefox with a few flaws."""
    machine = distros.DebianRoot(bench.home / f"root-{times}")
    machine.packages |= {n: distros.stanza(f"package{n}", "1-1") for n in range(1200)}
    machine.save()
    if times:
        flatpaks = Flatpaks(machine.root / "var/lib/flatpak", bench.home / f"work-{times}")
        names = [f"org.example.App{n}" for n in range(40 * times)]
        for name in names:
            flatpaks.publish(name, "1")
        flatpaks.run("install", "--user", "--noninteractive", "shop", *names)
        for name in ("firefox", *(f"snap{n}" for n in range(15 * times - 1))):
            install_snap(machine, name, "139.0-1")
    return machine


def _configure(bench, machine, archive):
    listed = bench.home / "list"
    listed.write_bytes(distros.tracker_list(distros.dsa("DSA-1-1", {"package1": "2-1"})))
    advisories = {"enabled": True, "urls": [str(listed)], "mozilla_url": str(archive)}
    bench.forget_all()
    write_config(bench.paths, system_root=str(machine.root), advisories=advisories)


def _rescan(bench, machine):
    """Seconds for the scan after an unrelated package is installed."""
    with bench.profile() as profile:
        bench.check(profile)
        runs = []
        for n in range(9):
            machine.install("other", f"{n}-1")
            runs.append(bench.check(profile))
    return median(runs)


def _idle(bench, desktop):
    announced = desktop.logged("announced:")
    tray = desktop.start_tray()
    eventually(lambda: desktop.logged("announced:") > announced)
    time.sleep(20)
    resident, before = resident_mib(tray.pid), wake_ups(tray.pid)
    time.sleep(120)
    figures = f"{resident:.1f} MiB, {(wake_ups(tray.pid) - before) / 2} wake-ups a minute"
    desktop.stop(tray)
    return figures


def flatpaks_and_snaps(bench):
    assert shutil.which("flatpak"), "flatpak is needed"
    desktop, archive = bench.desktop(), _archive(bench)
    desktop.start_everything()
    desktop.log.touch()
    for times in (0, 1, 10):
        machine, what = _machine(bench, times), f"{40 * times} Flatpaks and {15 * times} Snaps"
        _configure(bench, machine, archive)
        report(f"a scan with {what}, median of 9", f"{_rescan(bench, machine):.2f} s")
        if times < 10:
            _configure(bench, machine, archive)
            report("  the idle tray", _idle(bench, desktop))
