"""Turns findings into the notices that tell of them. Pure. Like all that is stored, in English."""

from collections import defaultdict
from collections.abc import Iterable
from urllib.parse import quote

from tray.base.text import one_line
from tray.i18n.problem import Problem, several
from tray.machine.changes import Change, Highest
from tray.machine.recording import Recorded
from tray.model.findings import NO_ADVISORY, UPDATE, Advisory, Finding, Obstacle
from tray.model.notices import Document, Extent, Notice, NoticeType, Relevance
from tray.systems.browsers.vendors import VENDORS
from tray.systems.interface import Exposure

_MOST_NAMED = 5
_REASONS = {
    Obstacle.HELD: "affected-held",
    Obstacle.NEEDS_PRO: "affected-needs-pro",
    Obstacle.PRO_SERVICE_OFF: "affected-needs-pro",
    Obstacle.NEEDS_RESTART: "affected-needs-restart",
    Obstacle.OBSOLETE: "affected-obsolete",
}


def document_of(recorded: Recorded, extent: Extent) -> Document:
    notices = (_notice(change, recorded) for change in recorded.changes if not change.is_withdrawn)
    return Document(
        "",
        tuple(notices),
        extent=extent,
        trusted_ids=True,
        ids_name_advisories=True,
        has_history=False,
        ended=frozenset(change.notice_id for change in recorded.changes if not change.now),
    )


def relevance_of(
    hits: Iterable[Exposure | Finding], highest: Highest, exploited: Iterable[str] = ()
) -> Relevance:
    packages = defaultdict[tuple[str, str, str], list[Exposure | Finding]](list)
    for hit in hits:
        packages[hit.package, hit.installed, hit.manager].append(hit)
    if not packages:
        return Relevance(False, Problem("not-affected"))
    reasons = [_reason(packages[key], highest) for key in sorted(packages)[:_MOST_NAMED]]
    if len(packages) > _MOST_NAMED:
        reasons.append(Problem("more-affected", count=len(packages) - _MOST_NAMED))
    sources = {same[0].source for same in packages.values()}
    return Relevance(True, several(reasons), tuple(sorted(sources)), tuple(sorted(exploited)))


def _notice(change: Change, recorded: Recorded) -> Notice:
    advisory = recorded.advisories.get(change.notice_id) or _stand_in(change)
    exploited = {each.cve for each in change.now if each.is_among(recorded.exploited)}
    return Notice(
        guid=advisory.id,
        title=advisory.title,
        url=advisory.url,
        summary=advisory.summary,
        text=advisory.text,
        type=NoticeType.SECURITY,
        severity=max(each.severity for each in change.now or change.before),
        published=advisory.published,
        updated=advisory.updated,
        cves=advisory.cves,
        relevance=relevance_of(change.now, recorded.highest, exploited),
        cause=change.cause,
        follows=change.follows,
    )


def _stand_in(change: Change) -> Advisory:
    """For fixes that have no advisory. Only Debian's tracker names the CVEs of those."""
    findings, name = change.now or change.before, change.notice_id
    source = findings[0].source
    if findings[0].publisher == VENDORS:
        text = "Nearly every release of a browser fixes flaws, so this one probably does too."
        return NO_ADVISORY._replace(
            id=name, title=f"{source}: an update is waiting", summary=text, text=text
        )
    cves = tuple(sorted({each.cve for each in findings if each.cve.startswith("CVE-")}))
    tracker = f"https://security-tracker.debian.org/tracker/source-package/{quote(source, safe='')}"
    text = ", ".join(cves) or "An upgrade is waiting in the security suite."
    what = "security fixes" if any(each.has_fix for each in findings) else "a flaw"
    title = f"{source}: {what} with no advisory" if name.startswith(UPDATE) else name
    return Advisory(
        name, one_line(title), tracker if cves else None, one_line(text), text, "", cves
    )


def _reason(hits: list[Exposure | Finding], highest: Highest) -> Problem:
    fixed = highest(hits[0].manager, (hit.fixed for hit in hits))
    hit = next(hit for hit in hits if hit.fixed == fixed)
    facts = {"package": hit.package, "installed": hit.installed}
    is_atom = "/" in hit.package  # Portage writes a version after a hyphen
    if fixed is None:
        if hit.target:
            return Problem("affected-fixed-later", **facts)
        return Problem("portage-affected" if is_atom else "affected-unfixed", **facts)
    plain = "portage-fixed-in" if is_atom else "affected-fixed"
    return Problem(_REASONS.get(hit.obstacle or Obstacle.NO_FIX, plain), **facts, fixed=fixed)
