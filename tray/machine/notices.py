"""Writes the notices that tell of findings. Like all that is stored, they are in English."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from tray.config.settings import Feed
from tray.formats.fingerprints import fingerprint_of
from tray.formats.titles import advisory_key
from tray.i18n.problem import Problem, several
from tray.machine.changes import NoticeChange
from tray.machine.package_words import OBSTACLE_WORDS
from tray.machine.recording import RecordedScan
from tray.model.findings import UPDATE, Advisory, Finding
from tray.model.notices import AnnounceReason, FeedGenre, Notice, NoticeType, Relevance, Severity
from tray.profile.aligning import defaults_of
from tray.profile.profile import Profile
from tray.profile.treatment import treatment_of
from tray.store.intake import KnownEntry, NoticeRow
from tray.store.records import NoticeState
from tray.store.revisions import UNJUDGED, revised, with_relevance
from tray.systems.detection import PackageManagers
from tray.systems.interface import VulnerablePackage

_MOST_NAMED = 5


class NoticeCounts(NamedTuple):
    new: int = 0
    updated: int = 0


def write_notices(
    profile: Profile, feed: Feed, recorded: RecordedScan, *, is_whole: bool
) -> NoticeCounts:
    """Stores the notices for a scan's changes, and returns how many are new and updated.

    With `is_whole`, the changes cover every notice, so any other notice is withdrawn.
    """
    intake, now, managers = (
        profile.store.intake,
        profile.clock(),
        PackageManagers(profile.settings.system_root),
    )
    changes = {change.notice_id: change for change in recorded.changes}
    known = {e.id: e for e in intake.known_by_id(feed.name, [*changes], listed_too=is_whole)}
    shown = intake.shown(feed.name, [each.follows for each in changes.values() if each.follows])
    inherited, rows = intake.inherited(), list[NoticeRow]()
    for change in (each for each in reversed(changes.values()) if not each.is_withdrawn):
        notice, stored = notice_of(change, recorded, managers), known.get(change.notice_id)
        exploited = {each.cve for each in change.now if each.is_among(recorded.exploited)}
        state = _state(change, notice, relevance_of(change.now, managers, exploited), stored)
        if not stored and notice.guid in inherited:
            read, announced = inherited[notice.guid]
            state = state._replace(read=read, announced=int(read or announced))
        if not stored or stored.state.announced == stored.state.revision:
            state = _unless_told(state, notice, shown.get(change.follows or ""))
        treatment = treatment_of(
            feed, profile.settings.rules, notice.title, notice.text, notice.url
        )
        fingerprint = fingerprint_of(notice, by_guid=True)
        rows.append(
            NoticeRow(notice.guid, notice, fingerprint, state, treatment, advisory_key(notice.guid))
        )
    new, kept = [r for r in rows if r.id not in known], [r for r in rows if r.id in known]
    intake.insert(defaults_of(feed, FeedGenre.OTHER), new, now)
    intake.update(defaults_of(feed, FeedGenre.OTHER), kept, now)
    told = [(name, c.follows) for name, c in changes.items() if c.follows and c.follows in shown]
    intake.pass_on_shown(feed.name, told)
    standing = {name for name, change in changes.items() if change.now}
    intake.mark_left((e.ref for e in known.values() if e.id not in standing), now, withdrawn=True)
    return NoticeCounts(len(new), sum(r.state.revision > known[r.id].state.revision for r in kept))


def relevance_of(
    hits: Iterable[VulnerablePackage | Finding],
    managers: PackageManagers,
    exploited: Iterable[str] = (),
) -> Relevance:
    packages = defaultdict[tuple[str, str, str], list[VulnerablePackage | Finding]](list)
    for hit in hits:
        packages[hit.package, hit.installed, hit.manager].append(hit)
    if not packages:
        return Relevance(False, Problem("not-affected"))
    reasons = [_reason(packages[key], managers) for key in sorted(packages)[:_MOST_NAMED]]
    if len(packages) > _MOST_NAMED:
        reasons.append(Problem("more-affected", count=len(packages) - _MOST_NAMED))
    sources = {same[0].source for same in packages.values()}
    return Relevance(True, several(reasons), tuple(sorted(sources)), tuple(sorted(exploited)))


def _state(
    change: NoticeChange, notice: Notice, relevance: Relevance, stored: KnownEntry | None
) -> NoticeState:
    before = stored.state if stored else UNJUDGED._replace(cause=change.cause or AnnounceReason.NEW)
    state = with_relevance(before, relevance, NoticeType.SECURITY)
    if not stored or state.revision > before.revision:
        return state
    if change.cause and change.cause is not AnnounceReason.FIRST_SCAN:
        return revised(state, change.cause)
    is_graver = (notice.severity or Severity.INFO) > (stored.own_severity or Severity.INFO)
    return revised(state, AnnounceReason.ESCALATED) if is_graver else state


def _unless_told(state: NoticeState, notice: Notice, shown_as: Severity | None) -> NoticeState:
    """Returns the state, marked as announced if the user has already heard of this upgrade.

    That is so if a notice that asks for the same upgrade was shown at least as urgently.
    """
    urgency = Severity.CRITICAL if state.relevance.exploited else notice.severity or Severity.INFO
    is_told = shown_as and shown_as >= urgency and state.cause is not AnnounceReason.EXPLOITED
    return state._replace(announced=state.revision) if is_told else state


def notice_of(change: NoticeChange, recorded: RecordedScan, managers: PackageManagers) -> Notice:
    advisory = recorded.advisories.get(change.notice_id) or _stand_in(change, managers)
    return Notice(
        guid=change.notice_id,
        title=advisory.title,
        url=advisory.url,
        summary=advisory.summary,
        text=advisory.text,
        type=NoticeType.SECURITY,
        severity=max(each.severity for each in change.now or change.before),
        published=advisory.published,
        updated=advisory.updated,
        cves=advisory.cves,
    )


def _stand_in(change: NoticeChange, managers: PackageManagers) -> Advisory:
    """Returns a substitute advisory for findings that have none, or whose advisory is lost."""
    findings, name = change.now or change.before, change.notice_id
    cves = tuple(sorted({each.cve for each in findings if each.cve.startswith("CVE-")}))
    has_fix = any(each.has_fix for each in findings)
    words = managers.stand_in(findings[0].publisher, findings[0].source, cves, has_fix)
    return words._replace(title=words.title if name.startswith(UPDATE) else name, cves=cves)


def _reason(hits: list[VulnerablePackage | Finding], managers: PackageManagers) -> Problem:
    fixed = managers.highest(hits[0].manager, (hit.fixed for hit in hits))
    hit = next(hit for hit in hits if hit.fixed == fixed)
    facts = {"package": hit.package, "installed": hit.installed}
    if fixed is None:
        code = "affected-fixed-later" if hit.target else "affected-unfixed"
        return Problem(managers.code_for(hit.manager, code), **facts)
    code = (hit.obstacle and OBSTACLE_WORDS[hit.obstacle].reason) or "affected-fixed"
    return Problem(managers.code_for(hit.manager, code), **facts, fixed=fixed)
