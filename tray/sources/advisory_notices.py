"""Turns findings into the notices that tell of them. Pure."""

from collections.abc import Iterable, Sequence

from tray.findings import Finding, Obstacle
from tray.machine.changes import Change
from tray.model import Document, Extent, Notice, NoticeType, Relevance
from tray.problem import Problem, several
from tray.systems.interface import Exposure

_MOST_NAMED = 5
_OBSTACLES = {
    Obstacle.HELD: "affected-held",
    Obstacle.NEEDS_PRO: "affected-needs-pro",
    Obstacle.NEEDS_RESTART: "affected-needs-restart",
}


def document_of(
    system: str, changes: Sequence[Change], warnings: tuple[Problem, ...], *, is_whole: bool
) -> Document:
    return Document(
        system,
        tuple(_notice(change) for change in changes if not change.is_withdrawn),
        warnings,
        extent=Extent.WHOLE if is_whole else Extent.CHANGES,
        trusted_ids=True,
        has_history=False,
        ended=frozenset(change.advisory.id for change in changes if not change.findings),
    )


def relevance_of(hits: Iterable[Exposure | Finding]) -> Relevance:
    rows = [row for _, row in sorted({(h.package, h.installed): h for h in hits}.items())]
    if not rows:
        return Relevance(False, Problem("not-affected"))
    reasons = list(map(_reason, rows[:_MOST_NAMED]))
    if len(rows) > _MOST_NAMED:
        reasons.append(Problem("more-affected", count=len(rows) - _MOST_NAMED))
    return Relevance(True, several(reasons), tuple(sorted({row.source for row in rows})))


def _notice(change: Change) -> Notice:
    advisory = change.advisory
    return Notice(
        guid=advisory.id,
        title=advisory.title,
        url=advisory.url,
        summary=advisory.summary,
        text=advisory.text,
        type=NoticeType.SECURITY,
        severity=change.severity,
        published=advisory.published,
        updated=advisory.updated,
        cves=advisory.cves,
        relevance=relevance_of(change.findings),
        cause=change.cause,
    )


def _reason(row: Exposure | Finding) -> Problem:
    facts = {"package": row.package, "installed": row.installed}
    is_atom = "/" in row.package  # Portage writes a version after a hyphen
    if row.fixed is None:
        code = "portage-fixed-later" if row.target else "portage-affected"
        return Problem(code if is_atom else "affected-unfixed", **facts)
    plain = "portage-fixed-in" if is_atom else "affected-fixed"
    return Problem(_OBSTACLES[row.obstacle] if row.obstacle else plain, **facts, fixed=row.fixed)
