"""Reads Debian's lists of the source packages whose security support has ended, or is limited.

The newer file has one line for each, and the last line that fits a package counts:

    golang.*   limited         See the release notes
    isc-dhcp   non-supported   4.4.3-P1-2   2023-07-05   Abandoned upstream

Debian 12 has one file for each of the two states, without the second column.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

from tray.base.text import one_line
from tray.i18n.problem import Problem
from tray.model.inventory import UncheckedPackage
from tray.systems.dpkg import APT
from tray.systems.dpkg.database import Package
from tray.systems.fields import parse_day
from tray.systems.installation import optional_text
from tray.systems.interface import Caveat, CoverageNote
from tray.systems.unpacking import unpacked

FOLDER = "usr/share/debian-security-support"
URL = "https://salsa.debian.org/debian/debian-security-support/-/raw/master/security-support.deb"
_ENDED, _LIMITED = "non-supported", "limited"
_LINE = re.compile(
    r"(?m)^[ \t]*(?P<name>[^#<\s]\S{0,100})(?:[ \t]+(?P<state>limited|supported|non-supported)\b)?"
    r"(?:[ \t]+\d\S*[ \t]+(?P<day>\d{4}-\d\d-\d\d))?(?P<reason>.*)"
)
_LARGEST_LIST = 2**20


class SupportRule(NamedTuple):
    """One line of a support list: the state of the source packages that match `pattern`."""

    pattern: str
    state: str
    since: datetime | None
    reason: str


def installed_files(root: Path, release: str) -> dict[Path, str]:
    """Returns the support lists that are installed for this release, if there are any.

    Each path maps to the state that applies to lines of that file that name no state.
    """
    folder = root / FOLDER
    if (single := folder / f"security-support.deb{release}").is_file():
        return {single: ""}
    ended = folder / f"security-support-ended.deb{release}"
    return {folder / "security-support-limited": _LIMITED, ended: _ENDED} if ended.is_file() else {}


def installed_rules(root: Path, release: str) -> list[SupportRule]:
    files = installed_files(root, release).items()
    return [r for path, state in files for r in _rules(optional_text(root, path.absolute()), state)]


def downloaded_rules(path: Path) -> list[SupportRule]:
    """Returns the rules in a downloaded support list, or none if the file is something else."""
    with unpacked(path) as file:
        start = file.read(64).removeprefix(b"\xef\xbb\xbf").lstrip()
        is_advisories = start.startswith((b"[", b"VERSION "))
        text = b"" if is_advisories else start + file.read(_LARGEST_LIST)
    return list(_rules(text.decode(errors="replace"), ""))


def unsupported(packages: Iterable[Package], rules: Sequence[SupportRule]) -> Iterator[Caveat]:
    """Yields the packages whose support has ended or is going to, and those where it is limited."""
    for package in packages:
        rule = next((each for each in reversed(rules) if _fits(each, package.source)), None)
        if rule and rule.state == _ENDED:
            problem = Problem("support-ended", package=package.source, why=rule.reason)
            yield UncheckedPackage(APT, package.name, package.source, problem, since=rule.since)
        elif rule and rule.state == _LIMITED:
            problem = Problem("support-limited", package=package.source, why=rule.reason)
            yield CoverageNote(problem, package.name)


def _rules(text: str, usual_state: str) -> Iterator[SupportRule]:
    for line in _LINE.finditer(text):
        if state := line["state"] or usual_state or (_ENDED if line["day"] else ""):
            reason = one_line(line["reason"]) or "-"
            yield SupportRule(line["name"], state, parse_day(line["day"]), reason)


def _fits(rule: SupportRule, source: str) -> bool:
    with suppress(re.error):
        return source == rule.pattern or bool(re.fullmatch(rule.pattern, source))
    return False
