"""Reads CISA's catalog of Known Exploited Vulnerabilities."""

import json
from collections.abc import Iterator
from pathlib import Path

from tray.base.errors import UnreadableError
from tray.base.text import cves_in, one_line
from tray.i18n.problem import Problem
from tray.model.findings import NO_ADVISORY, CveFact
from tray.model.notices import SourceKind
from tray.systems.fields import parse_day
from tray.systems.interface import (
    AdvisoryEntry,
    DataFileStats,
    Download,
    FileFormat,
    Matcher,
    Publisher,
    ReadInstalled,
    Record,
)
from tray.systems.unpacking import unpacked

KEV_URL = "https://www.cisa.gov/sites/default/files/feeds/known_exploited_vulnerabilities.json"
KEV_MIRROR = "https://raw.githubusercontent.com/cisagov/kev-data/develop/known_exploited_vulnerabilities.json"
MAX_CATALOG = 32 * 2**20


class Cisa(Publisher):
    """The publisher that says which CVEs are known to be exploited.

    It judges no package. Its facts are added to any finding with the same CVE.
    """

    id = "cisa"
    kind = SourceKind.EXPLOITED
    mirror_key = "exploited_url"
    managers = ()

    def data(self) -> list[Download]:
        return [Download(KEV_URL, (KEV_MIRROR,))]

    def matcher(self, read: ReadInstalled) -> Matcher[None]:
        return _CatalogReader()


class _CatalogReader(Matcher[None]):
    def records(self, path: Path, stats: DataFileStats) -> Iterator[Record[None]]:
        stats.format = FileFormat(is_daily=True)
        for fact in _read_catalog(path, stats):
            stats.entries += 1
            yield from (fact, AdvisoryEntry(fact.cve, (), lambda: NO_ADVISORY))


def _read_catalog(path: Path, stats: DataFileStats) -> Iterator[CveFact]:
    with unpacked(path, MAX_CATALOG) as file:
        data = file.read()
    try:
        catalog = json.loads(data)
        entries = catalog["vulnerabilities"]
        if not entries or len(entries) != catalog["count"]:
            raise UnreadableError(Problem("advisories-damaged"))
        stats.date(released := parse_day(catalog["dateReleased"]))
        for entry in entries:
            (cve,) = cves_in(entry["cveID"])
            since = parse_day(entry["dateAdded"]) or released or stats.now
            yield CveFact(
                cve, one_line(entry.get("shortDescription") or "", 1000), exploited_since=since
            )
    except json.JSONDecodeError as error:
        code = "advisories-damaged" if b'"cveID"' in data else "catalog-foreign"
        raise UnreadableError(Problem(code)) from error
    except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise UnreadableError(Problem("catalog-foreign")) from error
