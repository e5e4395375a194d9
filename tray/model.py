"""The value types that every layer shares."""

from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple, Self


class _Ranked(StrEnum):
    """Members are declared from mildest to worst."""

    @property
    def rank(self) -> int:
        return list(type(self)).index(self)

    @classmethod
    def named(cls, word: object) -> Self | None:
        return cls.__members__.get(word.strip().upper()) if isinstance(word, str) else None


class Severity(_Ranked):
    INFO = "info"
    WARNING = "warning"
    CRITICAL = "critical"


class NoticeType(_Ranked):
    ANNOUNCEMENT = "announcement"
    NEWS = "news"
    RELEASE = "release"
    SECURITY = "security"


class Health(_Ranked):
    OK = "ok"
    PENDING = "pending"
    WAITING = "waiting"
    RETRYING = "retrying"
    FAILED = "failed"


class Attention(_Ranked):
    NONE = "none"
    UNREAD = "unread"
    CRITICAL = "critical"


class VersionRange(NamedTuple):
    """The versions in `slot` (any, if empty) for which every (operator, version) bound holds."""

    slot: str
    bounds: tuple[tuple[str, str], ...]


class PackageRule(NamedTuple):
    """Matches a version that is in some vulnerable range and in no unaffected one."""

    package: str
    vulnerable: tuple[VersionRange, ...]
    unaffected: tuple[VersionRange, ...] = ()
    repository: str = ""
    arches: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Notice:
    """An entry as its publisher wrote it. All text is plain.

    `guid` is the publisher's id, which may be empty or shared. `affects` is None when the notice
    concerns everyone. `titled` is false when the title was made from the text.
    """

    guid: str
    title: str
    url: str | None = None
    summary: str = ""
    text: str = ""
    type: NoticeType | None = None
    severity: Severity | None = None
    published: datetime | None = None
    updated: datetime | None = None
    affects: tuple[PackageRule, ...] | None = None
    titled: bool = True


@dataclass(frozen=True)
class Document:
    """One reading of a feed.

    A `complete` document lists every notice in force under a reliable id, so one that is missing
    has been withdrawn, unless it is in `skipped`. Any other is a window on recent entries.
    """

    title: str
    notices: tuple[Notice, ...]
    warnings: tuple[str, ...] = ()
    complete: bool = False
    skipped: frozenset[str] = frozenset()
    serial: int | None = None
    expires: datetime | None = None


class UnreadableError(Exception):
    """A source can't be turned into notices. The message is plain words for the user."""
