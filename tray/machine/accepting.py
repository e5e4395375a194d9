"""Accepting a risk, taking that back, and its end. Each function raises UserError."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from tray.cves import cves_in
from tray.errors import UserError
from tray.findings import Acceptance, Covered, Unjudged
from tray.machine import summaries
from tray.problem import Problem
from tray.profile.profile import Profile
from tray.store.memos import ABOUT_MACHINE, Message
from tray.text import printable

LONGEST_REASON = 1000
_UNJUDGED = "not judged"  # stands for the flaws that nobody can tell


def accept(profile: Profile, name: str, reason: str, until: datetime | None) -> Acceptance:
    """Covers what is known now of a package, a source package or a CVE."""
    store, name, reason = profile.store, _spelt(name), " ".join(printable(reason).split())
    if not reason or len(reason) > LONGEST_REASON:
        raise UserError(Problem("reason-needed", limit=LONGEST_REASON))
    with store.transaction():
        findings = list(store.findings.named(name))
        covered = set(map(summaries.knowledge_of(profile, findings).covered, findings))
        unjudged = (each for each in all_unjudged(profile) if name in (each.package, each.source))
        covered |= {Covered(each.source, _UNJUDGED) for each in unjudged}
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
        _end(profile, found)
    return found[0]


def end_expired(profile: Profile) -> None:
    """Tells the user of those that leave something open."""
    store, now = profile.store, profile.clock()
    if (end := store.acceptances.next_end()) is None or end > now:
        return
    with store.transaction():
        expired = [each for each in store.acceptances.all() if each.until and each.until <= now]
        unjudged = all_unjudged(profile)
        _end(profile, expired)
        lines = tuple(
            Problem("acceptance-was", name=each.name, why=each.reason)
            for each in expired
            if any(store.findings.named(each.name))
            or any(acceptance_of(u, [each]) for u in unjudged)
        )
        if lines:
            title = Problem("acceptances-ended", count=len(lines))
            store.memos.tell(
                Message(f"{ABOUT_MACHINE}acceptance of {expired[0].name}", title, lines)
            )


def all_unjudged(profile: Profile) -> list[Unjudged]:
    evidences = (state.local.evidence for _feed, state in profile.states())
    return [package for evidence in evidences if evidence for package in evidence.unjudged]


def acceptance_of(package: Unjudged, acceptances: Iterable[Acceptance]) -> Acceptance | None:
    """It goes by the source, since each new kernel has a new name."""
    return next((a for a in acceptances if Covered(package.source, _UNJUDGED) in a.covered), None)


def _end(profile: Profile, acceptances: Sequence[Acceptance]) -> None:
    for acceptance in acceptances:
        profile.store.acceptances.delete(acceptance.name)
    _refresh(profile, acceptances)


def _refresh(profile: Profile, acceptances: Iterable[Acceptance]) -> None:
    summaries.refresh(profile, {flaw.source for each in acceptances for flaw in each.covered})


def _spelt(name: str) -> str:
    name = printable(name).strip()
    return next((cve for cve in cves_in(name) if len(cve) == len(name)), name)
