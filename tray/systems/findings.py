"""The advisories that hit a machine, and how they are written down between two scans."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

from tray.model import Notice, NoticeType, Severity
from tray.systems.dates import parse_day
from tray.systems.interface import Fix


class Finding(NamedTuple):
    """An advisory, with those of its fixes that the machine lacks."""

    notice: Notice
    fixes: list[Fix]


@dataclass(frozen=True)
class Findings:
    """`ended` are the ids of those that no longer hit, kept until that has been stored."""

    machine: str
    by_id: dict[str, Finding] = field(default_factory=dict)
    ended: frozenset[str] = frozenset()

    @classmethod
    def load(cls, path: Path, machine: str) -> Self:
        """Nothing, if the file is missing, damaged, or about another machine or release."""
        try:
            saved = json.loads(path.read_bytes())
            findings = map(_revived, saved["findings"] if saved["machine"] == machine else [])
            return cls(machine, {f.notice.guid: f for f in findings}, frozenset(saved["ended"]))
        except (OSError, ValueError, LookupError, TypeError):
            return cls(machine)

    def to_bytes(self) -> bytes:
        """One finding at a time, which keeps the peak of memory low."""
        findings = b",".join(_to_json(_written(f)).encode() for f in self.by_id.values())
        machine, ended = _to_json(self.machine).encode(), _to_json(sorted(self.ended)).encode()
        return b'{"machine": %b, "findings": [%b], "ended": %b}' % (machine, findings, ended)


_to_json = json.JSONEncoder(default=str, check_circular=False).encode
_PLAIN_FIELDS = ("guid", "title", "url", "summary", "text")


def _written(finding: Finding) -> dict[str, object]:
    names = (*_PLAIN_FIELDS, "severity", "published", "updated", "cves")
    return {name: getattr(finding.notice, name) for name in names} | {"fixes": finding.fixes}


def _revived(saved: dict[str, Any]) -> Finding:
    notice = Notice(
        **{name: saved[name] for name in _PLAIN_FIELDS},
        type=NoticeType.SECURITY,
        severity=Severity(saved["severity"]),
        published=parse_day(saved["published"]),
        updated=parse_day(saved["updated"]),
        cves=tuple(saved["cves"]),
    )
    return Finding(notice, [Fix(*fix) for fix in saved["fixes"]])
