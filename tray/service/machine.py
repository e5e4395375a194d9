"""The installed packages that advisories hit, one row for each."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from tray.labels import at_time
from tray.language import _, day, ngettext, number
from tray.model import Coverage, Exposure, Health, Obstacle, Severity
from tray.problem import Problem
from tray.profile.profile import Profile
from tray.service.overview import exposed_words
from tray.store.records import FeedState, StoredNotice
from tray.systems import host


@dataclass(frozen=True)
class AffectedPackage:
    """`fixed` is the lowest version that ends all of its `advisories`, which are worst first."""

    name: str
    installed: str
    fixed: str | None
    severity: Severity
    advisories: tuple[StoredNotice, ...]
    obstacles: tuple[Obstacle, ...]

    @property
    def cves(self) -> tuple[str, ...]:
        return tuple(sorted({cve for notice in self.advisories for cve in notice.cves}))


@dataclass(frozen=True)
class Machine:
    """`packages` are worst first. With any `doubts`, having none proves nothing."""

    system: str
    is_watched: bool
    coverage: Coverage | None
    doubts: tuple[Problem, ...]
    packages: tuple[AffectedPackage, ...] = ()
    fix: str | None = None


def machine_of(profile: Profile) -> Machine:
    root = profile.settings.system_root
    hits: dict[str, list[tuple[StoredNotice, Exposure]]] = defaultdict(list)
    for notice in profile.store.notices.exposing():
        for exposure in notice.exposures:
            hits[exposure.package].append((notice, exposure))
    packages = [_package(root, name, found) for name, found in sorted(hits.items())]
    targets = {exposure.target for found in hits.values() for _notice, exposure in found}
    states = [state for feed, state in profile.states() if feed.kind.lists_advisories]
    coverage = states[0].coverage if states else None
    return Machine(
        system=coverage.system if coverage else host.offer(root).system,
        is_watched=bool(states),
        coverage=coverage,
        doubts=tuple(dict.fromkeys(_doubts(root, states, profile.clock()))),
        packages=tuple(sorted(packages, key=lambda package: package.severity, reverse=True)),
        fix=host.fix_command(root, sorted(filter(None, targets))) if any(targets) else None,
    )


def verdict_words(machine: Machine) -> str:
    if machine.packages:
        return exposed_words(len(machine.packages))
    if machine.doubts:
        return _("It is not known whether any package needs a security update")
    return _("No advisory affects the installed packages")


def basis_words(machine: Machine, now: datetime) -> str | None:
    """What the verdict rests on."""
    coverage = machine.coverage
    if coverage is None:
        return machine.system or None
    count = coverage.packages_read
    parts = [ngettext("{count} package read", "{count} packages read", count)]
    if coverage.data_from and (days := (now - coverage.data_from).days) > 1:
        parts.append(
            ngettext(
                "advisories {days} day old ({day})", "advisories {days} days old ({day})", days
            ).format(days=number(days), day=day(coverage.data_from))
        )
    elif coverage.data_from:
        parts.append(
            _("advisories last current {when}").format(when=at_time(coverage.data_from, now))
        )
    return " · ".join([coverage.system, parts[0].format(count=number(count)), *parts[1:]])


def _doubts(root: Path, states: Sequence[FeedState], now: datetime) -> Iterator[Problem]:
    if not states:
        yield host.offer(root).unsupported or Problem("advisories-off")
    for state in states:
        if state.package_problem:
            yield state.package_problem
        if state.coverage is None and state.health is not Health.FAILED:
            yield Problem("advisories-unread")
        # A download that may soon work again leaves the kept copy good until that is old.
        if state.problem and (state.health is Health.FAILED or state.coverage is None):
            yield state.problem
        if state.coverage:
            yield from host.doubts(state.coverage, now)


def _package(
    root: Path, name: str, hits: Sequence[tuple[StoredNotice, Exposure]]
) -> AffectedPackage:
    notices = {notice.id: notice for notice, _exposure in hits}.values()
    exposures = [exposure for _notice, exposure in hits]
    fixes = {exposure.fixed for exposure in exposures if exposure.fixed}
    return AffectedPackage(
        name=name,
        installed=", ".join(sorted({exposure.installed for exposure in exposures})),
        fixed=host.highest(root, fixes) if fixes else None,
        severity=max(notice.severity for notice in notices),
        advisories=tuple(sorted(notices, key=lambda notice: notice.severity, reverse=True)),
        obstacles=tuple(sorted({e.obstacle for e in exposures if e.obstacle})),
    )
