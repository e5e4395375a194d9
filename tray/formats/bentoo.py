"""The Bentoo extension of JSON Feed: a serial, an expiry date, and what each item affects."""

import re
from dataclasses import replace
from typing import Any

from tray.errors import UnreadableError
from tray.formats.dates import parse_date
from tray.formats.notice_builder import EntryReader
from tray.model import Document, Extent, Notice, NoticeType, PackageRule, Severity, VersionRange
from tray.systems.portage.packages import PACKAGE_NAME
from tray.systems.portage.versions import COMPARISONS, is_version
from tray.text import one_line

REPOSITORY = "bentoo"


def extend_document(document: Document, extension: object) -> Document:
    """Without its serial and expiry date a stale copy could pass for current, so both must read."""
    fields = extension if isinstance(extension, dict) else {}
    serial, expires = fields.get("serial"), fields.get("expires")
    if not (digits := re.fullmatch(r"([0-9]{1,18})(?:\.0)?", str(serial))):
        raise UnreadableError("the feed's serial is missing or not a whole number")
    expiry = parse_date(expires) if isinstance(expires, str) else None
    if expires is not None and expiry is None:
        raise UnreadableError(f"the feed's expiry date {one_line(str(expires), 40)!r} is unclear")
    return replace(
        document, extent=Extent.WHOLE, trusted_ids=True, serial=int(digits[1]), expires=expiry
    )


def extend_notice(notice: Notice, extension: object, reader: EntryReader) -> Notice | None:
    fields = extension if isinstance(extension, dict) else {}
    kind, severity = NoticeType.named(fields.get("type")), Severity.named(fields.get("severity"))
    if kind is None:
        reader.warn(notice.guid, "its type is missing or unknown")
    if severity is None:
        reader.warn(notice.guid, "its severity is missing or unknown")
        severity = Severity.WARNING if kind is NoticeType.SECURITY else None
    try:
        affects = tuple(map(_rule, _objects(fields.get("affects")))) or None
    except ValueError as problem:
        if kind is not NoticeType.SECURITY:
            reader.warn(notice.guid, f"skipped, as its affects list has {problem}")
            return None
        reader.warn(notice.guid, f"taken to apply to everyone, as its affects list has {problem}")
        affects = None
    return replace(notice, type=kind, severity=severity, affects=affects)


def _objects(value: object) -> list[dict[str, Any]]:
    if value is None:
        return []
    if not isinstance(value, list) or not all(isinstance(entry, dict) for entry in value):
        raise ValueError("the wrong shape")
    return value


def _rule(entry: dict[str, Any]) -> PackageRule:
    package, slot = _word(entry, "cp"), _word(entry, "slot")
    if not PACKAGE_NAME.fullmatch(package):
        raise ValueError("a bad package name")
    bounds = tuple((_word(r, "op"), _word(r, "ver")) for r in _objects(entry.get("ranges")))
    if not all(relation in COMPARISONS and is_version(bound) for relation, bound in bounds):
        raise ValueError("a bad version range")
    versions = VersionRange(slot.partition("/")[0], bounds)
    return PackageRule(package, (versions,), repository=REPOSITORY)


def _word(entry: dict[str, Any], key: str) -> str:
    value = entry.get(key)
    if value is not None and type(value) not in (str, int):  # a float has lost 1.10's last digit
        raise ValueError(f"a bad {key}")
    return "" if value is None else one_line(str(value))
