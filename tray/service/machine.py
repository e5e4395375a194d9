"""This machine as the front ends show it: the verdict, what that rests on, and the packages."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime

from tray.check.judging import is_judged
from tray.check.schedule import expiry_problem
from tray.errors import UnreadableError
from tray.findings import Advisory, Finding, Obstacle
from tray.labels import at_time, english_label
from tray.language import N_, _, day, ngettext, number
from tray.machine.present import Watch
from tray.machine.verdict import Basis, State, Verdict, data_from, verdict
from tray.model import Severity, Twinning
from tray.problem import Problem
from tray.profile.profile import Profile
from tray.systems import host


@dataclass(frozen=True)
class Standing:
    """The verdict, with what it rests on. `affected` counts packages."""

    verdict: Verdict
    is_watched: bool = False
    affected: int = 0
    system: str = ""
    packages_read: int | None = None
    data_from: datetime | None = None

    def despite(self, problem: Problem | None) -> "Standing":
        """For a problem that has kept the store from being brought up to date."""
        doubts = (problem, *self.verdict.doubts) if problem else ()
        return replace(self, verdict=Verdict(bool(self.affected), doubts)) if doubts else self


UNKNOWN = Standing(Verdict(False, (Problem("advisories-unread"),)))


@dataclass(frozen=True)
class AffectedPackage:
    """`fixed` is the lowest version with every fix that there is. `advisories` are worst first."""

    name: str
    installed: str
    fixed: str | None
    severity: Severity
    advisories: tuple[Advisory, ...]
    cves: tuple[str, ...]
    obstacles: tuple[Obstacle, ...]
    has_unfixed_flaw: bool


@dataclass(frozen=True)
class Machine:
    """`packages` are worst first."""

    standing: Standing
    packages: tuple[AffectedPackage, ...] = ()
    fix: str | None = None


def standing_of(profile: Profile, affected: int) -> Standing:
    now, bases, problems = profile.clock(), [], []
    watched = [(feed, state) for feed, state in profile.states() if feed.kind.lists_advisories]
    for feed, state in watched:
        try:
            present = Watch.of(profile, feed.kind).present()
            local = state.local
            bases.append(Basis(present, local.evidence, state.schedule.problem, local.scan_problem))
        except UnreadableError as error:
            problems.append(error.problem)
    offer = None if bases else host.offer(profile.settings.system_root)
    if offer and offer.unsupported and not problems:
        problems.append(offer.unsupported)
    first, doubts = next(iter(bases), None), _overlay_doubts(profile) if bases else []
    return Standing(
        verdict(bool(affected), bases, problems + doubts, now),
        bool(watched),
        affected,
        offer.system if offer else bases[0].present.release.name,
        first.evidence.packages_read if first and first.evidence else None,
        data_from(first, now) if first else None,
    )


def _overlay_doubts(profile: Profile) -> list[Problem]:
    """A Bentoo feed holds the advisories for the overlay's packages."""
    if not host.has_portage(profile.settings.system_root):
        return []
    doubts = [] if is_judged(profile) else [Problem("scan-pending")]
    for feed, state in profile.states():
        if feed.enabled and state.content.twinning is Twinning.LEADS:
            expired = expiry_problem(state.content.expires, profile.clock())
            doubts += [
                each.about(feed.name) for each in (expired, state.local.scan_problem) if each
            ]
    return doubts


def machine_of(profile: Profile, problem: Problem | None = None) -> Machine:
    systems, stored = host.Host(profile.settings.system_root), profile.store.findings
    hits: dict[str, list[Finding]] = defaultdict(list)
    for finding in stored.all():
        hits[finding.package].append(finding)
    advisories = {
        (feed, name): advisory
        for feed in profile.feeds
        for name, advisory in stored.advisories(feed, stored.advisory_ids(feed)).items()
    }

    def package(findings: list[Finding]) -> AffectedPackage:
        findings.sort(key=lambda each: (each.severity, each.advisory), reverse=True)
        keys = dict.fromkeys((each.feed, each.advisory) for each in findings)
        return AffectedPackage(
            name=findings[0].package,
            installed=", ".join(sorted({each.installed for each in findings})),
            fixed=systems.highest(each.fixed for each in findings),
            severity=findings[0].severity,
            advisories=tuple(filter(None, map(advisories.get, keys))),
            cves=tuple(sorted({each.cve for each in findings if each.cve})),
            obstacles=tuple(sorted({each.obstacle for each in findings if each.obstacle})),
            has_unfixed_flaw=not all(each.has_fix for each in findings),
        )

    packages = [package(findings) for _name, findings in sorted(hits.items())]
    targets = {each.target for findings in hits.values() for each in findings if each.target}
    return Machine(
        standing_of(profile, len(packages)).despite(problem),
        tuple(sorted(packages, key=lambda package: package.severity, reverse=True)),
        systems.fix_command(sorted(targets)),
    )


def notes_of(package: AffectedPackage, translate: Callable[[str], str]) -> list[str]:
    notes = list(map(english_label, package.obstacles))
    if package.fixed and package.has_unfixed_flaw:
        notes.append(N_("another flaw has no fix"))
    return list(map(translate, notes))


def verdict_words(standing: Standing) -> str:
    if standing.verdict.state is State.AFFECTED:
        count = standing.affected
        return ngettext(
            "{count} package needs security updates",
            "{count} packages need security updates",
            count,
        ).format(count=number(count))
    if standing.verdict.state is State.CLEAR:
        return _("No advisory affects the installed packages")
    return _("It is not known whether any package needs a security update")


def basis_words(standing: Standing, now: datetime) -> str:
    """What the verdict rests on."""
    parts, count, since = [standing.system], standing.packages_read, standing.data_from
    if count is not None:
        words = ngettext("{count} package read", "{count} packages read", count)
        parts.append(words.format(count=number(count)))
    if since and (days := (now - since).days) > 1:
        words = ngettext(
            "advisories {days} day old ({day})", "advisories {days} days old ({day})", days
        )
        parts.append(words.format(days=number(days), day=day(since)))
    elif since:
        parts.append(_("advisories last current {when}").format(when=at_time(since, now)))
    return " · ".join(filter(None, parts))
