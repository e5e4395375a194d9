"""Scanning the advisories. Set BENCHMARK_ROOT to a Gentoo system to use its real ones."""

import os
from pathlib import Path
from statistics import median

from tests.benchmarks.bench import prose, report
from tests.support.documents import Portage, advisory, fixed_in
from tests.support.rig import write_config


def system_root(bench):
    if root := os.environ.get("BENCHMARK_ROOT"):
        return Path(root)
    portage = Portage(bench.home / "generated")
    for n in range(3800):
        xml = advisory(fixed_in("2"), f"cat-{n % 60}/package{n % 1900}")
        references = "".join(f'<uri link="https://cve.example/{n}">{n}</uri>' for n in range(12))
        extra = f"<background><p>{prose(n)}</p></background><references>{references}</references>"
        portage.advise(f"2026{n:04}-01", xml.replace("</glsa>", f"{extra}</glsa>"))
    for n in range(1200):
        portage.install(f"cat-{n % 60}/package{n}-{n % 2 + 1}")
    return portage.root


def first_scan(bench):
    write_config(bench.paths, system_root=str(system_root(bench)), gentoo={"news": False})
    runs = []
    for _ in range(7):
        bench.forget_all()
        with bench.profile() as profile:
            runs.append((bench.check(profile), bench.check(profile)))
    first, again = map(median, zip(*runs, strict=True))
    report("first scan, stored, median of 7", f"{first:.2f} s")
    report("check with nothing changed", f"{again:.2f} s")
