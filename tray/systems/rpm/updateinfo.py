"""Reads `updateinfo.xml`, in the dialects of Fedora, Red Hat and SUSE."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from urllib.parse import quote
from xml.etree.ElementTree import Element

from tray.base.text import cves_in, one_line
from tray.model.findings import Advisory
from tray.systems.fields import described, parse_day
from tray.systems.interface import AdvisoryEntry, DataFileStats
from tray.systems.rpm.database import joined
from tray.systems.rpm.fixes import Build, RpmFix
from tray.systems.xml_records import records

_FEDORA = re.compile(r"F(?:edora )?(\d+)")
_WHOLE_ID = re.compile(r"[0-9]{4}[-:]\w|^(?:open)?SUSE-")


def read_updateinfo(
    path: Path,
    stats: DataFileStats,
    repository: str,
    release: str,
    note_other: Callable[[RpmFix], None] | None,
) -> Iterator[AdvisoryEntry[RpmFix]]:
    """Yields the security advisories in an `updateinfo` file.

    `note_other` is called with the builds of each package in the updates not about security.
    """
    for _, update in records(path, "updates", {"update"}):
        namespace = update.tag.removesuffix("update")
        named = _FEDORA.fullmatch(update.findtext(f"{namespace}release", "").strip())
        if named and named[1] != release:  # Fedora's file may hold another release's update
            continue
        stats.count(_date(update.find(f"{namespace}issued")))
        stats.date(_date(update.find(f"{namespace}updated")))
        if update.get("type", "").lower() == "security":
            advisory, fixes = _id_of(update, namespace), _fixes(update, namespace, repository)
            describe = partial(_advisory, advisory, update, namespace)
            yield AdvisoryEntry(advisory, fixes, describe, _cves(update, namespace))
        elif note_other:
            for fix in _fixes(update, namespace, repository):
                note_other(fix)


def _id_of(update: Element, namespace: str) -> str:
    advisory = one_line(update.findtext(f"{namespace}id", ""), 200)
    if not advisory:
        return one_line(update.findtext(f"{namespace}title", ""), 200) or "-"
    if not _WHOLE_ID.search(advisory):  # old SUSE names it after its package
        return one_line(f"{advisory}-{update.get('version', '1')}")
    return advisory


def _fixes(update: Element, namespace: str, repository: str) -> list[RpmFix]:
    builds = defaultdict[str, list[Build]](list)
    for collection in update.iter(f"{namespace}collection"):
        module, stream, context = collection.find(f"{namespace}module"), "", ""
        if module is not None:
            stream = f"{module.get('name')}:{module.get('stream')}"
            context = module.get("context", "")
        for package in collection.iter(f"{namespace}package"):
            get = package.attrib.get
            name = get("name") or package.findtext(f"{namespace}filename", "").rsplit("-", 2)[0]
            if get("arch") not in ("src", "nosrc"):
                version = get("version", "")
                full = version and joined(get("epoch", ""), version, get("release", ""))
                builds[name].append(Build(full, get("arch", ""), stream, context))
    if update.get("status") == "retracted":
        return []
    return [RpmFix(name, found, repository) for name, found in builds.items()]


def _advisory(advisory: str, update: Element, namespace: str) -> Advisory:
    title = update.findtext(f"{namespace}title", "")
    text = update.findtext(f"{namespace}description", "")
    references = [found.attrib for found in update.iter(f"{namespace}reference")]
    links = [found.get("href") for found in references if found.get("type") == "self"]
    if advisory.startswith("FEDORA-"):
        links.append(f"https://bodhi.fedoraproject.org/updates/{quote(advisory, safe='')}")
    links += [found.get("href") for found in references]
    return described(
        advisory,
        title=title,
        url=next(filter(None, links), None),
        text=text,
        cves=_cves(update, namespace),
        published=_date(update.find(f"{namespace}issued")),
        updated=_date(update.find(f"{namespace}updated")),
        rating=update.findtext(f"{namespace}severity", ""),
    )


def _cves(update: Element, namespace: str) -> tuple[str, ...]:
    references = (f"{r.get('id')} {r.get('title')}" for r in update.iter(f"{namespace}reference"))
    texts = (update.findtext(namespace + name, "") for name in ("title", "description"))
    return cves_in(" ".join(references), *texts)


def _date(element: Element | None) -> datetime | None:
    text = "" if element is None else element.get("date", "")
    with suppress(ValueError, OverflowError, OSError):
        text = datetime.fromtimestamp(int(text), UTC).isoformat()  # SUSE counts seconds
    return parse_day(text)
