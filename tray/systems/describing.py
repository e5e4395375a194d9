"""Makes what any publisher says in an advisory safe to store and show."""

from datetime import datetime

from tray.findings import Advisory
from tray.text import is_web_link, one_line, printable


def described(
    advisory: str,
    *,
    title: str,
    url: str | None,
    text: str,
    cves: tuple[str, ...],
    published: datetime | None,
    updated: datetime | None = None,
    rating: str = "",
) -> Advisory:
    return Advisory(
        advisory,
        title=one_line(f"{advisory}: {title}" if title.strip() else advisory),
        url="".join(printable(url).split()) if url and is_web_link(url) else None,
        summary=one_line(text),
        text=printable(text).strip(),
        rating=one_line(rating, 40).lower(),
        cves=cves,
        published=published,
        updated=updated,
    )
