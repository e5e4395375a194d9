"""This machine's packages as the front ends list them: by source package, the worst first."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from tray.base.text import one_line
from tray.i18n.problem import Problem
from tray.machine.accepting import package_doubts
from tray.machine.packages import (
    NOT_JUDGED,
    AcceptanceSummary,
    AffectedPackage,
    AssessedPackage,
    AssessmentContext,
    PackageSection,
    SourcePackage,
    ThreatRank,
    assess,
    threat_of,
    worst_first,
)
from tray.machine.status import MachineStatus
from tray.machine.summaries import cached_packages, context_of, unless_late
from tray.machine.verdict import Verdict
from tray.model.findings import Acceptance, Advisory, CveFact, Finding
from tray.model.inventory import InventoryStatus, PackageDoubt, UncheckedPackage, WaitingUpgrade
from tray.profile.profile import Profile

_MOST_WORDS = 8


class AdvisoryGroup(NamedTuple):
    """The findings that share one advisory or, if `advisory` is None, those that have none.

    The `cves` are worst first.
    """

    advisory: Advisory | None
    threat: ThreatRank
    cves: list[CveFact]
    findings: list[Finding]


class PackageDetails(NamedTuple):
    """All that is known of some packages. The `acceptances` may no longer cover them."""

    groups: Sequence[AdvisoryGroup] = ()
    remarks: Sequence[Problem] = ()
    acceptances: Sequence[Acceptance] = ()


class FindingsByPackage(NamedTuple):
    """The findings of each package that is listed."""

    findings: Mapping[tuple[str, str, str, PackageSection], list[Finding]]
    known: AssessmentContext

    def of(self, *packages: AffectedPackage) -> list[Finding]:
        keys = ((each.manager, each.name, each.installed, each.section) for each in packages)
        return [finding for key in keys for finding in self.findings.get(key, ())]

    def groups(self, *packages: AffectedPackage) -> list[AdvisoryGroup]:
        grouped = defaultdict[tuple[str, str], list[Finding]](list)
        for finding in self.of(*packages):
            grouped[finding.feed, finding.advisory].append(finding)
        groups = (
            AdvisoryGroup(self.known.advisories.get(key), threat_of(f, self.known), self.cves(f), f)
            for key, f in sorted(grouped.items(), reverse=True)
        )
        return sorted(groups, key=lambda group: group.threat.weight, reverse=True)

    def cves(self, findings: Collection[Finding]) -> list[CveFact]:
        names = {each.cve for each in findings if each.cve.startswith("CVE-")}
        real = {each.cve for each in findings if not each.is_kernel_tool}
        facts = ((name in real and self.known.facts.get(name)) or CveFact(name) for name in names)
        return sorted(facts, key=_weight, reverse=True)


def with_packages(
    profile: Profile, status: MachineStatus, packages: Iterable[AffectedPackage] | None = None
) -> MachineStatus:
    """Returns the status with its `sections` filled in.

    By default it uses the stored summaries and reads no finding, and so is always quick.
    """
    packages = cached_packages(profile.store) if packages is None else packages
    listed = [unless_late(each, status.now) for each in packages]
    names = {(each.manager, each.name, each.section) for each in listed}
    listed += [
        row for row in _doubt_rows(status) if (row.manager, row.name, row.section) not in names
    ]
    groups = defaultdict[tuple[PackageSection, str, str], list[AffectedPackage]](list)
    for package in worst_first(listed):
        groups[package.section, package.manager, package.source].append(package)
    sections = {section: list[SourcePackage]() for section in PackageSection}
    for (section, _manager, name), binaries in groups.items():
        sections[section].append(SourcePackage(name, tuple(binaries)))
    return replace(status, sections=sections)


def with_not_covered(profile: Profile, status: MachineStatus) -> MachineStatus:
    """Returns the status with the packages that no publisher covers, sorted by their origin."""
    if not status.coverage.counts().not_covered:
        return status
    entries = profile.store.inventories.entries()
    found = [
        each for each in entries if status.coverage.status_of(each) is InventoryStatus.NOT_COVERED
    ]
    return replace(status, not_covered=sorted(found, key=lambda e: (e.manager, e.origin, e.name)))


def with_findings(
    profile: Profile, status: MachineStatus
) -> tuple[MachineStatus, FindingsByPackage]:
    findings = list(profile.store.findings.all())
    known = context_of(profile, findings)
    assessed = list(assess(findings, known))
    status = with_packages(profile, status, (each.package for each in assessed))
    return with_not_covered(profile, status), _by_package(assessed, known)


def with_only_exploited(status: MachineStatus) -> MachineStatus:
    """Returns the status narrowed to the packages that have exploited flaws.

    An all-clear needs a recent catalog of exploited flaws, and the name of every open flaw.
    """
    sections = {name: _exploited(sources) for name, sources in status.sections.items()}
    catalog, doubts = status.catalog, status.verdict.doubts
    if not catalog.dated or catalog.is_old:
        doubts += catalog.problems or (Problem("catalog-off"),)
    behind = [
        s for s in status.sources(PackageSection.OPEN) if any(b.hides_flaws for b in s.binaries)
    ]
    if behind:
        doubts += (Problem("flaws-unnamed", names=one_line(", ".join(s.title for s in behind))),)
    return replace(
        status, verdict=Verdict(bool(sections[PackageSection.OPEN]), doubts), sections=sections
    )


def _exploited(sources: Iterable[SourcePackage]) -> list[SourcePackage]:
    return [
        SourcePackage(name, exploited)
        for name, binaries in sources
        if (exploited := tuple(each for each in binaries if each.threat.exploited_since))
    ]


def details_of(profile: Profile, packages: Sequence[AffectedPackage]) -> PackageDetails:
    findings = list(profile.store.findings.of_sources({each.source for each in packages}))
    known = context_of(profile, findings)
    groups = _by_package(assess(findings, known), known).groups(*packages)
    names = {(each.manager, name) for each in packages for name in (each.name, each.source)}
    names |= {("", name) for name in SourcePackage("", tuple(packages)).blankets}
    names |= {("", fact.cve) for group in groups for fact in group.cves}
    unchecked = (each for each in package_doubts(profile) if isinstance(each, UncheckedPackage))
    problems = [each.problem for each in unchecked if (each.manager, each.package) in names]
    entries = profile.store.inventories.entries()
    problems += [e.remark for e in entries if e.remark and (e.manager, e.name) in names]
    acceptances = [each for each in known.acceptances if (each.manager, each.name) in names]
    return PackageDetails(groups, list(dict.fromkeys(problems)), acceptances)


def sources_matching(profile: Profile, search: str) -> set[str]:
    """Returns the source packages that match each word of `search`, which must not be empty."""
    doubts = package_doubts(profile)
    return set.intersection(
        *(
            profile.store.findings.sources_with(word)
            | {each.source for each in doubts if word in _names_of(each).lower()}
            for word in search.lower().split()[:_MOST_WORDS]
        )
    )


def _names_of(doubt: PackageDoubt) -> str:
    title = doubt.title if isinstance(doubt, UncheckedPackage) else ""
    return f"{doubt.source} {doubt.package} {title}"


def _doubt_rows(status: MachineStatus) -> Iterator[AffectedPackage]:
    """Yields a row for each package that can't be checked, and each accepted waiting upgrade.

    A waiting upgrade has a row only once it is accepted, so that the user can take that back.
    """
    for doubt in status.coverage.package_doubts:
        row = AffectedPackage(
            doubt.manager, doubt.package, "", doubt.source, PackageSection.OPEN, NOT_JUDGED, 0
        )
        row = (
            row._replace(title=doubt.title, has_ended=doubt.has_ended)
            if isinstance(doubt, UncheckedPackage)
            else row
        )
        if not (acceptance := status.accepted.get(doubt)):
            yield from [row] if isinstance(doubt, UncheckedPackage) else ()
        elif not (isinstance(doubt, WaitingUpgrade) and doubt.has_finding):
            yield row._replace(
                section=PackageSection.ACCEPTED, decision=AcceptanceSummary.of(acceptance)
            )


def _by_package(assessed: Iterable[AssessedPackage], known: AssessmentContext) -> FindingsByPackage:
    findings = {(p.manager, p.name, p.installed, p.section): found for p, found in assessed}
    return FindingsByPackage(findings, known)


def _weight(fact: CveFact) -> tuple[bool, float, str, int, str]:
    return bool(fact.exploited_since), fact.score or 0, fact.cve[:8], len(fact.cve), fact.cve
