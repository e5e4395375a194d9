"""This machine's packages as the front ends list them: by source package, the worst first."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from tray.check.standing import UNKNOWN, MachineStatus, standing_of
from tray.i18n.problem import Problem
from tray.machine.accepting import acceptance_of, all_evidence, all_unjudged, all_waiting
from tray.machine.packages import (
    AffectedPackage,
    Assessed,
    AssessmentContext,
    Decision,
    Section,
    Threat,
    assess,
    threat_of,
    worst_first,
)
from tray.machine.summaries import cached_packages, context_of
from tray.model.findings import Acceptance, Advisory, CveFact, Finding, Obstacle
from tray.model.notices import Severity
from tray.profile.profile import Profile
from tray.systems.host import Host

NOT_JUDGED = Threat(Severity.INFO, rank=-1)
_MOST_WORDS = 8


class SourcePackage(NamedTuple):
    """The `binaries` are worst first. A package that can't be judged is listed, but not counted."""

    name: str
    binaries: tuple[AffectedPackage, ...]

    @property
    def threat(self) -> Threat:
        return self.binaries[0].threat

    @property
    def obstacles(self) -> list[Obstacle]:
        return [o for o in Obstacle if any(o in binary.obstacles for binary in self.binaries)]


@dataclass(frozen=True)
class Machine:
    status: MachineStatus = UNKNOWN
    sections: Mapping[Section, Sequence[SourcePackage]] = field(default_factory=dict)
    root: Path = Path("/")

    def sources(self, section: Section) -> Sequence[SourcePackage]:
        return self.sections.get(section, ())

    def packages(self, section: Section) -> list[AffectedPackage]:
        return [binary for source in self.sources(section) for binary in source.binaries]

    def command_for(self, packages: Iterable[AffectedPackage]) -> str | None:
        return Host(self.root).fix_command(_targets(packages))

    def usual_command(self) -> str | None:
        return Host(self.root).usual_command(_targets(self.packages(Section.OPEN)))


class AdvisoryGroup(NamedTuple):
    """One advisory, or with None the flaws that have none. The `cves` are worst first."""

    advisory: Advisory | None
    threat: Threat
    cves: list[CveFact]
    findings: list[Finding]


class Details(NamedTuple):
    """`acceptances` may no longer cover the packages."""

    groups: Sequence[AdvisoryGroup] = ()
    unjudged: Sequence[Problem] = ()
    acceptances: Sequence[Acceptance] = ()


class FindingsByPackage(NamedTuple):
    """The findings of each package that a `Machine` lists."""

    findings: Mapping[tuple[str, str, Section], list[Finding]]
    known: AssessmentContext

    def of(self, *packages: AffectedPackage) -> list[Finding]:
        keys = ((each.name, each.installed, each.section) for each in packages)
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

    def cves(self, findings: Iterable[Finding]) -> list[CveFact]:
        names = {each.cve for each in findings if each.cve.startswith("CVE-")}
        facts = (self.known.facts.get(name) or CveFact(name) for name in names)
        return sorted(facts, key=_weight, reverse=True)


def machine_of(profile: Profile, problem: Problem | None = None) -> Machine:
    """Reads no finding, and so is quick however many there are."""
    return _machine(profile, cached_packages(profile.store), problem)


def machine_in_full(
    profile: Profile, problem: Problem | None = None
) -> tuple[Machine, FindingsByPackage]:
    findings = list(profile.store.findings.all())
    known = context_of(profile, findings)
    assessed = list(assess(findings, known))
    machine = _machine(profile, (each.package for each in assessed), problem)
    return machine, _dossier(assessed, known)


def details_of(profile: Profile, packages: Sequence[AffectedPackage]) -> Details:
    findings = list(profile.store.findings.of_sources({each.source for each in packages}))
    known = context_of(profile, findings)
    names = {name for each in packages for name in (each.name, each.source)}
    groups = _dossier(assess(findings, known), known).groups(*packages)
    names |= {fact.cve for group in groups for fact in group.cves}
    remarks = (each for evidence in all_evidence(profile) for each in evidence.remarks)
    return Details(
        groups,
        list(
            {
                each.problem: 0
                for each in (*all_unjudged(profile), *remarks)
                if each.package in names
            }
        ),
        [each for each in known.acceptances if each.name in names],
    )


def sources_matching(profile: Profile, search: str) -> set[str]:
    """Those that have each of its words somewhere. There must be a word."""
    unjudged = all_unjudged(profile)
    return set.intersection(
        *(
            profile.store.findings.sources_with(word)
            | {each.source for each in unjudged if word in f"{each.source} {each.package}"}
            for word in search.lower().split()[:_MOST_WORDS]
        )
    )


def _machine(
    profile: Profile, packages: Iterable[AffectedPackage], problem: Problem | None
) -> Machine:
    sections = {section: defaultdict[str, list[AffectedPackage]](list) for section in Section}
    for package in worst_first((*packages, *_unjudged(profile))):
        sections[package.section][package.source].append(package)
    return Machine(
        standing_of(profile).despite(problem),
        {
            section: [SourcePackage(name, tuple(binaries)) for name, binaries in sources.items()]
            for section, sources in sections.items()
        },
        profile.settings.system_root,
    )


def _unjudged(profile: Profile) -> Iterator[AffectedPackage]:
    acceptances = profile.store.acceptances.all()
    for each in all_unjudged(profile):
        package = AffectedPackage(each.package, "", each.source, Section.OPEN, NOT_JUDGED, 0)
        if found := acceptance_of(profile, each, acceptances):
            package = package._replace(section=Section.ACCEPTED, decision=Decision.of(found))
        yield package
    for upgrade in (each for each in all_waiting(profile) if not each.has_finding):
        if found := acceptance_of(profile, upgrade, acceptances):
            name, source, section = upgrade.package, upgrade.source, Section.ACCEPTED
            yield AffectedPackage(
                name, "", source, section, NOT_JUDGED, 0, decision=Decision.of(found)
            )


def _dossier(assessed: Iterable[Assessed], known: AssessmentContext) -> FindingsByPackage:
    return FindingsByPackage(
        {(p.name, p.installed, p.section): found for p, found in assessed}, known
    )


def _targets(packages: Iterable[AffectedPackage]) -> list[str]:
    return sorted({target for package in packages for target in package.targets})


def _weight(fact: CveFact) -> tuple[bool, float, str, int, str]:
    return bool(fact.exploited_since), fact.score or 0, fact.cve[:8], len(fact.cve), fact.cve
