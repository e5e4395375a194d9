"""Answers whether a CVE, an advisory or a package affects this machine, by the last scan.

The findings say what is affected, and the inventory what is checked. Nothing is judged here.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import StrEnum
from typing import NamedTuple

from tray.i18n.problem import Problem
from tray.machine import mentions
from tray.machine.accepting import spelt
from tray.machine.packages import AffectedPackage, PackageSection, assess, summed_up
from tray.machine.summaries import cached_packages, context_of
from tray.model.findings import Finding
from tray.model.inventory import Coverage, InventoryEntry, InventoryStatus
from tray.profile.profile import Profile
from tray.systems.browsers.names import may_share_flaws, program_of
from tray.systems.detection import PackageManagers
from tray.systems.interface import STILL_OPEN, NamedPackage


class WhyState(StrEnum):
    """The possible answers of `why`. The values appear in JSON.

    The overall answer is the first member that fits any of the packages.
    """

    AFFECTED = "affected"
    UNFIXED = "unfixed"
    ACCEPTED = "accepted"
    UNKNOWN = "unknown"
    FIXED = "fixed"
    NOT_INSTALLED = "not-installed"


class PackageStance(NamedTuple):
    """The answer of `why` for one package.

    `affected` is set if the package has findings about the name that was asked for, and `doubts` if
    its stance is unknown.
    """

    stance: WhyState
    manager: str
    name: str
    source: str
    installed: str | None = None
    fixed: str | None = None
    title: str = ""
    affected: AffectedPackage | None = None
    doubts: Sequence[Problem] = ()


class WhyAnswer(NamedTuple):
    """The whole answer of `why` about one name, with a stance for each package concerned.

    `doubts` say why the stance is unknown, unless the data simply does not have the name.
    """

    name: str
    packages: Sequence[PackageStance]
    doubts: Sequence[Problem] = ()

    @property
    def stance(self) -> WhyState:
        found = {each.stance for each in self.packages}
        found |= {WhyState.UNKNOWN} if self.doubts else set()
        return next((each for each in WhyState if each in found), WhyState.UNKNOWN)


_STANCES = {
    PackageSection.OPEN: WhyState.AFFECTED,
    PackageSection.ACCEPTED: WhyState.ACCEPTED,
    PackageSection.UNFIXED: WhyState.UNFIXED,
}
# The publishers that name a package in their advisories, each with the versions that fix it.
_Mentioned = dict[str, set[str | None]]


def answer_about(profile: Profile, coverage: Coverage, name: str) -> WhyAnswer:
    """Returns where this machine stands on the CVE, advisory or package called `name`.

    `coverage` must be the current one, with all of its doubts.
    """
    name, entries = spelt(name), profile.store.inventories.entries()
    if named := [each for each in entries if _goes_by(each, name)]:
        stances = _about_packages(profile, coverage, named, name)
    else:
        stances = _about_flaw(profile, coverage, entries, name)
    # What is not installed matters only if nothing is.
    stances = [each for each in stances if each.installed is not None] or stances
    stances.sort(key=lambda each: (list(WhyState).index(each.stance), each.name))
    doubts = [*coverage.doubts_about_unseen(), *(d for each in stances for d in each.doubts)]
    if not stances:  # the data may lack the name because it is old
        doubts += [each.problem for each in coverage.doubts]
    if not (doubts or coverage.tallies):
        doubts.append(Problem("advisories-off"))
    return WhyAnswer(name, stances, list(dict.fromkeys(doubts)))


def _goes_by(entry: InventoryEntry, name: str) -> bool:
    program = program_of(entry.name)
    names = [entry.name, entry.source, program]
    names += (program.replace("-", " "), program.rpartition("-")[2]) * entry.is_browser
    return name.casefold() in map(str.casefold, names)


def _about_packages(
    profile: Profile, coverage: Coverage, entries: Sequence[InventoryEntry], name: str
) -> list[PackageStance]:
    store, own = profile.store.findings, {(each.manager, each.name) for each in entries}
    sources = store.sources_of(each.name for each in entries)
    findings = [f for f in store.of_sources(sources) if (f.manager, f.package) in own]
    stances = _from_findings(profile, [*findings, *store.named(name)])
    return stances + [_stance_of(each, coverage) for each in _others(entries, stances)]


def _about_flaw(
    profile: Profile, coverage: Coverage, entries: Sequence[InventoryEntry], name: str
) -> list[PackageStance]:
    """Returns the stance of each package that a CVE or an advisory concerns.

    It also answers for the name of a package that is not installed.
    """
    store, index = profile.store, profile.store.inventories.mentions()
    ids = [each for each in store.findings.advisory_ids() if mentions.is_same_id(name, each)]
    findings = [
        *store.findings.named(name),
        *(f for i in ids for f in store.findings.of_advisory(i)),
    ]
    stances = _from_findings(profile, findings)
    subjects = [*mentions.subjects_of(index, name)] or [*mentions.subjects_named(index, name)]
    concerned = _concerned(entries, subjects or _fixed_earlier(profile, entries, name))
    behind = {(each.manager, each.name) for each in cached_packages(store) if each.hides_flaws}
    highest = PackageManagers(profile.settings.system_root).highest
    for entry in _others(concerned, stances):
        stance, title = _stance_of(entry, coverage), entry.title or entry.name
        versions = concerned[entry].get(entry.publisher, {STILL_OPEN})
        if (entry.manager, entry.name) in behind:
            stance = _unknown(stance, Problem("may-share-flaw", package=title))
        elif stance.stance is WhyState.FIXED and STILL_OPEN in versions:
            stance = _unknown(stance, Problem("flaw-not-named", package=title))
        fixed = highest(entry.manager, versions - {STILL_OPEN})
        stances.append(stance._replace(fixed=fixed))
    return [*stances, *_not_installed(subjects, coverage)]


def _from_findings(profile: Profile, findings: Iterable[Finding]) -> list[PackageStance]:
    named, stances = set(findings), []
    # Whether a finding is accepted depends on the others of its package.
    around = list(profile.store.findings.of_sources({each.source for each in named}))
    known = context_of(profile, around)
    for whole, members in assess(around, known):
        if own := [each for each in members if each in named]:
            package = summed_up(own, whole.section, known)._replace(decision=whole.decision)
            names = package.manager, package.name, package.source
            versions = package.installed, package.fixed
            stances.append(
                PackageStance(_STANCES[package.section], *names, *versions, package.title, package)
            )
    return stances


def _others(
    entries: Iterable[InventoryEntry], stances: Iterable[PackageStance]
) -> list[InventoryEntry]:
    """Returns each of the entries once, but for the builds that have findings."""
    listed = {(each.manager, each.name, each.installed) for each in stances}
    distinct = {(each.manager, each.name, each.version): each for each in entries}
    return [entry for key, entry in distinct.items() if key not in listed]


def _stance_of(entry: InventoryEntry, coverage: Coverage) -> PackageStance:
    """Returns the stance of a package with no finding: fixed if it is checked, or else unknown."""
    names = entry.manager, entry.name, entry.source
    stance = PackageStance(WhyState.FIXED, *names, entry.version, title=entry.title)
    status = coverage.status_of(entry)
    if status is InventoryStatus.NOT_COVERED:
        return _unknown(stance, Problem("not-covered", package=entry.title or entry.name))
    return (
        stance
        if status is InventoryStatus.CHECKED
        else _unknown(stance, *coverage.causes_of(entry))
    )


def _unknown(stance: PackageStance, *doubts: Problem) -> PackageStance:
    return stance._replace(stance=WhyState.UNKNOWN, doubts=(*doubts, *stance.doubts))


def _concerned(
    entries: Iterable[InventoryEntry], subjects: Iterable[tuple[str, NamedPackage]]
) -> dict[InventoryEntry, _Mentioned]:
    """Returns the packages that the subjects name, and other builds of the same programs."""
    by_name, concerned = defaultdict(list), dict[InventoryEntry, _Mentioned]()
    for publisher, subject in subjects:
        by_name[subject.name].append((publisher, subject))
    programs = set(map(program_of, by_name))
    for entry in (each for each in entries if not each.is_placeholder):
        program = program_of(entry.name)
        found = by_name[entry.name] + [p for p in by_name[entry.source] if p[1].is_source]
        found += by_name[program] if entry.is_browser else ()
        for publisher, subject in found:
            concerned.setdefault(entry, {}).setdefault(publisher, set()).add(subject.fixed)
        is_related = entry.is_browser and any(may_share_flaws(entry.name, p) for p in programs)
        if is_related or program in programs:
            concerned.setdefault(entry, {})
    return concerned


def _fixed_earlier(
    profile: Profile, entries: Iterable[InventoryEntry], name: str
) -> list[tuple[str, NamedPackage]]:
    """Returns the installed packages in which, by the history of fixes, this CVE was fixed.

    The history keeps the CVEs that the data has since dropped, as Fedora's data does.
    """
    fixes = profile.store.history.newest_first(name)
    new = {(fix.manager, fix.package): fix.new for fix in fixes if fix.new and name in fix.cves}
    highest = PackageManagers(profile.settings.system_root).highest
    return [
        (entry.publisher, NamedPackage(entry.name, fixed))
        for entry in entries
        if (fixed := new.get((entry.manager, entry.name)))
        if highest(entry.manager, (entry.version, fixed)) == entry.version
    ]


def _not_installed(
    subjects: Iterable[tuple[str, NamedPackage]], coverage: Coverage
) -> Iterator[PackageStance]:
    """Yields a not-installed stance for each package that the subjects name.

    The stance is unknown if the publisher's data is in doubt, since old data may not yet name
    another package that has the flaw too.
    """
    for name, publisher in {subject.name: publisher for publisher, subject in subjects}.items():
        stance = PackageStance(WhyState.NOT_INSTALLED, "", name, name)
        doubts = [each.problem for each in coverage.doubts if each.publisher == publisher]
        yield _unknown(stance, *doubts) if doubts else stance
