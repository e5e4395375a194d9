"""Accepting a risk, taking that back, and its end. Each function raises UserError."""

from collections.abc import Collection, Iterable
from datetime import datetime

from tray.base.errors import UserError
from tray.base.text import cves_in, printable
from tray.i18n.problem import Problem
from tray.machine import reminders
from tray.machine.packages import ALL_OF_PRO
from tray.machine.reminders import Due
from tray.machine.summaries import context_of, refresh_summaries
from tray.model.findings import Acceptance, CoverageGaps, Covered, Obstacle, Unjudged, Waiting
from tray.profile.profile import Profile
from tray.store.memos import ABOUT_MACHINE, Message
from tray.systems.detection import Managers

LONGEST_REASON = 1000
_END = f"{ABOUT_MACHINE}acceptance of "
Gap = Unjudged | Waiting  # what can be accepted, apart from findings


def accept(
    profile: Profile, name: str, reason: str, until: datetime | None, manager: str | None = None
) -> Acceptance:
    """Covers what is known now of a package, a source package or a CVE, or else ALL_OF_PRO.

    `manager` is needed only where two package managers have a package of that name.
    """
    store, name, reason = profile.store, spelt(name), " ".join(printable(reason).split())
    if not reason or len(reason) > LONGEST_REASON:
        raise UserError(Problem("reason-needed", limit=LONGEST_REASON))
    with store.transaction():
        findings = list(store.findings.named(name))
        gaps = [gap for gap in acceptable_gaps(profile) if name in (gap.package, gap.source)]
        covered = set(map(context_of(profile, findings).covered, findings))
        covered |= {_covering(gap) for gap in gaps if _is_acceptable(gap)}
        if name == ALL_OF_PRO or any(finding.cve == name for finding in findings):
            manager = ""
        else:
            manager = _one_manager(name, {flaw.manager for flaw in covered}, manager)
            covered = {flaw for flaw in covered if flaw.manager == manager}
        if not covered and name != ALL_OF_PRO:
            command = next((gap.command for gap in gaps if isinstance(gap, Waiting)), "")
            code = "upgrade-not-held" if command else "nothing-to-accept"
            raise UserError(Problem(code, name=name, command=command))
        acceptance = Acceptance(name, manager, reason, profile.clock(), until, frozenset(covered))
        earlier = [each for each in store.acceptances.all() if each.name == name]
        store.acceptances.save(acceptance)
        _refresh(profile, [acceptance, *earlier])
    return acceptance


def unaccept(profile: Profile, name: str, manager: str | None = None) -> Acceptance:
    store, name = profile.store, spelt(name)
    with store.transaction():
        named = {each.manager: each for each in store.acceptances.all() if each.name == name}
        if not (found := named.get("") or named.get(_one_manager(name, named, manager))):
            raise UserError(Problem("not-accepted", name=name))
        store.acceptances.delete(found)
        _refresh(profile, [found])
        reminders.note_told(profile, Due(daily=False, weekly=True))
    return found


def follow_ends(profile: Profile) -> None:
    """An acceptance lapses at its end, and holds again if it was only the clock that was wrong.

    The user is told of those that leave something open.
    """
    store, now = profile.store, profile.clock()
    if not store.acceptances.out_of_step(now):
        return
    with store.transaction():
        changed = store.acceptances.out_of_step(now)
        store.acceptances.follow(now)
        _refresh(profile, changed)
        ended = [each for each in changed if each.until and each.until <= now]
        for revived in (each for each in changed if each not in ended):
            store.outbox.mark_delivered(_END + revived.name)
        if reopened := [each for each in ended if _covers_anything(profile, each)]:
            lines = tuple(Problem("acceptance-was", name=a.name, why=a.reason) for a in reopened)
            title = Problem("acceptances-ended", count=len(lines))
            store.outbox.tell(Message(_END + reopened[0].name, title, lines))
            reminders.note_told(profile, Due(daily=False, weekly=True))


def all_gaps(profile: Profile) -> CoverageGaps:
    states = profile.store.machine_sources.all().values()
    return sum((state.evidence.gaps for state in states if state.evidence), CoverageGaps())


def acceptable_gaps(profile: Profile) -> list[Gap]:
    """The packages that can't be judged today, and the upgrades that may hide a fix."""
    gaps, now = all_gaps(profile), profile.clock()
    unjudged = (each for each in gaps.unjudged if not each.since or each.since <= now)
    return [*unjudged, *(each for each in gaps.waiting if each.suspect)]


def acceptance_of(
    profile: Profile, gap: Gap, acceptances: Iterable[Acceptance]
) -> Acceptance | None:
    """It holds for the same reason as the user saw, and for no older version."""
    now = _covering(gap)
    for acceptance in acceptances:
        for then in (flaw for flaw in acceptance.covered if flaw[:3] == now[:3]):
            highest = Managers(profile.settings.system_root).highest
            if (highest(gap.manager, (now.version, then.version)) or "") == now.version:
                return acceptance
    return None


def _is_acceptable(gap: Gap) -> bool:
    """An upgrade that nothing holds back, and that has no known flaw, is simply to be installed."""
    return isinstance(gap, Unjudged) or gap.has_finding or not gap.command


def _covering(gap: Gap) -> Covered:
    if isinstance(gap, Unjudged):
        return Covered(gap.manager, gap.source, gap.reason, version=gap.installed)
    return Covered(gap.manager, gap.source, f"upgrade to {gap.version}", has_fix=True)


def _covers_anything(profile: Profile, acceptance: Acceptance) -> bool:
    if acceptance.name == ALL_OF_PRO:
        return any(each.obstacle is Obstacle.NEEDS_PRO for each in profile.store.findings.all())
    findings = profile.store.findings.named(acceptance.name)
    return any(acceptance.manager in ("", each.manager) for each in findings) or any(
        acceptance_of(profile, gap, [acceptance]) for gap in acceptable_gaps(profile)
    )


def _one_manager(name: str, managers: Collection[str], chosen: str | None) -> str:
    if len(managers) > 1 and not chosen:
        raise UserError(Problem("manager-needed", name=name, choices=", ".join(sorted(managers))))
    return chosen or next(iter(managers), "")


def _refresh(profile: Profile, acceptances: Collection[Acceptance]) -> None:
    sources = {flaw.source for each in acceptances for flaw in each.covered}
    refresh_summaries(profile, None if any(a.name == ALL_OF_PRO for a in acceptances) else sources)


def spelt(name: str) -> str:
    name = printable(name).strip()
    return next((cve for cve in cves_in(name) if len(cve) == len(name)), name)
