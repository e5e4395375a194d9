"""Builds the JSON about this machine. Each shape is a contract: add keys, and never change one."""

from collections import defaultdict
from collections.abc import Iterable

from tray.machine.concerns import concerns_of
from tray.machine.listing import FindingsByPackage
from tray.machine.package_words import (
    notes_of,
)
from tray.machine.packages import NOT_JUDGED, AffectedPackage, PackageSection, summed_up
from tray.machine.plan import command_for, command_of
from tray.machine.status import MachineStatus
from tray.machine.status_words import coverage_lines
from tray.machine.why import WhyAnswer
from tray.model.restarts import OldCode
from tray.store.as_json import Json, timestamp
from tray.store.machine.history import InstalledFix


def machine_json(machine: MachineStatus, findings_of: FindingsByPackage) -> Json:
    listed = machine.packages(PackageSection.OPEN) + machine.packages(PackageSection.UNFIXED)
    restarts = machine.restarts
    return {
        "system": machine.system or None,
        "data_from": timestamp(machine.data_from),
        "known": not machine.verdict.doubts,
        "warnings": list(map(str, machine.warnings)),
        "fix": command_for(machine, machine.packages(PackageSection.OPEN)),
        "packages": [_package(same, findings_of) for same in _by_binary(listed)],
        "accepted": [
            _package([each], findings_of)
            | {"reason": each.decision.reason, "until": timestamp(each.decision.until)}
            for each in machine.packages(PackageSection.ACCEPTED)
            if each.decision
        ],
        "waiting": [
            {"name": each.package, "source": each.source, "version": each.version}
            | {"manager": each.manager, "held": not each.command, "routine": each.is_routine}
            for each in machine.waiting
        ],
        "unchecked": [
            {"name": each.package, "manager": each.manager, "reason": str(each.problem)}
            for each in machine.unchecked
        ],
        "inventory": _inventory(machine),
        "coverage": list(coverage_lines(machine)) if machine.is_watched else [],
        "updates": {
            "automatic": machine.updater.is_on if machine.updater else None,
            "last_run": timestamp(machine.updater.last_run if machine.updater else None),
            "lists_from": timestamp(machine.updater.lists_from if machine.updater else None),
        },
        "restart": {
            "reboot": restarts.needs_reboot,
            "programs": list(map(_old_code, restarts.programs)),
            "services": list(map(_old_code, restarts.services)),
            "advice": restarts.advice.name.lower() if restarts.advice else None,
        },
        "concerns": [
            {"kind": each.kind, "key": each.key, "text": str(each.problem)}
            | {"since": timestamp(each.telling.since if each.telling else machine.now)}
            | {"command": command_of(machine, each)}
            for each in concerns_of(machine)
        ],
    }


def _old_code(running: OldCode) -> Json:
    return {"name": running.name, "pids": running.pids, "packages": running.packages}


def _inventory(machine: MachineStatus) -> Json:
    counts, fields = machine.coverage.counts(), ("name", "manager", "version", "update_waits")
    return {
        "installed": counts.installed,
        "checked": counts.checked,
        "unchecked": counts.unchecked,
        "not_covered": [
            {name: getattr(each, name) for name in fields} | {"origin": each.origin or None}
            for each in machine.not_covered
        ],
    }


def _by_binary(packages: Iterable[AffectedPackage]) -> Iterable[list[AffectedPackage]]:
    grouped = defaultdict(list)
    for package in packages:
        if package.threat is not NOT_JUDGED:  # it is among the warnings
            grouped[package.manager, package.name, package.installed].append(package)
    return grouped.values()


def _package(parts: list[AffectedPackage], findings_of: FindingsByPackage) -> Json:
    """Returns the JSON of one package. `parts` are its entries in the different sections."""
    findings, package = findings_of.of(*parts), parts[0]
    if len(parts) > 1:
        package = summed_up(findings, package.section, findings_of.known)
    advisories = [group.advisory for group in findings_of.groups(*parts) if group.advisory]
    cves = findings_of.cves(findings)
    return {
        "name": package.name,
        "manager": package.manager,
        "title": package.title or package.name,
        "description": package.description or None,
        "automatic": bool(package.automatic),
        "installed": package.installed or None,
        "fixed": package.fixed,
        "severity": package.threat.severity,
        "advisories": list(dict.fromkeys(advisory.id for advisory in advisories)),
        "cves": sorted(fact.cve for fact in cves),
        "note": "; ".join(notes_of(package, str)) or None,
        "source": package.source,
        "obstacle": next(iter(package.obstacles), None),
        "remedy": next((each.command for each in package.remedies), None),
        "exploited": sorted(fact.cve for fact in cves if fact.exploited_since),
        "score": package.threat.score,
        "advice": None
        if package.targets
        else next((a.advice for a in advisories if a.advice), None),
    }


def answer_json(answer: WhyAnswer) -> Json:
    packages = [
        {"name": each.name, "manager": each.manager or None, "source": each.source}
        | {"state": each.stance, "installed": each.installed, "fixed": each.fixed}
        for each in answer.packages
    ]
    warnings = list(map(str, answer.doubts))
    return {"name": answer.name, "state": answer.stance, "packages": packages, "warnings": warnings}


def fix_json(fix: InstalledFix) -> Json:
    names = {"name": fix.package, "source": fix.source, "manager": fix.manager}
    change = {"from": fix.old, "to": fix.new, "cves": fix.cves, "outcome": fix.outcome}
    return {"date": timestamp(fix.date), **names, **change}
