"""Makes a notice of what any publisher says in an advisory."""

from datetime import datetime

from tray.model import Notice, NoticeType, Severity
from tray.text import is_web_link, one_line, printable

_SEVERITIES = {
    **dict.fromkeys(("critical", "urgent", "high", "important"), Severity.CRITICAL),
    **dict.fromkeys(("low", "minimal", "negligible"), Severity.INFO),
}


def severity_of(rating: str) -> Severity:
    return _SEVERITIES.get(rating.strip().lower(), Severity.WARNING)


def advisory_notice(
    advisory: str,
    *,
    title: str,
    url: str | None,
    text: str,
    cves: tuple[str, ...],
    published: datetime | None,
    updated: datetime | None = None,
    rating: str = "",
) -> Notice:
    return Notice(
        guid=advisory,
        title=one_line(f"{advisory}: {title}" if title.strip() else advisory),
        url="".join(printable(url).split()) if url and is_web_link(url) else None,
        summary=one_line(text),
        text=printable(text).strip(),
        type=NoticeType.SECURITY,
        severity=severity_of(rating),
        published=published,
        updated=updated,
        cves=cves,
    )
