"""Reads the fields of any publisher's advisory: its dates (in UTC), scores and text."""

import os
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

from tray.base.text import cves_in, is_web_link, one_line, printable
from tray.model.findings import Advisory, CveFact

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def parse_day(text: str | None) -> datetime | None:
    """Returns the ISO date that `text` starts with, or None if it starts with none."""
    try:
        return datetime.fromisoformat((text or "").strip()[:10]).replace(tzinfo=UTC)
    except ValueError:
        return None


def parse_named_day(text: str) -> datetime | None:
    """Returns the first date like "29 Mar 2023" in the text, or None.

    `strptime` is not used, since it would want the month in the user's language.
    """
    found = re.search(r"([0-9]{1,2}) +([a-z]{3})[a-z]* +([0-9]{4})", text.lower())
    if not found or found[2] not in _MONTHS:
        return None
    return parse_day(f"{found[3]}-{_MONTHS.index(found[2]) + 1:02}-{found[1]:0>2}")


def modified(path: str | Path) -> datetime | None:
    try:
        return datetime.fromtimestamp(os.stat(path).st_mtime, UTC)
    except OSError:
        return None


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
    """Builds an Advisory from a publisher's raw fields, cleaned up for display."""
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
    """Yields a fact with the CVE's CVSS score, or nothing if the score or the CVE is not valid."""
    if re.fullmatch(r"\d(?:\.\d)?|10(?:\.0)?", score.strip()) and (found := cves_in(cve)):
        yield CveFact(found[0], "", float(score), one_line(vector, 200), "AV:N" in vector)


def compare_numbers(one: str, other: str) -> int:
    """Orders versions that follow no package manager's rules, by the numbers in them."""
    ours, theirs = ([int(n) for n in re.findall(r"\d{1,9}", each)] for each in (one, other))
    return (ours > theirs) - (ours < theirs)
