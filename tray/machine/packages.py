"""Sums the findings up for each installed package: how bad, why, and what is in the way. Pure."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import StrEnum
from typing import NamedTuple

from tray.machine.changes import Highest
from tray.model.findings import (
    Acceptance,
    AcceptedFlaw,
    Advisory,
    AutomaticInstall,
    CveFact,
    Finding,
    Obstacle,
    PackageFact,
    PackageKey,
)
from tray.model.notices import Severity
from tray.model.plans import Cure
from tray.systems.detection import OBSTACLES

_NEVER = datetime.min.replace(tzinfo=UTC)


# The names that accept every fix with a certain obstacle, unless its flaw is exploited.
BLANKETS = {words.accept_as: obstacle for obstacle, words in OBSTACLES.items() if words.accept_as}


class PackageSection(StrEnum):
    """The part of the list that an affected package appears in."""

    OPEN = "open"
    ACCEPTED = "accepted"
    UNFIXED = "unfixed"  # flaws with neither a fix nor an advisory


class ThreatRank(NamedTuple):
    """How dangerous a set of flaws is, going by the worst of them.

    `newest` is the date of the latest advisory, and `year` is the year of the latest CVE.
    """

    severity: Severity
    rank: int
    rating: str = ""
    exploited_since: datetime | None = None
    score: float | None = None
    vector: str = ""
    is_remote: bool = False
    newest: datetime | None = None
    year: int = 0

    @property
    def weight(self) -> tuple[bool, Severity, int, float, int, datetime]:
        """The sort key: exploited counts most, then the rating, the score and the newest date."""
        year = self.newest.year if self.newest else self.year
        is_exploited = bool(self.exploited_since)
        return is_exploited, self.severity, self.rank, self.score or 0, year, self.newest or _NEVER


HARMLESS = ThreatRank(Severity.INFO, rank=-1)  # of a package that only shares the kernel's source
NOT_JUDGED = ThreatRank(Severity.INFO, rank=-2)


class AcceptanceSummary(NamedTuple):
    """The name, reason and end of an acceptance, without the list of what it covers."""

    name: str
    manager: str
    reason: str
    until: datetime | None

    @classmethod
    def of(cls, acceptance: Acceptance) -> "AcceptanceSummary":
        return cls(acceptance.name, acceptance.manager, acceptance.reason, acceptance.until)


class AffectedPackage(NamedTuple):
    """The summary of one installed package's findings in one section.

    `fixed` is the lowest version with every fix there is, and `targets` go in the upgrade command.
    `title`, `description`, `automatic`, `has_notifier` and `since` are as in a PackageFact.
    """

    manager: str
    name: str
    installed: str
    source: str
    section: PackageSection
    threat: ThreatRank
    flaws: int
    fixed: str | None = None
    targets: tuple[str, ...] = ()
    obstacles: tuple[Obstacle, ...] = ()
    has_unfixed_flaw: bool = False
    decision: AcceptanceSummary | None = None
    remedies: tuple[Cure, ...] = ()
    title: str = ""
    description: str = ""
    automatic: AutomaticInstall | None = None
    since: datetime | None = None
    has_fix: bool = False
    is_kernel_tool: bool = False
    has_ended: bool = False  # as for an UncheckedPackage
    hides_flaws: bool = False  # as for any of its findings
    has_notifier: bool = False
    is_late: bool = False  # the updater should have installed its fix by now

    @property
    def only_needs_restart(self) -> bool:
        return self.obstacles == (Obstacle.NEEDS_RESTART,) and not self.targets

    @property
    def stands_alone(self) -> bool:
        """Whether its update runs only when the user names it."""
        return any(remedy.stands_alone for remedy in self.remedies)

    @property
    def is_upgradable(self) -> bool:
        """Whether updating everything has a step for this package, perhaps after a question."""
        return bool(self.targets or self.remedies) and not self.stands_alone


class SourcePackage(NamedTuple):
    """The affected binary packages that are built from one source package, the worst first.

    A package that can't be checked is listed, but not counted.
    """

    name: str
    binaries: tuple[AffectedPackage, ...]

    @property
    def manager(self) -> str:
        return self.binaries[0].manager

    @property
    def remedies(self) -> list[str]:
        """Returns the commands that remove its obstacles."""
        return list(dict.fromkeys(r.command for each in self.binaries for r in each.remedies))

    @property
    def title(self) -> str:
        """The name that the user knows."""
        return self.binaries[0].title or self.name

    @property
    def description(self) -> str:
        own = (each for each in self.binaries if each.name == self.name)
        return next(own, self.binaries[0]).description

    @property
    def automatic(self) -> AutomaticInstall | None:
        answers = [each.automatic for each in self.binaries if each.has_fix]
        return answers[0] if answers and all(answers) else None

    @property
    def only_needs_restart(self) -> bool:
        return all(each.only_needs_restart for each in self.binaries)

    @property
    def blankets(self) -> list[str]:
        """The names under which its fixes can be accepted together with others."""
        return [name for name, obstacle in BLANKETS.items() if obstacle in self.obstacles]

    @property
    def threat(self) -> ThreatRank:
        return self.binaries[0].threat

    @property
    def obstacles(self) -> list[Obstacle]:
        return [o for o in Obstacle if any(o in binary.obstacles for binary in self.binaries)]


class AssessedPackage(NamedTuple):
    """An affected package, with the findings that it sums up."""

    package: AffectedPackage
    findings: list[Finding]


@dataclass(frozen=True)
class AssessmentContext:
    """The advisories (by feed and id), CVE facts and acceptances needed to assess findings.

    `stalled` are the package managers whose updater is on, and can't be relied on.
    """

    advisories: Mapping[tuple[str, str], Advisory]
    facts: Mapping[str, CveFact]
    exploited: frozenset[str]
    acceptances: Sequence[Acceptance]
    highest: Highest
    stalled: Container[str] = ()
    packages: Mapping[PackageKey, PackageFact] = field(default_factory=dict)

    def covered(self, finding: Finding) -> AcceptedFlaw:
        is_exploited = finding.is_among(self.exploited)
        return AcceptedFlaw(
            finding.manager, finding.source, finding.flaw, finding.has_fix, is_exploited
        )


def merged(facts: Iterable[CveFact]) -> dict[str, CveFact]:
    """Returns one fact for each CVE, which combines what all the feeds know of it."""
    found: dict[str, CveFact] = {}
    for fact in facts:
        if known := found.get(fact.cve):
            fact = CveFact._make(ours or theirs for ours, theirs in zip(known, fact, strict=True))
        found[fact.cve] = fact
    return found


def assess(findings: Iterable[Finding], known: AssessmentContext) -> Iterator[AssessedPackage]:
    """Yields a summary of each package, once for each section in which it has findings."""
    packages = defaultdict[tuple[str, str, str], list[Finding]](list)
    for finding in findings:
        packages[finding.manager, finding.package, finding.installed].append(finding)
    for of_package in packages.values():
        has_unfixed_flaw = not all(each.has_fix for each in of_package)
        for section, decision, members in _sections(of_package, known):
            package = summed_up(members, section, known)
            yield AssessedPackage(
                package._replace(has_unfixed_flaw=has_unfixed_flaw, decision=decision), members
            )


def summed_up(
    findings: Sequence[Finding], section: PackageSection, known: AssessmentContext
) -> AffectedPackage:
    first, obstacles = findings[0], {each.obstacle for each in findings}
    if not any(each.has_fix for each in findings) and Obstacle.OBSOLETE not in obstacles:
        obstacles = {Obstacle.NO_FIX}
    fact = known.packages.get(first.package_key) or PackageFact(*first.package_key)
    has_fix = any(each.has_fix for each in findings)
    return AffectedPackage(
        first.manager,
        first.package,
        first.installed,
        first.source,
        section,
        threat_of(findings, known),
        flaws=len({each.flaw for each in findings}),
        fixed=known.highest(first.manager, {each.fixed for each in findings}),
        targets=tuple(sorted({each.target for each in findings if each.target})),
        obstacles=tuple(each for each in Obstacle if each in obstacles),
        has_unfixed_flaw=not all(each.has_fix for each in findings),
        remedies=tuple(sorted({each.remedy for each in findings if each.remedy})),
        title=fact.title,
        description=fact.description,
        automatic=fact.automatic if has_fix and first.manager not in known.stalled else None,
        since=fact.since,
        has_notifier=fact.has_notifier,
        has_fix=has_fix,
        is_kernel_tool=first.is_kernel_tool,
        hides_flaws=any(each.hides_flaws for each in findings),
    )


def threat_of(findings: Sequence[Finding], known: AssessmentContext) -> ThreatRank:
    if not (findings := [each for each in findings if not each.is_kernel_tool]):
        return HARMLESS
    kinds = {(each.rating, each.obstacle): each for each in findings}.values()
    worst = max(kinds, key=lambda each: (each.severity, each.rank, each.known_rating))
    cves = {each.cve for each in findings}
    facts = [known.facts[cve] for cve in cves if cve in known.facts]
    since = max(filter(None, (fact.exploited_since for fact in facts)), default=None)
    top = max(facts, key=lambda fact: (fact.score or 0, fact.is_remote), default=CveFact(""))
    advisories = map(known.advisories.get, {(each.feed, each.advisory) for each in findings})
    year = max((cve[4:8] for cve in cves if cve.startswith("CVE-")), default="0")
    return ThreatRank(
        Severity.CRITICAL if since else worst.severity,
        worst.rank,
        worst.known_rating,
        since,
        top.score,
        top.vector,
        top.is_remote,
        max((each.published for each in advisories if each and each.published), default=None),
        int(year),
    )


def worst_first(packages: Iterable[AffectedPackage]) -> list[AffectedPackage]:
    by_name = sorted(
        packages, key=lambda package: (package.source, package.name, package.installed)
    )
    return sorted(by_name, key=lambda package: (package.threat.weight, package.flaws), reverse=True)


def _sections(
    findings: list[Finding], known: AssessmentContext
) -> Iterator[tuple[PackageSection, AcceptanceSummary | None, list[Finding]]]:
    """Divides one package's findings among the open, accepted and unfixed sections.

    An accepted CVE moves to the accepted section by itself. An accepted package moves as a whole,
    or not at all.
    """
    first, accepted, decisions = findings[0], list[Finding](), list[Acceptance]()
    for acceptance in known.acceptances:
        if own := [each for each in findings if _leaves_by_itself(each, acceptance, known)]:
            leaving = set(own)
            findings = [each for each in findings if each not in leaving]
            accepted, decisions = accepted + own, [*decisions, acceptance]
    told = [each for each in findings if each.notice_id(known.exploited)]
    unfixed = [each for each in findings if not each.notice_id(known.exploited)]
    for acceptance in (a for a in known.acceptances if a.name in (first.package, first.source)):
        if (whole := told or unfixed) and all(_covers(acceptance, each, known) for each in whole):
            accepted, decisions = accepted + whole, [acceptance, *decisions]
            told, unfixed = [], unfixed if told else []
            break
    if told:
        yield PackageSection.OPEN, None, told
    if accepted:
        yield PackageSection.ACCEPTED, AcceptanceSummary.of(decisions[0]), accepted
    if unfixed:
        yield PackageSection.UNFIXED, None, unfixed


def _leaves_by_itself(finding: Finding, acceptance: Acceptance, known: AssessmentContext) -> bool:
    if obstacle := BLANKETS.get(acceptance.name):
        return finding.obstacle is obstacle and not finding.is_among(known.exploited)
    return finding.cve == acceptance.name and _covers(acceptance, finding, known)


def _covers(acceptance: Acceptance, finding: Finding, known: AssessmentContext) -> bool:
    """Whether the acceptance covers this finding.

    It does not cover a flaw that has since got a fix, or come to be exploited.
    """
    now = known.covered(finding)
    return any(
        now._replace(has_fix=had_fix, is_exploited=was_exploited) in acceptance.covered
        for had_fix in {now.has_fix, True}
        for was_exploited in {now.is_exploited, True}
    )
