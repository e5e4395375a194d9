"""The Bentoo extension of JSON Feed: a serial, an expiry date, and what each item affects."""

import re
from dataclasses import replace
from typing import Any

from tray.base.errors import UnreadableError
from tray.base.text import one_line
from tray.formats.dates import parse_date
from tray.formats.notice_builder import NoticeBuilder, item_name
from tray.i18n.problem import Problem
from tray.model.notices import (
    AffectedVersions,
    Document,
    DuplicateRole,
    FeedCompleteness,
    Notice,
    NoticeType,
    Severity,
    VersionRange,
)
from tray.systems.portage.layout import PACKAGE_NAME
from tray.systems.portage.versions import COMPARISONS, is_version

REPOSITORY = "bentoo"


def extend_document(document: Document, extension: object) -> Document:
    """Returns the document with its Bentoo serial and expiry date.

    Raises UnreadableError if the serial is missing or either is unreadable, since a stale copy
    could then pass for current.
    """
    fields = extension if isinstance(extension, dict) else {}
    serial, expires = fields.get("serial"), fields.get("expires")
    if not (digits := re.fullmatch(r"([0-9]{1,18})(?:\.0)?", str(serial))):
        raise UnreadableError(Problem("serial-unreadable"))
    expiry = parse_date(expires) if isinstance(expires, str) else None
    if expires is not None and expiry is None:
        raise UnreadableError(Problem("expiry-unclear", date=one_line(str(expires), 40)))
    return replace(
        document,
        extent=FeedCompleteness.WHOLE,
        trusted_ids=True,
        duplicate_role=DuplicateRole.LEADS,
        serial=int(digits[1]),
        expires=expiry,
    )


def extend_notice(notice: Notice, extension: object, builder: NoticeBuilder) -> Notice | None:
    fields = extension if isinstance(extension, dict) else {}
    kind, severity = NoticeType.named(fields.get("type")), Severity.named(fields.get("severity"))
    item = item_name(notice.guid)
    if kind is None:
        builder.warn(Problem("item-type-unknown", item=item))
    if severity is None:
        builder.warn(Problem("item-severity-unknown", item=item))
        severity = Severity.WARNING if kind is NoticeType.SECURITY else None
    try:
        affects = tuple(map(_rule, _objects(fields.get("affects")))) or None
    except UnreadableError as error:
        if kind is not NoticeType.SECURITY:
            builder.warn(Problem("item-skipped", item=item, reason=error.problem))
            return None
        builder.warn(Problem("item-applies-to-all", item=item, reason=error.problem))
        affects = None
    return replace(notice, type=kind, severity=severity, affects=affects)


def _objects(value: object) -> list[dict[str, Any]]:
    if value is None:
        return []
    if not isinstance(value, list) or not all(isinstance(entry, dict) for entry in value):
        raise UnreadableError(Problem("affects-wrong-shape"))
    return value


def _rule(entry: dict[str, Any]) -> AffectedVersions:
    package, slot = _word(entry, "cp"), _word(entry, "slot")
    if not PACKAGE_NAME.fullmatch(package):
        raise UnreadableError(Problem("affects-bad-package"))
    bounds = tuple((_word(r, "op"), _word(r, "ver")) for r in _objects(entry.get("ranges")))
    if not all(relation in COMPARISONS and is_version(bound) for relation, bound in bounds):
        raise UnreadableError(Problem("affects-bad-range"))
    versions = VersionRange(slot.partition("/")[0], bounds)
    return AffectedVersions(package, (versions,), repository=REPOSITORY)


def _word(entry: dict[str, Any], key: str) -> str:
    value = entry.get(key)
    if value is not None and type(value) not in (str, int):  # a float has lost 1.10's last digit
        raise UnreadableError(Problem("affects-bad-value", key=key))
    return "" if value is None else one_line(str(value))
