"""Makes what any publisher says in an advisory safe to store and show."""

import re
from collections.abc import Iterator
from datetime import datetime

from tray.base.text import cves_in, is_web_link, one_line, printable
from tray.model.findings import Advisory, CveFact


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
        rating=one_line(rating, 40).lower().removeprefix("severity_"),
        cves=cves,
        published=published,
        updated=updated,
    )


def scored(cve: str, score: str, vector: str) -> Iterator[CveFact]:
    """Nothing, unless the publisher gives a CVSS score."""
    if re.fullmatch(r"\d(?:\.\d)?|10(?:\.0)?", score.strip()) and (found := cves_in(cve)):
        yield CveFact(found[0], "", float(score), one_line(vector, 200), "AV:N" in vector)
