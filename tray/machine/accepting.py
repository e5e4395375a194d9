"""Accepting a risk, taking that back, and its end. Each function raises UserError."""

from collections.abc import Iterable
from datetime import datetime

from tray.base.errors import UserError
from tray.base.text import cves_in, printable
from tray.i18n.problem import Problem
from tray.machine import summaries
from tray.model.findings import Acceptance, Covered, Evidence, Unjudged, Waiting
from tray.profile.profile import Profile
from tray.store.memos import ABOUT_MACHINE, Message
from tray.systems.host import Host

LONGEST_REASON = 1000
_END = f"{ABOUT_MACHINE}acceptance of "


def accept(profile: Profile, name: str, reason: str, until: datetime | None) -> Acceptance:
    """Covers what is known now of a package, a source package or a CVE."""
    store, name, reason = profile.store, _spelt(name), " ".join(printable(reason).split())
    if not reason or len(reason) > LONGEST_REASON:
        raise UserError(Problem("reason-needed", limit=LONGEST_REASON))
    with store.transaction():
        findings = list(store.findings.named(name))
        covered = set(map(summaries.context_of(profile, findings).covered, findings))
        unjudged = (each for each in all_unjudged(profile) if name in (each.package, each.source))
        covered |= {Covered(each.source, each.reason, version=each.installed) for each in unjudged}
        waiting = [each for each in all_waiting(profile) if name in (each.package, each.source)]
        covered |= {_covering(each) for each in waiting if each.has_finding or not each.command}
        if waiting and not covered:
            raise UserError(Problem("upgrade-not-held", name=name, command=waiting[0].command))
        if not covered:
            raise UserError(Problem("nothing-to-accept", name=name))
        acceptance = Acceptance(name, reason, profile.clock(), until, frozenset(covered))
        earlier = [each for each in store.acceptances.all() if each.name == name]
        store.acceptances.save(acceptance)
        _refresh(profile, [acceptance, *earlier])
    return acceptance


def unaccept(profile: Profile, name: str) -> Acceptance:
    with profile.store.transaction():
        found = [each for each in profile.store.acceptances.all() if each.name == _spelt(name)]
        if not found:
            raise UserError(Problem("not-accepted", name=_spelt(name)))
        profile.store.acceptances.delete(found[0].name)
        _refresh(profile, found)
    return found[0]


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


def all_unjudged(profile: Profile) -> list[Unjudged]:
    found = (each for evidence in all_evidence(profile) for each in evidence.unjudged)
    return [each for each in found if not each.since or each.since <= profile.clock()]


def all_waiting(profile: Profile) -> list[Waiting]:
    return [each for evidence in all_evidence(profile) for each in evidence.waiting if each.suspect]


def all_evidence(profile: Profile) -> list[Evidence]:
    return [state.local.evidence for _feed, state in profile.states() if state.local.evidence]


def acceptance_of(
    profile: Profile, package: Unjudged | Waiting, acceptances: Iterable[Acceptance]
) -> Acceptance | None:
    """That of a package that can't be judged holds for the same reason, and no older version."""
    if isinstance(package, Waiting):
        return next((each for each in acceptances if _covering(package) in each.covered), None)
    highest = Host(profile.settings.system_root).highest
    for acceptance in acceptances:
        for flaw in acceptance.covered:
            is_same = (flaw.source, flaw.flaw) == (package.source, package.reason)
            if is_same and (highest((package.installed, flaw.version)) or "") == package.installed:
                return acceptance
    return None


def _covering(upgrade: Waiting) -> Covered:
    return Covered(upgrade.source, f"upgrade to {upgrade.version}", has_fix=True)


def _covers_anything(profile: Profile, acceptance: Acceptance) -> bool:
    others: list[Unjudged | Waiting] = [*all_unjudged(profile), *all_waiting(profile)]
    return any(profile.store.findings.named(acceptance.name)) or any(
        acceptance_of(profile, each, [acceptance]) for each in others
    )


def _refresh(profile: Profile, acceptances: Iterable[Acceptance]) -> None:
    summaries.refresh(profile, {flaw.source for each in acceptances for flaw in each.covered})


def _spelt(name: str) -> str:
    name = printable(name).strip()
    return next((cve for cve in cves_in(name) if len(cve) == len(name)), name)
