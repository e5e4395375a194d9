"""What stays cheap with 20,000 findings."""

import sqlite3
import time
from contextlib import closing
from statistics import median

from tests.benchmarks.bench import report
from tests.benchmarks.interface import probe
from tests.support import distros
from tests.support.rig import write_config
from tray.service.overview import OverviewCache

_SOURCES = 500
_COUNT_WRITES = "CREATE TABLE written (n);" + "".join(
    f"CREATE TRIGGER on_{verb} AFTER {verb} ON findings BEGIN INSERT INTO written VALUES (1); END;"
    for verb in ("INSERT", "UPDATE", "DELETE")
)


def _neglected_machine(bench):
    """Each source package has two binaries, and ten advisories of two CVEs."""
    machine = distros.DebianRoot(bench.home / "root")
    for n in range(_SOURCES * 2):
        name, source = f"binary{n}", f"source{n // 2}"
        machine.packages[name, "amd64"] = distros.stanza(name, "1-1", source=source)
    machine.save()
    advisories = (
        distros.dsa(
            f"DSA-{n + 100}-1",
            {f"source{n % _SOURCES}": f"2-{n}"},
            cves=(f"CVE-2026-1{n:04}", f"CVE-2026-2{n:04}"),
        )
        for n in range(_SOURCES * 10)
    )
    path = bench.home / "list"
    path.write_bytes(distros.tracker_list(*advisories))
    write_config(bench.paths, advisories={"enabled": True, "urls": [str(path)]})
    return machine


def _milliseconds(work):
    began = time.perf_counter()
    work()
    return (time.perf_counter() - began) * 1000


def many_findings(bench):
    machine = _neglected_machine(bench)
    with bench.profile() as profile:
        report("the first check", f"{bench.check(profile):.2f} s")
        report("findings", len(list(profile.store.findings.all())))
        overviews = (_milliseconds(lambda: OverviewCache().overview(profile)) for _ in range(21))
        report("an overview with nothing cached, median of 21", f"{median(overviews):.1f} ms")
    probe(bench, *["machine_opening"] * 6, "machine_page")
    with bench.profile() as profile, closing(sqlite3.connect(bench.paths.state)) as store:
        store.executescript(_COUNT_WRITES)
        for what, name in (("an unrelated package", "other"), ("one affected package", "binary0")):
            machine.install(name, "3-1")
            seconds = bench.check(profile)
            (written,) = store.execute("SELECT count(*) FROM written").fetchone()
            report(f"installing {what}", f"{seconds:.2f} s, {written} findings written")
