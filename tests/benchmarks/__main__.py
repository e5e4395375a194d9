"""Runs the benchmarks, on loopback only: python -m tests.benchmarks [NAME...]

docs/performance.md has the main targets. These are the others:

    idle     at most 5 wake-ups a minute
    stored   ten times the notices take at most 1.5 times as long, and so do ten times the `feeds`
    list     at most 150 MiB
    stalled  16 silent hosts delay a healthy feed's notification by at most 5 seconds
    hostile  time grows in proportion to the size
    soak     at most 5 MiB of growth, and no more descriptors, threads or QObjects
    apps     40 Flatpaks and 15 Snaps add at most 0.3 seconds and 2 MiB, and no wake-ups
"""

import os
import sys
import tempfile
from pathlib import Path

import trustme

from tests.benchmarks import (
    advisories,
    apps,
    arch,
    checking,
    findings,
    gentoo,
    growth,
    idle,
    interface,
    parsing,
)
from tests.benchmarks.bench import Bench
from tests.support.isolation import isolated_environment

BENCHMARKS = {
    "start": idle.start,
    "idle": idle.idle,
    "reload": checking.beside_newsboat,
    "scaling": checking.scaling,
    "stalled": checking.stalled_hosts,
    "stored": growth.check_with_many_stored,
    "feeds": growth.tray_check_with_many_feeds,
    "list": growth.long_list,
    "parse": parsing.large_feed,
    "debsecan": advisories.beside_debsecan,
    "advisories": advisories.other_formats,
    "status": advisories.status_beside_bare_python,
    "why": advisories.why_beside_affected,
    "packages": advisories.tenfold_packages,
    "findings": findings.many_findings,
    "advisories-idle": advisories.idle_with_advisories,
    "apps": apps.flatpaks_and_snaps,
    "arch": arch.beside_pacman,
    "hostile": parsing.hostile_feeds,
    "glsa": gentoo.first_scan,
    "stall": interface.stall,
    "window": interface.large_store,
    "soak": interface.soak,
}


def main(names):
    if unknown := set(names) - BENCHMARKS.keys():
        sys.exit(f"unknown: {', '.join(unknown)}; choose from {', '.join(BENCHMARKS)}")
    authority, original = trustme.CA(), dict(os.environ)
    for name in names or BENCHMARKS:
        print(f"\n{name}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            home = Path(folder)
            # With the system's own, since loading those is part of the cost.
            system = Path("/etc/ssl/certs/ca-certificates.crt")
            bundle = authority.cert_pem.bytes() + (system.read_bytes() if system.exists() else b"")
            (home / "ca.pem").write_bytes(bundle)
            os.environ.clear()
            os.environ.update(original)
            isolated = isolated_environment(home, home / "ca.pem")
            os.environ.clear()
            os.environ.update(isolated)
            with Bench(home, authority) as bench:
                BENCHMARKS[name](bench)


main(sys.argv[1:])
