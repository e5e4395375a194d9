"""What `affected --json` prints. The shape is a contract: add keys, and never change one."""

from collections import defaultdict
from collections.abc import Iterable

from tray.machine.packages import AffectedPackage, Section, summed_up
from tray.service.machine import NOT_JUDGED, Dossier, Machine
from tray.service.package_words import notes_of
from tray.store.as_json import Json, timestamp


def machine_json(machine: Machine, dossier: Dossier) -> Json:
    standing = machine.standing
    listed = machine.packages(Section.OPEN) + machine.packages(Section.UNFIXED)
    return {
        "system": standing.system or None,
        "data_from": timestamp(standing.data_from),
        "known": not standing.verdict.doubts,
        "warnings": list(map(str, standing.warnings)),
        "fix": machine.command_for(machine.packages(Section.OPEN)),
        "packages": [_package(same, dossier) for same in _by_binary(listed)],
        "accepted": [
            _package([each], dossier)
            | {"reason": each.decision.reason, "until": timestamp(each.decision.until)}
            for each in machine.packages(Section.ACCEPTED)
            if each.decision
        ],
        "waiting": [
            {"name": each.package, "source": each.source, "version": each.version}
            | {"held": not each.command}
            for each in standing.stored.waiting
        ],
        "restart": {
            "reboot": standing.needs_reboot,
            "programs": [program._asdict() for program in standing.stored.programs],
        },
    }


def _by_binary(packages: Iterable[AffectedPackage]) -> Iterable[list[AffectedPackage]]:
    grouped = defaultdict(list)
    for package in packages:
        if package.threat is not NOT_JUDGED:  # it is among the warnings
            grouped[package.name, package.installed].append(package)
    return grouped.values()


def _package(parts: list[AffectedPackage], dossier: Dossier) -> Json:
    """The `parts` are one package's, from different sections."""
    findings, package = dossier.of(*parts), parts[0]
    if len(parts) > 1:
        package = summed_up(findings, package.section, dossier.known)
    advisories = [story.advisory for story in dossier.stories(*parts) if story.advisory]
    cves = dossier.cves(findings)
    return {
        "name": package.name,
        "installed": package.installed or None,
        "fixed": package.fixed,
        "severity": package.threat.severity,
        "advisories": list(dict.fromkeys(advisory.id for advisory in advisories)),
        "cves": sorted(fact.cve for fact in cves),
        "note": "; ".join(notes_of(package, str)) or None,
        "source": package.source,
        "obstacle": next(iter(package.obstacles), None),
        "remedy": next(iter(package.remedies), None),
        "exploited": sorted(fact.cve for fact in cves if fact.exploited_since),
        "score": package.threat.score,
        "advice": None
        if package.targets
        else next((a.advice for a in advisories if a.advice), None),
    }
