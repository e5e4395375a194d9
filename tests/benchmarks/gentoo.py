"""Scanning the advisories. Set BENCHMARK_ROOT to a Gentoo system to use its real ones."""

import os
import time
from contextlib import closing
from pathlib import Path
from statistics import median
from xml.etree import ElementTree

from tests.benchmarks.bench import prose, report
from tests.support.documents import Portage, advisory, fixed_in
from tests.support.rig import NoSecrets
from tray.check.runner import check_and_wait
from tray.config.settings import Settings
from tray.profile.profile import Profile
from tray.store import Store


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
    root = system_root(bench)
    files = list((root / "var/db/repos/gentoo/metadata/glsa").glob("glsa-*.xml"))

    def seconds(work):
        began = time.perf_counter()
        work()
        return time.perf_counter() - began

    def parse_all():
        for path in files:
            ElementTree.parse(path)

    runs = []
    for _ in range(7):
        bench.forget_all()
        with closing(Store(bench.paths.state)) as store:
            profile = Profile(bench.paths, store)
            profile.adopt(Settings(feeds=(), system_root=root, gentoo_news=False))

            def check(profile=profile):
                check_and_wait(profile, NoSecrets(), profile.feeds)

            runs.append((seconds(parse_all), seconds(check), seconds(check)))
    bare, first, again = map(median, zip(*runs, strict=True))
    figure = f"{first:.2f} s / {bare:.2f} s = {first / bare:.2f}x"
    report(f"first scan of {len(files)}, stored, median of 7", figure)
    report("check with nothing changed", f"{again:.2f} s")
