"""Formats the report as one CSV table. Like JSON, it is also for programs, and so is in English."""

import csv
import io
import re
from collections.abc import Iterator
from datetime import datetime

from tray.base.text import one_line
from tray.machine.packages import NOT_JUDGED, AffectedPackage, PackageSection
from tray.machine.plan import command_for, usual_command
from tray.model.findings import CveFact
from tray.report import Report
from tray.store.as_json import Json, timestamp

_COLUMNS = (
    *("host", "system", "date", "data_from", "verdict", "row"),
    *("source", "package", "installed", "fixed", "obstacle", "command"),
    *("cve", "advisory", "title", "url"),
    *("severity", "rating", "score", "vector", "exploited_since"),
    *("accepted_as", "reason", "until", "note"),
    *("manager", "automatic"),
)
BEGINNING = ",".join(f'"{name}"' for name in _COLUMNS[:6])
# Where a spreadsheet would start a formula. Many of them also split a line at a semicolon.
_FORMULA = re.compile(r"""(?:^|(?<=;))(?=[\s"]*[-=+@＝＋－＠])""")
_LONGEST_CELL = 32_000


def text(report: Report) -> str:
    status, output = report.machine, io.StringIO()
    common = {
        "host": report.host,
        "system": status.system,
        "date": timestamp(report.date),
        "data_from": timestamp(status.data_from),
        "verdict": status.verdict.state.name.lower().replace("_", "-"),
    }
    writer = csv.DictWriter(output, _COLUMNS, quoting=csv.QUOTE_ALL)
    writer.writeheader()
    for row in _rows(report):
        writer.writerow({name: _as_text(value) for name, value in (common | row).items()})
    return output.getvalue()


def _as_text(value: object) -> str:
    return "" if value is None else _FORMULA.sub("'", one_line(str(value), _LONGEST_CELL))


def _rows(report: Report) -> Iterator[Json]:
    machine = status = report.machine
    yield {"row": "summary", "command": usual_command(machine)}
    yield from ({"row": "warning", "note": problem} for problem in status.warnings)
    yield from ({"row": "limit", "note": note} for note in status.notes)
    yield from [{"row": "reboot"}] * status.restarts.needs_reboot
    for name, _pids, packages, _needs in status.restarts.old_code:
        yield {"row": "restart", "package": " ".join(packages), "note": name}
    for section in PackageSection:
        for package in machine.packages(section):
            yield from _findings(report, package)
    for each in machine.not_covered:
        row = {"row": "not-covered", "source": each.source, "package": each.name}
        waits = {True: "an update waits", False: "no update waits", None: ""}[each.update_waits]
        yield row | {
            "installed": each.version,
            "manager": each.manager,
            "title": each.origin,
            "note": waits,
        }
    for name, _manager, reason, _since, until, _covered in report.findings_of.known.acceptances:
        yield {"row": "acceptance", **_decision(name, reason, until)}


def _decision(name: str, reason: str, until: datetime | None) -> Json:
    return {"accepted_as": name, "reason": reason, "until": timestamp(until)}


def _findings(report: Report, package: AffectedPackage) -> Iterator[Json]:
    row: Json = {"source": package.source, "package": package.name, "installed": package.installed}
    row |= {"manager": package.manager, "automatic": package.automatic}
    if decision := package.decision:
        row |= _decision(decision.name, decision.reason, decision.until)
    if package.threat is NOT_JUDGED:
        yield row | {"row": "not-judged"}
    command = command_for(report.machine, [package])
    for advisory, _threat, _cves, findings in report.findings_of.groups(package):
        for finding in findings:
            fact = next(iter(report.findings_of.cves([finding])), None) or CveFact("")
            remedy = finding.remedy.command if finding.remedy else None
            yield row | {
                "row": package.section,
                "fixed": finding.fixed,
                "obstacle": finding.obstacle,
                "command": command if finding.target else remedy,
                "cve": finding.cve,
                "advisory": finding.advisory,
                "title": advisory.title if advisory else fact.description,
                "url": advisory and advisory.url,
                "severity": "critical" if fact.exploited_since else finding.severity,
                "rating": finding.rating,
                "score": fact.score,
                "vector": fact.vector,
                "exploited_since": timestamp(fact.exploited_since),
                "note": advisory.advice if advisory and not finding.target else None,
            }
