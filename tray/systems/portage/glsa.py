"""Gentoo Linux Security Advisories, from the copy in the gentoo repository."""

import hashlib
import os
import re
from datetime import UTC, datetime
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError, fromstring

from tray.errors import UnreadableError
from tray.files import stamp
from tray.model import Document, Extent, Notice, NoticeType, PackageRule, Severity, VersionRange
from tray.problem import Problem
from tray.systems.portage.packages import PACKAGE_NAME
from tray.systems.portage.repositories import Repositories
from tray.systems.portage.sources import INJECTED, advisory_folder
from tray.systems.portage.versions import is_version
from tray.text import one_line, printable

_FILE = re.compile(r"glsa-([\w-]+)\.xml", re.ASCII)
_COMPARISONS = {"lt": "<", "le": "<=", "eq": "=", "ge": ">=", "gt": ">"}
_RELATIONS = _COMPARISONS | {f"r{name}": f"~{sign}" for name, sign in _COMPARISONS.items()}
_SEVERITIES = {"high": Severity.CRITICAL, "low": Severity.INFO, "minimal": Severity.INFO}


class Advisories:
    """The advisory files that count on this machine: all but the injected ones."""

    def __init__(self, root: Path) -> None:
        self._repositories = Repositories(root)
        folder = advisory_folder(self._repositories)
        try:
            names = sorted(os.listdir(folder))
            injected = set(_injected(root))
        except OSError as error:
            raise UnreadableError(f"can't read {error.filename} ({error.strerror})") from error
        found = [match for match in map(_FILE.fullmatch, names) if match]
        if not found:
            raise UnreadableError(f"no advisories in {folder}: is the gentoo repository synced?")
        self._files = {m[1]: f"{folder}/{m[0]}" for m in found if m[1] not in injected}

    def fingerprint(self) -> str:
        """Changes when any file does, without opening one."""
        digest = hashlib.sha256()
        for advisory, path in self._files.items():
            digest.update(f"{advisory}{stamp(path)}".encode())
        return digest.hexdigest()

    def read(self) -> Document:
        notices, skipped = [], {}
        for advisory, path in self._files.items():
            try:
                with open(path, "rb", buffering=0) as file:
                    notices.append(parse_advisory(advisory, file.readall()))
            except OSError as error:
                skipped[advisory] = error.strerror
            except UnreadableError as error:
                skipped[advisory] = str(error)
        warnings = [f"skipped advisory {advisory}: {why}" for advisory, why in skipped.items()]
        return Document(
            "Gentoo Linux Security Advisories",
            tuple(notices),
            tuple(Problem("other", text=w) for w in (*self._repositories.warnings, *warnings)),
            extent=Extent.WHOLE,
            trusted_ids=True,
            skipped=frozenset(skipped),
        )


def _injected(root: Path) -> list[str]:
    try:
        return (root / INJECTED).read_text("utf-8-sig", errors="replace").split()
    except FileNotFoundError:
        return []


def parse_advisory(advisory: str, data: bytes) -> Notice:
    try:
        root = fromstring(data)
    except (ParseError, ValueError, LookupError):
        raise UnreadableError("not well-formed XML") from None
    affected, impact = root.find("affected"), root.find("impact")
    if root.tag != "glsa" or affected is None:
        raise UnreadableError("not an advisory")
    impact_type = "" if impact is None else impact.get("type", "").lower()
    sections = (
        _paragraphs(root.find("description")),
        _paragraphs(root.find("resolution"), "Resolution"),
    )
    return Notice(
        guid=advisory,
        title=one_line(root.findtext("title") or "") or f"GLSA {advisory}",
        url=f"https://security.gentoo.org/glsa/{advisory}",
        summary=one_line(root.findtext("synopsis") or ""),
        text=printable("\n\n".join(filter(None, sections))),
        type=NoticeType.SECURITY,
        severity=_SEVERITIES.get(impact_type, Severity.WARNING),
        published=_day(root.findtext("announced")),
        updated=_day(root.findtext("revised")),
        affects=tuple(_rule(package) for package in affected.findall("package")),
    )


def _rule(package: Element) -> PackageRule:
    name = package.get("name", "").strip()
    if not PACKAGE_NAME.fullmatch(name):
        raise UnreadableError(f"{one_line(name, 80)!r} is not a package name")
    arches = package.get("arch", "*").split()
    return PackageRule(
        name,
        tuple(map(_range, package.findall("vulnerable"))),
        tuple(map(_range, package.findall("unaffected"))),
        arches=() if "*" in arches else tuple(arches),
    )


def _range(element: Element) -> VersionRange:
    # Some advisories write the slot after the version, as an atom does.
    version, _, slot = (element.text or "").strip().partition(":")
    slot = slot or element.get("slot", "").strip()
    relation = _RELATIONS.get(element.get("range", ""))
    if relation == "=" and version.endswith("*"):
        relation, version = "=*", version.rstrip(".*")
    if relation is None or not is_version(version):
        raise UnreadableError("a version range can't be read")
    return VersionRange("" if slot == "*" else slot, ((relation, version),))


def _paragraphs(section: Element | None, heading: str = "") -> str:
    if section is None:
        return ""
    blocks = [heading, " ".join((section.text or "").split())]
    for child in section:
        if child.tag in ("ul", "ol"):
            blocks += ["• " + " ".join("".join(item.itertext()).split()) for item in child]
        elif child.tag == "code":
            lines = "".join(child.itertext()).strip().splitlines()
            blocks.append("\n".join(map(str.strip, lines)))
        else:
            blocks.append(" ".join("".join(child.itertext()).split()))
    return "\n\n".join(filter(None, blocks))


def _day(text: str | None) -> datetime | None:
    try:
        return datetime.fromisoformat((text or "").strip()[:10]).replace(tzinfo=UTC)
    except ValueError:
        return None
