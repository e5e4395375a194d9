"""Lets the user accept a risk or take that back, and ends the acceptances that expire.

A request that can't be met raises UserError.
"""

from collections.abc import Collection, Iterable
from datetime import datetime
from functools import reduce

from tray.base.errors import UserError
from tray.base.text import cves_in, printable
from tray.i18n.problem import Problem
from tray.machine.packages import BLANKETS
from tray.machine.restarts import last_seen
from tray.machine.summaries import context_of, refresh_summaries
from tray.model.concerns import ConcernKind
from tray.model.findings import Acceptance, AcceptedFlaw, ScanEvidence
from tray.model.inventory import Coverage, PackageDoubt, UncheckedPackage, WaitingUpgrade
from tray.model.restarts import OldCode
from tray.profile.profile import Profile
from tray.store.memos import ABOUT_MACHINE, Message
from tray.systems.detection import PackageManagers

LONGEST_REASON = 1000
_RESTART = "restart"  # stands for the manager, where a service or a program is accepted
_END = f"{ABOUT_MACHINE}acceptance of "


def accept(
    profile: Profile, name: str, reason: str, until: datetime | None, manager: str | None = None
) -> Acceptance:
    """Records that the user accepts the risk of `name`, and returns the acceptance.

    For a package, a CVE or a service to restart, it covers only what is known now. A name in
    BLANKETS covers the fixes that have one obstacle. `manager` is needed only where two package
    managers have a package of that name.
    """
    store, name, reason = profile.store, spelt(name), " ".join(printable(reason).split())
    if not reason or len(reason) > LONGEST_REASON:
        raise UserError(Problem("reason-needed", limit=LONGEST_REASON))
    with store.transaction():
        findings = list(store.findings.named(name))
        doubts = [
            doubt for doubt in package_doubts(profile) if name in (doubt.package, doubt.source)
        ]
        covered = set(map(context_of(profile, findings).covered, findings))
        covered |= {_covering(doubt) for doubt in doubts if _is_acceptable(doubt)}
        running = (each for each in last_seen(store).old_code if each.name == name)
        covered |= {flaw for each in running for flaw in _covering_restart(profile, each)}
        if name in BLANKETS or any(finding.cve == name for finding in findings):
            manager = ""
        else:
            manager = _one_manager(name, {flaw.manager for flaw in covered}, manager)
            covered = {flaw for flaw in covered if flaw.manager == manager}
        if not covered and name not in BLANKETS:
            command = next(
                (doubt.command for doubt in doubts if isinstance(doubt, WaitingUpgrade)), ""
            )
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
        store.tellings.mark_told([ConcernKind.FIX], profile.clock())
    return found


def follow_ends(profile: Profile) -> None:
    """Ends the acceptances that have expired, and revives any that a wrong clock had ended.

    The user is told of each ended acceptance that leaves something open.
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
            store.tellings.mark_told([ConcernKind.FIX], profile.clock())


def all_evidence(profile: Profile) -> list[ScanEvidence]:
    states = profile.store.machine_sources.all().values()
    return [state.evidence for state in states if state.evidence]


def stored_coverage(profile: Profile) -> Coverage:
    return reduce(Coverage.joined, (each.coverage for each in all_evidence(profile)), Coverage())


def package_doubts(profile: Profile) -> list[PackageDoubt]:
    """Returns the packages that can't be checked today, and the upgrades that may hide a fix."""
    return stored_coverage(profile).at(profile.clock()).package_doubts


def acceptance_of(
    profile: Profile, doubt: PackageDoubt, acceptances: Iterable[Acceptance]
) -> Acceptance | None:
    """Returns the acceptance that covers this doubt, or None.

    It holds only for the reason that the user saw, and not for an older version.
    """
    now = _covering(doubt)
    for acceptance in acceptances:
        for then in (flaw for flaw in acceptance.covered if flaw[:3] == now[:3]):
            highest = PackageManagers(profile.settings.system_root).highest
            if (highest(doubt.manager, (now.version, then.version)) or "") == now.version:
                return acceptance
    return None


def is_restart_accepted(
    profile: Profile, running: OldCode, acceptances: Iterable[Acceptance]
) -> bool:
    own = (each for each in acceptances if (each.name, each.manager) == (running.name, _RESTART))
    return any(each.covered >= _covering_restart(profile, running) for each in own)


def _covering_restart(profile: Profile, running: OldCode) -> set[AcceptedFlaw]:
    """Returns what an acceptance of this pending restart covers.

    A later fix, or another process with that name, is not covered.
    """
    versions = {key[1]: key[2] for each in all_evidence(profile) for key in each.recent_fixes}
    return {
        AcceptedFlaw(
            _RESTART,
            running.name,
            f"{package} in {running.pids[0]}",
            version=versions.get(package, ""),
        )
        for package in running.packages
    }


def _is_acceptable(doubt: PackageDoubt) -> bool:
    """Whether the user may accept this doubt.

    An upgrade that nothing holds back, and that has no known flaw, should simply be installed.
    """
    return isinstance(doubt, UncheckedPackage) or doubt.has_finding or not doubt.command


def _covering(doubt: PackageDoubt) -> AcceptedFlaw:
    if isinstance(doubt, UncheckedPackage):
        return AcceptedFlaw(doubt.manager, doubt.source, doubt.reason, version=doubt.installed)
    if doubt.is_routine and not doubt.cure:  # not by version: a new one comes every few days
        return AcceptedFlaw(doubt.manager, doubt.source, "routine upgrades", has_fix=True)
    return AcceptedFlaw(doubt.manager, doubt.source, f"upgrade to {doubt.version}", has_fix=True)


def _covers_anything(profile: Profile, acceptance: Acceptance) -> bool:
    if obstacle := BLANKETS.get(acceptance.name):
        return any(each.obstacle is obstacle for each in profile.store.findings.all())
    findings = profile.store.findings.named(acceptance.name)
    return any(acceptance.manager in ("", each.manager) for each in findings) or any(
        acceptance_of(profile, doubt, [acceptance]) for doubt in package_doubts(profile)
    )


def _one_manager(name: str, managers: Collection[str], chosen: str | None) -> str:
    if len(managers) > 1 and not chosen:
        raise UserError(Problem("manager-needed", name=name, choices=", ".join(sorted(managers))))
    return chosen or next(iter(managers), "")


def _refresh(profile: Profile, acceptances: Collection[Acceptance]) -> None:
    sources = {flaw.source for each in acceptances for flaw in each.covered}
    refresh_summaries(profile, None if any(a.name in BLANKETS for a in acceptances) else sources)


def spelt(name: str) -> str:
    name = printable(name).strip()
    return next((cve for cve in cves_in(name) if len(cve) == len(name)), name)
